"""Candidates for one block of constant stepsizes. Soundness never depends on this part.

Let G be the mean of H − I on (θ, w), and X_s the ψ term of (M) in the coordinates of e. A round solves

    E[HᵀP_s′H | s] − (1 + g)·P_s = −(Q + (1 + surplus)·X_s)

with the last round's X. Once X has all but settled, the dissipation Q is what (M) has to spare on (θ, w), and
the smallest c is a Schur complement.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.certificate.dynamics import Dynamics, units_of
from algorithms.certificate.verify import Block, Certificate, drift
from algorithms.moments.solver import Solver
from algorithms.stepsizes import Segment
from algorithms.updates.run import Run


class Design(NamedTuple):
    """The choices that the search tunes. All are positive, and p is 1 + `order`."""

    order: float = 5.0
    offset: float = 0.12  # the least value of V, as a share of its starting value and of the noise
    w_weight: float = 0.02  # of ‖w‖² in V, beside ‖θ − θ̂‖²
    growth: float = 1.0  # g rises with this, from minus the slowest rate
    sharing: float = 0.85  # Z shares out the cross terms by the rates of dissipation to this power
    surplus: float = 0.08  # more of it reaches (M) in fewer rounds, but at a larger P
    steepness: float = 1.0  # Q's eigenvalues rise as the singular values of G to this power
    constant_rate: float = 3.0  # Z's rate for the last entry of e, in units of |g|


class Origin(NamedTuple):
    """Where Q measures (θ − θ̂, w) from, the last pull on that point, and the share of a pull it follows."""

    point: Floats
    pull: Floats
    gain: float = 1.0

    def centring(self, form: Floats) -> Floats:
        """The quadratic form of the distance from here, as a form in e."""
        shift = np.column_stack([np.eye(len(self.point)), -self.point])
        return shift.T @ form @ shift

    def moved(self, pull: Floats) -> "Origin":
        """A pull that reverses shows an overshoot, and the secant rule then lowers the gain."""
        ratio = pull @ self.pull / (self.pull @ self.pull) if self.pull.any() else 0.0
        gain = np.clip(self.gain / (1 - min(ratio, 0.3)), 0.05, 1)
        return Origin(self.point + gain * pull, pull, float(gain))


class Round(NamedTuple):
    """What a round hands to the next. `excess` is negative once (M) holds on (θ, w) in every state."""

    block: Block
    excess: float
    price: Floats  # X
    solution: Floats  # the solver's own, as its next guess
    noise: float  # what a step adds to V at its minimum
    origin: Origin


class Candidates:
    """Everything is in the user's units, but for what the solver takes and gives."""

    def __init__(self, run: Run, dynamics: Dynamics, segment: Segment) -> None:
        system, scale = run.system, run.model.scale
        self.dynamics, self.law, self.length = dynamics, system.chain.stationary, segment.length
        self.horizon = max(run.steps, 1)
        self.stepsizes = system.stepsizes(segment.alpha, segment.beta)
        self.solver = Solver(system, scale**2 * segment.alpha, scale**2 * segment.beta)
        self.units = np.outer(*[units_of(system, scale)] * 2)
        self.G = (scale**2 * self.stepsizes[:, None] * system.mean_field)[:-1, :-1]

    @cached_property
    def slowest(self) -> float:
        """The rate at which the slowest direction decays. Noise can leave it far below the mean field's."""
        mean_field, shift = -np.linalg.eigvals(self.G).real.max(), 1 / self.horizon
        if mean_field < 0.1 * shift:  # it plays no part within the horizon, or is unstable anyway
            return float(mean_field)
        P = np.tile(np.eye(len(self.units)), (len(self.law), 1, 1))
        for _ in range(3):  # inverse iteration
            P[:, -1] = P[:, :, -1] = 0
            P = self.solver.adjoint(P / np.trace(self._mean(P)), shift + mean_field / 10, tolerance=1e-4)
        squared_rate = 1 / np.trace(self._mean(P)[:-1, :-1]) - shift - mean_field / 10
        return float(min(mean_field, squared_rate / 2))

    def round(self, design: Design, last: Round | None, least_energy: float) -> Round:
        """Raises `LinAlgError` or `NotConvergedError` where the design leads to no positive definite P."""
        p, g = 1 + design.order, self._growth_rate(design)
        Q, whitening, slowest_rate = self._dissipation(design, g)
        origin, X = Origin(*np.zeros((2, len(Q)))), np.zeros((len(self.law), *self.units.shape))
        if last:  # X is nearly proportional to p − 1
            origin, X = last.origin, last.price * design.order / (last.block.certificate.p - 1)
        R = origin.centring(Q) + (1 + design.surplus) * X
        solution, noise = self._solve(R, g, last, slowest_rate)

        P = solution * self.units
        P[:, -1, -1] -= self.law @ P[:, -1, -1]
        mean, first = self._mean(P), self.dynamics.first[:-1]
        gathered = abs(noise) * min(self.length, 1 / abs(g))
        offset = design.offset * max(float(first @ mean[:-1, :-1] @ first) + 2 * gathered, least_energy)
        P[:, -1, -1] += offset - min(0, _schur_complement(P).min())

        # Noise that depends on θ drags V's minimum away from θ̂. Moving Q's origin the other way undoes that.
        force = (self.G.T - g * np.eye(len(Q))) @ mean[:-1, -1]
        origin = origin.moved(-np.linalg.solve(self._mean(R)[:-1, :-1], force))

        spare = Q + design.surplus * X[:, :-1, :-1] if p >= 2 else self._rarity(P, g)
        spare = origin.centring(spare)
        spare[:, -1, -1] += design.constant_rate * max(abs(g), 0.1 / self.horizon) * offset
        certificate = Certificate(P, *_basis_and_rates(P, spare, design.sharing), p, g, 0.0)
        change, price, _ = drift(self.dynamics, self.stepsizes, certificate)
        back = certificate.W.mT @ P
        X = back.mT @ price @ back
        left = back.mT @ change @ back + X - g * P
        excess = float(np.linalg.eigvalsh(whitening.T @ left[:, :-1, :-1] @ whitening).max())
        c = max(0.0, float(_schur_complement(left).max())) if excess < 0 else np.inf
        block = Block(self.length, self.stepsizes, certificate._replace(c=c))
        return Round(block, excess, (X + X.mT) / 2, solution, noise, origin)

    def _growth_rate(self, design: Design) -> float:
        """g. The mean of e decays no faster than the slowest rate, so g stays above minus that."""
        if self.slowest < 0:
            return float(design.growth * (0.2 / self.horizon - self.slowest / 2) - 2 * self.slowest)
        decay = min(self.slowest, 1 / (1 + design.order)) / (1 + design.growth / 2)
        return float(design.growth * 0.2 / self.horizon - decay)

    def _dissipation(self, design: Design, g: float) -> tuple[Floats, Floats, float]:
        """Q, a matrix that whitens it, and its slowest rate. With Q = 2·|G|, P is near I if G is normal."""
        theta = np.arange(len(self.G)) < len(self.dynamics.centre)
        roots = np.where(theta, 1, design.w_weight**0.5)[:, None]
        _, singular, right = np.linalg.svd(roots * self.G / roots.T)
        rates = 2 * singular + max(g, 0)
        rates = rates[-1] * (rates / rates[-1]) ** design.steepness
        factor = roots * right.T * rates**0.5
        return factor @ factor.T, right.T / roots / rates**0.5, rates[-1]

    def _rarity(self, P: Floats, g: float) -> Floats:
        """By state, the inverse of the moments that (θ, w) gathers there.

        A charge costs most where those are large. This stands in for Q at a low p, where X outgrows Q.
        """
        weights = np.maximum(self.law, 1e-6 / len(self.law))[:, None, None]
        source = np.zeros_like(P)
        source[:, :-1, :-1] = weights * np.linalg.inv(P[:, :-1, :-1])
        gathered = self.solver.forward(source * self.units, g, tolerance=1e-4) / self.units
        return weights * np.linalg.inv(gathered[:, :-1, :-1])

    def _solve(self, R: Floats, g: float, last: Round | None, rate: float) -> tuple[Floats, float]:
        """The last corner's mean is free. Taking out the known part of its source keeps it small."""
        R, known = R / self.units, last.noise if last else 0.0
        R[:, -1, -1] -= self.law @ R[:, -1, -1] + known
        tolerance = np.clip(1e-3 * rate, 1e-13, 1e-6)
        solution = self.solver.adjoint(R, g, guess=last.solution if last else None, tolerance=tolerance)
        return (solution + solution.mT) / 2, known + g * float(self.law @ solution[:, -1, -1])

    def _mean(self, by_state: Floats) -> Floats:
        return np.einsum("s,sij->ij", self.law, by_state)


def with_margin(dynamics: Dynamics, block: Block) -> Block:
    """The block with g raised by enough to leave the check its margin for rounding."""
    certificate = block.certificate._replace(c=block.certificate.c * (1 + 1e-6))
    margin = drift(dynamics, block.stepsizes, certificate, rounding=True)[2]
    return block._replace(certificate=certificate._replace(g=certificate.g + 2 * float(margin.max())))


def _basis_and_rates(P: Floats, spare: Floats, sharing: float) -> tuple[Floats, Floats]:
    """W diagonalises what (M) has to spare against P, so Z charges each cross term to what can absorb it."""
    root = np.linalg.inv(np.linalg.cholesky(P))
    rates, rotation = np.linalg.eigh(root @ spare @ root.mT)
    return root.mT @ rotation, np.maximum(rates, 1e-16 * rates.max()) ** sharing


def _schur_complement(matrices: Floats) -> Floats:
    """By state, the stationary value of eᵀ·matrix·e over the e that end in 1."""
    across = matrices[:, :-1, -1:]
    return matrices[:, -1, -1] - (across.mT @ np.linalg.solve(matrices[:, :-1, :-1], across))[:, 0, 0]
