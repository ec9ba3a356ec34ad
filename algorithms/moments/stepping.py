"""The errors by taking every step: for any schedule, at a cost in proportion to the steps.

The step is compiled, and each of the moments Q(s) = E[e eᵀ; s_t = s] is stored as its lower triangle.
A pair of states changes Q by a few outer products, and only in the rows and columns where φ or φ′ is not
zero. The pairs fill in rows alone, of a matrix that is then added to its transpose. The moments are taken
about a centre that follows the mean, so a variance keeps its digits however small it is beside the bias.
"""

import math
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.compiling import Sparse, inlined, kernel
from algorithms.base.progress import Progress, silent
from algorithms.moments.cost import Size
from algorithms.moments.formulation import Query
from algorithms.moments.transitions import Transitions
from algorithms.moments.triangles import lower, symmetric

SECONDS_PER_CALL = 0.1  # compiled code cannot be interrupted, so it returns this often
SMALLEST_NORMAL = np.finfo(float).tiny
CACHED_ENTRIES = 2**16
CROWDED = 24  # pairs of one source in a group, which pay for unpacking that source again


class StepTables(NamedTuple):
    """The fields of `Transitions`. The lengths of the tuples are compiled in, so their loops unroll."""

    moment_of: np.ndarray
    source: np.ndarray
    sink: np.ndarray
    chance: Floats
    mean: Floats
    square: Floats
    start: Floats
    features: Sparse  # [block·(states + 1) + state, entry of e]
    readings: tuple  # [reading][block]: the factors of φ and of φ′
    moves: tuple
    decay: Sparse  # R

    @classmethod
    def of(cls, each: Transitions) -> "StepTables":
        blocks, rows, d = each.features.shape
        features = np.zeros((blocks, rows, each.size))
        for block in range(blocks):
            features[block, :, block * d : (block + 1) * d] = each.features[block]
        # Where each state has very many successors, they are taken in groups whose sums stay in the cache.
        group = max(CACHED_ENTRIES // each.size**2, CROWDED * rows**2 // len(each.sink))
        order = np.argsort(each.sink // group, kind="stable")
        return cls(
            moment_of=each.moment_of.astype(np.uint32),
            source=each.source[order].astype(np.uint32),
            sink=each.sink[order].astype(np.uint32),
            chance=each.chance[order],
            mean=each.mean[order],
            square=each.square[order],
            start=each.chain.start.astype(float),
            features=Sparse.of(features.reshape(-1, each.size)),
            readings=tuple(tuple((a - b, b) for a, b in reading) for reading in each.readings.tolist()),
            moves=tuple(map(tuple, each.moves.tolist())),
            decay=Sparse.of(each.constant),
        )


class Workspace(NamedTuple):
    """The first four are sums over the pairs that enter a state, with one more for the end of an episode."""

    half: Floats  # the outer products
    carried: Floats  # the triangles that the chain brings
    edge: Floats  # their last rows, where the triangles themselves are left out
    along_next: Floats  # [block]: what multiplies φ′
    along: Floats  # [move]: what multiplies it, for one pair
    shares: Floats  # [move, move]: half the second moments of their amounts
    full: Floats  # the source's Q, and then its decay
    kept: Floats  # the triangle that the source passes on
    from_here: Floats  # [reading]: the moment with e of its part that reads φ
    read: Floats  # [reading]: its moment with e
    at_centre: Floats  # [2, reading]: its value at the centre, from φ alone and in all
    products: Floats  # [reading, reading]: second moments
    vector: Floats
    push: Floats  # D·R times the centre
    step: Floats  # the diagonal of D
    flat_half: Floats
    sums: Floats  # the memory of the first four

    @classmethod
    def of(cls, each: Transitions) -> "Workspace":
        n, rows, blocks, r = each.size, each.chain.n_states + 1, len(each.features), each.mean.shape[2]
        entries, moves = n * (n + 1) // 2, len(each.moves)
        sums = [(rows, n, n), (rows, entries), (rows, n), (len(each.moment_of), blocks, n)]
        moving, reading = [(moves, n), (moves, moves)], [(r, n), (r, n), (2, r), (r, r)]
        scratch: list = [*moving, (2, n, n), entries, *reading, n, n, n]
        ends = np.cumsum([math.prod(shape) for shape in sums])
        memory = np.zeros(ends[-1])
        views = [part.reshape(shape) for part, shape in zip(np.split(memory, ends[:-1]), sums, strict=True)]
        return cls._make([*views, *map(np.zeros, scratch), views[0].reshape(rows, -1), memory])


@kernel
def _step(
    tables: StepTables,
    work: Workspace,
    Q: Floats,
    centre: Floats,
    stepsizes: Floats,
    shift: Floats,
    out: Floats,
    whole: bool,
) -> None:
    """For each row of stepsizes, write out what a step from Q gives while the centre moves by `shift`.

    A `whole` step finds that shift, and keeps the centre at the mean of e. Otherwise the result is only what
    the step adds to the chain's own operator. One long kernel does both, since the compiler works through
    all of this again for each function that encloses it.
    """
    n, end, rows = len(centre), len(Q), len(tables.moment_of)
    decays, d = len(tables.decay.entries) > 0, (n - 1) // stepsizes.shape[1]
    for t in range(len(stepsizes)):
        for block in range(stepsizes.shape[1]):
            for i in range(block * d, (block + 1) * d):
                work.step[i] = stepsizes[t, block]
                work.push[i] = stepsizes[t, block] * _dot(tables.decay, i, centre) if decays else 0.0

        for pair in range(len(tables.source)):
            s, to, chance = tables.source[pair], tables.sink[pair], tables.chance[pair]
            moment, into = Q[tables.moment_of[s]], tables.moment_of[to]
            if pair == 0 or s != tables.source[pair - 1]:
                _read_source(tables, work, moment, centre, s)
                if decays:
                    _decay_source(tables, work, moment, whole)
            _read_pair(tables, work, centre, s, to)
            if decays:
                for r in range(len(tables.readings) + 1):
                    _decay(tables.decay, work, work.read[r], work.vector)
                    _add(work.read[r], 1.0, work.vector)
            _move(tables, work, stepsizes[t], pair)
            if decays or whole:
                _add(work.carried[into], chance, work.kept if decays else moment)
            if not whole:
                _add(work.edge[into], chance, work.full[0, n - 1])

        for s in range(rows - 1):
            for block in range(len(tables.readings[0])):
                if (block, 1) in tables.moves:
                    half = work.half[tables.moment_of[s]]
                    _add_outer(half, tables.features, block * rows + s, work.along_next[s, block])
        for s in range(end):
            if tables.start[s] > 0:
                _add(work.carried[s], tables.start[s], work.carried[end])
                _add(work.edge[s], tables.start[s], work.edge[end])
                _add(work.flat_half[s], tables.start[s], work.flat_half[end])
        if whole:
            _follow_mean(work, centre, shift)
        _collect(work, out, shift)


@inlined
def _follow_mean(work: Workspace, centre: Floats, shift: Floats) -> None:
    one, last_row = len(centre) - 1, len(work.kept) - len(centre)
    for i in range(one):
        total = 0.0
        for s in range(len(work.half) - 1):
            total += work.half[s, i, one] + work.half[s, one, i] + work.carried[s, last_row + i]
        shift[i] = total
        centre[i] += total


@inlined
def _read_source(tables: StepTables, work: Workspace, Q: Floats, centre: Floats, s: int) -> None:
    full, phi, rows, k = work.full[0], tables.features, len(tables.moment_of), np.uint64(0)
    for i in range(len(full)):
        for j in range(i + 1):
            full[i, j] = full[j, i] = Q[k]
            k += np.uint64(1)
    for r in range(len(tables.readings)):
        _set(work.from_here[r], 0.0)
        work.at_centre[0, r] = 0.0
        for block in range(len(tables.readings[0])):
            factor, _ = tables.readings[r][block]
            if factor:
                _add_rows(work.from_here[r], factor, phi, block * rows + s, full)
                work.at_centre[0, r] += factor * _dot(phi, block * rows + s, centre)


@inlined
def _read_pair(tables: StepTables, work: Workspace, centre: Floats, s: int, to: int) -> None:
    """Fill in `read` and `products`."""
    full, phi, rows, last = work.full[0], tables.features, len(tables.moment_of), len(tables.readings)
    read, products, one = work.read, work.products, len(centre) - 1
    for r in range(last):
        value = work.at_centre[0, r]
        for block in range(len(tables.readings[0])):
            _, factor = tables.readings[r][block]
            if factor:
                value += factor * _dot(phi, block * rows + to, centre)
        work.at_centre[1, r] = value
        for j in range(len(centre)):
            read[r, j] = work.from_here[r, j] + value * full[one, j]
        for block in range(len(tables.readings[0])):
            _, factor = tables.readings[r][block]
            if factor:
                _add_rows(read[r], factor, phi, block * rows + to, full)
    for j in range(len(centre)):
        read[last, j] = full[one, j]

    for r in range(last + 1):
        products[r, last] = products[last, r] = read[r, one]
    for r in range(last):
        for other in range(r + 1):
            total = work.at_centre[1, r] * read[other, one]
            for block in range(len(tables.readings[0])):
                here, onward = tables.readings[r][block]
                if here:
                    total += here * _dot(phi, block * rows + s, read[other])
                if onward:
                    total += onward * _dot(phi, block * rows + to, read[other])
            products[r, other] = products[other, r] = total


@inlined
def _move(tables: StepTables, work: Workspace, stepsizes: Floats, pair: int) -> None:
    """Multiply each move by its amount's moment with e, and by its share of the step's square."""
    phi, rows = tables.features, len(tables.moment_of)
    readings, moves = len(tables.readings) + 1, len(tables.moves)
    s, to, along, shares = tables.source[pair], tables.sink[pair], work.along, work.shares
    mean, square = tables.mean[pair], tables.square[pair]
    for move in range(moves):
        step = stepsizes[tables.moves[move][0]]
        for j in range(along.shape[1]):
            total = 0.0
            for r in range(readings):
                total += mean[move, r] * work.read[r, j]
            along[move, j] = step * total
        for other in range(move + 1):
            total = 0.0
            for r in range(readings):
                for k in range(readings):
                    total += square[move, other, r, k] * work.products[r, k]
            shares[move, other] = shares[other, move] = total * step * stepsizes[tables.moves[other][0]] / 2

    for other in range(moves):
        block, side = tables.moves[other]
        for state, sign in ((s, 1.0 - 2 * side), (to, 1.0 * side)):
            row = block * rows + state
            for k in range(phi.first[row], phi.first[row + (sign != 0)]):
                column, value = phi.columns[k], sign * phi.entries[k]
                for move in range(moves):
                    along[move, column] += shares[move, other] * value

    # A block's move along φ′ − φ comes straight after its move along φ.
    for move in range(moves - 1, -1, -1):
        block, side = tables.moves[move]
        if side:
            for j in range(along.shape[1]):
                work.along_next[to, block, j] += along[move, j]
                along[move - 1, j] -= along[move, j]
        else:
            _add_outer(work.half[tables.moment_of[to]], phi, block * rows + s, along[move])


@inlined
def _decay_source(tables: StepTables, work: Workspace, Q: Floats, whole: bool) -> None:
    """Set `kept` to (I + DR) Q (I + DR)ᵀ, less Q unless it is wanted whole."""
    full, moved, n = work.full[0], work.full[1], len(work.vector)
    for i in range(n):
        _set(moved[i], 0.0)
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
    for i in range(len(out)):
        out[i] = work.step[i] * _dot(R, i, vector) + work.push[i] * vector[len(out) - 1]


@inlined
def _collect(work: Workspace, out: Floats, shift: Floats) -> None:
    """Write out the sums, about a centre that has moved by `shift`, and clear them."""
    lever, n, entries = work.vector, len(shift), out.shape[1]
    for s in range(len(out)):
        half, carried, k = work.half[s], work.carried[s], np.uint64(0)
        for j in range(n):
            lever[j] = half[j, n - 1] + half[n - 1, j] + carried[entries - n + j] + work.edge[s, j]
        _add(lever, -lever[n - 1] / 2, shift)
        for i in range(n):
            for j in range(i + 1):
                out[s, k] = carried[k] + half[i, j] + half[j, i] - shift[i] * lever[j] - shift[j] * lever[i]
                k += np.uint64(1)
    _set(work.sums, 0.0)


@inlined
def _dot(rows: Sparse, row: int, vector: Floats) -> float:
    total = 0.0
    for k in range(rows.first[row], rows.first[row + 1]):
        total += rows.entries[k] * vector[rows.columns[k]]
    return total


@inlined
def _add_rows(total: Floats, factor: float, rows: Sparse, row: int, matrix: Floats) -> None:
    """Four rows at a time spare most of the loads and stores of the total."""
    k, stop = np.int64(rows.first[row]), np.int64(rows.first[row + 1])
    while k + 4 <= stop:
        at, by = rows.columns[k : k + 4], rows.entries[k : k + 4]
        a, b, c, d = matrix[at[0]], matrix[at[1]], matrix[at[2]], matrix[at[3]]
        p, q, r, s = factor * by[0], factor * by[1], factor * by[2], factor * by[3]
        for j in range(len(total)):
            total[j] += (p * a[j] + q * b[j]) + (r * c[j] + s * d[j])
        k += 4
    for rest in range(k, stop):
        _add(total, factor * rows.entries[rest], matrix[rows.columns[rest]])


@inlined
def _add_outer(total: Floats, rows: Sparse, row: int, vector: Floats) -> None:
    for k in range(rows.first[row], rows.first[row + 1]):
        _add(total[rows.columns[k]], rows.entries[k], vector)


@inlined
def _add(total: Floats, factor: float, vector: Floats) -> None:
    for j in range(len(total)):
        total[j] += factor * vector[j]


@inlined
def _set(vector: Floats, value: float) -> None:
    for j in range(len(vector)):
        vector[j] = value


class Centred(NamedTuple):
    """The moments at a step, about a centre. `Q` is [state, triangle], and the centre's last entry is 0."""

    step: int
    centre: Floats
    Q: Floats

    @property
    def covariance(self) -> Floats:
        """Where the centre is the mean."""
        return symmetric(self.Q.sum(axis=0))[:-1, :-1]

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.centre).all())

    def about(self, centre: Floats) -> "Centred":
        shift = centre - self.centre
        lever = self.Q[:, -len(shift) :] - self.Q[:, -1:] * shift / 2
        row, column = lower(len(shift))
        Q = self.Q - lever.take(row, axis=1) * shift[column]
        Q -= lever.take(column, axis=1) * shift[row]
        return Centred(self.step, centre, Q)

    def about_mean(self) -> "Centred":
        """With a total probability of 1."""
        first = self.Q[:, -len(self.centre) :].sum(axis=0)
        mean = self.centre + np.append(first[:-1] / first[-1], 0)
        return self._replace(Q=self.Q / first[-1]).about(mean)


