"""The keywords of `load` and of the converters, as objects and as a command line's text."""

import inspect
import json

import pytest
from numpy.testing import assert_allclose

import algorithms
from algorithms.base.errors import InputError
from algorithms.sources import from_arrays, load
from algorithms.sources.keys import KEYS
from tests.problems.helpers import assert_same_problem, reloaded, said, two_states, values_of

# From the first state V = 3 + V/4 + W/4, where W is what the second is worth: 0, 3 once, or 6 for ever.
PLAIN = {"transitions": [[0.5, 0.5, 0], [0, 1, 0], [0.5, 0.5, 0]], "rewards": [3, 3, 5], "gamma": 0.5}


@pytest.mark.parametrize(
    ("states", "start", "terminal"),
    [
        (None, "0", "1"),
        (None, "[1, 0, 0]", " [1]"),
        (["a", "true", "c"], "a", "true"),
        (["a", "b", "c"], "0", '["b"]'),
        ([1, 2, 3], "1", "[2]"),
        ([1, 2, 3], 1, 2),
        ([-1, "end", 0], "-1", "end"),
        (["1", "2", "3"], '"1"', '"2"'),
        (["1", "2", "3"], "0", "1"),
    ],
)
def test_text_means_what_it_would_in_the_file(states, start, terminal, tmp_path):
    path = tmp_path / "p.json"
    path.write_text(json.dumps({**PLAIN, "states": states, "start": [0, 0, 1]}))
    for source in (path, load(path)):
        with pytest.raises(InputError, match="Say which with terminal_reward"):
            load(source, start=start, terminal=terminal)
        problem = load(source, start=start, terminal=terminal, terminal_reward="once")
        assert_allclose(values_of(problem), [5])
        assert said(problem, "1 is a position", 'named "2"') == (states is not None and terminal == "1")


def test_terminal_states_and_their_meaning_are_replaced_even_after_saving(tmp_path):
    problem = from_arrays(**PLAIN, terminal=[1], terminal_reward="once")
    assert_allclose(values_of(reloaded(problem, tmp_path / "p.toml", terminal_reward="forever")), [6])
    assert_allclose(values_of(load(problem, terminal_reward="ignored")), [4])
    assert_same_problem(load(tmp_path / "p.toml", terminal="[]"), from_arrays(**PLAIN))
    moved = load(load(problem, start="uniform"), terminal=2)
    assert_same_problem(moved, from_arrays(**PLAIN, start="uniform", terminal=[2], terminal_reward="once"))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"terminal": "[goal]"}, "terminal is not JSON"),
        ({"terminal": "0,1"}, r"terminal\[0\] is '0,1'.* a list is written as \[0, 1\]"),
        ({"start": "1e999"}, "start is inf"),
        ({"start": "stationery"}, 'no names.*words for a start are "uniform" and "stationary"'),
        ({"terminal_reward": "once"}, "no state is listed in terminal"),
    ],
)
def test_text_that_means_nothing_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        load("coin", **overrides)


@pytest.mark.parametrize("name", [name for name in algorithms.__all__ if name.startswith("from_")])
def test_every_converter_lists_every_key(name):
    parameters = inspect.signature(getattr(algorithms, name)).parameters.values()
    keywords = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
    assert keywords == set(KEYS) - {"version", "transitions", "rewards", "outcomes"}


def test_a_converter_takes_keys_as_a_file_spells_them():
    assert from_arrays(**two_states(Behavior="greedy:0.5", version=1)).behaviour == "greedy:0.5"
    with pytest.raises(InputError, match="given twice"):
        from_arrays(**two_states(behavior="uniform", behaviour="uniform"))
