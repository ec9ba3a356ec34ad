"""Dynamics as one matrix for each action, which is how scipy users and pymdptoolbox hold them."""

from typing import Any

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import require_mdp_size
from algorithms.mdp.problem import Problem
from algorithms.sources.dynamics import Outcomes, count_entries, other_layout, outcome_table, read_rewards
from algorithms.sources.frames import ACTION_FIRST, is_frame, without_frames
from algorithms.sources.keys import Keys, from_keys
from algorithms.sources.values import is_list, is_numeric_array, is_sparse, read_table, shape_error


def from_matrices(settings: Keys) -> Problem:
    keys = without_frames(settings, ACTION_FIRST)
    transitions, rewards, pair_rewards = keys.pop("transitions", None), keys.pop("rewards", None), None
    matrices = [transitions] if is_sparse(transitions) else transitions
    if not _is_matrix_list(matrices):
        raise InputError(
            "transitions must be a list with one [s][s'] matrix for each action."
            " For a single [s][s'] array, use from_arrays."
        )
    require_mdp_size(0, len(matrices))
    matrices = _square_matrices(matrices, "transitions")
    shape = n_states, n_actions = matrices[0].shape[0], len(matrices)
    require_mdp_size(*shape, sum(map(count_entries, matrices)))

    if is_sparse(rewards) and n_actions == 1 and rewards.shape == matrices[0].shape:
        rewards = [rewards]
    if _is_matrix_list(rewards):
        by_action = _square_matrices(rewards, "rewards")
        if (found := (len(by_action), *by_action[0].shape)) != (n_actions, n_states, n_states):
            raise shape_error("rewards", found, f"[a][s][s'] with sizes {[n_actions, n_states, n_states]}")
    else:
        by_transition, pair_rewards = read_rewards(rewards, *shape)
        by_action = list(by_transition.transpose(1, 0, 2))

    blocks = []
    for action, (matrix, reward) in enumerate(zip(matrices, by_action, strict=True)):
        state, next_state = matrix.nonzero()
        columns = (entries_at(matrix, state, next_state), entries_at(reward, state, next_state))
        blocks.append(outcome_table(state, action, next_state, *columns, False, shape=shape))
    return from_keys({**keys, "outcomes": Outcomes(np.concatenate(blocks), pair_rewards)})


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
    if not (is_list(value) and len(value)):
        return False
    if isinstance(value, np.matrix):  # whose rows are matrices too
        return False
    first = value[0]
    if is_sparse(first) or is_frame(first):
        return first.ndim == 2
    if isinstance(first, np.matrix):
        return True
    return is_list(first) and len(first) > 0 and is_list(first[0])


def _square_matrices(matrices: Any, key: str) -> list[Any]:
    read: list[Any] = []
    for action, given in enumerate(matrices):
        matrix: Any = given if is_sparse(given) else read_table(given, f"{key}[{action}]")
        size = read[0].shape[0] if read else max(matrix.shape, default=0)
        if matrix.shape != (size, size) or size == 0:
            advice = other_layout((len(matrices), *matrix.shape)) if matrix.ndim == 2 and not read else ""
            raise shape_error(f"{key}[{action}]", matrix.shape, f"[s][s'] with sizes {[size, size]}", advice)
        require_mdp_size(size, 0)
        read.append(matrix.tocoo(copy=True).tocsr() if is_sparse(matrix) else matrix)  # sums duplicates
    return read


def entries_at(matrix: Any, rows: Ints, columns: Ints) -> Floats:
    return read_table(matrix[rows, columns], "the matrix").ravel()
