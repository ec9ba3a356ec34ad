"""How features, and the weights of a group of eight runs, lie in memory.

Feature i is lane i % 8 of vector i // 8, and a group's weights are [vector, run, lane]. Rows of features are
kept in the first of these forms that fits them:

    transposed   At most eight features. Transposing the runs' rows is then faster than summing across lanes,
                 so the weights are transposed too, as [1, feature, run].
    indicators   Each row has equally few features on, at one level, as tabular features and tile codes do.
                 It keeps that level, and where their weights are.
    sparse       Each row keeps only the vectors in which it is not zero.
    dense        Each row keeps all its vectors.

The compiler knows the form, so a kernel holds the code of only one.
"""

from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.compiling import inlined, kernel
from algorithms.base.vectors import (
    LANES,
    Vector,
    add_number,
    aligned,
    aligned_empty,
    as_vectors,
    broadcast,
    extract,
    forget_loads,
    insert,
    load,
    load_number,
    store,
    totals,
    transposed,
    vectors_for,
)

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


class Selection(NamedTuple):
    """Row `numbers[run] + shift` for each run. Only transposed rows have `columns`."""

    numbers: np.ndarray
    shift: int
    columns: tuple


@inlined
def select(rows: Rows, numbers: np.ndarray, shift: int) -> Selection:
    zero = broadcast(0.0)
    unused = zero, zero, zero, zero, zero, zero, zero, zero
    return Selection(numbers, shift, transposed(rows.values, numbers, shift) if len(rows.columns) else unused)


@inlined
def dot(rows: Rows, which: Selection, weights: Floats) -> Vector:
    """For each run, its row times its weights."""
    total = broadcast(-0.0)  # which the compiler knows to add nothing
    if len(rows.columns):
        for i in range(len(rows.columns)):
            total = total + which.columns[i] * load(weights, i)
        return total
    if rows.values.ndim == 1:
        for run in range(LANES):
            total = insert(total, run, _indicated(rows, _row(which, run), weights[0, run]))
        return total
    sums = total, total, total, total, total, total, total, total
    for k in range(_width(rows)):
        sums = (
            sums[0] + _product(rows, which, weights, k, 0),
            sums[1] + _product(rows, which, weights, k, 1),
            sums[2] + _product(rows, which, weights, k, 2),
            sums[3] + _product(rows, which, weights, k, 3),
            sums[4] + _product(rows, which, weights, k, 4),
            sums[5] + _product(rows, which, weights, k, 5),
            sums[6] + _product(rows, which, weights, k, 6),
            sums[7] + _product(rows, which, weights, k, 7),
        )
    forget_loads()
    return totals(sums)


@inlined
def add(rows: Rows, which: Selection, factor: Vector | None, weights: Floats) -> None:
    """For each run, add `factor` times its row to its weights. A factor of None costs nothing."""
    if factor is None:
        return
    if len(rows.columns):
        for i in range(len(rows.columns)):
            store(weights, i, load(weights, i) + factor * which.columns[i])
        return
    for run in range(LANES):
        row, amount, own = _row(which, run), extract(factor, run), weights[0, run]
        if rows.values.ndim == 1:
            amount *= load_number(rows.values, row)
        for k in range(_width(rows)):
            entry = row * _width(rows) + k
            at = _position(rows.positions, entry, k)
            if rows.values.ndim == 1:
                add_number(own, at, amount)
            else:
                store(own, at * LANES, load(own, at * LANES) + amount * load(rows.values, entry))


@inlined
def add_two(rows: Rows, which: tuple, factors: tuple, weights: Floats) -> None:
    """`add` for two rows, which takes one pass over the weights if they are dense."""
    if factors[0] is None or factors[1] is None or not _is_dense(rows):
        add(rows, which[0], factors[0], weights)
        add(rows, which[1], factors[1], weights)
        return
    width = _width(rows)
    for run in range(LANES):
        amounts = _amount(factors[0], run), _amount(factors[1], run)
        first, second = _row(which[0], run) * width, _row(which[1], run) * width
        for k in range(width):
            total = load(weights, k * LANES + run) + amounts[0] * load(rows.values, first + k)
            store(weights, k * LANES + run, total + amounts[1] * load(rows.values, second + k))


@inlined
def norm(rows: Rows, weights: Floats, run: int) -> float:
    """Of one run's weights."""
    total = 0.0
    if len(rows.columns):
        for i in range(len(rows.columns)):
            total += weights[0, i, run] ** 2
        return np.sqrt(total)
    squares = broadcast(0.0)
    for at in range(run, len(weights) * LANES, LANES):
        squares = squares + load(weights, at) * load(weights, at)
    for lane in range(LANES):
        total += extract(squares, lane)
    return np.sqrt(total)


@inlined
def assign(rows: Rows, run: int, target: Floats, factor: float, source: Floats, base: Floats | None) -> None:
    """target = factor·source + base, for one run's weights."""
    if len(rows.columns):
        for i in range(len(rows.columns)):
            target[0, i, run] = factor * source[0, i, run] + (0 if base is None else base[0, i, run])
        return
    for at in range(run, len(target) * LANES, LANES):
        store(target, at, factor * load(source, at) + (broadcast(0.0) if base is None else load(base, at)))


@inlined
def combine(target: Floats, a: float, x: Floats, b: float, y: Floats) -> None:
    """target = a·x + b·y, for all the weights of some groups."""
    for at in range(target.size // LANES):
        store(target, at, a * load(x, at) + b * load(y, at))


@inlined
def _indicated(rows: Rows, row: int, own: Floats) -> float:
    """A row of indicators times the weights of the run that begins at `own`."""
    total = -0.0
    for k in range(_width(rows)):
        total += load_number(own, _position(rows.positions, row * _width(rows) + k, k))
    return total * load_number(rows.values, row)


@inlined
def _product(rows: Rows, which: Selection, weights: Floats, k: int, run: int) -> Vector:
    entry = _row(which, run) * _width(rows) + k
    return load(rows.values, entry) * load(weights, _position(rows.positions, entry, k) * LANES + run)


@inlined
def _amount(factor: Vector | None, run: int) -> float:
    return 0.0 if factor is None else extract(factor, run)


@inlined
def _row(which: Selection, run: int) -> Any:
    return np.int64(which.numbers[run]) + which.shift


@inlined
def _width(rows: Rows) -> int:
    return len(rows.unrolled) or rows.width


@inlined
def _is_dense(rows: Rows) -> bool:
    return rows.positions is None and len(rows.columns) == 0


@inlined
def _position(positions: np.ndarray | None, entry: int, k: int) -> Any:
    if positions is None:
        return k
    return np.int64(load_number(positions, entry))
