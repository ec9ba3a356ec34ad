"""The user's numbers, tables and text, read without evaluating any of it."""

import difflib
import math
import re
import reprlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_MAGNITUDE, MAX_NAME, MAX_TABLE_ENTRIES, require_at_most

SUM_TOLERANCE = 1e-3  # probabilities whose sum is this close to 1 are renormalised
ROUNDING = 1e-12  # a sum this close to 1 is left alone, so that saving and loading change no digit
DEEPEST_TABLE = 3
FLAGS = dict.fromkeys(("true", "t", "yes", "y"), True) | dict.fromkeys(("false", "f", "no", "n"), False)

_BRIEF = reprlib.Repr()
_BRIEF.maxstring, _BRIEF.maxlevel = 80, 2


def read_number(value: Any, key: str) -> float:
    """A number, or text such as "0.5" or "1/3"."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    try:
        if isinstance(value, str):
            numerator, slash, denominator = value.replace("−", "-").partition("/")
            return float(numerator) / (float(denominator) if slash else 1)
        if is_number(value):
            return float(value)
    except ZeroDivisionError:
        raise InputError(f"{key} divides by zero: {quoted(value)}.") from None
    except OverflowError:
        raise InputError(f"{key} is too large for float64.") from None
    except (TypeError, ValueError):
        pass
    raise InputError(f'{key} must be a number such as 0.5 or "1/3", not {quoted(value)}.')


def read_flag(value: Any, key: str) -> bool:
    """True or false, as such, as 1 or 0, or as text."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str) and (word := value.strip().lower()) in FLAGS:
        return FLAGS[word]
    with suppress(InputError):
        number = read_number(value.replace(",", ".") if isinstance(value, str) else value, key)
        if number in (0, 1):
            return number == 1
    raise InputError(f"{key} is {quoted(value)}, but must be true or false, or 1 or 0.")


def read_table(value: Any, key: str) -> Floats:
    """A rectangular array from an array or nested lists."""
    shape: tuple[int, ...] = ()
    level = [_dense(value, key)]
    while level and is_list(level[0]):
        if all(is_numeric_array(item) and item.shape == np.shape(level[0]) for item in level):
            shape += level[0].shape
            require_at_most(math.prod(shape), MAX_TABLE_ENTRIES, f"entries in {key}")
            with np.errstate(over="ignore"):
                return np.asarray(level if len(level) > 1 else level[0], dtype=float).reshape(shape)
        if len(shape) == DEEPEST_TABLE:
            raise InputError(f"{key} is nested more than {DEEPEST_TABLE} deep.")
        require_one_length(level, key, shape)
        shape += (len(level[0]),)
        require_at_most(math.prod(shape), MAX_TABLE_ENTRIES, f"entries in {key}")
        level = list(chain.from_iterable(np.asarray(x) if isinstance(x, np.matrix) else x for x in level))
    return _read_entries(level, key, shape)


def read_text(value: Any, key: str) -> str:
    if isinstance(value, int | np.integer) and not isinstance(value, bool) and abs(int(value)) < 10**18:
        return str(value)
    if not isinstance(value, str):
        raise InputError(f"{key} must be text, not {quoted(value)}.")
    if re.search(r"[\x00\ud800-\udfff]", text := str(value)):
        raise InputError(f"{key} holds a character that cannot be printed: {quoted(value)}.")
    return text


def read_word(word: str) -> str:
    """A key or a word, in its standard spelling."""
    word = word.strip().lower()
    return "behaviour" if word == "behavior" else word


def require_entries(table: Floats, good: Bools, key: str, rule: str) -> None:
    """Name the first entry that breaks a rule."""
    if not good.all():
        first = int(good.argmin())
        raise InputError(f"{_place(key, first, table.shape)} is {table.flat[first]:g}, but {rule}.")


def require_moderate(table: Floats, key: str) -> None:
    rule = f"it must be a number of size at most {MAX_MAGNITUDE:g}"
    require_entries(table, np.abs(table) <= MAX_MAGNITUDE, key, rule)


def without_rounding(probability: Floats, key: str, changes: list[str]) -> Floats:
    """With 0 for what subtraction leaves just below it, as 1 − 0.8 − 0.2 does."""
    tiny = (probability < 0) & (probability >= -ROUNDING)
    if not tiny.any():
        return probability
    changes.append(
        f"Probabilities in {key} that rounding left below 0, down to {probability[tiny].min():.2g}, are 0."
    )
    return np.where(tiny, 0.0, probability)


