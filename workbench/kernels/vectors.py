"""Eight numbers that kernels treat as one, so that each operation is a vector instruction.

A tree's loops run over a handful of features or classes, which is too few for the compiler to
vectorise unasked. Vectors take the usual operators, and a plain number stands for eight of itself.
LLVM maps them to whatever vectors the processor has.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from workbench.kernels.vector_code import repeated

VECTOR_WIDTH = 8
Vector = Any

NUMBERS = ir.VectorType(ir.DoubleType(), VECTOR_WIDTH)
_BITS = ir.VectorType(ir.IntType(64), VECTOR_WIDTH)
WHOLES = ir.VectorType(ir.IntType(32), VECTOR_WIDTH)
TRUTHS = ir.VectorType(ir.IntType(1), VECTOR_WIDTH)
_FRACTION_BITS = _BITS([52] * VECTOR_WIDTH)
_BITS_OF_ROOT_HALF = _BITS([0x3FE6A09E667F3BCD] * VECTOR_WIDTH)


class _VectorType(types.Type):
    pass


vector_type, mask_type = _VectorType("Vector"), _VectorType("VectorMask")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, NUMBERS if kind == vector_type else TRUTHS)


def whole_vectors(count: int) -> int:
    """The least positive multiple of VECTOR_WIDTH that holds so many numbers."""
    return max(1, -(-count // VECTOR_WIDTH)) * VECTOR_WIDTH


def _as_vectors(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    vectors = []
    for kind, value in zip(kinds, values, strict=True):
        if not isinstance(kind, _VectorType):
            number = context.cast(builder, value, kind, types.float64)
            value = repeated(builder, number, VECTOR_WIDTH)
        vectors.append(value)
    return vectors


def _define(function: Any, arity: int, emit: Callable[..., Any], result: Any = vector_type) -> Any:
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


def _operation(arity: int, result: Any = vector_type) -> Callable[[Callable[..., Any]], Any]:
    return lambda emit: _define(emit, arity, emit, result)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        signature = ir.FunctionType(NUMBERS, [NUMBERS] * len(vectors))
        function = cgutils.get_or_insert_function(
            builder.module, signature, f"llvm.{name}.v{VECTOR_WIDTH}f64"
        )
        return builder.call(function, vectors)

    return emit


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _define(getattr(operator, _prefix + _name), 2, getattr(ir.IRBuilder, _instruction))
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), 2, _comparison(_sign), mask_type)
_define(operator.and_, 2, ir.IRBuilder.and_, mask_type)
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
            partners = WHOLES([lane ^ distance for lane in range(VECTOR_WIDTH)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _define(emit, 1, emit, types.float64)


total, largest, smallest = _reduction(ir.IRBuilder.fadd), _reduction(larger), _reduction(smaller)


def _exponent_bits(builder: Any, vector: Any) -> Any:
    return builder.ashr(builder.sub(builder.bitcast(vector, _BITS), _BITS_OF_ROOT_HALF), _FRACTION_BITS)


@_operation(1)
def exponent(builder: Any, vector: Any) -> Any:
    """The power of two that leaves a mantissa between √½ and √2."""
    return builder.sitofp(builder.trunc(_exponent_bits(builder, vector), WHOLES), NUMBERS)


@_operation(1)
def mantissa(builder: Any, vector: Any) -> Any:
    power = builder.shl(_exponent_bits(builder, vector), _FRACTION_BITS)
    return builder.bitcast(builder.sub(builder.bitcast(vector, _BITS), power), NUMBERS)


@_operation(1)
def power_of_two(builder: Any, vector: Any) -> Any:
    """For whole numbers from -1022 to 1023."""
    biased = builder.add(builder.fptosi(vector, WHOLES), WHOLES([1023] * VECTOR_WIDTH))
    return builder.bitcast(builder.shl(builder.zext(biased, _BITS), _FRACTION_BITS), NUMBERS)


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """A number in every lane."""
    return vector_type(number), lambda context, builder, call, values: _as_vectors(
        context, builder, call.args, values
    )[0]


@intrinsic
def polynomial(typing: Any, coefficients: Any, vector: Any) -> Any:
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

    return vector_type(coefficients, vector), emit


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, …, 7."""
    return vector_type(), lambda *_: NUMBERS([float(lane) for lane in range(VECTOR_WIDTH)])


@intrinsic
def vector_of(typing: Any, numbers: Any) -> Any:
    """A vector from a tuple of eight floats."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        vector = NUMBERS(None)
        for lane, number in enumerate(cgutils.unpack_tuple(builder, values[0])):
            vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
        return vector

    return vector_type(numbers), emit


@intrinsic
def in_lane(typing: Any, vector: Any, lane: Any) -> Any:
    return types.float64(
        vector_type, types.int64
    ), lambda context, builder, call, values: builder.extract_element(*values)


@intrinsic
def either(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice between two plain numbers that is never made by a jump, which could be guessed wrong."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return chosen(types.boolean, chosen, chosen), emit
