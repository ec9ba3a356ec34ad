"""Problems from arrays, tables and environments, in this package's layouts and in other toolboxes'."""

from typing import Any, Unpack

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.options import listing_options
from algorithms.mdp.problem import Problem
from algorithms.sources.dynamics import matrix_keys, rewards_by_state
from algorithms.sources.gym import environment_keys
from algorithms.sources.keys import ProblemKeys, from_keys, standard_keys
from algorithms.sources.rows import read_samples
from algorithms.sources.values import quoted


@listing_options
def from_arrays(transitions: Any, rewards: Any, **options: Unpack[ProblemKeys]) -> Problem:
    """Make a problem from arrays whose first axis is the state.

    Any table may be nested lists, a numpy array, or a DataFrame or Series, which is aligned by its labels.

    Parameters
    ----------
    transitions : array_like or sparse array
        Probabilities [s][a][s′], or [s][s′] where there is one action.
    rewards : array_like
        [s], [s][a] or [s][a][s′]; with one action, also [s][s′]. −inf marks an action as unavailable.

    Returns
    -------
    Problem
        The checked problem, as from every converter. Its `changes` say what reading did to it.

    Examples
    --------
    >>> problem = from_arrays([[0.5, 0.5], [0, 1]], [1, 2], gamma=0.5, terminal=[1], terminal_reward="once")
    >>> problem.mdp.reward.tolist()
    [1.0, 2.0]
    """
    return from_keys(standard_keys({"transitions": transitions, "rewards": rewards}, options))


@listing_options
def from_sparse(transitions: Any, rewards: Any, **options: Unpack[ProblemKeys]) -> Problem:
    """Make a problem from one matrix for each action. Any matrix may be sparse, dense or a DataFrame.

    Parameters
    ----------
    transitions : list of matrices
        One [s][s′] matrix for each action, or a single sparse matrix where there is one action.
    rewards : array_like or list of matrices
        [s], [s][a], or matrices like the transitions.

    Examples
    --------
    >>> from scipy import sparse
    >>> stay, switch = sparse.eye_array(2), sparse.csr_array([[0, 1], [1, 0]])
    >>> from_sparse([stay, switch], [0, 1], gamma=0.9).mdp.next_state.tolist()
    [0, 1, 1, 0]
    """
    return from_keys(matrix_keys(standard_keys({"transitions": transitions, "rewards": rewards}, options)))


@listing_options
def from_mdptoolbox(P: Any, R: Any, **options: Unpack[ProblemKeys]) -> Problem:
    """Make a problem from pymdptoolbox's arrays, whose first axis is the action.

    Parameters
    ----------
    P : array_like or list of matrices
        (A, S, S), dense or sparse, or a solver's own `P`.
    R : array_like or list of matrices
        (S,), (S, A) or (A, S, S), or a solver's own `R`.

    Examples
    --------
    >>> stay, switch = [[1, 0], [0, 1]], [[0, 1], [1, 0]]
    >>> from_mdptoolbox([stay, switch], [[0, 1], [2, 3]], gamma=0.9).mdp.reward.tolist()
    [0.0, 1.0, 2.0, 3.0]
    """
    return from_sparse(P, rewards_by_state(R, P), **options)


@listing_options
def from_quantecon(model: Any, **options: Unpack[ProblemKeys]) -> Problem:
    """Make a problem from one of QuantEcon's dynamic programs.

    Parameters
    ----------
    model : quantecon.markov.DiscreteDP
        In its product form, or its form of state-action pairs. Its `beta` is the default gamma.

    Examples
    --------
    >>> from quantecon.markov import DiscreteDP
    >>> from_quantecon(DiscreteDP([[1.0, 2.0]], [[[1.0], [1.0]]], 0.9)).mdp.gamma
    0.9
    """
    if not all(hasattr(model, name) for name in ("R", "Q", "beta", "s_indices", "a_indices")):
        raise InputError(f"from_quantecon needs a DiscreteDP, not {quoted(model)}.")
    transitions, rewards = model.Q, model.R
    if model.s_indices is not None:  # a row for each available pair of state and action
        from scipy.sparse import coo_array

        pairs, rows = (model.s_indices, model.a_indices), coo_array(model.Q)
        shape = rows.shape[1], int(model.a_indices.max()) + 1
        entries = *(index[rows.row] for index in pairs), rows.col
        transitions, rewards = coo_array((rows.data, entries), (*shape, shape[0])), np.full(shape, -np.inf)
        rewards[pairs] = model.R
    return from_keys({"transitions": transitions, "rewards": rewards, "gamma": model.beta}, **options)


@listing_options
def from_outcomes(outcomes: Any, **options: Unpack[ProblemKeys]) -> Problem:
    """Make a problem from a table with one row for each thing that can follow an action.

    Parameters
    ----------
    outcomes : array_like, DataFrame or dict
        Rows of [state, action, next_state, probability, reward, terminated], with or without the last; a
        DataFrame of these columns; or a table P[s][a] of (probability, next state, reward, terminated).

    Examples
    --------
    >>> problem = from_outcomes([[0, 0, 0, 0.5, 1, False], [0, 0, 0, 0.5, 3, True]], gamma=1)
    >>> problem.mdp.terminated.tolist()
    [False, True]
    """
    return from_keys(standard_keys({"outcomes": outcomes}, options))


@listing_options
def from_samples(samples: Any, **options: Unpack[ProblemKeys]) -> Problem:
    """Make the empirical MDP of a log. The behaviour and the start are estimated too, unless they are given.

    Parameters
    ----------
    samples : iterable of rows, array_like, DataFrame or dict of columns
        Rows of (state, action, reward, next_state, terminated), with or without the last, in the order in
        which they happened. Named columns may be in any order, and include `truncated` and `episode`.

    Returns
    -------
    Problem
        The estimate. Its `changes` say so, and name the pairs of state and action that were rarely seen.

    Examples
    --------
    >>> log = [("on", "wait", 1, "on", False)] * 3 + [("on", "wait", 0, "off", True)]
    >>> from_samples(log, gamma=1).mdp.probability.tolist()
    [0.25, 0.75]
    """
    return from_keys(standard_keys({"outcomes": read_samples(samples)}, options))


@listing_options
def from_gymnasium(environment: Any, **options: Unpack[ProblemKeys]) -> Problem:
    """Make a problem from a gymnasium environment that has a table P.

    A wrapper is applied, known to leave the MDP alone, or refused. The start is the environment's
    `initial_state_distrib` or `isd`, gamma is 0.99 and the target is "greedy:0.1", unless they are given.

    Parameters
    ----------
    environment : gymnasium.Env, str or dict
        An environment, wrapped or not, its id, any other object with a table `P`, or the table itself.

    Examples
    --------
    >>> from_gymnasium("FrozenLake-v1", gamma=0.9).mdp.n_states
    16
    """
    given = standard_keys(options)
    return from_keys(environment_keys(environment, given.get("start")), **given)
