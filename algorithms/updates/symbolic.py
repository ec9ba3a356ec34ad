"""Symbolic arrays, on which an update is run so that what it computes is known for all iterates at once.

A `Symbolic` is a polynomial in a few vectors and numbers, with one coefficient for each transition of a
batch. It can be added, multiplied, rearranged, and summed along the features where that gives an inner
product. It has no values, so it refuses everything else: a comparison, a clip, a division by it, the reading
of one feature, or a conversion to numbers.
"""

import math
import operator
from collections.abc import Callable
from functools import partialmethod, reduce
from itertools import product
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from algorithms.base.arrays import Floats

BATCH, FEATURES, UNIT = "b", "f", "1"  # the kinds of axis
UNKNOWNS = "the iterates, the features or the reward"
MARKERS = (7, 11, 13, 17, 19)  # lengths by which axes are recognised after a rearrangement


class Monomial(NamedTuple):
    """The vectors that are multiplied along each axis, and the numbers, such as "r" or "phi·theta"."""

    vectors: tuple[tuple[str, ...], ...]
    numbers: tuple[str, ...] = ()

    def times(self, other: "Monomial") -> "Monomial":
        vectors = (tuple(sorted(a + b)) for a, b in zip(self.vectors, other.vectors, strict=True))
        return Monomial(tuple(vectors), tuple(sorted(self.numbers + other.numbers)))


def refuse(what: str) -> NoReturn:
    raise TypeError(f"it {what}")


class Symbolic(NDArrayOperatorsMixin):
    """`axes` has the kind of each axis, and `sizes` the lengths of a batch and of the features."""

    dtype = np.dtype(float)

    def __init__(self, terms: Any, axes: str, sizes: tuple[int, int]) -> None:
        self.terms, self.axes, self.sizes = dict[Monomial, Floats](), axes, sizes
        for monomial, coefficient in terms:
            self.terms[monomial] = self.terms.get(monomial, np.zeros(sizes[0])) + coefficient

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple((*self.sizes, 1)[(BATCH, FEATURES, UNIT).index(kind)] for kind in self.axes)

    @property
    def ndim(self) -> int:
        return len(self.axes)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = (), **more: Any) -> Any:
        if method == "reduce" and ufunc is np.add:
            return self.sum(more.pop("axis", 0), **more)
        if method != "__call__" or ufunc not in _OPERATIONS:
            refuse(f"applies `{ufunc.__name__}` to {UNKNOWNS}")
        result = _OPERATIONS[ufunc](*inputs, **more)
        for target in out:
            if isinstance(target, Symbolic):
                vars(target).update(vars(result))
                return target
            target[...] = np.nan  # `+=` takes the result, and nothing else may read the array
        return result

    def __array_function__(self, function: Callable, _: Any, arguments: Any, keywords: Any) -> Any:
        if function in (np.expand_dims, np.squeeze, np.reshape, np.transpose, np.swapaxes, np.moveaxis):
            return self._rearranged(lambda array: function(array, *arguments[1:], **keywords))
        if function not in _OPERATIONS:
            refuse(f"applies `{function.__name__}` to {UNKNOWNS}")
        return _OPERATIONS[function](*arguments, **keywords)

    def __getitem__(self, key: Any) -> "Symbolic":
        for each in key if isinstance(key, tuple) else (key,):
            if not (each is None or each is ... or isinstance(each, int) or each == slice(None)):
                refuse("picks out some of the features")
        return self._rearranged(lambda array: array[key])

    def _as_numbers(self, *_: Any, **__: Any) -> NoReturn:
        refuse(f"needs the values of {UNKNOWNS}")

    __array__ = __bool__ = __float__ = __iter__ = __setitem__ = _as_numbers

    def _by_numpy(self, function: Callable, *arguments: Any, **keywords: Any) -> "Symbolic":
        return function(self, *arguments, **keywords)

    dot, squeeze, swapaxes, copy = map(
        partialmethod, [_by_numpy] * 4, (np.dot, np.squeeze, np.swapaxes, np.copy)
    )

    def reshape(self, *shape: Any) -> "Symbolic":
        return self._rearranged(lambda array: array.reshape(*shape))

    def sum(self, axis: int | None = None, dtype: None = None, *, keepdims: bool = False) -> "Symbolic":
        if axis is None or self.axes[axis] == BATCH or dtype:
            refuse("sums over a batch of transitions, and not only along the last axis")
        at, terms = axis % self.ndim, []
        for (vectors, numbers), coefficient in self.terms.items():
            if self.axes[at] == FEATURES and len(vectors[at]) != 2:
                refuse("takes a sum over the features that is no inner product")
            numbers = tuple(sorted(numbers + ("·".join(vectors[at]),) * bool(vectors[at])))
            terms.append(
                (Monomial(vectors[:at] + ((),) * keepdims + vectors[at + 1 :], numbers), coefficient)
            )
        return Symbolic(terms, self.axes[:at] + UNIT * keepdims + self.axes[at + 1 :], self.sizes)

    def _rearranged(self, rearrange: Callable[[np.ndarray], np.ndarray]) -> "Symbolic":
        """Axes may move, and those of length 1 may come and go."""
        lengths = [1 if kind == UNIT else MARKERS[at] for at, kind in enumerate(self.axes)]
        shape = rearrange(np.empty(lengths)).shape
        if math.prod(shape) != math.prod(lengths) or not set(shape) <= {1, *lengths}:
            refuse("picks out or mixes features or transitions")
        origins = [-1 if length == 1 else lengths.index(length) for length in shape]
        terms = [
            (Monomial(tuple((*vectors, ())[at] for at in origins), numbers), coefficient)
            for (vectors, numbers), coefficient in self.terms.items()
        ]
        return Symbolic(terms, "".join((self.axes + UNIT)[at] for at in origins), self.sizes)

    def like(self, other: Any) -> "Symbolic":
        """Plain numbers as a constant polynomial. They may differ by transition, but not by feature."""
        if isinstance(other, Symbolic):
            return other if other.sizes == self.sizes else refuse("uses a value from an earlier call")
        array = np.asarray(other).astype(float, casting="same_kind")
        axes = self.axes.rjust(array.ndim, UNIT)[max(self.ndim - array.ndim, 0) :]
        first = array[tuple(slice(None if kind == BATCH else 1) for kind in axes)]
        is_spread = any(kind == UNIT and length > 1 for kind, length in zip(axes, array.shape, strict=True))
        is_even = np.array_equal(np.broadcast_to(first, array.shape), array, equal_nan=True)
        if not is_even or (is_spread and array.any()):
            refuse("treats one feature differently from another")
        return Symbolic([(Monomial(((),) * array.ndim), first.ravel())], axes, self.sizes)


