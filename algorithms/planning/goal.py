"""What a plan must reach, and what a sample of runs says of it. Samples are [step, run].

Of n independent runs, the number below the p-quantile is binomial. So the k-th smallest run is above that
quantile with probability P(Binomial(n, p) < k), whatever the law of the error. The mean has no such bound.
It takes Student's, with the first Cornish–Fisher term for the skewness, which is large in a squared error.
That term is doubled, since a sample whose mean is too low has missed the tail that shows the skewness.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError

CERTAINTY = 0.95  # with which a simulation confirms a plan
LARGEST_SHARE = 0.999


@dataclass(frozen=True)
class Goal:
    """The mean of a quantity, or else that `share` of the runs, must be at or below the level."""

    quantity: str
    level: float
    share: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.level < math.inf:
            raise InputError(f"error must be positive and finite, but is {self.level}.")
        if self.share is not None and not 0 < self.share <= LARGEST_SHARE:
            raise InputError(f"confidence must be above 0 and at most {LARGEST_SHARE}, not {self.share}.")

    def runs(self, for_a_mean: int, in_the_tail: int) -> int:
        """A quantile also needs so many runs to lie above it."""
        return max(for_a_mean, math.ceil(in_the_tail / (1 - self.share)) if self.share else 0)

    def estimate(self, values: Floats) -> Floats:
        return values.mean(axis=1) if self.share is None else quantile(values, self.share)

    def upper_bound(self, values: Floats, risk: float) -> Floats:
        """At each step, it is below the truth with probability `risk` at most."""
        runs = values.shape[1]
        if self.share is not None:
            rank = confident_rank(runs, self.share, risk)
            return np.sort(values)[:, rank - 1] if rank <= runs else np.full(len(values), np.inf)
        mean, t = values.mean(axis=1), special.stdtrit(runs - 1, 1 - risk)
        spread = values.std(axis=1, ddof=1)
        skewness = np.mean(((values.T - mean) / np.where(spread > 0, spread, 1)) ** 3, axis=0).clip(min=0)
        return mean + (t + skewness * (2 * t**2 + 1) / (3 * runs**0.5)) * spread / runs**0.5

    def expected_bound(self, values: Floats, runs: int) -> Floats:
        """Roughly what `upper_bound` will be on another sample, of so many runs."""
        if self.share is None:
            return values.mean(axis=1) + 2 * values.std(axis=1) / runs**0.5
        return quantile(values, min(1, self.share + 2 * math.sqrt(self.share * (1 - self.share) / runs)))

    def first_for_good(self, curve: Floats) -> int:
        """The index from which a curve is at or below the level. It is past the end if that is above."""
        return int(np.flatnonzero(~(curve <= self.level)).max(initial=-1)) + 1

    def crossing(self, steps: Sequence[int], curve: Floats) -> float:
        """Where it comes down for good, between two of its steps, or inf."""
        after = self.first_for_good(curve)
        if after in (0, len(curve)):
            return math.inf if after else steps[0]
        share = (curve[after - 1] - self.level) / (curve[after - 1] - curve[after])
        return float(steps[after - 1] + share * (steps[after] - steps[after - 1]))


def quantile(values: Floats, share: float) -> Floats:
    """At each step, the least value that this share of the runs do not exceed."""
    return np.quantile(values, share, axis=1, method="inverted_cdf") if len(values) else np.zeros(0)


def confident_rank(runs: int, share: float, risk: float) -> int:
    """The least k for which the k-th smallest run is below the quantile with probability `risk` at most.

    It is `runs` + 1 if they are too few.
    """
    return int(np.searchsorted(special.bdtr(np.arange(runs + 1), runs, share), 1 - risk)) + 1
