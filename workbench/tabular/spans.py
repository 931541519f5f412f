"""Hashing and comparing stretches of bytes where they lie in a text."""

import numpy as np
from numpy.typing import NDArray

from workbench.compiled import lean_inline_helper

Bytes = NDArray[np.uint8]
Indices = NDArray[np.int32]
Heads = NDArray[np.uint64]


def eights_of(letters: Bytes) -> Heads:
    """The eight bytes from each offset, as one number."""
    return np.ndarray(len(letters) - 7, "<u8", letters, strides=1)


@lean_inline_helper
def hashed(eights: Heads, letters: Bytes, start: int, stop: int, size: int) -> tuple[np.uint64, int]:
    """A text's first eight bytes, and its slot in a table of that size."""
    head = eights[np.uint64(start)]
    if stop - start < 8:
        head &= (np.uint64(1) << np.uint64(8 * (stop - start))) - np.uint64(1)
    mixed = head
    for at in range(start + 8, stop):
        mixed = mixed * np.uint64(31) + np.uint64(letters[np.uint64(at)])
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return head, int(np.int64(mixed >> np.uint64(32))) & (size - 1)


@lean_inline_helper
def same_tails(letters: Bytes, start: int, others: Bytes, other_start: int, length: int) -> bool:
    """Whether two texts of that length agree after their first eight bytes."""
    differences = 0
    for at in range(8, length):
        differences += letters[np.uint64(start + at)] != others[np.uint64(other_start + at)]
    return differences == 0
