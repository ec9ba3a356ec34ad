"""Arrays in ball arithmetic: each entry is a midpoint and a radius of FLINT's, which enclose a real number.

They offer what `verify` asks of its numbers. Whatever would need an entry's exact value, such as a
comparison, raises `TypeError`, so a computation that ends has enclosed its result.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError

try:
    from flint import arb, arb_mat
except ImportError:
    raise InputError("`rigorous` needs python-flint. Get it with: pip install python-flint") from None

_as_arb = np.frompyfunc(arb, 1, 1)
_UFUNCS: dict[np.ufunc, Callable] = {
    **{each: each for each in (np.add, np.subtract, np.multiply, np.divide, np.negative, np.power, np.sqrt)},
    np.matmul: lambda left, right: left @ right + arb(0),  # an empty sum would be a plain 0
    np.minimum: np.frompyfunc(arb.min, 2, 1),
    np.maximum: np.frompyfunc(arb.max, 2, 1),
}


class Enclosure(NDArrayOperatorsMixin):
    """Plain numbers count as exact. Results are rounded to FLINT's working precision."""

    def __init__(self, value: Any) -> None:
        entries = value.entries if isinstance(value, Enclosure) else np.asarray(value)
        self.entries: np.ndarray = entries if entries.dtype == object else np.asarray(_as_arb(1 * entries))
        self.shape = self.entries.shape

    @classmethod
    def rounded(cls, whole: int) -> "Enclosure":
        return cls(arb(int(whole)))

    @property
    def mT(self) -> "Enclosure":
        return Enclosure(self.entries.mT)

    @property
    def upper(self) -> Floats:
        return np.nextafter(np.asarray(np.frompyfunc(arb.upper, 1, 1)(self.entries), dtype=float), np.inf)

    def reshape(self, *shape: int) -> "Enclosure":
        return Enclosure(self.entries.reshape(shape))

    def __getitem__(self, index: Any) -> "Enclosure":
        return Enclosure(self.entries[index])

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = ()) -> Any:
        if method != "__call__" or ufunc not in _UFUNCS:
            return NotImplemented
        result = Enclosure(_UFUNCS[ufunc](*(Enclosure(each).entries for each in inputs)))
        for target in out:
            target.entries = result.entries
        return result

    def __array_function__(self, function: Callable, _: Any, arguments: Any, keywords: Any) -> Any:
        if function is np.concatenate:
            return Enclosure(function([Enclosure(each).entries for each in arguments[0]], **keywords))
        if function is np.sum:
            return Enclosure(function(self.entries, *arguments[1:], **keywords))
        return self.shape if function is np.shape else NotImplemented

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("An enclosure has no single value.")

    __bool__ = __array__

    def matrix(self) -> arb_mat:
        return arb_mat(self.entries.tolist())

    def inverse(self) -> "Enclosure":
        """Its entries are unbounded where the precision cannot tell the matrix from a singular one."""
        return Enclosure(self.matrix().inv(nonstop=True).tolist())

    def is_positive_definite(self) -> bool:
        """Whether every symmetric matrix within these bounds is: its elimination has positive pivots."""
        rest = self.entries
        while rest.size and (rest[..., 0, 0] > np.array(arb(0))).all():  # FLINT says yes only if it is sure
            rest = rest[..., 1:, 1:] - rest[..., 1:, :1] / rest[..., :1, :1] * rest[..., :1, 1:]
        return not rest.size

    def norm(self) -> arb:
        """Just above the norm of a symmetric matrix Q: the m-th root of the trace of Q^m, for m = 2⁶⁰."""
        power = self.matrix()
        for _ in range(60):
            power *= power
        return (power.trace().abs_upper() ** 2.0**-60).abs_upper()
