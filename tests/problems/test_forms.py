"""Outcomes, P[s][a] dictionaries, policies and features as people have them, and refusals that say why."""

import json
from enum import Enum
from types import SimpleNamespace

import gymnasium
import mdptoolbox.mdp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms import TDC, from_arrays, from_gymnasium, from_mdptoolbox, from_outcomes, load
from algorithms.base.errors import InputError
from tests.problems.helpers import SUFFIXES, assert_same_problem, reloaded, said, two_states, values_of

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")

WEATHER = [["sun", "go", "sun", 0.9, 1], ["sun", "go", "rain", 0.1, 1], ["rain", "go", "sun", 1, 0]]
FROM_ONE = [[1, 1, 1, 0.9, 1, False], [1, 1, 2, 0.1, 1, False], [2, 1, 1, 1, 0, False]]
RUIN = {"transitions": [[1, 0, 0], [0.5, 0.25, 0.25], [0, 0, 1]], "rewards": [0, 3, 0], "gamma": 1}
Cell = Enum("Cell", "FIRST SECOND")


@pytest.fixture
def read(tmp_path):
    def read(document, **overrides):
        (tmp_path / "p.json").write_text(json.dumps(document))
        return load(tmp_path / "p.json", **overrides)

    return read


def corridor(first, second, end, action=0):
    """V(second) = 3 and V(first) = 4, at γ = 1."""
    return {first: {action: [(1.0, second, 1, False)]}, second: {action: [(1.0, end, 3, True)]}}


@pytest.mark.parametrize(
    ("keys", "values"),
    [
        ({"outcomes": WEATHER, "gamma": 0.9}, [1 / 0.109, 0.9 / 0.109]),
        ({"outcomes": WEATHER, "gamma": 0.9, "states": ["rain", "sun"]}, [0.9 / 0.109, 1 / 0.109]),
        ({"outcomes": FROM_ONE, "gamma": 0.9, "states": [1, 2], "actions": [1]}, [1 / 0.109, 0.9 / 0.109]),
        ({"outcomes": [["2", 0, "1", 1, 1], ["1", 0, "2", 1, 0]], "gamma": 0, "states": ["1", "2"]}, [0, 1]),
        ({"outcomes": [["0", 0, "1", 1, 1], ["1", 0, "0", 1, 0]], "gamma": 0, "states": ["1", "2"]}, [1, 0]),
        ({"outcomes": [[0, 0, 0, 0.5, 1, "False"], [0, 0, 0, 0.5, 1, "True"]], "gamma": 0.9}, [1 / 0.55]),
        *[
            ({"outcomes": [[0, 0, 0, 0.5, 1, False], [0, 0, end, 0.5, 3, True]], "gamma": 1, **names}, [4])
            for end in (-1, None, "end")
            for names in ({"features": [[1]]}, {"states": ["only"]})
        ],
        ({**RUIN, "terminal": [0, 2], "start": 1}, [4]),
        ({**RUIN, "terminal": [True, False, True], "start": {"1": 1}}, [4]),
        ({**RUIN, "terminal": ["True", "False", "TRUE"], "start": 1}, [4]),
        (
            {
                "gamma": 0.5,
                "transitions": [[0.8, 0.2, 1 - 0.8 - 0.2], [0.5, 0, 0.5], [1, 0, 0]],
                "rewards": [1, 0, 0],
            },
            [16 / 9, 2 / 3, 8 / 9],
        ),
    ],
)
def test_keys_as_people_write_them(keys, values, read):
    assert_allclose(values_of(read(keys)), values)


def test_rounding_below_zero_is_zero_in_a_policy_and_a_start_too():
    almost = [1, 1 - 0.8 - 0.2]
    problem = from_arrays(**two_states(target=[almost] * 2, start=almost))
    assert (problem.target.min(), problem.mdp.start.min()) == (0, 0)
    assert said(problem, "target", "-5.6e-17")


