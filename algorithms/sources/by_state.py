"""Policies, features and starting weights, from a word, a table, a dictionary or a function."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_FEATURE_ENTRIES, MAX_FEATURES, require_at_most
from algorithms.mdp.problem import MDP
from algorithms.sources.frames import is_frame
from algorithms.sources.names import Names
from algorithms.sources.values import (
    is_list,
    is_number,
    normalised,
    quoted,
    read_number,
    read_table,
    read_word,
    require_moderate,
    shape_error,
    unknown_word,
)

POLICY_WORDS = {"behaviour": ("uniform",), "target": ("behaviour", "uniform")}
LARGEST_SEED = 2**32 - 1


def read_policy(
    value: Any, key: str, mdp: MDP, states: Names, actions: Names, changes: list[str]
) -> str | Floats:
    if isinstance(value, str):
        return _read_policy_word(read_word(value), key)
    table, available = _policy_table(value, key, mdp, states, actions), mdp.available
    acts = np.asarray(available.any(axis=1))
    state = np.repeat(np.arange(mdp.n_states), mdp.n_actions)
    entries = np.where(acts[:, None], table, 0).ravel()
    policy = normalised(entries, state, acts, key, lambda s: f" (state {mdp.state_name(s)})", changes)
    policy = policy.reshape(table.shape)
    if (impossible := np.argwhere((policy > 0) & ~available)).size:
        raise InputError(f"{key} takes an action that is unavailable ({mdp.name_pair(*impossible[0])}).")
    return policy


def _read_policy_word(word: str, key: str) -> str:
    if word in POLICY_WORDS[key]:
        return word
    if not word.startswith("greedy:"):
        raise unknown_word(key, word, (*POLICY_WORDS[key], "greedy:EPS"))
    epsilon = read_number(word.removeprefix("greedy:"), f"EPS in the {key} greedy:EPS")
    if not 0 <= epsilon <= 1:
        raise InputError(f"EPS in the {key} greedy:EPS is {epsilon!r}, but must be from 0 to 1.")
    return f"greedy:{epsilon!r}"


def read_features(value: Any, mdp: MDP, states: Names, actions: Names) -> str | Floats:
    if isinstance(value, str):
        return _read_feature_word(read_word(value))
    table, sizes = _feature_table(value, mdp, states, actions), (mdp.n_states, mdp.n_actions)
    if table.shape[:-1] not in (sizes[:1], sizes) or not table.size:
        wanted = f"[s][d] or [s][a][d], with {sizes[0]} for s and {sizes[1]} for a"
        transposed = table.ndim == 2 and table.shape[1] == sizes[0]
        advice = mdp.counting_advice or ("If it is [d][s], transpose it." if transposed else "")
        if not advice and table.ndim > 1 and len(table) > sizes[0]:
            advice = "If the rows of a table or a log never show some states, list them all in states."
        raise shape_error("features", table.shape, wanted, advice)
    require_at_most(table.shape[-1], MAX_FEATURES, "features")
    require_at_most(table.size, MAX_FEATURE_ENTRIES, "feature entries")
    require_moderate(table, "features")
    return table.copy()


def read_weights(keys: Mapping[str, Any], key: str) -> Floats | None:
    if key not in keys:
        return None
    weights = read_table(keys[key], key)
    if weights.ndim != 1:
        raise shape_error(key, weights.shape, "a list with one number for each feature")
    require_moderate(weights, key)
    return weights.copy()


def _read_feature_word(word: str) -> str:
    if word == "tabular":
        return word
    if not word.startswith("random:"):
        raise unknown_word("features", word, ("tabular", "random:D", "random:D,SEED"))
    match = re.fullmatch(r"random:\s*(\d{1,30})\s*(?:,\s*(\d{1,30}))?", word)
    dimension, seed = map(int, match.groups("0")) if match else (0, 0)
    if dimension == 0 or seed > LARGEST_SEED:
        raise InputError(
            f"features is {quoted(word)}, but random:D,SEED needs whole numbers, with D at least 1 and SEED "
            f"at most {LARGEST_SEED}."
        )
    require_at_most(dimension, MAX_FEATURES, "features")
    return f"random:{dimension},{seed}"


def _policy_table(value: Any, key: str, mdp: MDP, states: Names, actions: Names) -> Floats:
    """[s, a], whose rows are not yet checked. What is given for a state with no action is not read."""
    shape = n_states, n_actions = mdp.available.shape
    for attribute in ("policy", "sigma"):  # of pymdptoolbox's solvers, and of QuantEcon's results
        if hasattr(value, attribute):
            if (value := getattr(value, attribute)) is None:
                raise InputError(f"{key} is a solver that has no policy yet. Run it first.")
            actions = Names("actions")
    if hasattr(value, "__array__") and np.ndim(value):
        value = np.asarray(value)
        if value.shape != shape and value.shape in ((1, n_states), (n_states, 1)):
            value = value.ravel()
    if isinstance(value, Mapping) or callable(value):
        entries = _by_state(value, key, mdp, states)
    elif _is_one_action_each(value, n_states, actions):
        entries = {int(s): value[s] for s in np.flatnonzero(mdp.available.any(axis=1))}
    elif (table := read_table(value, key) if not _is_flat(value) else np.empty(len(value))).shape == shape:
        return table
    else:
        wanted = f"[s][a] with sizes {list(shape)}, or one action for each state"
        transposed = "It seems to be [a][s]: transpose it." if table.shape == shape[::-1] else ""
        raise shape_error(key, table.shape, wanted, transposed or mdp.counting_advice)

    table = np.zeros(shape)
    for state, entry in entries.items():
        place = f"{key} (state {mdp.state_name(state)})"
        if is_frame(entry):
            entry = entry.to_dict()
        if isinstance(entry, Mapping):
            for action, probability in actions.by_position(entry, place, n_actions).items():
                table[state, action] = read_number(probability, place)
        elif is_list(entry) and not actions.is_tuple_name(entry):
            if (row := read_table(entry, place)).shape != (n_actions,):
                raise shape_error(place, row.shape, f"an action, or {n_actions} probabilities")
            table[state] = row
        else:
            table[state, actions.position(entry, place, n_actions)] = 1
    return table


def _feature_table(value: Any, mdp: MDP, states: Names, actions: Names) -> Floats:
    """[s, d] or [s, a, d]. A function or a dictionary leaves zeros where there is no action."""
    if not (isinstance(value, Mapping) or callable(value)):
        return read_table(value, "features")
    entries: dict[Any, Any]
    if callable(value) and _takes_an_action(value):
        pairs = np.argwhere(mdp.available).tolist()
        entries = {(s, a): _call(value, "features", states.written(s), actions.written(a)) for s, a in pairs}
        sizes: tuple[int, ...] = mdp.available.shape
    else:
        entries, sizes = _by_state(value, "features", mdp, states), (mdp.n_states,)
    table, first = np.empty(0), next(iter(entries.values()))
    for index, entry in entries.items():
        where = mdp.name_pair(*index) if isinstance(index, tuple) else f"state {mdp.state_name(index)}"
        if is_frame(entry) and is_frame(first):
            entry = entry.reindex_like(first)
        if is_list(entry) and not isinstance(entry, np.ndarray):  # indicators, such as s == 0
            entry = [float(x) if isinstance(x, bool | np.bool_) else x for x in entry]
        row = np.atleast_1d(read_table(entry, place := f"features ({where})"))
        if not table.size:
            require_at_most(int(np.prod(sizes)) * row.size, MAX_FEATURE_ENTRIES, "feature entries")
            table = np.zeros((*sizes, *row.shape))
        if row.shape != (wanted := table.shape[len(sizes) :]):
            raise shape_error(place, row.shape, f"like those before it, of shape {list(wanted)}")
        table[index] = row
    return table


def _by_state(value: Any, key: str, mdp: MDP, states: Names) -> dict[int, Any]:
    acting = np.flatnonzero(mdp.available.any(axis=1)).tolist()
    if not isinstance(value, Mapping):
        return {state: _call(value, key, states.written(state)) for state in acting}
    given = states.by_position(value, key, mdp.n_states)
    if missing := [state for state in acting if state not in given]:
        raise InputError(f"{key} has no entry for {mdp.name_states(missing)}.")
    return {state: given[state] for state in acting}


def _call(function: Callable[..., Any], key: str, *labels: Any) -> Any:
    try:
        result = function(*labels)
    except Exception as error:  # the user's own code
        given = ", ".join(map(quoted, labels))
        raise InputError(f"The function given as {key} fails on {given}: {error!r}.") from error
    return result.copy() if isinstance(result, np.ndarray | list) else result  # it may reuse one buffer


def _takes_an_action(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind(None)
    except ValueError:  # a built-in may have no signature
        return False
    except TypeError:
        return True
    return False


def _is_flat(value: Any) -> bool:
    return is_list(value) and not any(map(is_list, value))


def _is_one_action_each(value: Any, n_states: int, actions: Names) -> bool:
    if not (is_list(value) and len(value) == n_states):
        return False
    if any(map(actions.is_tuple_name, value)):
        return True
    return _is_flat(value) and (actions.numbered or not any(is_number(x) and 0 < x < 1 for x in value))
