"""Under default settings no number is wrong, and no sentence is false."""

import numpy as np
import pytest
import sympy

import algorithms
import bounds
from bounds.core.editions import COQ_CHECKED, MODEL_WRITTEN
from bounds.greedy_gq import measure
from bounds.greedy_gq import symbols as greedy
from bounds.tdc import symbols as tdc
from tests.command import answer, refusal, run

CONTROL = "two-state-control --algorithm greedy-gq"
# θ* = 0.001, so the theorem's default ball is far smaller than the noise.
SMALL_THETA_STAR = algorithms.from_arrays([[0.5, 0.5]] * 2, [1, -0.999], gamma=0.5, features=[[1], [1]])


def one_weight(low, high):
    """γ = 0 and φ = 1, so J = (θ − mean reward)², and the flow goes straight from 0 to the mean reward."""
    outcomes = [[0, 0, 0, 0.5, low, False], [0, 0, 0, 0.5, high, False]]
    return algorithms.from_outcomes(outcomes, gamma=0, features=[[[1]]])


def words(text):
    return " ".join(str(text).split())


@pytest.mark.usefixtures("_without_certificate", "_without_remedy")
@pytest.mark.parametrize(("problem", "plain"), [("theta-2theta", 0.164), (SMALL_THETA_STAR, 5.2e-3)])
def test_the_theorems_radii_do_not_change_what_tdc_is_reported_to_do(problem, plain):
    found = bounds.check(problem, runs=512)
    assert found.exact.mean[-1] == pytest.approx(plain, rel=0.01)
    assert found.simulation.projected == 1
    assert not 0.1 < found.simulation.mean[-1] / plain < 10
    assert 0.5 < found.plain_simulation.mean[-1] / plain < 2  # heavy tails make the standard error unreliable
    assert "chosen for the theorem" in words(found)


@pytest.mark.usefixtures("_without_certificate", "_without_remedy")
@pytest.mark.parametrize("problem", ["theta-2theta", SMALL_THETA_STAR])
def test_simulate_gives_the_plain_runs_of_a_check_unless_asked_to_project(problem):
    found = bounds.check(problem, runs=16)
    assert bounds.simulate(problem, runs=16).mean.tolist() == found.plain_simulation.mean.tolist()
    assert bounds.simulate(problem, runs=16, projection=True).mean.tolist() == found.simulation.mean.tolist()


@pytest.mark.usefixtures("_without_certificate", "_without_remedy")
def test_there_is_no_second_simulation_where_no_run_meets_an_edge():
    assert answer("check coin --alpha 2e-4 --beta 2e-3 --steps 1000")["plain_simulation"] is None


def test_a_given_radius_applies_and_leaves_the_other_ball_unbounded():
    """θ* = 10/9 is outside this ball, which no theorem allows."""
    found = bounds.simulate("coin", r_theta=0.5, steps=2000)
    assert np.abs(found.theta).max() == pytest.approx(0.5)
    assert (found.settings["r_theta"], found.settings["r_w"]) == (0.5, None)
    assert bounds.simulate("coin", r_theta=0.5, steps=10, projection=True).settings["r_w"] > 0
    assert "no radii" in refusal("simulate coin --r-theta 3 --no-projection")


@pytest.mark.usefixtures("_without_remedy")
def test_greedy_gq_is_not_rewarded_for_leaving():
    reckless, careful = (
        answer(f"simulate {CONTROL} {each} --steps 1e4") for each in ("--alpha 1 --beta 1", "")
    )
    assert (reckless["exited"], reckless["caveat"]) == (0, None)
    assert reckless["mean"][-1] > 100 * careful["mean"][-1]

    found = answer(f"check {CONTROL} --alpha 1 --beta 1 --steps 1e4")
    assert (found["verdict"], found["bound"]["bound"]) == ("not-applicable", None)
    assert "left the balls" in found["reason"]
    assert found["plain_simulation"]["mean"] == reckless["mean"]


@pytest.mark.parametrize(
    ("radii", "cause"), [({"r_theta": 1}, "‖θ‖ = 10"), ({"r_theta": 30, "r_w": 1}, "‖ω*‖ = 10")]
)
def test_no_bound_and_no_plan_where_the_flow_leaves_a_ball(radii, cause):
    options = {"algorithm": "greedy-gq", **radii}
    found = bounds.bound(one_weight(0, 20), steps=1e15, **options)
    assert (found.verdict, found.bound) == ("not-applicable", None)
    assert cause in found.reason
    assert bounds.plan(one_weight(0, 20), error=0.01, budget=0.1, **options).guaranteed_steps is None


def test_no_bound_where_noise_alone_takes_the_runs_out():
    """The flow rests at 0, and ω's first step is ±β."""
    options = {"algorithm": "greedy-gq", "edition": "sharp", "r_theta": 1, "steps": 1e15}
    assert bounds.bound(one_weight(-1, 1), r_w=1, **options).verdict == "informative"
    found = bounds.bound(one_weight(-1, 1), r_w=1e-6, **options)
    assert found.verdict == "not-applicable"
    assert "64 of 64 runs left" in found.reason


def test_the_flow_is_followed_to_the_end_of_the_run():
    """θ′ = 10 − θ, so θ = 10·(1 − e^(−t))."""
    followed = measure.Flow(algorithms.GreedyGQ(one_weight(0, 20)))
    for time in (1e100, 0, 0.3, 2):
        assert followed.reach(time).theta == pytest.approx(10 * -np.expm1(-time), abs=1e-4)


