"""Numbers are names where the names are numbers, and positions everywhere else."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.base.errors import InputError
from algorithms.sources import from_arrays, from_outcomes, from_sparse, load
from tests.problems.helpers import SUFFIXES, assert_same_problem, reloaded, said, values_of

# From the first state V = 3 + V/4 = 4, if the second ends the episode.
KEYS = {"transitions": [[0.5, 0.5, 0], [0, 1, 0], [0.5, 0.5, 0]], "rewards": [3, 0, 5], "gamma": 0.5}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "states", [[1, 2, 3], np.array([2, 0, 1]), [-0.5, 1.0, 1e-7], [1, "end", 0], range(9, 12)]
)
def test_start_and_terminal_mean_the_names(states, suffix, tmp_path):
    problem = from_arrays(**KEYS, states=states, start=states[0], terminal=[states[1]])
    assert said(problem, "states are named by numbers")
    for same in (problem, load(problem, gamma=0.5), reloaded(problem, tmp_path / f"p{suffix}")):
        assert_allclose(values_of(same), [4])
        assert same.mdp.state_labels == problem.mdp.state_labels


@pytest.mark.parametrize("states", [["1", "2", "3"], [0, 1, 2], [0, 1, "last"]])
def test_beside_other_names_numbers_are_positions(states):
    problem = from_arrays(**KEYS, states=states, start=0, terminal=[1])
    assert_allclose(values_of(problem), [4])
    assert problem.changes == ()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_outcomes_mean_the_names_of_states_and_of_actions(suffix, tmp_path):
    rows = [[1, -1, 0, 1, 2, False], [1, 1, 1, 1, 0, True], [0, 1, 0, 1, 8, True]]
    problem = from_outcomes(
        rows, gamma=0.5, states=[1, 0, 5], actions=[1, -1], target=[[0, 1], [1, 0], [1, 0]]
    )
    assert_allclose(values_of(problem), [6, 8])
    assert said(problem, "actions are named by numbers")
    assert_same_problem(reloaded(problem, tmp_path / f"p{suffix}"), problem)


def test_a_converters_own_positions_are_not_taken_for_names():
    problem = from_sparse([KEYS["transitions"]], KEYS["rewards"], gamma=0.5, states=[2, 0, 1], terminal=[0])
    assert_allclose(values_of(problem), [4])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_version_1_file_saved_from_numeric_names_keeps_its_positions(suffix):
    """It was saved from KEYS, with states = [2, 0, 1], start = 2 and terminal = [1], then all positions."""
    problem = load(Path(__file__).parent / "data" / f"version-1-numbers{suffix}")
    assert (problem.mdp.start.tolist(), problem.changes) == ([0, 0, 1], ())
    assert_allclose(values_of(problem), [4, 6])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: from_arrays(**KEYS, states=[1, 2, 3], start=0), "start is 0, .*put the names in quotes"),
        (lambda: from_arrays(**KEYS, states=[1, 2, 3], terminal=[3, 0]), r"terminal\[1\] is 0, which is not"),
        (lambda: from_arrays(**KEYS, states=[1, "1", 2]), "the name '1' more than once"),
        (lambda: from_arrays(**KEYS, states=[1, 2, 10**400]), "only in quotes"),
        (lambda: from_outcomes([[1, 0, 0, 1, 0, 0]], gamma=0, states=[1, 2]), r"outcomes\[0\]\[2\] is 0"),
        (lambda: from_outcomes([[0, 0, 0, 1, 0, 0]], gamma=0, actions=[1]), "among the names in actions"),
    ],
)
def test_a_number_that_is_no_name_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
