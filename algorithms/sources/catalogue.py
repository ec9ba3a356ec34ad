"""The field's standard problems, in the keys of the problem file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_FEATURES, require_at_most, require_mdp_size
from algorithms.sources.by_state import LARGEST_SEED
from algorithms.sources.dynamics import outcome_table
from algorithms.sources.keys import Keys
from algorithms.sources.values import quoted

EVALUATION, CONTROL, BOTH = ("tdc",), ("greedy-gq",), ("tdc", "greedy-gq")


@dataclass(frozen=True)
class Stock:
    """`algorithms` names those that the problem's own features suit."""

    description: str
    algorithms: tuple[str, ...]
    build: Callable[[], Keys]


def garnet_from_name(name: str) -> Keys:
    words = [word.strip() for word in name.removeprefix("garnet:").split(",")]
    if len(words) not in (4, 5) or not all(re.fullmatch(r"\d{1,30}", word) for word in words):
        raise InputError(
            f"{quoted(name)} must be garnet:STATES,ACTIONS,BRANCHING,FEATURES in whole numbers, with an "
            "optional fifth, the seed."
        )
    return {"name": f"garnet:{','.join(words)}", **_garnet(*map(int, words))}


def _garnet(n_states: int, n_actions: int, branching: int, dimension: int, seed: int = 0) -> Keys:
    n_pairs = n_states * n_actions
    if min(n_states, n_actions, branching, dimension) < 1 or branching > n_states or seed > LARGEST_SEED:
        raise InputError(
            "A garnet's four sizes are at least 1, its branching is at most its number of states, and its "
            f"seed is at most {LARGEST_SEED}."
        )
    require_mdp_size(n_states, n_actions, n_pairs * branching)
    require_at_most(dimension, MAX_FEATURES, "features")
    # RandomState's streams are frozen, so a name means the same problem under every numpy.
    random = np.random.RandomState(seed)
    successors = _distinct_draws(random, n_pairs, branching, n_states).ravel()
    probability = random.dirichlet(np.ones(branching), n_pairs).ravel()
    pair = np.repeat(np.arange(n_pairs), branching)
    reward = random.uniform(size=n_pairs)[pair]
    columns = (*np.divmod(pair, n_actions), successors, probability, reward, False)
    return {
        "gamma": 0.95,
        "outcomes": outcome_table(*columns, shape=(n_states, n_actions)),
        "target": random.dirichlet(np.ones(n_actions), n_states),
        "features": f"random:{dimension},{seed}",
    }


def _distinct_draws(random: np.random.RandomState, n_sets: int, size: int, population: int) -> Ints:
    """Uniform subsets of range(population), one to a row, by Floyd's algorithm."""
    chosen = np.empty((size, n_sets), dtype=np.int16)
    for k, top in enumerate(range(population - size, population)):
        draw = random.randint(top + 1, size=n_sets, dtype=np.int16)
        chosen[k] = np.where((chosen[:k] == draw).any(axis=0), top, draw)
    return np.sort(chosen.T).astype(np.int64)


def _two_state() -> Keys:
    return {
        "gamma": 0.9,
        "transitions": [[[1, 0], [0.1, 0.9]], [[0.9, 0.1], [0, 1]]],
        "rewards": [[[0, 1]] * 2] * 2,
        "target": [[0, 1]] * 2,
        "features": [[0.5], [1]],
    }


def _two_state_control() -> Keys:
    return {
        "gamma": 0.9,
        "transitions": [[[0.8, 0.2], [0.3, 0.7]], [[0.6, 0.4], [0.1, 0.9]]],
        "rewards": [[[0, 1]] * 2] * 2,
        "features": [[[1, 0], [0, 1]], [[0.6, 0.8], [0.8, -0.6]]],
    }


def _coin() -> Keys:
    return {"gamma": 0.1, "transitions": [[0.5, 0.5]] * 2, "rewards": [2, 0], "features": [[1], [1]]}


