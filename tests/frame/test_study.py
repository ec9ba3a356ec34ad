"""What studies and values share, and what a change makes them compute afresh."""

import pytest

from bounds import Study
from bounds.tdc.symbols import R_theta
from bounds.tdc.theorem3 import goal


def test_a_change_of_stepsize_shares_the_model():
    study = Study("coin")
    assert study.but(alpha=0.5).model is study.model


def test_a_change_of_the_problem_reaches_the_model():
    study = Study("coin", alpha=0.5)
    other = study.but(gamma=0.5)
    assert other.model.theta_star == pytest.approx([2])  # the mean reward, 1, over 1 − γ
    assert other.stepsizes == study.stepsizes
    assert study.but(mixing=(2, 0.5)).envelope.m == 2


def test_the_default_goal_follows_the_radius():
    values = Study("coin").values().given({R_theta: 10})
    assert float(values[goal]) == pytest.approx((10 + 1 / 0.9) ** 2 / 100)
