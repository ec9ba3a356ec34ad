"""Inputs that invite a false plan or a false "out of reach". Each right value is derived in its test."""

import math

import numpy as np
import pytest

import bounds
from algorithms import TD, TDC, Blockwise, GreedyGQ, Polynomial, from_arrays, from_outcomes
from algorithms.moments import best_plan
from algorithms.planning import simulated_map, simulated_plan

QUICK = {"budget": 1, "jobs": 1}
ONE_STATE = from_arrays([[1]], [1], gamma=0.9)  # the error is 100·Π(1 − α_t/10)²
STICKY = from_arrays([[0.9, 0.1], [0.1, 0.9]], [1, 0], gamma=0.9, features=[[1], [0.2]])
# The second weight is learned quickly. The first starts near 0 and diverges under TD(0), as in θ → 2θ.
DIPS = from_outcomes(
    [[0, 0, 1, 1, 0, 0], [0, 1, 2, 1, 0, 0], [1, 0, 1, 1, 0, 0], [1, 1, 2, 1, 0, 0], [2, 0, 0, 1, 1, 1]],
    gamma=0.9,
    behaviour=[[0.5, 0.5], [0.1, 0.9], [1, 0]],
    target=[[1, 0]] * 3,
    features=[[0.5, 0], [1, 0], [0, 1]],
    theta0=[0.01, 0],
)


def rare_ring(n):
    """Once in 1e9 visits the ratio is 1e7. A visit multiplies a state's mean squared error by E(1 − αρ)²."""
    outcomes = [[state, action, (state + 1) % n, 1, 1] for state in range(n) for action in (0, 1)]
    return from_outcomes(outcomes, gamma=0, behaviour=[[1 - 1e-9, 1e-9]] * n, target=[[0.99, 0.01]] * n)


def growth(alpha):
    return 1 - 2 * alpha + alpha**2 * (0.99**2 / (1 - 1e-9) + 1e5)


def test_a_mean_that_only_a_sample_could_confirm_becomes_a_share_of_the_runs():
    plan = simulated_plan(TD(rare_ring(300)), 0.01, **QUICK)
    assert (plan.confidence, plan.method) == (0.95, "simulated")
    visits, more = divmod(plan.steps, 300)  # of a run that meets no rare action
    left = (1 - 0.99 * plan.alpha) ** 2
    assert left**visits * (more * left + 300 - more) <= 0.01


@pytest.mark.usefixtures("_without_guess")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"average_from": 3},
        {"schedule": Polynomial(0, 0, 0.1)},
        {"schedule": Blockwise((4, 1), (1, 0.5), (0, 0))},
    ],
)
def test_the_exact_error_overrules_a_sample_that_misses_rare_runs(options):
    plan = simulated_plan(TD(rare_ring(2)), 0.01, **options, **QUICK)
    assert (plan.steps, plan.confidence) == (None, None)


def test_the_exact_search_finds_the_stepsizes_that_survive_rare_runs():
    plan = best_plan(TD(rare_ring(1)), 0.01)
    assert plan.steps == math.ceil(math.log(0.01) / math.log(growth(plan.alpha)))
    assert plan.alpha == pytest.approx(1e-5, rel=0.05)


@pytest.mark.parametrize("n", [2, 300])
def test_a_simulated_map_claims_no_mean_that_rare_runs_spoil(n):
    """Only α < 2e-5 is stable in mean square, and that is off the grid."""
    found = simulated_map(TD(rare_ring(n)), 2 * n, runs=4)
    assert found.confidence == 0.95
    assert found.best.error == pytest.approx(n * (1 - 0.99 * found.best.alpha) ** 4, rel=1e-5)


@pytest.mark.parametrize("confidence", [None, 0.5])
@pytest.mark.parametrize("schedule", [Polynomial(0, 0, 0.5), Polynomial(1.69, 0, 0.5), Polynomial(0.5)])
def test_an_error_that_dips_and_then_diverges_has_no_plan(schedule, confidence):
    assert simulated_plan(TD(DIPS), 0.01, schedule=schedule, confidence=confidence, **QUICK).steps is None


def test_a_ratio_that_is_unstable_only_late_has_no_plan():
    """β/α falls to 0, where TDC is TD(0)."""
    assert simulated_plan(TDC(DIPS), 0.01, schedule=Polynomial(0, 0, 0.1, 0.9), **QUICK).steps is None


@pytest.mark.parametrize("confidence", [None, 0.5])
@pytest.mark.parametrize("lengths", [(10**4, 1), (10**9, 1)])
def test_a_late_block_that_diverges_leaves_no_plan(lengths, confidence):
    schedule = Blockwise(lengths, (5, 25), (0, 0))
    assert (
        simulated_plan(TD(ONE_STATE), 0.01, schedule=schedule, confidence=confidence, **QUICK).steps is None
    )


def test_the_descent_on_j_follows_its_scale():
    """The features are tabular, so J is 0 at the softmax Bellman operator's fixed point."""
    transitions = [[[0.8, 0.2], [0.3, 0.7]], [[0.6, 0.4], [0.1, 0.9]]]
    problem = from_arrays(transitions, [[[0, 1e-7]] * 2] * 2, gamma=0.9)
    plan = simulated_plan(GreedyGQ(problem), 1e-19, quantity="mspbe", budget=0.05, jobs=1)
    assert (plan.steps, plan.floor) == (None, None)
    assert "local minimum" not in plan.reason


