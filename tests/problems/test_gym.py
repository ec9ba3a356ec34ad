"""gymnasium's environments, against value iteration on their own tables."""

import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from numpy.testing import assert_allclose

from algorithms.base.errors import InputError
from algorithms.greedy_gq import GreedyGQ
from algorithms.sources import from_gymnasium, load
from algorithms.tdc import TDC
from tests.problems.helpers import assert_same_problem, said

TOY_TEXT = ["FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalking-v1", "CliffWalkingSlippery-v1", "Taxi-v4"]


def value_iteration(environment, gamma):
    """Q*, straight from P."""
    table = environment.unwrapped.P
    rows = [(s * len(table[s]) + a, *o) for s in table for a in table[s] for o in table[s][a]]
    pair, probability, arrival, reward, ends = map(np.array, zip(*rows, strict=True))
    values, previous = np.zeros(len(table)), np.inf
    while np.abs(values - previous).max() > 1e-14:
        q = np.bincount(pair, probability * (reward + gamma * ~ends * values[arrival])).reshape(
            len(table), -1
        )
        values, previous = q.max(axis=1), values
    return q


@pytest.mark.parametrize("gamma", [0.99, 1])
@pytest.mark.parametrize("name", TOY_TEXT)
def test_the_greedy_target_is_greedy_in_q_star(name, gamma):
    model = TDC(load(f"gym:{name}", gamma=gamma))
    states = model.chain.states
    q = value_iteration(gymnasium.make(name), gamma)[states]
    greedy = q > q.max(axis=1, keepdims=True) - 1e-9
    assert_allclose(model.target[states], 0.9 * greedy / greedy.sum(axis=1, keepdims=True) + 0.1 / q.shape[1])
    assert_allclose(model.theta_star, model.true_values, rtol=1e-8)


@pytest.mark.parametrize(
    ("name", "value"), [("CliffWalking-v1", -13), ("FrozenLake-v1", 14 / 17), ("Taxi-v4", 7.93)]
)
def test_undiscounted_optimal_returns(name, value):
    model = TDC(load(f"gym:{name}", gamma=1, target="greedy:0"))
    assert model.chain.start @ model.true_values == pytest.approx(value)


@pytest.mark.parametrize("name", TOY_TEXT)
def test_greedy_gq_takes_every_environment(name):
    model = GreedyGQ(load(f"gym:{name}", features="random:4"))
    assert np.isfinite(model.gradient(np.ones(4))).all()
    assert said(model, "Episodes are joined")


def test_taxi_enters_one_state_both_with_and_without_termination():
    mdp = load("gym:Taxi-v4").mdp
    assert set(mdp.next_state[mdp.terminated]) & set(mdp.next_state[~mdp.terminated])


def test_slippery_cliff_keeps_both_rewards_of_one_next_state():
    model = TDC(load("gym:CliffWalkingSlippery-v1"))
    mdp = model.problem.mdp
    assert set(mdp.reward[(mdp.state == 36) & (mdp.action == 0) & (mdp.next_state == 36)]) == {-1, -100}
    assert model.r_max == 100
    assert said(model, "share a next state")


def test_a_time_limit_is_mentioned_only_where_there_is_one():
    assert said(load("gym:Taxi-v4"), "TimeLimit", "ignored")
    assert not load(gymnasium.make("Taxi-v4").unwrapped).changes


def test_an_id_and_an_object_give_the_same_problem():
    assert_same_problem(load("gym:FrozenLake-v1"), load(gymnasium.make("FrozenLake-v1")))
    assert_same_problem(load("gym:FrozenLake-v1"), from_gymnasium("FrozenLake-v1"))


def test_an_environments_options_are_kept():
    environment = gymnasium.make("FrozenLake-v1", desc=["FSF", "FHG"], is_slippery=False)
    model = TDC(load(wrappers.RecordEpisodeStatistics(environment), gamma=0.5, target="greedy:0"))
    assert model.chain.states.tolist() == [0, 1, 2, 3]
    assert_allclose(model.true_values, [0.25, 0.5, 1, 0.125])
    assert not said(model, "RecordEpisodeStatistics")


def test_reward_wrappers_apply_from_the_inside_out():
    inner = wrappers.ClipReward(gymnasium.make("CliffWalking-v1"), min_reward=-10)
    problem = load(wrappers.TransformReward(inner, lambda reward: 2 * reward))
    assert set(problem.mdp.reward) == {-2, -20}
    assert said(problem, "ClipReward")


class Coin(gymnasium.Env):
    """One state. Each step pays 1 and ends with probability 1/2, so V = 2 at γ = 1."""

    observation_space = action_space = gymnasium.spaces.Discrete(1)
    P = {0: {0: [(0.5, 0, 1.0, False), (0.5, 0, 1.0, True)]}}
    initial_state_distrib, s = [1.0], 0


