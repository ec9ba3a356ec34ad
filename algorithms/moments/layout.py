"""The arrays that the compiled step of the moments reads and writes. Rows are padded to whole vectors."""

from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.sparse import Sparse
from algorithms.base.vectors import LANES, aligned, aligned_empty, vectors_for
from algorithms.moments.transitions import Transitions
from algorithms.moments.triangles import folded

AT_ONCE = 4096  # pairs, so that building the tables takes little more memory than they do


class StepTables(NamedTuple):
    """The fields of `Transitions`, with the pairs sorted by their sink's group and then by source.

    The lengths of the tuples are compiled in, so their loops unroll.
    """

    dimension: int
    moment_of: np.ndarray
    source: np.ndarray
    sink: np.ndarray
    groups: np.ndarray  # [group, (first pair, first state)], with one more for the ends
    chance: Floats
    mean: Floats
    square: Floats  # [pair, two readings, two moves]: both as triangles, and the second padded
    start: Floats
    features: Sparse  # [block·(states + 1) + state, entry of e]
    padded: Floats  # the same in full
    readings: tuple  # [reading][block]: the factors of φ and of φ′
    moves: tuple
    decay: Sparse  # R

    @classmethod
    def of(cls, each: Transitions, parts: int) -> "StepTables":
        blocks, rows, d = each.features.shape
        features: Floats = np.zeros((blocks, rows, LANES * vectors_for(each.size)))
        for block in range(blocks):
            features[block, :, block * d : (block + 1) * d] = each.features[block]
        features, group = features.reshape(blocks * rows, -1), each.group_size(parts)
        order = np.argsort(each.sink // group, kind="stable")
        firsts = np.append(np.arange(0, rows, group), rows)
        _, moves, readings = folded(each.square[:1]).shape
        square = _zeros((len(order), readings, LANES * vectors_for(moves)))
        for first in range(0, len(order), AT_ONCE):
            pairs = slice(first, first + AT_ONCE)
            square[pairs, :, :moves] = folded(each.square[order[pairs]]).mT
        return cls(
            dimension=d,
            moment_of=each.moment_of.astype(np.uint32),
            source=each.source[order].astype(np.uint32),
            sink=each.sink[order].astype(np.uint32),
            groups=np.column_stack([np.searchsorted(np.sort(each.sink), firsts), firsts]),
            chance=each.chance[order],
            mean=each.mean[order],
            square=square,
            start=each.chain.start.astype(float),
            features=Sparse.of(features),
            padded=aligned(features),
            readings=tuple(tuple((a - b, b) for a, b in reading) for reading in each.readings.tolist()),
            moves=tuple(map(tuple, each.moves.tolist())),
            decay=Sparse.of(each.constant),
        )


class Workspace(NamedTuple):
    """The first seven are sums over the pairs that enter a state, with one more for the end of an episode."""

    half: Floats  # the outer products
    carried: Floats  # the triangles that the chain brings
    edge: Floats  # their last rows, where the triangles themselves are left out
    along_next: Floats  # [block]: what multiplies φ′
    waiting: Floats  # [block, place]: the vectors of outer products that are not yet in `half`
    partners: np.ndarray  # [block, place]: the rows of the features that they multiply
    queued: np.ndarray  # [block]: how many are waiting
    along: Floats  # [move]: what multiplies it, for one pair
    shares: Floats  # half the second moments of the moves' amounts, as a triangle
    full: Floats  # the source's Q, and then its decay
    kept: Floats  # the triangle that the source passes on
    from_here: Floats  # [reading]: the moment with e of its part that reads φ
    read: Floats  # [reading]: its moment with e
    at_centre: Floats  # [2, reading]: its value at the centre, from φ alone and in all
    products: Floats  # the readings' second moments, as a triangle
    vector: Floats
    centre: Floats
    push: Floats  # D·R times the centre
    step: Floats  # the diagonal of D

    @classmethod
    def several(cls, each: Transitions, count: int) -> list["Workspace"]:
        """They share the sums."""
        n, rows, r = each.size, each.chain.n_states + 1, each.mean.shape[2]
        entries, moves, m = n * (n + 1) // 2, len(each.moves), LANES * vectors_for(n)
        sinks = len(each.moment_of), len(each.features)
        sums = list(map(_zeros, [(rows, n, m), (rows, entries), (rows, m), (*sinks, m), (*sinks, 4, m)]))
        sums += np.zeros((*sinks, 4), np.uint32), np.zeros(sinks, np.uint32)
        scratch = (moves, m), (LANES * moves,), (2, n, m), (entries,), (r, m), (r, m), (2, r), (r * r,)
        return [cls._make([*sums, *map(_zeros, (*scratch, *[(m,)] * 4))]) for _ in range(count)]


def _zeros(shape: tuple[int, ...]) -> Floats:
    (array := aligned_empty(shape)).fill(0)
    return array
