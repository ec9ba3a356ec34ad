"""A system and its quantities in a basis that keeps their digits, and an estimate of those that are lost.

Floating point is blind to the scale of a coordinate, but loses a small direction that lies across several.
So an ill-conditioned system is turned until its slow directions are axes: w by the eigenvectors of E[φφᵀ],
and θ by the singular vectors of its effect on the mean update. The turn is orthogonal, so it changes no run.
A gradient method magnifies the rounding of its mean TD error by the square of A's condition in any basis, so
the mean alone, which is cheap, is then found again in long floats. On Windows and on Apple silicon those are
no longer than float64, so more problems are refused there.

What rounding still does is measured. The work is done again with the features, the probabilities and the
rewards moved in their last digits, which also changes every rounding on the way, and the two are compared.

θ* is a float too. So θ is measured from that float, whose TD errors are found in twice the precision and
become the rewards. An error then keeps its digits far below the rounding of θ*. What is left has an absolute
floor, in two parts:

- A reading at the centre is off by a few ε of its terms. Those errors force the mean update, and move the
  iterates by its inverse, or by the sum of the stepsizes if that is less. This is the `drift`.
- A product of moments leaks a few ε of them into every direction, where the leak dies away no faster than
  the start of a run does. A `probe`, which has a random start and no forcing, shows how fast that is.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import ConditioningError
from algorithms.model.evaluation import Anchor
from algorithms.moments.transitions import Frame, Transitions
from algorithms.stepsizes import Segment
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run
from algorithms.updates.system import LinearSystem

EPSILON = float(np.finfo(float).eps)
PROMISED = 1e-6  # the relative error beyond which a result is refused
DOUBTFUL = PROMISED / 3  # an error that may be this large is measured, and not guessed
SENSITIVE = 1e-9  # a limit that is less sure than this casts doubt on the curve too
ILL_CONDITIONED, VERY_ILL_CONDITIONED = 1e6, 1e10
MANY_FEATURE_ENTRIES = 400
MAX_EXTENDED = 300  # first moments; long floats have no BLAS
SAFETY = 4  # one repeat can fall nearer to the result than the truth does
ROUNDINGS = 100 * EPSILON  # generously, what a few operations lose
# Jumps and repeats hold a value below this share of a quantity's size at θ* only to that level.
RESOLUTION, FINE_RESOLUTION = 1e-14, 1e-22


@dataclass(frozen=True, eq=False)
class Formulation:
    """`bases` is [block, d, d], or None for the model's own. `condition` is the mean field's in those."""

    model: LinearAlgorithm
    system: LinearSystem
    quantities: tuple[str, ...]
    bases: Floats | None
    condition: float
    origin: Anchor
    slip: float = 0.0  # the relative error that is put into the true values

    @classmethod
    def of(cls, model: LinearAlgorithm, quantities: Iterable[str]) -> "Formulation":
        system = model.system
        condition = _condition(system)
        # Turned features are dense, which a large problem with sparse ones pays for dearly.
        is_dear = 4 * np.count_nonzero(system.features) < system.features.size > MANY_FEATURE_ENTRIES
        turns = condition > VERY_ILL_CONDITIONED if is_dear else _felt(condition, system) > ILL_CONDITIONED
        # In turned coordinates, a start that is measured from afar would lose its fast directions.
        zero = Anchor(np.zeros(system.chain.n_states), system.chain.reward, system.initial[0])
        origin = model.origin if system.reads_td_errors and not turns else zero
        return cls(
            model, system, tuple(quantities), _aligned_bases(system) if turns else None, condition, origin
        )

    @property
    def is_ill_conditioned(self) -> bool:
        return self.bases is not None

    @cached_property
    def perturbed(self) -> "Formulation":
        """The same but for rounding."""
        random, chain = np.random.default_rng(0), self.system.chain

        def moved(array: Floats) -> Floats:
            """Equal numbers stay equal, as under rounding, so a constant feature stays constant."""
            distinct, which = np.unique(array, return_inverse=True)
            return array * (1 + EPSILON * random.choice([-2, -1, 1, 2], len(distinct)))[which]

        chain = replace(chain, probability=moved(chain.probability))
        origin = self.origin._replace(rewards=moved(self.origin.rewards))
        # Features that the model left as they were are exact, and are turned in long floats.
        is_exact = self.bases is not None and not self.model.coordinates.changes
        features = self.system.features if is_exact else moved(self.system.features)
        system = replace(self.system, chain=chain, features=features)
        bases = None if self.bases is None else moved(self.bases)
        return replace(self, system=system, bases=bases, origin=origin, slip=EPSILON)

    @property
    def probe(self) -> "Formulation":
        """With no rewards and a random start. Its quantities are the lengths of θ and w."""
        start = np.random.default_rng(0).standard_normal(self.system.initial.shape)
        origin = Anchor(0 * self.origin.values, 0 * self.origin.rewards, start[0])
        quantities = tuple(each for each in self.quantities if each in ("error", "tracking")) or ("error",)
        # The centre sets only the floors here, and high ones spare long jumps the whole of the start's decay.
        system = replace(self.system, initial=start, centre=start * RESOLUTION**-0.5 / 1e6)
        return replace(self, system=system, quantities=quantities, origin=origin)

    @cached_property
    def frame(self) -> Frame:
        """With θ* solved afresh, since the model's is not the fixed point for features that are rounded."""
        _, rewards, theta0 = self.origin
        frame = Frame.own(self.system)._replace(
            centre=0 * self.system.centre,
            initial=np.array([theta0, *self.system.initial[1:]]),
            rewards=rewards,
        )
        if self.bases is None:
            frame.centre[0] = self.model.solution(rewards)
        else:
            frame = frame.turned(self.bases, np.longdouble)
            frame.centre[0] = (
                self.model.turned_solution(frame.features[0]) * rewards.any()
            )  # a probe has none
        return frame

    @cached_property
    def transitions(self) -> Transitions:
        return self.about(np.zeros(self.system.size - 1))

    def about(self, point: Floats) -> Transitions:
        """The transitions of e less a point."""
        features, centre = self.frame.features.astype(float), self.frame.centre
        moved = self.frame._replace(features=features, centre=centre + point.reshape(centre.shape))
        return Transitions.of(self.system, moved)

    @cached_property
    def extended(self) -> Transitions | None:
        """For the mean, in the platform's longest floats, where that is needed and cheap."""
        is_small = self.system.chain.n_states * self.system.size <= MAX_EXTENDED
        return Transitions.of(self.system, self.frame) if self.is_ill_conditioned and is_small else None

    @cached_property
    def with_sum(self) -> Transitions:
        return self.transitions.with_sum()

    @cached_property
    def inverse_field(self) -> Floats:
        """The inverse of the mean field on (θ, w), or the identity where it has none."""
        field = self.transitions.mean_field[:-1, :-1]
        inverse = _inverse(field)
        return inverse if np.isfinite(inverse).all() else np.eye(len(field))

    @cached_property
    def floors(self) -> Floats:
        """For each quantity, the value below which errors are measured against this and not against it."""
        centre = np.abs(self.system.centre).ravel()
        sizes = [
            np.sum((np.abs(self.system.readout(each))[:, :-1] @ centre) ** 2) for each in self.quantities
        ]
        # Without noise an error falls through every level, and no problem is refused for that.
        is_noisy = self.transitions.square[..., -1, -1].max() > 1e-12 * self.model.r_max**2
        return (
            np.array(sizes) * (FINE_RESOLUTION if is_noisy and self.is_ill_conditioned else RESOLUTION)
            + 1e-290
        )

    @cached_property
    def _readouts(self) -> list[Floats]:
        if self.bases is None:
            return [self.system.readout(quantity) for quantity in self.quantities]
        (bases, features, centre, *_), d, readouts = self.frame, self.system.dimension, []
        values = (self.origin.values + features[0] @ centre[0]) * (1 + self.slip)
        for quantity in self.quantities:
            turned = self.model.turned_readout(quantity, bases[0], features[0], values)
            on_w = [turned[:, d:-1] @ basis for basis in bases[1:]]
            readouts.append(np.hstack([turned[:, :d], *on_w, turned[:, -1:]]))
        return readouts

    def readouts(self, size: int, summed: int = 0) -> list[Floats]:
        """Each quantity's M, for an e of this length. It reads the mean of `summed` iterates, if any."""
        if size == self.system.size:
            return self._readouts
        d, widened = self.system.dimension, []
        for quantity, M in zip(self.quantities, self._readouts, strict=True):
            wide = np.insert(M, [-1] * d, 0, axis=1)
            if summed and quantity != "tracking":
                wide[:, :d], wide[:, -1 - d : -1] = 0, M[:, :d] / float(summed)
            widened.append(wide)
        return widened

    def errors(self, mean: Floats, covariance: Floats, summed: int = 0) -> Floats:
        """[quantity, 2]: the squared bias and the variance. Rounding cannot take a variance below zero."""
        parts = []
        for M in self.readouts(len(mean) + 1, summed):
            bias = M[:, :-1] @ mean + M[:, -1]
            parts.append([bias @ bias, abs(np.vdot(M[:, :-1] @ covariance, M[:, :-1]))])
        return np.array(parts)

    def drift(self, travel: float) -> Floats:
        """For each quantity ‖M·e‖², how far the rounding of the forcing and of the start can move M·e.

        `travel` is at least the sum of the stepsizes. An ill-conditioned forcing is left to the repeat.
        """
        system, centre = self.system, self.frame.centre
        values = np.abs(system.features) @ (np.abs(centre[0]) + EPSILON * np.abs(system.centre[0]))
        terms = np.abs(self.origin.rewards) + values.max() + EPSILON * self.model.r_max
        chances = system.chain.stationary[system.chain.state] * system.chain.probability
        amounts = (
            np.abs(np.tensordot(system.weights, system.gains, 1)).sum(axis=3)
            * (chances * terms)[:, None, None]
        )
        forcing = np.abs(system.decay) @ np.abs(centre)
        for side, states in enumerate((system.chain.state, system.chain.next_state)):
            by_state = [np.bincount(states, each, system.chain.n_states) for each in amounts[:, :, side].T]
            forcing += by_state @ np.abs(system.features)
        moved = (
            np.minimum(np.abs(self.inverse_field), travel) @ forcing.ravel() * (not self.is_ill_conditioned)
        )
        moved += (np.abs(centre) + EPSILON * np.abs(system.centre)).ravel()
        # Turning the start rounds it, and so does taking away its part outside the features' span.
        moved += (
            np.abs(system.initial).max() * self.is_ill_conditioned
            + self.model.scale * self.model.outside_span
        )
        sizes = [np.linalg.norm(np.abs(M[:, :-1]) @ moved) for M in self._readouts]
        return ROUNDINGS * np.add(sizes, list(map(self.model.sensitivity, self.quantities)))

    @cached_property
    def starting_terms(self) -> Floats:
        """Each quantity before the first step, if none of its terms cancelled."""
        return np.array([np.sum((np.abs(M) @ np.abs(self.transitions.first)) ** 2) for M in self._readouts])

    def expected_error(self, values: Floats, travel: float = math.inf) -> float:
        """A generous guess at the relative error of these values, as [..., quantity], with no repeat.

        `travel` is at least the sum of the stepsizes. A run does not feel rates far below its inverse.
        """
        condition = min(felt := _felt(self.condition, self.system), travel + math.sqrt(felt))
        nearness = np.max(self.floors / np.maximum(values, self.floors), initial=0) / RESOLUTION
        return 1e-9 + EPSILON * (100 * condition + 10 * math.sqrt(condition * nearness))

    def measured_error(self, values: Floats, repeated: Floats, allowed: Floats | float = 0) -> float:
        """The relative error past an absolute one, from the values, as [..., quantity], of `perturbed`."""
        gaps = np.maximum(np.abs(values - repeated) - allowed / SAFETY, 0) / np.maximum(values, self.floors)
        gaps = np.where(values == repeated, 0, gaps)
        least = EPSILON * math.sqrt(self.condition) if self.condition < math.inf else 0.0
        return least + SAFETY * float(np.nan_to_num(gaps, nan=np.inf).max(initial=0))

    def require_accurate(self, error: float, what: str) -> None:
        if error <= PROMISED:
            return
        cause = (
            f"The problem is ill conditioned: the mean update has condition number {self.condition:.1g}, as "
            "when features are nearly dependent or gamma is very near 1. Drop or rescale features, or lower "
            "gamma."
            if self.is_ill_conditioned
            else "The moments are ill conditioned: the stepsizes are at the very edge of stability or far "
            "beyond it, or the chain all but splits into groups of states. Try other stepsizes."
        )
        loss = f"a relative {error:.1g}" if error < 1 else "more than its size"
        raise ConditioningError(
            f"Rounding may change {what} by {loss}, where {PROMISED:g} is allowed. {cause}"
        )


