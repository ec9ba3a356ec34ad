"""The errors by taking every step: for any schedule, at a cost in proportion to the steps."""

from functools import partial
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.progress import Progress, silent
from algorithms.base.threads import count_threads, shared
from algorithms.moments import kernel
from algorithms.moments.cost import Size
from algorithms.moments.formulation import Query
from algorithms.moments.layout import StepTables, Workspace
from algorithms.moments.triangles import lower, symmetric

SECONDS_PER_CALL = 0.1  # compiled code cannot be interrupted, so it returns this often
SECONDS_PER_PART = 3e-4  # a shorter part of a step is not worth a thread
SMALLEST_NORMAL = np.finfo(float).tiny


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
        self.size = Size.of(query.formulation.system, query.run.average_from is not None)
        parts = int(self.size.seconds_per_step / SECONDS_PER_PART)
        parts = min(parts, count_threads()) if parts > 1 else 1
        self.tables = StepTables.of(transitions, parts)
        groups = len(self.tables.groups) - 1
        self.works = Workspace.several(transitions, groups if parts > 1 else 1)
        Q = np.zeros((transitions.chain.n_states, self.works[0].kept.size))
        Q[:, -1] = transitions.chain.start
        self.start = Centred(0, np.append(transitions.first[:-1], 0), Q)

    def advance(self, now: Centred, end: int, progress: Progress = silent) -> Centred:
        """The moments at step `end`, about their mean. They are not finite if they have left float64."""
        done, centre, Q = now.step, now.centre.copy(), now.Q.copy()
        per_call = max(1, int(SECONDS_PER_CALL / self.size.seconds_per_step))
        while done < end and np.isfinite(centre).all():
            steps = np.arange(done, min(done + per_call, end))
            self._steps(Q, centre, self.query.stepsizes(steps), 0 * centre, Q, whole=True)
            # The rounding of the probabilities would leak mass, and subnormal numbers are slow.
            Q /= Q[:, -1].sum()
            Q[np.abs(Q) < SMALLEST_NORMAL] = 0
            done += len(steps)
            progress(done, self.query.marks[-1])
        return Centred(end, centre, Q)

    def increment(self, Q: Floats, centre: Floats, stepsizes: Floats, shift: Floats) -> Floats:
        out = np.empty_like(Q)
        self._steps(Q, centre, stepsizes[None], shift, out, whole=False)
        return out

    def _steps(
        self, Q: Floats, centre: Floats, stepsizes: Floats, shift: Floats, out: Floats, whole: bool
    ) -> None:
        def take(rows: Floats, phases: int, group: int, count: int = 1) -> None:
            work, groups = self.works[group], (group, group + count)
            kernel.step(self.tables, work, Q, centre, rows, shift, out, whole, phases, groups)

        if len(self.works) == 1:
            return take(
                stepsizes, kernel.GATHER | kernel.RESTART | kernel.COLLECT, 0, len(self.tables.groups) - 1
            )
        for row in stepsizes[:, None]:
            shared(partial(take, row, kernel.GATHER), range(len(self.works)))
            take(row, kernel.RESTART, 0)
            shared(partial(take, row, kernel.COLLECT), range(len(self.works)))
        return None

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
