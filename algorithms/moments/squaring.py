"""The errors by powers of L: for stepsizes that are constant, or constant in blocks.

The centred squaring keeps the variance apart from the mean, for when it is too small to find by subtraction.

A stretch of steps maps e to Φe, where Φ is random. Write Φ = M + Δ, with M its mean. Two stretches in a row
have Φ₂Φ₁ = M₂M₁ + (Δ₂M₁ + Φ₂Δ₁), and are independent given the state between them. So the first two moments
of the new Δ follow from those of Δ₁ and Δ₂, and nothing of the size of M⊗M is ever subtracted.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count, takewhile
from typing import TypeVar

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.progress import Progress
from algorithms.moments.cost import CANCELLATION, MOST_REPEATS, squarings
from algorithms.moments.formulation import Query
from algorithms.moments.matrix import MeanMatrix, MomentMatrix, Power, moments_after
from algorithms.moments.transitions import Transitions, summed
from algorithms.moments.triangles import mean_and_covariance, mean_of, mirrored_map, product_map, symmetric

FAR = 1e7  # after this sum of stepsizes, an ill-conditioned mean spoils a variance found by subtraction

State = TypeVar("State")


def by_squaring(query: Query, progress: Progress) -> list[Floats]:
    """The errors at the marks, up to the first that leaves float64.

    The powers of L give a variance as a second moment less a squared mean. The marks at which that cancels
    are done again by the centred squaring, which is several times slower.
    """
    transitions, done = query.transitions, count(1)
    total = 2 * sum(squarings(segment.length) for segment in query.segments) + 1

    def tick() -> None:
        progress(next(done), total)

    def centred(stepsizes: Floats, run: Stretch, counts: list[int]) -> list[Stretch]:
        return centred_after(Stretch.step(transitions, stepsizes), run, counts, tick)

    found = uncentred_moments(query, MomentMatrix(transitions), tick)
    # Of the quantities, only the first has its variance reported.
    parts = {mark: query.errors(mark, *moments)[0] for mark, moments in found.items()}
    doubtful = [mark for mark, (bias, variance) in parts.items() if variance < CANCELLATION * bias]
    if query.formulation.extended and query.travel > FAR:
        doubtful = query.marks
    if doubtful:
        runs = _at_marks(centred, Stretch.start(transitions), replace(query, marks=doubtful))
        found |= {mark: (found[mark][0], run.covariance) for mark, run in zip(doubtful, runs, strict=True)}
    curve = (query.errors(mark, *moments) for mark, moments in found.items())
    progress(total, total)
    return list(takewhile(lambda errors: np.isfinite(errors).all(), curve))


def uncentred_moments(
    query: Query, matrix: MomentMatrix, tick: Callable[[], None] = lambda: None
) -> dict[int, tuple[Floats, Floats]]:
    """The mean and the covariance at each mark. The covariance is accurate only beside the mean's square."""
    found = [mean_and_covariance(total) for total in _totals(query, matrix, tick)]
    if extended := query.formulation.extended:
        totals = _totals(
            query, MeanMatrix(extended if query.run.average_from is None else extended.with_sum())
        )
        found = [(mean_of(total), covariance) for total, (_, covariance) in zip(totals, found, strict=True)]
    return dict(zip(query.marks, found, strict=True))


def _totals(query: Query, matrix: MomentMatrix, tick: Callable[[], None] = lambda: None) -> list[Floats]:
    def across(stepsizes: Floats, moments: Floats, counts: list[int]) -> list[Floats]:
        return list(moments_after(Power.first(matrix, stepsizes), moments, counts, tick).T)

    return [matrix.total(moments) for moments in _at_marks(across, matrix.starting_moments(), query)]


def _at_marks(
    across: Callable[[Floats, State, list[int]], Sequence[State]], state: State, query: Query
) -> Iterator[State]:
    if query.marks[0] == 0:
        yield state
    for segment in query.segments:
        start, length = segment[:2]
        counts = [mark - start for mark in query.marks if 0 < mark - start <= length]
        *inside, state = across(query.continued(segment), state, [*counts, length])
        yield from inside


