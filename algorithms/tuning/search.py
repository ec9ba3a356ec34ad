"""The search for stepsizes: a compass search in the logarithms of any number of positive coordinates.

From the best point so far it tries a longer and a shorter value of all the coordinates together, and of each
alone. While that leads on, it also repeats the whole of its last move, which follows a slanting valley. Then
it goes on with a smaller factor. It only compares scores, so they may be tuples, and it is local: a better
point may exist. Coordinates keep three digits, so that the point that was scored can be typed back in.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.numbers import premise
from algorithms.stepsizes import Blockwise, Polynomial, Schedule, rounded
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run

Point = tuple[float, ...]
Score = TypeVar("Score", bound=Any)  # less is better

SHAPES = ("blocks", "decay", "averaged")
MOST_ROUNDS = 12  # with one factor


def search(
    score: Callable[[list[Point]], Iterable[Score]], starts: Iterable[Point], factors: Sequence[float]
) -> dict[Point, Score]:
    """Every point that was scored, best first. A `score` whose budget is spent leaves out the last points."""
    scores: dict[Point, Score] = {}

    def best_with(points: Iterable[Point], nearest: float = 0) -> Point:
        """A move there and back can differ from its start in the last digit, and is not scored again."""
        new = [
            point
            for point in dict.fromkeys(points)
            if not any(math.dist(map(math.log, point), map(math.log, old)) <= nearest for old in scores)
        ]
        scores.update(zip(new, score(new) if new else [], strict=False))
        return min(scores, key=scores.__getitem__, default=())

    best = best_with(starts)
    for factor in factors if best else ():
        for _ in range(MOST_ROUNDS):
            before, nearest = best, math.log(factor) / 4
            for direction in (np.ones(len(best)), *np.eye(len(best))):
                best = best_with([moved(best, factor ** (sign * direction)) for sign in (-1, 1)], nearest)
            if best == before:
                break
            best = best_with([moved(best, np.divide(best, before))], nearest)
    return dict(sorted(scores.items(), key=lambda each: each[1]))


def moved(point: Point, by: float | Floats) -> Point:
    return tuple(map(rounded, np.multiply(point, by)))


@dataclass(frozen=True)
class Family:
    """The runs that a search chooses from: `kept`, with a point's values in its `free` fields.

    A `shape` adds a last coordinate, the pace. Its inverse is about the length of the first of the "blocks",
    the offset of a "decay" as 1/t, or the step from which the run is "averaged". A run with larger stepsizes
    is ready for any of these sooner, so the coordinates tend to move together.
    """

    kept: Schedule
    free: tuple[str, ...]
    average_from: int | None = None
    shape: str | None = None

    @classmethod
    def of(
        cls, model: Algorithm, kept: Schedule, average_from: int | None = None, shape: str | None = None
    ) -> "Family":
        """A first stepsize of 0 is left to the search."""
        names = ("alpha", "beta")[: len(model.blocks)] if isinstance(kept, Polynomial) else ()
        if shape and (shape not in SHAPES or average_from is not None or not kept.is_constant):
            raise InputError(f"The shape is one of {', '.join(SHAPES)}, and is given to constant stepsizes.")
        if shape == "decay":
            kept = Polynomial(*kept.first, alpha_decay=1, beta_decay=len(model.blocks) - 1)
        return cls(kept, tuple(name for name in names if not getattr(kept, name)), average_from, shape)

    @property
    def falls(self) -> bool:
        return self.shape in ("blocks", "decay")

    def at(self, point: Point) -> Schedule:
        """Before it is given its shape."""
        values: dict[str, Any] = dict(zip(self.free, point, strict=False))
        return replace(self.kept, **values)

    def run(self, model: Algorithm, point: Point, steps: int) -> Run:
        """Its blocks fill these steps, or the fewest that they can. An average needs an iterate."""
        schedule, average_from = self.at(point), self.average_from
        if self.shape == "blocks":
            blocks = max(2, round(math.log2(1 + steps * min(point[-1], 0.5))))
            schedule = Blockwise.halving(*schedule.first, blocks, steps := max(steps, 2**blocks - 1))
        elif self.shape == "decay":
            schedule = Polynomial(*schedule.first, 1, len(model.blocks) - 1, self._wait(point))
        elif self.shape == "averaged":
            average_from = round(self._wait(point))
        return Run(model, schedule, max(steps, 1 + (average_from or 0)), average_from=average_from)

    def suits(self, model: Algorithm, point: Point, steps: int) -> bool:
        """Whether the shape sets in within so many steps, and a fall does not begin by overshooting.

        Beyond these limits a point gains next to nothing, and would drift.
        """
        if self.falls and max(point[:-1], default=0) > 0.505 * largest_stepsize(model):
            return False
        return not self.shape or 0.25 <= self._wait(point) <= steps / (2 if self.shape == "blocks" else 1)

    def _wait(self, point: Point) -> float:
        return rounded(1 / point[-1])

    def point(self, size: float, ratio: float = 1, pace: float = 1) -> Point:
        """With this ratio β/α, where the larger of the two has this size."""
        values = {"alpha": size / max(1, ratio), "beta": size * min(1, ratio)}
        return tuple(map(rounded, [values[name] for name in self.free] + [pace] * bool(self.shape)))

    def stepsizes(self, point: Point | None = None) -> dict[str, Any]:
        """The first `alpha` and `beta`. Each is None where there is none, or no point to give it."""
        alpha, beta = (self.kept if point is None else self.at(point)).first
        return {"alpha": alpha or None, "beta": beta or None}

    def in_words(self, point: Point | None = None) -> str:
        return " and ".join(
            f"{name} = {premise(size)}" for name, size in self.stepsizes(point).items() if size
        )


def largest_stepsize(model: Algorithm) -> float:
    """2/E‖φ‖², at which the update in a typical state overshoots by as much as it corrects."""
    return 2 / abs(float(np.trace(model.C))) / model.scale**2
