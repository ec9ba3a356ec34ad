"""Compiled linear algorithms against their plain updates.

Each pair of an algorithm and a layout of features is compiled apart. So every algorithm runs on the
narrowest layout, and the other layouts run on TDC's kernel, which TDRC and `Shrinking` share.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms import GTD2, TD, TDC, TDRC, InputError, LinearAlgorithm, WeightedTDC, from_arrays
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.simulation import linear, sample_path, simulate, simulate_td, simulate_tdc
from algorithms.simulation.span import sparsest_features
from algorithms.sources import load
from algorithms.stepsizes import Blockwise, Polynomial
from tests.simulation.helpers import narrow_garnet, one_state, plain_run, squares, tile_code
from tests.support import random_problem

pytestmark = pytest.mark.xdist_group("linear-kernels")

STEPS, RUNS = 150, 3
SCHEDULES = [Polynomial(0.02, 0.05), Polynomial(0.1, 0.2, 0.9, 0.4), Blockwise.halving(0.04, 0.1, 3, 100)]


class Clipped(LinearAlgorithm):
    """Three weights, every inner product, every move, and a decay on θ."""

    def theta_direction(self, x, theta, w):
        ahead = np.sum(x.gamma_next_phi * w, axis=-1, keepdims=True)
        return np.minimum(x.ratio, 1) * x.td_error(theta) * x.phi - ahead * x.gamma_next_phi / 3 - 0.7 * theta

    def w_direction(self, x, theta, w):
        return (x.ratio * x.reward - x.estimate(w)) * x.phi + 0.1 * x.estimate(theta) * x.gamma_next_phi


class Shrinking(TDC):
    """TDC with any matrix of decays."""

    def __init__(self, problem, decay):
        super().__init__(problem)
        self.decay = decay

    def theta_direction(self, x, theta, w):
        return super().theta_direction(x, theta, w) + self.decay[0][0] * theta + self.decay[0][1] * w

    def w_direction(self, x, theta, w):
        return super().w_direction(x, theta, w) + self.decay[1][0] * theta + self.decay[1][1] * w


ALGORITHMS = [TD, TDC, WeightedTDC, GTD2, TDRC, Clipped]


def errors(model, estimate, theta, w):
    """Each quantity from its definition."""
    residual = estimate @ model.A.T + model.b
    return {
        "error": squares(estimate - model.theta_star) / model.scale**2,
        "tracking": squares(w - model.w_star(theta)) / model.scale**2,
        "msve": (estimate @ model.features.T - model.true_values) ** 2 @ model.chain.stationary,
        "weighted-error": ((estimate - model.theta_star) @ model.features.T) ** 2 @ model.chain.stationary,
        "mspbe": np.sum(residual @ np.linalg.inv(-model.C) * residual, axis=-1),
    }


def assert_matches_plain_update(model, schedule, radii, average_from=None, quantities=None):
    options = {"radii": radii, "average_from": average_from, "quantities": quantities}
    result = simulate(model, schedule, STEPS, runs=RUNS, seed=5, marks=range(STEPS), jobs=1, **options)
    theta, w = plain_run(model, schedule, STEPS, range(RUNS), seed=5, radii=radii)
    estimate = theta.copy()
    if average_from is not None:
        for t in range(average_from + 1, STEPS + 1):
            estimate[:, t] = theta[:, average_from:t].mean(axis=1)
    expected = errors(model, estimate, theta, w)
    assert quantities is None or tuple(result.curves) == tuple(quantities)
    for name, curve in result.curves.items():
        values = expected[name]
        assert_allclose(curve.values, values.T, rtol=1e-9, atol=1e-13 * values.max())
        assert_allclose(curve.mean, values.mean(axis=0), rtol=1e-9)
        assert_allclose(curve.stderr, values.std(axis=0, ddof=1) / RUNS**0.5, atol=1e-9 * values.max())
    assert_allclose(result.theta, model.user_theta(estimate[:, -1]), atol=1e-10 * np.abs(theta).max())

    paths = np.array([sample_path(model.chain, STEPS, 5, run) for run in range(RUNS)])
    sizes = np.array(schedule.times(model.scale**2).at(np.arange(STEPS)))[:, None, :, None]
    before = np.array([theta, w])[:, :, :-1]
    lengths = np.sqrt(squares(before + sizes * model.directions(paths, *before))) / model.scale
    outside = (lengths > np.reshape(radii, (2, 1, 1)) * (1 + 1e-14)).any(axis=0)
    assert result.edge_share == pytest.approx(outside.any(axis=1).mean())
    assert result.projected_step_share == pytest.approx(outside.mean())
    return result


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("projected", [False, True])
@pytest.mark.parametrize(("seed", "average_from"), [(1, None), (6, 0), (9, 40)])
def test_every_step_of_every_algorithm(algorithm, projected, seed, average_from):
    model = algorithm(random_problem(seed))
    radii = Radii(*[0.02 * model.r_max] * len(model.blocks)) if projected else UNBOUNDED
    result = assert_matches_plain_update(model, SCHEDULES[seed // 4], radii, average_from, model.quantities)
    assert (result.edge_share > 0) == projected


@pytest.mark.parametrize(
    "decay",
    [
        [[-1, 0.5], [-2, -0.3]],
        [[-20, 0], [0, -14]],
        [[-32, 0], [0, -16]],
        [[-50, 0], [0, 0]],
        [[0.5, 0], [0, 1]],
    ],
    ids=["coupled", "fast", "to-zero", "overshooting", "growing"],
)
@pytest.mark.parametrize("radii", [UNBOUNDED, Radii(0.03, 0.04)], ids=["plain", "projected"])
@pytest.mark.parametrize("average_from", [None, 7])
def test_every_step_with_any_decay(decay, radii, average_from):
    model = Shrinking(narrow_garnet(), decay)
    assert_matches_plain_update(model, Polynomial(1 / 32, 1 / 16), radii, average_from)


def test_neither_gamma_nor_a_decay_nor_the_policies_cause_a_compilation():
    simulate(TDC(random_problem(7)), SCHEDULES[0], 1)
    compiled = len(linear._update.signatures)
    for seed, regularisation in enumerate([0, 1, 0.3, 7, 2]):
        simulate(TDRC(random_problem(seed), regularisation), SCHEDULES[0], 2, average_from=1)
    assert len(linear._update.signatures) == compiled


def test_sutton_and_bartos_variant_on_baird_gives_the_error_of_a_public_implementation():
    curve = simulate(WeightedTDC(load("baird")), Polynomial(0.005, 0.05), 1000, runs=4000).curves["error"]
    assert abs(curve.mean[-1] - 2.305) < 4 * np.hypot(curve.stderr[-1], 0.001) < 0.02


def test_theta_keeps_the_part_of_its_start_that_dependent_features_cannot_move():
    twins = from_arrays([[1]], [0], gamma=0.5, features=[[0.5, 0.5]], theta0=[1, -1])
    assert_allclose(simulate_tdc(TDC(twins), Polynomial(0.1, 0.1), 10, runs=1).theta, [[1, -1]])


@pytest.mark.parametrize("method", ["update", "directions"])
def test_a_subclass_that_the_kernel_cannot_follow_is_refused(method):
    frozen = type("Frozen", (TDC,), {method: lambda self, o, theta, w, *_: (theta, w)})
    with pytest.raises(InputError, match=f"overrides `{method}`"):
        simulate_tdc(frozen(narrow_garnet()), SCHEDULES[0], 10)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("projected", [False, True])
def test_every_step_on_random_problems(seed, projected):
    model = TDC(random_problem(seed))
    radii = Radii(0.2 * model.r_max, 0.05 * model.r_max) if projected else UNBOUNDED
    result = assert_matches_plain_update(model, SCHEDULES[seed // 4], radii)
    assert (result.edge_share > 0) == projected


def banded_features():
    """Each state's features span at most two vectors of three, and most straddle a boundary."""
    return np.eye(20) + 0.5 * np.eye(20, k=3)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("garnet:30,3,4,20", {}),
        ("garnet:50,3,4,43", {}),
        ("garnet:20,3,4,2", {"features": banded_features()}),
        ("gym:FrozenLake8x8-v1", {"theta0": np.linspace(0, 1, 64)}),
        ("gym:Taxi-v4", {}),
        ("baird", {}),
    ],
    ids=["wide", "wider", "banded", "tabular", "taxi", "dependent"],
)
def test_every_step_with_each_layout_of_features(name, settings):
    assert_matches_plain_update(TDC(replace(load(name), **settings)), Polynomial(0.05, 0.1), Radii(3, 0.2))


