"""Stability, the limit and distant steps, against closed forms and arithmetic in 90 digits or more."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.moments import exact_error
from algorithms.sources import from_arrays, from_outcomes
from algorithms.stepsizes import Blockwise, Polynomial
from algorithms.tdc import TDC
from tests.moments.problems import model_of
from tests.moments.reference import Precise


def long_run(model, alpha, beta):
    return exact_error(model, Polynomial(alpha, beta), 0)


@pytest.mark.parametrize(
    ("name", "limit"),
    [("random-walk", 8.6056e-4), ("random-walk-dependent", 7.1830e-4), ("boyan", 1.8263e-2)],
)
def test_reference_limits(name, limit):
    found = exact_error(model_of(name), Polynomial(0.01, 0.1), 10**12, marks=[])
    assert found.stable is True
    assert found.limit == pytest.approx(limit, rel=3e-5)
    assert found.mean[-1] == pytest.approx(found.limit, rel=1e-10)
    assert found.tracking[-1] == pytest.approx(found.tracking_limit, rel=1e-10)


def averaging(feature=1):
    """γ = 0 and rewards of 3 ± 1: θ ← θ + αφ(r − φθ), whatever w is."""
    outcomes = [[0, 0, 0, 0.5, 2, False], [0, 0, 0, 0.5, 4, False]]
    return TDC(from_outcomes(outcomes, gamma=0, features=[[feature]]))


@pytest.mark.parametrize("feature", [1, 3])
@pytest.mark.parametrize("rate", [0.5, 1e-9, 1e-15])
def test_averaging_has_its_closed_form(rate, feature):
    marks = [1, 7, 10**3, 10**9, 10**10, 10**12, 10**15, 10**30]
    found = exact_error(averaging(feature), Polynomial(rate / feature**2, 0.1), marks[-1], marks=marks)
    log_decay = 2 * np.array(marks, dtype=float) * np.log1p(-rate)
    limit = rate / (2 - rate) / feature**2
    assert_allclose(found.squared_bias, np.exp(log_decay) * 9 / feature**2, rtol=1e-11, atol=1e-29)
    assert_allclose(found.variance, -np.expm1(log_decay) * limit, rtol=1e-8)
    assert found.limit == pytest.approx(limit, rel=1e-12)


@pytest.mark.parametrize(("side", "stable"), [(1 - 1e-9, True), (1 + 1e-9, False)])
class TestTheEdgeOfStability:
    def test_averaging_needs_each_stepsize_below_two(self, side, stable):
        assert long_run(averaging(), 2 * side, 0.1).stable is stable
        assert long_run(averaging(), 1e-9, 2 * side).stable is stable

    def test_independent_features_need_the_fourth_moment(self, side, stable):
        """E(1 − αφ²)² < 1 up to α = 2Eφ²/Eφ⁴ = 10/17. The mean alone is stable up to 2/Eφ² = 4/5."""
        model = TDC(from_arrays([[0.5, 0.5]] * 2, [1, 0], gamma=0, features=[[1], [2]]))
        assert long_run(model, 10 / 17 * side, 1e-9).stable is stable

    def test_a_cycle_needs_only_its_product(self, side, stable):
        """|(1 − α)(1 − α/4)| < 1 up to α = 5, though one step of the two expands beyond α = 2."""
        model = TDC(from_arrays([[0, 1], [1, 0]], [1, 0], gamma=0, features=[[1], [0.5]]))
        assert long_run(model, 5 * side, 0.1).stable is stable

    def test_a_transient_state_can_blow_up_before_it_is_left(self, side, stable):
        """It is kept with chance 1/4, and (1 − α)²/4 < 1 up to α = 3."""
        model = TDC(from_arrays([[0.25, 0.75], [0, 1]], [0, 1], gamma=0, features=[[1], [0.5]]))
        assert long_run(model, 3 * side, 0.1).stable is stable


@pytest.mark.parametrize("ratio", [0.01, 0.05, 0.079, 0.081, 0.2, 1, 1e8])
def test_tiny_stepsizes_are_stable_where_the_mean_is(ratio):
    """The mean's matrix has trace αA + βC, and A/−C = 0.2/2.5, so β/α must exceed 0.08."""
    assert long_run(model_of("theta-2theta"), 1e-9, 1e-9 * ratio).stable is (ratio > 0.08)


