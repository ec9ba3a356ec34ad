"""One step of the moments as a matrix L, for constant stepsizes.

L acts on the lower triangles of all Q(s) = E[e eᵀ; s_t = s], ordered by entry and then by state. The last
entry of e is 1, so the second moments come first, then the first moments, then the law of the state, and L
is block triangular. It is the chain's own operator plus an increment of the size of the stepsizes.

The chain conserves Σ_s Q(s), and rounding that breaks this law by 1e-16 would swamp an increment of 1e-18.
So the sum itself replaces one state's Q as a coordinate, and the chain's part of its row is exact.

The powers L, L², L⁴, … reach any step in as many products as it has binary digits. An entry 1 − 1e-18 of L
rounds to 1, and the slow decay that it stands for is lost. Each column has at most one such entry, so its
excess over 1 is carried beside the matrix, and squared by a formula of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import product
from algorithms.mdp.chain import Chain
from algorithms.moments.cost import MOST_REPEATS
from algorithms.moments.transitions import Transitions, summed
from algorithms.moments.triangles import lower, packed, product_map

MIXED = 1e-11  # the distance between the laws from two states at which the chain counts as mixed
UNDERFLOW = 1e-300


def phases(chain: Chain) -> Ints:
    """Each state's place in the chain's cycle, which a step raises by one. Transient states have −1."""
    return np.where(chain.recurrent, chain.depths % chain.period, -1)


@dataclass(frozen=True, eq=False)
class Basis:
    """Coordinates over the states, in which each group's total replaces its most frequent state.

    The chain moves the whole of each group to the next. `step` is its operator in these coordinates. Of
    column j it sends `1 + excess[j]` to row `follower[j]`, and `excess` is exact where that is near 1.
    """

    group: Ints
    from_states: Floats
    to_states: Floats
    step: Floats
    follower: Ints
    excess: Floats
    routes: sparse.csr_array

    @classmethod
    def of(cls, transitions: Transitions, group: Ints) -> "Basis":
        chain, n = transitions.chain, len(group)
        members = group == np.arange(group.max() + 1)[:, None]
        totals = np.where(members, chain.stationary, -1).argmax(axis=1)
        from_states = np.eye(n)
        from_states[totals] = members
        to_states = 2 * np.eye(n) - from_states
        follower = np.arange(n)
        follower[totals] = np.roll(totals, -1)

        forward = chain.matrix.toarray().T
        step = from_states @ forward @ to_states
        step[np.ix_(totals, chain.recurrent)] = 0
        step[follower[totals], totals] = 1
        # The chance of staying, less 1, is minus the chance of leaving: a sticky state keeps its digits.
        np.fill_diagonal(forward, 0)
        excess = np.diag(forward @ to_states) - forward.sum(axis=0)
        excess[totals] = 0
        return cls(
            group, from_states, to_states, step, follower, excess, transitions.routes(from_states, to_states)
        )


class MomentMatrix:
    """What L is made of, apart from the stepsizes."""

    def __init__(self, transitions: Transitions) -> None:
        self.transitions, self.chain, side = transitions, transitions.chain, transitions.size
        self.row, self.column = lower(side)
        self.multiplicity = np.where(self.row == self.column, 1, 2)  # of an entry, in the whole matrix
        self.size = len(self.row) * self.chain.n_states
        self.second_moments = self.size - side * self.chain.n_states

        (G, weights), identity = transitions.terms(), np.eye(side)[None]
        weighted = (weights @ G.reshape(*G.shape[:2], -1)).reshape(G.shape)
        # Per pair of states, the maps from Q to E[G]Q, to QE[G]ᵀ and to E[GQGᵀ].
        self._left = product_map(weighted[:, :1], identity)
        self._right = product_map(identity, weighted[:, :1])
        self._both = product_map(weighted, G)

    @cached_property
    def by_phase(self) -> Basis:
        """For powers of L, in which each phase of a periodic chain keeps its own mass."""
        return Basis.of(self.transitions, phases(self.chain))

    @cached_property
    def by_total(self) -> Basis:
        """For solving with I − L, where only the total is all but singular."""
        return Basis.of(self.transitions, np.where(self.chain.recurrent, 0, -1))

    def at(self, stepsizes: Floats, basis: Basis) -> tuple[Floats, Ints, Floats]:
        """L, with the follower and the excess of each of its columns, as in `Basis`."""
        n, entries = self.chain.n_states, np.arange(len(self.row))
        stepsizes = self.transitions.per_entry(stepsizes)
        left, right = stepsizes[self.row, None], stepsizes[self.column, None]
        blocks = left * (self._left + right * self._both) + right * self._right
        increment = summed(basis.routes, blocks)
        L = np.ascontiguousarray(increment.transpose(2, 0, 3, 1))
        excess = L[entries[:, None], basis.follower, entries[:, None], np.arange(n)] + basis.excess
        L[entries, :, entries, :] += basis.step
        follower = entries[:, None] * n + basis.follower
        return L.reshape(self.size, self.size), follower.ravel(), excess.ravel()

    def starting_moments(self) -> np.ndarray:
        """The vector that L acts on, by phase, before the first step."""
        e = self.transitions.first
        return np.kron(e[self.row] * e[self.column], self.by_phase.from_states @ self.chain.start)

    def reader(self, readout: Floats) -> Floats:
        """The row that takes a vector, by phase, to E‖readout·e‖²."""
        form: Floats = self.multiplicity * packed(readout.T @ readout)
        return np.kron(form, self.by_phase.to_states.sum(axis=0))

    def total(self, moments: Floats) -> Floats:
        """Of a vector by phase, over the states."""
        return moments.reshape(len(self.row), -1) @ self.by_phase.to_states.sum(axis=0)


class MeanMatrix(MomentMatrix):
    """The corner of L that acts on the first moments and the law of the state."""

    def __init__(self, transitions: Transitions) -> None:
        self.transitions, self.chain, side = transitions, transitions.chain, transitions.size
        self.row, self.column, self.second_moments = np.full(side, side - 1), np.arange(side), 0
        self.size = side * self.chain.n_states
        G, weights = transitions.terms()
        self._right = np.einsum("la,laij->lij", weights[:, 0], G)
        self._left = self._both = np.zeros_like(self._right)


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
        square[top, top], square[:, rest] = product(L[top, top], L[top, top]), product(L, L[:, rest])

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
