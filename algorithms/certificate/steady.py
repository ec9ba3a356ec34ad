"""Candidates with one shape of P for each block of constant stepsizes. Soundness never depends on this part.

They are centred on θ*, so their radii are seldom below 2·‖θ*‖. But they cost a single solve where the march
needs one for each panel, and they do better with heavy tails. With G the mean of H − I on (θ, w), and X_s the
ψ term of (M) in the coordinates of e, a round solves

    E[HᵀP_s′H | s] − (1 + g)·P_s = −(Q + (1 + surplus)·X_s)

with the last round's X. Once X has all but settled, a step adds at most g·V + c to V, in the sense of (M).
Where V would grow, P is made to shrink from knot to knot instead.
"""

import contextlib
import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.certificate import draft
from algorithms.certificate.draft import FAILURES, NO_TRIAL, Draft, Pair, Panel, Score, Trial, centred, lowest
from algorithms.certificate.dynamics import Dynamics, units_of
from algorithms.certificate.verify import distinct_pairs
from algorithms.moments.solver import Solver
from algorithms.stepsizes import Segment
from algorithms.updates.run import Run

FIRST_ROUNDS, TRIAL_ROUNDS = 12, 5
SETTLED = 3e-3  # a round that lowers the score by less is a trial's last


class SteadyDesign(NamedTuple):
    """The choices that the search tunes. All are positive, and p is 1 + `order`."""

    order: float = 5.0
    base: float = 0.12  # the least value of V, as a share of its starting value and of the noise
    w_weight: float = 0.02  # of ‖w‖² in V, beside ‖θ − θ̂‖²
    growth: float = 1.0  # g rises with this, from minus the slowest rate
    sharing: float = 0.85  # Z shares out the cross terms by the rates of dissipation to this power
    surplus: float = 0.08  # more of it reaches (M) in fewer rounds, but at a larger P
    steepness: float = 1.0  # Q's eigenvalues rise as the singular values of G to this power
    constant_rate: float = 3.0  # Z's rate for the last entry of e, in units of |g|


SAFE_DESIGN = SteadyDesign(2.9, 0.25, 0.015, 1, 1, 1)  # for where each failure would cost seconds
LOWER_DESIGNS = (  # tried in turn where the first design fails
    SteadyDesign(2.3, 0.05, 0.008, 0.3),
    SteadyDesign(1.3, 0.02, 0.008, 1, 1.2, 0.7),
    SteadyDesign(0.7, 0.01, 0.01, 6, 1.5, 0.7, 1.2),
    SteadyDesign(0.35, 0.015, 0.5, 0.5, 1.1, 0.8, 0.9, 0.3),
    *(SteadyDesign(0.05, w_weight=0.3, growth=growth, surplus=0.3) for growth in (3, 50)),
)


class Outset(NamedTuple):
    """Where Q measures (θ − θ̂, w) from, the last pull on that point, and the share of a pull it follows."""

    point: Floats
    pull: Floats
    gain: float = 1.0

    def moved(self, pull: Floats) -> "Outset":
        """A pull that reverses shows an overshoot, and the secant rule then lowers the gain."""
        ratio = pull @ self.pull / (self.pull @ self.pull) if self.pull.any() else 0.0
        gain = np.clip(self.gain / (1 - min(ratio, 0.3)), 0.05, 1)
        return Outset(self.point + gain * pull, pull, float(gain))


class Round(NamedTuple):
    """What a round hands to the next. `excess` is negative once (M) holds on (θ, w) in every state."""

    p: float
    g: float
    c: float
    P: Floats
    pair: Pair
    excess: float
    X: Floats
    solution: Floats  # the solver's own, as its next guess
    noise: float  # what a step adds to V at its minimum
    origin: Outset


