"""A ranking's rows are run again from their own options, and K is held against separate values."""

import shlex

import numpy as np
import pytest

import bounds
from algorithms import TD, InputError, load
from algorithms.tuning.noise import yardstick
from tests.command import answer, refusal
from tests.frame.plugin import ClippedTD
from tests.planning.test_false_plans import ONE_STATE, STICKY

# From a separate dense solve. With the coin, θ* is the mean reward over 1 − γ, whose variance is 1/0.81.
K = {
    "coin": 1 / 0.81,
    "two-state": 11604.6113,
    "random-walk": 6.41248512,
    "boyan": 140.247167,
    "garnet": 60.9690181,
}


@pytest.mark.parametrize("name", K)
def test_k(name):
    assert bounds.evaluate("K", paper="yardstick", problem=name).value == pytest.approx(K[name], rel=1e-8)
    assert bounds.exact(name, algorithm="td", steps=1).K == pytest.approx(K[name], rel=1e-8)


@pytest.mark.parametrize("sampling", ["markov", "iid"])
@pytest.mark.parametrize("quantity", ["error", "mspbe"])
def test_k_is_what_a_long_average_attains(sampling, quantity):
    """The features are long and the chain is sticky, so the scale and the later updates both count."""
    options = {"sampling": sampling, "quantity": quantity, "features": [[3], [0.6]], "average_from": 10**9}
    found = bounds.exact(STICKY, algorithm="td", alpha=1e-7, steps=10**11, **options)
    assert found.mean[-1] * 0.99e11 == pytest.approx(found.K, rel=0.01)


def test_there_is_no_k_for_an_error_that_does_not_vanish():
    assert yardstick(TD(STICKY), "msve") is None
    assert yardstick(TD(load("random-walk")), "msve") > 0
    assert bounds.exact("coin", quantity="tracking", steps=1).K is None


def test_the_yardstick_is_explained_and_drawn():
    assert "K_own" in repr(bounds.explain("K", paper="yardstick"))
    assert bounds.evaluate("yardstick", set={"K": 6, "error": 0.01}).value == pytest.approx(600)
    for result in bounds.exact("coin", steps=100), bounds.compare("coin", algorithm="td", steps=100):
        (line,) = (each for each in result.plot().axes[0].lines if "K/t" in each.get_label())
        assert np.prod(line.get_xydata(), axis=1) == pytest.approx(K["coin"])
    assert "has no theorem" in refusal("bound coin --paper yardstick")


@pytest.mark.usefixtures("_without_certificate")
@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, {"algorithm": "td"}),
        (1, {"algorithm": "td", "sampling": "iid", "quantity": "mspbe", "gamma": 0.5}),
        (2, {"algorithm": "tdrc", "regularisation": 0.5}),
        (3, {"algorithm": ClippedTD}),
        (4, {"algorithm": "td", "confidence": 0.8, "budget": 2}),
    ],
)
def test_every_row_is_repeated_and_meets_the_goal(seed, options):
    problem, quantity = f"garnet:3,2,2,2,{seed}", options.get("quantity", "error")
    asked = {name: each for name, each in options.items() if name not in ("confidence", "budget")}
    goal = bounds.Study(problem, **asked).run().starting_error(quantity) / 50
    plan = bounds.plan(problem, error=goal, paper="srikant-ying", **options)
    assert {row.schedule for row in plan.ranking} == {"constant", "blocks", "decay", "averaged"}
    assert [row.steps for row in plan.ranking] == sorted(row.steps for row in plan.ranking)
    for row in plan.ranking:
        assert row.checked_to is None or row.checked_to >= 2 * row.steps
        if row.confidence:
            assert bounds.simulate(problem, **row.options).quantile(0.8)[-1] == pytest.approx(row.error)
            other = bounds.simulate(problem, **row.options | {"seed": 99, "runs": 4000})
            assert other.quantile(0.78)[-1] <= goal  # three standard errors below the share
        else:
            again = bounds.exact(problem, **row.options)
            assert (again.steps[-1], again.mean[-1]) == (row.steps, pytest.approx(row.error, rel=1e-5))
            assert again.mean[-1] <= goal
        if row.schedule == "constant":
            assert (row.steps, row.options["alpha"]) == (plan.steps, plan.alpha)


@pytest.mark.usefixtures("_without_certificate")
@pytest.mark.parametrize(("name", "most"), [("boyan", 125 * K["boyan"]), ("garnet", 125 * K["garnet"])])
def test_the_best_plan_is_near_the_yardstick(name, most):
    found = answer(f"plan {name} --algorithm td --error 0.01 --schedules averaged")
    (best,) = found["ranking"]
    assert found["yardstick"] == pytest.approx(100 * K[name])
    assert best["steps"] <= most < found["steps"]
    assert answer(shlex.join(shlex.split(best["command"])[1:]))["mean"][-1] <= 0.01


@pytest.mark.parametrize(("problem", "goal"), [("coin", 0.01), (ONE_STATE, 1e-12)], ids=["noisy", "tiny"])
def test_the_certificates_prove_the_goal_itself(problem, goal):
    options = {"schedules": "averaged"} if problem == "coin" else {"alpha": 0.5}
    plan = bounds.plan(problem, algorithm="td", error=goal, **options)
    for planned in plan, plan.ranking[0]:
        proof = planned.certificate
        again = bounds.certify(**proof.settings | {"problem": problem})
        assert again.exact < again.bound <= goal
        assert proof.bound <= goal
        assert planned.steps <= again.steps[-1] <= 1.03 * planned.steps


@pytest.mark.usefixtures("_without_certificate")
def test_algorithms_are_ranked_together_and_keep_what_is_given():
    found = answer("plan coin --error 0.05 --algorithm td,gtd2 --beta 0.2 --schedules constant,averaged")
    rows = {(row["algorithm"], row["schedule"]): row["options"] for row in found["ranking"]}
    assert len(rows) == 4
    assert (rows["gtd2", "averaged"]["beta"], "beta" in rows["td", "averaged"]) == (0.2, False)
    assert (found["steps"], found["beta"]) == (rows["td", "constant"]["steps"], None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"schedules": "cosine"}, "constant, blocks, decay"),
        ({"schedules": []}, "--schedules"),
        ({"schedules": "constant", "alpha_decay": 1}, "can only be decay"),
        ({"algorithm": "td,td", "beta": 0.1}, "--beta does not apply"),
        ({"algorithm": "td,gtd2", "parameters": {"kappa": 1}}, "kappa"),
        ({"algorithm": "greedy-gq", "schedules": "blocks"}, "constant or decay"),
    ],
)
def test_a_ranking_that_cannot_be_had_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        bounds.plan("two-state-control" if "blocks" in options.values() else "coin", error=0.1, **options)
