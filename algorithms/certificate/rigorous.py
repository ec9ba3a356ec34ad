"""A certificate's bound once more, in ball arithmetic: the check, (S), the exact error and f_max.

The exact error comes from the second moments X_s = E[eeᵀ; the state is s], which a step maps to the sum of
p_o·H_o·X_s·H_oᵀ over the transitions into each state. Steps are taken one by one, or by squaring that map
where the stepsizes are constant. For an average, e also holds the sum of the iterates. Radii can grow at each
step even where the moments shrink, so an enclosure that gets too wide is begun again with more bits.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import LimitError
from algorithms.base.limits import require_at_most
from algorithms.base.progress import Progress, silent
from algorithms.certificate.dynamics import Dynamics, Numbers
from algorithms.certificate.enclosure import Enclosure
from algorithms.certificate.tables import EnclosedProblem
from algorithms.certificate.verify import Certificate, Rejected, verify
from algorithms.stepsizes import Schedule
from algorithms.updates.run import Run

from flint import arb, arb_mat, ctx  # isort: skip (`enclosure` has said how to get it, if it is missing)

PRECISIONS = {128: 1, 512: 3, 2048: 15}  # bits, and about how many times as long they take
MAX_STATES, MAX_ENTRIES = 200, 100_000  # the entries are those of the transitions' matrices
MAX_SECONDS = 600  # for the exact error at one precision, by the formulas in `_stretches`
FEW = 64  # products with a vector, which are cheaper than squaring again


class Confirmed(NamedTuple):
    """At each mark, the exact error is between `low` and `high`, and the projected one is at most `curve`."""

    low: Floats
    high: Floats
    curve: Floats
    q: float


def require_enclosable(run: Run[Any], quantity: str) -> None:
    """Raises `InputError` for what ball arithmetic cannot do, before any long work."""
    require_at_most(run.system.chain.n_states, MAX_STATES, "states for `rigorous`")
    entries = _transitions(run) * run.system.size**2
    require_at_most(entries, MAX_ENTRIES, "numbers for `rigorous` (transitions·n², for n − 1 weights)")
    if sum(min(seconds) for _, seconds in _stretches(run, quantity)) > MAX_SECONDS:
        raise LimitError(
            f"`rigorous` would take more than {MAX_SECONDS // 60} minutes to enclose the exact error, which "
            "is the limit. Take fewer steps."
        )
    _ = EnclosedProblem(run.model).F


def confirm(
    run: Run[Any], quantity: str, offered: Certificate, widths: dict[int, float], progress: Progress = silent
) -> Confirmed | None:
    """For the run's radii. None if the exact error cannot be enclosed within `widths`, which are by mark."""
    radii = np.array(run.radii[: run.system.blocks], dtype=float)
    offered = offered._replace(radii=np.minimum(offered.radii, radii))  # (B) then holds for the run's too
    seconds = sum(min(seconds) for _, seconds in _stretches(run, quantity))
    for bits in (bits for bits, times in PRECISIONS.items() if times * seconds <= MAX_SECONDS):
        with ctx.workprec(bits):
            problem = EnclosedProblem(run.model)
            Q, errors = problem.form(quantity), list[arb]()
            for mark, error in _errors(run, quantity, problem, Q, list(widths)):
                progress(mark, max(run.steps, 1))
                if not (error.is_finite() and 2 * error.rad() <= widths[mark]):
                    break
                errors.append(error)
            else:
                q, exact = exit_probability(run, problem.dynamics, offered), Enclosure(errors)
                curve = exact + _f_max(Q, radii) * q
                return Confirmed(np.maximum(-(-exact).upper, 0), exact.upper, curve.upper, q)
    return None


def enclosed_error(run: Run[Any], quantity: str) -> float:
    """A number that the last error without projection is proved not to be below."""
    require_enclosable(run, quantity)
    with ctx.workprec(512):
        problem = EnclosedProblem(run.model)
        [(_, error)] = _errors(run, quantity, problem, problem.form(quantity), [run.steps])
        return float(np.nan_to_num(-(-Enclosure([error])).upper[0]))


