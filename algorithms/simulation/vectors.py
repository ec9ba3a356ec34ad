"""Eight floats as one value in compiled code, with + − * / lane by lane.

The loops here are a few elements long, which is too short for the compiler's own vectoriser. LLVM maps a
Vector to whatever registers the processor has. In memory, vectors are the rows of an [n, LANES] array.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from algorithms.arrays import Floats
from algorithms.simulation.compiling import inlined

LANES = 8
CACHE_LINE = 64

Vector = Any  # exists only in compiled code

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_LANE_NUMBERS = ir.VectorType(ir.IntType(32), LANES)


def vectors_for(count: int) -> int:
    return -(-count // LANES)


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line, so that no vector straddles two."""
    memory = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, memory, -memory.ctypes.data % CACHE_LINE)
    copy[...] = array
    return copy


def as_vectors(array: Floats) -> Floats:
    """[..., n] padded with zeros and folded to [..., vector, lane]."""
    *leading, count = array.shape
    padded = np.zeros((*leading, vectors_for(count) * LANES))
    padded[..., :count] = array
    return aligned(padded.reshape(*leading, -1, LANES))


class _VectorType(types.Type):
    pass


_vector = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _widened(builder: Any, value: Any) -> Any:
    """A vector as it is, and a float in every lane."""
    if value.type == _FLOATS:
        return value
    first = builder.insert_element(_FLOATS(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _LANE_NUMBERS(None))


def _define(operation: Callable, instruction: str) -> None:
    operands = [(_vector, _vector), (_vector, types.float64), (types.float64, _vector)]
    type_callable(operation)(lambda _: lambda left, right: _vector if (left, right) in operands else None)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*(_widened(builder, x) for x in values), flags=["contract"])

    for pair in operands:
        lower_builtin(operation, *pair)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [values[1]])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array[index], unchecked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_FLOATS)

    return _vector(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """array[index] = vector, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.int64, _vector), emit


@intrinsic
def broadcast(_: Any, number: Any) -> Any:
    return _vector(types.float64), lambda context, builder, signature, values: _widened(builder, *values)


@intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """np.where(left < right, then, otherwise), for vectors or floats."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, then, otherwise = (_widened(builder, x) for x in values)
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _vector(left, right, then, otherwise), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, by halves, in an order that never varies."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (sums,) = values
        while half := sums.type.count // 2:
            numbers = ir.VectorType(ir.IntType(32), half)
            halves = (numbers(list(range(first, first + half))) for first in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, lanes) for lanes in halves))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(_vector), emit


@intrinsic
def _low_bits_as_exponent(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], _INTEGERS)
        return builder.bitcast(builder.shl(bits, _INTEGERS([52] * LANES)), _FLOATS)

    return _vector(_vector), emit


_LN2 = math.log(2)
_UNDERFLOW = -1023 * _LN2
_ROUNDER = 1.5 * 2**52 + 1023  # adding this rounds to an integer n, and leaves 2ⁿ's exponent in the low bits
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@inlined
def exp(x: Vector) -> Vector:
    """eˣ = 2ⁿ·eʳ with |r| ≤ ln(2)/2, for x ≤ 0. It is within 4e-16 of the truth, and 0 on underflow."""
    x = where_less(x, _UNDERFLOW, _UNDERFLOW, x)
    rounded = x * (1 / _LN2) + _ROUNDER
    r = x - (rounded - _ROUNDER) * _LN2
    series = broadcast(0.0)
    for coefficient in _TAYLOR:
        series = series * r + coefficient
    return series * _low_bits_as_exponent(rounded)
