"""The errors by taking every step: for any schedule, at a cost in proportion to the steps."""

from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.progress import Progress, silent
from algorithms.moments import kernel
from algorithms.moments.cost import Size
from algorithms.moments.request import Request
from algorithms.moments.triangles import lower, symmetric

SECONDS_PER_CALL = 0.1  # compiled code cannot be interrupted, so it returns this often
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

    def __init__(self, request: Request) -> None:
        self.request, transitions = request, request.transitions
        self.tables, self.work = kernel.Tables.of(transitions), kernel.Workspace.of(transitions)
        self.size = Size.of(request.formulation.system, request.average_from is not None)
        Q = np.zeros((transitions.chain.n_states, self.work.kept.size))
        Q[:, -1] = transitions.chain.start
        self.start = Centred(0, np.append(transitions.first[:-1], 0), Q)

    def advance(self, now: Centred, end: int, progress: Progress = silent) -> Centred:
        """The moments at step `end`, about their mean. They are not finite if they have left float64."""
        done, centre, Q = now.step, now.centre.copy(), now.Q.copy()
        per_call = max(1, int(SECONDS_PER_CALL / self.size.seconds_per_step))
        while done < end and np.isfinite(centre).all():
            steps = np.arange(done, min(done + per_call, end))
            kernel.advance(self.tables, self.work, Q, centre, self.request.stepsizes(steps))
            # The rounding of the probabilities would leak mass, and subnormal numbers are slow.
            Q /= Q[:, -1].sum()
            Q[np.abs(Q) < SMALLEST_NORMAL] = 0
            done += len(steps)
            progress(done, self.request.marks[-1])
        return Centred(end, centre, Q)

    def increment(self, Q: Floats, centre: Floats, stepsizes: Floats, shift: Floats) -> Floats:
        out = np.empty_like(Q)
        kernel.increment(self.tables, self.work, Q, centre, stepsizes, shift, out)
        return out

    def errors(self, now: Centred) -> Floats:
        return self.request.errors(now.step, now.centre[:-1], now.covariance)


def by_stepping(request: Request, progress: Progress) -> list[Floats]:
    """The errors at the marks, up to the first that leaves float64."""
    stepper, curve = Stepper(request), []
    now = stepper.start
    for mark in request.marks:
        now = stepper.advance(now, mark, progress)
        if not np.isfinite(errors := stepper.errors(now)).all():
            break
        curve.append(errors)
    return curve
