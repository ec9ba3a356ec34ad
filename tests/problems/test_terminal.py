"""A terminal state's own reward, against Bellman equations solved with that state's value held fixed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from quantecon.markov import DiscreteDP
from scipy import sparse

from algorithms.base.errors import InputError
from algorithms.sources import from_arrays, from_mdptoolbox, from_outcomes, from_quantecon, from_sparse, load
from algorithms.tdc import TDC
from tests.problems.helpers import SUFFIXES, chain_of, reloaded, said, values_of

P = np.array([[0.5, 0.5, 0], [0.2, 0.3, 0.5], [0, 0, 1]])
R = np.array([-0.04, -0.04, 1])
NO_ROW = P * [[1], [1], [0]]
MEANINGS = ["once", "forever", "ignored"]
FORMS = {
    "arrays": lambda **keys: from_arrays(P, R, gamma=0.9, **keys),
    "two actions": lambda **keys: from_arrays(np.stack([P, P], 1), np.stack([R, R], 1), gamma=0.9, **keys),
    "a row of zeros": lambda **keys: from_arrays(NO_ROW, R, gamma=0.9, **keys),
    "sparse": lambda **keys: from_sparse(sparse.csr_array(NO_ROW), R, gamma=0.9, **keys),
    "mdptoolbox": lambda **keys: from_mdptoolbox([P, P], R, gamma=0.9, **keys),
    "a solver's": lambda **keys: from_mdptoolbox((P, P), (R, R), gamma=0.9, **keys),
    "quantecon": lambda **keys: from_quantecon(DiscreteDP(R[:, None], P[:, None], 0.9), **keys),
    "quantecon pairs": lambda **keys: from_quantecon(DiscreteDP(R, P, 0.9, [0, 1, 2], [0, 0, 1]), **keys),
}


def expected(meaning, gamma):
    goal = {"once": 1, "forever": 1 / (1 - gamma), "ignored": 0}[meaning]
    return np.linalg.solve(np.eye(2) - gamma * P[:2, :2], R[:2] + gamma * P[:2, 2] * goal)


@pytest.mark.parametrize("form", FORMS)
def test_every_converter_asks_and_follows_the_answer(form):
    with pytest.raises(InputError, match=r"terminal state 2 .*terminal_reward"):
        FORMS[form](terminal=[2])
    assert_allclose(values_of(FORMS[form](terminal=[2], terminal_reward="once")), [0.484555, 0.681123], 1e-6)
    for meaning in MEANINGS:
        problem = FORMS[form](terminal=[2], terminal_reward=meaning)
        assert_allclose(values_of(problem), expected(meaning, 0.9))
        assert said(problem, "terminal state 2")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("meaning", MEANINGS)
@pytest.mark.parametrize("form", ["arrays", "a row of zeros"])
def test_the_meaning_follows_a_later_gamma_even_after_saving(form, meaning, suffix, tmp_path):
    problem = FORMS[form](terminal=[2], terminal_reward=meaning)
    for later in (load(problem, gamma=0.5), reloaded(problem, tmp_path / f"p{suffix}", gamma=0.5)):
        assert_allclose(values_of(later), expected(meaning, 0.5))
        assert later.changes == problem.changes


@pytest.mark.parametrize(
    "make",
    [
        lambda **keys: from_arrays(P, np.tile(R[:, None], 3), **keys),
        lambda **keys: from_outcomes([[s, 0, t, P[s, t], R[s], False] for s, t in np.ndindex(3, 3)], **keys),
    ],
)
def test_a_reward_on_a_terminal_states_transitions_is_dropped_aloud_unless_it_is_claimed(make):
    problem = make(gamma=0.9, terminal=[2])
    assert_allclose(values_of(problem), expected("ignored", 0.9))
    assert said(problem, "Dropped the reward", "terminal state 2")
    assert_allclose(values_of(make(gamma=0.9, terminal=[2], terminal_reward="Once")), expected("once", 0.9))


def test_a_reward_of_zero_needs_no_answer_and_takes_any():
    assert from_arrays(P, [1, 1, 0], gamma=1, terminal=[2]).changes == ()
    problem = from_arrays(NO_ROW, [1, 1, 0], gamma=1, terminal=[2], terminal_reward="forever")
    assert_allclose(values_of(problem), [4.8, 2.8])
    assert said(problem, "which is 0")


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"terminal": []}, "no state is listed in terminal"),
        ({"terminal_reward": "for ever"}, 'Did you mean "forever"'),
        ({"terminal_reward": True}, "terminal_reward must be text"),
        ({"gamma": 1}, "is infinite"),
        ({"transitions": NO_ROW, "rewards": np.ones((3, 3))}, "no terminal state has a reward of its own"),
        ({"transitions": np.stack([P, P], 1), "rewards": [[0, 0], [0, 0], [1, 2]]}, "depends on the action"),
        ({"transitions": np.stack([P, NO_ROW], 1), "rewards": [[0, 0], [0, 0], [0, 2]]}, "depends on the"),
        ({"rewards": [0, 0, 1e30]}, r"size at most 1e\+30"),
    ],
)
def test_a_meaning_that_cannot_be_used_is_refused(changed, message):
    keys = {"transitions": P, "rewards": R, "gamma": 0.9, "terminal": [2], "terminal_reward": "forever"}
    with pytest.raises(InputError, match=message):
        from_arrays(**keys | changed)


def test_the_advice_on_an_absorbing_state_that_pays_keeps_the_values():
    keys = {"transitions": [[0.5, 0.5], [0, 1]], "rewards": [1, 2], "gamma": 0.5}
    with pytest.raises(InputError, match=r'key terminal.*terminal_reward = "forever"'):
        TDC(from_arrays(**keys))
    chain = chain_of(from_arrays(**keys))
    assert '(terminal = [1]), with terminal_reward = "forever"' in chain.how_to_end(chain.recurrent)
    assert_allclose(values_of(from_arrays(**keys, terminal=[1], terminal_reward="forever")), [8 / 3])


def test_an_absorbing_state_is_never_the_default_start():
    keys = {"transitions": [[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]], "rewards": [0, 3, 0], "gamma": 0.5}
    with pytest.raises(InputError, match=r"default start, state 0, is absorbing.*Give start"):
        from_arrays(**keys)
    assert_allclose(values_of(from_arrays(**keys, start=0)), [0])
    with pytest.raises(InputError, match=r"\(terminal = \[0, 2\]\)\.$"):
        TDC(from_arrays(**keys, start=1))
    assert_allclose(values_of(from_arrays(**keys, start=1, terminal=[0, 2])), [3])
