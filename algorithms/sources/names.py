"""The names of the states and the actions, and what a number means beside them.

A number is a position, counted from 0, unless the names themselves are written as numbers. Then it is a name.
"""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.mdp.problem import listing
from algorithms.sources.values import is_list, quoted, read_number, read_text

LARGEST_NAME = 2**53  # beyond it, float64 cannot tell two whole numbers apart


@dataclass(frozen=True)
class Names:
    """`key` is "states" or "actions". `numbered` says that numbers mean names, and not positions."""

    key: str
    labels: tuple[str, ...] | None = None
    numbered: bool = False
    as_written: tuple[Any, ...] = ()

    @classmethod
    def read(cls, keys: Mapping[str, Any], key: str) -> "Names":
        if key not in keys:
            return cls(key)
        if not is_list(names := keys[key]):
            raise InputError(f"{key} must be a list of names, not {quoted(names)}.")
        labels = tuple(read_label(name, f"{key}[{k}]") for k, name in enumerate(names))
        require_distinct(labels, key)
        # Where every number stands at its own position, the two readings agree.
        numbered = any(is_number(name) and name != k for k, name in enumerate(names))
        return cls(key, labels, numbered, tuple(map(as_label, names)))

    @property
    def changes(self) -> list[str]:
        sentence = f"The {self.key} are named by numbers, so a number means that name, and not a position."
        return [sentence] if self.numbered else []

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label: k for k, label in enumerate(self.labels or ())}

    def label(self, position: int) -> str:
        return self.labels[position] if self.labels else str(position)

    def written(self, position: int) -> Any:
        """The name as the user has it: a number, text or a tuple."""
        return self.as_written[position] if self.as_written else position

    def is_tuple_name(self, value: Any) -> bool:
        return isinstance(value, tuple) and str(as_label(value)) in self._positions

    def require_count(self, count: int, from_one: bool = False) -> None:
        if self.labels is not None and len(self.labels) != count:
            advice = " The rows seem to count from 1: subtract 1, or write the names in them."
            raise InputError(
                f"{self.key} is a list of length {len(self.labels)}, but the number of {self.key} is {count}."
                + (advice if from_one and count == len(self.labels) + 1 else "")
            )

    def by_position(self, entries: Mapping[Any, Any], place: str, count: int) -> dict[int, Any]:
        """A dictionary with positions in place of its keys."""
        found = {self.position(name, f"A key of {place}", count): value for name, value in entries.items()}
        if len(found) < len(entries):
            raise InputError(f"{place} has two keys for one of the {self.key}.")
        return found

    def position(self, value: Any, place: str, count: int, advice: str = "") -> int:
        """The position that a name or a number means. `advice` is for text that is neither."""
        if self.labels and (isinstance(value, str | Enum) or is_list(value)) and not is_number(value):
            if (label := read_label(value, place)) not in self._positions and label.startswith("("):
                label = re.sub(", *", ", ", label)  # a tuple, as it is typed
            if label not in self._positions:
                unknown = f"which is not among the names in {self.key} ({listing(self.labels)})"
                raise InputError(f"{place} is {quoted(value)}, {unknown}. {advice}".strip())
            return self._positions[label]
        try:
            number = read_number(value, place)
        except InputError:
            if not isinstance(value, str):
                raise
            unnamed = f"the {self.key} have no names: they are 0 to {count - 1}"
            raise InputError(f"{place} is {quoted(value)}, but {unnamed}. {advice}".strip()) from None
        if self.numbered:
            if (label := _spelled(number)) not in self._positions:
                raise InputError(
                    f"{place} is {label}, which is not among the names in {self.key} "
                    f"({listing(self.labels or ())}). They are written as numbers, so numbers mean names. "
                    "For numbers to be positions from 0, put the names in quotes."
                )
            return self._positions[label]
        if not (number.is_integer() and 0 <= number < count):
            raise InputError(f"{place} is {number:g}, but the {self.key} are 0 to {count - 1}.")
        return int(number)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def as_label(value: Any) -> Any:
    """In Python's own types, so that equal names compare and print alike. NaN is None, an empty cell."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(as_label, value))
    if isinstance(value, Enum):
        return value.value if is_number(value) else value.name
    if isinstance(value, float) and (value != value or (value.is_integer() and abs(value) < LARGEST_NAME)):
        return int(value) if value == value else None
    return value


def read_label(name: Any, place: str) -> str:
    if isinstance(name, Enum) or is_list(name):
        return str(as_label(name))
    if not is_number(name):
        return read_text(name, place)
    if not abs(name) < LARGEST_NAME:
        raise InputError(f"{place} is {quoted(name)}, which can be a name only in quotes.")
    return _spelled(name)


def unquoted(label: str) -> int | float | str:
    """The number whose label this is, or else the label."""
    with suppress(ValueError):
        if abs(number := float(label)) < LARGEST_NAME and _spelled(number) == label:
            return int(number) if number.is_integer() else number
    return label


def require_distinct(labels: tuple[str, ...], place: str) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise InputError(f"{place} has the name {quoted(label)} more than once.")


def _spelled(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")  # adding 0 turns −0 into 0