@pytest.mark.parametrize(
    "labels",
    [
        (0, 1, 1),
        (0, 1, -1),
        (0, 1, 2),
        (1, 2, -1, 1),
        ((0, 1), (0, 0), (9, 9), (1, 0)),
        ("start", "terminal", None, "go"),
        (*Cell, None),
    ],
    ids=str,
)
def test_a_dictionary_bare_or_on_an_environment(labels):
    P = corridor(*labels)
    core = type("Env", (gymnasium.Env,), {"P": P, "isd": np.array([1.0, 0])})()
    for problem in [
        load(P, gamma=1),
        from_outcomes(P, gamma=1),
        from_gymnasium(P, gamma=1),
        load(SimpleNamespace(P=P, isd=[1, 0]), gamma=1),
        load(gymnasium.wrappers.TransformReward(core, float), gamma=1),
    ]:
        assert_allclose(values_of(problem), [4, 3])


@pytest.mark.parametrize(
    "P",
    [
        corridor(0, 1, -1),
        corridor(1, 2, 2, 1),
        corridor("start", "terminal", "goal", "go"),
        {"(0, 1)": {"0": [[1, [0, 0], 1, False]]}, "(0, 0)": {"0": [[1, [0, 0], 3, True]]}},
        [[[[1, 1, 1, False]]], [[[1, 1, 3, True]]]],
        {"0": [[[1, 1, 1]]], "1": [[[1, -1, 3]]]},
        {"outcomes": corridor(0, 1, -1), "start": 0},
    ],
)
def test_a_dictionary_dumped_as_json(P, read):
    assert_allclose(values_of(read(P, gamma=1)), [4, 3])


def test_frozen_lake_is_the_same_through_json(read):
    environment = gymnasium.make("FrozenLake-v1")
    dumped = read(environment.unwrapped.P, gamma=0.99, target="greedy:0.1")
    assert dumped.mdp.outcomes().tolist() == load(environment).mdp.outcomes().tolist()


def test_isd_follows_p_whatever_order_the_names_are_given_in():
    environment = SimpleNamespace(P=corridor("a", "b", None), isd=[1, 0])
    assert from_gymnasium(environment, states=["b", "a"]).mdp.start.tolist() == [0, 1]
    backwards = SimpleNamespace(P=dict(reversed(corridor(1, 2, -1).items())), isd=[1, 0])
    assert_allclose(values_of(load(backwards, gamma=1)), [4, 3])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_tuples_name_states_in_every_key(suffix, tmp_path):
    P = corridor((0, 0), (0, 1), (1, 1))
    assert_allclose(values_of(load(P, gamma=1, start=(0, 1))), [3])
    for terminal in [(0, 1), [(0, 1)], {(0, 1)}, "(0, 1)", "(0,1)"]:
        assert_allclose(values_of(load(P, gamma=1, terminal=terminal)), [1])
    problem = load(load(P, gamma=1), features=lambda cell: [1, cell[1]])
    assert problem.features.tolist() == [[1, 0], [1, 1], [0, 0]]
    assert_same_problem(reloaded(problem, tmp_path / f"p{suffix}"), problem)


@pytest.mark.parametrize(
    "target",
    [
        [1, 0],
        "[1, 0]",
        np.array([1.0, 0.0]),
        ["right", "left"],
        {"high": "left", "low": "right"},
        '{"high": [1, 0], "low": {"right": 1}}',
        lambda state: "right" if state == "low" else 0,
    ],
)
def test_one_action_for_each_state(target):
    problem = from_arrays(**two_states(states=["low", "high"], actions=["left", "right"]))
    assert load(problem, target=target).target.tolist() == [[0, 1], [1, 0]]


def test_a_solver_its_policy_and_np_matrix():
    P, R = np.full((2, 2, 2), 0.5), np.array([[0.0, 4], [2, 3]])
    solver = mdptoolbox.mdp.PolicyIteration(P, R, 0.5)
    solver.run()
    for keys in [
        {"target": solver.policy},
        {"target": solver, "actions": [1, 2]},
        {"target": np.matrix([1, 1])},
    ]:
        problem = from_mdptoolbox(list(map(np.matrix, P)), np.matrix(R), gamma=0.5, **keys)
        assert_allclose(values_of(problem), [7.5, 6.5])  # the mean value is 3.5/(1 − γ)
    row = np.matrix([1.0, 0])
    problem = from_arrays(
        np.matrix(P[0]), row, gamma=0.5, start=row, theta0=row.T, features=np.matrix(np.eye(2))
    )
    assert_allclose(values_of(problem), [1.5, 0.5])


