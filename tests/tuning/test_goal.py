"""The confidence bounds, against laws whose quantiles are known."""

import math

import numpy as np
import pytest
from scipy import stats

from algorithms.tuning.goal import Goal, confident_rank, quantile, quantile_bound


def test_the_largest_of_59_runs_is_the_first_bound_on_the_95_percent_quantile():
    """Wilks's figure: 0.95^59 < 0.05 < 0.95^58. His next is the second largest of 93."""
    assert [confident_rank(runs, 0.95, 0.05) for runs in (58, 59, 92, 93)] == [59, 59, 92, 92]
    assert quantile_bound(np.ones((1, 58)), 0.95, 0.05) == [math.inf]


@pytest.mark.parametrize("share", [0.5, 0.95])
def test_an_upper_bound_is_too_low_about_as_often_as_it_says(share):
    """χ² with one degree of freedom is the squared error of one weight, and is very skewed."""
    samples = np.random.default_rng(0).chisquare(1, (8000, 256))
    truth = stats.chi2.ppf(share, 1)
    missed = np.mean(quantile_bound(samples, share, 0.05) < truth)
    assert 0.02 < missed < 0.05 + 3 * math.sqrt(0.05 * 0.95 / 8000)


def test_a_quantile_is_one_of_the_runs():
    assert [quantile(np.array([[4.0, 1, 3, 2]]), share)[0] for share in (0.25, 0.5, 0.51, 1)] == [1, 2, 3, 4]


def test_a_crossing_is_the_last_one():
    goal, steps = Goal("error", 1), [0, 10, 20, 30]
    assert goal.crossing(steps, np.array([3, 0.5, 1.5, 0.5])) == 25
    assert goal.crossing(steps, np.array([3, 0.5, 0.5, 2])) == math.inf
    assert goal.crossing(steps, np.array([1, 0.5, 0.5, 1])) == 0
