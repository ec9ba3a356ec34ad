"""The names of the states and the actions: those that are given, or else those that a table's rows show.

A number is a position, counted from 0, unless the names themselves are written as numbers. Then it is a name.
A name has one `identity`, however Python, numpy or JSON printed it.
"""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np

from algorithms.base.arrays import Bools, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_ACTIONS, MAX_NAME, MAX_STATES, require_at_most
from algorithms.mdp.problem import listing
from algorithms.sources.columns import Column, TransitionTable
from algorithms.sources.values import as_label, is_list, is_number, quoted, read_number, read_text

END = -1  # as a position, a next state that is no state
LIMITS = {"states": MAX_STATES, "actions": MAX_ACTIONS}
NUMERAL = re.compile(r"[+−-]?(0|[1-9]\d*)([.,]\d*)?([eE][+-]\d+)?")  # 01 and 1e5 are more likely names
MISSING = re.compile(r"(?i)[#<]?n/?a>?|#.+!|nan|none|null|nil|missing|undefined|[-?.]|\\N")
RESET = re.compile(r"(?s)^[(\[]([^{]+?),\s*\{.*\}[)\]]$")  # the pair (state, info)
# As in np.int64(0), np.True_ and array([0., 1.], dtype=float32).
WRAPPED = re.compile(r"\b(?:np\.\w+|[aA]rray|tensor)\(([^()=]*?)(?:,\s*\w+=[^()]*)?\)|\bnp\.(True|False)_")
GAP = re.compile(r"(?<=[^\s(\[])\s+(?=[^\s)\]])")  # where numpy prints no comma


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

    @cached_property
    def _identities(self) -> dict[Any, int]:
        return {identity(label): k for label, k in self._positions.items()}

    def _find(self, label: str) -> int | None:
        return self._positions[label] if label in self._positions else self._identities.get(identity(label))

    def label(self, position: int) -> str:
        return self.labels[position] if self.labels else str(position)

    def written(self, position: int) -> Any:
        """The name as the user has it: a number, text or a tuple."""
        return self.as_written[position] if self.as_written else position

    def is_tuple_name(self, value: Any) -> bool:
        return isinstance(value, tuple) and self._find(str(as_label(value))) is not None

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
            if (position := self._find(read_label(value, place))) is None:
                unknown = f"which is not among the names in {self.key} ({listing(self.labels)})"
                raise InputError(f"{place} is {quoted(value)}, {unknown}. {advice}".rstrip())
            return position
        try:
            number = read_number(value, place)
        except InputError:
            if not isinstance(value, str):
                raise
            unnamed = f"the {self.key} have no names: they are 0 to {count - 1}"
            raise InputError(f"{place} is {quoted(value)}, but {unnamed}. {advice}".rstrip()) from None
        if self.numbered:
            if (position := self._find(label := _spelled(number))) is None:
                raise InputError(
                    f"{place} is {label}, which is not among the names in {self.key} "
                    f"({listing(self.labels or ())}). They are written as numbers, so numbers mean names. "
                    "For numbers to be positions from 0, put the names in quotes."
                )
            return position
        if not (number.is_integer() and 0 <= number < count):
            advice = " If they are counted from 1, subtract 1." if number == count else ""
            raise InputError(f"{place} is {number:g}, but the {self.key} are 0 to {count - 1}.{advice}")
        return int(number)


