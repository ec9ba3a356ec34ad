"""From a table's rows to outcomes. A log gives the empirical MDP, with its behaviour and its start."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import require_mdp_size
from algorithms.mdp.problem import NAMES_LISTED, listing
from algorithms.sources.columns import Column, TransitionTable
from algorithms.sources.dynamics import Outcomes, outcome_table
from algorithms.sources.episodes import read_terminal
from algorithms.sources.frames import is_frame, is_tabular, without_frames
from algorithms.sources.names import END, Names, Numbering, read_labels
from algorithms.sources.rows import read_outcomes
from algorithms.sources.values import is_list, is_number

DEFAULT_START = "No start is given, so it is the first state"
ESTIMATED_BEHAVIOUR, ESTIMATED_START = "The behaviour is estimated", "The start is estimated"
RARE = 30  # with fewer visits, a probability's standard error can be above 0.09
STRAY = 0.05  # the share of episodes that may break off for no reason, as where logs were joined
MOST_COPIES = 1024  # of a vector environment


class Log(NamedTuple):
    """Sampled transitions, with states and actions as positions. `cut` marks an episode that stops short."""

    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    terminated: Bools
    cut: Bools
    episode: Ints

    def rows(self, chosen: Any) -> "Log":
        return Log(*(column[chosen] for column in self))


def with_outcomes(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys with `Outcomes` in place of a table or a log, and with arrays in place of data frames.

    The rows come first, since they may name the states by which the frames are aligned.
    """
    if "outcomes" not in keys or isinstance(keys["outcomes"], Outcomes):
        return without_frames(keys)
    table, found = read_outcomes(keys["outcomes"]), dict(keys)
    changes = [*keys.get("changes", ()), *table.changes]
    given_states, given_actions = Names.read(keys, "states"), Names.read(keys, "actions")
    listed = Column.of(table.listed_states, lambda _: "A key of P")
    listed, state, next_state = read_labels([listed, table.state, table.next_state], given_states)
    [action] = read_labels([table.action], given_actions)
    terminal = keys.get("terminal", ())
    ends = filter(is_number, terminal if is_list(terminal) else [terminal])
    own = [*listed.values, *state.values, *ends]

    ended = table.terminated
    if ended is None:
        marks = -1 not in own and "-1" not in (given_states.labels or ())
        ended = np.array([marks and label == -1 for label in next_state.values])[next_state.codes]
        if ended.any():
            changes.append("A next state of −1 is read as the end of the episode.")
    goes_on = np.bincount(next_state.codes[~ended], minlength=len(next_state.values)) > 0
    states = Numbering(given_states, table, [listed, state], (next_state, goes_on), own)
    actions = Numbering(given_actions, table, [action])
    require_mdp_size(*(shape := (states.count, actions.count)))
    for numbering in (states, actions):
        if numbering.found:
            found[numbering.names.key] = numbering.found
            changes += _about_order(numbering, keys, table.probability is None)

    source, arrival = states.positions(state), states.positions(next_state, goes_on)
    taken, arrival = actions.positions(action), np.where(arrival == END, source, arrival)
    found["changes"] = changes
    if table.probability is None:
        cut = np.zeros_like(ended) if table.truncated is None else table.truncated
        episode = np.zeros(len(ended), dtype=np.int64) if table.episode is None else table.episode
        log = Log(source, taken, table.reward, arrival, ended, cut, episode)
        return _estimates(log, table, shape, without_frames(found))
    if "start" not in keys and states.count > 1 and (states.found or not table.counts_from_zero):
        changes.append(f"{DEFAULT_START}, {states.names.label(0)}.")
    rows = outcome_table(source, taken, arrival, table.probability, table.reward, ended, shape=shape)
    return without_frames({**found, "outcomes": Outcomes(rows)})


def _about_order(numbering: Numbering, keys: Mapping[str, Any], is_log: bool) -> list[str]:
    names, kind = numbering.names, numbering.names.key
    if numbering.count == 1 or all(map(is_number, numbering.found)):
        return []
    for key in ("behaviour", "target", "features", "start", "theta0", "w0"):
        if is_log and _follows_order(keys, key, names):
            raise InputError(
                f"{key} is a list, but a log does not show in which order it has the {kind}. Give it by "
                f'name, as in {{"{names.label(0)}": …}}, or give from_samples the list {kind}.'
            )
    return [f"The {kind} are taken in the order {listing(names.labels or ())}."]


def _follows_order(keys: Mapping[str, Any], key: str, names: Names) -> bool:
    """Whether the key holds a plain list that runs over these states or actions."""
    value: Any = keys.get(key)
    if names.is_tuple_name(value) or (key in ("theta0", "w0") and not is_tabular(keys)):
        return False
    if is_frame(value):  # whose rows have no labels, if they are only counted
        return names.key == "states" and value.index.tolist() == list(range(len(value)))
    if names.key == "actions":  # which are one level down, and have the features below them
        for _ in range(2 if key == "features" else 1):
            inner: Any = list(value.values()) if isinstance(value, Mapping) else value
            if not (is_list(inner) and len(inner)):
                return False
            outer, value = value, inner[0]
        return is_list(value) and not (key == "features" and isinstance(outer, Mapping))
    return is_list(value)


