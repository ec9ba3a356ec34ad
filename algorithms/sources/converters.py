"""Problems from arrays, in this package's layouts and in other toolboxes'.

`settings` are the problem file's other keys, such as start, target, features and name.
"""

from typing import Any

import numpy as np

from algorithms.arrays import Floats, Ints
from algorithms.errors import InputError
from algorithms.limits import require_mdp_size
from algorithms.problem import Problem
from algorithms.sources.dynamics import count_entries, outcome_table, read_rewards
from algorithms.sources.keys import from_keys
from algorithms.sources.values import is_list, is_sparse, quoted, read_table, shape_error


def from_arrays(transitions: Any, rewards: Any, *, gamma: float | str, **settings: Any) -> Problem:
    """State first: transitions [s][a][s′] or [s][s′], dense or sparse; rewards [s], [s][a] or [s][a][s′]."""
    return from_keys({"transitions": transitions, "rewards": rewards}, gamma=gamma, **settings)


def from_outcomes(outcomes: Any, *, gamma: float | str, **settings: Any) -> Problem:
    """Rows of [state, action, next state, probability, reward, terminated]."""
    return from_keys({"outcomes": outcomes}, gamma=gamma, **settings)


def from_sparse(transitions: Any, rewards: Any, *, gamma: float | str, **settings: Any) -> Problem:
    """A list of [s][s′] matrices, one for each action, or a single sparse matrix for one action.

    Rewards are [s], [s][a], or a list of [s][s′] matrices like the transitions. Any matrix may be dense.
    """
    matrices = [transitions] if is_sparse(transitions) else transitions
    if not _is_matrix_list(matrices):
        raise InputError("transitions must be a list with one [s][s'] matrix for each action.")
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
        by_action = list(read_rewards(rewards, *shape).transpose(1, 0, 2))

    blocks = []
    for action, (matrix, reward) in enumerate(zip(matrices, by_action, strict=True)):
        state, next_state = matrix.nonzero()
        columns = (_pick(matrix, state, next_state), _pick(reward, state, next_state))
        blocks.append(outcome_table(state, action, next_state, *columns, False, shape=shape))
    return from_outcomes(np.concatenate(blocks), gamma=gamma, **settings)


def from_mdptoolbox(P: Any, R: Any, *, gamma: float | str, **settings: Any) -> Problem:
    """pymdptoolbox's action-first layout: P is (A, S, S), and R is (S,), (S, A) or (A, S, S)."""
    return from_sparse(P, R, gamma=gamma, **settings)


def from_quantecon(model: Any, **settings: Any) -> Problem:
    """A `quantecon.markov.DiscreteDP`, in its product form or its form of state-action pairs. β is γ."""
    if not all(hasattr(model, name) for name in ("R", "Q", "beta", "s_indices", "a_indices")):
        raise InputError(f"from_quantecon needs a DiscreteDP, not {quoted(model)}.")
    if model.s_indices is None:
        return from_keys({"transitions": model.Q, "rewards": model.R, "gamma": model.beta}, **settings)
    shape = model.Q.shape[1], int(model.a_indices.max()) + 1
    require_mdp_size(*shape, count_entries(model.Q))
    pair, next_state = model.Q.nonzero()
    columns = (model.s_indices[pair], model.a_indices[pair], next_state, _pick(model.Q, pair, next_state))
    outcomes = outcome_table(*columns, model.R[pair], False, shape=shape)
    return from_keys({"outcomes": outcomes, "gamma": model.beta}, **settings)


def _is_matrix_list(value: Any) -> bool:
    if not (is_list(value) and len(value)):
        return False
    first = value[0]
    return first.ndim == 2 if is_sparse(first) else is_list(first) and len(first) > 0 and is_list(first[0])


def _square_matrices(matrices: Any, key: str) -> list[Any]:
    read: list[Any] = []
    for action, given in enumerate(matrices):
        matrix: Any = given if is_sparse(given) else read_table(given, f"{key}[{action}]")
        size = read[0].shape[0] if read else max(matrix.shape, default=0)
        if matrix.shape != (size, size) or size == 0:
            raise shape_error(f"{key}[{action}]", matrix.shape, f"[s][s'] with sizes {[size, size]}")
        require_mdp_size(size, 0)
        read.append(matrix.tocoo(copy=True).tocsr() if is_sparse(matrix) else matrix)  # sums duplicates
    return read


def _pick(matrix: Any, rows: Ints, columns: Ints) -> Floats:
    return read_table(matrix[rows, columns], "the matrix").ravel()
