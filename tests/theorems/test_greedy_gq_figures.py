"""Greedy-GQ's bounds against figures from a separate implementation, and against derivations."""

import math
import re

import numpy as np
import pytest
import sympy
from scipy.special import softmax

import algorithms
import bounds
from bounds.greedy_gq import theorem1
from bounds.greedy_gq.measure import proved_caps
from bounds.greedy_gq.symbols import T
from tests.support import random_problem

CONTROL = {"problem": "two-state-control", "algorithm": "greedy-gq"}
PROBLEM = {**CONTROL, "mixing": (1, 0.2)}
BALLS = {**PROBLEM, "r_theta": 3, "r_w": 3}


@pytest.mark.parametrize(
    ("edition", "Y"), [("printed", 2.69137e6), ("corrected", 10732.5), ("sharp", 84.6801)]
)
def test_averaged_tracking_bound(edition, Y):
    assert bounds.bound(**BALLS, edition=edition, quantity="tracking").bound == pytest.approx(Y, rel=1e-5)


@pytest.mark.parametrize(("edition", "X"), [("corrected", 1.04481e9), ("sharp", 18313.3)])
def test_decaying_stepsizes(edition, X):
    found = bounds.bound(**BALLS, edition=edition, alpha_decay="2/3", beta_decay="1/3")
    assert found.bound == pytest.approx(X, rel=1e-5)


def test_pointwise_tracking_bound_raises_the_radius():
    found = bounds.bound(**BALLS, edition="sharp", quantity="pointwise-tracking")
    assert found.bound == pytest.approx(191.407, rel=1e-5)


@pytest.mark.parametrize(("edition", "power"), [("printed", 27.92), ("corrected", 20.28), ("sharp", 8.89)])
def test_horizon_from_which_it_is_informative(edition, power):
    found = bounds.bound(**BALLS, edition=edition)
    assert math.log10(found.informative_from.steps) == pytest.approx(power, abs=0.015)


def test_the_search_finds_the_steepest_point_of_the_ball_and_the_trivial_bound_is_above_it():
    angles = np.linspace(0, 2 * np.pi, 2001)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    model = bounds.Study(**{"source": "two-state-control", "algorithm": "greedy-gq"}).model
    on_a_grid = max(
        (model.gradient(radius * circle) ** 2).sum(axis=1).max() for radius in np.linspace(0, 3, 31)
    )
    assert on_a_grid == pytest.approx(34.5, abs=0.05)
    for edition in bounds.Edition:
        found = bounds.bound(**BALLS, edition=edition)
        assert found.attained == pytest.approx(on_a_grid, rel=1e-4)
        assert on_a_grid < found.trivial < 2 * on_a_grid


def test_the_trivial_bound_holds_at_a_point_that_the_search_misses():
    halves = [[1, 3], [1, 4], [2, 4], [2, 2], [3, 4], [3, 4], [4, 4], [0, 4], [0, 2], [0, 3]]
    P = np.eye(5)[halves].mean(axis=1).reshape(5, 2, 5)
    rewards = np.array([[-1, -1], [1, 2], [0, -2], [1, 2], [-1, 0]])

    def objective(theta):
        q, law = theta.reshape(5, 2), np.linalg.matrix_power(P.mean(axis=1), 1000)[0]
        delta = rewards + 0.9 * P @ (softmax(10 * q, axis=1) * q).sum(axis=1) - q
        return law @ (delta**2).mean(axis=1)

    point = np.array([-1.989, -1.788, -0.368, 1.271, -1.936, -2.143, -2.561, -0.224, 8.683, 0.859])
    slope = np.array([objective(point + h) - objective(point - h) for h in 1e-6 * np.eye(10)]) / 2e-6
    assert np.linalg.norm(point) < 10
    assert slope @ slope == pytest.approx(79.17, abs=0.01)
    problem = algorithms.from_arrays(P, rewards, gamma=0.9)
    found = bounds.bound(problem, algorithm="greedy-gq", softmax=10, r_theta=10, steps=100)
    assert slope @ slope < found.trivial < 4 * slope @ slope
    assert "that the radii alone guarantee" in found.reason


