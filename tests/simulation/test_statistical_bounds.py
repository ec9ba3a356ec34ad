"""Coverage on laws whose mean and quantiles are known, and the caps that the bound on a mean rests on."""

import numpy as np
import pytest
from scipy import stats

import bounds
from algorithms import GreedyGQ, Polynomial, Radii, from_arrays, load
from algorithms.simulation import simulate
from bounds.methods.statistical import MeanBound, QuantileBound

TRIALS = 2000
MOST_MISSES = stats.binom.ppf(0.999, TRIALS, 0.05)
CONTROL = {"algorithm": "greedy-gq", "steps": 1000, "projection": True}


def samples(law, runs):
    return law.rvs((TRIALS, runs), random_state=np.random.default_rng(0))


@pytest.mark.parametrize("law", [stats.uniform(), stats.lognorm(3), stats.pareto(0.5)])
def test_a_quantile_is_covered_and_not_by_far(law):
    misses = sum(QuantileBound.of(each, 0.95, 0.95).value < law.ppf(0.95) for each in samples(law, 59))
    assert misses == pytest.approx(TRIALS * 0.95**59, abs=30)
    assert misses <= MOST_MISSES


def test_too_few_runs_bound_no_quantile():
    assert (QuantileBound.fewest_runs(0.95, 0.95), QuantileBound.fewest_runs(0.99, 0.95)) == (59, 299)
    assert QuantileBound.of(np.arange(58.0), 0.95, 0.95) is None
    assert QuantileBound.of(np.arange(299.0), 0.99, 0.95).value == 298


# The first is the hardest: nearly all of its mean is in runs that one sample in twenty never meets.
@pytest.mark.parametrize(
    ("law", "cap"),
    [
        (stats.bernoulli(0.0455), 1),
        (stats.uniform(), 1),
        (stats.truncpareto(0.7, 1e4), 1e4),
        (stats.beta(5, 1), 1),
    ],
)
def test_a_mean_is_covered(law, cap):
    values = samples(law, 64)
    assert sum(MeanBound.of(each, cap, 0.95).value < law.mean() for each in values) <= MOST_MISSES


def test_the_usual_interval_misses_that_heavy_tail():
    law = stats.truncpareto(0.7, 1e4)
    values = samples(law, 64)
    assert np.mean(values.mean(axis=1) + 2 * stats.sem(values, axis=1) < law.mean()) > 0.2


def test_the_bound_on_equal_values_and_the_runs_that_halve_it():
    found = MeanBound.of(np.full(10, 0.01), 1.0, 0.95)
    assert found.value == pytest.approx(1 - 0.05**0.1 * 0.99)
    assert MeanBound.of(np.full(found.runs_for_twice, 0.01), 1.0, 0.95).value <= 0.02
    assert MeanBound.of(np.full(int(0.8 * found.runs_for_twice), 0.01), 1.0, 0.95).value > 0.02


def test_no_number_of_runs_is_named_where_none_would_do():
    assert MeanBound.of(np.zeros(64), 1.0, 0.95).runs_for_twice is None
    assert MeanBound.of(np.array([0.99, *[0] * 99]), 1.0, 0.95).runs_for_twice is None


def test_greedy_gq_comes_within_twice_its_error_with_the_runs_that_are_named():
    runs = bounds.simulate("two-state-control", **CONTROL).mean_bound.runs_for_twice
    found = bounds.simulate("two-state-control", runs=runs, seed=1, **CONTROL)
    assert found.mean[-1] + 4 * found.stderr[-1] < found.mean_bound.value <= 2 * found.mean[-1]
    assert "Proved" not in repr(found)


def test_the_quantile_of_greedy_gq_is_that_of_its_output():
    found = bounds.simulate("two-state-control", features=[[[3, 0], [0, 1]], [[1, 1], [0, 2]]], **CONTROL)
    model = found.run.model
    gradients = model.gradient(found.theta * model.scale) * model.scale
    assert found.quantile_bound.value == pytest.approx(np.sum(gradients**2, axis=1).max())
    assert bounds.simulate("two-state-control", quantity="tracking", **CONTROL).quantile_bound is None


def test_an_estimated_average_may_exceed_its_largest_term_by_the_overshoot_alone():
    # These stepsizes are too small to move θ, so every term is the first one.
    model = GreedyGQ(load("two-state-control"))
    for decay in 0, 1:
        found = simulate(model, Polynomial(1e-14, 1e-14, decay, decay), 1000, radii=Radii(9, 9), runs=256)
        largest = found.curves["error"].values[-1].max() / model.starting_value("error")
        assert (largest > 1.01) == bool(decay)
        assert largest <= found.overshoot["error"] * (1 + 1e-9) < 1.2


@pytest.mark.parametrize("quantity", ["error", "tracking", "pointwise-tracking", "gradient", "mspbe"])
def test_no_stopped_run_exceeds_its_cap(quantity):
    options = CONTROL | {"alpha": 0.3, "beta": 0.3, "steps": 3, "r_theta": 0.6, "r_w": 0.6}
    found = bounds.simulate("two-state-control", quantity=quantity, runs=512, **options)
    assert found.mean_bound.cap / 300 < found.curves[quantity].values.max() <= found.mean_bound.cap


def test_the_cap_of_a_linear_algorithm_is_the_farthest_point_of_its_ball():
    # φ = 2, r = 1 and γ = 0 give θ* = 1/2.
    def cap(theta0=0, **options):
        problem = from_arrays([[1]], [1], gamma=0, features=[[2]], theta0=[theta0])
        found = bounds.simulate(problem, algorithm="td", steps=5, **options).mean_bound
        return found and found.cap

    assert cap() is None
    assert cap(r_theta=1) == pytest.approx(1.5**2)
    assert cap(r_theta=1, quantity="msve") == pytest.approx(3**2)
    assert cap(-7, r_theta=1, average_from=0) == pytest.approx(7.5**2)


def test_the_json_has_the_share_and_the_confidence_that_were_asked_for():
    found = bounds.simulate("coin", steps=10, r_theta=3, share=0.5, confidence=0.99).to_json()
    assert (found["quantile_bound"]["share"], found["quantile_bound"]["confidence"]) == (0.5, 0.99)
    assert found["mean_bound"].keys() >= {"confidence", "value", "cap"}
    assert found["quantiles"]["0.5"][-1] < found["quantile_bound"]["value"] < found["quantiles"]["0.75"][-1]
