"""What a simulation gives, in the coordinates of the user's features."""

from dataclasses import dataclass, field

import numpy as np

from algorithms.base.arrays import Floats


@dataclass(frozen=True, eq=False)
class Curve:
    """One quantity at each of a simulation's steps.

    Attributes
    ----------
    mean : ndarray
        The mean over the runs.
    stderr : ndarray or None
        Its standard error, which one run leaves unknown.
    values : ndarray
        [step, run]: each run's own values, as for quantiles.
    """

    mean: Floats
    stderr: Floats | None
    values: Floats = field(repr=False)

    @classmethod
    def of(cls, values: Floats) -> "Curve":
        """From non-negative values, [step, run]."""
        runs = values.shape[1]
        # A power of two divides exactly, and keeps the squares of a diverging run finite.
        unit = np.ldexp(0.5, np.frexp(values.max(axis=1))[1])
        scaled = values / unit[:, None]
        stderr = scaled.std(axis=1, ddof=1) / np.sqrt(runs) * unit if runs > 1 else None
        return cls(scaled.mean(axis=1) * unit, stderr, values)


@dataclass(frozen=True, eq=False)
class SimulationResult:
    """What `simulate` returns.

    Attributes
    ----------
    steps : list of int
        The steps at which the curves were read.
    curves : dict of str to Curve
        One for each quantity.
    edge_share : float
        The share of runs that met a ball's edge: they were projected, or Greedy-GQ left the ball.
    projected_step_share : float
        The share of all updates that a projection followed.
    runs : int
        The number of runs.
    seconds : float
        The time without set-up and compilation. In a sweep it is the time of the whole sweep.
    diverged_at : int or None
        The first step at which some run overflowed. The curves then end before it, `edge_share` counts up
        to it, and there is no `theta`.
    theta : ndarray or None
        [run, feature]: the last iterate, the average if one was asked for, or Greedy-GQ's random output.
    overshoot : dict of str to float
        For each average that is estimated from a sample of the steps, the most by which a run's last
        estimate can exceed its largest term, as a factor. It is 1 under constant stepsizes.
    output_gradient : ndarray or None
        For Greedy-GQ, ‖∇J‖² at each run's random output, whether or not the run left the balls.
    """

    steps: list[int]
    curves: dict[str, Curve]
    edge_share: float
    projected_step_share: float
    runs: int
    seconds: float
    diverged_at: int | None
    theta: Floats | None
    overshoot: dict[str, float] = field(default_factory=dict)
    output_gradient: Floats | None = None
