"""The check of a certificate. It trusts nothing of how the certificate was found, and has the last word.

Between two knots P_s(t) runs linearly, and V_t = e_tᵀP_s(t)·e_t. The conditions (P), (J), (S), (W) and (M) of
docs/certificate.md give, at each step of panel k, in every state and for every e,

    (D)   E[V_(t+1)^p | s, e] ≤ V_t^p + a_k·h_k^p.

So V reaches 1 with probability at most q = E V_0^p + Σ n_k·a_k·h_k^p. By (B), projection acts only then.

The conditions need only sums, products, powers and tests of definiteness. They are tested in the arithmetic
of the dynamics, whose numbers carry their own error. (S) is taken from the schedule, and `rigorous` tests it.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.certificate.dynamics import Dynamics, Numbers, Piece
from algorithms.stepsizes import Schedule

PAIRS = ((0, 0), (0, 1), (1, 1))  # of a panel's first and last steps


class Certificate(NamedTuple):
    """Panel k holds the steps from knot k up to knot k + 1. Where a knot is repeated, P may jump down."""

    p: float
    radii: Floats  # [ball]
    knots: Sequence[int]
    P: Floats  # [knot, state, n, n]
    kappa: Floats  # [ball, knot, state]
    a: Floats  # [panel]
    h: Floats  # [panel]
    W: Floats  # [panel, pair, state, n, n]: a basis in which V is about the squared length
    rates: Floats  # [panel, pair, state, n]: they choose Z
    L: Floats  # [panel, pair, transition, n, any]: M_o is raised by LLᵀ
    delta: Floats  # [panel, pair, transition]: above the eigenvalues of M_o if p ≥ 2, and else below them


class Rejected(ValueError):
    """What was offered is not a certificate, as far as the arithmetic can tell."""


@np.errstate(all="ignore")  # what is not finite fails the tests
def verify(
    dynamics: Dynamics, schedule: Schedule, steps: int, certificate: Certificate
) -> tuple[float, float]:
    """Upper bounds on the two terms of q. Raises `Rejected`, with the condition that fails."""
    _require_well_formed(dynamics, steps, certificate)
    number, p, e = type(dynamics.first), certificate.p, dynamics.first
    P, E = number(certificate.P), _corner(certificate.P)
    _require_positive(P, "(P)")
    for ball, (radius, kappa) in enumerate(zip(certificate.radii, certificate.kappa, strict=True)):
        C = dynamics.balls[ball]
        _require_positive(P - E - kappa[..., None, None] * (C.mT @ C - number(radius) * radius * E), "(B)")

    noise = number(0.0)
    for k, (begin, end) in enumerate(pairwise(certificate.knots)):
        if begin == end:
            _require_positive(P[k] - P[k + 1], "(J)")
            continue
        length = number.rounded(end - begin)
        lines = dynamics.diagonal(schedule.lines(begin, end))  # (S)
        _check_panel(dynamics, certificate, k, length, lines)
        noise += length * certificate.a[k] * number(certificate.h[k]) ** p
    return float((dynamics.start @ (P[0] @ e @ e) ** p).upper), float(noise.upper)


def _check_panel(
    dynamics: Dynamics, certificate: Certificate, k: int, length: Numbers, lines: Floats
) -> None:
    number, p, a, h = type(length), certificate.p, certificate.a[k], certificate.h[k]
    P, E, identity = number(certificate.P[k : k + 2]), _corner(certificate.P), np.eye(lines.shape[-1])
    slope = (P[1] - P[0]) / length
    for pair, (i, j) in enumerate(distinct_pairs(certificate.P[k : k + 2], lines)):
        bases, rates = number(certificate.W[k, pair]), number(certificate.rates[k, pair])
        A = bases.mT @ ((P[i] + P[j] - (i + j) * slope) * 0.5) @ bases
        _require_positive(A - identity, "(W)")
        allowed = a * (h * (bases.mT @ E @ bases) - A + A / p)
        parts = certificate.L[k, pair], certificate.delta[k, pair]
        left = dynamics.over_pieces(
            partial(_left_side, p, Change(P, slope, lines, (i, j), bases), rates, *parts)
        )
        for (states, first), *others in left:
            _require_positive(allowed[states] - sum((each for _, each in others), first), "(M)")


def _left_side(
    p: float, change: "Change", rates: Numbers, raising: Floats, reach: Floats, piece: Piece
) -> tuple[slice, Numbers]:
    """A piece's states, and its share of their left sides in (M)."""
    L, delta = (type(rates)(part[piece.transitions]) for part in (raising, reach))
    M = change.of(piece) + L @ L.mT if L.shape[-1] else change.of(piece)
    above = M - delta[..., None, None] * np.eye(M.shape[-1])
    needed = reach[piece.transitions] > -1  # V cannot fall by more than itself
    _require_positive(-above if p >= 2 else above[:, needed], "the range of δ")
    return piece.states, by_state(piece, M) + price(piece, M, p, delta, rates)


