"""The MDP that a problem's keys describe, from any form of its dynamics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_MAGNITUDE, require_mdp_size
from algorithms.mdp.problem import MDP
from algorithms.sources.episodes import read_terminal, with_start, with_terminal_states
from algorithms.sources.frames import ACTION_FIRST, without_frames
from algorithms.sources.names import Names
from algorithms.sources.values import (
    SUM_TOLERANCE,
    as_vector,
    is_list,
    is_numeric_array,
    is_sparse,
    normalised,
    read_number,
    read_table,
    require_entries,
    shape_error,
    without_rounding,
)


@dataclass(frozen=True)
class Outcomes:
    """Rows that a program made, whose states and actions are positions whatever their names are.

    `pair_rewards` is [s, a], if the rewards in the rows were given as [s] or [s][a].
    """

    rows: Any
    pair_rewards: Floats | None = None


def read_mdp(keys: Mapping[str, Any], changes: list[str]) -> MDP:
    """Appends to `changes` a sentence for each thing done to the dynamics that the MDP does not show."""
    states, actions = Names.read(keys, "states"), Names.read(keys, "actions")
    key, dynamics = _read_dynamics(keys)
    outcomes = dynamics.rows
    require_mdp_size(0, 0, len(outcomes) - 1)  # the last row may only mark the size
    outcomes[:, 3] = without_rounding(outcomes[:, 3], key, changes)
    n_states, n_actions = int(outcomes[:, [0, 2]].max()) + 1, int(outcomes[:, 1].max()) + 1
    require_mdp_size(n_states, n_actions)
    states.require_count(n_states)
    actions.require_count(n_actions)
    pair = (outcomes[:, 0] * n_actions + outcomes[:, 1]).astype(np.int64)

    terminal = read_terminal(keys.get("terminal", ()), states, n_states)
    possible, leaves_terminal = outcomes[:, 3] != 0, terminal[pair // n_actions]
    possible &= ~np.isin(pair, pair[possible & (outcomes[:, 4] == -np.inf)])
    kept = np.flatnonzero(possible & ~leaves_terminal)
    if not kept.size:
        raise InputError(f"{key} leaves no action available in any state.")
    kept = kept[np.argsort(pair[kept], kind="stable")]
    mdp = MDP(
        n_states=n_states,
        n_actions=n_actions,
        gamma=_read_gamma(keys),
        start=np.zeros(n_states),  # read last, since it depends on the rest
        state=outcomes[kept, 0].astype(np.int64),
        action=outcomes[kept, 1].astype(np.int64),
        next_state=outcomes[kept, 2].astype(np.int64),
        probability=outcomes[kept, 3],
        reward=outcomes[kept, 4],
        terminated=outcomes[kept, 5] == 1,
        state_labels=states.labels,
        action_labels=actions.labels,
        numbered=tuple(names.key for names in (states, actions) if names.numbered),
        pair_rewards=dynamics.pair_rewards,
        changes=(*states.changes, *actions.changes),
        tuples={
            names.key: names.as_written
            for names in (states, actions)
            if any(isinstance(name, tuple) for name in names.as_written)
        },
    )

    def name_row(row: int) -> str:
        return f" ({mdp.name_pair(*divmod(row, n_actions))})"

    try:
        probability = normalised(mdp.probability, pair[kept], mdp.available.ravel(), key, name_row, changes)
    except InputError as error:
        raise InputError(f"{error} {_layout_advice(outcomes, n_states, n_actions)}".strip()) from None
    mdp = replace(mdp, probability=probability)
    own = outcomes[leaves_terminal & (possible | (outcomes[:, 3] == 0))]
    mdp = with_terminal_states(mdp, terminal, own, keys.get("terminal_reward"))
    if not (moderate := np.abs(mdp.reward) <= MAX_MAGNITUDE).all():
        o = moderate.argmin()
        raise InputError(
            f"The reward of {mdp.name_pair(mdp.state[o], mdp.action[o])} is {mdp.reward[o]:g}, but must be a "
            f"number of size at most {MAX_MAGNITUDE:g}, or -inf for an unavailable action."
        )
    return with_start(mdp, keys.get("start"), states, changes)


def outcome_table(*columns: Any, shape: tuple[int, int]) -> Floats:
    """Rows from the six columns. An impossible one is added if none shows the last state and action."""
    table = np.stack(np.broadcast_arrays(*columns), axis=1, dtype=float)
    last_state, last_action = shape[0] - 1, shape[1] - 1
    if (table[:, [0, 2]] == last_state).any() and (table[:, 1] == last_action).any():
        return table
    return np.vstack([table, [last_state, last_action, last_state, 0, 0, 0]])


def _read_rewards(rewards: Any, n_states: int, n_actions: int) -> tuple[Floats, Floats | None]:
    """[s, a, s′], as a view that repeats the table along the axes it lacks; and [s, a], if it lacks s′."""
    table = read_table(rewards, "rewards")
    if table.shape != (n_states, n_actions) and table.size == n_states:
        table = read_table(as_vector(rewards), "rewards")
    full = (n_states, n_actions, n_states)
    require_entries(table, table < np.inf, "rewards", "it must be finite, or -inf for an unavailable action")
    if n_actions == 1 and n_states > 1 and table.shape == (n_states, n_states):
        table = table[:, None]
    if table.ndim == 0 or table.shape != full[: table.ndim]:
        action_first = table.ndim > 1 and table.shape == (n_actions, n_states, n_states)[: table.ndim]
        advice = "Its first axis seems to be the action: swap the first two." if action_first else ""
        wanted = f"[s], [s][a] or [s][a][s'] with sizes {list(full)}"
        raise shape_error("rewards", table.shape, wanted, advice)
    by_transition = np.broadcast_to(table.reshape(table.shape + (1,) * (3 - table.ndim)), full)
    return by_transition, by_transition[:, :, 0].copy() if table.ndim < 3 else None


def _other_layout(shape: tuple[int, ...]) -> str:
    """The converter that takes transitions of this shape, as a sentence."""
    if len(shape) == 2 and shape[1] in (5, 6):
        return "For rows of outcomes, use from_outcomes or the key outcomes; for a log, from_samples."
    if len(shape) != 3 or len(set(shape)) != 2:
        return ""
    if shape[1] == shape[2]:
        return "This looks like pymdptoolbox's [a][s][s']: use from_mdptoolbox, or swap the first two axes."
    if shape[0] == shape[2]:
        return "This looks like [s][a][s']: use from_arrays."
    return "This looks like MATLAB's [s][s'][a]: swap the last two axes, and use from_arrays."


def _layout_advice(outcomes: Floats, n_states: int, n_actions: int) -> str:
    """For probabilities that do not sum to 1 over the next states, but do over another axis."""
    state, action, next_state = outcomes[:, :3].T.astype(np.int64)

    def sum_to_one(row: Any) -> bool:
        sums = np.bincount(np.unique(row, return_inverse=True)[1], outcomes[:, 3])
        return bool((np.abs(sums - 1) <= SUM_TOLERANCE).all())

    if n_states > 1 and sum_to_one(next_state * n_actions + action):
        return "They do sum to 1 over the states left, so the state and the next state seem to be swapped."
    if n_states == n_actions > 1 and sum_to_one(state * n_states + next_state):
        return "They do sum to 1 over the actions, so the action and the next state seem to be swapped."
    return ""


def _read_dynamics(keys: Mapping[str, Any]) -> tuple[str, Outcomes]:
    if "outcomes" in keys:
        for other in ("transitions", "rewards"):
            if other in keys:
                raise InputError(f"Give outcomes or {other}, not both: outcomes hold the {other} too.")
        return "outcomes", keys["outcomes"]
    if "transitions" not in keys:
        raise InputError("The problem needs transitions and rewards, or outcomes.")
    if "rewards" not in keys:
        raise InputError("rewards is missing; transitions need it.")
    return "transitions", _read_transitions(keys["transitions"], keys["rewards"])


def _read_transitions(transitions: Any, rewards: Any) -> Outcomes:
    if is_list(transitions) and any(map(is_sparse, transitions)):
        raise InputError("transitions is a list of sparse matrices. For one to an action, use from_sparse.")
    if isinstance(transitions, Mapping):
        raise InputError("transitions is a dictionary. For a table P[s][a], use from_outcomes or outcomes.")
    table: Any = transitions if is_sparse(transitions) else read_table(transitions, "transitions")
    if table.ndim not in (2, 3) or table.shape[0] != table.shape[-1] or 0 in table.shape:
        wanted = "[s][a][s'], or [s][s'] where there is one action"
        raise shape_error("transitions", table.shape, wanted, _other_layout(table.shape))
    shape = table.shape[0], table.shape[1] if table.ndim == 3 else 1
    require_mdp_size(*shape, table.nnz if is_sparse(table) else int(np.count_nonzero(table)))
    entries = (table := table.tocoo()).coords if is_sparse(table) else np.nonzero(table)
    probability = read_table(table.data if is_sparse(table) else table[entries], "transitions")
    state, action, next_state = entries if table.ndim == 3 else (entries[0], 0, entries[1])
    full = (*shape, shape[0])
    if is_sparse(rewards) and full in (rewards.shape, (rewards.shape[0], 1, *rewards.shape[1:])):
        by_pair, pair_rewards = rewards.reshape(-1, shape[0]).tocsr(), None
        reward = np.asarray(by_pair[state * shape[1] + action, next_state]).ravel()
    else:
        by_transition, pair_rewards = _read_rewards(rewards, *shape)
        reward = by_transition[state, action, next_state]
    rows = outcome_table(state, action, next_state, probability, reward, False, shape=shape)
    return Outcomes(rows, pair_rewards)


def _read_gamma(keys: Mapping[str, Any]) -> float:
    if "gamma" not in keys:
        raise InputError("gamma is missing: give a discount factor from 0 to 1, such as --gamma 0.9.")
    gamma = read_number(keys["gamma"], "gamma")
    if not 0 <= gamma <= 1:
        raise InputError(f"gamma is {gamma!r}, but must be from 0 to 1.")
    return gamma


def matrix_keys(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The keys with sparse arrays [s][a][s′] in place of one matrix for each action."""
    from scipy.sparse import csr_array, hstack

    keys = without_frames(settings, ACTION_FIRST)
    matrices: Any = [given] if is_sparse(given := keys.get("transitions")) else given
    if not _is_matrix_list(matrices):
        raise InputError("transitions must list one [s][s'] matrix for each action. Or else use from_arrays.")
    moves = [csr_array(matrix, dtype=float) for matrix in _square_matrices(matrices, "transitions")]
    n_actions, n = len(moves), moves[0].shape[0]
    tables = {"transitions": moves}
    if _is_matrix_list(keys.get("rewards")):
        rewards = _square_matrices(keys["rewards"], "rewards")
        if (found := (len(rewards), *rewards[0].shape)) != (n_actions, n, n):
            raise shape_error("rewards", found, f"[a][s][s'] with sizes {[n_actions, n, n]}")
        tables["rewards"] = [(p != 0).multiply(r) for p, r in zip(moves, rewards, strict=True)]
    return keys | {key: hstack(table).tocoo().reshape(n, n_actions, n) for key, table in tables.items()}


