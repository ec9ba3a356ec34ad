"""What a simulation gives, in the coordinates of the user's features."""

from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats


@dataclass(frozen=True, eq=False)
class Curve:
    """A mean over runs at each of a simulation's steps. One run leaves the standard error unknown."""

    mean: Floats
    stderr: Floats | None

    @classmethod
    def of(cls, values: Floats) -> "Curve":
        """From non-negative values, [step, run]."""
        runs = values.shape[1]
        # A power of two divides exactly, and keeps the squares of a diverging run finite.
        unit = np.ldexp(0.5, np.frexp(values.max(axis=1))[1])
        scaled = values / unit[:, None]
        stderr = scaled.std(axis=1, ddof=1) / np.sqrt(runs) * unit if runs > 1 else None
        return cls(scaled.mean(axis=1) * unit, stderr)


@dataclass(frozen=True, eq=False)
class Simulation:
    """`curves` have one entry for each of `steps`.

    `edge_share` is the share of runs that met a ball's edge: TDC projected them, or Greedy-GQ left the ball.
    `projected_step_share` is the share of all updates that a projection followed.
    `theta` is [run, feature]: the algorithm's output.
    `seconds` leaves out set-up and compilation. In a sweep it is the time of the whole sweep.

    `diverged_at` is the first step at which some run overflowed. The curves then end before it, `edge_share`
    counts up to it, and there is no `theta`.
    """

    steps: list[int]
    curves: dict[str, Curve]
    edge_share: float
    projected_step_share: float
    runs: int
    seconds: float
    diverged_at: int | None
    theta: Floats | None
