"""The two kinds of matrix that kernels read. Both skip zeros, so tabular features need no code of their own.

Updates work on one run at a time, with features across the lanes: `Rows`. Measurements work on eight runs at
a time, one in each lane: `Sparse`. Unlike BLAS, neither lets a run's rounding depend on the other runs.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from algorithms.arrays import Floats
from algorithms.simulation.compiling import inlined
from algorithms.simulation.vectors import LANES, Vector, aligned, as_vectors, broadcast, load, store, total


class Rows(NamedTuple):
    """Features. Row i is zero outside a band of vectors, `bands[i]`, that starts at vector `offsets[i]`."""

    bands: Floats
    offsets: np.ndarray

    @classmethod
    def of(cls, features: Floats) -> "Rows":
        """A last row of zeros is added: the features of an episode's end."""
        vectors = as_vectors(np.vstack([features, np.zeros(features.shape[1])]))
        used = vectors.any(axis=2)
        first, stop = used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)
        width = (stop - first)[used.any(axis=1)].max()
        offsets = np.minimum(first, used.shape[1] - width)
        bands = vectors[np.arange(len(vectors))[:, None], offsets[:, None] + np.arange(width)]
        return cls(aligned(bands), offsets.astype(np.uint32))


@inlined
def dot(rows: Rows, row: int, weights: Floats) -> float:
    band, offset = rows.bands[row], rows.offsets[row]
    sums = load(band, 0) * load(weights, offset)
    for k in range(1, len(band)):
        sums = sums + load(band, k) * load(weights, offset + k)
    return total(sums)


@inlined
def add_row(rows: Rows, row: int, factor: float, weights: Floats) -> None:
    band, offset = rows.bands[row], rows.offsets[row]
    for k in range(len(band)):
        store(weights, offset + k, load(weights, offset + k) + factor * load(band, k))


class Sparse(NamedTuple):
    """Compressed sparse rows."""

    first: np.ndarray
    columns: np.ndarray
    entries: Floats

    @classmethod
    def of(cls, matrix: Floats) -> "Sparse":
        compressed = sparse.csr_array(matrix)
        return cls(compressed.indptr.astype(np.uint32), compressed.indices.astype(np.uint32), compressed.data)


@inlined
def row_times(matrix: Sparse, row: int, operand: Floats) -> Vector:
    """(matrix @ operand)[row], for an operand that is [column, lane]."""
    sums = broadcast(0.0)
    for k in range(matrix.first[row], matrix.first[row + 1]):
        sums = sums + matrix.entries[k] * load(operand, matrix.columns[k])
    return sums


def across_lanes(weights: Floats) -> Floats:
    """From [run, vector, lane] to [group, feature, lane], where a group is eight runs."""
    by_feature = as_vectors(weights.reshape(len(weights), weights.shape[1] * LANES).T)
    return aligned(by_feature.swapaxes(0, 1))


@inlined
def squared_lanes(vectors: Floats) -> Vector:
    sums = broadcast(0.0)
    for k in range(len(vectors)):
        sums = sums + load(vectors, k) * load(vectors, k)
    return sums


@inlined
def norm(weights: Floats) -> float:
    return np.sqrt(total(squared_lanes(weights)))


@inlined
def assign(target: Floats, factor: float, source: Floats) -> None:
    for k in range(len(target)):
        store(target, k, factor * load(source, k))
