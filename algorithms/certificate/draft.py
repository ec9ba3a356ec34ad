"""From matrices P to a whole certificate: the witnesses, a and h, the radii, and the scale of V.

Both sources of candidates end here. Soundness never depends on this part.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from algorithms.base.arrays import Floats
from algorithms.certificate.dynamics import Dynamics, Piece
from algorithms.certificate.verify import PAIRS, Certificate, Change, by_state, price
from algorithms.moments.solver import NotConvergedError

FAILURES = (np.linalg.LinAlgError, NotConvergedError)  # a design has led to no positive definite P
ROOM = 1e-4  # the share by which a condition is made to hold, so that it passes with its rounding
RATE_SHARES = np.append(0, 1 - np.geomspace(0.97, 0.01, 15))  # of what (M) has to spare, tried as g
MULTIPLIERS = 1 - np.geomspace(1e-3, 0.98, 40)  # of the largest κ that can work, tried as κ
LARGEST_DECOMPOSED = 20  # the side of M_o
RANK = 4  # of L
LARGEST_RADIUS = 1e60  # a larger ball, or an unbounded one, holds this one


class Pair(NamedTuple):
    """One pair of a panel: its witnesses, and the left side of (M) with its ψ term, by [line, state]."""

    W: Floats
    rates: Floats
    L: Floats
    delta: Floats
    left: Floats
    price: Floats

    @classmethod
    def measured(
        cls,
        dynamics: Dynamics,
        p: float,
        P: Floats,
        length: int,
        lines: Floats,
        pair: tuple[int, int],
        W: Floats,
        rates: Floats,
        depth: float = math.inf,
    ) -> "Pair":
        """P holds the panel's two knots, and WᵀAW = I. L raises an eigenvalue of M that is below −depth."""
        change = Change(P, (P[1] - P[0]) / float(length), lines, pair, W := W * (1 + ROOM))

        def measure(piece: Piece) -> tuple[Floats, ...]:
            M = change.of(piece)
            if (L := _raising(M[0], depth, rates[piece.source])).any():
                M += L @ L.mT
            delta = _extreme(M, p)
            return L, delta, by_state(piece, M), price(piece, M, p, delta, rates)

        found = [list(zip(*pieces, strict=True)) for pieces in dynamics.over_pieces(measure)]
        L, delta = (np.concatenate([each for parts in found for each in parts[k]]) for k in (0, 1))
        mean, cost = (np.concatenate([sum(parts[k]) for parts in found], axis=1) for k in (2, 3))
        return cls(W, rates, L, delta, mean + cost, cost)


def _raising(M: Floats, depth: float, rates: Floats) -> Floats:
    """L. A deep fall of V costs more in the ψ term than it gains. L spares the slow directions."""
    L = np.zeros(M[..., : RANK * (depth < math.inf)].shape)
    if L.size and (deep := np.einsum("oij,oij->o", M, M) > depth**2).any():
        deep[deep] = _above_eigenvalues(-M[deep]) > depth
        (values, vectors), rates = np.linalg.eigh(M[deep]), rates[deep, :, None]
        axes, excess = vectors[..., :RANK], np.maximum(-depth - values[:, None, :RANK], 0)
        spared = axes * rates / (rates + 0.2 * np.sum(rates * axes**2, axis=1, keepdims=True))
        L[deep] = spared * excess**0.5 / np.sum(spared * axes, axis=1, keepdims=True)
    return L


def _extreme(M: Floats, p: float) -> Floats:
    """δ, for all the lines. Where M is small, ψ is flat and a norm will do for an eigenvalue."""
    sign = 1 if p >= 2 else -1
    reach = np.einsum("oij,oij->o", M[0], M[0]) ** 0.5
    if (large := abs(p - 2) * reach > 0.03).any():
        part, is_small = sign * M[0, large], M.shape[-1] <= LARGEST_DECOMPOSED
        reach[large] = (np.linalg.eigvalsh(part)[:, -1] if is_small else _above_eigenvalues(part)).clip(0)
    if len(M) > 1:
        reach += np.einsum("loij,loij->lo", apart := M - M[0], apart).max(axis=0) ** 0.5
    return np.maximum(sign * (reach + ROOM), -1)


