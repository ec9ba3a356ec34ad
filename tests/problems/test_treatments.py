"""From a problem as written to one that the theorems cover, for both algorithms."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.base.errors import InputError, SeveralClassesError
from algorithms.greedy_gq import GreedyGQ
from algorithms.mdp.mixing import NoEnvelopeError, mixing_curve
from algorithms.sources import from_arrays, from_outcomes, load
from algorithms.tdc import TDC
from tests.problems.helpers import said, two_states
from tests.support import random_problem

both = pytest.mark.parametrize("Model", [TDC, GreedyGQ])


def one_action(Model, transitions, rewards, features="tabular", **settings):
    """With one action both algorithms evaluate the same policy."""
    if Model is GreedyGQ and not isinstance(features, str):
        features = np.array(features)[:, None]
    return Model(from_arrays(transitions, rewards, features=features, **{"gamma": 0.5, **settings}))


def learned_values(model):
    """The values at the root of w*, which is affine in θ where there is one action."""
    offset = model.w_star(np.zeros(model.dimension))
    slope = model.w_star(np.eye(model.dimension)) - offset
    return model.rows @ np.linalg.solve(slope.T, -offset)


@both
def test_a_problem_that_needs_nothing_lists_no_change(Model):
    assert Model(from_arrays(**two_states())).changes == ()


@both
def test_an_episode_keeps_its_last_reward_and_restarts_in_the_same_step(Model):
    outcomes = [[0, 0, 1, 0.5, 1, False], [0, 0, 1, 0.5, 3, True], [1, 0, 1, 1, 10, True]]
    model = Model(from_outcomes(outcomes, gamma=1))
    assert_allclose(learned_values(model), [7, 10])
    assert_allclose(model.chain.matrix.toarray(), [[0.5, 0.5], [1, 0]])
    assert said(model, "Episodes are joined")


@both
def test_absorbing_states_can_be_listed_as_terminal(Model):
    ruin = [[1, 0, 0, 0], [0.4, 0.2, 0.4, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]]
    keys = {"rewards": [[0, 0, 0, 1]] * 4, "start": "poor", "states": ["lost", "poor", "rich", "won"]}
    with pytest.raises(SeveralClassesError, match=r"2 closed classes \(state .*; state .*\).*key terminal"):
        one_action(Model, ruin, **keys)
    assert_allclose(
        learned_values(one_action(Model, ruin, gamma=1, terminal=[0, "won"], **keys)), [1 / 3, 2 / 3]
    )


@both
def test_outcomes_that_share_a_next_state_keep_their_own_rewards(Model):
    model = Model(from_outcomes([[0, 0, 0, 0.5, 101, False], [0, 0, 0, 0.5, -99, False]], gamma=0.5))
    assert model.r_max == 101
    assert_allclose(learned_values(model), [2])
    assert said(model, "share a next state")


@both
def test_unreached_states_are_dropped_and_weights_stay_in_the_users_coordinates(Model):
    transitions = [[0.5, 0, 0.5], [1, 0, 0], [0.5, 0, 0.5]]
    model = one_action(Model, transitions, [2, 1e6, 0], states=list("abc"), theta0=[1, 2, 3])
    assert_allclose(learned_values(model), [3, 1])
    assert_allclose(model.coordinates.to_user(model.theta0), [1, 0, 3])
    assert model.r_max == 2
    assert said(model, "Dropped state b", "2 of 3")


@both
def test_states_left_for_ever_are_kept_only_if_the_others_span_their_features(Model):
    transitions, labels = [[0, 1, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]], ["door", "a", "b"]
    model = one_action(Model, transitions, [0, 2, 0], [[0.5, 0.5], [1, 0], [0, 1]], states=labels)
    assert_allclose(learned_values(model), [2, 3, 1])
    assert said(model, "Kept state door")
    with pytest.raises(InputError, match="C is singular: the behaviour leaves state door for ever"):
        one_action(Model, transitions, [0, 2, 0], states=labels)


@both
def test_long_features_are_divided_by_one_factor(Model):
    model = one_action(Model, [[0.5, 0.5]] * 2, [2, 0], [[3, 4], [1, 0]])
    assert_allclose(model.rows, [[0.6, 0.8], [0.2, 0]])
    assert_allclose(learned_values(model), [3, 1])
    assert said(model, "divided by 5")


@both
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_dependent_features_are_reduced_to_their_span(Model, dtype):
    pair = np.array([[0.1, 0.3], [0.3, 0.2], [0.4, 0.5]])
    features = np.column_stack([pair, pair @ [1 / 3, 0.7]]).astype(dtype)
    transitions, rewards = np.full((3, 3), 1 / 3), [1, 2, 4]
    model = one_action(Model, transitions, rewards, features)
    assert_allclose(
        learned_values(model), learned_values(one_action(Model, transitions, rewards, pair)), 1e-5
    )
    if dtype is np.float64:
        assert said(model, "3 features are dependent", "2 directions")
    assert said(model, "only nearly dependent") is said(model, "changed problem") is (dtype is np.float32)


def test_nearly_dependent_features_are_independent():
    """θ* solves 0.5a + 0.5b = 1 and 0.5a + 0.50000005b = 0."""
    model = TDC(from_arrays([[0.5, 0.5]] * 2, [1, 0], gamma=0, features=[[0.5, 0.5], [0.5, 0.50000005]]))
    assert_allclose(model.theta_star, [20000002, -20000000], rtol=1e-7)
    assert model.changes == ()


@pytest.mark.parametrize(
    "features",
    [
        [
            [0.33333333, 0.66666667, 0.5],
            [0.14285714, 0.28571429, 0.1],
            [0.5, 1, 0.9],
            [0.11111111, 0.22222222, 0],
        ],
        np.exp(-(np.subtract.outer(np.linspace(0, 1, 30), np.linspace(0, 1, 15)) ** 2) / 0.5),
        [[1e8, 1e-8], [1e8, -1e-8]],
    ],
    ids=["typed", "radial", "tiny"],
)
def test_directions_that_the_features_do_not_resolve_are_dropped_and_that_is_said(features):
    n, d = np.shape(features)
    model = TDC(from_arrays(np.full((n, n), 1 / n), np.arange(n), gamma=0.5, features=features))
    assert model.dimension < d
    assert "changed problem" in model.coordinates.caveat
    assert not said(model, "features are dependent")


def test_a_feature_in_small_units_counts_but_one_made_of_rounding_does_not():
    waves = np.sin(np.pi * np.outer([0.5, 1.5, 2.5], [1, 2]))
    assert one_action(TDC, np.full((3, 3), 1 / 3), [1, 2, 4], waves).dimension == 1
    model = one_action(TDC, [[0.5, 0.5]] * 2, [2, 0], [[1, 1e-9], [1, -1e-9]])
    assert_allclose(model.features @ model.theta_star, [3, 1])


@both
@pytest.mark.parametrize("unavailable", [{"rewards": [[1, 1], [1, -np.inf]]}, {"rewards": [1, 1]}])
def test_unavailable_actions_are_masked(Model, unavailable):
    marked_by_reward = np.ndim(unavailable["rewards"]) == 2
    transitions = [[[1, 0], [0, 1]], [[1, 0], [0.2 * marked_by_reward, 0]]]
    model = Model(from_arrays(transitions, gamma=0.5, target="greedy:0.5", **unavailable))
    assert model.r_max == 1
    assert_allclose(model.chain.behaviour, [[0.5, 0.5], [1, 0]])
    assert_allclose(model.w_star(np.full(model.dimension, 2.0)), 0, atol=1e-14)
    [change] = [change for change in model.changes if "unavailable" in change]
    assert "−inf: 1 of the pairs" in change


@both
def test_a_target_that_the_behaviour_does_not_cover_is_refused(Model):
    keys = two_states(behaviour=[[0.5, 0.5], [1, 0]], target="uniform", states=["a", "b"], actions=["l", "r"])
    with pytest.raises(InputError, match=r"behaviour never does \(state b, action r\)"):
        Model(from_arrays(**keys))


def test_greedy_gq_may_generalise_to_an_action_never_taken():
    model = GreedyGQ(load("two-state-control", behaviour=[[0.5, 0.5], [1, 0]]))
    assert said(model, "never does", "state 1, action 1")


def test_an_action_that_neither_policy_takes_has_no_ratio():
    model = TDC(from_arrays(**two_states(behaviour=[[0.5, 0.5], [1, 0]], target=[[0, 1], [1, 0]])))
    assert set(model.ratio) == {0, 1, 2}
    assert_allclose(model.theta_star, model.true_values)


@both
def test_the_19_state_walk_is_periodic_and_still_has_its_values(Model):
    steps = np.eye(21, k=1) / 2 + np.eye(21, k=-1) / 2
    model = one_action(Model, steps, np.tile(np.eye(21)[20], (21, 1)), gamma=1, start=10, terminal=[0, 20])
    assert_allclose(learned_values(model), np.arange(1, 20) / 20)
    assert said(model, "period 2")
    with pytest.raises(NoEnvelopeError, match="period 2"):
        mixing_curve(model.chain)


@both
def test_a_closed_class_out_of_reach_does_no_harm(Model):
    assert_allclose(learned_values(one_action(Model, np.eye(2), [1, 5], start=1)), [10])


@both
@pytest.mark.parametrize(
    ("third", "renormalised"), [(np.float32(1 / 3), True), (0.3333, True), (0.333, True), ("1/3", False)]
)
def test_rows_that_nearly_sum_to_one_are_renormalised(Model, third, renormalised):
    model = one_action(Model, np.full((3, 3), third), [3, 0, 0], start=[third] * 3)
    assert_allclose(model.chain.probability, 1 / 3, rtol=1e-15)
    assert_allclose(learned_values(model), [4, 1, 1], rtol=1e-13)
    assert said(model, "Renormalised 3 rows of transitions") == renormalised
    assert said(model, "Renormalised 1 row of start") == renormalised


@both
@pytest.mark.parametrize(
    ("transitions", "rewards", "gamma", "values"),
    [
        ([[0.5, 0.5]] * 2, [0, 0], 0.9, [0, 0]),
        ([[0.5, 0.5]] * 2, [1, 2], 0, [1, 2]),
        ([[1]], [1], 0.9, [10]),
        ([[1 - 1e-6, 1e-6], [1e-6, 1 - 1e-6]], [1, -1], 0.5, [2 / (1 + 2e-6), -2 / (1 + 2e-6)]),
        ([[1, 1e-17], [1, 0]], [1, 5], 0.5, [2, 6]),
    ],
    ids=["no reward", "no discount", "one state", "slow", "rare state"],
)
def test_ordinary_edge_cases(Model, transitions, rewards, gamma, values):
    assert_allclose(learned_values(one_action(Model, transitions, rewards, gamma=gamma)), values, rtol=1e-12)


def test_a_target_that_never_ends_makes_a_singular():
    outcomes = [[0, 0, 0, 1, 0, False], [0, 1, 0, 1, 1, True]]
    with pytest.raises(InputError, match="A is singular"):
        TDC(from_outcomes(outcomes, gamma=1, target=[[1, 0]]))


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-6])
def test_nearly_dependent_features_neither_hide_a_singular_a_nor_fake_one(gap):
    outcomes = [[s, 0, t, 1 / 2, s, False] for s in (0, 1) for t in (0, 1)] + [[0, 1, 0, 1, 0, True]]
    keys = {"target": [[1, 0]] * 2, "features": [[0.6, 0.7], [0.6, 0.7 - gap]]}
    with pytest.raises(InputError, match="A is singular"):
        TDC(from_outcomes(outcomes, gamma=1, **keys))
    model = TDC(from_outcomes(outcomes, gamma=0.999, **keys))
    assert_allclose(model.features @ model.theta_star, [499.5, 500.5], rtol=1e-6)


def run_in_users_coordinates(model, alpha, beta):
    theta, w = model.theta0, model.w0
    for o in np.random.RandomState(0).randint(len(model.chain.state), size=30):
        theta, w = model.update(o, theta, w, alpha * model.scale**2, beta * model.scale**2)
    return theta, model.coordinates.to_user(theta)


@both
@pytest.mark.parametrize("seed", range(6))
def test_features_times_3_with_stepsizes_over_9_give_the_same_run(Model, seed):
    problem = random_problem(seed, control=Model is GreedyGQ)
    tripled = replace(problem, features=3 * problem.features, theta0=problem.theta0 / 3, w0=problem.w0 / 3)
    one, other = Model(problem), Model(tripled)
    theta, users = run_in_users_coordinates(one, 0.01, 0.02)
    other_theta, other_users = run_in_users_coordinates(other, 0.01 / 9, 0.02 / 9)
    assert_allclose(3 * other_users, users)
    if Model is TDC:
        error = [np.sum(((t - m.theta_star) / m.scale) ** 2) for m, t in ((one, theta), (other, other_theta))]
        assert error[1] == pytest.approx(error[0] / 9)
    else:
        assert_allclose(other.policy(other_theta), one.policy(theta))
        assert_allclose(other.scale * other.gradient(other_theta), 3 * one.scale * one.gradient(theta))
