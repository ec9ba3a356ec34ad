"""Where a problem starts: a state, a distribution, or a word."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.mdp.problem import MDP
from algorithms.sources.names import Names
from algorithms.sources.values import normalised, read_table, shape_error

START_WORDS = ("uniform", "stationary")


def with_start(mdp: MDP, start: Any, states: Names, changes: list[str]) -> MDP:
    mdp = _with_any_start(mdp, start, states, changes)
    # A saved start that has no action is refused only with the chain, so that the file still opens.
    ended = mdp.terminal.states if mdp.terminal else ()
    unusable = ~mdp.available.any(axis=1) if start is None else np.isin(np.arange(mdp.n_states), ended)
    if (wrong := np.flatnonzero(unusable & (mdp.start > 0))).size:
        raise InputError(mdp.why_no_start(wrong, "The default start" if start is None else "start"))
    return mdp


def _with_any_start(mdp: MDP, start: Any, states: Names, changes: list[str]) -> MDP:
    n_states = mdp.n_states
    if isinstance(start, Mapping):
        given = states.by_position(start, "start", n_states)
        start = [given.get(state, 0) for state in range(n_states)]
    if start is None:
        _require_a_way_out(mdp)
        return replace(mdp, start=np.eye(1, n_states)[0])
    word = start.strip().lower() if isinstance(start, str) else None
    # A state's name comes before a word that is spelled the same.
    if word in START_WORDS and {word, start}.isdisjoint(states.labels or ()):
        return _with_word(mdp, word)
    is_name = isinstance(start, str | Enum) or states.is_tuple_name(start)
    if is_name or (table := read_table(start, "start")).ndim == 0:
        advice = 'The words for a start are "uniform" and "stationary".'
        return replace(mdp, start=np.eye(1, n_states, states.position(start, "start", n_states, advice))[0])
    if table.shape != (n_states,):
        wanted = f"a state, or a distribution over the {n_states} states"
        raise shape_error("start", table.shape, wanted, mdp.counting_advice)
    law = normalised(table, np.zeros(n_states, dtype=int), np.array([True]), "start", lambda _: "", changes)
    return replace(mdp, start=law)


def _with_word(mdp: MDP, word: str) -> MDP:
    if word == "stationary" and mdp.terminated.any():
        raise InputError(
            'start = "stationary" is for a continuing problem, but this one has episodes. They restart from '
            'the start, so the stationary law depends on it. Give a state, a distribution or "uniform".'
        )
    # gymnasium writes a terminal state as one that ends the episode when entered, and then idles.
    states, moves = np.arange(mdp.n_states), mdp.state != mdp.next_state
    busy = np.isin(states, mdp.state[moves | ~mdp.terminated | (mdp.reward != 0)])
    ends = np.isin(states, mdp.next_state[moves & mdp.terminated])
    goes_on = np.isin(states, mdp.next_state[~mdp.terminated])
    chosen = mdp.available.any(axis=1) & (busy | goes_on | ~ends)
    changes = mdp.changes
    if word == "uniform" and not chosen.all():
        left_out = mdp.name_states(states[~chosen])
        changes += (f"The uniform start leaves out {left_out}, where an episode is over or cannot go on.",)
    return replace(mdp, start=chosen / chosen.sum(), start_word=word, changes=changes)


def _require_a_way_out(mdp: MDP) -> None:
    """Starting in an absorbing state would answer for that state alone, which nobody means by default."""
    own = mdp.state == 0
    stays = (mdp.next_state == 0) & ~(mdp.terminated & (mdp.reward != 0))
    if own.any() and not own.all() and stays[own].all():
        raise InputError(
            f"The default start, state {mdp.state_name(0)}, is absorbing, so no other state would be "
            'reached. Give start: a state, a distribution over the states, or "uniform".'
        )
