"""Plans against closed forms, the exact error and the plain update, none of which the search reads."""

import math

import numpy as np
import pytest
from scipy import stats

import bounds
from algorithms import TD, TDC, Blockwise, GreedyGQ, InputError, Polynomial, from_outcomes, load
from algorithms.moments import exact_error
from algorithms.planning import simulated_map, simulated_plan
from algorithms.simulation import sample_path
from tests.command import answer, refusal, run
from tests.frame.plugin import ClippedTD

# With γ = 0 and rewards of 3 ± 1, θ is a weighted mean of the rewards.
AVERAGING = from_outcomes([[0, 0, 0, 0.5, 2, False], [0, 0, 0, 0.5, 4, False]], gamma=0)
QUICK = {"budget": 1, "jobs": 1}


def mean_error(alpha, steps):
    limit = alpha / (2 - alpha)
    return limit + (9 - limit) * (1 - alpha) ** (2 * steps)


def fewest_steps(goal):
    alphas = np.linspace(0.5, 1.95, 500) * goal
    limits = alphas / (2 - alphas)
    return np.min(np.log((goal - limits) / (9 - limits)) / (2 * np.log1p(-alphas)))


def errors_by_hand(alpha, steps, runs=20_000):
    theta, random = np.zeros(runs), np.random.default_rng(1)
    for _ in range(steps):
        theta += alpha * (random.choice([2.0, 4.0], runs) - theta)
    return (theta - 3) ** 2


@pytest.mark.parametrize("simulates", [False, True])
def test_a_winner_is_confirmed_by_the_exact_error_and_is_nearly_the_best(request, simulates):
    if simulates:
        request.getfixturevalue("_without_guess")
    plan = simulated_plan(TD(AVERAGING), 0.01, **QUICK)
    assert (plan.method, plan.runs, plan.beta, bool(plan.candidates)) == ("exact", None, None, simulates)
    assert plan.error == pytest.approx(mean_error(plan.alpha, plan.steps))
    assert plan.error <= 0.01
    assert plan.steps <= 1.15 * fewest_steps(0.01)


def test_plans_with_a_confidence_cover_their_share_of_the_runs():
    """At this α the error is close to normal, with the mean and the variance of a weighted sum."""
    alpha, shares = 0.005, []
    for seed in range(0, 200, 10):
        options = {"confidence": 0.9, "schedule": Polynomial(alpha), "seed": seed}
        steps = simulated_plan(TD(AVERAGING), 0.02, **options, **QUICK).steps
        left = (1 - alpha) ** steps
        law = stats.norm(3 * left, math.sqrt(alpha / (2 - alpha) * (1 - left**2)))
        shares.append(law.cdf(0.02**0.5) - law.cdf(-(0.02**0.5)))
    assert np.count_nonzero(np.array(shares) < 0.9) <= 2  # each may miss with a chance of 5%
    assert np.median(shares) < 0.94


def test_a_confidence_has_markovs_plan_beside_it():
    plan = bounds.plan(AVERAGING, algorithm="td", error=0.05, confidence=0.95, **QUICK)
    assert (plan.method, plan.confidence, plan.certainty) == ("simulated", 0.95, 0.95)
    assert 0.95 <= np.mean(errors_by_hand(plan.alpha, plan.steps) <= 0.05) < 0.99
    assert plan.markov.share_at_plan == pytest.approx(1 - mean_error(plan.alpha, plan.steps) / 0.05)
    assert mean_error(plan.markov.alpha, plan.markov.steps) <= 0.0025
    assert plan.markov.steps == pytest.approx(fewest_steps(0.0025), rel=0.01)
    assert max(each.bound for each in plan.guarantees) <= 0.0025


