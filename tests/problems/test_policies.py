"""True values and greedy policies, against enumeration and closed forms."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.base.errors import InputError
from algorithms.mdp.policies import optimal_actions, policy_values, target_policy
from algorithms.sources import from_outcomes, load
from algorithms.tdc import TDC
from tests.support import random_problem


def mdp_of(outcomes, gamma):
    return from_outcomes(outcomes, gamma=gamma).mdp


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5, 6, 7, 11])
def test_the_greedy_policy_is_the_best_of_all(seed):
    problem = load(random_problem(seed), target="greedy:0")
    mdp = problem.mdp
    moves, rewards = np.zeros((*mdp.available.shape, mdp.n_states)), np.zeros(mdp.available.shape)
    np.add.at(moves, (mdp.state, mdp.action, mdp.next_state), mdp.gamma * mdp.probability * ~mdp.terminated)
    np.add.at(rewards, (mdp.state, mdp.action), mdp.probability * mdp.reward)
    states = np.arange(mdp.n_states)
    values = [
        np.linalg.solve(np.eye(mdp.n_states) - moves[states, actions], rewards[states, actions])
        for actions in product(*map(np.flatnonzero, mdp.available))
    ]
    assert_allclose(policy_values(mdp, target_policy(problem)), np.max(values, axis=0))


def test_ties_are_split_and_epsilon_goes_to_available_actions():
    outcomes = [[0, a, 0, 1, reward, False] for a, reward in enumerate([0.1 + 0.2, 0.3, 0, -np.inf])]
    policy = target_policy(from_outcomes(outcomes, gamma=0.9, target="greedy:0.3"))
    assert_allclose(policy, [[0.45, 0.45, 0.1, 0]])


def test_a_huge_penalty_does_not_blur_a_close_choice():
    outcomes = [[0, a, 0, 1, reward, False] for a, reward in enumerate([1, 1 + 1e-6, -1e20])]
    assert optimal_actions(mdp_of(outcomes, 0.9)).tolist() == [[False, True, False]]


@pytest.mark.parametrize("n", [8, 150])
def test_a_distant_reward_is_found_however_small_its_value(n):
    gamma = 1e-5 if n == 8 else 0.5
    left = [[s, 0, max(s - 1, 0), 1, 0, False] for s in range(n)]
    right = [[s, 1, min(s + 1, n - 1), 1, int(s == n - 1), s == n - 1] for s in range(n)]
    model = TDC(from_outcomes(left + right, gamma=gamma, target="greedy:0"))
    assert_allclose(model.true_values, gamma ** np.arange(n)[::-1], rtol=1e-12)


@pytest.mark.parametrize("reward", [-1, 1])
def test_endless_rewards_matter_only_within_reach_of_the_start(reward):
    outcomes = [[0, 0, 0, 1, 1, True], [0, 1, 0, 1, 2, True], [1, 0, 1, 1, reward, False]]
    assert_allclose(TDC(from_outcomes(outcomes, gamma=1, target="greedy:0")).true_values, [2])
    with pytest.raises(InputError, match="for ever, or all but, from state 1"):
        optimal_actions(from_outcomes(outcomes, gamma=1, start=1).mdp)


def test_a_loop_that_pays_has_no_q_star():
    with pytest.raises(InputError, match=r"needs Q\*"):
        optimal_actions(mdp_of([[0, 0, 0, 1, 1, False], [0, 1, 0, 1, 0, True]], 1))


@pytest.mark.parametrize(("last_reward", "greedy"), [(-1, [True, False]), (1, [True, True])])
def test_a_free_loop_beats_a_costly_end_and_ties_with_a_paying_one(last_reward, greedy):
    loop = [[0, 0, 1, 1, 0, False], [1, 0, 0, 1, 0, False]]
    ends = [[s, 1, s, 1, last_reward, True] for s in (0, 1)]
    assert optimal_actions(mdp_of(loop + ends, 1)).tolist() == [greedy] * 2


def test_a_loop_that_pays_nothing_has_the_value_zero():
    mdp = mdp_of([[0, 0, 1, 0.5, 4, False], [0, 0, 0, 0.5, 2, True], [1, 0, 1, 1, 0, False]], 1)
    assert_allclose(policy_values(mdp, np.ones((2, 1))), [3, 0])


@pytest.mark.parametrize("n", [1, 100])
def test_an_end_too_rare_for_float64_gives_no_value(n):
    outcomes = [[s, 0, (s + 1) % n, 1, 1, False] for s in range(n)] + [[0, 0, 0, 1e-17, 0, True]]
    assert np.isnan(policy_values(mdp_of(outcomes, 1), np.ones((n, 1)))).all()
