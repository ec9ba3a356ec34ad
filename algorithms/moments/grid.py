"""The exact error at one horizon over a logarithmic grid of constant stepsizes."""

import math
from dataclasses import dataclass
from itertools import count, product

import numpy as np
from joblib import Parallel, delayed
from scipy import optimize

from algorithms.base.arrays import Bools, Floats
from algorithms.base.errors import InputError
from algorithms.base.progress import Progress, silent
from algorithms.moments.cost import Size, arithmetic_for, require_map, seconds_per_visit
from algorithms.moments.formulation import Formulation
from algorithms.moments.trials import Trials
from algorithms.stepsizes import Polynomial, rounded
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run

MAP_SECONDS = 2.0  # by the cost formula, which sets the default number of points
FEWEST_POINTS, MOST_POINTS = 9, 25
POLISHING_TRIALS = 24
FEWEST_SHARED = 150  # moments; with fewer, threads only wait for Python's lock


@dataclass(frozen=True)
class MapPoint:
    """`beta` is None without w."""

    alpha: float
    beta: float | None
    error: float


@dataclass(frozen=True, eq=False)
class StepsizeMap:
    """`error` and `stable` are [alpha, beta], or [alpha] without w. The error is inf beyond float64.

    `best` has the least error found among stable stepsizes: the best of the grid, moved between the grid's
    lines by a short local search. It is None if no point is stable.
    """

    steps: int
    alphas: Floats
    betas: Floats | None
    error: Floats
    stable: Bools
    best: MapPoint | None


def stepsize_map(
    model: LinearAlgorithm,
    steps: int,
    *,
    quantity: str = "error",
    average_from: int | None = None,
    around: tuple[float, float | None] | None = None,
    points: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> StepsizeMap:
    """Map the exact error, from stepsizes too small to get anywhere to ones that are unstable.

    Parameters
    ----------
    model : LinearAlgorithm
        The algorithm on its problem.
    steps : int
        The horizon.
    quantity : str
        One of `model.quantities`.
    average_from : int, optional
        As for `exact_error`.
    around : (alpha, beta), optional
        A point that the grid passes through. Without w it has no axis for `beta`, which may be None.
    points : int, optional
        The number of values of each stepsize. By default it is 9 to 25, and fewer on larger problems.
    jobs : int, optional
        The threads to use, as joblib's `n_jobs`. By default there is one for each core.
    progress : callable, optional
        It is called with the work done and the work in all.

    Returns
    -------
    StepsizeMap
        The error and the stability at each point, and the best stable point.

    Examples
    --------
    >>> from algorithms import TD, load
    >>> stepsize_map(TD(load("coin")), 1000, points=4).stable
    array([ True,  True,  True, False])
    """
    system = Run(model, Polynomial(0, 0), max(steps, 0), average_from=average_from).system
    through = (around or (None, None))[: system.blocks]
    if steps < 1 or (points is not None and points < 2) or (around and not all(map(_is_positive, through))):
        raise InputError("A map needs at least one step, two points a side, and positive stepsizes.")
    size, share = Size.of(system, average_from is not None), 2 if average_from else 1
    require_map(size, steps, 1)
    affordable = (MAP_SECONDS / share / seconds_per_visit(size, steps)) ** (1 / system.blocks)
    points = points or int(np.clip(affordable, FEWEST_POINTS, MOST_POINTS))
    require_map(size, steps, share * (points**system.blocks + POLISHING_TRIALS))
    system.readout(quantity)

    with arithmetic_for(size):
        trials = Trials(Formulation.of(model, [quantity]), average_from)
        ranges = zip(_ranges(trials, steps), through, strict=False)
        return _survey(
            trials,
            steps,
            [log_axis(*ends, points, at) for ends, at in ranges],
            jobs or -1,
            progress or silent,
        )


def _survey(trials: Trials, steps: int, axes: list[Floats], jobs: int, progress: Progress) -> StepsizeMap:
    shape = [len(axis) for axis in axes]
    done, total, tried = count(1), math.prod(shape) + POLISHING_TRIALS, []

    @np.errstate(all="ignore")  # each thread has its own
    def visit(*stepsizes: float) -> tuple[float, bool]:
        pair = stepsizes[0], stepsizes[-1]
        found, final = trials.error_at(pair, steps), trials.long_run(pair)
        if trials.formulation.is_ill_conditioned:
            trials.require_accurate_error(pair, steps, found)
            trials.require_sure_verdict(pair, final)
        if final.stable:
            tried.append((found, pair))
        return found, final.stable

    def score(logs: Floats) -> float:
        found, is_stable = visit(*map(rounded, np.exp(logs)))
        progress(next(done), total)
        return found if is_stable else math.inf

    error, stable = np.zeros(shape), np.zeros(shape, dtype=bool)
    threads = Parallel(jobs if trials.matrix.size >= FEWEST_SHARED else 1, "threading", return_as="generator")
    visits = threads(delayed(visit)(*point) for point in product(*(axis.tolist() for axis in axes)))
    for index, found in zip(np.ndindex(*shape), visits, strict=True):
        error[index], stable[index] = found
        progress(next(done), total)
    best = None
    if tried:
        start, logs = np.log(min(tried)[1][: len(axes)]), np.log(axes)
        simplex = start + np.vstack([0 * start, np.diag(logs[:, 1] - logs[:, 0]) / 3])
        options = {"initial_simplex": simplex, "maxfev": POLISHING_TRIALS, "xatol": 0.01, "fatol": math.inf}
        optimize.minimize(score, start, method="Nelder-Mead", bounds=logs[:, [0, -1]], options=options)
        least, pair = min(tried)
        trials.require_accurate_error(pair, steps, least)
        best = MapPoint(pair[0], pair[1] if trials.has_w else None, least)
    progress(total, total)
    return StepsizeMap(steps, axes[0], axes[1] if trials.has_w else None, error, stable, best)


def _is_positive(stepsize: float | None) -> bool:
    return stepsize is not None and 0 < stepsize < math.inf


def _ranges(trials: Trials, steps: int) -> list[tuple[float, float]]:
    """For α and for β."""
    top_alpha = top_beta = trials.largest_useful
    # θ's updates can be much weaker than w's, as when γφ′ all but cancels φ.
    for _ in range(20):
        if not any(trials.long_run((top_alpha, top_beta / k)).stable for k in (4, 64, 4096)):
            break
        top_alpha *= 2
    # At this α the slowest direction has covered a thirtieth of its way by the horizon.
    stalled = 0.03 / (steps * trials.slowest_rate)
    return [(min(stalled, top / 1e3), top) for top in (top_alpha, top_beta)]


def log_axis(low: float, high: float, points: int, through: float | None) -> Floats:
    """Evenly spaced in the logarithm, and widened and shifted to pass through a stepsize."""
    if through is None:
        return np.geomspace(low, high, points)
    axis = np.geomspace(min(low, through / 3), max(high, through * 3), points)
    nearest = np.abs(np.log(axis / through)).argmin()
    return through * (axis / axis[nearest])
