"""The errors at any step from L, L², L⁴, …: for stepsizes that are constant, or constant in blocks.

An entry 1 − 1e-18 of L rounds to 1, and the slow decay that it stands for is lost. Each column has at most
one such entry, so its excess over 1 is carried beside the matrix, and squared by a formula of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np

from algorithms.arrays import Floats, Ints
from algorithms.moments.cost import MOST_REPEATS, blocks_of, squarings
from algorithms.moments.links import Errors, first_offset
from algorithms.moments.recursion import Recursion, phases
from algorithms.stepsizes import Schedule
from algorithms.tdc import TDC

CANCELLATION = 1e-5  # a variance below this share of the bias has lost five digits to the subtraction
MIXED = 1e-11  # the distance from the stationary law at which the chain counts as having reached it
UNDERFLOW = 1e-300


@dataclass(frozen=True, eq=False)
class Power:
    """A power of L, in which matrix[follower[j], j] is 1 + excess[j]."""

    recursion: Recursion
    matrix: Floats
    follower: Ints
    excess: Floats

    @classmethod
    def first(cls, recursion: Recursion, alpha: float, beta: float) -> "Power":
        return cls(recursion, *recursion.matrix(alpha, beta, recursion.by_phase))

    def squared(self) -> "Power":
        L, via, excess = self.matrix, self.follower, self.excess
        columns, follower = np.arange(len(L)), via[via]
        top, rest = slice(self.recursion.second_moments), slice(self.recursion.second_moments, None)
        square = np.zeros_like(L)
        np.matmul(L[top, top], L[top, top], out=square[top, top])
        square[:, rest] = L @ L[:, rest]

        detours = L[follower]
        detours[columns, via] = 0
        excess = excess + excess[via] + excess * excess[via] + np.einsum("jk,kj->j", detours, L)
        # Far from 1 the entry itself is the accurate one, which lets an error decay to 1e-300.
        near, plain = np.abs(excess) < 0.5, square[follower, columns]
        square[follower, columns] = np.where(near, 1 + excess, plain)
        return Power(self.recursion, square, follower, np.where(near, excess, plain - 1))

    def has_forgotten(self, tolerance: float) -> bool:
        """Whether this many steps leave no trace of the iterates, nor of the state apart from its phase."""
        chain, basis = self.recursion.chain, self.recursion.by_phase
        n = chain.n_states
        if not (np.abs(self.excess[:-n] + 1).max() < 0.5 and np.abs(self.matrix[:, :-n]).max() < tolerance):
            return False
        laws = basis.to_states @ self.matrix[-n:, -n:] @ basis.from_states
        phase = phases(chain)
        settled = chain.period * chain.stationary[:, None] * ((phase[:, None] == phase) @ laws)
        return bool(np.abs(laws - settled).sum(axis=0).max() < MIXED)


def leap(power: Power, moments: Floats, counts: list[int], tick: Callable[[], object] = int) -> Floats:
    """A column for each count: the moments that many steps later. `tick` is called after each squaring."""
    columns = np.tile(moments[:, None], len(counts))
    left, period = np.array(counts, dtype=object), power.recursion.chain.period
    while left.max() > MOST_REPEATS:
        if not np.isfinite(power.excess).all():
            columns[:, left > 0] = np.inf
            return columns
        if power.has_forgotten(UNDERFLOW):
            left = np.where(left > 0, (left - 1) % period + 1, 0)
            break
        odd = left % 2 == 1
        columns[:, odd] = power.matrix @ columns[:, odd]
        power, left = power.squared(), left // 2
        tick()
    for repeat in range(left.max()):
        columns[:, left > repeat] = power.matrix @ columns[:, left > repeat]
    return columns


def leap_through(
    recursion: Recursion, schedule: Schedule, marks: list[int], progress: Callable[[int, int], None]
) -> list[Errors]:
    """The errors at the marks, up to the first that leaves float64.

    A variance is a second moment less a squared mean. Where that cancels, and θ is still nearer to θ_0
    than to θ*, the moments are found again about the starting point.
    """
    model, done = recursion.model, count(1)
    total = 2 * sum(squarings(block.length) for block in blocks_of(schedule, marks[-1])) + 1

    def tick() -> None:
        progress(next(done), total)

    curve = _curve(recursion, schedule, marks, tick)
    start = _errors_at_start(model)
    doubtful = [
        k
        for k, errors in enumerate(curve)
        if errors.variance < CANCELLATION * errors.squared_bias and errors.squared_bias > start / 4
    ]
    if doubtful:
        about_start = Recursion(model, first_offset(model))
        for k, errors in zip(
            doubtful, _curve(about_start, schedule, [marks[k] for k in doubtful], tick), strict=False
        ):
            curve[k] = errors
    progress(total, total)
    return curve


def _errors_at_start(model: TDC) -> float:
    return float(np.sum((model.theta0 - model.theta_star) ** 2))


def _curve(
    recursion: Recursion, schedule: Schedule, marks: list[int], tick: Callable[[], None]
) -> list[Errors]:
    weights = recursion.by_phase.to_states.sum(axis=0)
    moments = recursion.first_moments()
    curve = [recursion.errors(moments, weights)] if marks[0] == 0 else []
    for block in blocks_of(schedule, marks[-1]):
        counts = [mark - block.start for mark in marks if 0 < mark - block.start <= block.length]
        power = Power.first(recursion, block.alpha, block.beta)
        *at_marks, moments = leap(power, moments, [*counts, block.length], tick).T
        curve += [recursion.errors(column, weights) for column in at_marks]
    return list(takewhile(lambda errors: errors.finite, curve))