class Numbering:
    """The states or the actions: those that were given, or else those that the rows show."""

    def __init__(
        self,
        names: Names,
        table: TransitionTable,
        columns: list[Column],
        arrivals: tuple[Column, Bools] | None = None,
        known: Sequence[Any] = (),
    ) -> None:
        """`arrivals` are the next states, with whether an episode ever goes on in each."""
        self.names, self.found = names, list[Any]()
        own = list(dict.fromkeys(label for column in columns for label in column.values))
        entered = list(zip(arrivals[0].values, arrivals[1], strict=True)) if arrivals else []
        live = [label for label in (*own, *(label for label, on in entered if on)) if label is not None]
        last = [label for label, on in entered if not on and label is not None and not table.lists_all]
        if names.labels is not None:
            self.count = len(names.labels)
            if table.listed_states and set(own) == set(range(self.count)):  # P's keys are positions
                self.names = replace(names, numbered=False)
            if table.counts_from_zero and not names.numbered and all(map(_is_position, live)):
                shown = [*live, *(label for label in last if _is_position(label) and label < self.count)]
                names.require_count(int(max(shown, default=-1)) + 1, from_one=0 not in shown)
            return
        if table.probability is None:
            _require_clear_names(sorted(live, key=str), names.key)
        # What only ever ends an episode is a state if it looks like the others, and not like a mere mark.
        if all(map(is_number, live)):
            low, high = min([0, *live]), max([MAX_STATES - 1, *live])
            last = [n for n in last if is_number(n) and (low < 0 or 0 <= n <= high or n in known)]
            labels = _counted(sorted({*live, *last}), table.counts_from_zero, names.key)
        else:
            labels = list(dict.fromkeys([*live, *(label for label in last if label != -1 or label in known)]))
            if table.probability is None:  # in a log, the order of the rows is chance
                labels.sort(key=str)
            if all(map(is_number, own)):
                labels.sort(key=lambda label: (0, label) if is_number(label) else (1, 0))
        self.count = len(labels)
        require_at_most(self.count, LIMITS[names.key], names.key)
        if list(labels) != list(range(self.count)):
            self.found = list(labels)
            self.names = Names.read({names.key: self.found}, names.key)

    def positions(self, column: Column, needed: Bools | None = None) -> Ints:
        """A value that is not `needed` may be anything, and is END if it is not known."""
        positions = np.full(len(column.values), END)
        for code, label in enumerate(column.values):
            try:
                if label is None:
                    raise InputError(" is empty.")
                # The rows' own numbers are never positions.
                name = read_label(label, "") if self.found and is_number(label) else label
                positions[code] = self.names.position(name, "", self.count)
            except InputError as fault:
                if needed is None or needed[code]:
                    rule = "" if needed is None else " Only a terminated row may have any next state."
                    raise InputError(f"{column.place_of(code)}{fault}{rule}") from None
        return positions[column.codes]


def read_labels(columns: list[Column], names: Names) -> list[Column]:
    """With numbers in place of text that spells them, and with one spelling for each name."""
    for column in columns:  # twice the limit leaves room for padding, and for marks of the end
        if len(column.values) > 2 * LIMITS[names.key]:
            require_at_most(len(column.values), LIMITS[names.key], names.key)
    values = {value for column in columns for value in column.values}
    numbers = _numbers({value for value in values if isinstance(value, str)}, names)
    meant = {value: numbers.get(value, value) for value in values}
    identities = {value: identity(label) for value, label in meant.items()}
    if names.labels is None and len(set(identities.values())) < len(set(meant.values())):
        meant = identities
    for column in columns:
        spelling: dict[str, str] = {}
        for code, text in enumerate(column.values):
            if isinstance(text, bool):
                raise InputError(f"{column.place_of(code)} must be a number or a name in quotes, not {text}.")
            is_decimal = text in numbers and re.search("[.,]", text)  # 1.1 and 1.10 may be two names
            if is_decimal and (other := spelling.setdefault(text.rstrip("0"), text)) != text:
                raise InputError(
                    f"{column.place_of(code)} is {quoted(text)}, and an earlier one is {quoted(other)}. "
                    "Write them alike if they are the same, and otherwise as different numbers."
                )
    return [replace(column, values=[meant[value] for value in column.values]) for column in columns]


def identity(label: Any) -> Any:
    """The number, the tuple or the text that a name stands for. A float32 stands for what it prints as."""
    label = _parsed(normalize("NFC", label)) if isinstance(label, str) else label
    if isinstance(label, tuple):
        return tuple(map(identity, label))
    is_single = isinstance(label, float) and abs(label) < MAX_NAME and float(np.float32(label)) == label
    return float(str(np.float32(label))) if is_single else label


