"""Eight numbers as one value in compiled code: floats with + − * /, and 64-bit words with + * & ^ >>.

The loops here are a few elements long, which is too short for the compiler's own vectoriser. LLVM maps a
Vector to whatever registers the processor has. No operation treats one lane differently from another, so a
run's arithmetic does not depend on the lane that it is in.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from algorithms.base.compiling import inlined

LANES = 8

Vector = Any  # exists only in compiled code

INT32 = ir.IntType(32)
LANE_NUMBERS = ir.VectorType(INT32, LANES)


def without_zeros(array: np.ndarray, times: Any) -> Any:
    """array · times as nested tuples for `contract`, with None for each zero of the array."""
    if array.ndim == 0:
        return float(array * times) if array else None
    return tuple(map(without_zeros, array, np.broadcast_to(times, array.shape)))


class VectorType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Any) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


FLOATS, WORDS = VectorType(types.float64), VectorType(types.uint64)


def _widened(builder: Any, value: Any) -> Any:
    """A vector as it is, and a number in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, INT32(0))
    return builder.shuffle_vector(first, first, LANE_NUMBERS(None))


def _define(vector: Any, operation: Callable, instruction: str, *flags: str) -> None:
    operands = [(vector, vector), (vector, vector.element), (vector.element, vector)]
    type_callable(operation)(lambda _: lambda left, right: vector if (left, right) in operands else None)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*(_widened(builder, x) for x in values), flags=flags)

    for pair in operands:
        lower_builtin(operation, *pair)(emit)


_define(FLOATS, operator.add, "fadd", "contract")
_define(FLOATS, operator.sub, "fsub", "contract")
_define(FLOATS, operator.mul, "fmul", "contract")
_define(FLOATS, operator.truediv, "fdiv")
_define(WORDS, operator.add, "add")
_define(WORDS, operator.and_, "and_")
_define(WORDS, operator.xor, "xor")
_define(WORDS, operator.rshift, "lshr")
_define(WORDS, operator.mul, "mul")


