"""A table of transitions, column by column, whatever it was read from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_STATES
from algorithms.sources.names import as_label
from algorithms.sources.values import is_numeric_array, quoted, read_flag, read_number

Place = Callable[[int], str]  # what a message calls a column's cell, from its row


@dataclass(frozen=True)
class Column:
    """Row k holds values[codes[k]], so that a value is read once however often it occurs.

    Words are in the order of their first rows. None is an empty cell.
    """

    codes: Ints
    values: Sequence[Any]
    place: Place

    @classmethod
    def of(cls, cells: Any, place: Place) -> "Column":
        if is_numeric_array(cells := _as_array(cells)):
            values, codes = _distinct(cells)
            return cls(codes, [as_label(value) for value in values.tolist()], place)
        # The type is in the key, since True equals 1.
        seen: dict[Any, int] = {}
        numbers = []
        for row, cell in enumerate(cells):
            label = cell if type(cell) in (int, str) else as_label(cell)
            try:
                numbers.append(seen.setdefault((type(label), label), len(seen)))
            except TypeError:
                raise InputError(f"{place(row)} must be a number or a name, not {quoted(cell)}.") from None
        return cls(np.array(numbers, dtype=np.int64), [label for _, label in seen], place)

    def place_of(self, code: int) -> str:
        """The first cell that holds this value."""
        return self.place(int((self.codes == code).argmax()))

    def read(self, reader: Callable[[Any, str], Any]) -> list[Any]:
        """reader(value, place) for each value."""
        found = []
        for code, value in enumerate(self.values):
            try:
                found.append(reader(value, ""))
            except InputError:  # again, now that it is worth finding the place
                reader(value, self.place_of(code))
        return found

    def flags(self) -> Bools:
        """A column that marks only the true rows may leave the others empty."""
        flags = self.read(lambda value, place: None if value is None else read_flag(value, place))
        if None in flags and (False in flags or True not in flags):
            raise InputError(f"{self.place_of(flags.index(None))} is empty, but must be true or false.")
        return np.array(flags, dtype=bool)[self.codes]


@dataclass(frozen=True)
class Table:
    """Outcomes or, without `probability`, a log. States and actions are still as the user wrote them."""

    state: Column
    action: Column
    next_state: Column
    reward: Floats
    probability: Floats | None = None
    terminated: Bools | None = None
    truncated: Bools | None = None  # the episode was cut short after this row
    episode: Ints | None = None
    counts_from_zero: bool = False  # as the problem file's rows do; elsewhere the numbers show how they count
    listed_states: Sequence[Any] = ()  # the keys of a table P[s][a]
    lists_all: bool = False  # whether any other next state only marks the end of an episode
    changes: tuple[str, ...] = ()


def read_numbers(cells: Any, place: Place) -> Floats:
    if is_numeric_array(cells := _as_array(cells)) and cells.dtype != bool:
        return np.asarray(cells, dtype=float)
    column = Column.of(cells, place)
    return np.array(column.read(_read_number), dtype=float)[column.codes]


def _as_array(cells: Any) -> Any:
    """Cells that are all numbers, or all booleans, are far quicker to read as an array."""
    if is_numeric_array(cells) or not len(cells):
        return cells
    kinds = set(map(type, cells))
    are_numbers = all(kind in (int, float) or issubclass(kind, np.integer | np.floating) for kind in kinds)
    return np.array(list(cells)) if are_numbers or kinds <= {bool, np.bool_} else cells


def _read_number(value: Any, place: str) -> float:
    return np.nan if value is None else read_number(value, place)  # refused later, with its state and action


def _distinct(numbers: Any) -> tuple[Any, Ints]:
    """As np.unique with the inverse, but without sorting where they are small whole numbers."""
    if numbers.dtype.kind != "b" and ((numbers >= 0) & (numbers <= MAX_STATES)).all():
        whole = numbers.astype(np.int64)
        if (whole == numbers).all():
            present = np.bincount(whole) > 0
            return np.flatnonzero(present), (np.cumsum(present) - 1)[whole]
    return np.unique(numbers, return_inverse=True)