def _above_eigenvalues(M: Floats) -> Floats:
    """A cheap bound: each eigenvalue has λ(λ + c) ≤ ‖M² + cM‖, and c cancels the lowest."""
    first, second = M.reshape(len(M), -1), (M @ M).reshape(len(M), -1)
    squares, cubes, fourths = np.vecdot(first, first), np.vecdot(first, second), np.vecdot(second, second)
    c = (-cubes / squares).clip(0)
    return (np.sqrt(c * c + 4 * np.sqrt(abs(fourths + c * cubes) + 1e-14 * fourths)) - c) / 2


class Panel(NamedTuple):
    """(M) holds for a·(1 − 1/p) = g[i] and a·h ≥ c[pair, i], if it has a positive rate to `spare`."""

    witnesses: Sequence[tuple[Floats, ...]]  # of each pair. The rest of it would take far more memory
    spare: float
    g: Floats
    c: Floats

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Panel":
        """Once a reflection has turned the last row of W to the last axis, c is a Schur complement."""
        left, normal = np.array([each.left for each in pairs]), np.array([each.W[:, -1] for each in pairs])
        size = np.vecdot(normal, normal)
        normal[..., -1] += np.copysign(size**0.5, normal[..., -1])
        normal /= np.vecdot(normal, normal)[..., None] ** 0.5
        mirror = (np.eye(left.shape[-1]) - 2 * normal[..., :, None] * normal[..., None, :])[:, None]
        if not np.isfinite(left := mirror @ left @ mirror).all():
            raise np.linalg.LinAlgError
        values, vectors = np.linalg.eigh(-left[..., :-1, :-1])
        spare, across = values.min(), (left[..., -1:, :-1] @ vectors).mT ** 2
        g = RATE_SHARES * spare
        kept = g + 10 * ROOM * spare
        c = left[..., -1, -1, None] + kept + (across / (values[..., None] - kept)).sum(axis=-2)
        c += ROOM * abs(left[..., -1, -1, None])
        witnesses = [(each.W, each.rates, each.L, each.delta) for each in pairs]
        return cls(witnesses, float(spare), g, (c / size[:, None, :, None]).max(axis=(1, 2)))

    def charge(self, p: float) -> tuple[Floats, Floats]:
        if not self.spare > 0:
            raise np.linalg.LinAlgError
        return cheapest(p, self.g, self.c.max(axis=0))


def cheapest(p: float, g: Floats, c: Floats) -> tuple[Floats, Floats]:
    """The a and h that add least to q, of those along the last axis of c."""
    a = g * p / (p - 1)
    h = np.where(c <= 0, 0, c / a)
    best = np.argmin(np.where(np.isfinite(h), a ** (1 / p) * h, np.inf), axis=-1)
    return a[best], np.take_along_axis(h, best[..., None], axis=-1)[..., 0]


