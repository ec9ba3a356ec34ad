"""One step of the moments Q(s) = E[e eᵀ; s_t = s], compiled. Each is stored as its lower triangle.

A pair of states changes Q by a few outer products, and only in the rows and columns where φ or φ′ is not
zero. The pairs fill in rows alone, of a matrix that is then added to its transpose. The moments are taken
about a centre that follows the mean, so a variance keeps its digits however small it is beside the bias.

A state sums its pairs in one order however the states are shared out.
"""

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.compiling import inlined, kernel
from algorithms.base.sparse import Sparse
from algorithms.base.vectors import LANES, broadcast, extract, load, prefetch, store
from algorithms.moments.layout import StepTables, Workspace

GATHER, RESTART, COLLECT = 1, 2, 4  # the phases of a step
AHEAD = 4  # pairs, for the prefetch


@kernel
def step(
    tables: StepTables,
    work: Workspace,
    Q: Floats,
    centre: Floats,
    stepsizes: Floats,
    shift: Floats,
    out: Floats,
    whole: bool,
    phases: int,
    groups: tuple[int, int],
) -> None:
    """For each row of stepsizes, write out what a step from Q gives while the centre moves by `shift`.

    A `whole` step finds that shift, and keeps the centre at the mean of e. Otherwise the result is only what
    the step adds to the chain's own operator. Threads each take one phase of one step, for a range of groups.
    One long kernel does all that, since the compiler works through it again for each function around it.
    """
    n, end, d = len(centre), len(Q), tables.dimension
    decays = len(tables.decay.entries) > 0
    first, last = tables.groups[groups[0]], tables.groups[groups[1]]
    for t in range(len(stepsizes)):
        for block in range(stepsizes.shape[1]):
            for i in range(block * d, (block + 1) * d):
                work.step[i], work.centre[i] = stepsizes[t, block], centre[i]
                work.push[i] = stepsizes[t, block] * _row_times(tables.decay, i, centre) if decays else 0.0

        before = np.int64(-1)
        for pair in range(first[0], last[0] * (phases & GATHER)):
            s, to, chance = tables.source[pair], tables.sink[pair], tables.chance[pair]
            moment, into = Q[tables.moment_of[s]], tables.moment_of[to]
            if s != before:
                _read_source(tables, work, moment, s)
                if decays:
                    _decay_source(tables, work, moment, whole)
            before = np.int64(s)
            _read_pair(tables, work, s, to)
            if decays:
                for r in range(len(tables.readings) + 1):
                    _decay(tables.decay, work, work.read[r], work.vector)
                    _add(work.read[r], 1.0, work.vector)
            _move(tables, work, stepsizes[t], pair)
            if decays or whole:
                _add_triangle(work.carried[into], chance, work.kept if decays else moment)
            if not whole:
                _add(work.edge[into], chance, work.full[0, n - 1])
        for s in range(first[1], last[1] * (phases & GATHER)):
            for block in range(len(tables.readings[0])):
                _add_outer(tables, work, s, block, s, work.along_next[s, block])
                _flush(tables, work, s, block)
                _clear(work.along_next[s, block])

        if phases & RESTART:
            for s in range(end):
                if tables.start[s] > 0:
                    _add_triangle(work.carried[s], tables.start[s], work.carried[end])
                    _add(work.edge[s], tables.start[s], work.edge[end])
                    _add(work.half[s], tables.start[s], work.half[end])
            _clear_sums(work, end)
            if whole:
                _follow_mean(work, centre, shift)
        for s in range(first[1], min(last[1], end) if phases & COLLECT else 0):
            _collect(work, s, out[s], shift)
            _clear_sums(work, s)


@inlined
def _follow_mean(work: Workspace, centre: Floats, shift: Floats) -> None:
    one, last_row = len(centre) - 1, len(work.kept) - len(centre)
    for i in range(one):
        shift[i] = 0.0
    for s in range(len(work.half) - 1):
        for i in range(one):
            shift[i] += work.half[s, i, one] + work.half[s, one, i] + work.carried[s, last_row + i]
    for i in range(one):
        centre[i] += shift[i]


@inlined
def _read_source(tables: StepTables, work: Workspace, Q: Floats, s: int) -> None:
    full, rows, k = work.full[0], len(tables.moment_of), np.uint64(0)
    for i in range(np.uint64(len(full))):
        for j in range(i + np.uint64(1)):
            full[i, j] = full[j, i] = Q[k + j]
        k += i + np.uint64(1)
    for r in range(len(tables.readings)):
        _clear(work.from_here[r])
        work.at_centre[0, r] = 0.0
        for block in range(len(tables.readings[0])):
            factor, _ = tables.readings[r][block]
            if factor:
                _add_rows(work.from_here[r], factor, tables.features, block * rows + s, full)
                work.at_centre[0, r] += factor * _dot(tables.padded[block * rows + s], work.centre)


