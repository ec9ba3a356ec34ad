"""Checks on the files that a command is asked to write, made before any long work."""

import os
from pathlib import Path

from algorithms.base.errors import InputError

FIGURE_SUFFIXES = (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg")


def require_writable(
    figure: str | os.PathLike[str] | None,
    page: str | os.PathLike[str] | None = None,
    arrays: str | None = None,
    table: str | os.PathLike[str] | None = None,
) -> None:
    if figure is not None and Path(figure).suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(
            f"Cannot write {figure}: a figure's name ends in one of {', '.join(FIGURE_SUFFIXES)}."
        )
    if page is not None and Path(page).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {page}: a report's name ends in .html.")
    if arrays is not None and Path(arrays).suffix.lower() != ".npz":
        raise InputError(f"Cannot write {arrays}: a certificate's name ends in .npz.")
    if table is not None and Path(table).suffix.lower() != ".csv":
        raise InputError(f"Cannot write {table}: a table's name ends in .csv.")
    for path in (figure, page, arrays, table):
        if path is not None and not os.access(Path(path).parent, os.W_OK):
            raise InputError(f"Cannot write {path}: its folder does not exist, or is not writable.")
