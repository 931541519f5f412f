"""Eight numbers that kernels treat as one, so that each operation is a vector instruction.

A tree's loops run over a handful of features or classes, which is too few for the compiler to
vectorise unasked. Lanes take the usual operators, and a plain number stands for eight of itself.
LLVM maps them to whatever vectors the processor has.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Lanes = Any

_LINES_AHEAD = 24
_NUMBERS = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_WHOLES = ir.VectorType(ir.IntType(32), LANES)
_TRUTHS = ir.VectorType(ir.IntType(1), LANES)
_FRACTION_BITS = _BITS([52] * LANES)
_BITS_OF_ROOT_HALF = _BITS([0x3FE6A09E667F3BCD] * LANES)


class _VectorType(types.Type):
    pass


_lanes, _mask = _VectorType("Lanes"), _VectorType("LaneMask")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _NUMBERS if kind == _lanes else _TRUTHS)


def whole_lanes(count: int) -> int:
    """The least positive multiple of LANES that holds so many numbers."""
    return max(1, -(-count // LANES)) * LANES


def _as_vectors(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    vectors = []
    for kind, value in zip(kinds, values, strict=True):
        if not isinstance(kind, _VectorType):
            number = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_NUMBERS(None), number, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, _WHOLES(None))
        vectors.append(value)
    return vectors


def _define(function: Any, arity: int, emit: Callable[..., Any], result: Any = _lanes) -> Any:
    """Give a function a meaning in kernels, wherever one of its arguments is a vector."""

    def result_for(*kinds: Any) -> Any:
        return result if any(isinstance(kind, _VectorType) for kind in kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_as_vectors(context, builder, signature.args, values))

    typers = (lambda a: result_for(a), lambda a, b: result_for(a, b), lambda a, b, c: result_for(a, b, c))
    type_callable(function)(lambda context: typers[arity - 1])
    for kinds in product((_VectorType, types.Number), repeat=arity):
        if _VectorType in kinds:
            lower_builtin(function, *kinds)(lower)
    return function


def _operation(arity: int, result: Any = _lanes) -> Callable[[Callable[..., Any]], Any]:
    return lambda emit: _define(emit, arity, emit, result)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        signature = ir.FunctionType(_NUMBERS, [_NUMBERS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f64")
        return builder.call(function, vectors)

    return emit


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _define(getattr(operator, _prefix + _name), 2, getattr(ir.IRBuilder, _instruction))
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), 2, _comparison(_sign), _mask)
_define(operator.and_, 2, ir.IRBuilder.and_, _mask)
_define(abs, 1, _llvm("fabs"))

square_root = _operation(1)(_llvm("sqrt"))
rounded = _operation(1)(_llvm("rint"))
multiply_add = _operation(3)(_llvm("fmuladd"))


@_operation(3)
def where(builder: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return builder.select(mask, chosen, otherwise)


@_operation(2)
def larger(builder: Any, left: Any, right: Any) -> Any:
    """The larger in each lane; `right` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_operation(2)
