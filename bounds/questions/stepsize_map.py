"""The error of a plain algorithm over a grid of constant stepsizes."""

from dataclasses import asdict, dataclass
from typing import Any

from algorithms import moments, planning
from algorithms.base.arrays import Bools, Floats
from algorithms.moments.cost import Size
from algorithms.moments.grid import FEWEST_POINTS
from algorithms.moments.refusals import seconds_per_visit
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run
from bounds.media.progress import progress_bar
from bounds.questions.request import Request
from bounds.questions.result import Answer

LONGEST_EXACT = 20  # seconds of one core


@dataclass(frozen=True, eq=False, repr=False)
class ErrorMap(Answer):
    """`error` and `stable` are [alpha, beta], or [alpha] without w. `best` is the best stable point.

    `method` is "exact" or "simulated". In a simulation a point is stable if its `runs` did not blow up, and
    `stderr` has their standard errors.
    """

    question = "map"
    quantity: str
    steps: int
    alphas: Floats
    betas: Floats | None
    error: Floats
    stable: Bools
    best: moments.MapPoint | None
    method: str
    stderr: Floats | None = None
    runs: int | None = None


def map_of(study: Request, run: Run) -> ErrorMap:
    quantity, (alpha, beta), sampling = study.quantity.name, run.schedule.first, study.sampling
    shared: dict[str, Any] = {"quantity": quantity, "average_from": run.average_from}
    with progress_bar("map") as progress:
        shared |= {"around": (alpha, beta or None), "progress": progress}
        if _is_best_done_exactly(run, sampling.runs):
            found = moments.stepsize_map(run.model, run.steps, jobs=sampling.jobs, **shared)
            how: tuple[Any, ...] = ("exact",)
        else:
            found = planning.simulated_map(run.model, run.steps, **asdict(sampling), **shared)
            how = "simulated", found.stderr, sampling.runs
    grid = found.alphas, found.betas, found.error, found.stable
    return ErrorMap(study, run, quantity, found.steps, *grid, found.best, *how)


def _is_best_done_exactly(run: Run, runs: int) -> bool:
    if not isinstance(run.model, LinearAlgorithm):
        return False
    size = Size.of(run.system, run.average_from is not None)
    seconds = FEWEST_POINTS**run.system.blocks * seconds_per_visit(size, run.steps)
    if seconds <= LONGEST_EXACT:
        return True
    from algorithms.planning.survey import least_seconds  # loads numba

    return seconds <= least_seconds(run.model, run.steps, runs)
