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
from scipy import sparse
from scipy.sparse import csgraph

from algorithms.arrays import Floats, Ints
from algorithms.chain import Chain
from algorithms.moments.links import Errors, Links, first_offset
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
        return cls(from_states, to_states, step, follower, excess)


class Recursion:
    """What L is made of, apart from the stepsizes. (θ − θ*, w) is measured from `origin`."""

    def __init__(self, model: TDC, origin: Floats | None = None) -> None:
        self.model, self.chain, self.links = model, model.chain, Links.of(model)
        self.origin = np.zeros(2 * model.dimension) if origin is None else origin
        self.row, self.column = np.tril_indices(len(self.origin) + 1)
        self.size = len(self.row) * self.chain.n_states
        self.second_moments = self.size - (len(self.origin) + 1) * self.chain.n_states

        G, weights = self.links.matrices(self.origin), self.links.weights
        weighted = np.einsum("lab,lbij->laij", weights, G)
        identity = np.eye(G.shape[-1])[None, None]
        # Per link, the maps from Q to E[G]Q, to QE[G]ᵀ and to E[GQGᵀ].
        self._left = self._product_map(weighted[:, :1], identity)
        self._right = self._product_map(identity, weighted[:, :1])
        self._both = self._product_map(weighted, G)

    @cached_property
    def by_phase(self) -> Basis:
        """For powers of L, in which each phase of a periodic chain keeps its own mass."""
        return Basis.of(self.chain, phases(self.chain))

    @cached_property
    def by_total(self) -> Basis:
        """For solving with I − L, where only the total is all but singular."""
        return Basis.of(self.chain, np.where(self.chain.recurrent, 0, -1))

    def per_entry(self, alpha: float, beta: float) -> Floats:
        """The stepsize of each entry of e."""
        return np.append(np.repeat([alpha, beta], self.model.dimension), 0.0)

    def matrix(self, alpha: float, beta: float, basis: Basis) -> tuple[Floats, Ints, Floats]:
        """L, with the follower and the excess of each of its columns, as in `Basis`."""
        n, entries = self.chain.n_states, np.arange(len(self.row))
        stepsizes = self.per_entry(alpha, beta)
        left, right = stepsizes[self.row, None], stepsizes[self.column, None]
        blocks = left * (self._left + right * self._both) + right * self._right

        arrives = (basis.from_states @ np.column_stack([np.eye(n), self.links.start]))[:, self.links.sink]
        leaves = basis.to_states[self.links.source].T
        routes = sparse.kron(sparse.csr_array(arrives), np.ones((n, 1))) * sparse.kron(
            np.ones((n, 1)), sparse.csr_array(leaves)
        )
        increment = (routes @ blocks.reshape(len(blocks), -1)).reshape(n, n, len(entries), len(entries))
        L = np.ascontiguousarray(increment.transpose(2, 0, 3, 1))
        excess = L[entries[:, None], basis.follower, entries[:, None], np.arange(n)] + basis.excess
        L[entries, :, entries, :] += basis.step
        follower = entries[:, None] * n + basis.follower
        return L.reshape(self.size, self.size), follower.ravel(), excess.ravel()

    def first_moments(self) -> Floats:
        """The vector that L acts on, by phase, before the first step."""
        e = np.append(first_offset(self.model) - self.origin, 1.0)
        return np.kron(e[self.row] * e[self.column], self.by_phase.from_states @ self.links.start)

    def error_reader(self) -> Floats:
        """The row that takes a vector, by phase, to E‖θ − θ* − origin‖²."""
        on_theta = (self.row == self.column) & (self.row < self.model.dimension)
        return np.kron(on_theta, self.by_phase.to_states.sum(axis=0))

    def errors(self, moments: Floats, weights: Floats) -> Errors:
        """The errors that a vector holds, given what each coordinate over the states counts for."""
        Q = self.symmetric(moments.reshape(len(self.row), -1) @ weights)
        Q /= Q[-1, -1]
        mean = Q[-1, :-1]
        return Errors.of(self.model, self.origin + mean, Q[:-1, :-1] - np.outer(mean, mean))

    def symmetric(self, triangles: Floats) -> Floats:
        """The matrices whose lower triangles lie along the last axis."""
        Q = np.empty((*triangles.shape[:-1], len(self.origin) + 1, len(self.origin) + 1))
        Q[..., self.row, self.column] = Q[..., self.column, self.row] = triangles
        return Q

    def _product_map(self, A: Floats, B: Floats) -> Floats:
        """[link, entry, entry]: the map from Q to Σ_k A_k Q B_kᵀ, on lower triangles."""
        full = A[:, :, self.row].transpose(0, 2, 3, 1) @ B[:, :, self.column].transpose(0, 2, 1, 3)
        full = full.reshape(*full.shape[:2], -1)
        size = A.shape[-1]
        below, above = self.row * size + self.column, self.column * size + self.row
        return full.take(below, axis=2) + full.take(above, axis=2) * (self.row != self.column)