def test_features_from_a_function_of_the_label():
    named = from_outcomes(FROM_ONE, gamma=0.9, states=[1, 2], actions=[1])
    assert load(named, features=lambda s: [s == 1, s]).features.tolist() == [[1, 1], [0, 2]]
    assert load(named, features=lambda s, a: s + 10 * a).features.tolist() == [[[11]], [[12]]]
    buffer = np.zeros(1)
    assert load("coin", features=lambda s: np.add(s, 1, out=buffer)).features.tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"outcomes": FROM_ONE, "gamma": 0.9}, r"count from 1.*states = \[1, 2\] and actions = \[1\]"),
        ({"outcomes": FROM_ONE, "gamma": 0.9, "start": 1, "features": [[1], [2]]}, "count from 1"),
        ({"outcomes": FROM_ONE, "gamma": 0.9, "start": [1, 0]}, "count from 1"),
        ({"outcomes": FROM_ONE, "gamma": 0.9, "start": 0}, "count from 1"),
        ({"outcomes": FROM_ONE, "gamma": 0.9, "states": ["a", "b"]}, "count from 1"),
        ({"outcomes": WEATHER, "gamma": 0.9, "states": ["sun", "snow"]}, r"\[2\]\[0\] is 'rain'"),
        ({**RUIN, "terminal": [0, 2]}, "default start .* listed in terminal. Give start"),
        (
            {**RUIN, "terminal": [0, 2], "start": [0, 0.5, 0.5]},
            "start .* state 2, which is listed in terminal",
        ),
        ({**RUIN, "start": 1}, r"absorbed in states 0, 2.*terminal = \[0, 2\]"),
        ({**RUIN, "start": 1, "terminal": [1, 0, 1]}, "For a mask, write true and false"),
        ({**RUIN, "start": 1, "terminal": [True, False]}, "mask of length 2"),
        ({**RUIN, "transitions": [np.eye(3).tolist()] * 2}, "use from_mdptoolbox"),
        ({**RUIN, "transitions": np.ones((3, 3, 2)).tolist()}, "MATLAB"),
        ({**RUIN, "transitions": np.transpose(RUIN["transitions"]).tolist()}, "seem to be swapped"),
        ({**RUIN, "transitions": [[0, 0, 0, 1, 0]]}, "use from_outcomes"),
        ({"P": {"0": {}}, "isd": [1]}, "'P' to transitions, 'isd' to start.*goes under outcomes"),
        (two_states(target=[1, 2]), "subtract 1"),
        (two_states(target={"0": 1}), "no entry for state 1"),
        (two_states(features={"0": [1], "1": [1, 2]}), r"features \(state 1\) has shape \[2\]"),
    ],
)
def test_a_refusal_names_the_cause_and_the_fix(keys, message, read):
    with pytest.raises(InputError, match=message):
        TDC(read(keys))


def test_refusals_of_python_objects(tmp_path):
    with pytest.raises(InputError, match="use from_arrays"):
        from_mdptoolbox(np.full((3, 2, 3), 1 / 3), np.zeros(3), gamma=0.5)
    with pytest.raises(InputError, match="first axis seems to be the action"):
        from_arrays(np.full((3, 2, 3), 1 / 3), np.zeros((2, 3)), gamma=0.5)
    with pytest.raises(InputError, match="features fails on 1: IndexError"):
        load("coin", features=lambda state: [[1]][state])
    with pytest.raises(InputError, match="to from_mdptoolbox"):
        load(mdptoolbox.mdp.PolicyIteration(np.full((2, 2, 2), 0.5), np.eye(2), 0.5))
    with pytest.raises(InputError, match="must be a list of"):
        load({"sun": {"go": {"sun": 1}}}, gamma=0.5)
    np.savez(tmp_path / "p.npz", P=np.eye(2), R=np.zeros(2), discount=0.9)
    with pytest.raises(InputError, match="'P' to transitions, 'R' to rewards, 'discount' to gamma"):
        load(tmp_path / "p.npz")


def test_a_problem_states_what_it_is():
    lake = load("gym:FrozenLake-v1")
    assert str(lake.summary()) == (
        "16 states, 4 actions and 16 features (tabular). Behaviour: uniform. Target: greedy:0.1."
    )
    assert (lake.summary(control=True).features, lake.summary(control=True).target) == (64, None)
    other = load(lake, features="random:3", target=[0] * 16).summary()
    assert (other.features, other.feature_kind, other.target) == (3, "random:3,0", "deterministic")
