"""Reading vectors from arrays and writing them back, and asking for memory ahead of its use."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from workbench.arrays import Floats
from workbench.compiled import lean_inline_helper
from workbench.kernels.vector_code import vector_address
from workbench.kernels.vectors import (
    NUMBERS,
    TRUTHS,
    VECTOR_WIDTH,
    WHOLES,
    Vector,
    lane_numbers,
    mask_type,
    vector_of,
    vector_type,
    where,
)

_LINES_AHEAD = 24


def _keep_loops_rolled(builder: Any) -> None:
    builder.function.attributes.add("optsize")


@intrinsic
def keep_loops_rolled(typing: Any) -> Any:
    """Tell the compiler that this function's loops are short, so unrolling would only slow them.

    Loading or storing a vector says the same.
    """
    return types.void(), lambda context, builder, call, values: _keep_loops_rolled(builder)


def _address(context: Any, builder: Any, kinds: Any, values: Any, checked: bool = True) -> Any:
    """Where the vector lies, given an array and a tuple of indices."""
    _keep_loops_rolled(builder)
    indices = [
        context.cast(builder, index, kind, types.intp)
        for index, kind in zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    ]
    return vector_address(context, builder, NUMBERS, kinds[0], values[0], *indices, checked=checked)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Eight numbers along the last axis, from an index on."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, call.args, values), align=8)

    return vector_type(array, index), emit


@intrinsic
def load_where(typing: Any, mask: Any, array: Any, index: Any) -> Any:
    """The same, with NaN in the other lanes. Those are not read, and may lie outside the array."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        address = _address(context, builder, call.args[1:], values[1:], checked=False)
        # It serves for rows of a batch, and a processor does not read ahead of masked loads by itself.
        _fetch(builder, builder.gep(address, [cgutils.int32_t(_LINES_AHEAD)]))
        kind = ir.FunctionType(NUMBERS, [address.type, cgutils.int32_t, TRUTHS, NUMBERS])
        masked = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.masked.load.v{VECTOR_WIDTH}f64.p0"
        )
        return builder.call(
            masked, [address, cgutils.int32_t(8), values[0], NUMBERS([math.nan] * VECTOR_WIDTH)]
        )

    return vector_type(mask_type, array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, call.args, values), align=8)

    return types.void(array, index, vector_type), emit


@intrinsic
def store_whole(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Into an array of 32-bit integers."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, call.args, values), WHOLES.as_pointer())
        builder.store(builder.fptosi(values[2], WHOLES), address, align=4)

    return types.void(array, index, vector_type), emit


@intrinsic
def transposed(typing: Any, square: Any) -> Any:
    """From a tuple of eight vectors, that of their firsts, seconds and so on."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, values[0])
        for bit in (1, 2, 4):
            # Swap this bit of the row's number with that of the lane's.
            rows = [
                builder.shuffle_vector(
                    rows[row & ~bit],
                    rows[row | bit],
                    WHOLES(
                        [
                            (lane & ~bit | row & bit) + VECTOR_WIDTH * bool(lane & bit)
                            for lane in range(VECTOR_WIDTH)
                        ]
                    ),
                )
                for row in range(VECTOR_WIDTH)
            ]
        return context.make_tuple(builder, call.return_type, rows)

    return square(square), emit


@lean_inline_helper
def turned(numbers: Floats, first: int, stride: int) -> Any:
    """Eight runs of eight numbers, `stride` apart, transposed."""
    low = _four_runs(numbers, first, stride)
    return transposed(low + _four_runs(numbers, first + 4 * stride, stride))


@lean_inline_helper
def _four_runs(numbers: Floats, first: int, stride: int) -> Any:
    low = load(numbers, (first,)), load(numbers, (first + stride,))
    return (*low, load(numbers, (first + 2 * stride,)), load(numbers, (first + 3 * stride,)))


@intrinsic
def fetch(typing: Any, address: Any) -> Any:
    """Ask for the cache line at an address that will soon be read. Any address will do."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        _fetch(builder, builder.inttoptr(values[0], cgutils.voidptr_t))

    return types.void(types.int64), emit


def _fetch(builder: Any, pointer: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, into_every_level, of_data = map(cgutils.int32_t, (0, 3, 1))
    builder.call(
        prefetch, [builder.bitcast(pointer, cgutils.voidptr_t), for_reading, into_every_level, of_data]
    )


@lean_inline_helper
def picked(x: Floats, row: int, at: NDArray[np.unsignedinteger], start: int) -> Vector:
    """A row's numbers in the eight columns that are listed from `at[start]` on."""
    cells, at = x[np.uint64(row)], at[np.uint64(start) :]
    low = cells[at[0]], cells[at[1]], cells[at[2]], cells[at[3]]
    high = cells[at[4]], cells[at[5]], cells[at[6]], cells[at[7]]
    return vector_of(low + high)


@lean_inline_helper
def numbers_at(x: Floats, row: int, columns: NDArray[np.unsignedinteger], count: int, start: int) -> Vector:
    """The same, with NaN from place `count` on. The columns rise."""
    is_listed = lane_numbers() < count - start
    if columns[count - 1] - columns[0] == count - 1:
        return load_where(is_listed, x, (row, columns[0] + start))
    return where(is_listed, picked(x, row, columns, start), np.nan)


@lean_inline_helper
def totals(numbers: Floats, first: int) -> Vector:
    """The sum of each of eight runs of eight numbers."""
    a, b, c, d, e, f, g, h = turned(numbers, first, VECTOR_WIDTH)
    return ((a + b) + (c + d)) + ((e + f) + (g + h))


@lean_inline_helper
def fetch_row(table: NDArray[Any], row: int, line: int) -> None:
    """Ask for one of a row's cache lines."""
    fetch(np.int64(table.ctypes.data) + row * table.strides[0] + 64 * line)


@lean_inline_helper
def fetch_whole_row(table: NDArray[Any], row: int) -> None:
    """Or the start of a long one, which the processor then follows by itself."""
    for line in range(min((table.strides[0] + 63) // 64, 16)):
        fetch_row(table, row, line)
