"""Array types, and the one way in which arrays of state grow."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.uint8]
Bools = NDArray[np.bool_]

ArrayT = TypeVar("ArrayT", bound=NDArray[Any])


def padded(array: ArrayT, size: int, axis: int = 0, fill: float = 0) -> ArrayT:
    """The array, lengthened to at least `size` along an axis."""
    if array.shape[axis] >= size:
        return array
    shape = list(array.shape)
    shape[axis] = size
    larger = np.full(shape, fill, array.dtype) if fill else np.zeros(shape, array.dtype)
    larger[tuple(slice(length) for length in array.shape)] = array
    return larger  # type: ignore[return-value]


def appended(array: ArrayT, count: int, rows: NDArray[Any]) -> ArrayT:
    """Write rows after the first `count`, doubling the array when it is full.

    Earlier rows are never touched, so another thread may keep a view of them.
    """
    end = count + len(rows)
    if end > len(array):
        array = padded(array, max(end, 2 * len(array)))
    array[count:end] = rows
    return array
