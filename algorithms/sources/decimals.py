"""Numbers as spreadsheets write them: with a decimal point or comma, groups of thousands, or a % sign."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.sources.columns import Column
from algorithms.sources.values import quoted, read_number

OTHER_MARK = {".": ",", ",": "."}
EITHER = r"[+−-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is a little over one, or over a thousand
SPACES = " '’\u00a0\u202f\u2009"  # which only ever group thousands


def read_decimals(columns: Mapping[str, Column], separator: str) -> dict[str, Floats]:
    """The columns as numbers. Those that can be read in one way only show how to read the others."""
    texts = {role: "\n".join(value or "" for value in column.values) for role, column in columns.items()}
    marks = {mark for mark in OTHER_MARK if any(_shows(mark, text, role) for role, text in texts.items())}
    if not marks and separator != ";" and not any("," in text for text in texts.values()):
        marks = {"."}
    mark = marks.pop() if len(marks) == 1 else None
    return {role: _read_column(column, texts[role], mark)[column.codes] for role, column in columns.items()}


def _shows(mark: str, text: str, role: str) -> bool:
    """Whether some line has this as its decimal mark, beyond doubt."""
    if mark not in text:
        return False
    if role == "probability":  # never in the thousands
        return True
    return bool(re.search(rf"^(?!{EITHER}$)[^{mark}\n]*[{mark}][^.,\n]*$", text, re.MULTILINE))


def _read_column(column: Column, text: str, mark: str | None) -> Floats:
    if mark and OTHER_MARK[mark] not in text:
        with suppress(ValueError):  # the slower way reads more, and names the cell
            numbers = np.array(text.replace(",", ".").split("\n"), dtype=float)
            if len(numbers) == len(column.values) and not np.isnan(numbers).any():
                return numbers
    return np.array(column.read(partial(_read_cell, mark=mark)))


def _read_cell(cell: str | None, place: str, mark: str | None) -> float:
    if cell is None:
        raise InputError(f"{place} is empty, but must be a number.")
    text = cell.removesuffix("%").rstrip()
    if text.startswith("(") and text.endswith(")"):  # the accounting format's minus
        text = f"-{text[1:-1]}"
    if not re.fullmatch(EITHER, text):
        last = max(OTHER_MARK, key=text.rfind)
        mark = last if text.count(last) == 1 else OTHER_MARK[last]
    elif mark is None:
        digits, decimal = re.sub("[.,]", "", text), text.replace(",", ".")
        raise InputError(
            f"{place} is {quoted(cell)}, which could mean {digits} or {decimal}, and the file's other "
            f"numbers do not settle which. Write {digits} or {text}0."
        )
    group = f"[{OTHER_MARK[mark]}{SPACES}]"
    if re.fullmatch(rf"[+−-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?", text):
        text = re.sub(group, "", text)
    with suppress(InputError):
        if not np.isnan(number := read_number(text.replace(mark, "."), place)):
            return number / 100 if cell.endswith("%") else number
    raise InputError(f"{place} is {quoted(cell)}, but must be a number such as 0.5, 1/3 or 50%.")
