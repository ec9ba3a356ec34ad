"""The planner and the map, against the stepped curve, closed forms and the simulator."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from algorithms.base.errors import InputError, LimitError
from algorithms.base.progress import silent
from algorithms.moments import best_plan, exact_error, stepsize_map
from algorithms.moments.stepping import by_stepping
from algorithms.simulation import simulate_tdc
from algorithms.sources import from_arrays, from_outcomes, load
from algorithms.stepsizes import Polynomial
from algorithms.td import TD
from algorithms.tdc import TDC
from tests.moments.problems import ALGORITHMS, model_of, query_of

TARGETS = [("coin", 0.02), ("two-state", 100), ("periodic", 0.01), ("transient", 0.5)]


@cache
def planned(name, error):
    model = model_of(name)
    return model, best_plan(model, error)


def every_step(model, alpha, beta, steps, quantity="error"):
    """By the compiled step, which the planner does not use."""
    curve = by_stepping(query_of(model, Polynomial(alpha, beta or 0), range(steps + 1)), silent)
    return np.sum(curve, axis=2)[:, list(model.quantities).index(quantity)]


@pytest.mark.parametrize(("name", "error"), TARGETS)
def test_a_plan_stays_below_its_error_and_one_step_fewer_does_not(name, error):
    model, plan = planned(name, error)
    curve = every_step(model, plan.alpha, plan.beta, 4 * plan.steps)
    assert curve[plan.steps - 1] > error >= curve[plan.steps :].max()
    assert plan.error == pytest.approx(curve[plan.steps], rel=1e-10)
    assert plan.limit == pytest.approx(exact_error(model, Polynomial(plan.alpha, plan.beta), 0).limit)
    assert [plan.alpha, plan.beta] == [float(f"{stepsize:.3g}") for stepsize in (plan.alpha, plan.beta)]


@pytest.mark.parametrize(("name", "error"), [target for target in TARGETS if target[0] != "two-state"])
def test_a_simulated_plan_reaches_its_error(name, error):
    model, plan = planned(name, error)
    curve = simulate_tdc(model, Polynomial(plan.alpha, plan.beta), plan.steps, runs=50_000).curves["error"]
    assert abs(curve.mean[-1] - plan.error) < 4 * curve.stderr[-1] < 0.1 * error


@pytest.mark.parametrize("error", [1e-2, 1e-9])
def test_the_search_finds_the_best_stepsize_for_averaging(error):
    """With γ = 0 and rewards of 3 ± 1, the error is ℓ + (9 − ℓ)(1 − α)^2t, where ℓ = α/(2 − α)."""
    model = TDC(from_outcomes([[0, 0, 0, 0.5, 2, False], [0, 0, 0, 0.5, 4, False]], gamma=0))

    def steps_needed(alpha):
        limit = alpha / (2 - alpha)
        return np.ceil(np.log((error - limit) / (9 - limit)) / (2 * np.log1p(-alpha)))

    plan = best_plan(model, error)
    assert plan.steps == steps_needed(plan.alpha)
    assert plan.steps <= 1.005 * steps_needed(np.linspace(0.5, 1.95, 1000) * error).min()


def test_a_plan_from_guessed_curves_is_exact_and_nearly_the_shortest(monkeypatch):
    model = TD(load("garnet:14,2,3,5"))
    guessed = best_plan(model, 0.05)
    curve = every_step(model, guessed.alpha, None, 3 * guessed.steps)
    assert curve[guessed.steps - 1] > 0.05 >= curve[guessed.steps :].max()
    monkeypatch.setattr("algorithms.moments.planner.DEAR_UNKNOWNS", math.inf)
    assert guessed.steps <= 1.03 * best_plan(model, 0.05).steps


def test_the_search_finds_that_td_is_faster_where_it_is():
    model = model_of("equal_episodes")
    as_td, as_tdc = (best_plan(model, 0.02, alpha=0.005, beta=beta).steps for beta in (1e-9, 0.005))
    assert best_plan(model, 0.02).steps <= as_td < as_tdc


def test_an_oscillating_error_counts_from_its_last_crossing():
    model, error = model_of("theta-2theta"), 0.3
    plan, curve = best_plan(model, error, alpha=0.01, beta=0.001), every_step(model, 0.01, 0.001, 15_000)
    assert np.count_nonzero(np.diff(curve > error)) >= 3
    assert plan.steps == np.flatnonzero(curve > error)[-1] + 1
    assert (plan.alpha, plan.beta) == (0.01, 0.001)


def test_an_error_that_rises_late_is_not_taken_as_met():
    """The chain starts where θ's target is θ* itself, and takes 1e6 steps to move on to a far-off one."""
    outcomes = [
        *([0, 0, 0, 1 - 1e-6, 0, False], [0, 0, 1, 1e-6, 0, False]),
        *([1, 0, 1, 1 - 1e-6, 1, False], [1, 0, 2, 1e-6, 1, False]),
        [2, 0, 2, 1, 0, False],
    ]
    model = TDC(from_outcomes(outcomes, gamma=0, features=[[1], [1], [1]]))
    # After the first few steps the error is the chance of the middle state, x·exp(−x) at x = t/1e6.
    plan = best_plan(model, 5 * math.exp(-5), alpha=0.5, beta=0.5)
    assert plan.steps == pytest.approx(5e6, rel=1e-5)


