"""The exact error at one horizon over a logarithmic grid of constant stepsizes."""

import math
from dataclasses import dataclass
from itertools import count, product

import numpy as np
from scipy import optimize

from algorithms.arrays import Bools, Floats
from algorithms.errors import InputError, LimitError
from algorithms.moments import cost
from algorithms.moments.arithmetic import arithmetic_for
from algorithms.moments.limit import find_limit
from algorithms.moments.links import at_rest
from algorithms.moments.planner import largest_useful_stepsize
from algorithms.moments.powers import Power, leap
from algorithms.moments.recursion import Recursion
from algorithms.progress import Progress, silent
from algorithms.stepsizes import rounded
from algorithms.tdc import TDC

MAP_SECONDS = 14.0  # by the cost formula, which sets the default number of points
MAX_MAP_SECONDS = 300
FEWEST_POINTS, MOST_POINTS = 9, 25
POLISHING_TRIALS = 24


@dataclass(frozen=True)
class MapPoint:
    alpha: float
    beta: float
    error: float


@dataclass(frozen=True, eq=False)
class StepsizeMap:
    """`error` and `stable` are [alpha, beta]. The error is inf where it has left float64.

    `best` has the least error found among stable stepsizes: the best of the grid, moved between the grid's
    lines by a short local search. It is None if no point is stable.
    """

    steps: int
    alphas: Floats
    betas: Floats
    error: Floats
    stable: Bools
    best: MapPoint | None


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
    seconds = 1.5 * cost.seconds_per_matrix(model) + cost.squarings(steps) * cost.seconds_per_squaring(model)
    points = points or int(np.clip(math.sqrt(MAP_SECONDS / seconds), FEWEST_POINTS, MOST_POINTS))
    if steps > cost.MAX_STEPS:
        raise LimitError(cost.TOO_MANY_STEPS)
    if cost.unknowns(model) > cost.MAX_UNKNOWNS or (points**2 + POLISHING_TRIALS) * seconds > MAX_MAP_SECONDS:
        raise LimitError(
            f"A map of {points} by {points} stepsizes would take more than the limit of "
            f"{MAX_MAP_SECONDS // 60} minutes: {cost.describe_size(model)}. `simulate` estimates the error "
            "of given stepsizes."
        )

    with arithmetic_for(model):
        return _survey(Recursion(model), steps, around, points, progress or silent)


def _survey(
    recursion: Recursion, steps: int, around: tuple[float, float] | None, points: int, progress: Progress
) -> StepsizeMap:
    alphas, betas = (
        _axis(low, high, points, through)
        for (low, high), through in zip(_ranges(recursion, steps), around or (None, None), strict=True)
    )
    error, stable = np.zeros((points, points)), np.zeros((points, points), dtype=bool)
    done, total, tried = count(1), points**2 + POLISHING_TRIALS, []

    def visit(alpha: float, beta: float) -> tuple[float, bool]:
        point = MapPoint(alpha, beta, _error_at(recursion, alpha, beta, steps))
        if is_stable := _is_stable(recursion, alpha, beta):
            tried.append(point)
        progress(next(done), total)
        return point.error, is_stable

    def score(logs: Floats) -> float:
        found, is_stable = visit(*map(rounded, np.exp(logs)))
        return found if is_stable else math.inf

    for (i, alpha), (j, beta) in product(enumerate(alphas.tolist()), enumerate(betas.tolist())):
        error[i, j], stable[i, j] = visit(alpha, beta)
    if best := min(tried, key=lambda point: point.error, default=None):
        start, logs = np.log([best.alpha, best.beta]), np.log([alphas, betas])
        simplex = start + np.vstack([[0, 0], np.diag(logs[:, 1] - logs[:, 0]) / 3])
        options = {"initial_simplex": simplex, "maxfev": POLISHING_TRIALS, "xatol": 0.01, "fatol": math.inf}
        optimize.minimize(score, start, method="Nelder-Mead", bounds=logs[:, [0, -1]], options=options)
        best = min(tried, key=lambda point: point.error)
    progress(total, total)
    return StepsizeMap(steps, alphas, betas, error, stable, best)


def _error_at(recursion: Recursion, alpha: float, beta: float, steps: int) -> float:
    if at_rest(recursion.model):
        return 0.0
    factor = recursion.model.scale**2
    moments = leap(
        Power.first(recursion, alpha * factor, beta * factor), recursion.starting_moments(), [steps]
    )
    error = float(np.vdot(recursion.error_reader(), moments)) / factor
    return abs(error) if math.isfinite(error) else math.inf


def _is_stable(recursion: Recursion, alpha: float, beta: float) -> bool:
    factor = recursion.model.scale**2
    return find_limit(recursion, alpha * factor, beta * factor) is not None


def _ranges(recursion: Recursion, steps: int) -> list[tuple[float, float]]:
    """For α and for β, in the user's coordinates."""
    model = recursion.model
    top_alpha = top_beta = largest_useful_stepsize(model)
    # θ's updates can be much weaker than w's, as when γφ′ all but cancels φ.
    for _ in range(20):
        if not any(_is_stable(recursion, top_alpha, top_beta / k) for k in (4, 64, 4096)):
            break
        top_alpha *= 2
    # At this α the slowest direction has covered a thirtieth of its way by the horizon.
    stalled = 0.03 / (steps * model.slowest_rate * model.scale**2)
    return [(min(stalled, top / 1e3), top) for top in (top_alpha, top_beta)]


def _axis(low: float, high: float, points: int, through: float | None) -> Floats:
    if through is None:
        return np.geomspace(low, high, points)
    axis = np.geomspace(min(low, through / 3), max(high, through * 3), points)
    nearest = np.abs(np.log(axis / through)).argmin()
    return through * (axis / axis[nearest])
