"""Which cells of a table name the same state or action, where text may spell a number or a tuple."""

import re
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_ACTIONS, MAX_STATES, require_at_most
from algorithms.sources.columns import Column
from algorithms.sources.names import LARGEST_NAME, Names, as_label
from algorithms.sources.values import quoted

LIMITS = {"states": MAX_STATES, "actions": MAX_ACTIONS}
NUMERAL = re.compile(r"[+−-]?(0|[1-9]\d*)([.,]\d*)?([eE][+-]\d+)?")  # 01 and 1e5 are more likely names
CELL = re.compile(r"[(\[]?-?\d{1,15}(, ?-?\d{1,15})+[)\]]?")


def read_labels(columns: list[Column], names: Names) -> list[Column]:
    """With numbers and tuples in place of text that spells them, unless that text is among the names."""
    for column in columns:  # twice the limit leaves room for padding, and for marks of the end
        if len(column.values) > 2 * LIMITS[names.key]:
            require_at_most(len(column.values), LIMITS[names.key], names.key)
    values = [value for column in columns for value in column.values]
    texts = {value for value in values if isinstance(value, str)}
    meant = _numbers(texts, names)
    if tuples := {str(value): value for value in values if isinstance(value, tuple)}:
        # JSON has a tuple as a list where it is a next state, but as text where it is a key.
        cells = filter(CELL.fullmatch, texts - set(names.labels or ()))
        meant |= {text: tuple(map(int, re.findall(r"-?\d+", text))) for text in cells} | tuples
    return [_with_meanings(column, meant) for column in columns]


def require_one_spelling(labels: list[Any], kind: str) -> None:
    """A log has no sums to give a slip away. Short names, such as Aa and AA, may well differ by case."""
    seen: dict[str, str] = {}
    for label in (label for label in labels if isinstance(label, str) and len(label) > 2):
        if (other := seen.setdefault(normalize("NFKC", label).strip().casefold(), label)) != label:
            raise InputError(
                f"The log has the {kind} {quoted(other)} and {quoted(label)}. Write them alike if they are "
                "the same, and otherwise rename one."
            )


def _numbers(texts: set[str], names: Names) -> dict[str, Any]:
    numbers = {
        text: as_label(number)
        for text in texts
        if NUMERAL.fullmatch(text.strip())
        and abs(number := float(text.replace("−", "-").replace(",", "."))) < LARGEST_NAME
    }
    # 1,0 and 2,0 have decimal commas, but beside 1,2 they are more likely the cells of a grid.
    if any("," in text and numbers.get(text, 0.5) % 1 for text in texts):
        numbers = {text: n for text, n in numbers.items() if "," not in text}
    if names.labels is not None and all(text in names.labels or n < 0 for text, n in numbers.items()):
        return {text: n for text, n in numbers.items() if text not in names.labels}
    return numbers


def _with_meanings(column: Column, meant: dict[str, Any]) -> Column:
    spelling: dict[Any, str] = {}
    for code, text in enumerate(column.values):
        if isinstance(text, bool):
            raise InputError(f"{column.place_of(code)} must be a number or a name in quotes, not {text}.")
        if text in meant and (other := spelling.setdefault(meant[text], text)) != text:
            raise InputError(
                f"{column.place_of(code)} is {quoted(text)}, and an earlier one is {quoted(other)}. Write "
                "them alike if they are the same, and otherwise give them names that differ as numbers."
            )
    return replace(column, values=[meant.get(value, value) for value in column.values])
