"""Where episodes end and start: terminal states with their own rewards, and the start's law."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.mdp.problem import MDP, Terminal
from algorithms.sources.names import Names
from algorithms.sources.values import (
    ROUNDING,
    is_list,
    is_number,
    normalised,
    read_flag,
    read_table,
    read_text,
    shape_error,
    unknown_word,
)

START_WORDS = ("uniform", "stationary")
MEANINGS = {
    "once": "is paid once: γ times it",
    "forever": "is paid for ever: γ/(1 − γ) times it",
    "ignored": None,
}


def read_terminal(value: Any, states: Names, n_states: int) -> Bools:
    listed = value if is_list(value) and not states.is_tuple_name(value) else [value]
    if is_list(value) and len(value) and all(_is_flag(entry, states) for entry in value):
        if len(value) != n_states:
            raise InputError(f"terminal is a mask of length {len(value)}, but there are {n_states} states.")
        return np.array([read_flag(entry, "terminal") for entry in value])
    if len(listed) == n_states > 2 and all(is_number(entry) and entry in (0, 1) for entry in listed):
        raise InputError(
            "terminal has a 0 or a 1 for each state, but numbers there mean states. For a mask, write true "
            "and false."
        )
    advice = "" if is_list(value) else 'For several states, a list is written as [0, 1] or ["won", "lost"].'
    positions = [states.position(state, f"terminal[{k}]", n_states, advice) for k, state in enumerate(listed)]
    return np.isin(np.arange(n_states), positions)


def with_terminal_states(mdp: MDP, terminal: Bools, own_outcomes: Floats, meaning: Any) -> MDP:
    """End the episodes at the terminal states, whose own outcomes have been kept out of `mdp`."""
    meaning = None if meaning is None else read_text(meaning, "terminal_reward").strip().lower()
    if meaning not in (None, *MEANINGS):
        raise unknown_word("terminal_reward", meaning, MEANINGS)
    own_outcomes = own_outcomes[np.isfinite(own_outcomes).all(axis=1)]
    state, is_possible = own_outcomes[:, 0].astype(np.int64), own_outcomes[:, 3] != 0
    lost = np.setdiff1d(state[own_outcomes[:, 4] != 0], state[is_possible])
    if lost.size and meaning in ("once", "forever") and mdp.pair_rewards is None:
        raise InputError(
            f"The reward of terminal {mdp.name_states(lost)} is on a row whose probability is 0, so it would "
            "never be paid. Give that row the probability 1."
        )
    own_outcomes = _with_missing_rewards(own_outcomes[is_possible], mdp, terminal)
    if meaning and not terminal.any():
        raise InputError("terminal_reward is given, but no state is listed in terminal.")
    if meaning and not own_outcomes.size:
        raise InputError(
            "terminal_reward is given, but no terminal state has a reward of its own. Leave it out: the "
            "reward for entering a terminal state is always paid."
        )
    if not terminal.any():
        return mdp
    values, changes = _values(mdp, own_outcomes[:, 0].astype(np.int64), own_outcomes[:, 4], meaning)
    return replace(
        mdp,
        reward=mdp.reward + mdp.gamma * values[mdp.next_state],
        terminated=mdp.terminated | terminal[mdp.next_state],
        terminal=Terminal(np.flatnonzero(terminal), meaning, np.vstack([mdp.outcomes(), own_outcomes])),
        changes=(*mdp.changes, *changes),
    )


def _is_flag(entry: Any, states: Names) -> bool:
    if isinstance(entry, str):
        return entry.strip().lower() in ("true", "false") and entry not in (states.labels or ())
    return isinstance(entry, bool | np.bool_)


def _with_missing_rewards(own_outcomes: Floats, mdp: MDP, terminal: Bools) -> Floats:
    """A terminal state's transitions are often left as zeros. Loops then carry its [s] or [s][a] reward."""
    if mdp.pair_rewards is None or not terminal.any():
        return own_outcomes
    states = np.arange(mdp.n_states)
    acts = np.isin(states, own_outcomes[:, 0])[:, None]
    pays = np.isin(states, own_outcomes[own_outcomes[:, 4] != 0, 0])[:, None]
    missing = terminal[:, None] & np.isfinite(mdp.pair_rewards) & ~pays & (~acts | (mdp.pair_rewards != 0))
    state, action = np.nonzero(missing)
    loops = np.broadcast_arrays(state, action, state, 1, mdp.pair_rewards[missing], 0)
    return np.vstack([own_outcomes, np.stack(loops, axis=1)])


def _values(mdp: MDP, state: Ints, reward: Floats, meaning: str | None) -> tuple[Floats, list[str]]:
    """What each state is worth as a terminal one, from the rewards of their outcomes, and what to say."""
    values, paying = np.zeros(mdp.n_states), np.unique(state[reward != 0])
    if not paying.size:
        nothing = f'With terminal_reward = "{meaning}", the terminal states pay their own reward, which is 0.'
        return values, [nothing] if meaning else []
    whose = f"terminal {mdp.name_states(paying)}"
    if meaning is None and mdp.pair_rewards is not None:
        raise InputError(
            f"rewards gives {whose} a reward of {'its' if len(paying) == 1 else 'their'} own, which can "
            'mean three things. Say which with terminal_reward: "once" if it is paid on the step after '
            'arriving, "forever" if on that step and every later one, or "ignored" if never.'
        )
    if meaning is None or meaning == "ignored":
        return values, [f"Dropped the reward for leaving {whose}: the episode ends on entering."]

    values[state] = reward
    if (differs := ~np.isclose(reward, values[state], rtol=ROUNDING, atol=0)).any():
        raise InputError(
            f'terminal_reward = "{meaning}" needs one reward for each terminal state, but that of state '
            f"{mdp.state_name(state[differs][0])} depends on the action or the next state. Make its rewards "
            "equal, or take it out of terminal and give it outcomes that are terminated."
        )
    if meaning == "forever":
        if mdp.gamma == 1:
            raise InputError(
                f'With gamma = 1 and terminal_reward = "forever", the value of {whose} is infinite. Lower '
                'gamma, or choose "once" or "ignored".'
            )
        values /= 1 - mdp.gamma
    return values, [f"The own reward of {whose} {MEANINGS[meaning]} is added to the reward for entering."]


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
