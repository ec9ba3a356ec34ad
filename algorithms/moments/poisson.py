"""A chain's Poisson equation with a shift, for many right sides at once.

The states are put in layers by their distance from the likeliest one, the root. The matrix is then block
tridiagonal, so a gridworld takes far fewer multiplications than with a dense inverse. Without
the root's row and column it is a regular M-matrix for any shift from 0 up, and needs no pivoting.
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.sparse import csgraph

from algorithms.base.arrays import Floats, Ints
from algorithms.base.threads import shared
from algorithms.mdp.chain import Chain

THINNEST = 16  # states; thinner layers are joined, since small products are slow
ENTRIES, COLUMNS = 160_000, 400  # a thread takes at least about so many of the right sides at a time


class Poisson:
    """(1 + shift)·X − C·X = F − spread·(gather·F), with gather·X = 0.

    C is the transition matrix, or its transpose unless `adjoint`. It leaves `spread` and `gather` unchanged.
    """

    def __init__(self, chain: Chain, shift: float, adjoint: bool) -> None:
        (self.order, self.layers, P), law = _layered(chain), chain.stationary
        self.gather, self.spread = (law, np.ones_like(law))[:: 1 if adjoint else -1]
        C, before = P if adjoint else P.T, slice(0, 0)
        self.down, self.up = list[Floats](), list[Floats]()
        for layer, after in pairwise([*self.layers, slice(0, 0)]):
            pivot = (1 + shift) * np.eye(layer.stop - layer.start) - C[layer, layer]
            inverse = np.linalg.inv(pivot - C[layer, before] @ self.up[-1] if self.up else pivot)
            self.down.append(np.hstack([inverse @ C[layer, before], inverse]))
            self.up.append(inverse @ C[layer, after])
            before = layer
        # Every solution of the other states' equations is one that is 0 at the root, plus a multiple of h.
        self.weights, spread = self.gather[self.order], self.spread[self.order]
        grounded, h = self._grounded(np.column_stack([spread, C[:, -1]])).T
        h[-1] = 1
        h /= self.weights @ h
        self.mending = np.column_stack([h * (self.weights @ grounded) - grounded, -h, spread])

    def solve(self, F: Floats, gathered: Floats, slow: Floats) -> Floats:
        """X + spread·slow, where `gathered` is gather·F."""
        X = np.empty_like(F)

        def fill(columns: slice) -> None:
            Y = self._grounded(F[self.order, columns])
            Y += self.mending @ np.array([gathered[columns], self.weights @ Y, slow[columns]])
            X[self.order, columns] = Y

        width = -(-F.shape[1] // (1 + min(F.size // ENTRIES, F.shape[1] // COLUMNS)))
        shared(fill, [slice(first, first + width) for first in range(0, F.shape[1], width)])
        return X

    def _grounded(self, Y: Floats) -> Floats:
        """In place, and in the layers' order: solve all equations but the root's, with 0 at the root."""
        for layer, down in zip(self.layers, self.down, strict=True):
            Y[layer] = down @ Y[layer.stop - down.shape[1] : layer.stop]
        for layer, up in zip(self.layers[-2::-1], self.up[-2::-1], strict=True):
            Y[layer] += up @ Y[layer.stop : layer.stop + up.shape[1]]
        Y[-1] = 0
        return Y


@lru_cache(maxsize=1)
def _layered(chain: Chain) -> tuple[Ints, list[slice], Floats]:
    """The states from the farthest to the root, the layers without the root, and the matrix in that order."""
    root = int(chain.stationary.argmax())
    distances = csgraph.shortest_path(chain.matrix, directed=False, unweighted=True, indices=root)
    order, ends = np.argsort(-distances, kind="stable"), [0]
    for end in (np.flatnonzero(np.diff(distances[order])) + 1).tolist():
        if end - ends[-1] >= THINNEST or end == len(order) - 1:
            ends.append(end)
    return order, [slice(*each) for each in pairwise(ends)], chain.matrix[order][:, order].toarray()
