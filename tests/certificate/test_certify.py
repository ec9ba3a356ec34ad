"""What `certify` promises its callers."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest

from algorithms import (
    TD,
    TDC,
    Blockwise,
    GreedyGQ,
    InputError,
    LimitError,
    Polynomial,
    Radii,
    Run,
    from_arrays,
    load,
)
from algorithms.base.linalg import unit
from algorithms.certificate import certify, estimated_seconds, search, theorem
from algorithms.moments import exact_error
from tests.certificate.witness import certified, first, moved
from tests.support import random_problem


@pytest.mark.parametrize(
    ("problem", "multiple"),
    [
        ("coin", 3.5),
        ("two-state", 4.5),
        ("random-walk", 3.5),
        ("boyan", 3.5),
        ("collision", 60),
        ("baird", 3000),
    ],
)
def test_the_bound_is_within_the_slack_at_small_radii(problem, multiple):
    run, found = certified(problem)
    model = run.model
    assert found.exact < found.bound <= 1.1 * found.exact
    assert found.r_theta * model.scale < multiple * max(map(np.linalg.norm, (model.theta_star, model.theta0)))
    assert ("heavy tails" in found.reason) == (multiple > 10)


def test_the_measured_symbols_reproduce_the_bound_in_the_users_units():
    model = TDC(replace(load("two-state"), features=np.array([[3, 1], [-1, 2.0]])))
    schedule = Blockwise.halving(0.002, 0.01, 3, 7000)
    exact, calls = exact_error(model, schedule, 7000, marks=[10, 100]), []
    found = certify(
        Run(model, schedule, 7000), slack=0.01, exact=exact, progress=lambda *call: calls.append(call)
    )
    q = 0
    for it in found.measured:
        r = theorem.exit_level(found.r_theta, it.centre_norm, it.kappa_theta, found.r_w, it.kappa_w)
        q += theorem.exit_probability(theorem.level(it.v_0, it.p, it.g, it.c, it.length), r, it.p)
    solution = np.linalg.norm(model.user_theta(model.theta_star))
    assert [it.length for it in found.measured] == [1000, 2000, 4000]
    assert (it.centre_norm, it.f_max) == pytest.approx((solution, (found.r_theta + solution) ** 2))
    assert found.exit_probability == pytest.approx(q)
    assert found.steps == [10, 100, 7000]
    assert found.curve == pytest.approx(exact.mean + it.f_max * q, rel=1e-5)
    assert (
        found.curve >= exact.mean * (1 + exact.accuracy) + it.f_max * found.exit_probability * (1 - 1e-9)
    ).all()
    assert 1.008 * found.exact < found.bound <= 1.01 * found.exact
    assert len(calls) > 10
    assert all(done <= total for done, total in calls)
    assert found.arrays["P"].shape == (3, 2, 5, 5)


@pytest.mark.parametrize("quantity", ["msve", "mspbe"])
def test_f_max_bounds_the_quantity_on_the_ball(quantity):
    model = TD(replace(load("random-walk"), features=np.array([[2.0 * s - 2, 1] for s in range(5)])))
    found = certify(Run(model, Polynomial(0.0005, 0), 2000), quantity=quantity)
    theta = model.scale * found.r_theta * unit(np.random.default_rng(0).standard_normal((2000, 2)))
    if quantity == "msve":
        values = (theta @ model.features.T - model.true_values) ** 2 @ model.chain.stationary
    else:
        residual = theta @ model.A.T + model.b
        values = np.sum(residual * np.linalg.solve(-model.C, residual.T).T, axis=1)
    assert values.max() <= found.measured[0].f_max < 1.5 * values.max()


def test_given_radii_do_at_least_as_well_as_the_same_ones_found():
    run, free = certified("coin")
    radii = Radii(free.r_theta, free.r_w)
    same, larger, no_w = (
        certify(replace(run, radii=each)) for each in (radii, radii.times(3), Radii(free.r_theta))
    )
    assert (same.r_theta, same.r_w, no_w.r_w) == (*radii, math.inf)
    assert free.exact < larger.bound < same.bound <= free.bound
    assert no_w.bound <= free.bound


@pytest.mark.parametrize(
    ("radii", "cause"), [(Radii(1.5, 10), "q = 1"), (Radii(10, 0), "q = 1"), (Radii(1, 10), "beyond θ*")]
)
def test_radii_that_are_too_small_prove_nothing_and_larger_ones_are_named(radii, cause, tmp_path):
    run, free = certified("coin")
    found = certify(replace(run, radii=radii))
    assert (found.certified, found.bound, found.curve, found.exit_probability) == (False, None, None, 1)
    assert cause in found.reason
    assert f"‖θ‖ ≤ {free.r_theta:g}" in found.reason
    with pytest.raises(InputError, match="no certificate to save"):
        found.save(tmp_path / "none.npz")


def test_nothing_is_shown_that_fails_the_check(monkeypatch):
    def with_half_of_c(_, block):
        return block._replace(certificate=block.certificate._replace(c=block.certificate.c / 2))

    run = certified("coin")[0]
    monkeypatch.setattr(search, "with_margin", with_half_of_c)
    found = certify(run, suggest_stepsizes=False)
    assert (found.certified, found.bound, found.exit_probability, found.r_theta) == (False, None, None, None)


def test_stepsizes_that_are_too_large_are_explained_and_smaller_ones_really_work():
    run = Run(
        TD(from_arrays([[0.5, 0.5]] * 2, [1, -2], gamma=0, features=[[1], [2]])), Polynomial(0.6, 0), 2000
    )
    found = certify(run)  # the squared error is multiplied by (0.4² + 1.4²)/2 = 1.06 at each step
    assert not found.certified
    assert "unstable in mean square" in found.reason
    smaller = found.smaller_stepsizes
    assert f"α = {0.6 / smaller.divisor:g}," in found.reason
    again = certify(replace(run, schedule=smaller.schedule, radii=Radii(smaller.r_theta)))
    assert again.bound <= smaller.bound
    assert certify(run, suggest_stepsizes=False).smaller_stepsizes is None


def test_an_error_beyond_float64_is_no_number():
    found = certify(Run(TDC(load("coin")), Polynomial(50, 50), 10_000), suggest_stepsizes=False)
    assert (found.certified, found.exact) == (False, None)
    assert "beyond the range" in found.reason


@pytest.mark.parametrize(("reward", "floor"), [(1, 4e-9), (0, 1e-9)])
def test_an_error_of_zero_gets_a_floor(reward, floor):
    """θ* = 2·reward is reached with no noise. With no reward, the run is at rest from the start."""
    found = certify(Run(TD(from_arrays([[1]], [reward], gamma=0.5)), Polynomial(0.1, 0), 10_000))
    assert 0 < found.bound <= floor
    assert found.r_theta < 20
    assert found.r_w is None
    assert f"by {floor:g} instead" in found.reason


@pytest.mark.parametrize("steps", [0, 1, 10**12])
def test_extreme_horizons(steps):
    found = certify(Run(TDC(load("coin")), Polynomial(0.01, 0.1), steps))
    assert found.exact < found.bound <= 1.1 * found.exact
    assert found.r_theta < 6


@pytest.mark.parametrize("problem", [1, 5, "baird"])
def test_the_saved_file_is_in_the_users_units(problem, tmp_path):
    run, found = certified(problem)
    pickle.loads(pickle.dumps(found)).save(tmp_path / "proof.npz")
    with np.load(tmp_path / "proof.npz", allow_pickle=False) as file:
        saved = dict(file)
    model, chain, e = run.model, run.model.chain, saved["first"]
    assert saved["basis"] @ saved["centre"] == pytest.approx(model.coordinates.to_user(model.theta_star))
    assert e == pytest.approx(first(model))
    assert (saved["bound"], saved["r_theta"], saved["p"]) == (found.bound, found.r_theta, found.p)
    listed = e + saved["stepsizes"] * ((saved["U"] @ saved["V"].mT + saved["R"]) @ e)
    every = np.arange(len(chain.state))
    true = moved(model, every, np.tile(e, (len(every), 1)), run.schedule.alpha, run.schedule.beta)
    for power in (0, 1, 2):
        mean = np.eye(chain.n_states)[saved["source"]].T * saved["probability"] @ listed**power
        assert mean == pytest.approx(np.eye(chain.n_states)[chain.state].T * chain.probability @ true**power)
    with pytest.raises(InputError, match="npz"):
        found.save(tmp_path / "proof.json")


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"schedule": Polynomial(0.1, 0.1, 0.6, 0.4)}, {}, "decaying stepsizes"),
        ({"radii": Radii(w=3)}, {}, "needs one for θ"),
        ({}, {"quantity": "tracking"}, "one of error, msve, mspbe"),
        ({}, {"slack": 0}, "slack"),
        ({}, {"slack": math.nan}, "slack"),
    ],
)
def test_what_cannot_be_certified_is_refused(changes, options, message):
    with pytest.raises(InputError, match=message):
        certify(replace(Run(TDC(load("coin")), Polynomial(0.01, 0.1), 100), **changes), **options)


def test_the_exact_error_of_another_horizon_is_refused():
    run = Run(TDC(load("coin")), Polynomial(0.01, 0.1), 100)
    with pytest.raises(InputError, match="another number of steps"):
        certify(run, exact=exact_error(run.model, run.schedule, 50))


def test_the_estimate_is_infinite_where_the_run_is_refused():
    large = Run(TDC(load("garnet:200,5,20,60")), Polynomial(0.01, 0.1), 1000)
    control = Run(GreedyGQ(random_problem(0, control=True)), Polynomial(0.01, 0.1), 1000)
    for run, error in ((large, LimitError), (control, InputError)):
        assert estimated_seconds(run) == math.inf
        with pytest.raises(error):
            certify(run)


def test_a_short_run_of_a_diverging_algorithm_is_certified_but_no_stepsize_is_called_good():
    found = certify(Run(TD(load("theta-2theta")), Polynomial(0.01, 0), 100))  # TD diverges here at every α
    assert found.certified
    assert "unstable in mean square" in found.reason
    assert found.smaller_stepsizes is None
