"""The exact error at one horizon over a logarithmic grid of constant stepsizes."""

import math
from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Bools, Floats
from algorithms.errors import InputError, LimitError
from algorithms.moments import cost
from algorithms.moments.curve import Progress, silent
from algorithms.moments.limit import find_limit
from algorithms.moments.links import at_rest
from algorithms.moments.planner import largest_useful_stepsize
from algorithms.moments.powers import Power, leap
from algorithms.moments.recursion import Recursion
from algorithms.tdc import TDC

MAP_SECONDS = 12.0  # by the cost formula, which sets the default number of points
MAX_MAP_SECONDS = 300
FEWEST_POINTS, MOST_POINTS = 9, 25


@dataclass(frozen=True)
class MapPoint:
    alpha: float
    beta: float
    error: float


@dataclass(frozen=True, eq=False)
class StepsizeMap:
    """`error` and `stable` are [alpha, beta]. The error is inf where it has left float64.

    `best` is the stable point of the grid with the least error, or None if none is stable.
    """

    steps: int
    alphas: Floats
    betas: Floats
    error: Floats
    stable: Bools
    best: MapPoint | None


@np.errstate(all="ignore")  # unstable stepsizes overflow
def stepsize_map(
    model: TDC,
    steps: int,
    *,
    around: tuple[float, float] | None = None,
    points: int | None = None,
    progress: Progress | None = None,
) -> StepsizeMap:
    """E‖θ − θ*‖² after `steps`, from stepsizes too small to get anywhere to ones that are unstable.

    The grid has `points` values of each stepsize, and passes through `around`, which is (alpha, beta).
    """
    if steps < 1 or (points is not None and points < 2) or not all(0 < x < math.inf for x in around or ()):
        raise InputError("A map needs at least one step, two points a side, and positive stepsizes.")
    seconds = 2 * cost.seconds_per_matrix(model) + cost.squarings(steps) * cost.seconds_per_squaring(model)
    points = points or int(np.clip(math.sqrt(MAP_SECONDS / seconds), FEWEST_POINTS, MOST_POINTS))
    if steps > cost.MAX_STEPS:
        raise LimitError(f"The exact error is computed for up to {cost.MAX_STEPS:.0e} steps.")
    if cost.unknowns(model) > cost.MAX_UNKNOWNS or points**2 * seconds > MAX_MAP_SECONDS:
        raise LimitError(
            f"A map of {points} by {points} stepsizes would take more than the limit of "
            f"{MAX_MAP_SECONDS // 60} minutes: {cost.describe_size(model)}. `simulate` estimates the error "
            "of given stepsizes."
        )

    recursion, factor, progress = Recursion(model), model.scale**2, progress or silent
    alphas, betas = (
        _axis(low, high, points, through)
        for (low, high), through in zip(_ranges(recursion, steps), around or (None, None), strict=True)
    )
    start, reader = recursion.starting_moments(), recursion.error_reader()
    error, stable = np.zeros((points, points)), np.zeros((points, points), dtype=bool)
    for done, (i, j) in enumerate(np.ndindex(points, points), start=1):
        alpha, beta = float(alphas[i]) * factor, float(betas[j]) * factor
        stable[i, j] = find_limit(recursion, alpha, beta) is not None
        if not at_rest(model):
            moments = leap(Power.first(recursion, alpha, beta), start, [steps])
            error[i, j] = np.vdot(reader, moments) / factor
        progress(done, points**2)
    error = np.where(np.isfinite(error), np.abs(error), np.inf)

    i, j = np.unravel_index(np.where(stable, error, np.inf).argmin(), error.shape)
    best = MapPoint(float(alphas[i]), float(betas[j]), float(error[i, j])) if stable[i, j] else None
    return StepsizeMap(steps, alphas, betas, error, stable, best)


def _ranges(recursion: Recursion, steps: int) -> list[tuple[float, float]]:
    """For α and for β, in the user's coordinates."""
    model = recursion.model
    factor = model.scale**2
    top_alpha = top_beta = largest_useful_stepsize(model)
    # θ's updates can be much weaker than w's, as when γφ′ all but cancels φ.
    for _ in range(20):
        if not any(find_limit(recursion, top_alpha * factor, top_beta * factor / k) for k in (4, 64, 4096)):
            break
        top_alpha *= 2
    # At this α the slowest direction has covered a thirtieth of its way by the horizon.
    stalled = 0.03 / (steps * model.slowest_rate * factor)
    return [(min(stalled, top / 1e3), top) for top in (top_alpha, top_beta)]


def _axis(low: float, high: float, points: int, through: float | None) -> Floats:
    if through is None:
        return np.geomspace(low, high, points)
    axis = np.geomspace(min(low, through / 3), max(high, through * 3), points)
    nearest = np.abs(np.log(axis / through)).argmin()
    return through * (axis / axis[nearest])
