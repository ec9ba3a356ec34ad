"""How features, and the weights of a group of eight runs, lie in memory.

Feature i is lane i % 8 of vector i // 8, and a group's weights are [vector, run, lane]. Rows of features are
kept in the first of these forms that fits them:

    transposed   At most eight features. Transposing the runs' rows is then faster than summing across lanes,
                 so the weights are transposed too, as [1, feature, run].
    indicators   Each row has equally few features on, at one level, as tabular features and tile codes do.
                 It keeps that level, and where their weights are.
    sparse       Each row keeps only the vectors in which it is not zero.
    dense        Each row keeps all its vectors.
"""

from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.compiling import kernel
from algorithms.simulation._memory import (
    aligned,
    aligned_empty,
    as_vectors,
    load,
    store,
    transposed,
    vectors_for,
)
from algorithms.simulation._vectors import LANES

# Each size between these compiles to its own straight-line code. Those beyond share a kernel.
FEWEST_COLUMNS, MOST_VECTORS, MOST_INDICATORS = 4, 4, 16
_RUNS = np.arange(LANES, dtype=np.uint64)


class Rows(NamedTuple):
    """Each row has `width` entries.

    `values` is [row, entry, lane], or for indicators each row's level. `positions` has, row by row, each
    entry's number among the row's vectors, or for indicators its place among the first run's weights.

    A tuple's length is part of its type, so the compiler knows it. `unrolled` is as long as a narrow row, and
    `columns` as the features of transposed rows. Otherwise they are empty.
    """

    values: Floats
    positions: np.ndarray | None
    width: int
    unrolled: tuple[int, ...]
    columns: tuple[int, ...] = ()

    @classmethod
    def of(cls, features: Floats, spare: int) -> "Rows":
        """`spare` rows of zeros are added: the features of an episode's end."""
        features, dimension = np.pad(features, ((0, spare), (0, 0))), features.shape[1]
        if dimension <= LANES:
            return cls(aligned(as_vectors(features)), None, 1, (0,), (0,) * max(dimension, FEWEST_COLUMNS))

        on = _positions(features != 0)
        entries, width = np.take_along_axis(features, on, axis=1), on.shape[1]
        if (entries == entries[:, :1]).all() and width <= 2 * vectors_for(dimension):
            places = on // LANES * LANES**2 + on % LANES
            return cls(entries[:, 0].copy(), places.ravel(), width, (0,) * width * (width <= MOST_INDICATORS))

        vectors = as_vectors(features)
        kept = _positions(np.count_nonzero(vectors, axis=2) > 0)
        width = kept.shape[1]
        return cls(
            aligned(np.take_along_axis(vectors, kept[..., None], axis=1)),
            kept.ravel() if width < vectors.shape[1] else None,
            width,
            (0,) * width * (width <= MOST_VECTORS),
        )

    def for_groups(self, weights: Floats, groups: int) -> Floats:
        """From [which, feature] to [which, group, ...], with the same weights in every run."""
        tiled = np.tile(as_vectors(weights)[:, None, :, None], (groups, 1, LANES, 1))
        return tiled.swapaxes(-1, -2).copy() if self.columns else tiled

    def by_feature(self, weights: Floats, count: int) -> Floats:
        """From [group, ...] to [group, feature, run], for the first `count` features."""
        unpacked = aligned_empty((len(weights), count, LANES))
        self.unpack(weights, 1.0, np.zeros(count), unpacked, 0)
        return unpacked

    def unpack(self, weights: Floats, scale: float, centre: Floats, target: Floats, first: int) -> None:
        """Write scale·weights − centre into a target that is [group, entry, run], from entry `first` on."""
        _unpack(weights, bool(self.columns), scale, centre, target, first)


def _positions(used: np.ndarray) -> np.ndarray:
    """[row, entry]: where each row is set, in order, and other places to make up the longest row's number."""
    width = used.sum(axis=1).max()
    if width == used.shape[1]:
        return np.tile(np.arange(width, dtype=np.uint32), (len(used), 1))
    return np.argsort(~used, axis=1, kind="stable")[:, :width].astype(np.uint32)


@kernel
def _unpack(
    weights: Floats, is_transposed: bool, scale: float, centre: Floats, target: Floats, first: int
) -> None:
    for g in range(len(weights)):
        for k in range(weights.shape[1]):
            columns = transposed(weights[g], _RUNS, k * LANES)
            for lane in range(min(LANES, len(centre) - k * LANES)):
                i = k * LANES + lane
                column = load(weights[g], i) if is_transposed else columns[lane]
                store(target[g], first + i, scale * column - centre[i])
