"""Scores for stepsizes by simulation, over a growing horizon. All candidates see the same transitions.

The stepsizes that reach a level soonest are those with the least error at that time. So a wide grid runs for
a few steps, and the best of each ratio β/α go on to a longer horizon, with fewer ratios as the runs get dear.
Once one reaches the level, it is refined by shorter moves on more runs. Work is counted by the cost
formulas, so the answer is the same on every machine.
"""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from algorithms import moments, simulation
from algorithms.base.arrays import Floats
from algorithms.base.progress import Progress
from algorithms.moments.cost import Size
from algorithms.stepsizes import Schedule
from algorithms.tuning.goal import USUAL_SHARE, Goal, mean_diverges, quantile, settled_value
from algorithms.tuning.search import Family, Point, largest_stepsize, moved, search
from algorithms.updates.algorithm import Algorithm

RATIOS = (2**-10, 2**-4, 2**-2, 1, 4, 16, 256)  # β/α
GROWTH, OVERRUN = 4, 2.6  # the second is how far past the expected steps a plan is checked
GRID_SHARE, SEARCH_SHARE, EXACT_SHARE = 0.004, 0.7, 0.2  # of the budget: a grid, the search, an exact curve
QUICK_SECONDS = 2.0  # an exact curve this quick is within any budget
BLOWN_UP = 1e100
# For each stage: the runs, how many of them must lie above a quantile, and the factor that moves stepsizes.
STAGES = ((16, 1, 2), (64, 4, 2**0.5), (256, 12, 2**0.25))


@dataclass(frozen=True, order=True)
class Outcome:
    """Less is better: when the goal is reached, else the error late in the run, else what blew up."""

    point: Point = field(compare=False)
    horizon: int = field(compare=False)
    steps: float = math.inf
    late_error: float = math.inf
    too_large: Point = ()