@inlined
def _read_pair(tables: StepTables, work: Workspace, s: int, to: int) -> None:
    """Fill in `read` and `products`."""
    full, phi, rows, last = work.full[0], tables.padded, len(tables.moment_of), len(tables.readings)
    read, products, one = work.read, work.products, len(full) - 1
    for r in range(last):
        value = work.at_centre[0, r]
        for block in range(len(tables.readings[0])):
            _, factor = tables.readings[r][block]
            if factor:
                value += factor * _dot(phi[block * rows + to], work.centre)
        work.at_centre[1, r] = value
        for v in range(read.shape[1] // LANES):
            store(read[r], v, load(work.from_here[r], v) + value * load(full[one], v))
        for block in range(len(tables.readings[0])):
            _, factor = tables.readings[r][block]
            if factor:
                _add_rows(read[r], factor, tables.features, block * rows + to, full)
    for v in range(read.shape[1] // LANES):
        store(read[last], v, load(full[one], v))

    for r in range(last + 1):
        products[_place(last, r)] = read[r, one]
    for r in range(last):
        for other in range(r + 1):
            total = work.at_centre[1, r] * read[other, one]
            for block in range(len(tables.readings[0])):
                here, onward = tables.readings[r][block]
                if here:
                    total += here * _dot(phi[block * rows + s], read[other])
                if onward:
                    total += onward * _dot(phi[block * rows + to], read[other])
            products[_place(r, other)] = total


@inlined
def _move(tables: StepTables, work: Workspace, stepsizes: Floats, pair: int) -> None:
    """Multiply each move by its amount's moment with e, and by its share of the step's square."""
    phi, rows = tables.padded, len(tables.moment_of)
    readings, moves = len(tables.readings) + 1, len(tables.moves)
    s, to, along, shares = tables.source[pair], tables.sink[pair], work.along, work.shares
    mean, square = tables.mean[pair], tables.square[pair]
    for v in range(square.shape[1] // LANES):
        lanes = broadcast(0.0)
        for k in range(_place(readings, 0)):
            lanes = lanes + work.products[k] * load(square[k], v)
            prefetch(square[k], AHEAD * square.size + v * LANES)
        store(shares, v, lanes)

    for v in range(along.shape[1] // LANES):
        for move in range(moves):
            lanes = broadcast(0.0)
            for r in range(readings):
                lanes = lanes + mean[move, r] * load(work.read[r], v)
            for other in range(moves):
                block, side = tables.moves[other]
                here = load(phi[block * rows + s], v)
                vector = load(phi[block * rows + to], v) - here if side else here
                lanes = lanes + stepsizes[block] * shares[_place(move, other)] * vector
            store(along[move], v, stepsizes[tables.moves[move][0]] * lanes)

    # A block's move along φ′ − φ comes straight after its move along φ.
    for move in range(moves - 1, -1, -1):
        block, side = tables.moves[move]
        if side:
            _add(work.along_next[to, block], 1.0, along[move])
            _add(along[move - 1], -1.0, along[move])
        else:
            _add_outer(tables, work, to, block, s, along[move])


@inlined
def _decay_source(tables: StepTables, work: Workspace, Q: Floats, whole: bool) -> None:
    """Set `kept` to (I + DR) Q (I + DR)ᵀ, less Q unless it is wanted whole."""
    full, moved, n = work.full[0], work.full[1], work.full.shape[1]
    _clear(moved)
    for i in range(n):
        _add_rows(moved[i], work.step[i], tables.decay, i, full)
        _add(moved[i], work.push[i], full[n - 1])
    k = np.uint64(0)
    for i in range(n):
        _decay(tables.decay, work, moved[i], work.vector)
        for j in range(i + 1):
            work.kept[k] = moved[i, j] + moved[j, i] + work.vector[j] + (Q[k] if whole else 0.0)
            k += np.uint64(1)


@inlined
def _decay(R: Sparse, work: Workspace, vector: Floats, out: Floats) -> None:
    n = work.full.shape[1]
    for i in range(n):
        out[i] = work.step[i] * _row_times(R, i, vector) + work.push[i] * vector[n - 1]


@inlined
def _collect(work: Workspace, s: int, out: Floats, shift: Floats) -> None:
    """Write out a state's sums, about a centre that has moved by `shift`."""
    lever, half, carried, n, k = work.vector, work.half[s], work.carried[s], len(shift), np.uint64(0)
    for j in range(n):
        lever[j] = half[j, n - 1] + half[n - 1, j] + carried[len(out) - n + j] + work.edge[s, j]
    _add_triangle(lever[:n], -lever[n - 1] / 2, shift)
    for i in range(np.uint64(n)):
        for j in range(i + np.uint64(1)):
            out[k + j] = carried[k + j] + half[i, j] + half[j, i] - shift[i] * lever[j] - shift[j] * lever[i]
        k += i + np.uint64(1)


@inlined
def _clear_sums(work: Workspace, s: int) -> None:
    _clear(work.half[s])
    _clear(work.edge[s])
    for k in range(work.carried.shape[1]):
        work.carried[s, k] = 0.0


@inlined
def _place(i: int, j: int) -> int:
    """In a triangle."""
    return max(i, j) * (max(i, j) + 1) // 2 + min(i, j)


@inlined
def _row_times(rows: Sparse, row: int, vector: Floats) -> float:
    total = 0.0
    for k in range(rows.first[row], rows.first[row + 1]):
        total += rows.entries[k] * vector[rows.columns[k]]
    return total


@inlined
def _dot(left: Floats, right: Floats) -> float:
    lanes, total = broadcast(0.0), 0.0
    for v in range(len(left) // LANES):
        lanes = lanes + load(left, v) * load(right, v)
    for lane in range(0, LANES, 2):
        total += extract(lanes, lane) + extract(lanes, lane + 1)
    return total


@inlined
def _add_rows(total: Floats, factor: float, rows: Sparse, row: int, matrix: Floats) -> None:
    k, stop = np.int64(rows.first[row]), np.int64(rows.first[row + 1])
    while k + 4 <= stop:
        at, by = rows.columns[k : k + 4], rows.entries[k : k + 4]
        factors = factor * by[0], factor * by[1], factor * by[2], factor * by[3]
        _add_four(total, factors, (matrix[at[0]], matrix[at[1]], matrix[at[2]], matrix[at[3]]))
        k += 4
    for rest in range(k, stop):
        _add(total, factor * rows.entries[rest], matrix[rows.columns[rest]])


@inlined
def _add_outer(tables: StepTables, work: Workspace, to: int, block: int, s: int, vector: Floats) -> None:
    """Queue the outer product of a vector with one block of a state's features."""
    count = work.queued[to, block]
    for v in range(len(vector) // LANES):
        store(work.waiting[to, block, count], v, load(vector, v))
    work.partners[to, block, count], work.queued[to, block] = block * len(tables.moment_of) + s, count + 1
    if count == 3:
        _flush(tables, work, to, block)


@inlined
def _flush(tables: StepTables, work: Workspace, to: int, block: int) -> None:
    waiting, at, half = work.waiting[to, block], work.partners[to, block], work.half[tables.moment_of[to]]
    p, q, r, s = tables.padded[at[0]], tables.padded[at[1]], tables.padded[at[2]], tables.padded[at[3]]
    for place in range(work.queued[to, block], 4):
        _clear(waiting[place])
    for i in range(np.uint64(block * tables.dimension), np.uint64((block + 1) * tables.dimension)):
        if p[i] or q[i] or r[i] or s[i]:
            _add_four(half[i], (p[i], q[i], r[i], s[i]), (waiting[0], waiting[1], waiting[2], waiting[3]))
    work.queued[to, block] = 0


@inlined
def _add_four(total: Floats, factors: tuple, vectors: tuple) -> None:
    """Four at a time spare most of the loads and stores of the total."""
    (p, q, r, s), (a, b, c, d) = factors, vectors
    for v in range(len(total) // LANES):
        store(total, v, load(total, v) + p * load(a, v) + q * load(b, v) + r * load(c, v) + s * load(d, v))


@inlined
def _add(total: Floats, factor: float, vector: Floats) -> None:
    for v in range(total.size // LANES):
        store(total, v, load(total, v) + factor * load(vector, v))


@inlined
def _add_triangle(total: Floats, factor: float, vector: Floats) -> None:
    """For any length."""
    for j in range(len(total)):
        total[j] += factor * vector[j]


@inlined
def _clear(array: Floats) -> None:
    for v in range(array.size // LANES):
        store(array, v, broadcast(0.0))
