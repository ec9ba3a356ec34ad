"""Each fault in a problem's keys gets a message that names the key, state or action."""

import copy
import json
import random

import numpy as np
import pytest

from algorithms.base.errors import InputError
from algorithms.greedy_gq import GreedyGQ
from algorithms.mdp.mixing import find_envelope, mixing_curve
from algorithms.sources import load
from algorithms.sources.keys import KEYS, from_keys
from algorithms.tdc import TDC
from tests.problems.helpers import two_states

NAN, INF = float("nan"), float("inf")
LABELS = {"states": ["low", "high"], "actions": ["left", "right"]}


def with_row(row):
    return {"transitions": [[[1, 0], [0, 1]], [row, [0, 1]]], **LABELS}


def with_outcomes(*rows):
    return {"transitions": None, "rewards": None, "outcomes": list(rows)}


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (with_row([0.9, 0.9]), "transitions (state high, action left) sum to 1.8"),
        (with_row([0.33, 0.66]), "sum to 0.99, which is not within 0.001 of 1"),
        (with_row([1.1, -0.1]), "(state high, action left) has the probability -0.1"),
        (with_row([NAN, 1]), "(state high, action left) has the probability nan"),
        (with_row(["1e999999999", 0]), "has the probability inf"),
        (with_row([1]), "ragged: transitions[1][0] has length 1"),
        (with_row(1), "ragged: transitions[1][0] is 1"),
        (with_row([[1], 0]), "transitions[1][0][0] must be a number"),
        (with_row([True, False]), "transitions[1][0][0] must be a number"),
        (with_row(["1/0", 0]), "transitions[1][0][0] divides by zero"),
        (with_row(["0,5", "0,5"]), "not '0,5'"),
        (with_row(["1/2/3", 0]), "not '1/2/3'"),
        (with_row(["2**-1", "sqrt(1/4)"]), "not '2**-1'"),
        (with_row([10**400, 0]), "transitions[1][0][0] is too large"),
        ({"transitions": [[1, 0, 0], [0, 1, 0]]}, "transitions has shape [2, 3]"),
        ({"transitions": []}, "transitions has shape [0]"),
        ({"transitions": [[[[1]]]]}, "transitions is nested more than 3 deep"),
        ({"transitions": None}, "needs transitions and rewards, or outcomes"),
        ({"rewards": None}, "rewards is missing"),
        ({"rewards": [1, 2, 3]}, "rewards has shape [3]"),
        ({"rewards": 1}, "rewards is a single number"),
        ({"rewards": [[0, NAN], [0, 0]]}, "rewards[0][1] is nan"),
        ({"rewards": [0, INF]}, "rewards[1] is inf"),
        ({"rewards": [0, 1e300]}, "reward of state 1, action 0 is 1e+300"),
        ({"rewards": [-INF, -INF]}, "no action available in any state"),
        ({"rewards": [0, -INF]}, "reaches state 1, where no action is available"),
        ({"outcomes": [[0, 0, 0, 1, 0, False]]}, "outcomes or transitions, not both"),
        (with_outcomes([0, 0, 0, 1]), "outcomes has shape [1, 4]"),
        (with_outcomes([0, 0, -1, 1, 0, False]), "outcomes[0][2] is -1"),
        (with_outcomes([0, 0.5, 0, 1, 0, False]), "outcomes[0][1] is 0.5"),
        (with_outcomes([True, 0, 0, 1, 0, False]), "outcomes[0][0] must be a number"),
        (with_outcomes([0, 0, 0, 1, 0, 2]), "outcomes[0][5] is 2"),
        (with_outcomes([0, 0, 0, 1, NAN, False]), "reward of state 0, action 0 is nan"),
        (with_outcomes([0, 0, 0, 1, 0, False], [0, 0, 0, 1, 0, False]), "(state 0, action 0) sum to 2"),
        ({"gamma": None}, "gamma is missing"),
        ({"gamma": 1.5}, "gamma is 1.5"),
        ({"gamma": NAN}, "gamma is nan"),
        ({"gamma": True}, "gamma must be a number"),
        ({"gamma": [0.9]}, "gamma must be a number"),
        ({"gamma": 1}, "gamma = 1 needs episodes"),
        ({"gama": 0.9}, "Unknown key 'gama'. Did you mean \"gamma\"?"),
        ({"start": 2}, "start is 2, but the states are 0 to 1"),
        ({"start": [0.5, 0.6]}, "start sum to 1.1"),
        ({"start": [1]}, "start has shape [1]"),
        ({"start": "top", **LABELS}, "start is 'top'"),
        ({"terminal": [5]}, "terminal[0] is 5"),
        ({"states": ["only"]}, "states is a list of length 1, but the number of states is 2"),
        ({"states": "ab"}, "states must be a list"),
        ({"actions": ["a", "a"]}, "actions has the name 'a' more than once"),
        ({"name": "\ud800"}, "name holds a character"),
        ({"behaviour": "unifrom"}, 'Did you mean "uniform"?'),
        ({"behaviour": [0.5, 0.5]}, "behaviour has shape [2]"),
        ({"target": [[1, 0], [0.5, 0]], **LABELS}, "target (state high) sum to 0.5"),
        ({"target": "greedy:2"}, "greedy:EPS is 2.0"),
        ({"target": "greedy"}, 'Did you mean "greedy:EPS"?'),
        ({"target": [[0, 1]] * 2, "rewards": [[0, 0], [0, -INF]]}, "unavailable (state 1, action 1)"),
        ({"features": [1, 2]}, "features has shape [2]"),
        ({"features": [[1], [2], [3]]}, "features has shape [3, 1]"),
        ({"features": [[], []]}, "features has shape [2, 0]"),
        ({"features": [[1], [NAN]]}, "features[1][0] is nan"),
        ({"features": [[0], [0]]}, "features are zero"),
        ({"features": [{"0": 1}, {"0": 2}]}, "features[0] must be a number"),
        ({"features": "tabluar"}, 'Did you mean "tabular"?'),
        ({"features": "random:0"}, "D at least 1"),
        ({"theta0": [1, 2, 3]}, "theta0 has 3 entries, but there are 2 features"),
        ({"w0": [1e300, 0]}, "w0[0] is 1e+300"),
        ({"version": 0}, "format version 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(changed, message, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(two_states(**changed)))
    with pytest.raises(InputError) as refusal:
        TDC(load(tmp_path / "p.json"))
    assert message in str(refusal.value)


def test_a_malformed_inline_table_is_refused():
    with pytest.raises(InputError, match="target is not JSON such as"):
        load("two-state", target="[[1/2, 1/2], [0, 1]]")


ODD_VALUES = [
    *(None, True, "", "x", "1/0", "greedy:1", "random:3", "uniform", {}, {"a": 1}, [], [[]], [0, 1], [[1]]),
    *(0, 1, -1, 2, 0.5, 1e-17, 1e-29, 1e-150, 5e-324, 1e9, 1e30, -1e30, 1e308, 10**400, NAN, INF, -INF),
]


def mutated(value, draw):
    """The value with one part replaced, dropped or repeated."""
    if not (isinstance(value, list) and value) or draw.random() < 0.1:
        return copy.deepcopy(draw.choice(ODD_VALUES))
    k = draw.randrange(len(value))
    middle = draw.choice([[], [value[k]] * 2]) if draw.random() < 0.1 else [mutated(value[k], draw)]
    return [*value[:k], *middle, *value[k + 1 :]]


@pytest.mark.parametrize("seed", range(4))
def test_mutated_keys_give_finite_answers_or_a_message(seed):
    rows = [[0, 0, 1, 1, 1, False], [0, 1, 0, 1, 2, False], [1, 0, 0, 1, 0, True], [1, 1, 1, 1, 0, False]]
    valid = two_states(
        **(with_outcomes(*rows) if seed % 2 else {}),
        start=[1, 0],
        behaviour=[[0.5, 0.5], [1, 1e-3]],
        target="greedy:0.1",
        features=[[1, 0], [0, 1]] if seed < 2 else [[[1, 0], [0, 1]], [[0, 1], [1, 1]]],
        theta0=[1, 1],
    )
    draw, answered = random.Random(seed), 0
    for _ in range(500):
        keys = dict(valid)
        for key in draw.sample([*valid, draw.choice(KEYS)], draw.randint(1, 2)):
            keys[key] = mutated(keys.get(key), draw)
        try:
            model = (TDC if seed < 2 else GreedyGQ)(from_keys({}, **keys))
            envelope = find_envelope(mixing_curve(model.chain))
        except InputError:
            continue
        assert np.isfinite([*model.w_star(model.theta0), envelope.m]).all(), keys
        assert model.regression.smallest_eigenvalue > 0, keys
        answered += 1
    assert answered > 20
