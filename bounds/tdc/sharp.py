"""The maxima over all transitions that the sharp edition uses.

Write ψ = γφ′ (0 where the episode ends), u = (C⁻¹A)ᵀφ and y = φᵀC⁻¹b. With the importance ratio p,

    f₁ = M1 θ + v1        M1 = p [φ(ψ − φ)ᵀ + ψuᵀ]        v1 = p (rφ + yψ)
    f₂ = M2 θ + v2        M2 = φ [p(ψ − φ) + u]ᵀ          v2 = (pr + y) φ

M1 has rank 2 and M2 rank 1, so their norms cost O(d) each. The centred matrices have full rank. Their norms
are computed in the order of a cheap upper bound, until the rest cannot matter or a budget is spent.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import dot, length, spectral_norm, unit
from algorithms.tdc import TDC

CHUNK_ENTRIES = 2**21  # numbers in one temporary array
BUDGET = 1e10  # the number of full matrices decomposed, times d³
TIE = 1e-14  # relative


class Norms(NamedTuple):
    """One entry for each transition."""

    B: Floats
    M1: Floats
    v1: Floats
    centred_v1: Floats
    M2: Floats
    v2: Floats


class Maxima:
    def __init__(self, model: TDC) -> None:
        self.model = model
        self._u = model.features @ model.C_inv_A
        self._y = model.features @ model.C_inv_b
        self._mean_M1 = model.A.T @ model.C_inv_A
        self._mean_v1 = model.A.T @ model.C_inv_b

    @cached_property
    def norms(self) -> Norms:
        count = len(self.model.ratio)
        chunks = np.array_split(np.arange(count), 1 + count * self.model.dimension // CHUNK_ENTRIES)
        return Norms(*map(np.concatenate, zip(*map(self._norms_of, chunks), strict=True)))

    def C(self) -> float:
        return float(_length(self.model.features).max() ** 2)

    def f1(self, radius: float) -> float:
        return float((self.norms.M1 * radius + self.norms.v1).max())

    def f2(self, radius: float) -> float:
        return float((self.norms.M2 * radius + self.norms.v2).max())

    def centred_f1(self, radius: float) -> float:
        return self._largest_centred(radius, self.norms.centred_v1)

    def centred_M1(self) -> float:
        return self._largest_centred(1, np.zeros_like(self.norms.M1))

    def centred_C(self) -> float:
        phi, C = self.model.features, self.model.C
        # φφᵀ and −C are both positive semidefinite, so their difference is no larger than either.
        upper = np.maximum(_length(phi) ** 2, spectral_norm(C))
        return self._largest(upper, lambda s: _symmetric_norms(_outer(phi[s], phi[s]) + C))

    def _largest_centred(self, radius: float, offsets: Floats) -> float:
        def exact(o: Ints) -> Floats:
            p, phi, psi, u = self._vectors(o)
            M1 = _outer(p * phi, psi - phi) + _outer(p * psi, u)
            return _spectral_norms(M1 - self._mean_M1) * radius + offsets[o]

        return self._largest((self.norms.M1 + spectral_norm(self._mean_M1)) * radius + offsets, exact)

    def _largest(self, upper: Floats, exact: Callable[[Ints], Floats]) -> float:
        """The largest exact value, or an upper bound on it where the budget runs out."""
        d, order = self.model.dimension, np.argsort(-upper)
        affordable = min(len(order), int(BUDGET / max(d, 40) ** 3))
        batch = max(1, min(256, CHUNK_ENTRIES // d**2))
        # The answer is no less than the bounds that the budget does not reach, so their ties need no work.
        found, done = upper[order[affordable:]].max(initial=0), 0
        while done < affordable and upper[order[done]] > found * (1 + TIE):
            chosen = order[done : min(done + batch, affordable)]
            found, done = max(found, exact(chosen).max()), done + len(chosen)
        return float(max(found, upper[order[done:]].max(initial=0)))

    def _vectors(self, o: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        model, chain = self.model, self.model.chain
        psi = chain.discount[o, None] * model.features[chain.next_state[o]]
        return model.ratio[o, None], model.features[chain.state[o]], psi, self._u[chain.state[o]]

    def _norms_of(self, o: Ints) -> Norms:
        p, phi, psi, u = self._vectors(o)
        reward, y = self.model.chain.reward[o, None], self._y[self.model.chain.state[o], None]
        v1 = p * (reward * phi + y * psi)
        return Norms(
            B=_length(p * psi) * _length(phi),
            M1=_rank_two_norm(p * phi, psi - phi, p * psi, u),
            v1=_length(v1),
            centred_v1=_length(v1 - self._mean_v1),
            M2=_length(phi) * _length(p * (psi - phi) + u),
            v2=_length((p * reward + y) * phi),
        )


def _rank_two_norm(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """‖abᵀ + cdᵀ‖, row by row. Making the left vectors orthonormal first avoids cancellation."""
    axis = unit(a)
    along = dot(c, axis)
    first, second = length(a) * b + along * d, length(c - along * axis) * d
    xx, xy, yy = dot(first, first), dot(first, second), dot(second, second)
    return np.sqrt((xx + yy + np.hypot(xx - yy, 2 * xy)) / 2)[:, 0]


def _length(rows: Floats) -> Floats:
    return length(rows)[:, 0]


def _outer(left: Floats, right: Floats) -> Floats:
    return left[:, :, None] * right[:, None, :]


def _spectral_norms(matrices: Floats) -> Floats:
    """From eigenvalues, which is several times faster than from singular values."""
    sizes = np.abs(matrices).max(axis=(1, 2))
    scaled = matrices / np.where(sizes > 0, sizes, 1)[:, None, None]
    return sizes * np.sqrt(_symmetric_norms(scaled.mT @ scaled))


def _symmetric_norms(matrices: Floats) -> Floats:
    return np.abs(np.linalg.eigvalsh(matrices)).max(axis=1)