def smaller(builder: Any, left: Any, right: Any) -> Any:
    """The smaller in each lane; `right` where either is NaN."""
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partners = _WHOLES([lane ^ distance for lane in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _define(emit, 1, emit, types.float64)


total, largest = _reduction(ir.IRBuilder.fadd), _reduction(larger)


def _exponent_bits(builder: Any, vector: Any) -> Any:
    return builder.ashr(builder.sub(builder.bitcast(vector, _BITS), _BITS_OF_ROOT_HALF), _FRACTION_BITS)


@_operation(1)
def exponent(builder: Any, vector: Any) -> Any:
    """The power of two that leaves a mantissa between √½ and √2."""
    return builder.sitofp(builder.trunc(_exponent_bits(builder, vector), _WHOLES), _NUMBERS)


@_operation(1)
def mantissa(builder: Any, vector: Any) -> Any:
    power = builder.shl(_exponent_bits(builder, vector), _FRACTION_BITS)
    return builder.bitcast(builder.sub(builder.bitcast(vector, _BITS), power), _NUMBERS)


@_operation(1)
def power_of_two(builder: Any, vector: Any) -> Any:
    """For whole numbers from -1022 to 1023."""
    biased = builder.add(builder.fptosi(vector, _WHOLES), _WHOLES([1023] * LANES))
    return builder.bitcast(builder.shl(builder.zext(biased, _BITS), _FRACTION_BITS), _NUMBERS)


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """A number in every lane."""
    return _lanes(number), lambda context, builder, call, values: _as_vectors(
        context, builder, call.args, values
    )[0]


@intrinsic
def polynomial(typing: Any, coefficients: Any, lanes: Any) -> Any:
    """From the constant term up. Estrin's scheme keeps the chain of dependent steps short."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        terms = _as_vectors(context, builder, coefficients, cgutils.unpack_tuple(builder, values[0]))
        power = values[1]
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            unpaired = terms[len(terms) // 2 * 2 :]
            terms = [multiply_add(builder, high, power, low) for low, high in pairs] + unpaired
            power = builder.fmul(power, power)
        return terms[0]

    return _lanes(coefficients, lanes), emit


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, …, 7."""
    return _lanes(), lambda *_: _NUMBERS([float(lane) for lane in range(LANES)])


def _keep_loops_rolled(builder: Any) -> None:
    builder.function.attributes.add("optsize")


@intrinsic
def keep_loops_rolled(typing: Any) -> Any:
    """Tell the compiler that this function's loops are short, so unrolling would only slow them.

    Loading or storing lanes says the same.
    """
    return types.void(), lambda context, builder, call, values: _keep_loops_rolled(builder)


def _address(context: Any, builder: Any, kinds: Any, values: Any, checked: bool = True) -> Any:
    """Where the lanes lie, given an array and a tuple of indices."""
    _keep_loops_rolled(builder)
    array = context.make_array(kinds[0])(context, builder, values[0])
    indices = [
        context.cast(builder, index, kind, types.intp)
        for index, kind in zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    ]
    if checked and context.enable_boundscheck:
        last = [*indices[:-1], builder.add(indices[-1], indices[-1].type(LANES - 1))]
        cgutils.get_item_pointer(context, builder, kinds[0], array, last, boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, kinds[0], array, indices)
    return builder.bitcast(first, _NUMBERS.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Eight numbers along the last axis, from an index on."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, call.args, values), align=8)

    return _lanes(array, index), emit


@intrinsic
def load_where(typing: Any, mask: Any, array: Any, index: Any) -> Any:
    """The same, with NaN in the other lanes. Those are not read, and may lie outside the array."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        address = _address(context, builder, call.args[1:], values[1:], checked=False)
        # It serves for rows of a batch, and a processor does not read ahead of masked loads by itself.
        _fetch(builder, builder.gep(address, [cgutils.int32_t(_LINES_AHEAD)]))
        kind = ir.FunctionType(_NUMBERS, [address.type, cgutils.int32_t, _TRUTHS, _NUMBERS])
        masked = cgutils.get_or_insert_function(builder.module, kind, f"llvm.masked.load.v{LANES}f64.p0")
        return builder.call(masked, [address, cgutils.int32_t(8), values[0], _NUMBERS([math.nan] * LANES)])

    return _lanes(_mask, array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, call.args, values), align=8)

    return types.void(array, index, _lanes), emit


@intrinsic
def lanes_of(typing: Any, numbers: Any) -> Any:
    """Lanes from a tuple of eight floats."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        vector = _NUMBERS(None)
        for lane, number in enumerate(cgutils.unpack_tuple(builder, values[0])):
            vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
        return vector

    return _lanes(numbers), emit


@intrinsic
def in_lane(typing: Any, lanes: Any, lane: Any) -> Any:
    return types.float64(_lanes, types.int64), lambda context, builder, call, values: builder.extract_element(
        *values
    )


@intrinsic
def turned(typing: Any, numbers: Any, first: Any, stride: Any) -> Any:
    """Eight runs of eight numbers, `stride` apart, as a tuple of lanes: their firsts, seconds and so on."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        kinds, rows = (call.args[0], types.UniTuple(types.int64, 1)), []
        for row in range(LANES):
            start = builder.add(values[1], builder.mul(values[2], values[2].type(row)))
            place = values[0], context.make_tuple(builder, kinds[1], [start])
            rows.append(builder.load(_address(context, builder, kinds, place), align=8))
        for bit in (1, 2, 4):
            # Swap this bit of the row's number with that of the lane's.
            rows = [
                builder.shuffle_vector(
                    rows[row & ~bit],
                    rows[row | bit],
                    _WHOLES([(lane & ~bit | row & bit) + LANES * bool(lane & bit) for lane in range(LANES)]),
                )
                for row in range(LANES)
            ]
        return context.make_tuple(builder, call.return_type, rows)

    return types.UniTuple(_lanes, LANES)(numbers, types.int64, types.int64), emit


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


@intrinsic
def either(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice between two plain numbers that is never made by a jump, which could be guessed wrong."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return chosen(types.boolean, chosen, chosen), emit