def read_label(name: Any, place: str) -> str:
    if isinstance(name, Enum) or is_list(name):
        return str(as_label(name))
    if not is_number(name):
        return read_text(name, place)
    if not abs(name) < MAX_NAME:
        raise InputError(f"{place} is {quoted(name)}, which can be a name only in quotes.")
    return _spelled(name)


def unquoted(label: str) -> int | float | str:
    """The number whose label this is, or else the label."""
    with suppress(ValueError):
        if abs(number := float(label)) < MAX_NAME and _spelled(number) == label:
            return int(number) if number.is_integer() else number
    return label


def require_distinct(labels: tuple[str, ...], place: str) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise InputError(f"{place} has the name {quoted(label)} more than once.")


def _unwrapped(text: str) -> str:
    return WRAPPED.sub(r"\1\2", RESET.sub(r"\1", " ".join(text.split())))


def _parsed(text: str) -> Any:
    if (plain := _unwrapped(text)) == text.strip() and not re.search(r"^[(\[]|,", plain):
        return unquoted(text)
    plain = re.sub(r"\b(true|false)\b", lambda flag: flag[0].title(), plain)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            hash(value := as_label(ast.literal_eval(plain if "," in plain else GAP.sub(",", plain))))
        if is_number(value) or isinstance(value, tuple | str):
            return value
    return plain


def _numbers(texts: set[str], names: Names) -> dict[str, Any]:
    """The number that each text spells, unless all of them are among the names as text."""
    numbers = {
        text: as_label(number)
        for text in texts
        if NUMERAL.fullmatch(plain := _unwrapped(text))
        and abs(number := float(plain.replace("−", "-").replace(",", "."))) < MAX_NAME
    }
    # 1,0 and 2,0 have decimal commas, but beside 1,2 they are more likely the cells of a grid.
    cells = {text for text in texts if "," in _unwrapped(text)}
    if any(numbers.get(text, 0.5) % 1 for text in cells):
        numbers = {text: n for text, n in numbers.items() if text not in cells}
    if names.labels is not None and all(text in names.labels or n < 0 for text, n in numbers.items()):
        return {text: n for text, n in numbers.items() if text not in names.labels}
    return numbers


def _counted(numbers: list[Any], from_zero: bool, kind: str) -> Sequence[Any]:
    """Whole numbers from 0 or from 1 keep their places, even if the rows skip some."""
    whole = [int(number) for number in numbers if _is_position(number)]
    if from_zero:
        require_at_most(max(whole, default=0) + 1, LIMITS[kind], kind)
        return range(max(whole, default=0) + 1)
    if whole and whole == numbers and whole[0] <= 1 and whole[-1] - whole[0] < LIMITS[kind]:
        return range(whole[0], whole[-1] + 1)
    return numbers


def _require_clear_names(labels: list[Any], kind: str) -> None:
    """A log has no sums to give a slip away, so names that may be gaps, or that nearly agree, are refused."""
    seen: dict[Any, Any] = {}
    gaps = [label for label in labels if isinstance(label, str) and MISSING.fullmatch(label)]
    if gaps and not all(isinstance(identity(label), str) for label in labels):
        raise InputError(
            f"Among the log's {kind}, {quoted(gaps[0])} seems to mark a missing value. Leave those rows out, "
            "or rename it."
        )
    for label in dict.fromkeys(labels):
        if (other := seen.setdefault(_likeness(identity(normalize("NFKC", str(label)))), label)) != label:
            raise InputError(
                f"The log has the {kind} {quoted(other)} and {quoted(label)}. Write them alike if they are "
                "the same, and otherwise rename one."
            )


def _likeness(label: Any) -> Any:
    if isinstance(label, tuple):
        return _likeness(label[0]) if len(label) == 1 else tuple(map(_likeness, label))
    if isinstance(label, str) and len(label) > 2:  # short names, such as Aa and AA, may well differ by case
        return label.strip().casefold()
    return float(np.float32(label)) if isinstance(label, float) and abs(label) < MAX_NAME else label


def _is_position(label: Any) -> bool:
    return is_number(label) and 0 <= label < np.inf and label % 1 == 0


def _spelled(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")  # adding 0 turns −0 into 0