def rewards_by_state(R: Any, P: Any) -> Any:
    """A solver keeps P and R as tuples, and R has one numpy vector for each action. That becomes [s][a]."""
    if not (isinstance(R, tuple | list) and _is_matrix_list(P) and len(R) == len(P)):
        return R
    n_states = P[0].shape[0] if is_sparse(P[0]) else len(P[0])
    # The vectors are rows of np.matrix where the solver was given those.
    if not all(is_numeric_array(vector) and vector.shape in ((n_states,), (1, n_states)) for vector in R):
        return R
    table = np.stack([np.asarray(vector).ravel() for vector in R], axis=1)
    tuples = isinstance(P, tuple) + isinstance(R, tuple)
    if tuples == 2 or n_states != len(P) or np.array_equal(table, table.T):
        return table
    if tuples:
        raise InputError(
            "R could hold one vector for each action, as a solver's does, or one for each state. Pass the "
            "solver's own P and R together, or R as an array of shape (S, A)."
        )
    return R


def _is_matrix_list(value: Any) -> bool:
    if not (is_list(value) and len(value)) or isinstance(value, np.matrix):  # whose rows are matrices too
        return False
    if hasattr(first := value[0], "ndim") and not isinstance(first, np.ndarray):
        return first.ndim == 2
    return is_list(first) and len(first) > 0 and is_list(first[0])


def _square_matrices(matrices: Any, key: str) -> list[Any]:
    require_mdp_size(0, len(matrices))
    read: list[Any] = []
    for action, given in enumerate(matrices):
        matrix: Any = given if is_sparse(given) else read_table(given, f"{key}[{action}]")
        size = read[0].shape[0] if read else max(matrix.shape, default=0)
        if matrix.shape != (size, size) or size == 0:
            advice = _other_layout((len(matrices), *matrix.shape)) if matrix.ndim == 2 and not read else ""
            raise shape_error(f"{key}[{action}]", matrix.shape, f"[s][s'] with sizes {[size, size]}", advice)
        require_mdp_size(size, 0)
        read.append(matrix)
    return read