def test_the_fixed_points_value_is_no_floor_for_a_share_of_the_runs():
    """The MSVE is 2.132 at the TD solution, and 1.658 at the best θ."""
    plan = simulated_plan(TD(STICKY), 1.9, quantity="msve", confidence=0.1, **QUICK)
    values = np.linalg.solve(np.eye(2) - 0.9 * np.array([[0.9, 0.1], [0.1, 0.9]]), [1, 0])
    random, phi = np.random.default_rng(0), np.array([1, 0.2])
    state, theta = random.choice(2, 20_000, p=STICKY.mdp.start), np.zeros(20_000)
    for _ in range(plan.steps):
        onward = state ^ (random.random(20_000) < 0.1)
        theta += plan.alpha * (1 - state + (0.9 * phi[onward] - phi[state]) * theta) * phi[state]
        state = onward
    assert np.mean(np.mean((theta[:, None] * phi - values) ** 2, axis=1) <= 1.9) >= 0.1

    assert simulated_plan(TD(STICKY), 1.6, quantity="msve", confidence=0.1).floor == pytest.approx(
        1.658, abs=1e-3
    )
    assert best_plan(TD(STICKY), 1.9, quantity="msve").floor is None
    vanishing = simulated_plan(TD(STICKY), 1.9, quantity="msve", schedule=Polynomial(0, 0, 0.5))
    assert vanishing.floor == pytest.approx(2.132, abs=1e-3)


def test_the_limit_of_the_mean_is_no_floor_for_a_share_of_the_runs():
    """θ is the last reward. It is within 0.1 of its mean in 99% of runs, though its variance is 0.99."""
    problem = from_outcomes([[0, 0, 0, 0.99, 0], [0, 0, 0, 0.01, 10]], gamma=0, theta0=[5])
    assert simulated_plan(TD(problem), 0.02, schedule=Polynomial(1), **QUICK).floor == pytest.approx(0.99)
    assert simulated_plan(TD(problem), 0.02, schedule=Polynomial(1), confidence=0.9, **QUICK).steps == 1


@pytest.mark.parametrize("level", [1e-20, 1e-28, 1e-31, 1e-40, 1e-200])
@pytest.mark.parametrize("confidence", ["no simulation", None, 0.5])
def test_a_goal_near_rounding_is_met_or_called_so(level, confidence):
    if confidence == "no simulation":
        plan = best_plan(TD(ONE_STATE), level, alpha=0.1)
    else:
        plan = simulated_plan(TD(ONE_STATE), level, schedule=Polynomial(0.1), confidence=confidence, **QUICK)
    if plan.steps is None:
        assert (level < 1e-20, plan.floor) == (True, None)
        assert "rounding" in plan.reason
    else:
        assert 1 <= plan.steps / (math.log(level / 100) / math.log(0.99**2)) < 1.05


def test_stepsizes_with_a_finite_sum_are_named():
    plan = simulated_plan(TD(ONE_STATE), 1, schedule=Polynomial(0.5, 0, 2), **QUICK)
    assert plan.closest["error"] == pytest.approx(
        100 * np.prod(1 - 0.05 / np.arange(1, 1e5) ** 2) ** 2, rel=0.006
    )
    assert "finite sum" in plan.reason
    assert "budget" not in plan.reason


def test_an_answer_for_a_share_says_so_first():
    for result in (
        bounds.plan(rare_ring(300), algorithm="td", error=0.01, **QUICK),
        bounds.stepsize_map(rare_ring(300), algorithm="td", steps=300, runs=2),
    ):
        assert result.to_json()["confidence"] == 0.95
        assert result.document()[2].text.startswith("This answer is for 95% of the runs, and not for their")


def test_a_proof_names_the_span_that_its_ball_lies_in():
    """θ_0 has length 141, all of it outside the span."""
    problem = from_arrays([[0.5] * 2] * 2, [1, 0], gamma=0.5, features=[[0.5] * 2] * 2, theta0=[100, -100])
    shown = " ".join(repr(bounds.plan(problem, algorithm="td", error=0.05)).split())
    assert "within the features' span, the certificate proves" in shown


def test_an_exact_map_says_that_it_used_no_runs():
    def shown(**options):
        return " ".join(repr(bounds.stepsize_map("coin", algorithm="td", steps=100, **options)).split())

    assert "Nothing was simulated" in shown(runs=3, seed=5)
    assert "Nothing was simulated" not in shown()


def test_a_theorem_that_would_be_slow_is_left_out_and_named():
    """It would take a Schur form of side 300 for each of hundreds of ratios β/α."""
    plan = bounds.plan("garnet:150,2,2,2", features="tabular", error=1e4, budget=0.1)
    assert "left out" in plan.no_guarantee["Theorem 7 of Srikant and Ying (2019)"]
    assert " ".join(repr(plan).split()).count("left out as too slow") == 1


def test_nearly_dependent_features_have_no_floor():
    """θ = (20000002, −20000000) gives both values."""
    problem = from_arrays([[0.5, 0.5]] * 2, [1, 0], gamma=0, features=[[0.5, 0.5], [0.5, 0.50000005]])
    plan = bounds.plan(problem, algorithm="td", quantity="msve", error=0.1, schedules="constant", **QUICK)
    assert plan.floor is None
    assert "out of reach" not in plan.reason


def test_a_plan_for_features_that_were_reduced_says_so_first():
    problem = from_arrays([[0.5] * 2] * 2, [1, 0], gamma=0, features=[[0.5, 0.5], [0.5, 0.5 + 5e-13]])
    plan = bounds.plan(problem, algorithm="td", quantity="msve", error=0.1)
    assert plan.reason.startswith("This is about a changed problem")


def test_a_map_calls_no_error_exact_that_has_underflowed():
    shown = " ".join(repr(bounds.stepsize_map(ONE_STATE, algorithm="td", steps=1000)).split())
    assert "has an error at the level of float64's rounding" in shown
