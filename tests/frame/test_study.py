"""What studies and values share, and what a change makes them compute afresh."""

import pytest

import algorithms
from bounds import Study
from bounds.greedy_gq.theorem1 import BEST
from bounds.tdc.symbols import R_theta, max_w_star
from bounds.tdc.theorem3 import goal


def test_a_measurement_follows_the_symbols_that_it_is_measured_at():
    """On the coin w*(θ) = 1 − 0.9θ."""
    values = Study("coin").values()
    assert [float(values.given({R_theta: radius})[max_w_star]) for radius in (10, 20, 10)] == pytest.approx(
        [10, 19, 10]
    )


def test_the_default_goal_follows_the_radius():
    values = Study("coin").values().given({R_theta: 10})
    assert float(values[goal]) == pytest.approx((10 + 1 / 0.9) ** 2 / 100)


def test_greedy_gqs_default_stepsizes_are_those_that_its_printed_order_makes_best():
    best = BEST["printed"]
    assert algorithms.GreedyGQ.default_stepsizes(1000) == pytest.approx(
        (1000 ** -float(best.a), 1000 ** -float(best.b))
    )
