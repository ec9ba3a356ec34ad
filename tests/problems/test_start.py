"""The words for a start. A two-state chain that switches with p and q has the law (q, p)/(p + q)."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.base.errors import InputError
from algorithms.sources import from_arrays, from_gymnasium, load
from tests.problems.helpers import SUFFIXES, assert_same_problem, chain_of, reloaded, said, two_states

RIGHTWARD = [[0.25, 0.75]] * 2  # p = 0.675 and q = 0.225


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_stationary_start_follows_the_behaviour_even_after_saving(suffix, tmp_path):
    problem, path = from_arrays(**two_states(start="Stationary")), tmp_path / f"p{suffix}"
    assert_allclose(chain_of(problem).start, [0.5, 0.5])
    assert_same_problem(reloaded(problem, path), problem)
    for later in (
        load(problem, behaviour=RIGHTWARD),
        load(path, behaviour=RIGHTWARD),
        replace(problem, behaviour=np.array(RIGHTWARD)),
    ):
        assert_allclose(chain_of(later).start, [0.25, 0.75])
        assert chain_of(later).starts_stationary


def test_a_stationary_start_never_reaches_a_transient_state():
    chain = chain_of(
        from_arrays([[0, 1, 0], [0, 0.7, 0.3], [0, 0.1, 0.9]], [0] * 3, gamma=0, start="stationary")
    )
    assert chain.states.tolist() == [1, 2]
    assert_allclose(chain.start, [0.25, 0.75])


def test_a_stationary_start_needs_one_law_that_does_not_depend_on_it():
    with pytest.raises(InputError, match="for a continuing problem"):
        from_arrays(**two_states(start="stationary", terminal=[1], terminal_reward="ignored"))
    with pytest.raises(InputError, match=r'"stationary" cannot be used.*2 closed classes'):
        chain_of(from_arrays(np.eye(2), [0, 1], gamma=0, start="stationary"))


@pytest.mark.parametrize(
    ("transitions", "start", "stationary"),
    [
        ([[0.8, 0.2], [0.1, 0.9]], ["1/3", "2/3"], True),
        ([[0.8, 0.2], [0.1, 0.9]], [0.333333, 0.666667], False),
        ([[0, 1], [1, 0]], "uniform", True),
        ([[0, 1], [1, 0]], 0, False),
        (np.eye(2), "uniform", False),
    ],
)
def test_whether_a_chain_starts_stationary(transitions, start, stationary):
    assert chain_of(from_arrays(transitions, [0, 1], gamma=0, start=start)).starts_stationary is stationary


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_uniform_start_leaves_out_the_terminal_states(suffix, tmp_path):
    problem = from_arrays(np.full((3, 3), 1 / 3), [1, 0, 1], gamma=1, start="uniform", terminal=[1])
    assert problem.mdp.start.tolist() == [0.5, 0, 0.5]
    assert_same_problem(reloaded(problem, tmp_path / f"p{suffix}"), problem)


def test_a_uniform_start_leaves_out_the_lakes_holes_and_goal():
    problem = from_gymnasium("FrozenLake-v1", start="uniform")
    assert_allclose(problem.mdp.start, [(tile in "SF") / 11 for tile in "SFFFFHFHFFFHHFFG"])
    assert said(problem, "leaves out states 5, 7, 11, 12, 15")


@pytest.mark.parametrize("word", ["uniform", "stationary"])
def test_a_state_keeps_a_name_that_is_also_a_word(word):
    assert from_arrays(**two_states(states=["a", word], start=word)).mdp.start.tolist() == [0, 1]
    with pytest.raises(InputError, match="not among the names"):
        from_arrays(**two_states(states=["a", word], start=word.upper()))