@pytest.mark.parametrize("name", ["two-state", "periodic"])
@pytest.mark.parametrize(
    ("alpha", "beta"),
    [(1e-9, 0.1), (1e-9, 1e-9), (1e-9, 1e-12), (1e-9, 3), (1e-9, 30), (0.01, 1e-9), (9, 0.1)],
)
def test_stability_is_that_of_the_eigenvalues_in_90_digits(name, alpha, beta):
    model = model_of(name)
    found = long_run(model, alpha, beta)
    assert found.stable is Precise(model, alpha, beta).is_stable()
    assert (found.limit is not None) is found.stable


@pytest.mark.parametrize(
    ("name", "beta"),
    [
        *product(["two-state", "periodic", "transient", "sticky"], [0.1, 1e-9]),
        ("two_features", 1e-9),
        ("equal_episodes", 0.1),
    ],
)
def test_accuracy_at_a_stepsize_of_1e_minus_9(name, beta):
    model, marks = model_of(name), [3, 1000, 10**6, 10**9, 10**10 + 1, 10**12]
    found, precise = (
        exact_error(model, Polynomial(1e-9, beta), marks[-1], marks=marks),
        Precise(model, 1e-9, beta),
    )
    squared_bias, variance, tracking = np.array([precise.errors(mark) for mark in marks]).T
    assert_allclose(found.mean, squared_bias + variance, rtol=1e-10)
    assert_allclose(found.variance, variance, rtol=1e-7)
    assert_allclose(found.tracking, tracking, rtol=1e-9)

    cycle = np.array([precise.errors(2**44 + step) for step in range(model.chain.period)])
    assert found.limit == pytest.approx(cycle[:, :2].sum(axis=1).max(), rel=1e-10, abs=0)
    assert found.tracking_limit == pytest.approx(cycle[:, 2].max(), rel=1e-10, abs=0)


def test_without_reward_the_error_keeps_its_digits_as_it_vanishes():
    model, marks = model_of("theta-2theta"), [10**3, 10**6, 2 * 10**7]
    found, precise = (
        exact_error(model, Polynomial(0.01, 0.1), marks[-1], marks=marks),
        Precise(model, 0.01, 0.1),
    )
    assert_allclose(found.mean, [precise.errors(mark)[:2].sum() for mark in marks], rtol=1e-10)
    assert 0 < found.mean[-1] < 1e-100
    assert found.limit == 0


@pytest.mark.parametrize("name", ["periodic", "three_cycle_with_a_way_in"])
def test_a_periodic_limit_is_the_top_of_the_final_cycle(name):
    model = model_of(name)
    period, precise = model.chain.period, Precise(model, 0.1, 0.2)
    cycle = np.array([precise.errors(6000 + step)[:2].sum() for step in range(period)])
    marks = [6 * 10**29 + step for step in range(period)]
    found = exact_error(model, Polynomial(0.1, 0.2), marks[-1], marks=marks)
    assert cycle.max() > 1.05 * cycle.min()
    assert_allclose(found.mean, cycle, rtol=1e-11)
    assert found.limit == pytest.approx(cycle.max(), rel=1e-11)


def test_long_blocks_each_reach_their_own_limit():
    schedule = Blockwise((10**9, 10**11, 1), (1e-3, 1e-6, 1e-9), (0.1, 0.1, 0.1))
    found = exact_error(averaging(), schedule, 10**12, marks=schedule.ends[:2])
    assert_allclose(found.mean, [alpha / (2 - alpha) for alpha in schedule.alphas], rtol=1e-10)
    assert (found.stable, found.limit) == (None, None)
