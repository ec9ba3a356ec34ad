"""Compiled TDC and TD(0) against the plain update."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.model import UNBOUNDED, Radii
from algorithms.simulation import sample_path, simulate_td, simulate_tdc
from algorithms.sources import load
from algorithms.stepsizes import Blockwise, Polynomial
from algorithms.tdc import TDC
from tests.simulation.helpers import one_state, plain_run, squares
from tests.support import random_problem

STEPS, RUNS = 150, 3
SCHEDULES = [Polynomial(0.02, 0.05), Polynomial(0.1, 0.2, 0.9, 0.4), Blockwise.halving(0.04, 0.1, 3, 100)]


def assert_matches_plain_update(model, schedule, radii):
    result = simulate_tdc(model, schedule, STEPS, radii=radii, runs=RUNS, seed=5, marks=range(STEPS), jobs=1)
    theta, w = np.stack([plain_run(model, schedule, STEPS, r, seed=5, radii=radii) for r in range(RUNS)], 1)
    for name, misses in {"error": theta - model.theta_star, "tracking": w - model.w_star(theta)}.items():
        values = squares(misses) / model.scale**2
        assert_allclose(result.curves[name].mean, values.mean(axis=0), rtol=1e-9)
        assert_allclose(
            result.curves[name].stderr, values.std(axis=0, ddof=1) / RUNS**0.5, atol=1e-9 * values.max()
        )
    assert_allclose(
        result.theta, model.coordinates.to_user(theta[:, -1].T).T, atol=1e-10 * np.abs(theta).max()
    )

    paths = np.array([sample_path(model.chain, STEPS, 5, run) for run in range(RUNS)])
    sizes = np.array(schedule.times(model.scale**2).at(np.arange(STEPS)))[:, None, :, None]
    before = np.array([theta, w])[:, :, :-1]
    lengths = np.sqrt(squares(before + sizes * model.directions(paths, *before))) / model.scale
    outside = (lengths > np.reshape(radii, (2, 1, 1)) * (1 + 1e-14)).any(axis=0)
    assert result.edge_share == pytest.approx(outside.any(axis=1).mean())
    assert result.projected_step_share == pytest.approx(outside.mean())
    return result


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
        ("garnet:20,3,4,2", {"features": banded_features()}),
        ("gym:FrozenLake8x8-v1", {"theta0": np.linspace(0, 1, 64)}),
        ("gym:Taxi-v4", {}),
        ("baird", {}),
    ],
    ids=["wide", "banded", "tabular", "taxi", "dependent"],
)
def test_every_step_with_each_layout_of_features(name, settings):
    assert_matches_plain_update(TDC(replace(load(name), **settings)), Polynomial(0.05, 0.1), Radii(3, 0.2))


def test_a_long_stay_just_inside_the_ball_misses_no_projection():
    # θ_t = 1 − (1 − α)^t creeps up to the radius by ever smaller steps, and is then projected on each.
    model, alpha, radius = TDC(one_state([0, 1.0])), 1e-4, 0.9999
    result = simulate_tdc(model, Polynomial(alpha, 0), 10**5, radii=Radii(radius, 1), runs=1)
    steps_inside = int(np.log(1 - radius) / np.log(1 - alpha))
    assert result.projected_step_share == (10**5 - steps_inside) / 10**5


def test_features_times_3_with_stepsizes_over_9_give_the_same_run():
    problem = random_problem(1)
    tripled = replace(problem, features=3 * problem.features, theta0=problem.theta0 / 3, w0=problem.w0 / 3)
    schedule, radii = Polynomial(0.02, 0.05), Radii(1, 0.5)
    one = simulate_tdc(TDC(problem), schedule, 1000, radii=radii)
    other = simulate_tdc(TDC(tripled), schedule.times(1 / 9), 1000, radii=radii.times(1 / 3))
    assert_allclose(other.theta, one.theta / 3, rtol=1e-9)
    for name in ("error", "tracking"):
        assert_allclose(other.curves[name].mean, one.curves[name].mean / 9, rtol=1e-9)


def test_the_mean_and_its_standard_error_match_a_closed_form():
    # θ averages t fair coins, so the error has mean 1/4t and variance (t − 1)/8t³.
    t, runs = np.array([10, 100]), 20_000
    curve = simulate_tdc(TDC(one_state([0.5, 0.5])), Polynomial(1, 0.1, 1), 100, runs=runs, marks=t).curves[
        "error"
    ]
    assert (np.abs(curve.mean - 1 / (4 * t)) < 4 * curve.stderr).all()
    assert_allclose(curve.stderr, np.sqrt((t - 1) / (8 * t**3) / runs), rtol=0.06)


def plain_td(model, alpha, steps, run):
    theta = model.theta0
    for o in sample_path(model.chain, steps, 0, run):
        A_t, _, _, b_t = model.sample_matrices(o)
        theta = theta + alpha * model.scale**2 * (A_t @ theta + b_t)
        yield theta


def test_td_ignores_beta_w_and_the_radii():
    model = TDC(random_problem(1))
    result = simulate_td(model, Polynomial(0.02, 7), 200, radii=Radii(1e-3, 1e-3), runs=2)
    *_, theta = plain_td(model, 0.02, 200, run=1)
    assert_allclose(result.theta[1], model.coordinates.to_user(theta), rtol=1e-10)
    assert (list(result.curves), result.edge_share) == (["error"], 0)


def test_td_diverges_on_baird_and_tdc_does_not():
    model, schedule = TDC(load("baird")), Polynomial(0.005, 0.05)
    td, tdc = (simulate(model, schedule, 10**6, runs=8) for simulate in (simulate_td, simulate_tdc))
    assert td.steps[-1] < td.diverged_at < 10**6
    assert td.curves["error"].mean[-1] > 1e100
    assert np.isfinite([td.curves["error"].mean, td.curves["error"].stderr]).all()
    assert td.theta is None
    assert tdc.diverged_at is None
    assert tdc.curves["error"].mean[-1] < tdc.curves["error"].mean[0]


@pytest.mark.parametrize("jobs", [1, 2])
def test_divergence_is_dated_to_the_first_run_that_overflows(jobs):
    model, runs = TDC(load("theta-2theta")), 10
    firsts = [
        next(t for t, theta in enumerate(plain_td(model, 0.3, 10**5, run), 1) if abs(theta) > 1e100)
        for run in range(runs)
    ]
    result = simulate_td(
        model, Polynomial(0.3, 0), 10**9, runs=runs, jobs=jobs, marks=[min(firsts) - 1, min(firsts)]
    )
    assert (result.diverged_at, result.steps) == (min(firsts), [min(firsts) - 1])


def test_overflow_on_the_first_step_leaves_empty_curves():
    result = simulate_tdc(TDC(load("boyan")), Polynomial(1e308, 1e308), 100)
    assert (result.diverged_at, result.steps, result.curves["error"].mean.size) == (1, [], 0)
