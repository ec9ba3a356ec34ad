"""The powers L, L², L⁴, …, which reach any step in as many products as it has binary digits.

An entry 1 − 1e-18 of L rounds to 1, and the slow decay that it stands for is lost. Each column has at most
one such entry, so its excess over 1 is carried beside the matrix, and squared by a formula of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.moments.cost import MOST_REPEATS
from algorithms.moments.matrix import MomentMatrix

MIXED = 1e-11  # the distance between the laws from two states at which the chain counts as mixed
UNDERFLOW = 1e-300


@dataclass(frozen=True, eq=False)
class Power:
    """A power of L, in which matrix[follower[j], j] is 1 + excess[j]."""

    of: MomentMatrix
    matrix: Floats
    follower: Ints
    excess: Floats

    @classmethod
    def first(cls, of: MomentMatrix, stepsizes: Floats) -> "Power":
        return cls(of, *of.at(stepsizes, of.by_phase))

    def squared(self) -> "Power":
        L, via, excess = self.matrix, self.follower, self.excess
        columns, follower = np.arange(len(L)), via[via]
        top, rest = slice(self.of.second_moments), slice(self.of.second_moments, None)
        square = np.zeros_like(L)
        np.matmul(L[top, top], L[top, top], out=square[top, top])
        square[:, rest] = L @ L[:, rest]

        detours = L[follower]
        detours[columns, via] = 0
        excess = excess + excess[via] + excess * excess[via] + np.einsum("jk,kj->j", detours, L)
        # Far from 1 the entry itself is the accurate one, which lets an error decay to 1e-300.
        near, plain = np.abs(excess) < 0.5, square[follower, columns]
        square[follower, columns] = np.where(near, 1 + excess, plain)
        return Power(self.of, square, follower, np.where(near, excess, plain - 1))

    def has_forgotten(self, tolerance: float) -> bool:
        """Whether this many steps leave no trace of the iterates, nor of the state apart from its phase."""
        n = self.of.chain.n_states
        decayed = self.excess[:-n].max() < -0.5 and np.abs(self.matrix[:, :-n]).max() < tolerance
        return bool(decayed) and self.has_mixed()

    def has_mixed(self) -> bool:
        """Whether this many steps leave no trace of the state apart from its phase."""
        chain, basis = self.of.chain, self.of.by_phase
        n = chain.n_states
        laws = basis.to_states @ self.matrix[-n:, -n:] @ basis.from_states
        alike, reached = basis.group[:, None] == basis.group, laws.sum(axis=1)
        within_phase = np.where(chain.recurrent, reached / (alike @ reached), 0)
        settled = within_phase[:, None] * (alike @ laws)
        return bool(np.abs(laws - settled).sum(axis=0).max() < MIXED)


def moments_after(
    power: Power, moments: Floats, counts: list[int], tick: Callable[[], None] = lambda: None
) -> Floats:
    """A column for each count: the moments that many steps later. `tick` is called after each squaring."""
    columns = np.tile(moments[:, None], len(counts))
    left, period = np.array(counts, dtype=object), power.of.chain.period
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
