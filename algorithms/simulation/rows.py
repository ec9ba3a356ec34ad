"""Features as updates read them, and the weights of a group of eight runs.

Weights are [vector, run, lane]: feature i of a run is lane i % 8 of its vector i // 8. Each row of features
is zero outside a band of whole vectors, and only the band is read. Dense features are one full band and a
tabular row is a single vector, so both go through the same code.
"""

from typing import NamedTuple

import numpy as np

from algorithms.arrays import Floats
from algorithms.simulation.compiling import inlined
from algorithms.simulation.vectors import (
    LANES,
    Vector,
    aligned,
    as_vectors,
    extract,
    load,
    load_constant,
    store,
    totals,
)

RowNumbers = tuple[int, ...]  # one for each run of a group


class Rows(NamedTuple):
    """Row i is `bands[i].band`, from vector `offsets[i]` on. Where the bands are full there are no offsets.

    The bands are records, so that their width is part of their type and compiles to straight-line code.
    """

    bands: np.ndarray
    offsets: np.ndarray | None

    @classmethod
    def of(cls, features: Floats, spare: int) -> "Rows":
        """`spare` rows of zeros are added: the features of an episode's end."""
        vectors = as_vectors(np.pad(features, ((0, spare), (0, 0))))
        used, full = np.count_nonzero(vectors, axis=2) > 0, vectors.shape[1]
        first, stop = used.argmax(axis=1), full - used[:, ::-1].argmax(axis=1)
        width = (stop - first)[used.any(axis=1)].max()
        offsets = np.minimum(first, full - width)
        bands = aligned(np.zeros(len(vectors), [("band", "f8", (width, LANES))]))
        bands["band"] = vectors[np.arange(len(vectors))[:, None], offsets[:, None] + np.arange(width)]
        return cls(bands, offsets.astype(np.uint32) if width < full else None)


@inlined
def numbers(field: np.ndarray, shift: int) -> RowNumbers:
    """`field + shift`, held by value, so that writing weights does not make the compiler read it again."""
    a, b, c, d, e, f, g, h = field[0], field[1], field[2], field[3], field[4], field[5], field[6], field[7]
    return a + shift, b + shift, c + shift, d + shift, e + shift, f + shift, g + shift, h + shift


@inlined
def dot(rows: Rows, which: RowNumbers, weights: Floats) -> Vector:
    """For each run, its row times its weights."""
    return totals(
        (
            _products(rows, which[0], weights, 0),
            _products(rows, which[1], weights, 1),
            _products(rows, which[2], weights, 2),
            _products(rows, which[3], weights, 3),
            _products(rows, which[4], weights, 4),
            _products(rows, which[5], weights, 5),
            _products(rows, which[6], weights, 6),
            _products(rows, which[7], weights, 7),
        )
    )


@inlined
def add(rows: Rows, which: RowNumbers, factor: Vector, weights: Floats) -> None:
    """For each run, add `factor` times its row to its weights."""
    for run in range(LANES):
        row = np.uint64(which[run])
        band, at = rows.bands[row].band, _offset(rows.offsets, row) * LANES + run
        for k in range(len(band)):
            step = extract(factor, run) * load_constant(band, k)
            store(weights, at + k * LANES, load(weights, at + k * LANES) + step)


@inlined
def _products(rows: Rows, number: int, weights: Floats, run: int) -> Vector:
    row = np.uint64(number)  # unsigned, or numba would test it for counting from the end
    band, at = rows.bands[row].band, _offset(rows.offsets, row) * LANES + run
    sums = load_constant(band, 0) * load(weights, at)
    for k in range(1, len(band)):
        sums = sums + load_constant(band, k) * load(weights, at + k * LANES)
    return sums


@inlined
def _offset(offsets: np.ndarray | None, row: np.uint64) -> int:
    if offsets is None:
        return 0
    return offsets[row]


@inlined
def norm(weights: Floats, run: int) -> float:
    squares = load(weights, run) * load(weights, run)
    for k in range(1, len(weights)):
        squares = squares + load(weights, k * LANES + run) * load(weights, k * LANES + run)
    total = 0.0
    for lane in range(LANES):
        total += extract(squares, lane)
    return np.sqrt(total)


@inlined
def assign(target: Floats, factor: float, source: Floats, run: int) -> None:
    for k in range(len(target)):
        store(target, k * LANES + run, factor * load(source, k * LANES + run))


def by_feature(weights: Floats) -> Floats:
    """From [group, vector, run, lane] to [group, feature, run], as measurements read them."""
    return aligned(weights.swapaxes(2, 3)).reshape(len(weights), -1, LANES)
