"""One step of the moments as a matrix L, for constant stepsizes.

L acts on the lower triangles of all Q(s) = E[e eᵀ; s_t = s], ordered by entry and then by state. The last
entry of e is 1, so the second moments come first, then the first moments, then the law of the state, and L
is block triangular. It is the chain's own operator plus an increment of the size of the stepsizes.

The chain conserves Σ_s Q(s), and rounding that breaks this law by 1e-16 would swamp an increment of 1e-18.
So the sum itself replaces one state's Q as a coordinate, and the chain's part of its row is exact.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csgraph

from algorithms.arrays import Floats, Ints
from algorithms.chain import Chain
from algorithms.moments.links import Errors, Links, first_offset, per_entry
from algorithms.moments.triangles import product_map, symmetric
from algorithms.tdc import TDC


def phases(chain: Chain) -> Ints:
    """Each state's place in the chain's cycle, which a step raises by one. Transient states have −1."""
    depth = csgraph.dijkstra(chain.matrix, indices=int(chain.recurrent.argmax()), unweighted=True)
    return np.where(chain.recurrent, np.nan_to_num(depth, posinf=0) % chain.period, -1).astype(np.int64)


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

    @classmethod
    def of(cls, chain: Chain, group: Ints) -> "Basis":
        n = chain.n_states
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
        return cls(group, from_states, to_states, step, follower, excess)


class Recursion:
    """What L is made of, apart from the stepsizes."""

    def __init__(self, model: TDC) -> None:
        self.model, self.chain, self.links = model, model.chain, Links.of(model)
        side = 2 * model.dimension + 1
        self.row, self.column = np.tril_indices(side)
        self.size = len(self.row) * self.chain.n_states
        self.second_moments = self.size - side * self.chain.n_states

        G, identity = self.links.matrices(), np.eye(side)[None]
        weighted = np.einsum("lab,lbij->laij", self.links.weights, G)
        # Per link, the maps from Q to E[G]Q, to QE[G]ᵀ and to E[GQGᵀ].
        self._left = product_map(weighted[:, :1], identity)
        self._right = product_map(identity, weighted[:, :1])
        self._both = product_map(weighted, G)

    @cached_property
    def by_phase(self) -> Basis:
        """For powers of L, in which each phase of a periodic chain keeps its own mass."""
        return Basis.of(self.chain, phases(self.chain))

    @cached_property
    def by_total(self) -> Basis:
        """For solving with I − L, where only the total is all but singular."""
        return Basis.of(self.chain, np.where(self.chain.recurrent, 0, -1))

    def matrix(self, alpha: float, beta: float, basis: Basis) -> tuple[Floats, Ints, Floats]:
        """L, with the follower and the excess of each of its columns, as in `Basis`."""
        n, entries = self.chain.n_states, np.arange(len(self.row))
        stepsizes = per_entry(self.model, alpha, beta)
        left, right = stepsizes[self.row, None], stepsizes[self.column, None]
        blocks = left * (self._left + right * self._both) + right * self._right
        increment = self.links.total(blocks, basis.from_states, basis.to_states)
        L = np.ascontiguousarray(increment.transpose(2, 0, 3, 1))
        excess = L[entries[:, None], basis.follower, entries[:, None], np.arange(n)] + basis.excess
        L[entries, :, entries, :] += basis.step
        follower = entries[:, None] * n + basis.follower
        return L.reshape(self.size, self.size), follower.ravel(), excess.ravel()

    def starting_moments(self) -> Floats:
        """The vector that L acts on, by phase, before the first step."""
        e = np.append(first_offset(self.model), 1.0)
        return np.kron(e[self.row] * e[self.column], self.by_phase.from_states @ self.links.start)

    def error_reader(self) -> Floats:
        """The row that takes a vector, by phase, to E‖θ − θ*‖²."""
        on_theta = (self.row == self.column) & (self.row < self.model.dimension)
        return np.kron(on_theta, self.by_phase.to_states.sum(axis=0))

    def errors(self, moments: Floats, weights: Floats) -> Errors:
        """The errors that a vector holds, given what each coordinate over the states counts for."""
        Q = symmetric(moments.reshape(len(self.row), -1) @ weights)
        Q /= Q[-1, -1]
        mean = Q[-1, :-1]
        return Errors.of(self.model, mean, Q[:-1, :-1] - np.outer(mean, mean))
