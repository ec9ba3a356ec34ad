"""The exact error at one horizon over a logarithmic grid of constant stepsizes."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np
from joblib import Parallel, delayed

from algorithms.base.linalg import spectral_norm
from algorithms.base.progress import Progress, silent
from algorithms.moments.cost import Size, arithmetic, require_map, seconds_per_visit
from algorithms.moments.formulation import Formulation
from algorithms.moments.trials import Trials
from algorithms.stepsizes import Polynomial
from algorithms.tuning.grid import FEWEST_POINTS, Grid, MapPoint, StepsizeMap
from algorithms.tuning.search import Point, largest_stepsize, search
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run

MAP_SECONDS = 2.0  # by the cost formula, which sets the default number of points
MOST_POINTS = 25
POLISHING_TRIALS = 24
FEWEST_SHARED = 150  # moments; with fewer, threads only wait for Python's lock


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
    system = Run(model, Polynomial(0, 0), steps, average_from=average_from).system
    size, share = Size.of(system, average_from is not None), 2 if average_from else 1
    require_map(size, steps, 1)
    affordable = (MAP_SECONDS / share / seconds_per_visit(size, steps)) ** (1 / system.blocks)
    side = int(np.clip(affordable, FEWEST_POINTS, MOST_POINTS)) if points is None else points
    require_map(size, steps, share * (side**system.blocks + POLISHING_TRIALS))
    with arithmetic():
        trials = Trials(Formulation.of(model, [quantity]), average_from)
        grid = Grid(steps, _ranges(trials, max(steps, 1)), side, around)
        return _survey(trials, steps, grid, jobs or -1, progress or silent)


def _survey(trials: Trials, steps: int, grid: Grid, jobs: int, progress: Progress) -> StepsizeMap:
    done, total = count(1), len(grid.points) + POLISHING_TRIALS

    @np.errstate(all="ignore")  # each thread has its own
    def visit(point: Point) -> tuple[bool, float]:
        """Whether it is unstable, and its error."""
        schedule = Polynomial(*point)
        error, final = trials.error_at(schedule, steps), trials.long_run(schedule)
        if trials.formulation.is_ill_conditioned:
            trials.require_accurate(schedule, steps, error, final)
        return not final.stable, error

    def score(points: list[Point]) -> Iterator[tuple[bool, float]]:
        for point in points:
            if point not in visits and (trial := next(done)) <= total:
                progress(trial, total)
                visits[point] = visit(point) if grid.encloses(point) else (True, math.inf)
            yield visits.get(point, (True, math.inf))

    visits, best = dict[Point, tuple[bool, float]](), None
    threads = Parallel(jobs if trials.matrix.size >= FEWEST_SHARED else 1, "threading", return_as="generator")
    for point, found in zip(grid.points, threads(map(delayed(visit), grid.points)), strict=True):
        visits[point] = found
        progress(next(done), total)
    unstable, error = map(grid.laid_out, zip(*visits.values(), strict=True))
    if not unstable.all():
        factors = (grid.alphas[1] / grid.alphas[0]) ** 0.4 ** np.arange(1, 6)
        point = next(iter(search(score, [min(visits, key=visits.__getitem__)], factors.tolist())))
        best = MapPoint.of(point, visits[point][1])
        trials.require_accurate(Polynomial(*point), steps, best.error, None)
    progress(total, total)
    return StepsizeMap(steps, grid.alphas, grid.betas, error, ~unstable, best)


def _ranges(trials: Trials, steps: int) -> list[tuple[float, float]]:
    """For α, and for β if there is a w."""
    formulation, d = trials.formulation, trials.size.dimension
    top_alpha = top_beta = 2 * largest_stepsize(formulation.model)
    # θ's updates can be much weaker than w's, as when γφ′ all but cancels φ.
    for _ in range(20):
        if not any(trials.long_run(Polynomial(top_alpha, top_beta / k)).stable for k in (4, 64, 4096)):
            break
        top_alpha *= 2
    # At this α the slowest direction has covered a thirtieth of its way by the horizon.
    stalled = 0.03 * (spectral_norm(formulation.inverse_field[:d, :d]) or 1) / (steps * trials.factor)
    return [(min(stalled, top / 1e3), top) for top in (top_alpha, top_beta)[: trials.size.blocks]]
