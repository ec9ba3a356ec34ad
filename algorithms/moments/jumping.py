"""The errors by long jumps: for any schedule, at a cost that grows as the logarithm of the steps.

Once the chain has mixed, Q_t is smooth in t. A jump passes a polynomial through the last five points and a
new one, and demands that it obey Q_(t+1) = L_t·Q_t there: one shifted solve, as in the backward differences
for stiff differential equations. The gap between that solution and the extrapolation of the last six points
estimates the jump's error, and sets the next jump's length. Where jumps would be short, every step is taken.

On a periodic chain Q_t(s) is smooth only along the steps at which s has its turn. The runs that share a phase
are then followed apart from the others, as the smooth function through those steps. It obeys the same law.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

import numpy as np
from scipy.linalg import blas

from algorithms.base.arrays import Floats
from algorithms.base.errors import LimitError
from algorithms.base.progress import Progress, silent
from algorithms.moments import cost
from algorithms.moments.cost import instead
from algorithms.moments.formulation import Query
from algorithms.moments.matrix import phases
from algorithms.moments.solver import Gmres, NotConvergedError, TwoLevel, schur_form
from algorithms.moments.stepping import Centred, Stepper
from algorithms.stepsizes import Segment

ORDER = 5
GAP_PER_ERROR = 13.7  # 6·(1 + 1/2 + … + 1/5), for even jumps
ALLOWANCE, VAST_ALLOWANCE = 1e-6, 8e-6
ROUGH_ALLOWANCE = 0.1
GAP_SHARE = 0.1  # of the allowance that is left, for the gap that a jump aims at
CARRIED_SHARE = 1 / 3  # of a gap. Later jumps inherit 1/6 of it, which is doubled to be safe
GROWTH = 1.15  # faster growth makes the differences unstable
SHORTEST = 8  # a shorter jump costs more than its steps
REDUCTION = 1e-2  # of the guess's residual, since extrapolation magnifies what a solve leaves

History = Sequence[Centred]


def by_jumping(query: Query, progress: Progress) -> tuple[list[Floats], float]:
    """The errors at the marks, up to the first that leaves float64, and their estimated relative error."""
    size = cost.Size.of(query.formulation.system, query.run.average_from is not None)
    allowance = VAST_ALLOWANCE if size.is_vast(query.marks[-1]) else ALLOWANCE
    jumper = _Jumper(query, ROUGH_ALLOWANCE if query.is_rough else allowance, progress)
    curve = jumper.curve()
    if jumper.inherited > min(2 * allowance, 1e-5) and not query.is_rough:  # it is twice the likely error
        jumper = _Jumper(query, allowance * max(allowance / jumper.inherited / 2, 1e-2), silent)
        curve = jumper.curve()
    progress(1000, 1000)
    return curve, max(jumper.error, jumper.inherited)


class _Jumper:
    """`error` is the sum of the jumps' relative errors.

    That misses what an earlier error does where a quantity later dips. So the gaps in the mean and in the
    covariance are carried forward by the mean field, and `inherited` is their largest relative effect.
    """

    def __init__(self, query: Query, allowance: float, progress: Progress) -> None:
        self.query, self.progress, self.stepper = query, progress, Stepper(query)
        self.chain, self.segments = query.transitions.chain, query.segments
        self.phase, self.marks = phases(self.chain), deque(query.marks)
        self.error, self.seconds, self.shortest = 0.0, 0.0, SHORTEST
        self.allowance, self.inherited, n = allowance, 0.0, query.transitions.size - 1
        self.carried: tuple[Floats, Floats] = np.zeros(n), np.zeros((n, n))
        self.reduction = REDUCTION
        self.gmres = Gmres(self.stepper.start.Q.size)
        self.forms: dict[bytes, tuple[Floats, Floats]] = {}

    def curve(self) -> list[Floats]:
        errors = map(self.stepper.errors, self._at_marks())
        return list(takewhile(lambda each: np.isfinite(each).all(), errors))

    def _at_marks(self) -> Iterator[Centred]:
        self.now = self.stepper.start
        if self.marks[0] == 0:
            yield self.stepper.advance(self.now, self.marks.popleft())
        for segment in self.segments:
            end, self.shortest = segment.start + segment.length, SHORTEST
            while self.now.step < end and self.now.finite:
                history: deque[Centred] = deque([self.now], ORDER + 1)
                yield from self._step(history, end)
                if self.now.step < end and self.now.finite:
                    yield from self._jump(history, segment)
                    self.shortest *= 2  # if jumps were given up, as on a nearly periodic chain

    def _step(self, history: deque[Centred], end: int) -> Iterator[Centred]:
        """Take every step until the end, or until the history is smooth enough for a jump."""
        period, length = self.chain.period, 1.0
        while self.now.step < end and self.now.finite:
            began, stop = self.now.step, min(self.now.step + period * math.ceil(length / period), end)
            while self.marks and self.marks[0] <= stop:
                self.now = self.stepper.advance(self.now, self.marks.popleft())
                yield self.now
            self.now = self.stepper.advance(self.now, stop)
            self._spend((stop - began) * self.stepper.size.seconds_per_step)
            gap = self._gap(_interpolated(history, stop), self.now) if len(history) > ORDER else math.inf
            history.append(self.now)
            # Runs that are still in transient states have no phase yet.
            has_phases = period == 1 or self.now.Q[self.phase < 0, -1].sum() < 1e-20
            if stop - began >= self.shortest and gap < self._allowed_gap and has_phases:
                return
            # The spacing costs nothing here, so it never falls below what a jump needs.
            length = min(length * GROWTH**2, self.shortest * (1 + stop % 7 / 50))

    def _jump(self, history: History, segment: Segment) -> Iterator[Centred]:
        """Jump until the end, or until the jumps are too short."""
        tracks, began, end = self._tracks(history), self.now.step, segment.start + segment.length
        self.gmres.gains.clear()
        step, length = began, float(began - history[-2].step)
        while step < end and length >= self.shortest / 2:
            # The last two jumps share what is left, since a sudden short one would be ill conditioned.
            stop = end if end - step <= length else step + round(min(length, (end - step) / 2))
            stepsizes = self.query.continued(segment, stop)
            try:
                landings = [self._land(track, stop, stepsizes) for track in tracks.values()]
                gap = max(gap for _, gap in landings)
            except NotConvergedError:
                gap = math.inf
            allowed = self._allowed_gap
            length = (stop - step) * float(np.clip(0.93 * (allowed / (gap + 1e-300)) ** (1 / 6), 0.5, GROWTH))
            # A gap that leaps up is mostly what earlier solves left, so the next ones go further.
            self.reduction = float(
                np.clip(self.reduction * (0.1 if gap > 1.5 * allowed else 1.05), 1e-5, REDUCTION)
            )
            if gap <= 3 * allowed:
                step, self.error = stop, self.error + gap / GAP_PER_ERROR
                likeliest = int(np.argmax([share for _, share in tracks]))
                guess = _interpolated(list(tracks.values())[likeliest], stop)
                self._carry(guess, landings[likeliest][0], stop - self.now.step, stepsizes)
                for track, (landing, _) in zip(tracks.values(), landings, strict=True):
                    track.append(landing)
                while self.marks and self.marks[0] <= stop:
                    yield (at_mark := self._joined(tracks, self.marks.popleft()))
                    self._inherit(at_mark)
                self.now = self.now._replace(step=step)
            self._spend(len(tracks) * 5 * self.stepper.size.seconds_per_iteration + 1e-3)
        if step > began:
            self.now = self._joined(tracks, step)

    def _land(self, track: History, step: int, stepsizes: Floats) -> tuple[Centred, float]:
        """The moments at `step`, and their gap from the extrapolation."""
        guess, past = _interpolated(track, step), list(track)[-ORDER:]
        weights = _lagrange([each.step for each in past] + [step], step + 1)[:-1]
        shift = math.expm1(sum(math.log1p(1 / (step - each.step)) for each in past))
        moving = weights @ np.array([each.centre - guess.centre for each in past])
        variances = np.append(np.abs(np.diag(guess.covariance)), 1)
        variances[:-1] += 1e-20 * guess.centre[:-1] ** 2
        Q = self.gmres.solve(
            partial(self.stepper.increment, centre=guess.centre, stepsizes=stepsizes, shift=moving),
            TwoLevel(self.chain, self._form(stepsizes), shift, adjoint=False),
            _combination(-weights, past),
            guess.Q,
            np.sqrt(np.where(variances > 1e-290, variances, variances[:-1].max() + 1e-290)),
            tolerance=max(1e-2 * self.reduction * self._allowed_gap, 1e-16),
            reduction=self.reduction,
        )
        landing = guess._replace(Q=Q).about_mean()
        return landing, max(self._gap(guess, landing), self._gap_in_a_phase(guess, landing))

    def _gap_in_a_phase(self, guess: Centred, found: Centred) -> float:
        """An error can be much smaller at one step of the cycle than over the whole of it."""
        gap = 0.0
        for phase in range(self.chain.period if self.chain.period > 1 else 0):
            parts = (each._replace(Q=each.Q[self.phase == phase]).about_mean() for each in (guess, found))
            guessed, values = (self.stepper.errors(part).sum(axis=1) for part in parts)
            gap = max(gap, np.max(np.abs(guessed - values) / (values + self.query.formulation.floors)))
        return gap

    def _carry(self, guess: Centred, found: Centred, length: int, stepsizes: Floats) -> None:
        transitions, (mean, covariance) = self.query.transitions, self.carried
        field = (transitions.per_entry(stepsizes)[:, None] * transitions.mean_field)[:-1, :-1]
        onward = np.linalg.inv(np.eye(len(field)) - length * field)
        self.carried = (
            onward @ mean + CARRIED_SHARE * (found.centre - guess.centre)[:-1],
            onward @ covariance @ onward.T + CARRIED_SHARE * (found.covariance - guess.covariance),
        )

    def _inherit(self, now: Centred) -> None:
        errors, (mean, covariance) = self.stepper.errors(now), self.carried
        moved = self.query.errors(now.step, now.centre[:-1] + mean, now.covariance + covariance)
        sizes = np.maximum(errors.sum(axis=1), self.query.formulation.floors)
        self.inherited = max(self.inherited, np.max(np.abs(moved - errors).sum(axis=1) / sizes))

    def _form(self, stepsizes: Floats) -> tuple[Floats, Floats]:
        if (key := stepsizes.tobytes()) not in self.forms:
            transitions = self.query.transitions
            drift = transitions.per_entry(stepsizes)[:, None] * transitions.mean_field
            drift[:, -1] = 0  # the centre moves with the mean
            self.forms = {key: schur_form(drift)}
        return self.forms[key]

    @property
    def _allowed_gap(self) -> float:
        return GAP_SHARE * max(self.allowance - self.error, 0.02 * self.allowance)

    def _gap(self, guess: Centred, found: Centred) -> float:
        """The largest relative gap: in the law of the state, and in each quantity's two parts."""
        formulation, covariance = self.query.formulation, found.covariance
        gaps, missed = [np.abs(found.Q[:, -1] - guess.Q[:, -1]).sum()], covariance - guess.covariance
        for summed in {0, self.query.summed(found.step)}:
            readouts = formulation.readouts(len(found.centre), summed)
            for M, floor in zip(readouts, formulation.floors, strict=True):
                bias, M = np.linalg.norm(M @ found.centre + M[:, -1]), M[:, :-1]
                variance = abs(np.vdot(M @ covariance, M)) + floor
                moved = np.linalg.norm(M @ (found.centre - guess.centre)[:-1])
                gaps.append(moved * (2 * bias + moved) / (bias**2 + variance))
                gaps.append(np.linalg.norm(M @ missed @ M.T / (variance + 1e-14 * bias**2)))
        return float(np.nan_to_num(np.max(gaps), nan=np.inf))

    def _tracks(self, history: History) -> dict[tuple[int, float], deque[Centred]]:
        """The smooth histories, by their runs' phase at step 0 and their probability."""
        period, last, tracks = self.chain.period, history[-1], {}
        if period == 1:
            return {(0, 1.0): deque(history, ORDER + 1)}
        for phase in range(period):
            if (share := last.Q[self.phase == phase, -1].sum()) > 0:
                turn = [
                    each._replace(Q=each.Q * (self.phase == phase)[:, None]).about_mean() for each in history
                ]
                turns = [turn]
                for _ in range(period - 1):
                    turns.append([self.stepper.advance(each, each.step + 1) for each in turns[-1]])
                smooth = [_mixture([_interpolated(turn, each.step) for turn in turns]) for each in history]
                tracks[(phase - last.step) % period, share] = deque(smooth, ORDER + 1)
        return tracks

    def _joined(self, tracks: dict[tuple[int, float], deque[Centred]], step: int) -> Centred:
        """The true moments at a step within the last jump."""
        period, parts = self.chain.period, []
        for (phase, share), track in tracks.items():
            smooth = _interpolated(track, step)
            has_turn = (self.phase == (phase + step) % period) | (period == 1)
            parts.append(smooth._replace(Q=smooth.Q * (share * has_turn[:, None])))
        return _mixture(parts)

    def _spend(self, seconds: float) -> None:
        self.seconds += seconds
        if self.seconds > 2 * cost.MAX_SECONDS:
            raise LimitError(
                f"The exact error has reached only step {self.now.step:,} in twice the time allowed: it "
                f"oscillates, grows or mixes too slowly for long jumps. Ask for fewer steps."
                f"{instead(self.query.run.steps)}"
            )
        done = sum(
            math.log1p(min(max(self.now.step - each.start, 0), each.length) / 100) for each in self.segments
        )
        self.progress(int(999 * done / sum(math.log1p(each.length / 100) for each in self.segments)), 1000)


def _lagrange(nodes: list[int], step: int) -> Floats:
    """The weights of the values at the nodes, in their polynomial's value at `step`."""
    return np.array([math.prod((step - b) / (a - b) for b in nodes if b != a) for a in nodes])


def _combination(weights: Floats, history: History) -> Floats:
    total = np.zeros(history[0].Q.size)
    for weight, each in zip(weights, history, strict=True):
        total = blas.daxpy(each.Q.ravel(), total, a=weight)
    return total.reshape(history[0].Q.shape)


def _interpolated(history: History, step: int) -> Centred:
    weights, last = _lagrange([each.step for each in history], step), history[-1].centre
    centre = last + weights @ np.array([each.centre - last for each in history])
    return Centred(step, centre, _combination(weights, history))


def _mixture(parts: History) -> Centred:
    """The sum of the parts, scaled to a probability of 1."""
    first, *rest = parts
    return first._replace(Q=sum((part.about(first.centre).Q for part in rest), first.Q)).about_mean()
