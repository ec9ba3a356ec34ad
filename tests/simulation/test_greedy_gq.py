"""Compiled Greedy-GQ against the plain update, and its sampled averages against the full ones."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from algorithms.base.errors import InputError
from algorithms.greedy_gq import GreedyGQ
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.simulation import simulate_greedy_gq
from algorithms.simulation.greedy_gq import strata
from algorithms.sources import load
from algorithms.stepsizes import Blockwise, Polynomial
from tests.simulation.helpers import assert_identical, narrow_garnet, one_state, plain_run, squares, tile_code
from tests.support import random_problem

pytestmark = pytest.mark.xdist_group("greedy-gq-kernels")

STEPS, RUNS = 80, 3
CURVES = ["error", "tracking", "pointwise-tracking", "mspbe", "gradient"]
SCHEDULES = [Polynomial(0.02, 0.05), Polynomial(0.1, 0.2, 0.7, 0.3), Blockwise.halving(0.04, 0.1, 3, 60)]


def plain_curves(model, schedule, steps, run, radii):
    """The curves at every step from their definitions, whether the run exits, and its θ's."""
    theta, w = plain_run(model, schedule, steps + 1, run)
    outside = (np.sqrt([squares(theta), squares(w)]).T > radii.times(model.scale)).any(axis=1)
    before_exit = np.cumsum(outside) == 0
    alphas = schedule.at(np.arange(steps + 1))[0]
    tracking = squares(w - model.w_star(theta))[:-1] / model.scale**2
    error = squares(model.gradient(theta))[:-1] * model.scale**2
    averages = np.cumsum(alphas * before_exit[1:] * [error, tracking], axis=1) / np.cumsum(alphas)
    pointwise = np.array([tracking, model.objective(theta)[:-1], error]) * before_exit[:-1]
    return np.array([*averages, *pointwise]), outside.any(), theta[:-1]


def assert_matches_plain_update(model, schedule, radii):
    # A mark at every step makes every stratum one step long, so nothing is left to sampling.
    result = simulate_greedy_gq(
        model, schedule, STEPS, radii=radii, quantities=CURVES, runs=RUNS, marks=range(STEPS), jobs=1
    )
    curves, exits, thetas = zip(
        *(plain_curves(model, schedule, STEPS, r, radii) for r in range(RUNS)), strict=True
    )
    for name, expected in zip(CURVES, np.mean(curves, axis=0), strict=True):
        assert_allclose(result.curves[name].mean, expected, rtol=1e-8)
    assert result.edge_share == np.mean(exits)
    for output, theta in zip(result.theta, thetas, strict=True):
        distances = np.abs(model.user_theta(theta) - output).max(axis=1)
        assert distances.min() <= 1e-10 * np.abs(theta).max()
    return result


@pytest.mark.parametrize("seed", range(12))
def test_every_step_on_random_problems(seed):
    model = GreedyGQ(random_problem(seed, control=True), softmax=[1, 0, 0.3, 5][seed % 4])
    assert_matches_plain_update(model, SCHEDULES[seed % 3], UNBOUNDED)


@pytest.mark.parametrize("ball", ["theta", "w"])
@pytest.mark.parametrize("seed", range(4))
def test_the_curves_stop_at_the_exit_time(seed, ball):
    model = GreedyGQ(replace(random_problem(seed, control=True), theta0=None, w0=None))
    theta, w = plain_run(model, SCHEDULES[0], STEPS, 0)
    radius = 0.9 * np.sqrt(squares({"theta": theta, "w": w}[ball]).max()) / model.scale
    assert (
        assert_matches_plain_update(model, SCHEDULES[0], UNBOUNDED._replace(**{ball: radius})).edge_share > 0
    )


def test_a_start_outside_the_ball_has_exited_at_step_0():
    result = assert_matches_plain_update(
        GreedyGQ(random_problem(1, control=True)), SCHEDULES[0], Radii(1e-6, 9)
    )
    assert (result.edge_share, result.curves["pointwise-tracking"].mean[0]) == (1, 0)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("garnet:10,11,3,20", {}),
        ("gym:FrozenLake-v1", {"theta0": np.linspace(-1, 1, 64)}),
        ("gym:Taxi-v4", {}),
        ("garnet:14,3,3,2", {"features": tile_code(42).reshape(14, 3, -1), "theta0": np.linspace(-1, 1, 51)}),
    ],
    ids=["wide", "tabular", "taxi", "tiles"],
)
def test_every_step_with_each_layout_of_features(name, settings):
    assert_matches_plain_update(
        GreedyGQ(replace(load(name), **settings), 2.0), Polynomial(0.05, 0.1), UNBOUNDED
    )


def test_a_softmax_that_is_all_but_greedy():
    model = GreedyGQ(replace(narrow_garnet(), theta0=np.array([3.0, -2, 0, 5])), softmax=1e4)
    assert_matches_plain_update(model, Polynomial(0.05, 0.1), UNBOUNDED)