def _estimates(
    log: Log, table: TransitionTable, shape: tuple[int, int], keys: Mapping[str, Any]
) -> dict[str, Any]:
    """The outcomes that a log shows, and its behaviour and start unless they are given."""
    n_states, n_actions = shape
    states, actions = Names.read(keys, "states"), Names.read(keys, "actions")
    terminal = read_terminal(keys.get("terminal", ()), states, n_states)
    if not (finite := np.isfinite(log.reward)).all():
        row = int(finite.argmin())
        raise InputError(f"{table.state.place(row)} has the reward {log.reward[row]}, which is not finite.")
    is_silent = table.terminated is None and table.truncated is None
    if is_silent and log.episode.any() and not (log.terminated | terminal[log.next_state]).any():
        raise InputError(
            "The log has episodes, but does not say whether they end or are cut short. Add a column "
            "terminated, or list the states in which they end under terminal."
        )
    log, last = _copy_by_copy(log, terminal)
    if (resets := _resets(log, last, terminal, table.truncated is not None)).any():
        log, last = log.rows(~resets), last[~resets]
    ends = log.terminated | terminal[log.next_state]
    kept = _rows_with_a_future(log, ends, terminal, table.terminated is not None)
    pair = (log.state * n_actions + log.action)[kept]
    visits = np.bincount(pair, minlength=n_states * n_actions)
    rewards, reward = np.unique(log.reward[kept], return_inverse=True)
    sizes = (visits.size, n_states, 2, len(rewards))
    outcome = np.ravel_multi_index((pair, log.next_state[kept], log.terminated[kept], reward), sizes)
    distinct, counts = np.unique(outcome, return_counts=True)
    pair, next_state, terminated, reward = np.unravel_index(distinct, sizes)
    columns = *divmod(pair, n_actions), next_state, counts / visits[pair], rewards[reward], terminated
    found: dict[str, Any] = {"outcomes": Outcomes(outcome_table(*columns, shape=shape))}

    visits = visits.reshape(shape)
    in_state = visits.sum(axis=1)
    changes = [
        f"The MDP is estimated from a log of {kept.sum():,} transitions. Every constant and bound is that of "
        "the estimate, and does not allow for its sampling error."
    ]
    if resets.any():
        changes.append(f"Left out {resets.sum():,} of the log's rows, in which the environment only resets.")
    if dropped := np.count_nonzero(~kept):
        changes.append(f"Left out {dropped:,} of the log's rows, which lead to states that it never leaves.")
    if "behaviour" not in keys:
        found["behaviour"] = visits / np.maximum(in_state, 1)[:, None]
        changes.append(f"{ESTIMATED_BEHAVIOUR} by how often the log takes each action in each state.")
    if "start" not in keys:
        starts, method = _starts(log, ends, last, terminal)
        starts = starts * ((in_state > 0) & ~terminal)
        if not starts.any():
            raise InputError("The log never goes on from a state in which it starts. Give start.")
        found["start"] = starts / starts.sum()
        changes.append(f"{ESTIMATED_START} from {method}.")
    changes += _rare_pairs(visits, (in_state > 0) & ~terminal, states, actions)
    return {**keys, **found, "changes": [*changes, *keys["changes"]]}