@pytest.mark.parametrize("seed", range(15))
def test_the_caps_hold_all_over_the_ball_and_are_attained_with_one_action(seed):
    random = np.random.default_rng(seed)
    for sigma, radius in 10 ** random.uniform(-2, 2, (4, 2)):
        model = algorithms.GreedyGQ(random_problem(seed, control=True), sigma)
        points = random.standard_normal((4000, model.dimension))
        points *= radius * random.choice([1, 1, 0.3], (4000, 1)) / np.linalg.norm(points, axis=1)[:, None]
        for cap, field in zip(proved_caps(model, radius), (model.w_star, model.gradient), strict=True):
            largest = np.linalg.norm(field(points), axis=1).max()
            assert largest <= cap
            assert model.available.shape[1] > 1 or cap < 1.02 * largest


def test_a_bound_below_the_trivial_one_is_still_vacuous_above_a_value_that_is_attained():
    steps = bounds.bound(**BALLS, edition="sharp").informative_from.steps
    found = bounds.bound(**BALLS, edition="sharp", steps=steps // 2)
    assert found.attained < found.bound < found.trivial
    assert found.verdict == "vacuous"
    assert "34.48, the most that a search finds" in found.reason


def test_default_radii():
    found = bounds.bound(**PROBLEM, edition="sharp")
    assert (found.settings["r_theta"], found.settings["r_w"]) == pytest.approx((3.879, 11.84), rel=5e-4)
    assert found.bound == pytest.approx(2928, rel=5e-4)


def test_the_remedy_holds_with_the_radii_of_its_own_horizon():
    steps = bounds.bound(**PROBLEM, steps=100).informative_from.steps
    assert bounds.bound(**PROBLEM, steps=steps).verdict == "informative"


def test_every_result_names_the_radii():
    for question in (bounds.constants, bounds.bound, bounds.simulate, bounds.check, bounds.plan):
        options = {"error": 1} if question is bounds.plan else {"steps": 100}
        result = question(**CONTROL, r_theta=3, r_w=3, **options)
        assert "‖θ‖ ≤ 3 and ‖w‖ ≤ 3" in result.to_json()["caveat"]
        assert "Nothing enforces" in result.caveat
        assert re.search(
            "leaves.* ‖θ‖ ≤ 3 and ‖w‖ ≤ 3 count as zero|as zero the steps outside ‖θ‖ ≤ 3",
            " ".join(repr(result).split()),
        )


def test_exit_probability_has_a_confidence_bound():
    """No exit in n runs leaves q ≤ 1 − 0.05^(1/n)."""
    safe = bounds.simulate(**CONTROL, r_theta=3, r_w=3, steps=1000, runs=50).to_json()
    assert (safe["exited"], safe["exited_at_most"]) == pytest.approx((0, 1 - 0.05 ** (1 / 50)))
    cramped = bounds.simulate(**CONTROL, r_theta=0.01, steps=1000).to_json()
    assert (cramped["exited"], cramped["exited_at_most"]) == (1, 1)


@pytest.mark.parametrize(
    ("edition", "a", "b", "rate"),
    [("printed", "2/3", "1/3", "1/3"), ("corrected", "2/3", "1/3", "1/3"), ("sharp", "3/5", "2/5", "2/5")],
)
def test_corollary_1(edition, a, b, rate):
    best = theorem1.best_exponents(theorem1.order.formula(edition))
    assert best == tuple(map(sympy.Rational, (a, b, rate)))

    def bound_at(steps):
        stepsizes = {"alpha": steps ** -float(best.a), "beta": steps ** -float(best.b)}
        return bounds.bound(**BALLS, **stepsizes, steps=steps, edition=edition).bound

    # From 1e40 to 1e80 the factor log T doubles, in the terms that have it.
    decades = math.log10(bound_at(1e40) / bound_at(1e80))
    assert -math.log10(2) - 0.01 < decades - 40 * best.rate < 0.01


def test_the_exponents_follow_from_the_order():
    """1 − a = 2b = a − b gives a = 3/5 and b = 1/5."""
    a, b = theorem1.a, theorem1.b
    best = theorem1.best_exponents(T ** (a - 1) + T ** (-2 * b) + T ** (b - a))
    assert best == (sympy.Rational(3, 5), sympy.Rational(1, 5), sympy.Rational(2, 5))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"edition": "printed", "alpha_decay": 0.6, "beta_decay": 0.3}, "constant stepsizes"),
        ({"alpha_decay": 0.3, "beta_decay": 0.6}, "never rises"),
    ],
)
def test_no_number_outside_the_theorem(options, cause):
    found = bounds.bound(**BALLS, **options)
    assert (found.verdict, found.bound) == ("not-applicable", None)
    assert cause in found.reason
