"""What every route is asked for: the errors of a formulation at some steps of a schedule."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.moments.formulation import Formulation
from algorithms.moments.transitions import Transitions
from algorithms.stepsizes import Blockwise, Schedule


class Segment(NamedTuple):
    """Steps over which the stepsizes are constant, or decay smoothly from `alpha` and `beta` at step 0."""

    start: int
    length: int
    alpha: float
    beta: float
    summing: bool


def segments(schedule: Schedule, steps: int, average_from: int | None) -> list[Segment]:
    """The run, cut where a block ends and where the averaging begins."""
    if not isinstance(schedule, Blockwise):
        schedule = Blockwise((steps,), (schedule.alpha,), (schedule.beta,))
    switches, found = schedule.ends[:-1], []
    cuts = sorted({min(cut, steps) for cut in (0, *switches, average_from or 0, steps)})
    for start, end in pairwise(cuts):
        block = sum(switch <= start for switch in switches)
        summing = average_from is not None and start >= average_from
        found.append(Segment(start, end - start, schedule.alphas[block], schedule.betas[block], summing))
    return found


@dataclass(frozen=True, eq=False)
class Request:
    """The schedule is in the model's coordinates. A route answers with `errors` at each mark."""

    formulation: Formulation
    schedule: Schedule
    marks: list[int]
    average_from: int | None = None

    @property
    def transitions(self) -> Transitions:
        return self.formulation.transitions if self.average_from is None else self.formulation.with_sum

    @property
    def segments(self) -> list[Segment]:
        return segments(self.schedule, self.marks[-1], self.average_from)

    @property
    def travel(self) -> float:
        return sum(each.length * max(each.alpha, each.beta) for each in self.segments)

    def stepsizes(self, steps: Ints) -> Floats:
        """[step, block]"""
        summing = self.average_from is not None and steps >= self.average_from
        return self.transitions.per_block(*self.schedule.at(steps), summing)

    def continued(self, segment: Segment, step: int) -> Floats:
        """The stepsize of each block, as if the segment went on past its end."""
        schedule = self.schedule
        own = (
            (segment.alpha, segment.beta) if isinstance(schedule, Blockwise) else schedule.at(np.array(step))
        )
        return self.transitions.per_block(own[0], own[1], segment.summing)

    def summed(self, step: int) -> int:
        """How many iterates the average holds."""
        return 0 if self.average_from is None else max(0, step - self.average_from)

    def errors(self, step: int, mean: Floats, covariance: Floats) -> Floats:
        """[quantity, 2]: the squared bias and the variance, from the moments of e without its 1."""
        return self.formulation.errors(mean, covariance, self.summed(step))