def _copy_by_copy(log: Log, terminal: Bools) -> tuple[Log, Bools]:
    """A vector environment's copies one after another, and a mark on the last row of each."""
    size, goes_on = len(log.state), ~(log.terminated | log.cut | terminal[log.next_state])
    for copies in range(1, min(MOST_COPIES, size // 4) + 1):
        rows = np.flatnonzero(goes_on[: min(size - copies, 4 * MOST_COPIES)])
        if len(rows) >= 8 and (log.next_state[rows] == log.state[rows + copies]).all():
            if copies > 1:  # they take turns
                order = np.argsort(np.arange(size) % copies, kind="stable")
                return log.rows(order), order + copies >= size
            break
    jumps = np.flatnonzero(goes_on[:-1] & (log.next_state[:-1] != log.state[1:])) + 1
    length = np.gcd.reduce(jumps, initial=size)  # copies are equally long, and most are joined by a jump
    length = length if length >= 10 and size // length <= 4 * (len(jumps) + 1) else size
    last = np.zeros(size, dtype=bool)
    last[length - 1 :: length] = True
    return log, last


def _resets(log: Log, last: Bools, terminal: Bools, marks_cuts: bool) -> Bools:
    """The rows in which an environment only resets itself, as gymnasium's vector ones do by default.

    Such a row follows an episode's last, leaves its last state and pays 0. But so does the first step of an
    environment that resets within the last step, so the rows must also differ from true ones.
    """
    ends, first = log.terminated | terminal[log.next_state], np.r_[True, last[:-1]]
    stops, follows = ends | log.cut, np.r_[log.next_state[:-1] == log.state[1:], False]
    after, starts = np.roll(stops, 1) & ~first, log.state[first]
    idle = after & np.roll(follows, 1) & (log.reward == 0) & ~stops
    if idle.sum() > 0.8 * after.sum() and (log.state[idle] != starts[0]).any():
        left = log.state[idle & np.roll(ends, 1)]
        never_left = left.size and not np.isin(left, log.state[~idle]).any()
        alone_pay_0 = idle.sum() > 2 and np.ptp(log.state[idle]) and log.reward[~idle].all()
        restart = np.isin(starts, log.next_state[idle]).any()
        is_sure = alone_pay_0 or (never_left and restart) or _stand_out(log, after, by_pair=True)
        if is_sure and ((marks_cuts and idle.sum() > 1) or terminal[log.state[idle]].all()):
            return idle
        is_likely = left.size > 2 and (log.reward[0] != 0 or left.size >= 3 * len(set(left.tolist())))
        if is_sure or (never_left and is_likely and not terminal[left].all()):
            raise InputError(
                "The row after each episode leaves its last state and pays 0, so it seems to be a vector "
                "environment's reset. Leave those rows out, also after a time limit. If they are true steps, "
                "write −1 as the next state of the terminated rows."
            )
    changed = np.r_[np.diff(log.episode) != 0, False]
    cut = (log.cut | changed) & ~ends & ~last
    if (cut & follows).sum() > 0.8 * cut.sum() and _stand_out(log.rows(~ends), cut[~ends], by_pair=False):
        raise InputError(
            "The truncated rows seem to hold the state after the reset as their next state. Log the true "
            'one, which gymnasium has in info["final_obs"], or leave out every row at the time limit.'
        )
    return np.zeros_like(idle)


def _stand_out(log: Log, suspect: Bools, by_pair: bool) -> bool:
    """Whether these rows differ, far beyond chance, from the others of the same state and action.

    A reset pays 0, and lands where other resets do or where no other move does. Each of the three signs
    gets a Cochran–Mantel–Haenszel test. Unless `by_pair`, new moves are counted against all other rows.
    """
    log, suspect = log.rows(slice(10**6)), suspect[: 10**6]
    pair = log.state * (log.action.max() + 1) + log.action
    moves = log.state * (log.next_state.max() + 1) + log.next_state
    _, move, counts = np.unique(moves, return_inverse=True, return_counts=True)
    resets_there = np.bincount(log.next_state, suspect)[log.next_state] - suspect
    for sign, group in (log.reward == 0, pair), (resets_there > 0, pair), (counts[move] == 1, pair * by_pair):
        n, k, m = np.maximum(np.bincount(group), 1.0), np.bincount(group, suspect), np.bincount(group, sign)
        variance = (k * m * (n - k) * (n - m) / (n**2 * np.maximum(n - 1, 1))).sum()
        if (suspect & sign).sum() - (k * m / n).sum() > 1.5 + 3.5 * np.sqrt(variance):
            return True
    return False


def _rows_with_a_future(log: Log, ends: Bools, terminal: Bools, marks_ends: bool) -> Bools:
    """Where a log is cut off in a state that it has never left, nothing is known of that state's value.

    A state that is often entered and never left is more likely an end that nobody marked, and is refused
    when the chain is made.
    """
    n_states, kept = len(terminal), np.ones(len(ends), dtype=bool)
    exits = np.bincount(log.state, minlength=n_states)
    entries = np.bincount(log.next_state[~ends], minlength=n_states)
    if not marks_ends:  # then only the last row is known to be cut off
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


def _starts(log: Log, ends: Bools, last: Bools, terminal: Bools) -> tuple[Ints, str]:
    """How often an episode starts in each state, and how that was found."""
    n_states, used = len(terminal), ~terminal[log.state]
    state, next_state, ends = log.state[used], log.next_state[used], ends[used]
    if not state.size:
        raise InputError("Every row of the log leaves a state that is listed in terminal.")
    marked, changed = (ends | (log.cut | last)[used])[:-1], np.diff(log.episode[used]) != 0
    if np.count_nonzero(changed) <= log.episode.max():  # each episode's rows stand together
        marked |= changed
    jumps = ~marked & (next_state[:-1] != state[1:])
    first, stray = _episodes(state, marked, jumps)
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


def _episodes(state: Ints, marked: Bools, jumps: Bools) -> tuple[Ints, int]:
    """The first row of each episode, and how many jumps from a row to the next no time limit explains."""
    first = np.flatnonzero(np.r_[True, marked | jumps])
    lengths = np.diff(first, append=len(marked) + 1)
    broken = lengths[:-1][jumps[first[1:] - 1]]
    limit = divisor if (divisor := np.gcd.reduce(broken)) > 1 else np.bincount(broken, minlength=1).argmax()
    if limit < 2 or (stray := int(np.count_nonzero(broken % limit))) > STRAY * len(broken):
        return first, len(broken)
    # An episode that is cut off in the very state where the next one starts leaves no jump.
    age = np.arange(len(marked) + 1) - np.repeat(first, lengths)
    every = np.flatnonzero(age % limit == 0)
    fits = np.isin(state[every], state[first]).all() and (limit > 2 or len(every) == len(first))
    return (every, stray) if fits or len(broken) >= RARE else (first, len(broken))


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
