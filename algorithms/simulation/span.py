"""The features that runs are simulated in: the model's, or the user's own where those are sparser.

The model rewrites dependent features in an orthonormal basis of their span, which makes a tile code dense.
A run in the user's features that starts within the span stays there, with the same lengths and values. So it
is the model's run, and radii apply to the same part of θ and w.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Floats
from algorithms.updates.algorithm import Algorithm


class Span(NamedTuple):
    """Stored weights are `basis` times the model's. Where they are the model's own there is no basis."""

    basis: Floats | None
    dimension: int  # of the stored weights

    def stored(self, weights: Floats) -> Floats:
        """From the model's weights, along the last axis."""
        return weights if self.basis is None else weights @ self.basis.T

    def readout(self, matrix: Floats) -> Floats:
        """From an M on the model's (blocks, 1), one that gives the same length on the stored blocks."""
        if self.basis is None:
            return matrix
        d = self.basis.shape[1]
        *blocks, offset = np.split(sparse.coo_array(matrix).toarray(), range(d, matrix.shape[1], d), axis=1)
        if len(matrix) != d:
            return np.hstack([*map(self.stored, blocks), offset])
        # With the result in the stored features too, a multiple of the identity stays one, and sparse.
        lifted = [
            block[0, 0] * np.eye(self.dimension)
            if np.array_equal(block, block[0, 0] * np.eye(d))
            else self.basis @ self.stored(block)
            for block in blocks
        ]
        return np.hstack([*lifted, self.basis @ offset])


def sparsest_features(model: Algorithm) -> tuple[Floats, Span]:
    """One row for each of `model.rows`, and how weights on them relate to the model's."""
    given, basis = model.problem.features, model.coordinates.basis
    if not isinstance(given, str) and not sparse.issparse(basis):
        rows = given[model.chain.states]
        rows = (rows if rows.ndim == 2 else rows[model.chain.available]) / model.scale
        used = rows.any(axis=0)
        rows, span = rows[:, used], Span(basis[used], int(used.sum()))
        # Features that are only nearly dependent would carry a run out of the span.
        if row_width(rows) < row_width(model.rows) and np.abs(span.stored(model.rows) - rows).max() < 1e-13:
            return rows, span
    return model.rows, Span(None, model.dimension)


def row_width(rows: Floats) -> int:
    """The most vectors of eight features in which a row is not zero. An update's cost follows this."""
    return int(np.logical_or.reduceat(rows != 0, range(0, rows.shape[1], 8), axis=1).sum(axis=1).max())
