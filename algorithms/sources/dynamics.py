"""The MDP that a problem's keys describe, from either form of its dynamics."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.arrays import Bools, Floats
from algorithms.errors import InputError
from algorithms.limits import MAX_MAGNITUDE, require_mdp_size
from algorithms.mdp import MDP
from algorithms.sources.values import (
    is_list,
    is_sparse,
    normalised,
    quoted,
    read_number,
    read_table,
    read_texts,
    require_entries,
    shape_error,
)

OUTCOME_ROW = "[state, action, next state, probability, reward, terminated]"


def read_mdp(keys: Mapping[str, Any], changes: list[str]) -> MDP:
    """Appends to `changes` a sentence for each thing done to the dynamics."""
    key, outcomes = _read_dynamics(keys)
    n_states, n_actions = int(outcomes[:, [0, 2]].max()) + 1, int(outcomes[:, 1].max()) + 1
    require_mdp_size(n_states, n_actions)
    states = _read_labels(keys, "states", n_states)
    pair = (outcomes[:, 0] * n_actions + outcomes[:, 1]).astype(np.int64)

    terminal = _read_terminal(keys.get("terminal", ()), n_states, states)
    possible = (outcomes[:, 3] != 0) & ~terminal[pair // n_actions]
    forbidden = np.unique(pair[possible & (outcomes[:, 4] == -np.inf)])
    if forbidden.size:
        changes.append(
            f"A reward of −inf marks an action as unavailable: {forbidden.size:,} of the pairs of state "
            "and action."
        )
    kept = np.flatnonzero(possible & ~np.isin(pair, forbidden))
    if not kept.size:
        raise InputError(f"{key} leaves no action available in any state.")
    kept = kept[np.argsort(pair[kept], kind="stable")]
    next_state = outcomes[kept, 2].astype(np.int64)
    mdp = MDP(
        n_states=n_states,
        n_actions=n_actions,
        gamma=_read_gamma(keys),
        start=_read_start(keys.get("start", 0), n_states, states, changes),
        state=outcomes[kept, 0].astype(np.int64),
        action=outcomes[kept, 1].astype(np.int64),
        next_state=next_state,
        probability=outcomes[kept, 3],
        reward=outcomes[kept, 4],
        terminated=(outcomes[kept, 5] == 1) | terminal[next_state],
        state_labels=states,
        action_labels=_read_labels(keys, "actions", n_actions),
    )
    _require_moderate_rewards(mdp)

    def name_row(row: int) -> str:
        return f" ({mdp.name_pair(*divmod(row, n_actions))})"

    probability = normalised(mdp.probability, pair[kept], mdp.available.ravel(), key, name_row, changes)
    return replace(mdp, probability=probability)


def outcome_table(*columns: Any, shape: tuple[int, int]) -> Floats:
    """Rows from the six columns. An impossible one is added if none shows the last state and action."""
    table = np.stack(np.broadcast_arrays(*columns), axis=1, dtype=float)
    last_state, last_action = shape[0] - 1, shape[1] - 1
    if (table[:, [0, 2]] == last_state).any() and (table[:, 1] == last_action).any():
        return table
    return np.vstack([table, [last_state, last_action, last_state, 0, 0, 0]])


def read_rewards(rewards: Any, n_states: int, n_actions: int) -> Floats:
    """[s, a, s′], as a view that repeats the given table along the axes that it lacks."""
    table = read_table(rewards, "rewards")
    full = (n_states, n_actions, n_states)
    require_entries(table, table < np.inf, "rewards", "it must be finite, or -inf for an unavailable action")
    if n_actions == 1 and table.shape == (n_states, n_states):
        table = table[:, None]
    if table.ndim == 0 or table.shape != full[: table.ndim]:
        raise shape_error("rewards", table.shape, f"[s], [s][a] or [s][a][s'] with sizes {list(full)}")
    return np.broadcast_to(table.reshape(table.shape + (1,) * (3 - table.ndim)), full)


def count_entries(table: Any) -> int:
    return table.nnz if is_sparse(table) else int(np.count_nonzero(table))


def _read_dynamics(keys: Mapping[str, Any]) -> tuple[str, Floats]:
    if "outcomes" in keys:
        for other in ("transitions", "rewards"):
            if other in keys:
                raise InputError(f"Give outcomes or {other}, not both: outcomes hold the {other} too.")
        return "outcomes", _read_outcomes(keys["outcomes"])
    if "transitions" not in keys:
        raise InputError("The problem needs transitions and rewards, or outcomes.")
    if "rewards" not in keys:
        raise InputError("rewards is missing; transitions need it.")
    return "transitions", _read_transitions(keys["transitions"], keys["rewards"])


def _read_outcomes(rows: Any) -> Floats:
    if is_list(rows):
        require_mdp_size(0, 0, len(rows))
    table = read_table(rows, "outcomes", flag_column=5)
    if table.ndim != 2 or table.shape[1] != 6 or not table.size:
        raise shape_error("outcomes", table.shape, f"rows of {OUTCOME_ROW}")
    indices, flags = table[:, :3], table[:, 5]
    whole = (indices >= 0) & (indices < np.inf) & (indices == np.floor(indices))
    require_entries(indices, whole, "outcomes", "states and actions are whole numbers from 0")
    if (wrong := (flags != 0) & (flags != 1)).any():
        row = wrong.argmax()
        raise InputError(f"outcomes[{row}][5] is {flags[row]:g}, but terminated is true or false.")
    return table


def _read_transitions(transitions: Any, rewards: Any) -> Floats:
    if is_list(transitions) and any(map(is_sparse, transitions)):
        raise InputError("transitions is a list of sparse matrices. For one to an action, use from_sparse.")
    table: Any = transitions if is_sparse(transitions) else read_table(transitions, "transitions")
    if table.ndim not in (2, 3) or table.shape[0] != table.shape[-1] or 0 in table.shape:
        raise shape_error("transitions", table.shape, "[s][a][s'], or [s][s'] where there is one action")
    shape = table.shape[0], table.shape[1] if table.ndim == 3 else 1
    require_mdp_size(*shape, count_entries(table))
    if is_sparse(table):
        table = table.tocoo()
        entries, probability = table.coords, table.data
    else:
        entries = np.nonzero(table)
        probability = table[entries]
    state, action, next_state = entries if table.ndim == 3 else (entries[0], 0, entries[1])
    reward = read_rewards(rewards, *shape)[state, action, next_state]
    probability = read_table(probability, "transitions")
    return outcome_table(state, action, next_state, probability, reward, False, shape=shape)


def _read_gamma(keys: Mapping[str, Any]) -> float:
    if "gamma" not in keys:
        raise InputError("gamma is missing: give a discount factor from 0 to 1.")
    gamma = read_number(keys["gamma"], "gamma")
    if not 0 <= gamma <= 1:
        raise InputError(f"gamma is {gamma!r}, but must be from 0 to 1.")
    return gamma


def _read_start(start: Any, n_states: int, labels: tuple[str, ...] | None, changes: list[str]) -> Floats:
    if isinstance(start, str) or (table := read_table(start, "start")).ndim == 0:
        return (np.arange(n_states) == _read_state(start, "start", n_states, labels)).astype(float)
    if table.shape != (n_states,):
        raise shape_error("start", table.shape, f"a state, or a distribution over the {n_states} states")
    return normalised(table, np.zeros(n_states, dtype=int), np.array([True]), "start", lambda _: "", changes)


def _read_terminal(value: Any, n_states: int, labels: tuple[str, ...] | None) -> Bools:
    listed = value if is_list(value) else [value]
    states = [_read_state(state, f"terminal[{k}]", n_states, labels) for k, state in enumerate(listed)]
    return np.isin(np.arange(n_states), states)


def _read_state(value: Any, key: str, n_states: int, labels: tuple[str, ...] | None) -> int:
    """A state by its number or its name."""
    if isinstance(value, str) and labels:
        if value not in labels:
            raise InputError(f"{key} is {quoted(value)}, which is not among the names in states.")
        return labels.index(value)
    number = read_number(value, key)
    if not (number.is_integer() and 0 <= number < n_states):
        raise InputError(f"{key} is {number:g}, but the states are 0 to {n_states - 1}.")
    return int(number)


def _read_labels(keys: Mapping[str, Any], key: str, count: int) -> tuple[str, ...] | None:
    if key not in keys:
        return None
    labels = read_texts(keys[key], key)
    if len(labels) != count:
        raise InputError(f"{key} is a list of length {len(labels)}, but the number of {key} is {count}.")
    if len(set(labels)) < count:
        repeated = next(label for label in labels if labels.count(label) > 1)
        raise InputError(f"{key} has the name {quoted(repeated)} more than once.")
    return labels


def _require_moderate_rewards(mdp: MDP) -> None:
    moderate = np.abs(mdp.reward) <= MAX_MAGNITUDE
    if not moderate.all():
        o = moderate.argmin()
        raise InputError(
            f"The reward of {mdp.name_pair(mdp.state[o], mdp.action[o])} is {mdp.reward[o]:g}, but must be a "
            f"number of size at most {MAX_MAGNITUDE:g}, or -inf for an unavailable action."
        )
