"""Logs give the empirical MDP, the behaviour and the start."""

from collections import deque, namedtuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from algorithms import TDC, from_outcomes, from_samples, load
from algorithms.base.errors import InputError
from tests.problems.helpers import assert_same_problem, reloaded, said, values_of

COLUMNS = ["state", "action", "reward", "next_state", "terminated"]
# Three episodes, of which two start in state 0.
LOG = [(0, 0, 1, 1, False), (1, 0, 2, 2, True), (0, 1, 0, 0, False), (0, 0, 3, 1, False), (1, 0, 2, 2, True)]
LOG += [(1, 0, 8, 2, True)]
VALUES = [6, 4]  # V(1) = (2 + 2 + 8)/3, and V(0) = (2/3)(2 + V(1)) + V(0)/3


def frame(rows=LOG):
    return pd.DataFrame(rows, columns=COLUMNS)


@pytest.mark.parametrize(
    "log",
    [
        LOG,
        np.array(LOG),
        deque(LOG),
        [
            namedtuple("Step", "state action next_state reward done")(s, a, to, r, end)
            for s, a, r, to, end in LOG
        ],
        frame().iloc[:, ::-1],
        frame().to_dict("list"),
        frame().to_records(index=False),
        frame().assign(t=[0, 1, 0, 1, 2, 0], episode=[7, 7, 8, 8, 8, 9], truncated=False),
        frame().sort_values("state"),
        frame().assign(episode=[7, 7, 8, 8, 8, 9]).iloc[[0, 2, 5, 1, 3, 4]],
    ],
)
def test_the_estimates_are_the_frequencies(log):
    problem = from_samples(log, gamma=1)
    assert_allclose(values_of(problem), VALUES)
    assert_allclose(problem.behaviour, [[2 / 3, 1 / 3], [1, 0], [0, 0]])
    assert_allclose(problem.mdp.start, [2 / 3, 1 / 3, 0])
    assert problem.mdp.reward.tolist() == [1, 3, 0, 2, 8]


def test_a_file_without_probabilities_is_a_log_and_says_so(tmp_path):
    frame().drop(columns="terminated").to_csv(tmp_path / "log.csv")
    problem = load(tmp_path / "log.csv", gamma=1, terminal="2")
    assert_allclose(values_of(problem), VALUES)
    assert_allclose(problem.mdp.start, [2 / 3, 1 / 3, 0])
    assert said(problem, "log of 6 transitions", "that of the estimate")
    assert said(problem, "Rarely seen", "state 0, action 1 (1); state 0, action 0 (2)")
    assert said(problem, "Never seen", "state 1, action 1")
    assert_same_problem(reloaded(problem, tmp_path / "p.toml"), problem)


def test_noisy_rewards_keep_every_digit(tmp_path):
    rewards = np.random.default_rng(0).normal(size=6000)
    text = frame([(0, 0, reward, 0, False) for reward in rewards]).to_csv(sep=";", decimal=",")
    (tmp_path / "log.csv").write_text(text + "\n")
    assert load(tmp_path / "log.csv", gamma=0.5).mdp.reward.tolist() == sorted(rewards)


def test_what_is_given_is_not_estimated():
    given = {"start": 1, "behaviour": "uniform"}
    for problem in (from_samples(LOG, gamma=1, **given), load(from_samples(LOG, gamma=1), **given)):
        assert (problem.behaviour, problem.mdp.start.tolist()) == ("uniform", [0, 1, 0])
        assert not said(problem, "start is estimated")
        assert not said(problem, "behaviour is estimated")


def sampled(steps, limit):
    """A walk on 0, 1, 2 that ends beyond either side, with its outcomes. Episodes are cut at `limit`."""
    rng, rows, age = np.random.default_rng(0), [], 0
    for start, act, slip in rng.random((steps, 3)):
        state = rows[-1][3] if age else int(start < 0.25)
        action = int(act < 0.7)
        to = state + (2 * action - 1) * (-1 if slip < 0.2 else 1)
        rows.append((state, action, float(to == 3), to, to in (-1, 3)))
        age = 0 if rows[-1][4] else (age + 1) % limit
    outcomes = [
        (s, a, to, 0.8 if to - s == 2 * a - 1 else 0.2, float(to == 3), to in (-1, 3))
        for s in range(3)
        for a in range(2)
        for to in (s - 1, s + 1)
    ]
    return rows, outcomes