class Stepper:
    """The compiled step, with its tables."""

    def __init__(self, query: Query) -> None:
        self.query, transitions = query, query.transitions
        self.tables, self.work = StepTables.of(transitions), Workspace.of(transitions)
        self.size = Size.of(query.formulation.system, query.run.average_from is not None)
        Q = np.zeros((transitions.chain.n_states, self.work.kept.size))
        Q[:, -1] = transitions.chain.start
        self.start = Centred(0, np.append(transitions.first[:-1], 0), Q)

    def advance(self, now: Centred, end: int, progress: Progress = silent) -> Centred:
        """The moments at step `end`, about their mean. They are not finite if they have left float64."""
        done, centre, Q = now.step, now.centre.copy(), now.Q.copy()
        per_call = max(1, int(SECONDS_PER_CALL / self.size.seconds_per_step))
        while done < end and np.isfinite(centre).all():
            steps = np.arange(done, min(done + per_call, end))
            _step(self.tables, self.work, Q, centre, self.query.stepsizes(steps), self.work.push, Q, True)
            # The rounding of the probabilities would leak mass, and subnormal numbers are slow.
            Q /= Q[:, -1].sum()
            Q[np.abs(Q) < SMALLEST_NORMAL] = 0
            done += len(steps)
            progress(done, self.query.marks[-1])
        return Centred(end, centre, Q)

    def increment(self, Q: Floats, centre: Floats, stepsizes: Floats, shift: Floats) -> Floats:
        out = np.empty_like(Q)
        _step(self.tables, self.work, Q, centre, stepsizes[None], shift, out, False)
        return out

    def errors(self, now: Centred) -> Floats:
        return self.query.errors(now.step, now.centre[:-1], now.covariance)


def by_stepping(query: Query, progress: Progress) -> list[Floats]:
    """The errors at the marks, up to the first that leaves float64."""
    stepper, curve = Stepper(query), []
    now = stepper.start
    for mark in query.marks:
        now = stepper.advance(now, mark, progress)
        if not np.isfinite(errors := stepper.errors(now)).all():
            break
        curve.append(errors)
    return curve