def test_greedy_gq_reaches_its_goal_under_the_plain_update():
    model = GreedyGQ(load("two-state-control"))
    plan = bounds.plan("two-state-control", algorithm="greedy-gq", quantity="mspbe", error=0.15, **QUICK)
    assert (plan.method, plan.confidence, plan.guarantees) == ("simulated", 0.95, [])
    assert plan.checked_to >= 2 * plan.steps
    assert plan.error <= plan.upper_bound <= 0.15
    paths = np.array([sample_path(model.chain, plan.steps, seed=seed) for seed in range(100, 400)])
    theta, w = np.tile(model.theta0, (300, 1)), np.tile(model.w0, (300, 1))
    for step in paths.T:
        theta, w = model.update(step, theta, w, plan.alpha * model.scale**2, plan.beta * model.scale**2)
    values = model.objective(theta)
    assert plan.starting_error > 0.15
    assert abs(np.mean(values <= plan.error) - 0.95) < 4 * math.sqrt(0.95 * 0.05 / 300)


@pytest.mark.parametrize(
    ("algorithm", "quantity", "options"),
    [
        ("gtd2", "mspbe", {"alpha_decay": 0.5, "beta_decay": 0.3}),
        ("tdrc", "tracking", {"alpha": 0.01, "beta_decay": 0.5}),
        ("tdc-weighted", "mspbe", {"average_from": 20}),
        (ClippedTD, "error", {"average_from": 0}),
        ("tdc", "error", {"schedule": Blockwise((30, 1), (0.1, 0.01), (0.1, 0.01))}),
    ],
)
def test_every_algorithm_quantity_and_schedule(algorithm, quantity, options):
    asked = {"algorithm": algorithm, "quantity": quantity, **options}
    plan = bounds.plan("coin", error=0.02, paper="srikant-ying", **asked, **QUICK)
    assert (plan.method, plan.confidence) == ("exact", None)
    assert plan.alpha == options.get("alpha", plan.alpha)
    steps = max(plan.steps, 1)
    exact = bounds.exact("coin", **asked | {"alpha": plan.alpha, "beta": plan.beta, "steps": steps})
    assert exact.mean[-1] <= 0.02


def test_a_value_error_below_what_the_features_allow_is_refused_with_the_floor():
    """One weight for two equally likely states, worth 0 and 2, leaves a squared error of 1."""
    outcomes = [[state, 0, onward, 0.5, 2 * state, False] for state in (0, 1) for onward in (0, 1)]
    problem = from_outcomes(outcomes, gamma=0, features=[[1], [1]])
    for options in ({}, {"confidence": 0.9}):
        plan = bounds.plan(problem, algorithm="td", quantity="msve", error=0.9, **options)
        assert (plan.steps, plan.floor) == (None, pytest.approx(1))
        assert "No θ gives an MSVE below 1 " in plan.reason


def test_a_local_minimum_of_j_is_named():
    model = GreedyGQ(load("two-state-control"))
    plan = simulated_plan(model, 0.02, quantity="mspbe", budget=0.2, jobs=1)
    axis = np.linspace(-2, 2, 401)
    on_a_grid = model.objective(np.stack(np.meshgrid(*[axis] * model.dimension), axis=-1))
    assert (plan.steps, plan.floor) == (None, pytest.approx(on_a_grid.min(), rel=1e-3))


@pytest.mark.usefixtures("_without_guess")
def test_hopeless_searches_say_why():
    assert "diverged" in simulated_plan(TD(load("baird")), 0.1, **QUICK).reason
    settled = simulated_plan(TD(AVERAGING), 0.01, schedule=Polynomial(0.5), **QUICK)
    assert (settled.steps, settled.alpha, settled.floor) == (None, 0.5, pytest.approx(1 / 3))
    far = simulated_plan(TD(AVERAGING), 1e-12, budget=0.2, jobs=1)
    assert far.steps is None
    assert far.closest["error"] == pytest.approx(
        mean_error(far.closest["alpha"], 0.75 * far.closest["steps"]), rel=0.9
    )


def test_the_plan_does_not_depend_on_the_cores():
    plans = [simulated_plan(TDC(load("coin")), 0.01, confidence=0.8, budget=1, jobs=jobs) for jobs in (1, 2)]
    assert repr(plans[0]) == repr(plans[1])


