"""The simulated error at one horizon over a logarithmic grid of constant stepsizes."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms import simulation
from algorithms.base.arrays import Floats
from algorithms.base.errors import ConditioningError, LimitError
from algorithms.base.progress import Progress
from algorithms.moments import exact_error
from algorithms.moments.cost import MAX_MAP_SECONDS
from algorithms.planning.sampling import exact_seconds
from algorithms.stepsizes import Polynomial
from algorithms.tuning.goal import CERTAINTY, USUAL_SHARE, quantile, quantile_bound
from algorithms.tuning.grid import FEWEST_POINTS, Grid, MapPoint, StepsizeMap
from algorithms.tuning.search import Point, largest_stepsize, moved
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run

MAP_SECONDS = 8.0  # by the cost formulas. It sets the number of points, and the best one's check gets as much
MOST_POINTS = 17
FRESH_RUNS = 200  # at least, so that ten lie beyond the quantile
BLOWN_UP = 1e4  # times the larger of the starting error and the grid's lower quartile


class SimulatedMap(StepsizeMap):
    """`error` is the mean of some runs, with its `stderr`. A point is `stable` if they did not blow up.

    `best` is the best point of the grid, and no sample can vouch for its mean. So its error is the exact
    one, and it is stable in mean square. Where that cannot be had, `confidence` is set. `best` is then the
    point with the least quantile for that share, and its error bounds the quantile, from fresh runs.
    """


def least_seconds(model: Algorithm, steps: int, runs: int) -> float:
    """For the coarsest map."""
    return FEWEST_POINTS ** len(model.blocks) * simulation.estimated_seconds(model, steps, runs)


def simulated_map(
    model: Algorithm,
    steps: int,
    *,
    quantity: str = "error",
    average_from: int | None = None,
    around: tuple[float, float | None] | None = None,
    runs: int = 64,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> SimulatedMap:
    """Map the error of a plain algorithm by simulation. Every point sees the same transitions.

    Parameters
    ----------
    model : Algorithm
        The algorithm on its problem. It need not be linear.
    steps, quantity, average_from, around
        As for `moments.stepsize_map`.
    runs, seed, jobs, progress
        As for `simulate`.

    Returns
    -------
    SimulatedMap
        The error at each point, and the best one.

    Examples
    --------
    >>> from algorithms import TD, load
    >>> simulated_map(TD(load("coin")), 1000).stable[[0, -1]]
    array([ True, False])
    """
    seconds, blocks = least_seconds(model, max(steps, 1), runs), len(model.blocks)
    if seconds > MAX_MAP_SECONDS:
        raise LimitError(
            f"A map by simulation would take more than the limit of {MAX_MAP_SECONDS // 60} minutes of one "
            "core. Ask for fewer steps or runs."
        )
    side = int(np.clip(FEWEST_POINTS * (MAP_SECONDS / seconds) ** (1 / blocks), FEWEST_POINTS, MOST_POINTS))
    top = 2 * largest_stepsize(model)
    grid = Grid(steps, [(top / max(steps, 1e3), top)] * blocks, side, around)
    run = Run(model, Polynomial(0), steps, average_from=average_from)

    def sample(points: list[Point], runs: int, seed: int) -> Floats:
        """[point, run], which is inf where a run blew up."""
        how: dict[str, Any] = {"runs": runs, "seed": seed, "jobs": jobs, "progress": progress, "marks": []}
        schedules = [Polynomial(*point) for point in points]
        found = simulation.simulate.sweep(
            model, schedules, steps, average_from=average_from, quantities=[quantity], **how
        )
        return np.array(
            [[np.inf] * runs if each.diverged_at else each.curves[quantity].values[-1] for each in found]
        )

    values = sample(grid.points, runs, seed)
    with np.errstate(all="ignore"):
        error = values.mean(axis=1)
        stderr = grid.laid_out(values.std(axis=1, ddof=1) / runs**0.5) if runs > 1 else None
    usual = max(model.starting_value(quantity), np.sort(error)[len(error) // 4])
    stable = np.isfinite(error) & (error / BLOWN_UP <= usual)

    def best_first(scores: Floats) -> list[tuple[Point, float]]:
        """The stable points, to three digits."""
        return [(moved(grid.points[k], 1), scores[k]) for k in np.argsort(scores) if stable[k]]

    best, share = _exact_best(run, quantity, best_first(error)), None
    if not best and stable.any():
        share, ((point, _), *_) = USUAL_SHARE, best_first(quantile(values, USUAL_SHARE))
        (bound,) = quantile_bound(sample([point], max(runs, FRESH_RUNS), seed + 1), share, 1 - CERTAINTY)
        best = MapPoint.of(point, bound) if bound < math.inf else None
    error, stable = grid.laid_out(error), grid.laid_out(stable)
    return SimulatedMap(steps, grid.alphas, grid.betas, error, stable, best, stderr, share)


def _exact_best(run: Run[Any], quantity: str, sampled: Iterable[tuple[Point, float]]) -> MapPoint | None:
    """Go through the points, best first, until none promises less than half of the least exact error."""
    found, seconds, model, average_from = list[MapPoint](), 0.0, run.model, run.average_from
    for point, promise in sampled:
        if any(each.error <= 2 * promise for each in found):
            break
        seconds += exact_seconds(replace(run, schedule=Polynomial(*point)))
        if seconds > MAP_SECONDS:
            return None
        with suppress(ConditioningError):
            exact = exact_error(model, Polynomial(*point), run.steps, average_from=average_from, marks=[])
            if exact.stable and exact.steps:
                found.append(MapPoint.of(point, exact.curves[quantity][-1]))
    return min(found, key=lambda each: each.error, default=None)