def _inverse(matrix: Floats) -> Floats:
    factors, pivots, _ = linalg.lapack.dgetrf(matrix)
    return linalg.lapack.dgetrs(factors, pivots, np.eye(len(matrix)))[0]


def _condition(system: LinearSystem) -> float:
    """The mean field's, under the best scaling (Bauer's), if each block is rounded like the largest."""
    field, blocks, d = system.mean_field[:-1, :-1], system.blocks, system.dimension
    sizes = np.abs(field).reshape(blocks, d, blocks, d).max(axis=(0, 2))
    magnified = np.abs(_inverse(field))[:d, :d] @ sizes
    return float(np.abs(np.linalg.eigvals(magnified)).max()) if np.isfinite(magnified).all() else math.inf


def _felt(condition: float, system: LinearSystem) -> float:
    """The MSPBE has A twice. So has the mean field with w, but without w it has A only once."""
    return condition if system.blocks == 2 else condition * condition


def _aligned_bases(system: LinearSystem) -> Floats:
    weighted = np.sqrt(system.chain.stationary)[:, None] * system.features
    _, spread, axes = linalg.svd(weighted, full_matrices=False, lapack_driver="gesvd")
    bases = np.array([axes.T] * system.blocks)
    on_theta = Transitions.of(system, Frame.own(system).turned(bases)).mean_field[:-1, : system.dimension]
    whitened = on_theta / np.tile(np.maximum(spread, EPSILON * spread[0]), system.blocks)[:, None]
    bases[0] = bases[0] @ linalg.svd(whitened, full_matrices=False, lapack_driver="gesvd")[2].T
    return bases