@pytest.mark.parametrize("quantity", ["error", "tracking"])
def test_each_theorems_plan_is_what_bound_gives_and_the_best_comes_first(quantity):
    plan = bounds.plan("coin", error=0.01, quantity=quantity, schedules="constant")
    assert {"2", "3"} <= {each.theorem for each in plan.guarantees}
    assert [each.steps for each in plan.guarantees] == sorted(each.steps for each in plan.guarantees)
    for each in plan.guarantees:
        asked = {
            name: getattr(each, name) for name in ("paper", "theorem", "alpha", "beta", "error", "steps")
        }
        again = bounds.bound("coin", quantity=quantity, **asked)
        assert again.bound <= 0.01
        assert again.steps == pytest.approx(each.steps, rel=1e-6)


def test_theorems_about_the_average_are_marked():
    plan = bounds.plan("coin", algorithm="td", start="stationary", error=0.01, schedules="constant")
    assert {each.theorem: each.averaged for each in plan.guarantees if each.theorem in ("7", "3a")} == {
        "7": False,
        "3a": True,
    }
    assert "mean of the iterates" in " ".join(repr(plan).split())


def test_theorem_3_gets_its_best_ratio():
    chosen = bounds.plan("coin", error=0.01, theorem=3, schedules="constant").guaranteed_steps
    rivals = [
        bounds.bound("coin", theorem=3, error=0.01, alpha=1, beta=x) for x in np.geomspace(0.01, 10, 25)
    ]
    assert chosen <= 1.02 * min(each.steps for each in rivals if each.bound)


@pytest.mark.parametrize("option", ["--confidence 1", "--confidence 95", "--budget 0"])
def test_bad_options_are_refused(option):
    assert option.split()[0] in refusal(f"plan coin --error 0.1 {option}")


def test_simulate_has_quantiles():
    """After two steps of 1/2 the errors are (3 − θ)² for θ = 1.5, 2, 2.5 and 3, all equally likely."""
    found = bounds.simulate(AVERAGING, algorithm="td", alpha=0.5, steps=2, runs=2000)
    assert [found.quantile(share)[-1] for share in (0.1, 0.4, 0.6, 0.9)] == [0, 0.25, 1, 2.25]
    assert found.to_json()["quantiles"]["0.95"][-1] == 2.25
    assert "Quantiles of ‖θ_t − θ*‖²" in repr(found)


def test_a_simulated_map_agrees_with_the_closed_form():
    found = simulated_map(TD(AVERAGING), 300, runs=400, around=(0.03, None))
    calm = found.alphas < 1
    assert 0.03 in found.alphas
    assert (abs(found.error - mean_error(found.alphas, 300))[calm] < 4.5 * found.stderr[calm]).all()
    assert not found.stable[found.alphas > 2.1].any()
    assert found.best.error == pytest.approx(mean_error(found.best.alpha, 300))


def test_map_falls_back_on_simulation(tmp_path):
    found = answer("map garnet:40,4,5,12 --steps 300 --runs 8")
    assert (found["method"], found["runs"], found["confidence"]) == ("simulated", 8, None)
    best = Polynomial(found["best"]["alpha"], found["best"]["beta"])
    exact = exact_error(TDC(load("garnet:40,4,5,12")), best, 300, marks=[]).mean[-1]
    assert found["best"]["error"] == pytest.approx(exact)
    line = (
        f"map two-state-control --algorithm greedy-gq --softmax 2 --steps 100 --plot {tmp_path / 'map.svg'}"
    )
    assert "did not blow up" in " ".join(run(line).stdout.split())


def test_a_schedule_stands_for_the_stepsizes():
    blocks = Blockwise((2, 1), (0.5, 0.25), (0, 0))
    found = bounds.exact(AVERAGING, algorithm="td", schedule=blocks, steps=3)
    assert found.mean[-1] == pytest.approx(0.75**2 * mean_error(0.5, 2) + 0.25**2)
    again = bounds.exact(**found.to_json()["settings"] | {"problem": AVERAGING})
    assert again.mean.tolist() == found.mean.tolist()
    with pytest.raises(InputError, match="alpha cannot be given too"):
        bounds.simulate("coin", schedule=Polynomial(0.1, 0.1), alpha=0.2)
    with pytest.raises(InputError, match="Polynomial, or a Blockwise"):
        bounds.simulate("coin", schedule=lambda t: 0.1)