def exit_probability(run: Run, dynamics: Dynamics, offered: Certificate) -> float:
    """By `verify`, with (S) tested too. A transition takes the L and δ of the merged one most like it."""
    merged, alike = Dynamics.of(run.system, run.model.scale).in_floats, []
    matrices = merged.U @ merged.V.mT
    for source, target, F in zip(dynamics.source, dynamics.target, dynamics.U.upper, strict=True):
        same_way = np.flatnonzero((merged.source == source) & (merged.target == target))
        alike.append(same_way[abs(matrices[same_way] - F).max(axis=(1, 2)).argmin()])
    certificate = offered._replace(L=offered.L[:, :, alike], delta=offered.delta[:, :, alike])
    q = float(np.sum(Enclosure(verify(dynamics, run.schedule, max(run.steps, 1), certificate))).upper)
    if not all(_lines_hold(run.schedule, *each) for each in pairwise(sorted(set(map(int, offered.knots))))):
        raise Rejected("The certificate fails on (S).")
    if not q < 1:
        raise Rejected("The certificate fails on q < 1.")
    return q


def _f_max(Q: Numbers, radii: Floats) -> arb:
    """The root of uᵀQu is a seminorm, so it is at most the sum of those of θ, w and 1."""
    blocks = np.split(np.arange(Q.shape[0] - 1), len(radii))
    gains = zip((Q[block][:, block].norm().sqrt() for block in blocks), radii, strict=True)
    return (Q[-1:, -1:].norm().sqrt() + sum(gain * R for gain, R in gains if not gain.is_zero())) ** 2


def _lines_hold(schedule: Schedule, begin: int, end: int) -> bool:
    """(S): the lines are the corners of a box that holds the stepsizes. If those are level, ends suffice."""
    lines = schedule.lines(begin, end)
    box = np.array([lines.min(axis=0), lines.max(axis=0)])
    corners = (np.column_stack(each) for each in product(box[..., 0], box[..., 1]))
    ends = [t for switch in schedule.switches if begin < switch < end for t in (switch - 1, switch)]
    steps = range(begin, end) if schedule.decays else [begin, *ends, end - 1]
    along = Enclosure([arb(t - begin) / max(end - 1 - begin, 1) for t in steps])[:, None]
    low, high = ((first + along * (Enclosure(last) - first)).entries for first, last in box)
    sizes = np.array([_stepsizes(schedule, t) for t in steps])
    has_corners = all((lines == corner).all(axis=(1, 2)).any() for corner in corners)
    return has_corners and bool(((low <= sizes) & (sizes <= high)).all())


def _stepsizes(schedule: Any, t: int) -> tuple[arb, arb]:
    if schedule.decays:
        return schedule.at(arb(t))
    segment = schedule.segments(t + 1)[-1]
    return arb(segment.alpha), arb(segment.beta)


def _errors(
    run: Run, quantity: str, problem: EnclosedProblem, Q: Numbers, marks: Sequence[int]
) -> Iterator[tuple[int, arb]]:
    """The mean of the quantity without projection, at each mark."""
    n, d, since = run.system.size, run.system.dimension, _average_from(run, quantity)
    moments = _SecondMoments(problem.dynamics, summed=d * (since < run.steps))

    def read(t: int) -> tuple[int, arb]:
        to_e: Numbers = np.eye(n, moments.size)
        if t > since:
            to_e = np.concatenate([np.eye(d, moments.size, n) / Enclosure.rounded(t - since), to_e[d:]])
        to_u = Enclosure(problem.shift) @ to_e
        return t, ((to_u.mT @ Q @ to_u).matrix() * sum(moments.X[1:], moments.X[0])).trace()

    yield from [read(0)] * (0 in marks)
    for (begin, end), (stepping, squaring) in _stretches(run, quantity):
        stops, is_summing = sorted({end, *(t for t in marks if begin < t < end)}), int(begin >= since)
        if squaring < stepping:
            states = moments.jump((*_stepsizes(run.schedule, begin), is_summing), [t - begin for t in stops])
        else:
            spans = (range(*span) for span in pairwise([begin, *stops]))
            states = (moments.walk((*_stepsizes(run.schedule, t), is_summing) for t in ts) for ts in spans)
        for t, X in zip(stops, states, strict=True):
            moments.X = X
            yield from [read(t)] * (t in marks)


