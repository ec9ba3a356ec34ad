"""Errors far below the rounding of θ*, against closed forms, and the envelopes about them."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from algorithms import TD, TDC, TDRC, Polynomial, Radii, Run, from_arrays, load
from algorithms.base.errors import InputError
from algorithms.certificate import certify
from algorithms.moments import exact_error
from tests.hard_problems import TrueErrors


def one_state_error(problem, alpha, steps):
    """θ − θ* shrinks by 1 − α(1 − γ) at each step."""
    rate, start = 1 - Fraction(problem.mdp.gamma), 0 if problem.theta0 is None else problem.theta0[0]
    distance = Fraction(problem.mdp.reward[0]) / rate - Fraction(start)
    return float(distance**2) * float(1 - Fraction(alpha) * rate) ** (2 * steps)


@pytest.mark.parametrize(
    ("problem", "alpha", "steps", "value"),
    [
        (from_arrays([[1]], [1], gamma=0.9), 0.1, 3400, 2.086e-28),
        (from_arrays([[1]], [1e9], gamma=0.25, theta0=[1333333333.33]), 0.01, 1000, 3.21224e-12),
    ],
)
def test_an_error_below_the_rounding_of_the_solution_keeps_its_digits(problem, alpha, steps, value):
    expected = one_state_error(problem, alpha, steps)
    assert expected == pytest.approx(value, rel=3e-4, abs=0)
    found = exact_error(TD(problem), Polynomial(alpha), steps)
    lower, upper, is_rounding = (each[-1] for each in found.envelopes["error"])
    assert found.mean[-1] == pytest.approx(expected, rel=1e-9, abs=0)
    assert lower <= expected <= upper
    assert not is_rounding
    assert found.limit_envelopes["error"].lower == 0
    assert found.limit_envelopes["error"].is_rounding


def test_a_certificate_covers_an_error_below_the_rounding_of_the_solution():
    problem = from_arrays([[1]], [1], gamma=0.9)
    found = certify(Run(TD(problem), Polynomial(0.1), 3400, Radii(1000)))
    assert one_state_error(problem, 0.1, 3400) <= found.bound < 2.1e-28


def test_what_rounding_leaks_into_a_slow_direction_is_within_the_envelope():
    """The start is off θ* only along the first feature, which is learned fast. The second one is rare."""
    problem = from_arrays([[0.999, 0.001]] * 2, [1, 0], gamma=0, features=[[0.6, 0.8], [-0.8, 0.6]])
    found, true = exact_error(TD(problem), Polynomial(0.3), 1000), TrueErrors(problem, "td", 0.3)
    lower, upper, is_rounding = found.envelopes["error"]
    expected = np.array([true.at(steps)["error"] for steps in found.steps])
    assert ((lower <= expected) & (expected <= upper)).all()
    assert is_rounding[-1]
    assert not is_rounding[0]


COIN = load("coin")


@pytest.mark.parametrize(
    ("changes", "what"),
    [
        ({"model": TDRC(replace(COIN, theta0=np.ones(1)))}, "problem or algorithm"),
        ({"model": TDC(COIN)}, "problem or algorithm"),
        ({"model": TDRC(COIN, regularisation=2)}, "problem or algorithm"),
        ({"schedule": Polynomial(0.001, 0.1)}, "schedule"),
        ({"steps": 99}, "number of steps"),
        ({"average_from": 50}, "average"),
    ],
)
def test_a_certificate_refuses_the_curve_of_another_run(changes, what):
    run = Run(TDRC(COIN), Polynomial(0.1, 0.1), 100)
    other = replace(run, **changes)
    exact = exact_error(other.model, other.schedule, other.steps, average_from=other.average_from)
    with pytest.raises(InputError, match=f"another {what}"):
        certify(run, exact=exact)


def test_an_equal_model_is_the_same_run():
    exact = exact_error(TD(load("coin")), Polynomial(0.1), 10_000)
    assert certify(Run(TD(COIN), Polynomial(0.1), 10_000), exact=exact).bound >= 0.1**2 / (1 - 0.91**2)