def tiled_problem(features):
    theta0, w0 = np.random.default_rng(0).standard_normal((2, features.shape[1]))  # partly outside the span
    return replace(load("garnet:40,3,4,2"), features=features, theta0=theta0, w0=w0 / 10)


@pytest.mark.parametrize("radii", [UNBOUNDED, Radii(3, 0.2)], ids=["plain", "projected"])
@pytest.mark.parametrize("average_from", [None, 20])
def test_a_tile_code_runs_in_its_own_features_and_gives_the_run_within_their_span(radii, average_from):
    model = TDRC(tiled_problem(tile_code(40)))
    assert (np.count_nonzero(sparsest_features(model)[0], axis=1) == 3).all()
    assert_matches_plain_update(model, Polynomial(0.05, 0.1), radii, average_from, model.quantities)


def test_features_that_are_dependent_only_up_to_rounding_give_the_run_within_their_span():
    features = tile_code(40)
    features *= 1 + 3e-13 * np.random.default_rng(0).standard_normal(features.shape)
    assert_matches_plain_update(TDC(tiled_problem(features[:, :-6])), Polynomial(0.05, 0.1), Radii(3, 0.2))


@pytest.mark.parametrize("features", ["random:20,0", "tabular"])
def test_a_coupled_decay_and_an_average_on_longer_rows(features):
    model = Shrinking(load("garnet:30,3,4,2", features=features), [[-1, 0.5], [-2, -0.3]])
    assert_matches_plain_update(model, Polynomial(0.05, 0.1), Radii(0.05, 0.1), average_from=7)