class _SecondMoments:
    """The last `summed` entries of e add up θ, as an update would whose stepsize is a third one, 0 or 1."""

    def __init__(self, dynamics: Dynamics, summed: int) -> None:
        n = dynamics.rows.shape[1]
        self.size, wider = n + summed, np.eye(n + summed, n)
        self.which = [*dynamics.rows.argmax(axis=0).tolist(), *[2] * summed]  # each entry's stepsize
        F, first = wider @ dynamics.U @ wider.T + np.eye(self.size, k=-n), wider @ dynamics.first
        ways = zip(dynamics.source, dynamics.target, dynamics.probability.entries, strict=True)
        self.moves = [(*way, F[o].matrix()) for o, way in enumerate(ways)]
        self.X = [(first[:, None] * first).matrix() * chance for chance in dynamics.start.entries]
        self.identity = Enclosure(np.eye(self.size)).matrix()

    def walk(self, stepsizes: Iterable[Sequence[Any]]) -> list[arb_mat]:
        """The moments after these steps."""
        X = self.X
        for sizes in stepsizes:
            before, X = X, [0 * self.identity] * len(X)
            for source, target, chance, H in self._moves(sizes):
                X[target] = X[target] + H * chance * before[source] * H.transpose()
        return X

    def jump(self, sizes: Sequence[Any], counts: list[int]) -> Iterator[list[arb_mat]]:
        """Those after each of these numbers of equal steps. The map acts on their lower triangles."""
        (i, j), place = np.tril_indices(self.size), np.zeros((self.size, self.size), dtype=int)
        place[i, j] = place[j, i] = np.arange(len(i))
        blocks = np.full((len(self.X), len(i)) * 2, arb(0))
        for source, target, chance, H in self._moves(sizes):
            left, right = np.array((H * chance).tolist())[i], np.array(H.tolist())[j]
            blocks[target, :, source] += left[:, i] * right[:, j] + left[:, j] * right[:, i] * (1 * (i != j))
        power = arb_mat(blocks.reshape(len(self.X) * len(i), -1).tolist())
        vectors = [arb_mat([[X[r, c]] for X in self.X for r, c in zip(i, j, strict=True)])] * len(counts)
        while any(counts):
            is_squared = max(counts) > FEW
            for k in np.flatnonzero([count % 2 if is_squared else count > 0 for count in counts]):
                vectors[k], counts[k] = power * vectors[k], counts[k] - 1
            if is_squared:
                power, counts = power * power, [count // 2 for count in counts]
        for vector in vectors:
            yield [arb_mat(each[place].tolist()) for each in np.array(vector.entries()).reshape(-1, len(i))]

    def _moves(self, sizes: Sequence[Any]) -> list[tuple[int, int, arb, arb_mat]]:
        D = arb_mat(self.size, self.size)
        for entry, which in enumerate(self.which):
            D[entry, entry] = sizes[which]
        return [(source, target, chance, self.identity + D * F) for source, target, chance, F in self.moves]


def _average_from(run: Run, quantity: str) -> int:
    """The end of the run, if nothing is averaged. The tracking error is always that of the last iterates."""
    return run.steps if run.average_from is None or quantity == "tracking" else run.average_from


def _transitions(run: Run) -> int:
    chain = run.system.chain.process
    return int(np.where(chain.terminated, np.count_nonzero(chain.start), 1).sum())


def _stretches(run: Run, quantity: str) -> Iterator[tuple[tuple[int, int], tuple[float, float]]]:
    """The run, cut where the stepsizes jump and where averaging begins, with the seconds of the two routes.

    Those are for stepping and for squaring, at 128 bits on a core of a recent x86 server. No clock is read.
    """
    since = _average_from(run, quantity)
    n = run.system.size + run.system.dimension * (since < run.steps)
    step, segments = 1e-5 + _transitions(run) * (4e-6 + 3e-8 * n**3), run.schedule.segments(run.steps)
    moments = run.system.chain.process.n_states * n * (n + 1) / 2
    for begin, end in pairwise(sorted({since, run.steps, *(each.start for each in segments)})):
        squaring = 4e-9 * moments**3 * ((end - begin) // FEW).bit_length() + 1e-5 * moments**2
        yield (begin, end), (step * min(end - begin, 1e100), np.inf if run.schedule.decays else squaring)
