"""Scores for stepsizes over a growing horizon, from a guess or from runs that all see the same transitions.

The stepsizes that reach a level soonest are those with the least error at that time. So a wide grid runs for
a few steps, and the best of each ratio β/α go on to a longer horizon, with fewer ratios as the runs get dear.
Once one reaches the level, it is refined by shorter moves on more runs. Work is counted by the cost
formulas, so the answer is the same on every machine.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby, product
from typing import Any, ClassVar

import numpy as np

from algorithms import simulation
from algorithms.base.arrays import Floats
from algorithms.base.errors import LimitError
from algorithms.base.progress import Progress
from algorithms.moments.cost import Size, choose_route
from algorithms.stepsizes import Schedule
from algorithms.tuning.goal import USUAL_SHARE, Goal, mean_diverges, quantile, settled_value
from algorithms.tuning.noise import Guess
from algorithms.tuning.search import Family, Point, largest_stepsize, moved, search
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run

RATIOS = (2**-10, 2**-4, 2**-2, 1, 4, 16, 256)  # β/α
FIRST_PACE = 10  # per horizon
GROWTH = 4
AHEAD, OVERRUN = 2.2, 2.6  # how far past the expected steps a candidate is read, and a plan is checked
GRID_SHARE, SEARCH_SHARE, EXACT_SHARE = 0.004, 0.7, 0.2  # of the budget: a grid, the search, an exact curve
QUICK_SECONDS = 2.0  # an exact curve this quick is within any budget
BLOWN_UP = 1e100
LONGEST_GUESSED = 10**14  # steps; beyond them, one step's change is lost in rounding

Stages = tuple[tuple[int, int, float], ...]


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
    seed: int
    jobs: int | None
    budget: float
    progress: Progress
    spent: float = 0.0
    tried: set[Schedule] = field(default_factory=set)
    # For each stage: the runs, how many of them must lie above a quantile, and the factor that moves a point.
    stages: ClassVar[Stages] = ((16, 1, 2), (64, 4, 2**0.5), (256, 12, 2**0.25))

    def best(self, shortest: int, expected: float = 0) -> Outcome | None:
        """Its steps are inf if the search gave up. None if the budget allows no trial at all."""
        shortest = max(shortest, 2 * (self.family.average_from or 0) + 2)
        horizon, stage, best, leaders = max(shortest, math.ceil(AHEAD * expected)), 0, None, list[Point]()
        while stage < len(self.stages):
            runs, factor = self.runs(*self.stages[stage][:2]), self.stages[stage][2]
            each, grid = self.seconds(horizon, runs), self._grid(horizon)
            if stage or (leaders and len(grid) * each > GRID_SHARE * self.budget):
                # A leader brings its neighbours, and half is held back for longer runs.
                grid, leaders = [], leaders[: (max(1, int(self._left / (8 * each))), 3, 1, 1)[stage]]
            starts = [*leaders, *(moved(point, 1 / factor) for point in leaders), *grid]
            span = math.ceil(best.steps if best and best.steps < math.inf else horizon / AHEAD)
            outcomes = list(search(partial(self._scored, span, horizon, runs), starts, [factor]).values())
            if not outcomes or math.isinf(outcomes[0].late_error):
                return best or next(iter(outcomes), None)
            found, leaders = outcomes[0], _best_of_each_ratio(outcomes, self.family)
            if not (self.goal.share or self.affords_exact(found.point, min(found.steps, horizon))):
                self.goal, best = replace(self.goal, share=USUAL_SHARE), None
            elif found.steps < math.inf:
                best, stage, horizon = found, stage + 1, max(shortest, math.ceil(AHEAD * found.steps))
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
        run = self.family.run(self.model, point, math.ceil(steps))
        seconds = exact_seconds(replace(run, steps=math.ceil(OVERRUN * run.steps)))
        return seconds <= max(QUICK_SECONDS, EXACT_SHARE * self.budget)

    def confirming_runs(self, horizon: int) -> int:
        affordable = 1024 * (1 - SEARCH_SHARE) * self.budget / 5 / self.seconds(horizon, 1024)
        return int(np.clip(affordable, self.runs(64, 10), self.runs(2048, 100)))

    def sample(self, runs: list[Run], marks: list[int], count: int, seed: int) -> list[Floats | None]:
        """For runs that are averaged alike: so many of each, as [mark, run], or None if one blew up."""
        seconds = len(runs) * self.seconds(marks[-1], count)
        results = simulation.simulate.sweep(
            self.model,
            [run.schedule for run in runs],
            marks[-1],
            average_from=runs[0].average_from,
            quantities=[self.goal.quantity],
            runs=count,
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

    def _scored(self, span: int, horizon: int, count: int, points: list[Point]) -> list[Outcome]:
        """`span` is the steps that are expected, which any blocks fill."""
        family, points = self.family, points[: max(0, int(self._left / self.seconds(horizon, count)))]
        outcomes = {point: Outcome(point, horizon, too_large=point) for point in points}
        after = horizon if family.free else math.inf  # given stepsizes may outgrow a bad ratio
        runs = {
            point: family.run(self.model, point, span)
            for point in points
            if family.suits(self.model, point, span + 1)
            and not mean_diverges(self.model, family.at(point), after)
        }
        for average_from, alike in groupby(runs, lambda point: runs[point].average_from):
            group, marks = list(alike), marks_for(horizon, average_from, 4)
            curves = self._curves([runs[each] for each in group], marks, count)
            for point, curve in zip(group, curves, strict=True):
                if curve is not None:
                    steps, late = (
                        self.goal.crossing(marks, curve),
                        curve[np.array(marks) >= horizon / 2].mean(),
                    )
                    # A dip at the very end may be noise.
                    steps = _coarse(steps) if steps <= 0.8 * horizon else math.inf
                    outcomes[point] = Outcome(point, horizon, steps, _coarse(late))
        return list(outcomes.values())

    def _curves(self, runs: list[Run], marks: list[int], count: int) -> list[Floats | None]:
        self.tried.update(run.schedule for run in runs)
        samples, fresh = self.sample(runs, marks, count, self.seed), self.confirming_runs(marks[-1])
        return [None if values is None else self._expected(values, fresh) for values in samples]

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
        # Stepsizes that fall may begin high, so it is their pace that has to be found.
        paced = [(sizes[1], size / sizes[1]) for size in sizes] if self.family.falls else []
        starts = product(paced or [(size, FIRST_PACE / horizon) for size in sizes], ratios)
        return list(dict.fromkeys(self.family.point(size, ratio, pace) for (size, pace), ratio in starts))


class Guesser(Sampler):
    """The same search on a `Guess` of the mean. That has no sampling noise, so the moves can be finer."""

    stages: ClassVar[Stages] = ((1, 0, 2), (1, 0, 1.4), (1, 0, 1.15), (1, 0, 1.04))

    def seconds(self, horizon: int, runs: int) -> float:
        octaves, n = math.log2(horizon), self._guess.system.size
        is_in_reach = horizon <= LONGEST_GUESSED and not self.goal.share
        return octaves * (2e-9 * n**4 + octaves * (1.5e-5 + 4e-10 * n**3)) if is_in_reach else math.inf

    def _curves(self, runs: list[Run], marks: list[int], count: int) -> list[Floats | None]:
        self.spent += len(runs) * self.seconds(marks[-1], count)
        self._report(self.spent)
        curves = (self._guess.curve(run, marks) for run in runs)
        return [curve if curve.max() < BLOWN_UP else None for curve in curves]

    @cached_property
    def _guess(self) -> Guess:
        return self.model.remembered(Guess, self.goal.quantity)


def marks_for(horizon: int, average_from: int | None, per_octave: int) -> list[int]:
    """Close together over the last five octaves, and one to an octave before. An average needs an iterate."""
    first = 0 if average_from is None else average_from + 1
    octaves = np.append(np.arange(0, 5, 1 / per_octave), np.arange(5, math.log2(horizon) + 0.5))
    return sorted({max(first, round(horizon / 2**octave)) for octave in [*octaves.tolist(), math.inf]})


def _best_of_each_ratio(outcomes: list[Outcome], family: Family) -> list[Point]:
    leaders: dict[int, Point] = {}
    for point in (each.point for each in outcomes if each.late_error < math.inf):
        leaders.setdefault(round(math.log(point[1] / point[0], 4)) if family.free[1:] else 0, point)
    return list(leaders.values())


def _coarse(value: float) -> float:
    """A gain of less than 1% is a tie."""
    return value and 1.01 ** round(math.log(value, 1.01))


def exact_seconds(run: Run[Any]) -> float:
    """For the exact error that confirms a mean. It is inf if there is none that decides stability."""
    if not (run.model.system and ((size := Size.of(run.system)).can_solve or size.has_matrix)):
        return math.inf
    with suppress(LimitError):
        return choose_route(run, quickest=True)[1]
    return math.inf