@pytest.mark.parametrize("given", [{"alpha": 0.0123456}, {"beta": 0.0123456}])
def test_one_given_stepsize_is_kept_and_the_other_chosen(given):
    model = model_of("two_features")
    plan = best_plan(model, 0.5, **given)
    assert given.items() <= vars(plan).items()
    rivals = [
        best_plan(model, 0.5, **{"alpha": x, "beta": x, **given}).steps for x in np.geomspace(1e-4, 1, 9)
    ]
    assert plan.steps <= 1.005 * min(steps for steps in rivals if steps)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"alpha": 0.1, "beta": 0.1}, "out of reach"),
        ({"alpha": 0.1}, "no plan was found"),
        ({"alpha": 5, "beta": 0.1}, "not stable"),
        ({"beta": 5}, "not stable"),
        ({"alpha": 1e-40, "beta": 0.1}, "more than 1e+30 steps"),
    ],
)
def test_hopeless_stepsizes_get_a_reason(given, reason):
    plan = best_plan(model_of("coin"), 1e-4, **given)
    assert (plan.steps, plan.error) == (None, None)
    assert reason in plan.reason


def test_an_error_met_from_the_start_needs_no_steps():
    assert best_plan(model_of("at_the_solution"), 0.01).steps == 0


@pytest.mark.parametrize("error", [0, -1, math.inf, math.nan])
def test_the_error_must_be_positive(error):
    with pytest.raises(InputError, match="error must be positive"):
        best_plan(model_of("coin"), error)


@pytest.mark.parametrize(
    ("algorithm", "quantity"),
    [("td", "msve"), ("gtd2", "mspbe"), ("tdrc", "tracking"), ("tdc-weighted", "error"), ("clipped", "msve")],
)
def test_every_algorithm_has_a_plan_for_its_quantities(algorithm, quantity):
    model = model_of("transient", algorithm)
    goal = 1.05 * exact_error(model, Polynomial(0.02, 0.02), 0).limits[quantity]
    plan = best_plan(model, goal, quantity=quantity)
    curve = every_step(model, plan.alpha, plan.beta, 4 * plan.steps, quantity)
    assert curve[plan.steps - 1] > goal >= curve[plan.steps :].max()
    assert (plan.beta is None) == (algorithm == "td")


def test_a_value_error_below_the_best_fit_is_out_of_reach():
    """One constant feature for the values 1 and 0, which are equally frequent: the least MSVE is 1/4."""
    model = TD(from_arrays([[0.5, 0.5]] * 2, [1, 0], gamma=0, features=[[1], [1]]))
    assert "below 0.25 " in best_plan(model, 0.2, quantity="msve").reason
    assert best_plan(model, 0.2501, quantity="msve").steps > 1000


def test_what_an_algorithm_lacks_is_refused():
    model = model_of("coin", "td")
    with pytest.raises(InputError, match="no beta"):
        best_plan(model, 0.1, beta=0.1)
    for ask in (best_plan, stepsize_map):
        with pytest.raises(InputError, match="quantity must be"):
            ask(model, 10, quantity="tracking")


@pytest.mark.parametrize(("quantity", "average_from"), [("msve", None), ("mspbe", 100)])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_has_a_map(algorithm, quantity, average_from):
    model = model_of("transient", algorithm)
    found = stepsize_map(
        model, 300, quantity=quantity, average_from=average_from, around=(0.02, 0.05), points=4
    )
    assert found.error.shape == found.stable.shape == (4,) * len(model.blocks)
    assert (found.betas is None) == (found.best.beta is None) == (algorithm == "td")
    at = found.error[found.alphas == 0.02][0]
    curve = by_stepping(query_of(model, Polynomial(0.02, 0.05), [300], average_from), silent)
    expected = curve[0][list(model.quantities).index(quantity)].sum()
    assert (at if found.betas is None else at[found.betas == 0.05][0]) == pytest.approx(expected, rel=1e-9)


def test_large_problems_are_refused():
    model = model_of("garnet:40,4,5,12")
    with pytest.raises(LimitError, match="13,000 moments"):
        best_plan(model, 0.1)
    with pytest.raises(LimitError, match="13,000 moments"):
        stepsize_map(model, 1000)


def test_the_map_holds_each_points_error_and_stability():
    model = model_of("transient")
    found = stepsize_map(model, 500, around=(0.02, 0.05), points=6)
    assert 0.02 in found.alphas
    assert 0.05 in found.betas
    for i, j in np.ndindex(6, 6):
        one = exact_error(model, Polynomial(found.alphas[i], found.betas[j]), 500, marks=[])
        assert found.stable[i, j] == one.stable
        assert found.error[i, j] == pytest.approx(one.mean[0] if one.steps else math.inf, rel=1e-8)

    best = exact_error(model, Polynomial(found.best.alpha, found.best.beta), 500)
    assert best.stable
    assert found.best.error == pytest.approx(best.mean[-1])
    assert found.best.error <= found.error[found.stable].min()


@pytest.mark.parametrize("units", [1e-3, 1, 1e3])
def test_the_map_runs_from_stalled_to_unstable_in_any_units(units):
    problem = load("coin")
    found = stepsize_map(TDC(replace(problem, features=problem.features * units)), 1000, points=7)
    start = (1 / 0.9 / units) ** 2
    assert found.error[0, 0] > 0.9 * start
    assert not found.stable[-1].any()
    assert not found.stable[:, -1].any()
    assert found.best.error < 0.01 * start
