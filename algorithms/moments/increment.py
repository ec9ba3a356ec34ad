"""What a step adds to the chain's own operator, forward or adjoint, in plain numpy.

The compiled kernel is quicker, but only goes forward, and a small problem is solved before numba has loaded.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.threads import shared
from algorithms.moments.transitions import Transitions
from algorithms.moments.triangles import folded, packed, symmetric

# Large work is cut alike on every machine, since the cuts can move its rounding.
PARTS, ENTRIES_PER_PART = 2, 2**20
TILE_ENTRIES = 2**16  # pairs times the length of e, so that their vectors stay in the cache


class Increment:
    """X ↦ Σ E[H X Hᵀ − X] over the pairs of states, for X as [state, triangle]."""

    def __init__(self, transitions: Transitions, stepsizes: Floats, adjoint: bool) -> None:
        chain, n, self.adjoint = transitions.chain, transitions.size, adjoint
        decay = transitions.per_entry(stepsizes)[:, None] * transitions.constant
        self.decay, self.start = decay.T if adjoint else decay, chain.start
        self.chain = chain.matrix if adjoint else chain.matrix.T
        origin, target = (transitions.source, transitions.sink)[:: -1 if adjoint else 1]
        group = target // transitions.group_size(min(1 + len(target) * n**2 // ENTRIES_PER_PART, PARTS))

        def tiles(number: int) -> list[_Pairs]:
            pairs = np.flatnonzero(group == number)
            pairs = pairs[np.argsort(origin[pairs], kind="stable")]
            parts = np.array_split(pairs, min(len(pairs), 1 + len(pairs) * n // TILE_ENTRIES))
            return list(map(partial(_Pairs, transitions, stepsizes, adjoint), parts))

        self.groups = shared(tiles, np.unique(group).tolist())

    def __call__(self, triangles: Floats) -> Floats:
        X = symmetric(triangles)
        half = np.zeros((len(X) + 1, *X.shape[1:]))
        by_state = [*X, symmetric(self.start @ triangles)]  # the adjoint reads an episode's end
        decay = self.decay if self.decay.any() else None

        def add(tiles: list[_Pairs]) -> None:
            for each in tiles:
                each.add(by_state, decay, half)

        shared(add, self.groups)
        half, ended = half[:-1], half[-1]
        if not self.adjoint:
            half[self.start > 0] += self.start[self.start > 0, None, None] * ended
        if decay is not None:
            moved = decay @ symmetric(self.chain @ triangles)
            half += moved + moved @ decay.T / 2
        return packed(half + half.mT)


class _Pairs:
    """They are sorted by the state that they read. The adjoint swaps readings and moves, and the ends."""

    def __init__(self, transitions: Transitions, stepsizes: Floats, adjoint: bool, pairs: Ints) -> None:
        origin, target = transitions.moment_of[[transitions.source[pairs], transitions.sink[pairs]]]
        self.writes, self.reads = transitions.vectors(pairs)
        self.writes *= stepsizes[transitions.moves[:, 0], None]
        self.mean, square = transitions.mean[pairs], transitions.square[pairs]
        if adjoint:
            self.writes, self.reads, origin, target = self.reads, self.writes, target, origin
            self.mean, square = self.mean.mT.copy(), square.transpose(0, 3, 4, 1, 2)
        self.square = folded(square)
        self.by_target, states = np.argsort(target, kind="stable"), transitions.chain.n_states + 1
        self.from_state = _ranges(origin, states, self.reads.shape[1])
        self.to_state = _ranges(target, states, self.writes.shape[1])

    def add(self, X: list[Floats], decay: Floats | None, half: Floats) -> None:
        n = half.shape[-1]
        reads, read = self.reads.reshape(-1, n), np.empty((self.reads.size // n, n))
        for state, rows in self.from_state:
            np.dot(reads[rows], X[state], out=read[rows])
        read = read.reshape(self.reads.shape)
        noise = np.vecdot(self.square, packed(read @ self.reads.mT)[:, None])
        if decay is not None:
            read = read + (read.reshape(-1, n) @ decay.T).reshape(read.shape)
        written = self.mean @ read
        written += symmetric(noise) @ self.writes
        writes, written = (each[self.by_target].reshape(-1, n) for each in (self.writes, written))
        for state, rows in self.to_state:
            half[state] += np.dot(writes[rows].T, written[rows])


def _ranges(states: Ints, count: int, width: int) -> list[tuple[int, slice]]:
    """Each state's rows, when the pairs are sorted by these states and each has `width` rows."""
    ends = width * np.searchsorted(np.sort(states), np.arange(count + 1))
    return [(state, slice(*rows)) for state, rows in enumerate(pairwise(ends.tolist())) if rows[0] < rows[1]]