@dataclass(frozen=True, eq=False)
class Stretch:
    """P(s′ | s), E[Δ; s′ | s] and E[Δ⊗Δ; s′ | s], each indexed by [s′, s] first; and M.

    `excess` is M's diagonal less 1. `law` weighs the first states s. A run from the very start is a stretch
    too, with one first state and Φ the column e, so that its M is the mean and its Δ⊗Δ the covariance.
    """

    chances: Floats
    first: Floats
    second: Floats
    mean: Floats
    excess: Floats
    law: Floats

    @classmethod
    def start(cls, transitions: Transitions) -> "Stretch":
        e, n = transitions.first[:, None], transitions.chain.n_states
        first, second = np.zeros((n, 1, *e.shape)), np.zeros((n, 1, len(e) * (len(e) + 1) // 2, 1))
        return cls(transitions.chain.start[:, None], first, second, e, e[0] - 1, np.ones(1))

    @classmethod
    def step(cls, transitions: Transitions, stepsizes: Floats) -> "Stretch":
        (G, weights), law = transitions.terms(), transitions.chain.stationary
        G *= transitions.per_entry(stepsizes)[:, None]
        drift = np.einsum("l,la,laij->ij", law[transitions.moment_of[transitions.source]], weights[:, 0], G)
        G[:, 0] -= drift
        weighted, identity = np.einsum("lab,lbij->laij", weights, G), np.eye(len(law))
        chances, first, second = (
            summed(transitions.routes(identity, identity), of_pair)
            for of_pair in (weights[:, 0, 0], weighted[:, 0], product_map(weighted, G))
        )
        return cls(chances, first, second, np.eye(len(drift)) + drift, np.diag(drift), law)

    def after(self, earlier: "Stretch") -> "Stretch":
        chances = self.chances @ earlier.chances
        chances /= chances.sum(axis=0)
        late, early = self.first @ earlier.mean, self.mean @ earlier.first
        first = (
            np.einsum("akij,kb->abij", late, earlier.chances)
            + np.einsum("ak,kbij->abij", self.chances, early)
            + _chained(self.first, earlier.first)
        )
        # Moving the average of `first` into M makes M the mean again.
        shift = np.einsum("abij,b->ij", first, earlier.law)
        shifted = chances[:, :, None, None] * shift
        second = (
            _chained(self.second, earlier.without_second)
            + _chained(self.whole, earlier.second)
            + mirrored_map(late[:, None], early.swapaxes(0, 1)[None])
            - mirrored_map((first - shifted / 2)[:, :, None], shift[None])
        )

        mean, excess = self.mean @ earlier.mean + shift, earlier.excess
        if earlier is self:
            detours = self.mean - np.diag(np.diag(self.mean))
            excess = 2 * excess + excess**2 + np.diag(detours @ detours + shift)
            near, plain = np.abs(excess) < 0.5, np.diag(mean).copy()
            np.fill_diagonal(mean, np.where(near, 1 + excess, plain))
            excess = np.where(near, excess, plain - 1)
        return Stretch(chances, first - shifted, second, mean, excess, earlier.law)

    @cached_property
    def without_second(self) -> Floats:
        """E[Φ⊗Φ − Δ⊗Δ; s′ | s]."""
        halfway = self.first + self.chances[:, :, None, None] * self.mean / 2
        return mirrored_map(halfway[:, :, None], self.mean[None])

    @cached_property
    def whole(self) -> Floats:
        """E[Φ⊗Φ; s′ | s], laid out for `_chained` to use without copying."""
        return np.ascontiguousarray((self.without_second + self.second).swapaxes(1, 2)).swapaxes(1, 2)

    @property
    def covariance(self) -> Floats:
        """Of e without its 1, for a run from the very start."""
        return symmetric(self.second.sum(axis=0)[0, :, 0])[:-1, :-1]


def _chained(later: Floats, earlier: Floats) -> Floats:
    """The product of two maps, summed over the state between them."""
    return np.tensordot(later, earlier, axes=([1, 3], [0, 2])).transpose(0, 2, 1, 3)


def centred_after(step: Stretch, run: Stretch, counts: list[int], tick: Callable[[], None]) -> list[Stretch]:
    """The run after each count of further steps."""
    runs = [run] * len(counts)
    while max(counts) > MOST_REPEATS:
        after = cache(step.after)  # counts with the same low digits share a run
        runs = [after(run) if left % 2 else run for run, left in zip(runs, counts, strict=True)]
        step, counts = step.after(step), [left // 2 for left in counts]
        tick()
    after = cache(step.after)
    for repeat in range(max(counts)):
        runs = [after(run) if left > repeat else run for run, left in zip(runs, counts, strict=True)]
    return runs
