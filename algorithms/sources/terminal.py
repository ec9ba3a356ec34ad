"""Terminal states: entering one ends the episode, and `terminal_reward` says what its own reward means."""

from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.mdp.problem import MDP, Terminal
from algorithms.sources.names import Names, is_number
from algorithms.sources.values import ROUNDING, is_list, quoted, read_flag, read_text, suggestion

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
    meaning = _read_meaning(meaning)
    own_outcomes = _with_missing_rewards(own_outcomes[np.isfinite(own_outcomes).all(axis=1)], mdp, terminal)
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


def _read_meaning(value: Any) -> str | None:
    if value is None:
        return None
    word = read_text(value, "terminal_reward").strip().lower()
    if word not in MEANINGS:
        raise InputError(
            f"terminal_reward is {quoted(value)}, not a known word. {suggestion(word, MEANINGS)}"
        )
    return word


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
