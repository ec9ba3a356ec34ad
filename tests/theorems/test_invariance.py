"""What should not matter does not: labels, the basis of the features, and their units."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ortho_group

import bounds
from algorithms import from_outcomes, load
from tests.effort import one_in
from tests.support import random_problem


def relabelled_and_rotated(problem, seed):
    random, mdp = np.random.default_rng(seed), problem.mdp
    states, actions = random.permutation(mdp.n_states), random.permutation(mdp.n_actions)
    d = problem.features.shape[-1]
    rotation = ortho_group.rvs(d, random_state=seed) if d > 1 else -np.eye(1)

    def moved(table, axes):
        table = table[np.argsort(states)]
        return table[:, np.argsort(actions)] if axes > 1 else table

    columns = (
        states[mdp.state],
        actions[mdp.action],
        states[mdp.next_state],
        mdp.probability,
        mdp.reward,
        mdp.terminated,
    )
    outcomes = [
        *zip(*(each.tolist() for each in columns), strict=True),
        (0, mdp.n_actions - 1, 0, 0, 0, False),
    ]
    return from_outcomes(
        outcomes,
        gamma=mdp.gamma,
        start=moved(mdp.start, 1),
        behaviour=moved(problem.behaviour, 2),
        target=problem.target if isinstance(problem.target, str) else moved(problem.target, 2),
        features=moved(problem.features, problem.features.ndim - 1) @ rotation,
        theta0=problem.theta0 @ rotation,
        w0=problem.w0 @ rotation,
    )


@one_in(2, algorithm=["tdc", "greedy-gq"], seed=range(12))
def test_relabelling_and_rotating_change_no_constant(algorithm, seed):
    problem = random_problem(seed, control=algorithm == "greedy-gq")
    other = relabelled_and_rotated(problem, seed)
    for edition in bounds.Edition:
        options = {"algorithm": algorithm, "edition": edition, "alpha": 1e-4, "beta": 1e-3}
        expected = bounds.constants(problem, **options).constants
        assert bounds.constants(other, **options).constants == pytest.approx(expected, rel=1e-6, abs=1e-7)


@one_in(
    2,
    case=[("two-state-control", "greedy-gq", 9), ("random-walk-dependent", "tdc", 1 / 9)],
    quantity=["error", "tracking"],
)
def test_features_times_three_with_stepsizes_over_nine(case, quantity):
    name, algorithm, factor = case
    problem = load(name)
    options = {"algorithm": algorithm, "quantity": quantity, "steps": 3000, "runs": 8}
    unit = bounds.check(problem, alpha=0.009, beta=0.09, **options)
    tripled = bounds.check(replace(problem, features=3 * problem.features), alpha=0.001, beta=0.01, **options)
    factor = factor if quantity == "error" else 1 / 9
    for scaled, rung in zip(tripled.ladder, unit.ladder, strict=True):
        # The certificate's radii are rounded to three digits, so it lands anywhere within its slack.
        assert scaled.value == pytest.approx(
            factor * rung.value, rel=0.1 if rung.name == "certified" else 1e-6
        )
    assert tripled.settings["r_theta"] == pytest.approx(unit.settings["r_theta"] / 3)
    assert tripled.settings["r_w"] == pytest.approx(unit.settings["r_w"] / 3)
    assert any("divided by 3" in change for change in tripled.changes)


def test_radii_stepsizes_and_theta_stay_in_the_users_coordinates():
    problem = load("two-state")
    unit = bounds.constants(problem, alpha=0.009, beta=0.09, r_theta=60).to_json()
    tripled = bounds.constants(
        replace(problem, features=3 * problem.features), alpha=0.001, beta=0.01, r_theta=20
    ).to_json()
    assert tripled["feature_scale"] == 3
    assert tripled["theta_star"] == pytest.approx([-0.725 / 0.03875 / 3])
    users = {"R_theta": 20, "R_w": unit["constants"]["R_w"] / 3, "alpha": 0.001, "beta": 0.01}
    assert tripled["constants"] == pytest.approx(unit["constants"] | users)


def test_theorem_3_and_plans_in_other_units():
    problem = load("coin")
    doubled = replace(problem, features=2 * problem.features)
    unit, other = (
        bounds.bound(problem, theorem=3, beta=0.01, error=0.1),
        bounds.bound(doubled, theorem=3, beta=0.01, error=0.025),
    )
    assert (other.steps, other.bound) == pytest.approx((unit.steps, unit.bound / 4))
    assert other.study.run().schedule.alphas == pytest.approx(
        [alpha / 4 for alpha in unit.study.run().schedule.alphas]
    )
    found = bounds.plan(doubled, error=0.01, schedules="constant").guarantee
    assert 0.009 < bounds.bound(doubled, alpha=found.alpha, beta=found.beta, steps=found.steps).bound <= 0.01


def test_greedy_gq_lists_its_bounds_in_the_users_units():
    problem = load("two-state-control")
    tripled = replace(problem, features=3 * problem.features)
    found = bounds.constants(tripled, algorithm="greedy-gq")
    for name, quantity in (("X", "error"), ("Y", "tracking")):
        assert found[name] == pytest.approx(
            bounds.bound(tripled, algorithm="greedy-gq", quantity=quantity).bound
        )
