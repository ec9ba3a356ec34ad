"""The stationary law of an irreducible chain, by the elimination of Grassmann, Taksar and Heyman.

The elimination never subtracts, so each probability has a small relative error however rare its state is.
A linear solve or an eigenvector can be wrong in the first digit on a nearly reducible chain.
"""

import numpy as np

from algorithms.arrays import Floats

PANEL = 64  # states eliminated between two matrix products


def stationary_law(matrix: Floats) -> Floats:
    """Overwrites `matrix`."""
    last = len(matrix) - 1
    for first in range(0, last, PANEL):
        stop = min(first + PANEL, last)
        for k in range(first, stop):
            done, rest = slice(first, k), slice(k + 1, None)
            matrix[k, rest] += matrix[k, done] @ matrix[done, rest]
            matrix[rest, k] += matrix[rest, done] @ matrix[done, k]
            # The floor is reached only where the way out of a state is too rare for float64.
            matrix[rest, k] /= max(matrix[k, rest].sum(), 1e-300)
        matrix[stop:, stop:] += matrix[stop:, first:stop] @ matrix[first:stop, stop:]

    law = np.ones(last + 1)
    for k in reversed(range(last)):
        law[k] = law[k + 1 :] @ matrix[k + 1 :, k]
        law[k:] /= law[k:].sum()
    return law