@pytest.mark.usefixtures("_without_remedy")
def test_the_default_radius_holds_a_flow_that_takes_millions_of_units_to_settle():
    options = {"algorithm": "greedy-gq", "features": "tabular", "gamma": 0.99, "steps": 4e30}
    found = bounds.bound("two-state-control", **options)
    # With tabular features J is 0 at the fixed point of soft value iteration.
    P, q = np.array([[[0.8, 0.2], [0.3, 0.7]], [[0.6, 0.4], [0.1, 0.9]]]), np.zeros((2, 2))
    for _ in range(3000):
        q = P @ ([0, 1] + 0.99 * np.sum(np.exp(q) * q, axis=1) / np.exp(q).sum(axis=1))
    assert found.settings["r_theta"] == pytest.approx(2 * np.linalg.norm(q) + 1 / np.sqrt(0.2), rel=0.05)
    assert found.verdict == "vacuous"


def test_no_bound_where_the_flow_cannot_be_followed(monkeypatch):
    monkeypatch.setattr(measure, "IMPLICIT_BUDGET", 0)
    found = answer(f"bound {CONTROL} --features tabular --gamma 0.99 --steps 4e30")
    assert found["verdict"] == "not-applicable"
    assert "could be followed up to" in found["reason"]


@pytest.mark.usefixtures("_without_remedy")
@pytest.mark.parametrize(
    "command",
    [
        "check --details",
        "bound",
        "constants",
        "audit",
        "plan --error 1 --schedules constant",
        "simulate --projection",
    ],
)
def test_greedy_gq_says_what_is_bounded(command):
    name, _, options = command.partition(" ")
    steps = "" if name == "plan" else "--steps 100"
    shown = words(run(f"{name} {CONTROL} {options} {steps}").stdout)
    assert "count as zero" in shown
    assert "X/(1 − q)" in shown


def test_a_bound_above_the_starting_error_says_so():
    """On the coin θ_0 = 0 and θ* = 10/9."""
    early, late = (bounds.bound("coin", alpha=1e-7, beta=1e-5, steps=steps) for steps in (10, 1e9))
    assert early.starting_error == pytest.approx(100 / 81)
    assert early.verdict == late.verdict == "informative"
    assert late.bound < early.starting_error < early.bound
    assert "not below the starting error, 1.235" in early.reason
    assert "and below the starting error, 1.235" in late.reason


@pytest.mark.parametrize(
    "line", ["bound coin", "check coin --steps 100 --details", "plan coin --error 0.1 --schedules constant"]
)
def test_a_guarantee_says_once_who_wrote_its_proof(line):
    assert words(run(line).stdout).count(MODEL_WRITTEN) == 1


@pytest.mark.parametrize(
    ("line", "has_repair"),
    [
        ("certify coin --steps 100", False),
        ("check coin --steps 100 --details", True),
        ("compare coin --steps 100", True),
        ("compare coin --steps 100 --latex", True),
        ("compare coin --steps 100 --algorithm gtd2 --latex", False),
    ],
)
def test_the_certificate_is_machine_checked_and_a_repair_is_not(line, has_repair):
    shown = words(run(line).stdout)
    assert (shown.count(COQ_CHECKED), shown.count(MODEL_WRITTEN)) == (1, has_repair)


@pytest.mark.parametrize("problem", ["baird", "collision", "gym:FrozenLake-v1"])
def test_the_study_is_in_the_users_coordinates(problem):
    """These have long and dependent features, long ones, and states that are dropped."""
    found = bounds.simulate(problem, steps=300, runs=8)
    study = found.study
    assert np.sum((found.theta - study.theta_star) ** 2, axis=1).mean() == pytest.approx(found.mean[-1])

    chain, law = study.model.chain, study.model.chain.stationary
    phi, next_phi = (study.features[chain.states[each]] for each in (chain.state, chain.next_state))
    chance, ratio, onward = (
        law[chain.state] * chain.probability,
        study.model.ratio,
        chain.discount[:, None] * next_phi,
    )
    assert np.allclose(study.A, (chance * ratio * phi.T) @ (onward - phi))
    assert np.allclose(study.B, -(chance * ratio * onward.T) @ phi)
    assert np.allclose(study.C, -(chance * phi.T) @ phi)
    assert np.allclose(study.b, (chance * ratio * chain.reward) @ phi)
    assert np.allclose(study.A @ study.theta_star + study.b, 0)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rho": 0.5}, "sheet"),
        ({sympy.Symbol("rho"): 0.5}, "not one of the paper's symbols"),
        ({1 - tdc.rho: 0.5}, "not one of the paper's symbols"),
        ({greedy.rho: 0.5}, "belongs to the sheet"),
        ({tdc.rho: 1.5}, r"rho must be a number in \(0, 1\)"),
        ({tdc.rho: 1}, "rho must be"),
        ({tdc.gamma: 1.01}, "gamma must be"),
        ({tdc.rho_max: 0.5}, "rho_max must be"),
        ({tdc.lambda_theta: 0.1}, "lambda_theta must be"),
        ({tdc.alpha: float("nan")}, "alpha must be"),
        ({tdc.R_w: float("inf")}, "R_w must be"),
        ({tdc.t: 2.5}, "whole number"),
        ({tdc.beta: "large"}, "beta must be a number"),
    ],
)
def test_given_refuses_what_it_would_ignore_or_misuse(changes, cause):
    with pytest.raises(algorithms.InputError, match=cause):
        bounds.Study("coin").values().given(changes)


@pytest.mark.usefixtures("_without_remedy")
def test_a_power_in_an_assumption_is_shown_as_one():
    found = answer("bound coin --alpha 0.1 --beta 0.4 --alpha-decay 0.6 --beta-decay 0.4")
    witnesses = " ".join(each["witness"] for each in found["assumptions"])
    assert "^σ" in witnesses
    assert "··" not in witnesses