def test_a_long_stay_just_inside_the_ball_misses_no_projection():
    # θ_t = 1 − (1 − α)^t creeps up to the radius by ever smaller steps, and is then projected on each.
    model, alpha, radius = TDC(one_state([0, 1.0])), 1e-4, 0.9999
    result = simulate_tdc(model, Polynomial(alpha, 0), 10**5, radii=Radii(radius, 1), runs=1)
    steps_inside = int(np.log(1 - radius) / np.log(1 - alpha))
    assert result.projected_step_share == (10**5 - steps_inside) / 10**5


@pytest.mark.parametrize("algorithm", [TD, TDC, WeightedTDC, GTD2, TDRC])
def test_features_times_3_with_stepsizes_over_9_give_the_same_run(algorithm):
    problem = random_problem(1)
    tripled = replace(problem, features=3 * problem.features, theta0=problem.theta0 / 3, w0=problem.w0 / 3)
    # βκ must stay as it is.
    rescaled = partial(TDRC, regularisation=9) if algorithm is TDRC else algorithm
    schedule, radii = Polynomial(0.02, 0.05), Radii(*[1, 0.5][: len(algorithm.blocks)])
    run = partial(simulate, steps=1000, quantities=algorithm.quantities)
    one = run(algorithm(problem), schedule, radii=radii)
    other = run(rescaled(tripled), schedule.times(1 / 9), radii=radii.times(1 / 3))
    assert_allclose(other.theta, one.theta / 3, rtol=1e-9)
    for name, curve in one.curves.items():
        assert_allclose(
            other.curves[name].mean, curve.mean / (1 if name.startswith(("ms", "weighted")) else 9), rtol=1e-9
        )


def test_the_mean_and_its_standard_error_match_a_closed_form():
    # θ averages t fair coins, so the error has mean 1/4t and variance (t − 1)/8t³.
    t, runs = np.array([10, 100]), 20_000
    curve = simulate_tdc(TDC(one_state([0.5, 0.5])), Polynomial(1, 0.1, 1), 100, runs=runs, marks=t).curves[
        "error"
    ]
    assert (np.abs(curve.mean - 1 / (4 * t)) < 4 * curve.stderr).all()
    assert_allclose(curve.stderr, np.sqrt((t - 1) / (8 * t**3) / runs), rtol=0.06)


def test_simulate_td_projects_theta_and_refuses_a_radius_for_w():
    problem, schedule = random_problem(1), Polynomial(0.02, 7)
    result = simulate_td(TDC(problem), schedule, 200, radii=Radii(0.1), runs=2)
    theta = plain_run(TD(problem), schedule, 200, run=1, radii=Radii(0.1))[0]
    assert_allclose(result.theta[1], TD(problem).user_theta(theta[-1]), rtol=1e-10)
    assert (list(result.curves), result.edge_share) == (["error"], 1)
    with pytest.raises(InputError, match="has no w"):
        simulate_td(TDC(problem), schedule, 200, radii=Radii(1, 1))


def test_td_diverges_on_baird_and_tdc_does_not():
    model, schedule = TDC(load("baird")), Polynomial(0.005, 0.05)
    td, tdc = (simulate(model, schedule, 10**6, runs=8) for simulate in (simulate_td, simulate_tdc))
    assert td.steps[-1] < td.diverged_at < 10**6
    assert td.curves["error"].mean[-1] > 1e100
    assert np.isfinite([td.curves["error"].mean, td.curves["error"].stderr]).all()
    assert td.theta is None
    assert tdc.diverged_at is None
    assert tdc.curves["error"].mean[-1] < tdc.curves["error"].mean[0]


@cache
def first_overflow(runs):
    model = TD(load("theta-2theta"))
    paths = np.transpose([sample_path(model.chain, 10**5, 0, run) for run in range(runs)])
    theta, w = np.tile(model.theta0, (runs, 1)), np.tile(model.w0, (runs, 1))
    for t, o in enumerate(paths, 1):
        theta = model.update(o, theta, w, 0.3 * model.scale**2, 0)[0]
        if (np.abs(theta) > 1e100).any():
            return t
    raise AssertionError("No run overflows.")


@pytest.mark.parametrize("jobs", [1, 2])
def test_divergence_is_dated_to_the_first_run_that_overflows(jobs):
    model, runs = TD(load("theta-2theta")), 10
    first = first_overflow(runs)
    result = simulate_td(model, Polynomial(0.3, 0), 10**9, runs=runs, jobs=jobs, marks=[first - 1, first])
    assert (result.diverged_at, result.steps) == (first, [first - 1])


def test_overflow_on_the_first_step_leaves_empty_curves():
    result = simulate_tdc(TDC(load("boyan")), Polynomial(1e308, 1e308), 100)
    assert (result.diverged_at, result.steps, result.curves["error"].mean.size) == (1, [], 0)
