"""The errors by powers of L: for stepsizes that are constant, or constant in blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import TypeVar

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.progress import Progress
from algorithms.moments.centred import Stretch, centred_after
from algorithms.moments.cost import CANCELLATION, squarings
from algorithms.moments.matrix import MeanMatrix, MomentMatrix
from algorithms.moments.powers import Power, moments_after
from algorithms.moments.request import Request
from algorithms.moments.triangles import mean_and_covariance, mean_of

FAR = (
    1e7  # after this sum of stepsizes, an ill-conditioned mean spoils a variance that is found by subtraction
)

State = TypeVar("State")


def by_squaring(request: Request, progress: Progress) -> list[Floats]:
    """The errors at the marks, up to the first that leaves float64.

    The powers of L give a variance as a second moment less a squared mean. The marks at which that cancels
    are done again by the centred squaring, which is several times slower.
    """
    transitions, done = request.transitions, count(1)
    total = 2 * sum(squarings(segment.length) for segment in request.segments) + 1

    def tick() -> None:
        progress(next(done), total)

    def centred(stepsizes: Floats, run: Stretch, counts: list[int]) -> list[Stretch]:
        return centred_after(Stretch.step(transitions, stepsizes), run, counts, tick)

    found = uncentred_moments(request, MomentMatrix(transitions), tick)
    # Of the quantities, only the first has its variance reported.
    parts = {mark: request.errors(mark, *moments)[0] for mark, moments in found.items()}
    doubtful = [mark for mark, (bias, variance) in parts.items() if variance < CANCELLATION * bias]
    if request.formulation.extended and request.travel > FAR:
        doubtful = request.marks
    if doubtful:
        runs = _at_marks(centred, Stretch.start(transitions), replace(request, marks=doubtful))
        found |= {mark: (found[mark][0], run.covariance) for mark, run in zip(doubtful, runs, strict=True)}
    curve = (request.errors(mark, *moments) for mark, moments in found.items())
    progress(total, total)
    return list(takewhile(lambda errors: np.isfinite(errors).all(), curve))


def uncentred_moments(
    request: Request, matrix: MomentMatrix, tick: Callable[[], None] = lambda: None
) -> dict[int, tuple[Floats, Floats]]:
    """The mean and the covariance at each mark. The covariance is accurate only beside the mean's square."""
    found = [mean_and_covariance(total) for total in _totals(request, matrix, tick)]
    if extended := request.formulation.extended:
        totals = _totals(
            request, MeanMatrix(extended if request.average_from is None else extended.with_sum())
        )
        found = [(mean_of(total), covariance) for total, (_, covariance) in zip(totals, found, strict=True)]
    return dict(zip(request.marks, found, strict=True))


def _totals(request: Request, matrix: MomentMatrix, tick: Callable[[], None] = lambda: None) -> list[Floats]:
    def across(stepsizes: Floats, moments: Floats, counts: list[int]) -> list[Floats]:
        return list(moments_after(Power.first(matrix, stepsizes), moments, counts, tick).T)

    return [matrix.total(moments) for moments in _at_marks(across, matrix.starting_moments(), request)]


def _at_marks(
    across: Callable[[Floats, State, list[int]], Sequence[State]], state: State, request: Request
) -> Iterator[State]:
    if request.marks[0] == 0:
        yield state
    for start, length, alpha, beta, summing in request.segments:
        counts = [mark - start for mark in request.marks if 0 < mark - start <= length]
        *inside, state = across(request.transitions.per_block(alpha, beta, summing), state, [*counts, length])
        yield from inside
