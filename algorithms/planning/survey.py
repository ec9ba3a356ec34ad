"""The simulated error at one horizon over a logarithmic grid of constant stepsizes."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from algorithms import simulation
from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError, LimitError
from algorithms.base.progress import Progress
from algorithms.moments.cost import MAX_MAP_SECONDS
from algorithms.moments.grid import FEWEST_POINTS, MapPoint, StepsizeMap, log_axis
from algorithms.planning.floors import overshooting_stepsize
from algorithms.stepsizes import Polynomial
from algorithms.updates.algorithm import Algorithm

MAP_SECONDS = 8.0  # by the cost formula, which sets the number of points
MOST_POINTS = 17
BLOWN_UP = 1e4  # times the larger of the starting error and the grid's lower quartile


@dataclass(frozen=True, eq=False)
class SimulatedMap(StepsizeMap):
    """`error` is a mean of runs, with its `stderr`. A point is `stable` if they did not blow up.

    `best` is the best point of the grid. The least of many noisy means is too low, so its error is from
    fresh runs.
    """

    stderr: Floats | None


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
    if steps < 1:
        raise InputError("A map needs at least one step.")
    seconds, blocks = least_seconds(model, steps, runs), len(model.blocks)
    if seconds > MAX_MAP_SECONDS:
        raise LimitError(
            f"A map by simulation would take more than the limit of {MAX_MAP_SECONDS // 60} minutes of one "
            "core. Ask for fewer steps or runs."
        )
    points = int(np.clip(FEWEST_POINTS * (MAP_SECONDS / seconds) ** (1 / blocks), FEWEST_POINTS, MOST_POINTS))
    top = 2 * overshooting_stepsize(model)
    axes = [log_axis(top / max(steps, 1e3), top, points, at) for at in (around or (None, None))[:blocks]]

    def curves(grid: list[tuple[float, ...]], seed: int) -> list[simulation.Curve | None]:
        results = simulation.simulate.sweep(
            model,
            [Polynomial(*point) for point in grid],
            steps,
            average_from=average_from,
            quantities=[quantity],
            runs=runs,
            seed=seed,
            marks=[],
            jobs=jobs,
            progress=progress,
        )
        return [None if each.diverged_at else each.curves[quantity] for each in results]

    grid, shape = list(product(*(axis.tolist() for axis in axes))), (points,) * blocks
    found = curves(grid, seed)
    error = np.array([each.mean[-1] if each else np.inf for each in found])
    stderr = np.array([each.stderr[-1] if each and each.stderr is not None else np.nan for each in found])
    usual = max(model.starting_value(quantity), np.sort(error)[len(error) // 4])
    stable, best = np.isfinite(error) & (error / BLOWN_UP <= usual), None
    for index in np.argsort(error)[: stable.sum()]:
        if fresh := curves([grid[index]], seed + 1)[0]:
            best = MapPoint(grid[index][0], grid[index][1] if blocks > 1 else None, float(fresh.mean[-1]))
            break
    betas, spread = axes[1] if blocks > 1 else None, stderr.reshape(shape) if runs > 1 else None
    return SimulatedMap(steps, axes[0], betas, error.reshape(shape), stable.reshape(shape), best, spread)
