"""The path that the march centres V on, and its grid of knots. Soundness never depends on this part."""

from bisect import bisect_right

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.certificate.dynamics import Dynamics, units_of
from algorithms.updates.run import Run

MOST_PANELS = 30  # of the rough grid, besides those that blocks need


class MeanPath:
    """The e that the mean field alone would give. It only guides the search."""

    def __init__(self, run: Run, dynamics: Dynamics) -> None:
        units, self.run, self.dynamics = units_of(run.system, run.model.scale), run, dynamics
        self.field = units[:, None] * run.system.mean_field * units
        self.switches = [switch for switch in run.schedule.switches if 0 < switch < run.steps]
        spaced = (min(round(t), run.steps) for t in np.geomspace(1, float(run.steps), 300).tolist())
        self.times, self.known = sorted({0, *self.switches, *spaced, run.steps}), {0: dynamics.first}
        self.points = np.array([self.at(t) for t in self.times])
        self.reach = np.linalg.norm(dynamics.balls @ self.points.T, axis=1).max(axis=1)  # of θ and of w
        self.travel = np.diff(np.array(self.times, dtype=float)) @ self.diagonal(*self.times[:-1])[:, 0]

    def diagonal(self, *steps: int) -> Floats:
        """That of D, at each step."""
        return self.dynamics.diagonal(np.transpose(self.run.schedule.at(np.array(steps, dtype=float))))

    def at(self, t: int) -> Floats:
        """Powers of the step are kept less the identity, so that small stepsizes do not cancel."""
        if t not in self.known:
            begin = self.times[bisect_right(self.times, t - 1) - 1]
            e, left, G = self.known[begin], t - begin, self.diagonal((begin + t - 1) // 2).T * self.field
            while left:
                e, left, G = e + G @ e if left % 2 else e, left // 2, 2 * G + G @ G
            self.known[t] = e
        return self.known[t]

    def grid(self, fineness: float) -> list[int]:
        """Within a panel the path, the stepsizes and ln t change little. A switch is a repeated knot."""
        times, path = self.times, self.points * self.dynamics.diagonal(np.array([1, 0.2]))
        moves = np.linalg.norm(np.diff(path, axis=0), axis=1)
        moves /= max(np.linalg.norm(path, axis=1).max(), moves.sum() / 3, 1e-300)
        changes = abs(np.diff(np.log(self.diagonal(*times) + 1e-300), axis=0)).max(axis=1)
        changes[[t in self.switches for t in times[1:]]] = 0
        ages = np.diff(np.log(np.array(times, dtype=float) + 30))
        costs = np.nan_to_num(np.max([7 * moves, 2.5 * changes, ages / max(1.5, ages.sum() / 8)], axis=0))
        knots, spent = [0], 0.0
        for t, cost in zip(times, costs * fineness * min(1, MOST_PANELS / costs.sum()), strict=False):
            if t and (spent + cost / 2 > 1 or t in self.switches):
                knots, spent = knots + [t] * (1 + (t in self.switches)), 0
            spent += cost
        return [*knots, self.run.steps]
