"""Problems from arrays, in this package's layouts and in other toolboxes'."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.limits import require_mdp_size
from algorithms.mdp.problem import Problem
from algorithms.sources.dynamics import Outcomes, count_entries, outcome_table
from algorithms.sources.keys import from_keys, settings_among, spelled_as_in_files
from algorithms.sources.matrices import entries_at, from_matrices, rewards_by_state
from algorithms.sources.values import quoted


@spelled_as_in_files
def from_arrays(
    transitions: Any,
    rewards: Any,
    *,
    gamma: float | str,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    theta0: Any = None,
    w0: Any = None,
    states: Any = None,
    actions: Any = None,
    name: str | None = None,
    changes: Sequence[str] | None = None,
) -> Problem:
    """Make a problem from arrays whose first axis is the state.

    Any table may be nested lists, a numpy array, or a pandas object, which is aligned by its labels.

    Parameters
    ----------
    transitions : array_like or sparse array
        Probabilities [s][a][s′], or [s][s′] where there is one action.
    rewards : array_like
        [s], [s][a] or [s][a][s′]; with one action, also [s][s′]. −inf marks an action as unavailable.
    gamma : float or str
        The discount factor, from 0 to 1.
    start : state, array_like or {"uniform", "stationary"}, optional
        A state, a distribution over the states, or a word. By default, the first state.
    terminal : list of states, optional
        The states on entering which an episode ends, or a mask of booleans.
    terminal_reward : {"once", "forever", "ignored"}, optional
        What a terminal state's own reward means. Needed where that is [s] or [s][a], and not zero.
    behaviour : str or array_like, optional
        "uniform" (the default), "greedy:EPS", probabilities [s][a], or a solver or its policy. One action
        for each state may be a list, a dictionary or a function.
    target : str or array_like, optional
        The same, or "behaviour" (the default).
    features : str or array_like, optional
        "tabular" (the default), "random:D,SEED", [s][d] or [s][a][d]; or a dictionary or a function that
        gives a state's features from its name. A function of two arguments is given the action too.
    theta0, w0 : array_like, optional
        The starting iterates, with one number for each feature. By default, zeros.
    states, actions : list, optional
        A distinct name for each. Where the names are numbers, numbers in the other keys mean those names.
    name : str, optional
        A label for output.
    changes : list of str, optional
        Sentences for results to repeat.

    Returns
    -------
    Problem
        The checked problem. Its `changes` say what reading did to it.

    Examples
    --------
    >>> problem = from_arrays([[0.5, 0.5], [0, 1]], [1, 2], gamma=0.5, terminal=[1], terminal_reward="once")
    >>> problem.mdp.reward.tolist()
    [1.0, 2.0]
    """
    return from_keys(settings_among(locals()))


@spelled_as_in_files
def from_sparse(
    transitions: Any,
    rewards: Any,
    *,
    gamma: float | str,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    theta0: Any = None,
    w0: Any = None,
    states: Any = None,
    actions: Any = None,
    name: str | None = None,
    changes: Sequence[str] | None = None,
) -> Problem:
    """Make a problem from one matrix for each action. Any matrix may be sparse, dense or a DataFrame.

    Parameters
    ----------
    transitions : list of matrices
        One [s][s′] matrix for each action, or a single sparse matrix where there is one action.
    rewards : array_like or list of matrices
        [s], [s][a], or matrices like the transitions.
    gamma : float or str
        The discount factor, from 0 to 1.
    start, terminal, terminal_reward, behaviour, target, features, theta0, w0, states, actions, name, changes
        The problem file's other keys, as in `from_arrays`.

    Returns
    -------
    Problem
        The checked problem. Its `changes` say what reading did to it.

    Examples
    --------
    >>> from scipy import sparse
    >>> stay, switch = sparse.eye_array(2), sparse.csr_array([[0, 1], [1, 0]])
    >>> from_sparse([stay, switch], [0, 1], gamma=0.9).mdp.next_state.tolist()
    [0, 1, 1, 0]
    """
    return from_matrices(settings_among(locals()))


@spelled_as_in_files
def from_mdptoolbox(
    P: Any,
    R: Any,
    *,
    gamma: float | str,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    theta0: Any = None,
    w0: Any = None,
    states: Any = None,
    actions: Any = None,
    name: str | None = None,
    changes: Sequence[str] | None = None,
) -> Problem:
    """Make a problem from pymdptoolbox's arrays, whose first axis is the action.

    Parameters
    ----------
    P : array_like or list of matrices
        (A, S, S), dense or sparse, or a solver's own `P`.
    R : array_like or list of matrices
        (S,), (S, A) or (A, S, S), or a solver's own `R`.
    gamma : float or str
        The discount factor, from 0 to 1.
    start, terminal, terminal_reward, behaviour, target, features, theta0, w0, states, actions, name, changes
        The problem file's other keys, as in `from_arrays`.

    Returns
    -------
    Problem
        The checked problem. Its `changes` say what reading did to it.

    Examples
    --------
    >>> stay, switch = [[1, 0], [0, 1]], [[0, 1], [1, 0]]
    >>> from_mdptoolbox([stay, switch], [[0, 1], [2, 3]], gamma=0.9).mdp.reward.tolist()
    [0.0, 1.0, 2.0, 3.0]
    """
    return from_matrices({**settings_among(locals()), "transitions": P, "rewards": rewards_by_state(R, P)})


@spelled_as_in_files
def from_quantecon(
    model: Any,
    *,
    gamma: float | str | None = None,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    theta0: Any = None,
    w0: Any = None,
    states: Any = None,
    actions: Any = None,
    name: str | None = None,
    changes: Sequence[str] | None = None,
) -> Problem:
    """Make a problem from one of QuantEcon's dynamic programs.

    Parameters
    ----------
    model : quantecon.markov.DiscreteDP
        In its product form, or its form of state-action pairs.
    gamma : float or str, optional
        The discount factor. By default, the model's `beta`.
    start, terminal, terminal_reward, behaviour, target, features, theta0, w0, states, actions, name, changes
        The problem file's other keys, as in `from_arrays`.

    Returns
    -------
    Problem
        The checked problem. Its `changes` say what reading did to it.

    Examples
    --------
    >>> from quantecon.markov import DiscreteDP
    >>> from_quantecon(DiscreteDP([[1.0, 2.0]], [[[1.0], [1.0]]], 0.9)).mdp.gamma
    0.9
    """
    settings = settings_among(locals())
    if not all(hasattr(model, name) for name in ("R", "Q", "beta", "s_indices", "a_indices")):
        raise InputError(f"from_quantecon needs a DiscreteDP, not {quoted(model)}.")
    if model.s_indices is None:
        return from_keys({"transitions": model.Q, "rewards": model.R, "gamma": model.beta}, **settings)
    shape = model.Q.shape[1], int(model.a_indices.max()) + 1
    require_mdp_size(*shape, count_entries(model.Q))
    pair, next_state = model.Q.nonzero()
    columns = (
        model.s_indices[pair],
        model.a_indices[pair],
        next_state,
        entries_at(model.Q, pair, next_state),
    )
    pair_rewards = np.full(shape, -np.inf)
    pair_rewards[model.s_indices, model.a_indices] = model.R
    outcomes = Outcomes(outcome_table(*columns, model.R[pair], False, shape=shape), pair_rewards)
    return from_keys({"outcomes": outcomes, "gamma": model.beta}, **settings)