@pytest.mark.parametrize(("limit", "shuffle"), [(10**9, False), (10**9, True), (4, False)])
def test_a_long_log_gives_the_constants_within_its_sampling_error(limit, shuffle):
    rows, outcomes = sampled(60_000, limit)
    keys = {"gamma": 0.9, "target": "uniform"}
    found = TDC(from_samples(frame(rows).sample(frac=1, random_state=0) if shuffle else rows, **keys))
    true = TDC(from_outcomes(outcomes, start=[0.75, 0.25, 0, 0], behaviour=[[0.3, 0.7]] * 4, **keys))
    # The rarest pair has over 3,000 rows, so a probability's standard error is below 0.4/√3000 = 0.0073.
    for name in ("A", "C", "theta_star"):
        assert_allclose(getattr(found, name), getattr(true, name), atol=0.02)
    assert_allclose(found.chain.start, [0.75, 0.25, 0], atol=0.015)
    assert not said(found, "Rarely seen")


def test_a_truncated_episode_is_not_terminated():
    log = frame([(0, 0, 1, 1, False), (1, 0, 1, 1, False), (1, 0, 1, 1, False), (1, 0, 1, 0, False)])
    cut = [False, True, False, False]
    done = log.drop(columns="terminated").assign(done=cut, truncated=cut)
    for marked in (log.assign(truncated=cut), log.assign(episode=[0, 0, 1, 1]), done):
        problem = from_samples(marked, gamma=0.5)
        assert_allclose(values_of(problem), [2, 2])
        assert problem.mdp.start.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("columns", [4, 5])
def test_a_log_may_stop_in_a_state_that_it_never_leaves(columns):
    log = [(0, 0, 1, 0, False)] * 3 + [(0, 0, 5, 1, False), (1, 0, 5, 2, False)]
    problem = from_samples([row[:columns] for row in log], gamma=0.5)
    assert_allclose(values_of(problem), [2])
    assert said(problem, "Left out 2 ")


def test_names_are_sorted_and_tables_must_go_by_name():
    log = [("sun", "walk", 1, "rain", False), ("rain", "rest", 0, "sun", False)]
    problem = from_samples(log, gamma=0.5, features={"sun": [1], "rain": [0.5]})
    assert (problem.mdp.state_labels, problem.features.tolist()) == (("rain", "sun"), [[0.5], [1]])
    for keys in ({"features": [[1], [0.5]]}, {"target": {"sun": [1, 0], "rain": [0, 1]}}):
        with pytest.raises(InputError, match="does not show in which order"):
            from_samples(log, gamma=0.5, **keys)
    listed = from_samples(log, gamma=0.5, states=["sun", "fog", "rain"], features=[[1], [0], [0.5]])
    assert listed.mdp.start.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ([(0, 0, 0, 1, 0, False)], "use from_outcomes"),
        (frame().assign(probability=1), "not a log"),
        ([(0, 0, 0, 0.5, 1), (0, 0, 1, 0.5, 0), (1, 0, 0, 0.25, 0)], "Most rows"),
        ([(0, 0, np.nan, 0, False)], "not finite"),
        ([(0, 0, 1, 0, 2)], r"samples\[0\]\[4\] is 2"),
        ([(0, "left", 1, 0, False), (0, "Left", 1, 0, False)], "'Left' and 'left'"),
        (frame().drop(columns="terminated").assign(episode=[0, 0, 1, 1, 1, 2]), "end or are cut short"),
        ([row[:4] for row in LOG], "state 2, where no action is available"),
        ([(0, 0, 0, 1, False)] * 9 + [(1, 0, 0, 0, True)], "Give start"),
        ([], "rows of"),
        (np.zeros((5, 100)), "transpose"),
    ],
)
def test_a_fault_in_a_log_is_named(log, message):
    with pytest.raises(InputError, match=message):
        TDC(from_samples(log, gamma=0.5))


@pytest.mark.parametrize("log", [LOG, frame()])
def test_a_log_is_not_taken_for_outcomes(log):
    with pytest.raises(InputError, match="use from_samples"):
        from_outcomes(log, gamma=1)
