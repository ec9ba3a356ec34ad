"""pandas objects in any order give the problem that arrays give in the right one."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from algorithms.base.errors import InputError
from algorithms.sources import from_arrays, from_mdptoolbox, from_outcomes, from_sparse, load
from tests.problems.helpers import assert_same_problem, said, values_of

STATES, ACTIONS, FEATURES = ["sun", "cloud", "rain"], ["walk", "bus", "stay"], ["y", "x", "z"]
WEATHER = pd.DataFrame([[0.5, 0.5, 0], [0.1, 0.6, 0.3], [0.4, 0, 0.6]], index=STATES, columns=STATES)
PAY = pd.Series([1, 0, 5], index=STATES)
VALUES = np.linalg.solve(np.eye(3) - 0.5 * WEATHER.to_numpy(), PAY.to_numpy())
RANDOM = np.random.RandomState(0)
P, R = RANDOM.dirichlet(np.ones(3), (3, 3)), RANDOM.standard_normal((3, 3, 3))


def shuffled(table, *labels):
    """Labelled rightly, with every axis in another order."""
    labelled = (
        pd.DataFrame(table, *labels).iloc[:, [2, 0, 1]] if len(labels) == 2 else pd.Series(table, *labels)
    )
    return labelled.iloc[[1, 2, 0]]


@pytest.mark.parametrize(
    ("transitions", "rewards"),
    [
        (WEATHER, PAY.sort_index()),
        (WEATHER.sort_index(axis=1), PAY.sort_index().to_frame("reward")),
        (WEATHER, shuffled(np.tile(PAY.to_numpy()[:, None], 3), STATES, STATES)),
        (WEATHER.reset_index(drop=True), PAY.sort_index()),
        (WEATHER, pd.Series([1, 0, 5])),
        (WEATHER, [1, 0, 5]),
        ([WEATHER.loc["sun"], WEATHER.loc["cloud"].sort_index(), WEATHER.loc["rain"]], PAY.sort_index()),
    ],
)
def test_the_transitions_name_the_states_and_the_rest_follow(transitions, rewards):
    problem = from_arrays(transitions, rewards, gamma=0.5)
    assert problem.mdp.state_labels == tuple(STATES)
    assert_allclose(values_of(problem), VALUES)


@pytest.mark.parametrize("names", [[1, 2, 3], [2, 0, 1]])
def test_numeric_labels_are_names_even_where_a_csv_made_text_of_the_columns(names):
    table = pd.DataFrame(WEATHER.to_numpy(), names, map(str, names))
    problem = from_arrays(table, PAY.set_axis(names).sort_values(), gamma=0.5, start=1)
    assert_allclose(values_of(problem), VALUES)
    assert problem.mdp.start.argmax() == names.index(1)


def test_every_table_is_aligned():
    plain = {"behaviour": P[0], "target": P[1], "start": P[2, 0], "features": R[0], "theta0": R[1, 0]}
    labelled = {
        "behaviour": shuffled(P[0], STATES, ACTIONS),
        "target": shuffled(P[1], STATES, ACTIONS),
        "start": shuffled(P[2, 0], STATES),
        "features": pd.DataFrame(R[0], STATES, FEATURES).sort_index(),
        "theta0": shuffled(R[1, 0], FEATURES),
    }
    names = {"states": pd.Index(STATES), "actions": ACTIONS, "gamma": 0.5}
    by_state = [shuffled(P[s], ACTIONS, STATES) for s in range(3)]
    expected = from_arrays(P, R[2], **plain, **names)
    assert_same_problem(from_arrays(by_state, shuffled(R[2], STATES, ACTIONS), **labelled, **names), expected)
    by_action = [[shuffled(table[:, a], STATES, STATES) for a in range(3)] for table in (P, R)]
    for convert in (from_sparse, from_mdptoolbox):
        assert_same_problem(convert(*by_action, **labelled, **names), from_arrays(P, R, **plain, **names))
    assert_array_equal(load(expected, target=labelled["behaviour"]).target, P[0])


def test_tabular_weights_follow_the_states_and_features_follow_the_actions():
    assert from_arrays(WEATHER, PAY, gamma=0.5, w0=PAY.sort_index()).w0.tolist() == [1, 0, 5]
    features = [pd.DataFrame(R[s], ACTIONS, FEATURES).sort_index() for s in range(3)]
    assert_array_equal(from_arrays(P, R, gamma=0.5, actions=ACTIONS, features=features).features, R)


def test_beside_unlabelled_dynamics_labels_are_positions_or_are_taken_in_order():
    assert_allclose(values_of(from_arrays(WEATHER.to_numpy(), shuffled([1, 0, 5], None), gamma=0.5)), VALUES)
    problem = from_arrays(WEATHER.to_numpy(), PAY, gamma=0.5)
    assert_allclose(values_of(problem), VALUES)
    assert said(problem, "names, in order, from the labels of rewards")
    walk = load("random-walk", features=pd.DataFrame(np.eye(5), index=range(1, 6)))
    assert_allclose(values_of(walk), values_of(load("random-walk")))


def test_outcomes_are_read_by_their_columns():
    columns = {"Reward": [0.25, 0.75], "state": 0, "action": 0, "next state": 0, "terminated": [False, True]}
    frame = pd.DataFrame({**columns, "probability": [0.75, 0.25]})
    assert_allclose(values_of(from_outcomes(frame, gamma=1)), [1.5])
    with pytest.raises(InputError, match="'p' is unknown, and there is no column probability"):
        from_outcomes(frame.rename(columns={"probability": "p"}), gamma=1)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"rewards": PAY.rename({"rain": "snow"})}, r"rewards .*unknown \['snow'\]; missing \['rain'\]"),
        ({"transitions": WEATHER.rename(columns=str.upper)}, r"transitions \(columns\) do not match"),
        ({"start": pd.Series({"sun": 1})}, r"start .*missing \['cloud', 'rain'\]"),
        ({"rewards": PAY.rename({"rain": "sun"})}, "rewards has the name 'sun' more than once"),
        ({"states": ["a", "b", "c"]}, "do not match the names in states"),
        (
            {"transitions": np.eye(3), "states": [1, 2, 3], "rewards": pd.Series([1, 0, 5])},
            r"unknown \['0'\]",
        ),
        ({"transitions": WEATHER.to_numpy(), "features": WEATHER.sort_index()}, "in different orders"),
        ({"features": WEATHER, "theta0": pd.Series(0, FEATURES)}, "theta0 do not match"),
        ({"rewards": WEATHER.stack()}, "MultiIndex"),
    ],
)
def test_labels_that_do_not_match_are_refused_by_name(changed, message):
    with pytest.raises(InputError, match=message):
        from_arrays(**{"transitions": WEATHER, "rewards": PAY, "gamma": 0.5} | changed)
