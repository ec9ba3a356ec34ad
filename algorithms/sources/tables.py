"""Problems from tables with a row for each transition: a possible one, or a sampled one."""

from collections.abc import Sequence
from typing import Any

from algorithms.mdp.problem import Problem
from algorithms.sources.keys import from_keys, settings_among, spelled_as_in_files
from algorithms.sources.rows import read_samples


@spelled_as_in_files
def from_outcomes(
    outcomes: Any,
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
    """Make a problem from a table with one row for each thing that can follow an action.

    Parameters
    ----------
    outcomes : array_like, DataFrame or dict
        Rows of [state, action, next_state, probability, reward, terminated], with or without the last; a
        DataFrame of these columns; or a table P[s][a] of (probability, next state, reward, terminated).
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
    >>> problem = from_outcomes([[0, 0, 0, 0.5, 1, False], [0, 0, 0, 0.5, 3, True]], gamma=1)
    >>> problem.mdp.terminated.tolist()
    [False, True]
    """
    return from_keys(settings_among(locals()))


@spelled_as_in_files
def from_samples(
    samples: Any,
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
    """Make the empirical MDP of a log. The behaviour and the start are estimated too, unless they are given.

    Parameters
    ----------
    samples : iterable of rows, array_like, DataFrame or dict of columns
        Rows of (state, action, reward, next_state, terminated), with or without the last, in the order in
        which they happened. Named columns may be in any order, and include `truncated` and `episode`.
    gamma : float or str
        The discount factor, from 0 to 1.
    start, terminal, terminal_reward, behaviour, target, features, theta0, w0, states, actions, name, changes
        The problem file's other keys, as in `from_arrays`.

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
    settings = settings_among(locals())
    return from_keys({"outcomes": read_samples(samples)}, **settings)