class Draft:
    """A certificate that lacks its radii and the scale of V, or where `panels` are missing a forecast of one.

    Outside a ball of radius R, V ≥ κ·R² − η. And V reaches a level with probability at most (size/level)^p.
    """

    def __init__(
        self,
        dynamics: Dynamics,
        p: float,
        knots: Sequence[int],
        P: Floats,
        a: Floats,
        h: Floats,
        panels: Sequence[Panel | None] = (),
    ) -> None:
        self.p, self.knots, self.P, self.a, self.h, self.panels = p, knots, P, a, h, panels
        V = (P[0] @ dynamics.first @ dynamics.first)[dynamics.start > 0]
        top, lengths = max(V.max(), h.max()), np.diff(np.array(knots, dtype=object)).astype(float)
        total = dynamics.start[dynamics.start > 0] @ (V / top) ** p + lengths @ (a * (h / top) ** p)
        self.size = float(top * total ** (1 / p))

        (point, least), C = lowest(P), dynamics.balls[:, None, None]
        spread, axes = np.linalg.eigh(C[..., :-1] @ np.linalg.inv(P[..., :-1, :-1]) @ C[..., :-1].mT)
        centre = (C[..., :-1] @ point[..., None] + C[..., -1:]).mT @ axes
        self.kappa = MULTIPLIERS / spread[..., -1:]  # [ball, knot, state, multiplier]
        pulled = (centre**2 / (1 - self.kappa[..., None] * spread[..., None, :])).sum(axis=-1)
        self.eta = self.kappa * pulled - least[..., None]

    def level(self, radii: Floats) -> float:
        """Below it, V keeps the iterates inside these balls."""
        return float(self._levels(radii).max(axis=-1).min()) / (1 + ROOM)

    def radii(self, level: float) -> Floats:
        return ((level * (1 + ROOM) + self.eta) / self.kappa).clip(0).min(axis=-1).max(axis=(1, 2)) ** 0.5

    def level_for(self, allowance: float, f_max: Callable[[Floats], float]) -> float:
        """The least level at which f_max·q is within the allowance, and q is below one half."""

        def excess(x: float) -> float:
            remainder = np.log(f_max(self.radii(self.size * math.exp(x))) / allowance) - self.p * x
            return float(max(remainder, math.log(2) - self.p * x))

        if not excess(140) < 0 < excess(0):  # at 140 the radii are beyond 1e30 times the size of θ
            return math.inf
        return self.size * math.exp(optimize.brentq(excess, 0, 140, xtol=ROOM / 10) + ROOM / 10)

    def certificate(self, radii: Floats, caution: float = 1) -> Certificate:
        """With V scaled so that the level is 1. A `caution` above 1 leaves more room for rounding."""
        level, best = self.level(radii) / caution, self._levels(radii).argmax(axis=-1, keepdims=True)
        P, kappa = self.P / level, np.take_along_axis(self.kappa, best, axis=-1)[..., 0] / level
        a, h = self.a / caution, self.h * caution**1.1 / level
        idle = next(filter(None, self.panels))  # a jump needs no witnesses
        pairs = [([*(each or idle).witnesses] * len(PAIRS))[: len(PAIRS)] for each in self.panels]
        W, rates, L, delta = (np.array([[pair[i] for pair in each] for each in pairs]) for i in range(4))
        radii = radii.clip(max=LARGEST_RADIUS)
        return Certificate(self.p, radii, self.knots, P, kappa, a, h, W * level**0.5, rates, L, delta)

    def _levels(self, radii: Floats) -> Floats:
        return self.kappa * radii.clip(max=LARGEST_RADIUS)[:, None, None, None] ** 2 - self.eta


Score = Callable[[Draft], float]  # lower is better, and inf is no use


class Trial(NamedTuple):
    """A design, its score, and what its source needs to go on from it."""

    score: float
    design: Any
    state: Any


NO_TRIAL = Trial(math.inf, None, None)


def lowest(P: Floats) -> tuple[Floats, Floats]:
    """Where eᵀPe is stationary among the e that end in 1, and its value there."""
    point = np.linalg.solve(P[..., :-1, :-1], -P[..., :-1, -1:])[..., 0].astype(float)
    return point, P[..., -1, -1] + np.vecdot(P[..., -1, :-1], point)


def centred(form: Floats, point: Floats) -> Floats:
    """A quadratic form of the distance from a point, as a form in e."""
    shift = np.column_stack([np.eye(len(point)), -point])
    return shift.T @ form @ shift


def diagonalising(X: Floats, P: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of X against P, and a W with WᵀPW = I that makes X diagonal."""
    root = np.linalg.inv(np.linalg.cholesky(P)).mT
    values, rotation = np.linalg.eigh(root.mT @ X @ root)
    return values, root @ rotation


def relative(X: Floats, P: Floats) -> Floats:
    return diagonalising(X, P)[0]