@dataclass(eq=False)
class Sampler:
    """A goal for the mean becomes one for a share of the runs, once the exact error cannot confirm it."""

    model: Algorithm
    goal: Goal
    family: Family
    average_from: int | None
    seed: int
    jobs: int | None
    budget: float
    progress: Progress
    spent: float = 0.0
    tried: set[Point] = field(default_factory=set)

    @property
    def first_step(self) -> int:
        """An average needs an iterate."""
        return 0 if self.average_from is None else self.average_from + 1

    def best(self, shortest: int) -> Outcome | None:
        """Its steps are inf if the search gave up. None if the budget allows no trial at all."""
        horizon = shortest = max(shortest, 2 * self.first_step)
        stage, best, leaders = 0, None, list[Point]()
        while stage < len(STAGES):
            runs, factor = self.runs(*STAGES[stage][:2]), STAGES[stage][2]
            each, grid = self.seconds(horizon, runs), self._grid(horizon)
            if stage or (leaders and len(grid) * each > GRID_SHARE * self.budget):
                # A leader brings its neighbours, and half is held back for longer runs.
                grid, leaders = [], leaders[: (max(1, int(self._left / (8 * each))), 3, 1)[stage]]
            starts = [*leaders, *(moved(point, 1 / factor) for point in leaders), *grid]
            outcomes = list(search(partial(self._scored, horizon, runs), starts, [factor]).values())
            if not outcomes or math.isinf(outcomes[0].late_error):
                return best or next(iter(outcomes), None)
            found, leaders = outcomes[0], _best_of_each_ratio(outcomes)
            if not (self.goal.share or self.affords_exact(found.point, OVERRUN * min(found.steps, horizon))):
                self.goal, best = replace(self.goal, share=USUAL_SHARE), None
            elif found.steps < math.inf:
                best, stage, horizon = found, stage + 1, max(shortest, math.ceil(2.2 * found.steps))
            elif best and best.steps < math.inf:  # more runs show that it was lucky
                horizon *= 2
            elif best and found.late_error >= best.late_error and self._is_the_end(found.late_error):
                return found
            else:
                best, horizon = found, horizon * GROWTH
        return best

    def runs(self, for_a_mean: int, in_the_tail: int) -> int:
        return max(for_a_mean, math.ceil(in_the_tail / (1 - self.goal.share)) if self.goal.share else 0)

    def seconds(self, horizon: int, runs: int) -> float:
        return simulation.estimated_seconds(self.model, horizon, runs)

    def affords_exact(self, point: Point, steps: float) -> bool:
        steps = max(int(steps), self.first_step)
        seconds = exact_seconds(self.model, self.family.at(point), steps, self.average_from)
        return seconds <= max(QUICK_SECONDS, EXACT_SHARE * self.budget)

    def confirming_runs(self, horizon: int) -> int:
        affordable = 1024 * (1 - SEARCH_SHARE) * self.budget / 5 / self.seconds(horizon, 1024)
        return int(np.clip(affordable, self.runs(64, 10), self.runs(2048, 100)))

    def marks(self, horizon: int, per_octave: int) -> list[int]:
        """Close together over the last five octaves, and one to an octave before."""
        octaves = np.append(np.arange(0, 5, 1 / per_octave), np.arange(5, math.log2(horizon) + 0.5))
        marks = {self.first_step, *(round(horizon / 2**octave) for octave in octaves.tolist())}
        return sorted(mark for mark in marks if mark >= self.first_step)

    def sample(
        self, schedules: list[Schedule], marks: list[int], runs: int, seed: int
    ) -> list[Floats | None]:
        """Each schedule's runs as [mark, run], or None if one blew up."""
        seconds = len(schedules) * self.seconds(marks[-1], runs)
        results = simulation.simulate.sweep(
            self.model,
            schedules,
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

    @property
    def _left(self) -> float:
        return SEARCH_SHARE * self.budget - self.spent

    def _report(self, spent: float) -> None:
        self.progress(min(int(1000 * spent / self.budget), 999), 1000)

    def _scored(self, horizon: int, runs: int, points: list[Point]) -> list[Outcome]:
        points = points[: max(0, int(self._left / self.seconds(horizon, runs)))]
        self.tried.update(points)
        outcomes = {point: Outcome(point, horizon, too_large=point) for point in points}
        after = horizon if self.family.free else math.inf  # given stepsizes may outgrow a bad ratio
        points = [point for point in points if not mean_diverges(self.model, self.family.at(point), after)]
        marks = self.marks(horizon, 4)
        samples = self.sample([*map(self.family.at, points)], marks, runs, self.seed) if points else []
        for point, values in zip(points, samples, strict=True):
            if values is not None:
                curve = self._expected(values, self.confirming_runs(horizon))
                steps, late = self.goal.crossing(marks, curve), curve[np.array(marks) >= horizon / 2].mean()
                # A dip at the very end may be noise.
                steps = _coarse(steps) if steps <= 0.8 * horizon else math.inf
                outcomes[point] = Outcome(point, horizon, steps, _coarse(late))
        return list(outcomes.values())

    def _expected(self, values: Floats, runs: int) -> Floats:
        """Roughly the curve that will have to be below the level, if so many fresh runs confirm it."""
        if (share := self.goal.share) is None:
            return values.mean(axis=1) + 0.04 * values.std(axis=1)
        return quantile(values, min(1, share + 2 * math.sqrt(share * (1 - share) / runs)))

    def _is_the_end(self, plateau: float) -> bool:
        """It is if the stepsizes have a finite sum, or if the runs have settled at the fixed point."""
        settled = settled_value(self.model.system, self.goal.quantity) if self.model.system else 0.0
        return self.family.kept.alpha_decay > 1 or self.goal.level < plateau < 1.05 * settled

    def _grid(self, horizon: int) -> list[Point]:
        """From stepsizes that overshoot down to ones that get nowhere within the horizon."""
        sizes = [largest_stepsize(self.model) / 4**k for k in range(horizon.bit_length() // 2 + 1)]
        ratios = RATIOS if len(self.family.free) > 1 else (1,)
        return list(dict.fromkeys(self.family.point(size, ratio) for size in sizes for ratio in ratios))


def _best_of_each_ratio(outcomes: list[Outcome]) -> list[Point]:
    leaders: dict[int, Point] = {}
    for point in (each.point for each in outcomes if each.late_error < math.inf):
        leaders.setdefault(round(math.log(point[1] / point[0], 4)) if point[1:] else 0, point)
    return list(leaders.values())


def _coarse(value: float) -> float:
    """A gain of less than 1% is a tie."""
    return value and 1.01 ** round(math.log(value, 1.01))


def exact_seconds(model: Any, schedule: Schedule, steps: int, average_from: int | None) -> float:
    """For the exact error that confirms a mean. It is inf if there is none that decides stability."""
    if not (model.system and ((size := Size.of(model.system)).can_solve or size.has_matrix)):
        return math.inf
    return moments.estimated_seconds(model, schedule, steps, average_from=average_from)