@intrinsic
def insert(_: Any, vector: Any, lane: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.insert_element(values[0], values[2], values[1])

    return FLOATS(FLOATS, types.int64, types.float64), emit


@intrinsic
def contract(_: Any, tensor: Any, vectors: Any) -> Any:
    """tensor @ vectors, for nested tuples of floats or vectors. None is a zero that costs nothing."""

    def is_row(kind: Any) -> bool:
        return not isinstance(kind[0], types.BaseTuple)

    def terms(row: Any) -> list[int]:
        return [k for k, pair in enumerate(zip(row, vectors, strict=True)) if types.none not in pair]

    def result(kind: Any) -> Any:
        if is_row(kind):
            return FLOATS if terms(kind) else types.none
        return types.Tuple([result(part) for part in kind])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def product(row: Any, k: int) -> Any:
            factors = (_widened(builder, builder.extract_value(each, k)) for each in (row, values[1]))
            return builder.fmul(*factors, flags=["contract"])

        def apply(kind: Any, value: Any) -> Any:
            if not is_row(kind):
                parts = [apply(part, builder.extract_value(value, k)) for k, part in enumerate(kind)]
                return context.make_tuple(builder, result(kind), parts)
            if products := [product(value, k) for k in terms(kind)]:
                return reduce(partial(builder.fadd, flags=["contract"]), products)
            return context.get_dummy_value()

        return apply(tensor, values[0])

    return result(tensor)(tensor, vectors), emit


def exchanged(builder: Any, left: Any, right: Any, gap: int) -> list[Any]:
    """The two vectors, after each odd run of `gap` lanes on the left swaps with an even one on the right."""
    low = [lane - gap + LANES if lane & gap else lane for lane in range(LANES)]
    return [builder.shuffle_vector(left, right, LANE_NUMBERS([k + shift for k in low])) for shift in (0, gap)]


@intrinsic
def as_floats(_: Any, words: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.uitofp(values[0], context.get_value_type(FLOATS))

    return FLOATS(WORDS), emit


@intrinsic
def broadcast(_: Any, number: Any) -> Any:
    return FLOATS(types.float64), lambda context, builder, signature, values: _widened(builder, *values)


@intrinsic
def extract(_: Any, vector: Any, lane: Any) -> Any:
    signature = types.float64(FLOATS, types.int64)
    return signature, lambda context, builder, signature, values: builder.extract_element(*values)


@intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """np.where(left < right, then, otherwise), for vectors or numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, then, otherwise = (_widened(builder, x) for x in values)
        less = builder.fcmp_ordered if isinstance(left.type.element, ir.DoubleType) else builder.icmp_unsigned
        return builder.select(less("<", left, right), then, otherwise)

    return VectorType(getattr(then, "element", then))(left, right, then, otherwise), emit


@intrinsic
def all_positive(_: Any, vector: Any) -> Any:
    """NaN is not positive."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compare = builder.fcmp_ordered if vector == FLOATS else builder.icmp_unsigned
        mask = builder.bitcast(compare(">", values[0], values[0].type(None)), ir.IntType(LANES))
        return builder.icmp_signed("==", mask, mask.type(-1))

    return types.boolean(vector), emit


@intrinsic
def totals(_: Any, vectors: Any) -> Any:
    """From a tuple of eight vectors, the vector of their sums. Each round adds two vectors' neighbours."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = [builder.extract_value(values[0], lane) for lane in range(LANES)]
        for gap in (1, 2, 4):
            pairs = zip(sums[::2], sums[1::2], strict=True)
            sums = [builder.fadd(*exchanged(builder, *pair, gap)) for pair in pairs]
        return sums[0]

    return FLOATS(types.UniTuple(FLOATS, LANES)), emit


@intrinsic
def magnitude(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        return builder.call(builder.module.declare_intrinsic(f"llvm.fabs.v{LANES}f64", fnty=kind), values)

    return FLOATS(FLOATS), emit


@intrinsic
def _low_bits_as_exponent(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = context.get_value_type(WORDS)
        return builder.bitcast(builder.shl(builder.bitcast(values[0], words), words(52)), values[0].type)

    return FLOATS(FLOATS), emit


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
    square, even, odd = r * r, broadcast(_TAYLOR[0]), broadcast(_TAYLOR[1])  # two chains, which overlap
    for k in range(2, len(_TAYLOR) - 1, 2):
        even, odd = even * square + _TAYLOR[k], odd * square + _TAYLOR[k + 1]
    series = (even * r + odd) * r + _TAYLOR[-1]
    return series * _low_bits_as_exponent(rounded)


CACHE_LINE = 64


def vectors_for(count: int) -> int:
    return -(-count // LANES)


def aligned_empty(shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % CACHE_LINE)


def aligned(array: np.ndarray) -> np.ndarray:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def as_vectors(array: np.ndarray) -> np.ndarray:
    """[..., n] padded with zeros and folded to [..., vector, lane]."""
    *leading, count = array.shape
    padded = np.zeros((*leading, vectors_for(count) * LANES))
    padded[..., :count] = array
    return padded.reshape(*leading, -1, LANES)


def as_records(*columns: np.ndarray) -> np.ndarray:
    """A table for `gather`, from columns of float64 or uint64."""
    return aligned(np.rec.fromarrays(list(columns)))


def _data(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, values[0]).data


def _each_word(context: Any, builder: Any, kind: Any, array: Any) -> list[Any]:
    data = context.make_array(kind)(context, builder, array).data
    return [builder.load(builder.gep(data, [INT32(lane)])) for lane in range(LANES)]


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = _data(context, builder, signature, values)
    vector = context.get_value_type(VectorType(signature.args[0].dtype))
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [values[1]])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array.reshape(-1, LANES)[index]."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return VectorType(array.dtype)(array, types.int64), emit


@intrinsic
def load_number(_: Any, array: Any, index: Any) -> Any:
    """array.ravel()[index]."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.gep(_data(context, builder, signature, values), [values[1]]))

    return array.dtype(array, types.int64), emit


@intrinsic
def add_number(_: Any, array: Any, index: Any, number: Any) -> Any:
    """array.ravel()[index] += number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.gep(_data(context, builder, signature, values), [values[1]])
        builder.store(builder.fadd(builder.load(address), values[2]), address)

    return types.void(array, types.int64, types.float64), emit


@intrinsic
def forget_loads(_: Any) -> Any:
    """Make the compiler read memory again, where it would keep more vectors than there are registers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], side_effect=True)

    return types.void(), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """array.reshape(-1, LANES)[index] = vector."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.int64, VectorType(array.dtype)), emit


@intrinsic
def gather(_: Any, records: Any, indices: Any) -> Any:
    """Each field of records[indices] as a vector, for eight words. It reads whole records at once."""
    fields = types.Tuple([VectorType(field.type) for field in records.dtype.fields.values()])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        record = ir.VectorType(ir.IntType(64), len(fields))
        table = builder.bitcast(_data(context, builder, signature, values), ir.IntType(64).as_pointer())
        parts = []
        for number in _each_word(context, builder, indices, values[1]):
            address = builder.gep(table, [builder.mul(number, number.type(len(fields)))])
            parts.append(builder.load(builder.bitcast(address, record.as_pointer()), align=8))
        while len(parts) > 1:
            both = list(range(2 * parts[0].type.count))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [builder.shuffle_vector(*pair, ir.VectorType(INT32, len(both))(both)) for pair in pairs]
        columns = []
        for k, field in enumerate(fields):
            pick = LANE_NUMBERS([k + lane * len(fields) for lane in range(LANES)])
            column = builder.shuffle_vector(parts[0], parts[0], pick)
            columns.append(builder.bitcast(column, context.get_value_type(field)))
        return context.make_tuple(builder, fields, columns)

    return fields(records, indices), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing array[index] into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.gep(_data(context, builder, signature, values), [values[1]])
        address = builder.bitcast(address, ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
        for_reading, keep_near, data_cache = INT32(0), INT32(3), INT32(1)
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [address, for_reading, keep_near, data_cache])

    return types.void(array, types.int64), emit


@intrinsic
def transposed(_: Any, array: Any, indices: Any, shift: Any) -> Any:
    """array.reshape(-1, LANES)[indices + shift].T, for eight words."""
    square = types.UniTuple(FLOATS, LANES)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = [builder.add(word, values[2]) for word in _each_word(context, builder, indices, values[1])]
        vectors = [
            builder.load(_address(context, builder, signature, (values[0], k)), align=8) for k in numbers
        ]
        for gap in (4, 2, 1):
            for i in (i for i in range(LANES) if not i & gap):
                vectors[i], vectors[i + gap] = exchanged(builder, vectors[i], vectors[i + gap], gap)
        return context.make_tuple(builder, square, vectors)

    return square(array, indices, types.int64), emit