class Steady:
    """`least_energy` is the scale of V for a run that starts at rest. P should shrink in about `panels`."""

    first_factors = SteadyDesign(1.4, 1 / 2, 1 / 3, 1 / 2, 1.25, 1 / 2, 1 / 1.15, 8)

    def __init__(self, run: Run, dynamics: Dynamics, least_energy: float, panels: int, is_dear: bool) -> None:
        self.dynamics, self.least_energy, self.panels, self.spent = dynamics, least_energy, panels, 0.0
        # A large problem, which gets few panels, gets few rounds too.
        first = SAFE_DESIGN if is_dear else SteadyDesign(surplus=0.08 if panels > 50 else 0.4)
        self.is_dear = is_dear
        self.first_designs = first, *LOWER_DESIGNS[is_dear:]
        self.blocks = [_Block(run, dynamics, segment) for segment in run.schedule.segments(run.steps)]

    def attempt(self, design: SteadyDesign, near: Trial, score: Score) -> Trial:
        """The best of some rounds, which go on until the score settles or (M) stops coming nearer."""
        rounds: list[Any]
        rounds, most = near.state or [None] * len(self.blocks), TRIAL_ROUNDS if near.state else FIRST_ROUNDS
        best, last_excess = NO_TRIAL, math.inf
        with contextlib.suppress(*FAILURES):
            for number in range(most):
                self.spent += len(self.blocks)
                pairs = zip(self.blocks, rounds, strict=True)
                rounds = [block.round(design, last, self.least_energy) for block, last in pairs]
                if (excess := float(np.max([each.excess for each in rounds]))) < 0:
                    value = score(self._forecast(rounds))
                    if (gain := best.score - value) > 0:
                        best = Trial(value, design, rounds)
                    has_settled = gain < SETTLED or value - 2 * gain > near.score
                    if ((near.state or number >= 3) and has_settled) or (self.is_dear and number >= 2):
                        break
                elif number >= 2 and not excess < (last_excess - excess) * (most - 1 - number):
                    break  # even at this pace the rounds would run out
                last_excess = excess
        return best

    def finish(self, trial: Trial, score: Score) -> list[Draft]:
        knots, p, panels = self._shrunk(trial.state)[0], trial.state[0].p, list[Panel | None]()
        P = np.array([scale * trial.state[block].P for _, block, scale in knots])
        for k, ((begin, block, scale), (end, _, last)) in enumerate(pairwise(knots)):
            ends, lines, own, pairs = P[k : k + 2], self.blocks[block].lines, trial.state[block].pair, []
            if end > begin and scale == last == 1:  # the last round measured just this
                panels.append(Panel.of([own]))
                continue
            for pair in distinct_pairs(ends, lines) if end > begin else ():
                W = own.W / (scale + (last - scale) * sum(pair) / 2 * (1 - 1 / (end - begin))) ** 0.5
                pairs.append(Pair.measured(self.dynamics, p, ends, end - begin, lines, pair, W, own.rates))
            panels.append(Panel.of(pairs) if pairs else None)
        a, h = np.transpose([panel.charge(p) if panel else (0, 0) for panel in panels])
        return [Draft(self.dynamics, p, [knot[0] for knot in knots], P, a, h, panels)]

    def _forecast(self, rounds: Sequence[Round]) -> Draft:
        """The balls are nearest at the end of a block, so the other knots need no P."""
        knots, (a, h) = self._shrunk(rounds)
        last = {block: scale for _, block, scale in knots}
        P = np.array([rounds[0].P, *(scale * rounds[block].P for block, scale in last.items())])
        return Draft(self.dynamics, rounds[0].p, [knot[0] for knot in knots], P, a, h)

    def _shrunk(self, rounds: Sequence[Round]) -> tuple[list[tuple[int, int, float]], Floats]:
        """Each knot with its block and its multiple of that block's P, and each panel's a and h.

        With v^p the sum in q so far, P shrinks at the rate that makes h equal v, where (D) is tight.
        """
        p, e, knots, charges = rounds[0].p, self.dynamics.first, [(0, 0, 1.0)], list[tuple[float, float]]()
        v = (self.dynamics.start @ (rounds[0].P @ e @ e) ** p) ** (1 / p)
        growth = sum(max(each.g, 0) * block.length for each, block in zip(rounds, self.blocks, strict=True))
        most = np.clip((1 + growth) / self.panels, 0.02, 0.6)  # the share that a panel takes off P
        for block, (_, g, c, P, *_) in enumerate(rounds):
            t, before, scale = knots[-1]
            if block:
                scale /= draft.relative(P, rounds[before].P).max() * (1 + 1e-4)
                knots, charges = [*knots, (t, block, scale)], [*charges, (0, 0)]
            end = t + self.blocks[block].length
            while t < end:
                # A P that shrinks needs three pairs checked in each panel, where a constant one needs one.
                rate = max(0, g + min((1 - 1 / p) * scale * c / v, 0.3) * (g >= 0 or not self.is_dear))
                length = max(1, (end - t) // max(1, math.ceil(rate * (end - t) / most)))
                if len(knots) > 10 * self.panels + 2 * len(rounds) or not rate < 1:
                    raise np.linalg.LinAlgError
                a = (rate - g) / (1 - 1 / p)
                h = scale * c / a if a else 0
                v *= (1 + length * a * (h / v) ** p) ** (1 / p)
                t, scale = t + length, scale * (1 - rate * length)
                knots.append((t, block, scale))
                charges.append((a, h))
        return knots, np.transpose(charges)


class _Block:
    """Everything is in the user's units, but for what the solver takes and gives."""

    def __init__(self, run: Run, dynamics: Dynamics, segment: Segment) -> None:
        system, scale = run.system, run.model.scale
        self.dynamics, self.law, self.length = dynamics, system.chain.process.stationary, segment.length
        self.horizon, stepsizes = max(run.steps, 100), system.stepsizes(segment.alpha, segment.beta)
        self.lines = np.array([[stepsizes, stepsizes]])
        self.solver = Solver(system, scale**2 * segment.alpha, scale**2 * segment.beta)
        self.units = np.outer(*[units_of(system, scale)] * 2)
        self.G = (scale**2 * stepsizes[:, None] * system.mean_field)[:-1, :-1]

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

    def round(self, design: SteadyDesign, last: Round | None, least_energy: float) -> Round:
        """Raises `LinAlgError` or `NotConvergedError` where the design leads to no positive definite P."""
        p, g = 1 + design.order, self._growth_rate(design)
        Q, whiten, slowest_rate = self._dissipation(design, g)
        origin, X = Outset(*np.zeros((2, len(Q)))), np.zeros((len(self.law), *self.units.shape))
        if last:  # X is nearly proportional to p − 1
            origin, X = last.origin, last.X * design.order / (last.p - 1)
        R = centred(Q, origin.point) + (1 + design.surplus) * X
        solution, noise = self._solve(R, g, last, slowest_rate)

        P = solution * self.units
        P[:, -1, -1] -= self.law @ P[:, -1, -1]
        mean, first = self._mean(P), self.dynamics.first[:-1]
        gathered = abs(noise) * min(self.length, 1 / abs(g))
        base = design.base * max(float(first @ mean[:-1, :-1] @ first) + 2 * gathered, least_energy)
        P[:, -1, -1] += base - min(0, lowest(P)[1].min())

        # Noise that depends on θ drags V's minimum away from θ̂. Moving Q's origin the other way undoes that.
        force = (self.G.T - g * np.eye(len(Q))) @ mean[:-1, -1]
        origin = origin.moved(-np.linalg.solve(self._mean(R)[:-1, :-1], force))

        spare = Q + design.surplus * X[:, :-1, :-1] if p >= 2 else self._rarity(P, g)
        spare = centred(spare, origin.point)
        spare[:, -1, -1] += design.constant_rate * max(abs(g), 0.1 / self.horizon) * base
        # W diagonalises what (M) has to spare against P, so Z charges each cross term to what can absorb it.
        rates, W = draft.diagonalising(spare, P)
        rates = np.maximum(rates, 1e-16 * rates.max()) ** design.sharing
        pair = Pair.measured(self.dynamics, p, np.array([P, P]), 1, self.lines, (0, 0), W, rates)
        back = W.mT @ P
        X, left = back.mT @ pair.price[0] @ back, back.mT @ pair.left[0] @ back - g * P
        excess = float(np.linalg.eigvalsh(whiten.T @ left[:, :-1, :-1] @ whiten).max())
        c = max(0.0, float(lowest(left)[1].max())) if excess < 0 else np.inf
        return Round(p, g, c, P, pair, excess, (X + X.mT) / 2, solution, noise, origin)

    def _growth_rate(self, design: SteadyDesign) -> float:
        """g. The mean of e decays no faster than the slowest rate, so g stays above minus that."""
        if self.slowest < 0:
            return float(design.growth * (0.2 / self.horizon - self.slowest / 2) - 2 * self.slowest)
        decay = min(self.slowest, 1 / (1 + design.order)) / (1 + design.growth / 2)
        return float(design.growth * 0.2 / self.horizon - decay)

    def _dissipation(self, design: SteadyDesign, g: float) -> tuple[Floats, Floats, float]:
        """Q, a matrix that whitens it, and its slowest rate. With Q = 2·|G|, P is near I if G is normal."""
        theta = np.arange(len(self.G)) < self.dynamics.balls.shape[1]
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
