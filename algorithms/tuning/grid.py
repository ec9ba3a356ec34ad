"""A map: the error at one horizon over a logarithmic grid of constant stepsizes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.base.errors import InputError
from algorithms.tuning.search import Point

FEWEST_POINTS = 9  # of each stepsize


@dataclass(frozen=True)
class MapPoint:
    """`beta` is None without w."""

    alpha: float
    beta: float | None
    error: float

    @classmethod
    def of(cls, point: Point, error: float) -> "MapPoint":
        return cls(point[0], point[1] if len(point) > 1 else None, float(error))


@dataclass(frozen=True, eq=False)
class StepsizeMap:
    """`error` and `stable` are [alpha, beta], or [alpha] without w. The error is inf beyond float64.

    `best` has the least error found among stable stepsizes, or is None. An exact map moves it between the
    grid's lines by a short search, and has no `stderr` or `confidence`.
    """

    steps: int
    alphas: Floats
    betas: Floats | None
    error: Floats
    stable: Bools
    best: MapPoint | None
    stderr: Floats | None = None
    confidence: float | None = None


class Grid:
    """So many values of each stepsize over its range, widened and shifted to pass through `around`."""

    def __init__(
        self,
        steps: int,
        ranges: list[tuple[float, float]],
        side: int,
        around: tuple[float, float | None] | None,
    ) -> None:
        through = (around or (None, None))[: len(ranges)]
        if steps < 1 or side < 2 or (around and not all(0 < (size or 0) < math.inf for size in through)):
            raise InputError("A map needs at least one step, two points a side, and positive stepsizes.")
        self.axes = [_log_axis(*ends, side, size) for ends, size in zip(ranges, through, strict=True)]
        self.alphas, self.betas = self.axes[0], self.axes[1] if len(ranges) > 1 else None
        self.points: list[Point] = list(product(*(axis.tolist() for axis in self.axes)))

    def laid_out(self, values: Iterable) -> np.ndarray:
        """From one value for each of `points`."""
        return np.reshape(list(values), [len(axis) for axis in self.axes])

    def encloses(self, point: Point) -> bool:
        return all(axis[0] <= size <= axis[-1] for axis, size in zip(self.axes, point, strict=True))


def _log_axis(low: float, high: float, side: int, through: float | None) -> Floats:
    if through is None:
        return np.geomspace(low, high, side)
    axis = np.geomspace(min(low, through / 3), max(high, through * 3), side)
    nearest = np.abs(np.log(axis / through)).argmin()
    return through * (axis / axis[nearest])
