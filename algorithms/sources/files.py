"""Problem files: the same keys in TOML, JSON and NPZ, and tables of transitions in CSV and TSV."""

import json
import math
import re
import tomllib
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import tomli_w

from algorithms.base import limits
from algorithms.base.errors import InputError
from algorithms.base.files import replacing
from algorithms.mdp.problem import Problem
from algorithms.sources.columns import roles_of
from algorithms.sources.keys import FOREIGN_KEYS, KEYS, Keys, standard_keys, to_file_keys
from algorithms.sources.rows import is_dictionary, read_named
from algorithms.sources.spreadsheets import read_csv
from algorithms.sources.values import quoted, read_word

TABLES = (".csv", ".tsv")
LARGEST_ARRAYS = {"outcomes": 6 * limits.MAX_OUTCOMES, "features": limits.MAX_FEATURE_ENTRIES}


def save(problem: Problem, path: str | Path) -> None:
    """Write a .toml, .json or .npz file from which `load` gives the same problem, to the last digit.

    Parameters
    ----------
    problem : Problem
        From `load` or a converter.
    path : str or Path
        Its suffix chooses the format. A file that is there is replaced only once the new one is complete.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from algorithms import load
    >>> with TemporaryDirectory() as folder:
    ...     save(load("coin"), f"{folder}/coin.toml")
    ...     load(f"{folder}/coin.toml").mdp.gamma
    0.1
    """
    if (suffix := _suffix_of(Path(path))) in TABLES:
        raise InputError(f"Cannot write {path}: a table holds only the outcomes. Use .toml, .json or .npz.")
    with replacing(path) as draft, draft.open("wb") as stream:
        if suffix == ".npz":
            np.savez_compressed(stream, **to_file_keys(problem))
        else:
            stream.write(as_text(problem, suffix).encode())


def read_keys(path: Path) -> Keys:
    try:
        if path.is_dir():
            raise InputError("This is a directory, not a problem file.")
        suffix, size = _suffix_of(path), path.stat().st_size
    except OSError as error:
        raise InputError(f"Cannot read the file: {error.strerror}.") from error
    if size == 0:
        raise InputError("The file is empty.")
    largest = limits.MAX_ARCHIVE_BYTES if suffix == ".npz" else limits.MAX_TEXT_BYTES
    limits.require_at_most(size, largest, "bytes in the file")
    try:
        keys = _with_columns_gathered(_read(path, suffix))
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError("The file is not UTF-8 text. Save it again as UTF-8.") from error
    except RecursionError as error:
        raise InputError("The file's lists are nested too deeply.") from error
    except Exception as error:  # on damaged input the parsers, zipfile and its codecs raise a dozen kinds
        cause = str(error).strip() + _lookalike(path, str(error))
        raise InputError(f"Cannot read the file as {suffix[1:].upper()}: {cause}") from error
    return {"name": path.stem, **standard_keys(keys)}


def _lookalike(path: Path, cause: str) -> str:
    """A no-break space or a curly quote looks just like what the parser wants, so it is named."""
    if not (place := re.search(r"line (\d+),? column (\d+)", cause)):
        return ""
    line = "".join(path.read_text("utf-8-sig", "ignore").split("\n")[int(place[1]) - 1 :][:1])
    found = line[int(place[2]) - 1 :][:1]
    return "" if found.isascii() else f". The character there is {unicodedata.name(found, repr(found))}."


