"""The simulated error stays below each bound. A vacuous bound would pass whatever was mistyped in it, so
these cases are informative, and say so."""

import numpy as np
import pytest

import bounds
from algorithms import from_arrays
from tests.support import random_problem

CONSTANT = {"alpha": 2e-4, "beta": 2e-3, "steps": 4e4}
DECAYING = {"alpha": 0.3, "alpha_decay": 0.7, "beta": 0.4, "beta_decay": 0.45}
HARMONIC = {"alpha": 0.62, "alpha_decay": 1, "beta": 0.4, "beta_decay": "2/3"}
BLOCKS = {"alpha": 2e-3, "beta": 2e-2, "blocks": 4}


def assert_below_at_every_step(result):
    simulated = result.simulation
    compared = [
        (mean - 4 * stderr, bound)
        for mean, stderr, bound in zip(simulated.mean, simulated.stderr, result.bound.along, strict=True)
        if bound is not None
    ]
    assert compared
    assert all(low <= bound * (1 + 1e-9) for low, bound in compared)


@pytest.mark.parametrize("quantity", ["error", "tracking"])
@pytest.mark.parametrize(
    ("theorem", "schedule", "editions"),
    [
        ("1", DECAYING, ["corrected", "sharp"]),
        ("1", HARMONIC, ["corrected", "sharp"]),
        ("1-displays", DECAYING, ["corrected"]),
        ("1-displays", HARMONIC, ["corrected"]),
        ("2", {"alpha": 2e-5, "beta": 3e-4, "steps": 3e5}, ["corrected", "sharp"]),
        ("3", {"alpha": 1, "beta": 1, "error": 0.4}, ["corrected"]),
        ("recursion", CONSTANT, ["corrected", "sharp"]),
        ("recursion", HARMONIC, ["corrected", "sharp"]),
        ("recursion", BLOCKS, ["corrected", "sharp"]),
    ],
)
@pytest.mark.usefixtures("only_simulation")
def test_tdc_on_the_coin(theorem, schedule, editions, quantity):
    for edition in editions:
        result = bounds.check(
            "coin", theorem=theorem, edition=edition, quantity=quantity, runs=32, **schedule
        )
        assert result.verdict == "informative"
        assert 0 < result.simulation.mean[-1] < result.bound.bound < result.bound.trivial / 2
        assert_below_at_every_step(result)


@pytest.mark.usefixtures("only_simulation")
def test_the_sharp_recursion_follows_the_early_error_closely():
    result = bounds.check("coin", theorem="recursion", edition="sharp", alpha=1e-5, beta=1e-3, steps=5e4)
    assert result.simulation.mean[-1] < result.bound.bound < 1.1 * result.simulation.mean[-1]


@pytest.mark.usefixtures("only_simulation")
def test_theorem_3_runs_its_own_schedule():
    result = bounds.check("coin", theorem=3, alpha=1, beta=2, error=0.4, runs=8)
    schedule = result.run.schedule
    assert result.simulation.steps[-1] == result.bound.steps == sum(schedule.lengths)
    assert schedule.betas == pytest.approx([2 * alpha for alpha in schedule.alphas])
    start = (1 / 0.9) ** 2
    assert result.bound.curve(schedule.ends) == pytest.approx([start / 2, start / 4])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.usefixtures("only_simulation")
def test_tdc_on_random_problems(seed):
    """Small stepsizes and a short run keep the sharp recursion off its cap."""
    problem = random_problem(seed)
    unit = bounds.Study(problem).model.scale ** -2
    options = {"alpha": 1e-6 * unit, "beta": 1e-4 * unit, "steps": 2000, "runs": 32}
    result = bounds.check(problem, theorem="recursion", edition="sharp", **options)
    assert result.verdict == "informative"
    assert_below_at_every_step(result)


@pytest.mark.parametrize("quantity", ["error", "tracking", "pointwise-tracking"])
@pytest.mark.parametrize("edition", ["corrected", "sharp"])
def test_greedy_gq_within_a_factor_of_ten(edition, quantity):
    """One state and γ = 0: θ and ω fall from 1, and there is next to no noise."""
    problem = from_arrays([[[1]]], [0], gamma=0, features=[[[1]]], theta0=[1])
    options = {"alpha": 1e-5, "beta": 1e-4, "steps": 2e5 if quantity == "error" else 1e4, "softmax": 1e-3}
    result = bounds.check(
        problem,
        algorithm="greedy-gq",
        edition=edition,
        quantity=quantity,
        r_theta=1,
        r_w=1,
        runs=8,
        **options,
    )
    assert result.verdict == "informative"
    assert result.simulation.edge_share == 0
    assert result.bound.bound < 10 * result.simulation.mean[-1]
    assert_below_at_every_step(result)


@pytest.mark.parametrize(
    "schedule", [{}, {"alpha": 6e-6, "alpha_decay": 0.2, "beta": 3e-4, "beta_decay": 0.1}]
)
def test_greedy_gq_with_noise_and_actions(schedule):
    options = {"alpha": 1e-6, "beta": 1e-4, "r_theta": 1, "r_w": 1} | schedule
    result = bounds.check(
        "two-state-control", algorithm="greedy-gq", edition="sharp", steps=1e6, runs=16, **options
    )
    assert result.verdict == "informative"
    assert_below_at_every_step(result)


@pytest.mark.usefixtures("only_simulation")
def test_the_printed_theorem_2_is_contradicted_and_the_corrected_one_is_not():
    """θ_t = 0.9^t·1e6, so the error after ten steps is 1.216e11."""
    problem = from_arrays([[1]], [0], gamma=0, features=[[1]], theta0=[1e6])
    options = {"r_theta": 1e6, "r_w": 1e6, "alpha": 0.1, "beta": 0.2, "steps": 10}
    printed = bounds.check(problem, edition="printed", **options)
    assert printed.simulation.mean[-1] == pytest.approx(0.81**10 * 1e12)
    assert printed.bound.bound == pytest.approx(1.074e11, rel=1e-3)
    assert (printed.verdict, printed.contradicts_paper) == ("violated", True)
    assert bounds.check(problem, **options).verdict == "vacuous"
    plain = bounds.check(problem, edition="printed", projection=False, **options)
    assert plain.verdict != "violated"
    assert "does not test it" in plain.notes[-1]


def test_the_ladder_descends_on_the_coin():
    ladder = {rung.name: rung.value for rung in bounds.check("coin", **CONSTANT).ladder}
    assert list(ladder) == [
        "printed",
        "corrected",
        "sharp",
        "recursion",
        "trivial",
        "start",
        "certified",
        "simulated",
        "exact",
    ]
    descending = [
        ladder[name] for name in ("trivial", "corrected", "sharp", "recursion", "certified", "exact")
    ]
    assert (np.diff(descending) < 0).all()
    assert ladder["printed"] == bounds.bound("coin", edition="printed", **CONSTANT).bound


def test_a_simulated_plan_reaches_its_error():
    plan = bounds.plan("coin", error=1e-3, schedules="constant")
    run = bounds.simulate(
        "coin", alpha=plan.alpha, beta=plan.beta, steps=plan.steps, projection=False, runs=2000
    )
    assert plan.error <= 1e-3
    assert abs(run.mean[-1] - plan.error) < 4 * run.stderr[-1]
    theorem = plan.guarantee
    assert (
        bounds.bound("coin", alpha=theorem.alpha, beta=theorem.beta, steps=plan.guaranteed_steps).bound
        <= 1e-3
    )
    assert plan.ratio == pytest.approx(plan.guaranteed_steps / plan.steps)
