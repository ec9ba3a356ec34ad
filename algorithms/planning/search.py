"""The search for stepsizes by simulation. All candidates see the same transitions.

The stepsizes that reach a level soonest are those with the least error at that time. So the search follows
the best stepsizes as the horizon grows. A wide grid runs for a few steps. The best of each ratio β/α go on to
a longer horizon with their neighbours, and fewer ratios go on as the runs get dear. Once one reaches the
level, it is refined by shorter moves on more runs. Work is counted by the simulator's cost formula, so the
answer is the same on every machine.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from algorithms import simulation
from algorithms.base.arrays import Floats
from algorithms.base.progress import Progress, silent
from algorithms.planning.floors import mean_diverges, overshooting_stepsize
from algorithms.planning.goal import Goal
from algorithms.stepsizes import Polynomial, Schedule, rounded
from algorithms.updates.algorithm import Algorithm

Pair = tuple[float, float]  # α and β, which is 0 without w

RATIOS = (2**-10, 2**-4, 2**-2, 1, 4, 16, 256)  # β/α
FIRST_HORIZON, GROWTH = 64, 4
MOST_MOVES = 6  # at one horizon
GRID_SHARE, SEARCH_SHARE = 0.004, 0.7  # of the budget: for one sweep of the whole grid, and for the search
BLOWN_UP = 1e100


class Stage(NamedTuple):
    """Stepsizes move by `factor`. A quantile needs `in_the_tail` runs above it."""

    runs: int
    in_the_tail: int
    factor: float


COARSE, FINE = Stage(16, 1, 2), (Stage(64, 5, 2**0.5), Stage(256, 20, 2**0.25))


class Score(NamedTuple):
    """Less is better: when the goal is reached, and else the error over the second half of the run."""

    steps: float
    late_error: float


DIVERGED = Score(math.inf, math.inf)


@dataclass(eq=False)
class Search:
    """`schedule` gives the decay, and the stepsizes that are not `free`."""

    model: Algorithm
    goal: Goal
    schedule: Schedule
    free: tuple[bool, bool]
    average_from: int | None
    seed: int
    jobs: int | None
    budget: float
    progress: Progress = silent
    spent: float = 0.0
    horizon: int = 0
    scores: dict[Pair, Score] = field(default_factory=dict)  # at the horizon
    tried: set[Pair] = field(default_factory=set)

    @property
    def leader(self) -> Pair:
        return min(self.scores, key=self.scores.__getitem__)

    @property
    def best(self) -> Score:
        return min(self.scores.values(), default=DIVERGED)

    @property
    def first_step(self) -> int:
        """An average needs an iterate."""
        return 0 if self.average_from is None else self.average_from + 1

    def run(self) -> None:
        """Leave the best stepsizes found as the `leader`. Their steps are inf if the budget ran out first."""
        horizon, runs = max(FIRST_HORIZON, 2 * self.first_step), self.goal.runs(*COARSE[:2])
        while self.best.steps == math.inf:
            grid, left = self._grid(horizon), SEARCH_SHARE * self.budget - self.spent
            each = self.seconds(horizon, runs)
            if not self.scores or len(grid) * each <= GRID_SHARE * self.budget:
                pairs = [*grid, *self._best_of_each_ratio()]
            else:  # a candidate brings about four neighbours, and half is held back for longer runs
                pairs = self._best_of_each_ratio()[: max(1, int(left / (8 * each)))]
            if not pairs or not self._climb(pairs, horizon, COARSE):
                return
            horizon *= GROWTH
        for stage in FINE:
            self._refine(stage)

    def schedule_of(self, pair: Pair) -> Schedule:
        if not isinstance(self.schedule, Polynomial):
            return self.schedule
        return replace(self.schedule, alpha=pair[0], beta=pair[1])

    def moved(self, pair: Pair, alpha_by: float, beta_by: float) -> Pair:
        """Only the free stepsizes move. They keep three digits, so that they can be typed back in."""
        alpha, beta = self.schedule.first
        return (
            rounded(pair[0] * alpha_by) if self.free[0] else alpha,
            rounded(pair[1] * beta_by) if self.free[1] else beta,
        )

    def seconds(self, horizon: int, runs: int) -> float:
        return simulation.estimated_seconds(self.model, horizon, runs)

    def confirming_runs(self, horizon: int) -> int:
        affordable = 1024 * (1 - SEARCH_SHARE) * self.budget / 2 / self.seconds(horizon, 1024)
        return int(np.clip(affordable, self.goal.runs(64, 10), self.goal.runs(2048, 100)))

    def marks(self, horizon: int, per_octave: int) -> list[int]:
        """Close together over the last five octaves, and one to an octave before."""
        octaves = np.append(np.arange(0, 5, 1 / per_octave), np.arange(5, math.log2(horizon)))
        marks = {self.first_step, *(round(horizon / 2**octave) for octave in octaves.tolist())}
        return sorted(mark for mark in marks if mark >= self.first_step)

    def sample(self, pairs: list[Pair], marks: list[int], runs: int, seed: int) -> list[Floats | None]:
        """Each pair's runs as [mark, run], or None if one blew up."""
        seconds = len(pairs) * self.seconds(marks[-1], runs)
        results = simulation.simulate.sweep(
            self.model,
            [self.schedule_of(pair) for pair in pairs],
            marks[-1],
            average_from=self.average_from,
            quantities=[self.goal.quantity],
            runs=runs,
            seed=seed,
            marks=marks,
            jobs=self.jobs if seconds > 0.05 else 1,
            progress=lambda done, total: self._report(self.spent + seconds * done / max(total, 1)),
        )
        self.spent += seconds
        samples = [None if each.diverged_at else each.curves[self.goal.quantity].values for each in results]
        return [None if each is None or each.max() > BLOWN_UP else each for each in samples]

    def _refine(self, stage: Stage) -> None:
        """More runs may show that the leader was lucky, and then it needs a longer horizon."""
        before = self.horizon, self.scores
        horizon = max(FIRST_HORIZON, 2 * self.first_step, math.ceil(2 * self.best.steps))
        pairs = self._best_of_each_ratio()[: 3 if stage is FINE[0] else 1]
        for longer in (horizon, 2 * horizon, 8 * horizon):
            if not self._climb(pairs, longer, stage):
                break
            if self.best.steps < longer / 1.3:
                return
            pairs = self._best_of_each_ratio()[:1] or pairs
        if self.best.steps == math.inf:
            self.horizon, self.scores = before

    def _climb(self, pairs: list[Pair], horizon: int, stage: Stage) -> bool:
        """Try these, and then the neighbours of the best until they lead no further. False if too dear."""
        runs, factor = self.goal.runs(*stage[:2]), stage.factor
        each, scores = self.seconds(horizon, runs), dict[Pair, Score]()
        for _ in range(1 + MOST_MOVES):
            affordable = max(0, int((SEARCH_SHARE * self.budget - self.spent) / each))
            if not (pairs := _unseen(pairs, scores)[:affordable]):
                break
            scores |= self._scored(pairs, horizon, runs)
            self.horizon, self.scores = horizon, scores
            leaders = self._best_of_each_ratio() or [min(scores)]  # if all blew up, try smaller ones
            # Only those near the lead are worth more trials.
            close = [pair for pair in leaders if _is_close(scores[pair], self.best)] or leaders[:1]
            pairs = [self.moved(pair, by, by) for pair in close for by in (1 / factor, factor)]
            pairs += [self.moved(leaders[0], by, 1) for by in (1 / factor, factor)]
            if leaders[0][1] > leaders[0][0] * RATIOS[0] or not self.free[0]:
                pairs += [self.moved(leaders[0], 1, by) for by in (factor**-2, factor**2)]
        return bool(scores)

    def _scored(self, pairs: list[Pair], horizon: int, runs: int) -> dict[Pair, Score]:
        self.tried.update(pairs)
        scores, marks = dict.fromkeys(pairs, DIVERGED), self.marks(horizon, 4)
        if isinstance(self.schedule, Polynomial) and self.schedule.alpha_decay == self.schedule.beta_decay:
            pairs = [pair for pair in pairs if not mean_diverges(self.model, *pair)]
        late, confirming = np.array(marks) >= horizon / 2, self.confirming_runs(horizon)
        samples = self.sample(pairs, marks, runs, self.seed) if pairs else []
        for pair, values in zip(pairs, samples, strict=True):
            if values is not None:
                curve = self.goal.expected_bound(values, confirming)
                steps = self.goal.crossing(marks, curve)
                # A dip at the very end may be noise.
                scores[pair] = Score(steps if steps <= 0.8 * horizon else math.inf, float(curve[late].mean()))
        return scores

    def _grid(self, horizon: int) -> list[Pair]:
        """From stepsizes that overshoot down to ones that get nowhere within the horizon."""
        top = overshooting_stepsize(self.model)
        sizes = [top / 4**k for k in range(horizon.bit_length() // 2 + 1)]
        ratios = RATIOS if all(self.free) else (1,)
        pairs = (self.moved((size, size), min(1, 1 / r), min(1, r)) for size in sizes for r in ratios)
        return list(dict.fromkeys(pairs))

    def _best_of_each_ratio(self) -> list[Pair]:
        """Best first, and without those that blew up."""
        leaders: dict[int, Pair] = {}
        for pair in sorted(self.scores, key=self.scores.__getitem__):
            if self.scores[pair] != DIVERGED:
                leaders.setdefault(round(math.log(pair[1] / pair[0], 4)) if all(self.free) else 0, pair)
        return list(leaders.values())

    def _report(self, spent: float) -> None:
        self.progress(min(int(1000 * spent / self.budget), 999), 1000)


def _unseen(pairs: Iterable[Pair], scores: dict[Pair, Score]) -> list[Pair]:
    """A move there and back can differ from its start in the last digit."""
    seen, new = list(scores), []
    for pair in pairs:
        if not any(
            all(math.isclose(*both, rel_tol=0.03) for both in zip(pair, old, strict=True)) for old in seen
        ):
            seen.append(pair)
            new.append(pair)
    return new


def _is_close(score: Score, best: Score) -> bool:
    if best.steps < math.inf:
        return score.steps <= 1.5 * best.steps or score.late_error <= 1.5 * best.late_error
    return score.late_error <= 4 * best.late_error