def _suffix_of(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in (".toml", ".json", ".npz", *TABLES):
        advice = " Save the sheet as CSV." if suffix in (".xlsx", ".xls", ".ods") else ""
        raise InputError(
            f"A problem file's name ends in .toml, .json or .npz, and a table's in .csv or .tsv, but this is "
            f"{path.name!r}.{advice}"
        )
    return suffix


def _read(path: Path, suffix: str) -> Keys:
    if suffix in TABLES:
        return {"outcomes": read_csv(path)}
    if suffix == ".npz":
        return _read_npz(path)
    if suffix == ".toml":
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    if _is_bare_table(document):
        return {"outcomes": read_named(document) or document}
    if not isinstance(document, dict):
        raise InputError('The file must hold one JSON object, such as {"gamma": 0.9, ...}.')
    return document


def _with_columns_gathered(keys: Keys) -> Keys:
    """A file may hold the columns of a table or a log, each under its own name, beside other keys."""
    roles = dict(zip(keys, roles_of(keys), strict=True))
    states = {read_word(key) for key, role in roles.items() if role in ("state", "next_state")}
    if states <= {*KEYS, *FOREIGN_KEYS} or {"transitions", "outcomes", "P"} & keys.keys():
        return keys
    others = {key: value for key, value in keys.items() if key in KEYS and not roles[key]}
    table = read_named({key: value for key, value in keys.items() if key not in others})
    return {**others, "outcomes": table} if table else keys


def _is_bare_table(document: Any) -> bool:
    """Whether it is a table P[s][a], whose states may well be called start or terminal."""
    if not isinstance(document, dict):
        return is_dictionary(document)
    if not document or {"outcomes", "transitions", "p"} & {key.strip().lower() for key in document}:
        return False
    return all(isinstance(value, dict) or key.isdigit() for key, value in document.items())


def _without_repeats(pairs: list[tuple[str, Any]]) -> Keys:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"The key {quoted(key)} is given twice.")
    return dict(pairs)


def _read_npz(path: Path) -> Keys:
    with zipfile.ZipFile(path) as archive:
        members = _without_repeats([(Path(member.filename).stem, member) for member in archive.infolist()])
        declared = sum(_declared_bytes(archive.open(member), key) for key, member in members.items())
        limits.require_at_most(declared, limits.MAX_ARCHIVE_BYTES, "bytes in the file's arrays")
        arrays = {key: np.lib.format.read_array(archive.open(member)) for key, member in members.items()}
    return {key: array if array.ndim else array.item() for key, array in arrays.items()}


def _declared_bytes(stream: IO[bytes], key: str) -> int:
    """The size of an array, from its header alone."""
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(f"{key} holds pickled Python objects, which are never loaded. Save plain arrays.")
    entries = math.prod(max(length, 1) for length in shape)
    largest = LARGEST_ARRAYS.get(key.lower(), limits.MAX_TABLE_ENTRIES)
    limits.require_at_most(entries, largest, f"entries in {key}")
    # Whatever is not a number is read one Python object at a time.
    return entries * (max(dtype.itemsize, 8) if dtype.kind in "biuf" else dtype.itemsize + 100)


def as_text(problem: Problem, suffix: str = ".toml") -> str:
    keys = to_file_keys(problem)
    plain = {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in keys.items()}
    plain["outcomes"] = [
        [*(int(x) if x.is_integer() else x for x in names), p, r, bool(end)]
        for *names, p, r, end in plain["outcomes"]
    ]
    if suffix == ".toml":
        return "".join(f"{key} = {_layout(value, _toml, '')}\n" for key, value in plain.items())
    scalar = partial(json.dumps, ensure_ascii=False)
    lines = ",\n".join(f'  "{key}": {_layout(value, scalar, "  ")}' for key, value in plain.items())
    return f"{{\n{lines}\n}}\n"


def _toml(value: Any) -> str:
    return tomli_w.dumps({"x": value}).removeprefix("x = ").rstrip("\n")


def _layout(value: Any, scalar: Callable[[Any], str], indent: str) -> str:
    """A table with one row to a line. Lists of finite numbers and flags read the same in TOML and JSON."""
    if not isinstance(value, list | tuple):
        return scalar(value)
    if value and isinstance(value[0], list):
        rows = ",\n".join(f"{indent}  {json.dumps(row)}" for row in value)
        return f"[\n{rows}\n{indent}]"
    return f"[{', '.join(map(scalar, value))}]"
