"""The check of a certificate. It trusts nothing of how the certificate was found, and has the last word.

With V = eᵀP_s·e, the claim is that in every state and for every e

    (D)   E[V′^p | s, e] ≤ V^p + p·V^(p−1)·(g·V + c).

In a basis with WᵀP_s·W = I, a transition changes V by the factor 1 + δ, where δ = uᵀM_o·u for a unit vector u
and M_o = Wᵀ(H_oᵀP_s′H_o − P_s)W. Now (1 + δ)^p ≤ 1 + pδ + ψ_o·δ², and δ² ≤ ‖Z_o·u‖² for any Z_o whose
symmetric part is M_o. So with ℓ the last row of W, (D) follows from

    (M)   Σ p_o·(M_o + (ψ_o/p)·Z_oᵀZ_o)  ⪯  g·I + c·ℓℓᵀ.

docs/certificate.md has the proof, and derives the margin for rounding.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.certificate.dynamics import Dynamics

ROUNDING = 16 * np.finfo(float).eps  # for each term of a sum: 32 times the unit roundoff
WIDENING = 1e-4  # of the range of δ. It covers the rounding of that range, and keeps ψ from cancelling.


class Certificate(NamedTuple):
    """For one pair of stepsizes. `P` and `W` are [state, n, n], and `rates`, which choose Z, [state, n]."""

    P: Floats
    W: Floats
    rates: Floats
    p: float
    g: float
    c: float


class Block(NamedTuple):
    """A stretch of steps, the diagonal of its D, and its certificate."""

    length: int
    stepsizes: Floats
    certificate: Certificate


class Constants(NamedTuple):
    """What the theorem needs of one block. At its start V is at most `switch` times the last block's V."""

    length: int
    p: float
    g: float
    c: float
    kappa_theta: float
    kappa_w: float | None
    switch: float


class Rejected(ValueError):
    """What was offered is not a certificate, as far as float64 can tell."""


@np.errstate(all="ignore")  # what is not finite fails the comparisons
def verify(dynamics: Dynamics, blocks: Sequence[Block]) -> tuple[float, list[Constants]]:
    """v_0 and each block's constants, rounded up. Raises `Rejected` unless every block satisfies (M)."""
    for _, stepsizes, certificate in blocks:
        P, W, rates, p, g, c = certificate
        if not all(np.isfinite(part).all() for part in certificate):
            raise Rejected("Some of its numbers are not finite.")
        if not (p > 1 and p == blocks[0].certificate.p and g >= -1 / p and c >= 0 and (rates > 0).all()):
            raise Rejected("It needs one p > 1, g ≥ −1/p, c ≥ 0 and positive rates.")
        if not ((P == P.mT).all() and basis_error(P, W).max() < WIDENING):
            raise Rejected("P is not symmetric and positive definite, with WᵀPW = I.")
        mean, price, margin = drift(dynamics, stepsizes, certificate, rounding=True)
        excess = mean + price - g * np.eye(P.shape[1]) - c * W[:, -1, :, None] * W[:, -1, None, :]
        if not (np.isfinite(excess).all() and (np.linalg.eigvalsh(excess)[:, -1] + margin <= 0).all()):
            raise Rejected("Inequality (M) does not hold with a margin for rounding.")
    return measure(dynamics, blocks)


