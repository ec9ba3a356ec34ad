"""CSV and TSV files, as people, spreadsheets and R write them."""

import csv
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_ROWS
from algorithms.sources.columns import WANTED, Column, TransitionTable, find_roles, read_frame, roles_of
from algorithms.sources.values import quoted, read_number

SEPARATORS = ",;\t| "
TOP_LINES = 100  # among which the header is
SPARE_COLUMNS = 100  # that a later line may have beyond those of the top lines
OTHER_MARK = {".": ",", ",": "."}
EITHER = r"[^\d.,\n]*[1-9]\d{0,2}[.,]\d{3}[^\d.,\n]*"  # 1,234 is a little over one, or over a thousand
SPACES = " '’\u00a0\u202f\u2009"  # which only ever group thousands


def read_csv(path: Path) -> TransitionTable:
    import pandas as pd

    with path.open(encoding="utf-8-sig") as file:
        separator, skipped, names = _find_header(list(islice(file, TOP_LINES)))
        find_roles(names)  # to refuse a long file quickly

        def parse(width: int) -> Any:
            file.seek(0)
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                return pd.read_csv(
                    file,
                    sep=separator,
                    skiprows=skipped,
                    names=range(width),
                    index_col=False,
                    dtype=object,  # so that no name is taken for a number
                    na_filter=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,  # so that rows keep the numbers of their lines
                    nrows=MAX_ROWS + 1,
                )

        try:
            frame = parse(len(names))
        except (pd.errors.ParserError, pd.errors.ParserWarning):  # a line may be longer than the top ones
            file.seek(0)
            frame = parse(len(names) + min(max(line.count(separator) for line in file), SPARE_COLUMNS))
    frame.columns, frame.index = names + [""] * (frame.shape[1] - len(names)), frame.index + skipped + 1
    return read_frame(frame, partial(_read_decimals, separator=separator))


def _find_header(lines: list[str]) -> tuple[str, int, list[str]]:
    """The separator, the number of rows up to the header's end, and a name for each column."""
    most, found = 1, None
    for separator in SEPARATORS:
        if found and separator == " ":  # which any title has too
            break
        with suppress(csv.Error):  # a stray quote can swallow the rest under the wrong separator
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            for k, row in enumerate(rows):
                if (known := len(set(roles_of(row)) - {None})) > most:
                    names = [""] * _has_row_names(rows[k:], lines[min(k + 1, len(lines) - 1)]) + [
                        name.strip() for name in row
                    ]
                    unnamed = [""] * (max(map(len, rows[k:])) - len(names))
                    most, found = known, (separator, k + 1, names + unnamed)
    if found is None:
        raise InputError(
            f"None of the first {TOP_LINES} lines is a header. A table needs one that names its columns, "
            f"between commas, semicolons or tabs: {WANTED}."
        )
    return found


def _has_row_names(rows: list[list[str]], line: str) -> bool:
    """Whether each row starts with a name of its own, which has no cell in the header, as R writes them."""
    header, *rows = filter(any, rows)
    if {len(row) for row in rows} != {len(header) + 1} or not any(row[-1].strip() for row in rows):
        return False
    first = [row[0] for row in rows]
    are_counted = len(first) > 2 and first == [str(k + 1) for k in range(len(first))]
    return are_counted or (line.startswith('"') and len(set(first)) == len(first))


def _read_decimals(columns: Mapping[str, Column], separator: str) -> dict[str, Floats]:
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
    text, percent = re.subn(r"\s*%(?=\s*\)?$)", "", cell)
    text = re.sub(r"^\(\s*(.*?)\s*\)$", r"-\1", text)  # the accounting format's minus
    if not re.fullmatch(EITHER, text):
        last = max(OTHER_MARK, key=text.rfind)
        mark = last if text.count(last) == 1 else OTHER_MARK[last]
    elif mark is None:
        whole, longer = re.sub("[.,]", "", cell), re.sub(r"\d{3}(?!.*\d)", r"\g<0>0", cell)
        raise InputError(
            f"{place} is {quoted(cell)}, which could mean {whole} or {cell.replace(',', '.')}, and the "
            f"file's other numbers do not settle which. Write {whole} or {longer}."
        )
    group = f"[{OTHER_MARK[mark]}{SPACES}]"
    if re.fullmatch(rf"[+−-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?", text):
        text = re.sub(group, "", text)
    with suppress(InputError):
        if not np.isnan(number := read_number(text.replace(mark, "."), place)):
            return number / 100 if percent else number
    raise InputError(f"{place} is {quoted(cell)}, but must be a number such as 0.5, 1/3 or 50%.")
