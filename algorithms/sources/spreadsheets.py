"""Tables with a header: CSV and TSV files, and DataFrames. pandas is imported only once one is read."""

import csv
import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_ROWS, require_at_most
from algorithms.sources.columns import Column, Place, Table, read_numbers
from algorithms.sources.decimals import read_decimals
from algorithms.sources.headers import NUMERIC, WANTED, find_roles, role_of, table_of
from algorithms.sources.names import as_label

SEPARATORS = ",;\t|"
TOP_LINES = 100  # among which the header is


def read_csv(path: Path) -> Table:
    import pandas as pd

    with path.open(encoding="utf-8-sig") as file:
        separator, skipped, names = _find_header(list(islice(file, TOP_LINES)))
        roles = find_roles(names)
        file.seek(0)
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            frame = pd.read_csv(
                file,
                sep=separator,
                skiprows=skipped,
                names=range(len(names)),
                index_col=False,
                dtype=object,  # so that no name is taken for a number
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,  # so that rows keep the numbers of their lines
                nrows=MAX_ROWS + 1,
            )
    require_at_most(len(frame), MAX_ROWS, "rows")

    def place(k: int) -> Place:
        name = f"The {names[k]}" if names[k] else f"Column {k + 1}, which has no name,"
        return lambda row: f"{name} on line {frame.index[row] + skipped + 1}"

    def column(k: int) -> Column:
        return _column(frame[k], place(k), lambda cell: cell.strip() or None)

    frame = _without_empty_rows(frame, roles, column)
    numbers = read_decimals({role: column(roles[role]) for role in NUMERIC if role in roles}, separator)
    return table_of(names, column, numbers)


def read_frame(frame: Any) -> Table:
    import pandas as pd

    frame = pd.DataFrame(frame)
    require_at_most(len(frame), MAX_ROWS, "rows")
    if any(map(role_of, frame.index.names)):  # as groupby leaves it
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    names = frame.columns.tolist()
    roles = find_roles(names)

    def place(k: int) -> Place:
        return lambda row: f"The {names[k]} in row {frame.index[row]}"

    def column(k: int) -> Column:
        try:
            return _column(frame.iloc[:, k], place(k), as_label)
        except TypeError:  # pandas cannot hash lists or arrays
            return Column.of(frame.iloc[:, k].tolist(), place(k))

    frame = _without_empty_rows(frame, roles, column)
    cells = {role: frame.iloc[:, roles[role]].to_numpy() for role in NUMERIC if role in roles}
    return table_of(names, column, {role: read_numbers(cells[role], place(roles[role])) for role in cells})


def _find_header(lines: list[str]) -> tuple[str, int, list[str]]:
    """The separator, the number of rows up to the header's end, and a name for each column."""
    most, found = 1, None
    for separator in SEPARATORS:
        with suppress(csv.Error):  # a stray quote can swallow the rest under the wrong separator
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            for k, row in enumerate(rows):
                if (known := len(set(map(role_of, row)) - {None})) > most:
                    unnamed = [""] * (max(map(len, rows[k:])) - len(row))
                    most, found = known, (separator, k + 1, [name.strip() for name in row] + unnamed)
    if found is None:
        raise InputError(
            f"None of the first {TOP_LINES} lines is a header. A table needs one that names its columns, "
            f"between commas, semicolons or tabs: {WANTED}."
        )
    return found


def _column(cells: Any, place: Place, clean: Callable[[Any], Any]) -> Column:
    codes, distinct = cells.factorize()
    values = list(map(clean, distinct.tolist()))
    if (missing := codes < 0).any():
        codes, values = np.where(missing, len(values), codes), [*values, None]
    return Column(codes, values, place)


def _without_empty_rows(frame: Any, roles: dict[str, int], column: Callable[[int], Column]) -> Any:
    """A row is empty if its known columns are, or hold only a comment that starts with #."""

    def is_empty(k: int) -> Bools:
        cells = column(k)
        blank = [value is None or (k == 0 and str(value).startswith("#")) for value in cells.values]
        return np.array(blank, dtype=bool)[cells.codes]

    empty = np.ones(len(frame), dtype=bool)
    for role in sorted(roles, key=lambda role: role in NUMERIC):  # the cheap ones nearly always settle it
        if empty.any():
            empty &= is_empty(roles[role])
    if empty.all():
        raise InputError("The table has a header, but no rows.")
    return frame[~empty] if empty.any() else frame
