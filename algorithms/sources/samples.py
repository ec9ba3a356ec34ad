"""The empirical MDP of a log, with the behaviour and the start that the log shows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools, Ints
from algorithms.base.errors import InputError
from algorithms.mdp.problem import NAMES_LISTED, listing
from algorithms.sources.columns import Table
from algorithms.sources.dynamics import Outcomes, outcome_table
from algorithms.sources.names import Names
from algorithms.sources.terminal import read_terminal

ESTIMATED_BEHAVIOUR, ESTIMATED_START = "The behaviour is estimated", "The start is estimated"
RARE = 30  # with fewer visits, a probability's standard error can be above 0.09
STRAY = 0.05  # the share of episodes that may break off for no reason, as where logs were joined


@dataclass(frozen=True)
class Log:
    """A table of samples, with its states and actions as positions."""

    state: Ints
    action: Ints
    next_state: Ints
    terminated: Bools
    table: Table
    shape: tuple[int, int]


def with_estimates(keys: Mapping[str, Any]) -> Mapping[str, Any]:
    """If the outcomes are a log, the keys with its estimates in place of it, and of what is not given."""
    if not isinstance(log := keys.get("outcomes"), Log):
        return keys
    (n_states, n_actions), table = log.shape, log.table
    states, actions = Names.read(keys, "states"), Names.read(keys, "actions")
    terminal = read_terminal(keys.get("terminal", ()), states, n_states)
    if not (finite := np.isfinite(table.reward)).all():
        row = int(finite.argmin())
        raise InputError(f"{table.state.place(row)} has the reward {table.reward[row]}, which is not finite.")
    ends = log.terminated | terminal[log.next_state]
    is_silent = table.terminated is None and table.truncated is None and not ends.any()
    if is_silent and table.episode is not None and table.episode.any():
        raise InputError(
            "The log has episodes, but does not say whether they end or are cut short. Add a column "
            "terminated, or list the states in which they end under terminal."
        )
    kept = _rows_with_a_future(log, ends, terminal)
    pair = (log.state * n_actions + log.action)[kept]
    visits = np.bincount(pair, minlength=n_states * n_actions)
    rewards, reward = np.unique(table.reward[kept], return_inverse=True)
    sizes = (visits.size, n_states, 2, len(rewards))
    outcome = np.ravel_multi_index((pair, log.next_state[kept], log.terminated[kept], reward), sizes)
    distinct, counts = np.unique(outcome, return_counts=True)
    pair, next_state, terminated, reward = np.unravel_index(distinct, sizes)
    columns = *divmod(pair, n_actions), next_state, counts / visits[pair], rewards[reward], terminated
    found: dict[str, Any] = {"outcomes": Outcomes(outcome_table(*columns, shape=log.shape))}

    visits = visits.reshape(log.shape)
    in_state = visits.sum(axis=1)
    changes = [
        f"The MDP is estimated from a log of {kept.sum():,} transitions. Every constant and bound is that of "
        "the estimate, and does not allow for its sampling error."
    ]
    if dropped := np.count_nonzero(~kept):
        changes.append(f"Left out {dropped:,} of the log's rows, which lead to states that it never leaves.")
    if "behaviour" not in keys:
        found["behaviour"] = visits / np.maximum(in_state, 1)[:, None]
        changes.append(f"{ESTIMATED_BEHAVIOUR} by how often the log takes each action in each state.")
    if "start" not in keys:
        starts, method = _starts(log, ends, ~terminal[log.state])
        starts = starts * ((in_state > 0) & ~terminal)
        if not starts.any():
            raise InputError("The log never goes on from a state in which it starts. Give start.")
        found["start"] = starts / starts.sum()
        changes.append(f"{ESTIMATED_START} from {method}.")
    changes += _rare_pairs(visits, (in_state > 0) & ~terminal, states, actions)
    return {**keys, **found, "changes": [*changes, *keys["changes"]]}


def _rows_with_a_future(log: Log, ends: Bools, terminal: Bools) -> Bools:
    """Where a log is cut off in a state that it has never left, nothing is known of that state's value.

    A state that is often entered and never left is more likely an end that nobody marked, and is refused
    when the chain is made.
    """
    n_states, kept = log.shape[0], np.ones(len(ends), dtype=bool)
    exits = np.bincount(log.state, minlength=n_states)
    entries = np.bincount(log.next_state[~ends], minlength=n_states)
    if log.table.terminated is None:  # then only the last row is known to be cut off
        by_chance = (entries == 1) & ((exits > 0) | (np.arange(n_states) == log.next_state[-1]))
    else:
        by_chance = entries < RARE
    rows = np.flatnonzero(~ends & by_chance[log.next_state] & ~terminal[log.state])
    while (lost := exits[log.next_state[rows]] == 0).any():
        kept[rows[lost]] = False
        exits -= np.bincount(log.state[rows[lost]], minlength=n_states)
        rows = rows[~lost]
    if kept.mean() < 0.5:
        raise InputError(
            "Most rows of the log lead to states that it never leaves. It needs finitely many states, each "
            "seen many times, and rows of (state, action, reward, next state, terminated)."
        )
    return kept


def _starts(log: Log, ends: Bools, used: Bools) -> tuple[Ints, str]:
    """How often an episode starts in each state, and how that was found."""
    n_states, table = log.shape[0], log.table
    state, next_state, ends = log.state[used], log.next_state[used], ends[used]
    if not state.size:
        raise InputError("Every row of the log leaves a state that is listed in terminal.")
    stops = ends if table.truncated is None else ends | table.truncated[used]
    marked = stops[:-1]
    if table.episode is not None:
        changed = np.diff(table.episode[used]) != 0
        if np.count_nonzero(changed) <= table.episode.max():  # each episode's rows stand together
            marked = marked | changed
    jumps = ~marked & (next_state[:-1] != state[1:])
    first, stray = _episodes(marked, jumps)
    if stray <= STRAY * len(first):
        episodes = f"the first states of the log's {len(first):,} episodes"
        return np.bincount(state[first], minlength=n_states), episodes if first[1:].size else "its first row"
    exits = np.bincount(state, minlength=n_states)
    if not ends.any():
        return exits, "how often the log is in each state, since its rows are not one trajectory"
    # In whole episodes, however shuffled, a state is left once for each entry and once for each start.
    surplus = exits - np.bincount(next_state[~ends], minlength=n_states)
    if -surplus[surplus < 0].sum() > max(1, STRAY * ends.sum()):
        raise InputError(
            "The log's rows do not follow one another, and are not whole episodes, so it does not show where "
            "episodes start. Give start or, if episodes were cut short, add a column truncated or episode."
        )
    method = "how much more often each state is left than entered, since the log's rows are out of order"
    return np.maximum(surplus, 0), method


def _episodes(marked: Bools, jumps: Bools) -> tuple[Ints, int]:
    """The first row of each episode, and how many jumps from a row to the next no time limit explains."""
    first = np.flatnonzero(np.r_[True, marked | jumps])
    lengths = np.diff(first, append=len(marked) + 1)
    broken = lengths[:-1][jumps[first[1:] - 1]]
    limit = int(np.bincount(broken, minlength=1).argmax())
    if limit < 2 or (limit < lengths.max() and len(broken) < RARE):
        return first, len(broken)
    if (stray := int(np.count_nonzero(broken % limit))) > STRAY * len(broken):
        return first, len(broken)
    # An episode that is cut off in the very state where the next one starts leaves no jump.
    age = np.arange(len(marked) + 1) - np.repeat(first, lengths)
    return np.flatnonzero(age % limit == 0), stray


def _rare_pairs(visits: Ints, acts: Bools, states: Names, actions: Names) -> list[str]:
    def named(chosen: Bools, note: str) -> str:
        pairs = np.argwhere(chosen)[np.argsort(visits[chosen], kind="stable")[:NAMES_LISTED]]
        names = [
            f"state {states.label(s)}, action {actions.label(a)}{note.format(visits[s, a])}" for s, a in pairs
        ]
        return listing(names, int(chosen.sum()), "; ")

    sentences = []
    if (rare := acts[:, None] & (visits > 0) & (visits < RARE)).any():
        sentences.append(f"Rarely seen, with fewer than {RARE} rows in the log: {named(rare, ' ({})')}.")
    if (unseen := acts[:, None] & (visits == 0)).any():
        sentences.append(f"Never seen in the log, and so taken as unavailable: {named(unseen, '')}.")
    return sentences