def distinct_pairs(P: Floats, lines: Floats) -> Sequence[tuple[int, int]]:
    """Where neither P nor the stepsizes change within a panel, its three pairs are one condition."""
    return PAIRS[:1] if (P[0] == P[1]).all() and (lines[:, 0] == lines[:, 1]).all() else PAIRS


class Change:
    """Wᵀ(B_o − A)W for one pair of a panel, whose two knots P holds.

    It is formed from H − I, whose rank is low, and from differences of P, so small stepsizes do not cancel.
    """

    def __init__(self, P: Numbers, slope: Numbers, lines: Floats, pair: tuple[int, int], W: Numbers) -> None:
        self.P, self.slope, self.lines, self.W = P, slope, lines, W
        self.orders = [pair] if pair[0] == pair[1] else [pair, pair[::-1]]
        self.ahead = {j: P[1] if j else P[0] + slope for j in pair}  # A_j + Δ

    def of(self, piece: Piece) -> Numbers:
        """[line, transition, n, n]: the mean of Wᵀ(H_iᵀ(A_j + Δ)_s′·H_i − A_(j,s))W over the two orders."""
        (s, to), P, W = piece.links, self.P, _for_each(self.W, piece.source)
        read, moved, unmoved = W.mT @ piece.V, [], []
        for i, j in self.orders:
            step = self.lines[:, i, None, :, None] * piece.U
            pushed = self.ahead[j][piece.target] @ step
            moved.append(W.mT @ pushed + read @ (step.mT @ pushed * 0.5))
            unmoved.append(P[j][to] - P[j][s] + self.slope[s if j else to])
        half, W = _mean(moved) @ read.mT, _for_each(self.W, s)
        return half + half.mT + (W.mT @ _mean(unmoved) @ W)[piece.link]


def _mean(parts: list[Numbers]) -> Numbers:
    return (parts[0] + parts[1]) * 0.5 if parts[1:] else parts[0]


def _for_each(by_state: Numbers, states: Ints) -> Numbers:
    """The states are sorted. If they are all the same, one entry serves."""
    return by_state[states[:1] if states[0] == states[-1] else states]


def price(piece: Piece, M: Numbers, p: float, delta: Numbers, rates: Numbers) -> Numbers:
    """Σ_o p_o·(ψ_o/p)·Z_oᵀZ_o by state, which is what the power p adds to the mean change of V.

    Z is M times some shares, entry by entry. Those at (i, j) and (j, i) add up to 2, so Z + Zᵀ = 2·M.
    """
    rates, psi = rates[piece.states], ((1 + delta) ** p - 1 - p * delta) / (delta * delta)
    shares = 2 * rates[..., None, :] / (rates[..., :, None] + rates[..., None, :])
    Z = M * _for_each(shares, piece.source - piece.states.start)
    return by_state(piece._replace(chance=piece.chance * (psi / p)), Z.mT @ Z)


def by_state(piece: Piece, matrices: Numbers) -> Numbers:
    """Σ_o p_o·matrix_o, from [line, transition, n, n] to [line, state, n, n]."""
    n, states = matrices.shape[-1], piece.states.stop - piece.states.start
    return (piece.chance @ matrices.reshape(-1, len(piece.source), n * n)).reshape(-1, states, n, n)


def _require_well_formed(dynamics: Dynamics, steps: int, certificate: Certificate) -> None:
    p, radii, knots, P, kappa, a, h, W, rates, L, delta = certificate
    (balls, n), states, K = dynamics.rows.shape, dynamics.source[-1] + 1, len(knots) - 1
    at_states, at_transitions = (K, len(PAIRS), states, n), (K, len(PAIRS), len(dynamics.source))
    shapes = [(balls,), (K + 1, states, n, n), (balls, K + 1, states), (K,), (K,), (*at_states, n), at_states]
    arrays = radii, P, kappa, a, h, W, rates, L, delta
    _require(
        [each.shape for each in arrays] == [*shapes, (*at_transitions, n, *L.shape[-1:]), at_transitions],
        "the shapes",
    )
    _require(all(np.isfinite(each).all() for each in (p, *arrays)), "finite numbers")
    is_whole = all(isinstance(knot, int | np.integer) for knot in knots)
    _require(is_whole and knots[0] == 0 and knots[-1] == steps and list(knots) == sorted(knots), "the knots")
    _require(
        p > 1 and all((each >= 0).all() for each in (radii, kappa, a, h)) and (rates > 0).all(), "the signs"
    )
    _require((delta > 0 if p >= 2 else (delta >= -1) & (delta < 0)).all(), "the range of δ")
    _require((P == P.mT).all(), "(P)")


def _corner(P: Floats) -> Floats:
    """E, for which eᵀEe = 1."""
    return np.diag(np.eye(P.shape[-1])[-1])


def _require_positive(matrices: Numbers, condition: str) -> None:
    _require(matrices.is_positive_definite(), condition)


def _require(holds: bool | np.bool_, condition: str) -> None:
    if not holds:
        raise Rejected(f"The certificate fails on {condition}.")