def _aligned(*operands: Any) -> tuple[list[dict[Monomial, Floats]], str, tuple[int, int]]:
    """Each operand's terms, and the axes and the sizes of their broadcast."""
    model = max((each for each in operands if isinstance(each, Symbolic)), key=lambda each: each.ndim)
    values = [model.like(each) for each in operands]
    ndim = max(each.ndim for each in values)
    values = [each[(None,) * (ndim - each.ndim)] if each.ndim < ndim else each for each in values]
    kinds = [set(column) - {UNIT} for column in zip(*(each.axes for each in values), strict=True)]
    axes = "".join(min(each, default=UNIT) for each in kinds)
    if any(len(each) > 1 for each in kinds) or axes.count(BATCH) > 1:
        refuse("mixes the transitions of a batch, as a sum without `keepdims=True` does")
    return [each.terms for each in values], axes, model.sizes


def _add(left: Any, right: Any) -> Symbolic:
    (first, second), axes, sizes = _aligned(left, right)
    return Symbolic([term for term in (*first.items(), *second.items()) if term[1].any()], axes, sizes)


def _multiply(left: Any, right: Any, combine: Callable = operator.mul) -> Symbolic:
    (first, second), axes, sizes = _aligned(left, right)
    return Symbolic(
        [(a.times(b), combine(first[a], second[b])) for a, b in product(first, second)], axes, sizes
    )


def _plain(value: Any, use: str) -> np.ndarray:
    return refuse(f"{use} {UNKNOWNS}") if isinstance(value, Symbolic) else np.asarray(value)


def _where(condition: Any, then: Any, otherwise: Any) -> Symbolic:
    chosen, zero = _plain(condition, "branches on").astype(bool), np.zeros_like(then + otherwise)
    sides = ((chosen, then), (~chosen, otherwise))
    return _add(
        *(_multiply(mask, zero + side, lambda on, value: np.where(on, value, 0)) for mask, side in sides)
    )


def _matmul(left: Any, right: Any) -> Symbolic:
    """Two vectors give their inner product, as they do for a single transition."""
    if np.ndim(left) == np.ndim(right) == 2:
        return _multiply(left, right).sum(-1, keepdims=True)
    return _einsum("...ij,...jk->...ik", left, right)


def _einsum(subscripts: str, *operands: Any, optimize: Any = None) -> Symbolic:
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if not arrow:
        wanted = "..." + "".join(
            sorted(label for label in given if label.isalpha() and given.count(label) == 1)
        )
    labels = [
        own.replace("...", "0123"[: np.ndim(each) - len(own) + 3][::-1])
        for own, each in zip(given.split(","), operands, strict=True)
    ]
    every = set("".join(labels))
    wanted = wanted.replace("...", "".join(sorted(filter(str.isdigit, every), reverse=True)))
    order, factors = [*wanted, *sorted(every - set(wanted))], []
    for own, each in zip(labels, operands, strict=True):
        turned = np.transpose(each, [own.index(label) for label in order if label in own])
        factors.append(turned[tuple(slice(None) if label in own else None for label in order)])
    total: Any = reduce(operator.mul, factors)
    for _ in order[len(wanted) :]:
        total = total.sum(-1)
    return total


_OPERATIONS: dict[Any, Callable] = {
    np.add: _add,
    np.subtract: lambda left, right: _add(left, -1 * right),
    np.multiply: _multiply,
    np.divide: lambda left, right: _multiply(left, _plain(right, "divides by"), operator.truediv),
    np.negative: lambda value: -1 * value,
    np.where: _where,
    np.sum: Symbolic.sum,
    np.einsum: _einsum,
    np.vecdot: lambda left, right, axis=-1, keepdims=False: _multiply(left, right).sum(
        axis, keepdims=keepdims
    ),
    np.zeros_like: lambda value, dtype=None: Symbolic([], value.axes, value.sizes),
    np.shape: lambda value: value.shape,
    np.ndim: lambda value: value.ndim,
    **dict.fromkeys([np.positive, np.copy], lambda value: 1 * value),
    **dict.fromkeys([np.matmul, np.dot], _matmul),
}
