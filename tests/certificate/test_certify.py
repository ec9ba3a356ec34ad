"""What `certify` promises its callers."""

import math
import pickle
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

import bounds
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
from algorithms.certificate import certify, certifying, estimated_seconds
from algorithms.moments import exact_error
from tests.certificate.witness import certified, first, moved
from tests.support import random_problem


@pytest.mark.parametrize(("problem", "multiple"), [("coin", 2), ("garnet", 3.5), ("theta-2theta", 242)])
def test_the_bound_is_within_the_slack_at_small_radii(problem, multiple):
    model = TDC(load(problem))
    found = certify(Run(model, Polynomial(0.01, 0.1), 100_000), suggest_stepsizes=False)
    assert found.exact < found.bound <= 1.1 * found.exact
    assert found.r_theta * model.scale < multiple * max(map(np.linalg.norm, (model.theta_star, model.theta0)))
    assert ("heavy tails" in found.reason) == (multiple > 10)


@pytest.mark.parametrize("decay", [{}, {"alpha": 0.1, "beta": 0.3, "alpha_decay": 0.6, "beta_decay": 0.4}])
def test_check_gives_two_bounds_on_one_algorithm(decay):
    found = bounds.check(runs=8, **decay)
    proved = found.certificate
    assert (proved.r_theta, proved.r_w) == found.bound.radii
    assert found.exact.mean[-1] < proved.bound <= 1.1 * found.exact.mean[-1]
    assert "Both bounds hold for projection on ‖θ‖ ≤ 3.335 and" in " ".join(repr(found).split())
    assert {rung.name: rung.value for rung in found.ladder}["certified"] == proved.bound
    assert len(repr(found).splitlines()) <= 16


@pytest.mark.usefixtures("quickly")
def test_the_measured_symbols_reproduce_the_bound_in_the_users_units():
    model = TDC(replace(load("two-state"), features=np.array([[3, 1], [-1, 2.0]])))
    schedule = Blockwise.halving(0.002, 0.01, 3, 7000)
    exact, calls = exact_error(model, schedule, 7000, marks=[10, 100]), []
    found = certify(
        Run(model, schedule, 7000), slack=0.01, exact=exact, progress=lambda *call: calls.append(call)
    )
    (p, P, a, h, knots), e = (found.arrays[name] for name in ("p", "P", "a", "h", "knots")), first(model)
    terms = model.chain.start @ (P[0] @ e @ e) ** p, np.diff(knots) @ (a * h**p)
    f_max = (found.r_theta + np.linalg.norm(model.user_theta(model.theta_star))) ** 2
    assert found.measured == pytest.approx((len(a), *terms, f_max), rel=1e-6, abs=0)
    assert sum(terms) <= found.exit_probability <= sum(terms) * (1 + 1e-6)
    assert knots[:-1][np.diff(knots) == 0].tolist() == [1000, 3000]
    assert found.steps == [10, 100, 7000]
    assert found.curve == pytest.approx(exact.mean + f_max * sum(terms), rel=1e-5)
    assert (found.curve >= exact.mean * (1 + exact.accuracy) + f_max * sum(terms)).all()
    assert 1.008 * found.exact < found.bound <= 1.01 * found.exact
    assert len(calls) > 3
    assert all(done <= total for done, total in calls)


@pytest.mark.usefixtures("quickly")
def test_f_max_is_attained_by_the_tracking_error_in_one_dimension():
    """On the coin w*(θ) = 1 − 0.9·θ, which is furthest from w at θ = −R_θ and w = −R_w."""
    found = certify(Run(TDC(load("coin")), Polynomial(0.01, 0.1), 300), quantity="tracking")
    assert found.measured.f_max == pytest.approx((found.r_w + 1 + 0.9 * found.r_theta) ** 2)


@pytest.mark.usefixtures("quickly")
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
    assert values.max() <= found.measured.f_max < 1.5 * values.max()


@pytest.mark.usefixtures("quickly")
def test_given_radii_do_as_well_as_the_same_ones_found():
    run, free = certified("coin")
    radii = Radii(free.r_theta, free.r_w)
    same, larger, no_w = (
        certify(replace(run, radii=each)) for each in (radii, radii.times(3), Radii(free.r_theta))
    )
    assert (same.r_theta, same.r_w, no_w.r_w) == (*radii, math.inf)
    assert free.exact < larger.bound < same.bound <= 1.1 * free.exact
    assert no_w.bound <= 1.1 * free.exact


@pytest.mark.parametrize(
    ("radii", "cause"), [(Radii(1.2, 10), "q = 1"), (Radii(10, 0), "q = 1"), (Radii(1, 10), "beyond θ*")]
)
@pytest.mark.usefixtures("quickly")
def test_radii_that_are_too_small_prove_nothing_and_larger_ones_are_named(radii, cause, tmp_path):
    run, free = certified("coin")
    found = certify(replace(run, radii=radii))
    assert (found.certified, found.bound, found.curve, found.exit_probability) == (False, None, None, 1)
    assert cause in found.reason
    assert found.within_slack.bound == free.bound
    assert f"‖θ‖ ≤ {free.r_theta:g}" in found.reason
    with pytest.raises(InputError, match="no certificate to save"):
        found.save(tmp_path / "none.npz")


