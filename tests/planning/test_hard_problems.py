"""Every plan, and every "out of reach", against an independent recursion on hard random problems."""

import numpy as np
import pytest

from algorithms import GTD2, TD, TDC, InputError, Polynomial
from algorithms.moments import best_plan
from algorithms.planning import simulated_plan
from tests.hard_problems import TrueErrors, hard_problem, modest_stepsizes
from tests.precise import many_digits, solved

ALGORITHMS = {"td": TD, "tdc": TDC, "gtd2": GTD2}


def check(seed, name, by_simulation):
    """Hold one answer against the recursion, and say what kind of answer it was."""
    random, problem = np.random.default_rng([seed, 1]), hard_problem(seed)
    quantity = str(random.choice(["error", "msve", "mspbe"]))
    given = modest_stepsizes(problem, seed)[: 1 + (name != "td")] if random.random() < 0.4 else ()
    start = TrueErrors(problem, "td", 0).at(0)[quantity]
    level = start * 10 ** -random.uniform(0, random.choice([2, 6, 36]))
    try:
        model = ALGORITHMS[name](problem)
        if by_simulation:
            kept = Polynomial(*given or (0,))
            plan = simulated_plan(model, level, quantity=quantity, schedule=kept, budget=0.05, jobs=1)
        else:
            plan = best_plan(
                model, level, quantity=quantity, **dict(zip(("alpha", "beta"), given, strict=False))
            )
    except InputError:
        return "refused"
    if getattr(plan, "confidence", None):
        return "for a share"
    if model.coordinates.caveat:
        return "about a changed problem"
    if plan.steps is not None:
        truth = TrueErrors(problem, name, plan.alpha, plan.beta or 0)
        last = getattr(plan, "checked_to", None) or 10**6 * plan.steps
        steps = {min(last, plan.steps * times // 2) for times in (2, 3, 4, 20, 2000)}
        errors = [truth.at(each)[quantity] for each in sorted(steps)]
        assert max(*errors, truth.limits()[quantity]) <= level * (1 + 1e-5)
        assert plan.error == pytest.approx(errors[0], abs=0.01 * level)
        return "planned"
    assert (plan.floor is not None) == ("out of reach" in plan.reason)
    if plan.reason.startswith("No θ"):
        form = TrueErrors(problem, "td", 0).forms[quantity]
        with many_digits():
            least = float(form[-1, -1] - form[-1, :-1] @ solved(form[:-1, :-1], form[:-1, -1]))
        assert level < least == pytest.approx(plan.floor, rel=1e-3, abs=0)
    elif plan.floor is not None:
        truth = TrueErrors(problem, name, *given)
        # Without noise, the chain is a cycle of one or two states.
        assert (
            level < max(truth.at(2**60 + phase)[quantity] for phase in (0, 1))
            or level < truth.limits()[quantity]
        )
    return "none found" if plan.floor is None else "out of reach"


@pytest.mark.parametrize("by_simulation", [False, True])
def test_plans_and_floors_are_true(by_simulation):
    answers = [check(seed, "td", by_simulation) for seed in range(20)]
    answers += [check(seed, name, by_simulation) for seed, name in ((1, "tdc"), (6, "gtd2"))]
    assert answers.count("planned") >= 5
    assert answers.count("out of reach") >= 3
