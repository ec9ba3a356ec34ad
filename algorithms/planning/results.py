"""What a search for stepsizes gives, in the coordinates of the user's features."""

from dataclasses import dataclass, field

from algorithms.base.arrays import Floats


@dataclass(frozen=True, eq=False)
class PracticalPlan:
    """The goal is met at every step read from `steps` to `checked_to`, which is twice as far or more.

    `error` is its mean at `steps`, or its quantile if a confidence was asked for. With the `method` "exact"
    it is exact, and `limit` is where it ends, if that is known. With "simulated" it comes from `runs` fresh
    runs, and it is `upper_bound` that is below the goal. `curve` and `upper_curve` are the two at `marks`.
    `candidates` counts the stepsizes that a search by simulation tried.

    Without a plan `steps` is None and `reason` says why. `floor` is then a value that cannot be passed, if
    one is known. `closest` has the `steps`, `alpha`, `beta` and `error` at which the search gave up.
    """

    steps: int | None = None
    alpha: float | None = None
    beta: float | None = None
    error: float | None = None
    method: str = "simulated"
    upper_bound: float | None = None
    runs: int | None = None
    checked_to: int | None = None
    limit: float | None = None
    candidates: int = 0
    reason: str | None = None
    floor: float | None = None
    closest: dict[str, float | None] | None = None
    marks: list[int] = field(default_factory=list, repr=False)
    curve: Floats | None = field(default=None, repr=False)
    upper_curve: Floats | None = field(default=None, repr=False)