@pytest.mark.usefixtures("quickly")
def test_nothing_is_shown_that_fails_the_check(monkeypatch):
    def with_half_of_h(*inputs):
        return verify(*inputs[:-1], inputs[-1]._replace(h=inputs[-1].h / 2))

    run, verify = certified("coin")[0], certifying.verify
    monkeypatch.setattr(certifying, "verify", with_half_of_h)
    found = certify(run, suggest_stepsizes=False)
    assert (found.certified, found.bound, found.exit_probability, found.r_theta) == (False, None, None, None)


@pytest.mark.usefixtures("quickly")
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
    assert again.bound <= 1.1 * again.exact
    assert certify(run, suggest_stepsizes=False).smaller_stepsizes is None


@pytest.mark.parametrize(
    ("minutes", "tried", "words"),
    [
        (20, [], "None were tried"),
        (4, [], "None were tried"),
        (3, [10], "up to 10 times"),
        (1, [10, 100, 1000], "up to 1,000 times"),
    ],
)
def test_smaller_stepsizes_are_tried_only_within_the_time_limit(minutes, tried, words, monkeypatch):
    """Every one of these stepsizes overflows, so only the 15 minutes end the tries. Each counts double."""
    monkeypatch.setattr(certifying, "estimated_seconds", lambda _: 60 * minutes)
    with mock.patch.object(certifying, "exact_error", wraps=exact_error) as exact:
        found = certify(Run(TD(load("coin")), Polynomial(1e5), 10_000))
    assert [1e5 / call.args[1].alpha for call in exact.call_args_list] == [1, *tried]
    assert words in found.reason


def test_an_error_beyond_float64_is_no_number():
    found = certify(Run(TDC(load("coin")), Polynomial(50, 50), 10_000), suggest_stepsizes=False)
    assert (found.certified, found.exact) == (False, None)
    assert "beyond the range" in found.reason


@pytest.mark.parametrize(("reward", "floor"), [(1, "4e-9"), (0, "1e-9")])
@pytest.mark.usefixtures("quickly")
def test_an_error_of_zero_gets_a_floor(reward, floor):
    """θ* = 2·reward is reached with no noise. With no reward, the run is at rest from the start."""
    found = certify(Run(TD(from_arrays([[1]], [reward], gamma=0.5)), Polynomial(0.1, 0), 10_000))
    assert 0 < found.bound <= float(floor)
    assert found.r_theta < 20
    assert found.r_w is None
    assert f"by {floor} instead" in found.reason


@pytest.mark.parametrize("steps", [0, 1, 10**30])
def test_extreme_horizons(steps):
    found = certify(Run(TDC(load("coin")), Polynomial(0.01, 0.1), steps))
    assert found.exact < found.bound <= 1.1 * found.exact
    assert found.r_theta < 6


@pytest.mark.parametrize("problem", [1, "baird"])
def test_the_saved_file_is_in_the_users_units(problem, tmp_path):
    run, found = certified(problem)
    pickle.loads(pickle.dumps(found)).save(tmp_path / "proof.npz")
    with np.load(tmp_path / "proof.npz", allow_pickle=False) as file:
        saved = dict(file)
    model, chain, e = run.model, run.model.chain, saved["first"]
    assert saved["basis"] @ saved["centre"] == pytest.approx(model.coordinates.to_user(model.theta_star))
    assert e == pytest.approx(first(model))
    assert (saved["bound"], saved["r_theta"], saved["p"]) == (found.bound, found.r_theta, found.p)
    listed = e + saved["lines"][0, 0, 0] @ saved["rows"] * (saved["U"] @ saved["V"].mT @ e)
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
        ({"radii": Radii(w=3)}, {}, "needs one for θ"),
        ({"radii": Radii(3)}, {"quantity": "tracking"}, "depends on w"),
        ({}, {"quantity": "gradient"}, "one of error"),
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
    large = Run(TDC(load("garnet:200,5,20,60")), Polynomial(0.01, 0.1, 0.6, 0.4), 1000)
    control = Run(GreedyGQ(random_problem(0, control=True)), Polynomial(0.01, 0.1), 1000)
    for run, error in ((large, LimitError), (control, InputError)):
        assert estimated_seconds(run) == math.inf
        with pytest.raises(error):
            certify(run)


def test_a_decay_that_is_out_of_reach_is_pointed_to_stepsizes_that_are_not():
    run = Run(TDC(load("garnet:100,20,50,20")), Polynomial(0.1, 0.1, 0.6, 0.4), 10**5)
    with pytest.raises(LimitError, match="Constant stepsizes, and a few blocks of them, cost far less"):
        certify(run)
    for schedule in (Polynomial(0.01, 0.1), Blockwise.halving(0.01, 0.1, 3, run.steps)):
        assert estimated_seconds(replace(run, schedule=schedule)) < math.inf


@pytest.mark.usefixtures("quickly")
def test_a_short_run_of_a_diverging_algorithm_is_certified_but_no_stepsize_is_called_good():
    found = certify(Run(TD(load("theta-2theta")), Polynomial(0.01, 0), 100))  # TD diverges here at every α
    assert found.certified
    assert "unstable in mean square" in found.reason
    assert found.smaller_stepsizes is None