def _theta_2theta() -> Keys:
    return {
        "gamma": 0.9,
        "transitions": [[[1, 0], [0, 1]]] * 2,
        "rewards": [0, 0],
        "target": [[0, 1]] * 2,
        "features": [[1], [2]],
        "theta0": [1],
    }


def _baird() -> Keys:
    features = np.column_stack([np.diag([2, 2, 2, 2, 2, 2, 1]), [1, 1, 1, 1, 1, 1, 2]])
    return {
        "gamma": 0.99,
        "actions": ["dashed", "solid"],
        "start": [1 / 7] * 7,
        "transitions": [[[1 / 6] * 6 + [0], [0] * 6 + [1]]] * 7,
        "rewards": [0] * 7,
        "behaviour": [[6 / 7, 1 / 7]] * 7,
        "target": [[0, 1]] * 7,
        "features": features,
        "theta0": [1, 1, 1, 1, 1, 1, 10, 1],
    }


def _boyan() -> Keys:
    steps = [[s, 0, s - down, 0.5, -3, s == down] for s in range(2, 13) for down in (1, 2)]
    return {
        "gamma": 1,
        "start": 12,
        "outcomes": [[1, 0, 0, 1, -2, True], *steps],
        "features": np.maximum(0, 1 - np.abs(np.arange(13)[:, None] - [12, 8, 4, 0]) / 4),
    }


def _random_walk(features: Any) -> Keys:
    left = [[s, 0, max(s - 1, 0), 1, 0, s == 0] for s in range(5)]
    right = [[s, 1, min(s + 1, 4), 1, int(s == 4), s == 4] for s in range(5)]
    return {
        "gamma": 1,
        "actions": ["left", "right"],
        "start": 2,
        "outcomes": left + right,
        "target": [[0.4, 0.6]] * 5,
        "features": features,
    }


def _collision() -> Keys:
    forward = [[s, 0, min(s + 1, 7), 1, int(s == 7), s == 7] for s in range(8)]
    turn = [[s, 1, s, 1, 0, True] for s in range(4, 8)]
    return {
        "gamma": 0.9,
        "actions": ["forward", "turn"],
        "start": [0.25] * 4 + [0] * 4,
        "outcomes": forward + turn,
        "target": [[1, 0]] * 8,
        "features": _bits("001011 111000 011001 101100 110010 011100 110001 101001"),
    }


def _bits(rows: str) -> Floats:
    return np.array([list(row) for row in rows.split()], dtype=float)


def _unit_rows(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


CATALOGUE = {
    "two-state": Stock(
        "Two states, one feature, and a target that always goes right.", EVALUATION, _two_state
    ),
    "two-state-control": Stock("Two states, with features of state and action.", CONTROL, _two_state_control),
    "coin": Stock("A coin picks the state: so easy that the bounds are informative.", EVALUATION, _coin),
    "theta-2theta": Stock(
        "Features 1 and 2: one weight is enough for TD to diverge.", EVALUATION, _theta_2theta
    ),
    "baird": Stock("Baird's seven-state counterexample, on which TD diverges.", EVALUATION, _baird),
    "boyan": Stock("Boyan's 13-state chain with four hat features, on-policy.", EVALUATION, _boyan),
    "random-walk": Stock(
        "Five states between two exits, with tabular features.", BOTH, partial(_random_walk, "tabular")
    ),
    "random-walk-inverted": Stock(
        "The walk, with each feature on in every state but its own.",
        EVALUATION,
        partial(_random_walk, (1 - np.eye(5)) / 2),
    ),
    "random-walk-dependent": Stock(
        "The walk, with three features that cannot give its values exactly.",
        EVALUATION,
        partial(_random_walk, _unit_rows(_bits("100 110 111 011 001"))),
    ),
    "collision": Stock(
        "Eight states before a wall, where the behaviour may turn away.", EVALUATION, _collision
    ),
    "garnet": Stock(
        "A random MDP. garnet:20,4,3,5 gives its states, actions, branching and features, and a fifth number "
        "is a seed.",
        BOTH,
        partial(_garnet, 20, 4, 3, 5),
    ),
}