def segments(run: Run, steps: int) -> list[Segment]:
    """The first steps in the model's coordinates, cut where stepsizes jump and where averaging begins."""
    found = []
    for each in run.scaled_schedule.segments(steps):
        before = min(max((run.average_from or 0) - each.start, 0), each.length)
        found.append(each._replace(length=before))
        found.append(each._replace(start=each.start + before, length=each.length - before))
    return [each for each in found if each.length]


@dataclass(frozen=True, eq=False)
class Query:
    """What a route is asked for: `errors` at each mark of a run."""

    formulation: Formulation
    run: Run
    marks: list[int]
    is_rough: bool = False  # a digit or two will do

    @property
    def transitions(self) -> Transitions:
        return self.formulation.transitions if self.run.average_from is None else self.formulation.with_sum

    @cached_property
    def segments(self) -> list[Segment]:
        return segments(self.run, self.marks[-1])

    @property
    def travel(self) -> float:
        """At least the sum of the stepsizes."""
        return sum(each.length * max(each.alpha, each.beta) for each in self.segments)

    def stepsizes(self, steps: Ints) -> Floats:
        """[step, block]"""
        summing = self.run.average_from is not None and steps >= self.run.average_from
        return self.transitions.per_block(*self.run.scaled_schedule.at(steps), summing)

    def continued(self, segment: Segment, step: int = 0) -> Floats:
        """The stepsize of each block, as if the segment went on past its end."""
        own = self.run.scaled_schedule.at(np.array(step)) if self.run.schedule.decays else segment[2:]
        return self.transitions.per_block(own[0], own[1], self.summed(segment.start + 1) > 0)

    def summed(self, step: int) -> int:
        """How many iterates the average holds."""
        return 0 if self.run.average_from is None else max(0, step - self.run.average_from)

    def errors(self, step: int, mean: Floats, covariance: Floats) -> Floats:
        """[quantity, 2]: the squared bias and the variance, from the moments of e without its 1."""
        return self.formulation.errors(mean, covariance, self.summed(step))