def test_features_times_3_with_stepsizes_over_9_multiply_the_error_by_9():
    problem = random_problem(1, control=True)
    tripled = replace(problem, features=3 * problem.features, theta0=problem.theta0 / 3, w0=problem.w0 / 3)
    one = simulate_greedy_gq(GreedyGQ(problem), SCHEDULES[0], 1000)
    other = simulate_greedy_gq(GreedyGQ(tripled), SCHEDULES[0].times(1 / 9), 1000)
    assert_allclose(other.theta, one.theta / 3, rtol=1e-8)
    assert_allclose(other.curves["error"].mean, one.curves["error"].mean * 9, rtol=1e-8)
    assert_allclose(other.curves["tracking"].mean, one.curves["tracking"].mean / 9, rtol=1e-8)


@pytest.mark.parametrize("radius", [np.inf, 0.93])
def test_sampled_averages_are_unbiased_and_their_noise_is_in_the_standard_error(radius):
    # There is one path, so all the spread between runs is the sampling's, and a tiny bias shows.
    model, schedule, radii = GreedyGQ(one_state([0, 1.0])), Polynomial(0.1, 0.01, 0.6), Radii(radius, np.inf)
    full, exits, _ = plain_curves(model, schedule, 1000, 0, radii)
    result = simulate_greedy_gq(model, schedule, 1000, radii=radii, runs=20_000, marks=[30, 300])
    assert result.edge_share == exits == (radius < 1)
    for name, expected in zip(["error", "tracking"], full[:2, result.steps], strict=True):
        curve = result.curves[name]
        assert (np.abs(curve.mean - expected) < 4 * curve.stderr).all()
        assert (curve.stderr < 1e-3 * expected).all()


def test_sampled_averages_agree_with_the_full_ones_on_a_noisy_problem():
    model, schedule = GreedyGQ(load("two-state-control")), Polynomial(0.3, 0.5, 0.5, 0.3)
    full = simulate_greedy_gq(model, schedule, 300, runs=1024, marks=range(300))
    sampled = simulate_greedy_gq(model, schedule, 300, runs=1024)
    for name in ("error", "tracking"):
        curve = sampled.curves[name]
        assert (np.abs(curve.mean - full.curves[name].mean[sampled.steps]) <= 4 * curve.stderr + 1e-12).all()


def test_strata_cover_every_step_and_grow_in_number_as_its_logarithm():
    edges = strata([5, 10**12], shortest=1000)
    assert (edges[0], edges[-1]) == (0, 10**12 + 1)
    assert 6 in edges
    assert (np.diff(edges) > 0).all()
    assert len(edges) < 12 * 10 * 32


@pytest.mark.parametrize(
    "schedule", [Polynomial(0.2, 0.1), Polynomial(0.5, 0.1, 1), Blockwise((4, 6), (0.4, 0.1), (0, 0))]
)
def test_the_output_is_iterate_k_with_probability_proportional_to_alpha_k(schedule):
    model, steps, runs = GreedyGQ(one_state([0, 1.0])), 12, 20_000
    iterates = plain_run(model, schedule, steps, 0)[0]
    outputs = simulate_greedy_gq(model, schedule, steps, runs=runs).theta
    counts = np.isclose(outputs, iterates.T, rtol=1e-12).sum(axis=0)
    alphas = schedule.at(np.arange(steps + 1))[0]
    assert stats.chisquare(counts, runs * alphas / alphas.sum()).pvalue > 1e-4


def test_divergence():
    # θ_t = 1 − (−2)^t, which first passes 1e100 at t = 333.
    result = simulate_greedy_gq(
        GreedyGQ(one_state([0, 1.0])), Polynomial(3, 0.1), 1000, marks=range(330, 340)
    )
    assert (result.diverged_at, result.steps) == (333, [330, 331, 332])
    assert all(np.isfinite([curve.mean, curve.stderr]).all() for curve in result.curves.values())


@pytest.mark.parametrize("name", CURVES)
def test_a_curve_and_the_output_do_not_depend_on_the_other_curves(name):
    request = GreedyGQ(narrow_garnet()), SCHEDULES[0], 500
    alone, together = (simulate_greedy_gq(*request, quantities=names) for names in ([name], CURVES))
    assert list(alone.curves) == [name]
    assert_identical(alone, together)


@pytest.mark.parametrize("method", ["update", "directions", "value_and_gradient", "_softmax", "gradient"])
def test_a_subclass_that_the_kernel_cannot_follow_is_refused(method):
    changed = type("Changed", (GreedyGQ,), {method: lambda *_: None})
    with pytest.raises(InputError, match=f"overrides `{method}`"):
        simulate_greedy_gq(changed(narrow_garnet()), SCHEDULES[0], 10)


def test_alpha_must_be_positive():
    with pytest.raises(InputError, match="weighted by alpha"):
        simulate_greedy_gq(GreedyGQ(narrow_garnet()), Polynomial(0, 0.1), 10)
