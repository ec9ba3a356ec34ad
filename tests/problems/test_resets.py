"""Logs of environments that reset themselves, against the same steps as a careful logger writes them."""

from itertools import pairwise

import gymnasium
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from algorithms import from_gymnasium, from_samples
from algorithms.base.errors import InputError
from tests.problems.helpers import said, values_of

COLUMNS = ["state", "action", "reward", "next_state", "terminated", "truncated"]
ENVIRONMENTS = {
    "lake": ("FrozenLake-v1", {"desc": ["SFF", "FHG"], "max_episode_steps": 6}),
    "lake with no limit": ("FrozenLake-v1", {}),
    "lake with three starts": ("FrozenLake-v1", {"desc": ["SFS", "FHG", "SFF"], "max_episode_steps": 5}),
    "cliff": ("CliffWalking-v1", {"max_episode_steps": 12}),
    "taxi": ("Taxi-v4", {"max_episode_steps": 40}),
    "blackjack": ("Blackjack-v1", {}),
}


def vector_log(name, mode, copies=3, steps=500, seed=0):
    """Rows as they come, with the copies in turn; and the true steps alone, one copy after another."""
    env_id, options = ENVIRONMENTS[name]
    make = [lambda: gymnasium.make(env_id, **options)] * copies
    envs = gymnasium.vector.SyncVectorEnv(make, autoreset_mode=mode)

    def each(states):
        return list(zip(*states, strict=True)) if isinstance(states, tuple) else states

    envs.action_space.seed(seed)
    states, stopped, rows = each(envs.reset(seed=seed)[0]), np.zeros(copies, bool), []
    for _ in range(steps):
        arrivals, rewards, ended, cut, info = envs.step(actions := envs.action_space.sample())
        arrivals = each(arrivals)
        for k, row in enumerate(zip(states, actions, rewards, arrivals, ended, cut, strict=True)):
            true = info["final_obs"][k] if mode == "SameStep" and (ended | cut)[k] else arrivals[k]
            rows.append((*row, k, mode == "NextStep" and stopped[k], true))
        states, stopped = arrivals, ended | cut
    log = pd.DataFrame(rows, columns=[*COLUMNS, "copy", "is_reset", "true"])
    by_copy = log.sort_values("copy", kind="stable")
    return log[COLUMNS], by_copy[COLUMNS], by_copy.assign(next_state=by_copy.true)[~by_copy.is_reset][COLUMNS]


def live_outcomes(problem):
    """By name, and without the next state of those that end the episode."""
    name = problem.mdp.state_name
    rows = problem.mdp.outcomes().tolist()
    frame = pd.DataFrame(
        [(name(int(s)), a, "" if end else name(int(to)), r, p) for s, a, to, p, r, end in rows]
    )
    return frame.groupby([0, 1, 2, 3])[4].sum().to_dict()


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_rows_of_a_reset_on_the_next_step_are_left_out(name):
    in_turn, by_copy, careful = vector_log(name, "NextStep")
    expected = from_samples(careful, gamma=0.9, start="uniform")
    assert not said(expected, "only resets")
    for log in (in_turn, by_copy):
        problem = from_samples(log, gamma=0.9)
        assert said(problem, f"Left out {len(log) - len(careful)} ", "only resets")
        assert live_outcomes(problem) == pytest.approx(live_outcomes(expected))
    if name == "lake":
        assert problem.mdp.start[0] == 1


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_a_reset_within_the_step_is_refused_only_on_truncated_rows(name):
    in_turn, by_copy, careful = vector_log(name, "SameStep")
    expected = from_samples(careful, gamma=0.9)
    for log in (in_turn, by_copy):
        if "max_episode_steps" in ENVIRONMENTS[name][1]:
            with pytest.raises(InputError, match="final_obs"):
                from_samples(log, gamma=0.9)
        else:
            assert live_outcomes(from_samples(log, gamma=0.9)) == pytest.approx(live_outcomes(expected))


def test_resets_give_the_values_of_the_mdp():
    # State 0 pays 1 and leads to 1, which pays 2 and stays or ends: V(1) = 2 + V(1)/4 and V(0) = 1 + V(1)/2.
    ends = [(0, 0, 1, 1, False, False), (1, 0, 2, 2, True, True), (2, 0, 0, 0, False, False)]
    stays = [(0, 0, 1, 1, False, False), (1, 0, 2, 1, False, True), (1, 0, 0, 0, False, False)]
    log = pd.DataFrame(ends + stays, columns=COLUMNS)
    problem = from_samples(log, gamma=0.5)
    assert_allclose(values_of(problem), [7 / 3, 8 / 3])
    assert problem.mdp.start.tolist() == [1, 0, 0]
    with pytest.raises(InputError, match="seems to be a vector environment's reset"):
        from_samples(log.drop(columns="truncated"), gamma=0.5)  # which hides the resets after a time limit


@pytest.mark.parametrize("seed", range(30))
def test_a_trajectory_in_pieces_is_not_taken_for_resets(seed):
    rng = np.random.default_rng(seed)
    n, length = rng.integers(2, 12), rng.integers(2, 30)
    moves, states = rng.dirichlet(np.full(n, rng.choice([0.2, 5])), n), [0]
    for _ in range(400):
        states.append(rng.choice(n, p=moves[states[-1]]))
    cut = np.arange(1, 401) % length == 0
    log = {"s": states[:-1], "to": states[1:], "r": np.equal(states[1:], n - 1) * 1.0, "truncated": cut}
    assert not said(from_samples(log, gamma=0.5), "only resets")


def test_staying_in_the_start_until_the_time_limit_is_no_reset():
    episodes = [(0, 0, 1, 0, False, False), (0, 0, 1, 0, False, True), (0, 0, 1, 1, True, False)] * 100
    assert_allclose(values_of(from_samples(pd.DataFrame(episodes, columns=COLUMNS), gamma=1)), [3])


def test_a_time_limit_is_found_where_it_cuts_an_episode_in_the_start():
    episodes = [(0, 1, 1, 1), (0, 1, 2), (0, 1, 1, 0), (0, 1, 1, 1), (0, 1, 1, 1), (0, 1, 2)]
    log = [(s, 0, 1, to, to == 2) for states in episodes for s, to in pairwise(states)]
    problem = from_samples(log, gamma=0.5)
    assert problem.mdp.start.tolist() == [1, 0, 0]
    assert_allclose(values_of(problem), [1.84, 1.68])  # V(1) = 1 + 0.35 V(1) + 0.05 V(0)


def test_a_vector_environment_is_called_so():
    with pytest.raises(InputError, match=r"vector environment\. Pass one copy"):
        from_gymnasium(gymnasium.make_vec("FrozenLake-v1", 2))


@pytest.mark.filterwarnings("error")
def test_gymnasiums_warnings_about_versions_are_not_shown():
    assert from_gymnasium("FrozenLake").name == "gym:FrozenLake-v1"
    with pytest.raises(InputError, match="Taxi-v4"):
        from_gymnasium("Taxi-v3")