def drift(
    dynamics: Dynamics, stepsizes: Floats, certificate: Certificate, *, rounding: bool = False
) -> tuple[Floats, Floats, Floats]:
    """By state: the two sums on the left of (M), and if `rounding` is set, the margin that (M) must keep."""
    P, W, rates, p, g, c = certificate
    mean, price, margin = np.zeros_like(P), np.zeros_like(P), np.zeros(len(P))
    shares = 2 * rates[:, None, :] / (rates[:, :, None] + rates[:, None, :])  # share_ij + share_ji = 2
    if rounding:
        eta, terms = basis_error(P, W), P.shape[1] + np.bincount(dynamics.source).max()
        margin += 2 * eta * (abs(g) + c * np.sum(W[:, -1] ** 2, axis=1))
    for o in dynamics.chunks():
        s, ahead = dynamics.source[o], P[dynamics.target[o]]
        M = _change(W[s], dynamics.factors.increments(o, stepsizes), ahead, ahead - P[s])
        Z, weight = M * shares[s], curvature(np.linalg.eigvalsh(M), p) / p
        dynamics.add_by_state(mean, o, M)
        dynamics.add_by_state(price, o, weight[:, None, None] * (Z.mT @ Z))
        if rounding:
            increments = dynamics.magnitudes.increments(o, stepsizes)
            summed = _change(abs(W[s]), increments, abs(ahead), abs(ahead - P[s]))
            error = ROUNDING * terms * _norm(summed) + 2 * eta[s] * _norm(M)  # of δ
            error[~(error < WIDENING / 2)] = np.inf
            dynamics.add_by_state(margin, o, error * (1 + 4 * weight * (_norm(M) + error)))
    return mean, price, margin


@np.errstate(all="ignore")
def curvature(eigenvalues: np.ndarray, p: float) -> Floats:
    """ψ, the largest ((1 + δ)^p − 1 − pδ)/δ² over the range of δ. It falls with δ if p < 2, else it rises."""
    if p < 2:
        delta = np.clip(eigenvalues[:, 0] - WIDENING, -1, -WIDENING)
    else:
        delta = np.maximum(eigenvalues[:, -1], 0) + WIDENING
    rise = np.expm1(p * np.log1p(delta))
    return (rise - p * delta + ROUNDING * p * abs(rise)) / delta**2


def basis_error(P: Floats, W: Floats) -> Floats:
    """η ≥ ‖WᵀP_s·W − I‖, by state. Where it is below 1, P_s is positive definite and P_s⁻¹ ⪯ WWᵀ/(1 − η)."""
    n = P.shape[1]
    return _norm(W.mT @ P @ W - np.eye(n)) + ROUNDING * n * _norm(abs(W).mT @ abs(P) @ abs(W))


def measure(dynamics: Dynamics, blocks: Sequence[Block]) -> tuple[float, list[Constants]]:
    """v_0 and each block's constants, rounded up. They mean nothing unless (M) holds."""
    d, e, constants = len(dynamics.centre), dynamics.first, []
    for previous, (length, _, (P, W, _, p, g, c)) in zip([None, *blocks], blocks, strict=False):
        up = 1 + 4 * basis_error(P, W).max()
        kappa_theta = up * _largest(W[:, :d] @ W[:, :d].mT)
        kappa_w = up * _largest(W[:, d:-1] @ W[:, d:-1].mT) if len(e) > d + 1 else None
        switch = 1.0 if previous is None else _largest_ratio(P, previous.certificate)
        constants.append(Constants(length, p, g, c, float(kappa_theta), kappa_w and float(kappa_w), switch))
    P, p, starts = blocks[0].certificate.P, constants[0].p, dynamics.start > 0
    V = (e @ P @ e + ROUNDING * len(e) * (abs(e) @ abs(P) @ abs(e)))[starts]
    return float(V.max() * (dynamics.start[starts] @ (V / V.max()) ** p) ** (1 / p)), constants


def _change(W: Floats, increments: Floats, ahead: Floats, difference: Floats) -> Floats:
    """Wᵀ(HᵀP′H − P)W from H − I, P′ and P′ − P, so that small stepsizes do not cancel."""
    moved = increments @ W
    half = (W + moved / 2).mT @ (ahead @ moved) + W.mT @ (difference @ W) / 2
    return half + half.mT


def _largest_ratio(P: Floats, previous: Certificate) -> float:
    """A k with P_s ⪯ k times the previous P_s in every state."""
    W = previous.W
    ratio = _largest(W.mT @ P @ W) + ROUNDING * P.shape[1] * _norm(abs(W).mT @ abs(P) @ abs(W)).max()
    return float(ratio * (1 + 2 * basis_error(previous.P, W).max()))


def _largest(symmetric: Floats) -> float:
    return float(np.linalg.eigvalsh(symmetric)[:, -1].max())


def _norm(matrices: Floats) -> Floats:
    return np.linalg.norm(matrices, axis=(1, 2))
