"""From the states and actions that a table's rows hold to their positions, and to their names in order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_STATES, require_at_most, require_mdp_size
from algorithms.mdp.problem import listing
from algorithms.sources.columns import Column, Table
from algorithms.sources.dynamics import Outcomes, outcome_table
from algorithms.sources.labels import LIMITS, read_labels, require_one_spelling
from algorithms.sources.names import Names, is_number, read_label
from algorithms.sources.rows import read_outcomes
from algorithms.sources.samples import Log
from algorithms.sources.values import is_list, read_texts

DEFAULT_START = "No start is given, so it is the first state"
END = -1  # as a position, a next state that is no state


def with_positions(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys with `Outcomes` or a `Log` as their outcomes, and with the names that the rows show."""
    if "outcomes" not in keys or isinstance(keys["outcomes"], Outcomes):
        return dict(keys)
    table, found = read_outcomes(keys["outcomes"]), dict(keys)
    changes = [*read_texts(keys.get("changes", ()), "changes"), *table.changes]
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
    states = _Numbering(given_states, table, [listed, state], (next_state, goes_on), own)
    actions = _Numbering(given_actions, table, [action])
    require_mdp_size(*(shape := (states.count, actions.count)))
    for numbering in (states, actions):
        if numbering.found:
            found[numbering.names.key] = numbering.found
            changes += numbering.changes(keys)

    source, arrival = states.positions(state), states.positions(next_state, goes_on)
    columns = source, actions.positions(action), np.where(arrival == END, source, arrival)
    if table.probability is None:
        found["outcomes"] = Log(*columns, ended, table, shape)
    else:
        found["outcomes"] = Outcomes(
            outcome_table(*columns, table.probability, table.reward, ended, shape=shape)
        )
        if "start" not in keys and states.count > 1 and (states.found or not table.counts_from_zero):
            first = (states.names.labels or "0")[0]
            changes.append(f"{DEFAULT_START}, {first}.")
    return {**found, "changes": changes}


class _Numbering:
    """The states or the actions: those that were given, or else those that the rows show."""

    def __init__(
        self,
        names: Names,
        table: Table,
        columns: list[Column],
        arrivals: tuple[Column, Bools] | None = None,
        known: Sequence[Any] = (),
    ) -> None:
        """`arrivals` are the next states, with whether an episode ever goes on in each."""
        self.names, self.table, self.found = names, table, list[Any]()
        own = list(dict.fromkeys(label for column in columns for label in column.values))
        entered = list(zip(arrivals[0].values, arrivals[1], strict=True)) if arrivals else []
        live = [label for label in (*own, *(label for label, on in entered if on)) if label is not None]
        last = [label for label, on in entered if not on and label is not None and not table.lists_all]
        if names.labels is not None:
            self.count = len(names.labels)
            if table.listed_states and set(own) == set(
                range(self.count)
            ):  # the names stand for P's positions
                self.names = replace(names, numbered=False)
            if table.counts_from_zero and not names.numbered and all(map(_is_position, live)):
                shown = [*live, *(label for label in last if _is_position(label) and label < self.count)]
                names.require_count(int(max(shown, default=-1)) + 1, from_one=0 not in shown)
            return
        # What only ever ends an episode is a state if it looks like the others, and not like a mere mark.
        if all(map(is_number, live)):
            low, high = min([0, *live]), max([MAX_STATES - 1, *live])
            last = [n for n in last if is_number(n) and (low < 0 or 0 <= n <= high or n in known)]
            labels = self._counted(sorted({*live, *last}))
        else:
            labels = list(dict.fromkeys([*live, *(label for label in last if label != -1 or label in known)]))
            if table.probability is None:  # in a log, the order of the rows is chance
                labels.sort(key=str)
                require_one_spelling(labels, names.key)
            if all(map(is_number, own)):
                labels.sort(key=lambda label: (0, label) if is_number(label) else (1, 0))
        self.count = len(labels)
        require_at_most(self.count, LIMITS[names.key], names.key)
        if list(labels) != list(range(self.count)):
            self.found = list(labels)
            self.names = Names.read({names.key: self.found}, names.key)

    def _counted(self, numbers: list[Any]) -> Sequence[Any]:
        """Whole numbers from 0 or from 1 keep their places, even if the rows skip some."""
        whole = [int(number) for number in numbers if _is_position(number)]
        if self.table.counts_from_zero:
            require_at_most(max(whole, default=0) + 1, LIMITS[self.names.key], self.names.key)
            return range(max(whole, default=0) + 1)
        if whole and whole == numbers and whole[0] <= 1 and whole[-1] - whole[0] < LIMITS[self.names.key]:
            return range(whole[0], whole[-1] + 1)
        return numbers

    def positions(self, column: Column, needed: Bools | None = None) -> Ints:
        """A value that is not `needed` may be anything, and is END if it is not known."""
        positions = np.full(len(column.values), END)
        for code, label in enumerate(column.values):
            try:
                positions[code] = self._position(label, "")
            except InputError:
                if needed is None or needed[code]:
                    rule = "" if needed is None else " Only a terminated row may have any next state."
                    try:
                        self._position(label, column.place_of(code))
                    except InputError as error:
                        raise InputError(f"{error}{rule}") from None
        return positions[column.codes]

    def _position(self, label: Any, place: str) -> int:
        if label is None:
            raise InputError(f"{place} is empty.")
        if self.found and is_number(label):  # the rows' own numbers are never positions
            label = read_label(label, place)
        return self.names.position(label, place, self.count)

    def changes(self, keys: Mapping[str, Any]) -> list[str]:
        kind = self.names.key
        if self.count == 1 or all(map(is_number, self.found)):
            return []
        if self.table.probability is None:
            for key in ("behaviour", "target", "features", "start", "theta0", "w0"):
                if _follows_order(keys, key, self.names):
                    raise InputError(
                        f"{key} is a list, but a log does not show in which order it has the {kind}. Give it "
                        f'by name, as in {{"{self.found[0]}": …}}, or give from_samples the list {kind}.'
                    )
        return [f"The {kind} are taken in the order {listing(self.names.labels or ())}."]


def _follows_order(keys: Mapping[str, Any], key: str, names: Names) -> bool:
    """Whether the key holds a plain list that runs over these states or actions."""
    value, features = keys.get(key), keys.get("features", "tabular")
    is_tabular = isinstance(features, str) and features.strip().lower() == "tabular"
    if names.is_tuple_name(value) or (key in ("theta0", "w0") and not is_tabular):
        return False
    if names.key == "actions":  # which are one level down, and have the features below them
        for _ in range(2 if key == "features" else 1):
            inner: Any = list(value.values()) if isinstance(value, Mapping) else value
            if not (is_list(inner) and len(inner)):
                return False
            outer, value = value, inner[0]
        return is_list(value) and not (key == "features" and isinstance(outer, Mapping))
    return is_list(value)


def _is_position(label: Any) -> bool:
    return is_number(label) and 0 <= label < np.inf and label % 1 == 0