def normalised(
    probability: Floats, row: Ints, required: Bools, key: str, name: Callable[[int], str], changes: list[str]
) -> Floats:
    """Probabilities that sum to 1 in each row. Rows that are not `required` must be empty."""
    probability = without_rounding(probability, key, changes)
    valid = (probability >= 0) & (probability <= MAX_MAGNITUDE)
    if not valid.all():
        first = valid.argmin()
        raise InputError(
            f"{key}{name(row[first])} has the probability {probability[first]:g}, "
            "which is not between 0 and 1."
        )
    sums = np.where(required, np.bincount(row, probability, len(required)), 1.0)
    error = np.abs(sums - 1)
    if (wrong := error > SUM_TOLERANCE + ROUNDING).any():
        first = wrong.argmax()
        raise InputError(
            f"The probabilities of {key}{name(int(first))} sum to {sums[first]:.10g}, which is not "
            f"within {SUM_TOLERANCE:g} of 1."
        )
    if count := np.count_nonzero(error > ROUNDING):
        changes.append(
            f"Renormalised {count:,} row{'s' if count > 1 else ''} of {key}, whose probabilities missed a "
            f"sum of 1 by at most {error.max():.2g}."
        )
    return probability / np.where(error > ROUNDING, sums, 1)[row]


def shape_error(key: str, shape: tuple[int, ...], wanted: str, advice: str = "") -> InputError:
    found = f"has shape {list(shape)}" if shape else "is a single number"
    return InputError(f"{key} {found}, but must be {wanted}. {advice}".strip())


def unknown_word(key: str, word: str, known: Iterable[str]) -> InputError:
    return InputError(f"{key} is {quoted(word)}, which is not a known word. {suggestion(word, known)}")


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists them all."""
    known = list(known)
    nearest = difflib.get_close_matches(word[:100].lower(), known, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"The choices are {', '.join(known)}."


def quoted(value: Any) -> str:
    """The value as a message shows it, cut short if it is long."""
    try:
        return _BRIEF.repr(value.item() if isinstance(value, np.generic) else value)
    except ValueError:  # Python will not print an integer of thousands of digits
        return "a huge number"


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def as_label(value: Any) -> Any:
    """In Python's own types, so that equal names compare and print alike. NaN is None, an empty cell."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        if len(value) == 2 and isinstance(value[1], dict):  # all that gymnasium's reset returns
            return as_label(value[0])
        return tuple(map(as_label, value))
    if isinstance(value, Enum):
        return value.value if is_number(value) else value.name
    if isinstance(value, float) and (value != value or (value.is_integer() and abs(value) < MAX_NAME)):
        return int(value) if value == value else None
    return value


def is_list(value: Any) -> bool:
    return value.ndim > 0 if isinstance(value, np.ndarray) else isinstance(value, list | tuple | range)


def as_vector(value: Any) -> Any:
    """np.matrix has no vectors, so one row or one column of it stands for one."""
    return np.asarray(value).ravel() if isinstance(value, np.matrix) and 1 in value.shape else value


def is_sparse(value: Any) -> bool:
    """Whether it is one of scipy's sparse arrays or matrices, without importing scipy to ask."""
    return hasattr(value, "tocoo")


def is_numeric_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"


def _dense(value: Any, key: str) -> Any:
    """Sparse matrices, data frames and other libraries' arrays as numpy's."""
    if is_sparse(value):
        require_at_most(math.prod(value.shape), MAX_TABLE_ENTRIES, f"entries in {key}")
        return value.toarray()
    return np.asarray(value) if hasattr(value, "__array__") and np.ndim(value) else value


def require_one_length(level: list[Any], key: str, shape: tuple[int, ...]) -> None:
    length = len(level[0])
    if set(map(type, level)) <= {list, tuple} and set(map(len, level)) == {length}:
        return
    for index, item in enumerate(level):
        if not is_list(item) or len(item) != length:
            found = f"has length {len(item)}" if is_list(item) else f"is {quoted(item)}"
            raise InputError(
                f"{key} is ragged: {_place(key, index, shape)} {found}, but {_place(key, 0, shape)} is a "
                f"list of length {length}."
            )


def _read_entries(entries: list[Any], key: str, shape: tuple[int, ...]) -> Floats:
    if set(map(type, entries)) <= {int, float}:
        with suppress(OverflowError):  # the loop below names the entry
            return np.array(entries, dtype=float).reshape(shape)
    table = np.empty(len(entries))
    for index, entry in enumerate(entries):
        try:
            table[index] = read_number(entry, "")
        except InputError as fault:  # only now is it worth spelling out the place
            raise InputError(f"{_place(key, index, shape)}{fault}") from None
    return table.reshape(shape)


def _place(key: str, flat_index: int, shape: tuple[int, ...]) -> str:
    return key + "".join(f"[{index}]" for index in np.unravel_index(flat_index, shape))
