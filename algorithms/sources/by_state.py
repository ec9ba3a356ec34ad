"""Policies and features that are given state by state: as one action each, a dictionary or a function."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_FEATURE_ENTRIES, require_at_most
from algorithms.mdp.problem import MDP
from algorithms.sources.frames import is_frame
from algorithms.sources.names import Names, is_number
from algorithms.sources.values import is_list, quoted, read_number, read_table, shape_error


def policy_table(value: Any, key: str, mdp: MDP, states: Names, actions: Names) -> Floats:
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
            if is_number(entry) and entry == n_actions and not actions.numbered:
                raise InputError(
                    f"{place} is {entry:g}, but the actions are 0 to {n_actions - 1}. If the policy counts "
                    "them from 1, subtract 1."
                )
            table[state, actions.position(entry, place, n_actions)] = 1
    return table


def feature_table(value: Any, mdp: MDP, states: Names, actions: Names) -> Floats:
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
        row = np.atleast_1d(read_table(entry, f"features ({where})"))
        if not table.size:
            require_at_most(int(np.prod(sizes)) * row.size, MAX_FEATURE_ENTRIES, "feature entries")
            table = np.zeros((*sizes, *row.shape))
        if row.shape != (wanted := table.shape[len(sizes) :]):
            raise shape_error(
                f"features ({where})", row.shape, f"like those before it, of shape {list(wanted)}"
            )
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
        raise InputError(
            f"The function given as {key} fails on {', '.join(map(quoted, labels))}: {error!r}."
        ) from error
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
