"""E_t = P^t − 1μᵀ on a large chain, compressed once only its slow modes are left, with a bound on the error.

Norms are the largest absolute row sum, so Δ_t = ‖E_t‖/2. If L_a and L_b are within e_a and e_b of E_a and
E_b, then E_(a+b) = E_a E_b gives

    E_(a+b) − L_a L_b = E_a (E_b − L_b) + (E_a − L_a) L_b.

The second term is at most e_a‖L_b‖. The first is at most (‖L_a‖ + e_a) e_b. It also equals
P^a (E_b − L_b) + 1μᵀL_b, since μᵀE_b = 0, and so is at most e_b + ‖μᵀL_b‖. Rounding is allowed for by the
worst case of a sum of n products, and what a compression drops is measured. A random sketch only proposes
what to keep, so an unlucky one costs accuracy that is accounted for, and never the bound.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.linalg import product
from algorithms.base.threads import shared

EPSILON = float(np.finfo(float).eps)  # twice the unit roundoff, which covers the terms of second order
NEGLIGIBLE = 1e-11  # a singular value, relative to the largest
SKETCH_SHARE = 12  # a full matrix is compressed once its rank is below this fraction of the states
OVERSAMPLING = 10
BLOCK_ENTRIES = 2**17  # numbers that stay in the cache


def absolute_row_sums(left: Floats, right: Floats | None = None) -> Floats:
    """Of `left`, or of left·right, which is never held whole."""
    blocks = np.array_split(left, 1 + len(left) ** 2 // BLOCK_ENTRIES)
    return np.concatenate(
        shared(lambda each: np.abs(each if right is None else each @ right).sum(axis=1), blocks)
    )


@dataclass(frozen=True, eq=False)
class Deviation:
    """L = left·right, or `left` alone, is within `error` of E_t. `law` is μ."""

    law: Floats
    left: Floats
    right: Floats | None
    error: float

    @cached_property
    def row_sums(self) -> Floats:
        return absolute_row_sums(self.left, self.right)

    @property
    def uncertainty(self) -> float:
        """How far `row_sums` may be from those of E_t."""
        return self.error + self._rounding * self._size

    def moved(self, rows: Floats) -> Floats:
        """rows·L."""
        return rows @ self.left if self.right is None else rows @ self.left @ self.right

    def __matmul__(self, other: "Deviation") -> "Deviation":
        left = product(self.left, other.left if self.right is None else product(self.right, other.left))
        off_centre = np.abs(other.moved(self.law)).sum() + other._rounding * other._size
        carried = min((self._norm + self.error) * other.error, other.error + off_centre)
        error = carried + self.error * other._norm + 2 * self._rounding * self._size * other._size
        return Deviation(self.law, left, other.right, float(error)).compressed()

    def compressed(self) -> "Deviation":
        """With fewer columns in `left`, if it has a low rank."""
        states, width = self.left.shape
        count = states // SKETCH_SHARE if self.right is None else width + OVERSAMPLING
        sketch = product(np.random.default_rng(0).standard_normal((count, states)), self.left)
        basis, triangle = np.linalg.qr(sketch.T)
        axes, singular, _ = np.linalg.svd(triangle, full_matrices=False)
        rank = max(1, np.count_nonzero(singular > NEGLIGIBLE * singular[0]))
        if rank >= min(width, count - OVERSAMPLING):
            return self
        basis = basis @ axes[:, :rank]
        left, right = product(self.left, basis), basis.T if self.right is None else basis.T @ self.right
        dropped = product(left, basis.T)
        dropped -= self.left
        size = np.abs(left) @ (np.abs(basis.T) @ self._weights)
        lost = np.abs(dropped, out=dropped) @ self._weights + 2 * width * EPSILON * size
        return Deviation(self.law, left, right, self.error + float(lost.max()))

    @property
    def _rounding(self) -> float:
        return len(self.law) * EPSILON

    @property
    def _norm(self) -> float:
        return float(self.row_sums.max()) + self._rounding * self._size

    @cached_property
    def _weights(self) -> Floats:
        """The most that an entry in each column of `left` adds to a row sum, per unit."""
        return np.ones(len(self.law)) if self.right is None else np.abs(self.right).sum(axis=1)

    @cached_property
    def _size(self) -> float:
        """The norm that L would have if nothing cancelled. Rounding is relative to it."""
        return float((self.row_sums if self.right is None else np.abs(self.left) @ self._weights).max())
