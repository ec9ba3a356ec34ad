"""Arrays of float64 that carry a bound on their own rounding, so that the check needs no guessed margin.

Each rule is the standard one (Higham, Accuracy and Stability of Numerical Algorithms, chapters 3 and 10).
With u = 2⁻⁵³, a sum, product or quotient is rounded by at most u of its size, and an inner product of length
k by at most about k·u of the sum of its terms' sizes, in any order of summation. The rules use 2u for u.
The radii are rounded too, by far less than half of their size, so they are doubled wherever they are read.
"""

from typing import Any

import numpy as np

from algorithms.base.arrays import Floats

EPS = float(np.finfo(float).eps)  # 2u
TINY = 1e-280  # more than is lost where a product underflows


class Interval:
    """The true array is within `radius` of `middle`, entry by entry. Plain numbers count as exact."""

    __array_ufunc__ = None  # so that numpy leaves mixed operations to this class

    def __init__(self, middle: Any, radius: Any = None) -> None:
        self.middle = np.asarray(middle, dtype=float)
        self.radius = np.zeros(self.middle.shape) if radius is None else radius

    @classmethod
    def of(cls, value: Any) -> "Interval":
        return value if isinstance(value, Interval) else cls(value)

    @classmethod
    def rounded(cls, middle: Any, roundings: int = 1) -> "Interval":
        """A number that has been rounded so many times, and has not lost digits by cancelling."""
        return cls(middle, roundings * EPS * np.abs(np.asarray(middle, dtype=float)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.middle.shape

    @property
    def mT(self) -> "Interval":
        return Interval(self.middle.mT, self.radius.mT)

    @property
    def upper(self) -> Floats:
        return self.middle + 2 * (self.radius + EPS * abs(self.middle))

    def reshape(self, *shape: int) -> "Interval":
        return Interval(self.middle.reshape(shape), self.radius.reshape(shape))

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.middle[index], self.radius[index])

    def __neg__(self) -> "Interval":
        return Interval(-self.middle, self.radius)

    def __add__(self, other: Any) -> "Interval":
        other = Interval.of(other)
        middle = self.middle + other.middle
        return Interval(middle, EPS * abs(middle) + self.radius + other.radius)

    def __sub__(self, other: Any) -> "Interval":
        return self + -other

    def __rsub__(self, other: Any) -> "Interval":
        return -self + other

    def __mul__(self, other: Any) -> "Interval":
        return self._product(np.multiply, Interval.of(other), terms=1)

    def __matmul__(self, other: Any) -> "Interval":
        return self._product(np.matmul, Interval.of(other), terms=self.shape[-1])

    def __rmatmul__(self, other: Any) -> "Interval":
        return Interval(other) @ self

    def __truediv__(self, other: Any) -> "Interval":
        return self * Interval.of(other) ** -1

    def __pow__(self, power: float) -> "Interval":
        """Of a number that is known not to be negative. The library's power is taken to be within 8u."""
        low, high = np.maximum(-(-self).upper, 0) ** power, self.upper**power
        return Interval((low + high) / 2, abs(high - low) / 2 + 3 * EPS * (low + high) + TINY)

    __radd__, __rmul__ = __add__, __mul__

    def is_positive_definite(self) -> bool:
        """Whether every symmetric matrix within these bounds is, for each matrix along the last two axes.

        Powers of two bring the diagonal between 1/2 and 2, without rounding. A symmetric error is then at
        most the diagonal matrix of its rows' sums. And where Cholesky's method ends, it has factored a matrix
        within n·(n + 1)·u·2 of the given one, in norm (Higham, Theorem 10.5). Both are taken off beforehand.
        """
        n, diagonal = self.shape[-1], np.einsum("...ii->...i", self.middle)
        unit = np.ldexp(1.0, -(np.frexp(diagonal)[1] // 2))
        units = unit[..., :, None] * unit[..., None, :]
        scaled, radius = self.middle * units, self.radius * units
        margin = 2 * (radius.sum(axis=-1) + radius.sum(axis=-2)) + 2 * (n + 1) ** 2 * EPS
        np.einsum("...ii->...i", scaled)[...] -= margin
        try:
            return bool(np.isfinite(scaled).all() and np.isfinite(np.linalg.cholesky(scaled)).all())
        except np.linalg.LinAlgError:
            return False

    def _product(self, times: np.ufunc, other: "Interval", terms: int) -> "Interval":
        size = abs(other.middle)
        radius = times(abs(self.middle), terms * EPS * size + other.radius)
        radius += times(self.radius, size + other.radius)
        radius += TINY
        return Interval(times(self.middle, other.middle), radius)