class Bare(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(1)


def subclass(base, **members):
    return type("Mine", (base,), members)


def stepping(self, action):
    return self.env.step(0)


def resetting(self, **options):
    return self.env.reset(**options)


def counting(self, reward):
    self.steps = getattr(self, "steps", 0) + 1
    return reward * (self.steps < 10**6)


def doubled(environment):
    return wrappers.TransformReward(environment, lambda reward: 2 * reward)


def closing_over(environment):
    return wrappers.TransformReward(environment, lambda reward: reward + environment.s)


def patched(environment):
    wrapper = wrappers.OrderEnforcing(environment)
    wrapper.step = lambda action: environment.step(0)
    return wrapper


NOISE = np.random.default_rng(0)
TRIPLED = {0: {0: [(0.5, 0, 3.0, False), (0.5, 0, 3.0, True)]}}
Tripled = subclass(gymnasium.Wrapper, P=TRIPLED, step=stepping)


@pytest.mark.parametrize(
    ("environment", "value"),
    [
        (Tripled(Coin()), 6),
        (Tripled(doubled(Coin())), 6),
        (doubled(Tripled(Coin())), 12),
        (Tripled(wrappers.RepeatAction(Coin(), 2)), 6),
        (subclass(Tripled, initial_state_distrib=[1])(Bare()), 6),
        (subclass(gymnasium.RewardWrapper, P=TRIPLED, reward=lambda self, r: 3 * r)(Coin()), 6),
        (subclass(gymnasium.RewardWrapper, bonus=4, reward=lambda self, r: r + self.bonus)(Coin()), 10),
        (subclass(gymnasium.Wrapper, P=Coin.P)(doubled(Coin())), 4),
        (subclass(wrappers.TimeLimit, label="short")(Coin(), 5), 2),
        (wrappers.Autoreset(wrappers.FlattenObservation(Coin())), 2),
    ],
)
def test_a_wrapper_is_applied_or_known_to_be_harmless(environment, value):
    assert_allclose(TDC(load(environment, gamma=1)).true_values, [value])


@pytest.mark.parametrize(
    ("wrap", "cause"),
    [
        (subclass(gymnasium.RewardWrapper, reward=lambda self, r: r + (self.unwrapped.s == 1)), r"its s\)"),
        (subclass(gymnasium.RewardWrapper, reward=lambda self, r: self.env.unset), r"its unset\)"),
        (closing_over, "reads the environment"),
        (
            lambda env: wrappers.TransformReward(env, lambda r: r + (NOISE.random() < 0.01)),
            "different results",
        ),
        (subclass(gymnasium.RewardWrapper, reward=counting), "state of its own"),
        (lambda env: subclass(wrappers.ClipReward, step=stepping)(env, 0, 1), "a step"),
        (lambda env: wrappers.RepeatAction(env, 2), "a step"),
        (lambda env: wrappers.TransformObservation(env, lambda s: 0, None), "a step"),
        (lambda env: wrappers.DelayObservation(env, 1), "a step"),
        (lambda env: subclass(wrappers.TimeLimit, step=stepping)(env, 5), "a step"),
        (type("OrderEnforcing", (gymnasium.Wrapper,), {"step": stepping}), "a step"),
        (subclass(gymnasium.Wrapper, P=Coin.P, step=stepping), "a step"),
        (patched, "a step"),
        (subclass(gymnasium.Wrapper, reset=resetting), "a reset"),
        (subclass(Tripled, reset=resetting), "own reset, has no initial_state_distrib"),
    ],
)
def test_any_other_wrapper_is_refused_and_the_environment_is_left_as_it_was(wrap, cause):
    environment = Coin()
    with pytest.raises(InputError, match=cause):
        load(wrap(environment))
    assert type(environment) is Coin


def test_a_table_on_a_wrapper_alone_needs_only_a_start():
    problem = from_gymnasium(Tripled(Bare()), gamma=1, start=0)
    assert_allclose(TDC(problem).true_values, [6])
    assert said(problem, "P of the wrapper Mine")


def test_an_environment_without_a_start_distribution_needs_a_start():
    environment = gymnasium.make("FrozenLake-v1").unwrapped
    del environment.initial_state_distrib
    with pytest.raises(InputError, match="no initial_state_distrib"):
        load(environment)
    assert from_gymnasium(environment, start=4).mdp.start[4] == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("gym:Blackjack-v1", "Blackjack-v1 has no transition table P"),
        ("gym:CartPole-v1", "no transition table P"),
        ("gym:FrozenLak-v1", "Did you mean: `FrozenLake`"),
        ("gym:", "cannot make"),
        (gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (wrappers.StickyAction(gymnasium.make("FrozenLake-v1"), 0.5), "StickyAction changes what a step"),
        (wrappers.NormalizeReward(gymnasium.make("FrozenLake-v1")), "NormalizeReward changes what a step"),
    ],
)
def test_an_environment_that_p_does_not_describe_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_a_malformed_table_is_refused():
    environment = gymnasium.make("FrozenLake-v1")
    environment.unwrapped.P[0][0] = [(1.0, 0)]
    with pytest.raises(InputError, match=r"P\[s\]\[a\] of gym:FrozenLake-v1 must be"):
        load(environment)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(InputError, match="pip install gymnasium"):
        load("gym:FrozenLake-v1")
