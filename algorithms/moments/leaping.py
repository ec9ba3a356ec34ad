"""The errors without taking every step: for stepsizes that are constant, or constant in blocks."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, takewhile
from typing import TypeVar

from algorithms.arrays import Floats
from algorithms.moments.centred import Stretch, leap_centred
from algorithms.moments.cost import CANCELLATION, Block, blocks_of, squarings
from algorithms.moments.links import Errors
from algorithms.moments.powers import Power, leap
from algorithms.moments.recursion import Recursion
from algorithms.progress import Progress
from algorithms.stepsizes import Schedule

Run = TypeVar("Run")


def leap_through(
    recursion: Recursion, schedule: Schedule, marks: list[int], progress: Progress
) -> list[Errors]:
    """The errors at the marks, up to the first that leaves float64.

    The powers of L give a variance as a second moment less a squared mean. The marks at which that cancels
    are done again by the centred squaring, which is several times slower.
    """
    model, done = recursion.model, count(1)
    total = 2 * sum(squarings(block.length) for block in blocks_of(schedule, marks[-1])) + 1

    def tick() -> None:
        progress(next(done), total)

    def plain(block: Block, moments: Floats, counts: list[int]) -> list[Floats]:
        return list(leap(Power.first(recursion, block.alpha, block.beta), moments, counts, tick).T)

    def centred(block: Block, run: Stretch, counts: list[int]) -> list[Stretch]:
        return leap_centred(Stretch.step(model, block.alpha, block.beta), run, counts, tick)

    weights = recursion.by_phase.to_states.sum(axis=0)
    vectors = _at_marks(plain, recursion.starting_moments(), schedule, marks)
    curve = {mark: recursion.errors(moments, weights) for mark, moments in zip(marks, vectors, strict=True)}
    if doubtful := [mark for mark in marks if curve[mark].variance < CANCELLATION * curve[mark].squared_bias]:
        runs = _at_marks(centred, Stretch.start(model), schedule, doubtful)
        curve |= {mark: run.errors(model) for mark, run in zip(doubtful, runs, strict=True)}
    progress(total, total)
    return list(takewhile(lambda errors: errors.finite, curve.values()))


def _at_marks(
    across: Callable[[Block, Run, list[int]], Sequence[Run]], run: Run, schedule: Schedule, marks: list[int]
) -> Iterator[Run]:
    if marks[0] == 0:
        yield run
    for block in blocks_of(schedule, marks[-1]):
        counts = [mark - block.start for mark in marks if 0 < mark - block.start <= block.length]
        *inside, run = across(block, run, [*counts, block.length])
        yield from inside
