"""The files that a result can write, and what is checked before any work goes into one."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from algorithms.base.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]


class Output(NamedTuple):
    """`method` is the result's own, which writes it."""

    method: str
    noun: str
    suffixes: tuple[str, ...]
    help: str
    flag: str = ""  # if it is not the output's name


OUTPUTS = {
    "plot": Output(
        "plot",
        "figure",
        (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg"),
        "Write the figure: .png, .svg or .pdf.",
    ),
    "html": Output("html", "report", (".html", ".htm"), "Write the full report, as one self-contained page."),
    "save": Output(
        "save", "certificate", (".npz",), "Write the certificate, for a reader to check with numpy."
    ),
    "counterexample": Output("save", "counterexample", (".toml",), "Write the counterexample.", "save"),
    "csv": Output("to_csv", "table", (".csv",), "Write every curve, as a tidy table."),
}


def require_writable(kind: str, path: FilePath, sources: Iterable[object] = ()) -> None:
    """`sources` are the problems as they were given. One that is a file is never replaced."""
    output = OUTPUTS[kind]
    if any(_is_same_file(path, source) for source in sources if isinstance(source, str | os.PathLike)):
        raise InputError(f"Cannot write {path}: that is the problem's own file. Choose another name.")
    if Path(path).suffix.lower() not in output.suffixes:
        raise InputError(
            f"Cannot write {path}: a {output.noun}'s name ends in {' or '.join(output.suffixes)}."
        )
    if not os.access(Path(path).parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder does not exist, or is not writable.")


def _is_same_file(path: FilePath, source: FilePath) -> bool:
    try:
        return Path(os.path.realpath(path)).samefile(source)  # the place that `replacing` writes to
    except (OSError, ValueError):  # one of the two is no file
        return False
