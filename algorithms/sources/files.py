"""Problem files: the same keys in TOML, JSON and NPZ, and tables of transitions in CSV and TSV."""

import json
import math
import tomllib
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import tomli_w

from algorithms.base.errors import InputError
from algorithms.base.files import replacing
from algorithms.base.limits import (
    MAX_ARCHIVE_BYTES,
    MAX_FEATURE_ENTRIES,
    MAX_OUTCOMES,
    MAX_TABLE_ENTRIES,
    MAX_TEXT_BYTES,
    require_at_most,
)
from algorithms.mdp.problem import Problem
from algorithms.sources.columns import roles_of
from algorithms.sources.keys import FOREIGN_KEYS, KEYS, Keys, standard_keys, to_file_keys
from algorithms.sources.rows import is_dictionary, read_named
from algorithms.sources.spreadsheets import read_csv
from algorithms.sources.values import quoted, read_word

Items = Iterable[tuple[str, Any]]

LARGEST_ARRAYS = {"outcomes": 6 * MAX_OUTCOMES, "features": MAX_FEATURE_ENTRIES}


def save(problem: Problem, path: str | Path) -> None:
    """Write a .toml, .json or .npz file from which `load` gives the same problem, to the last digit.

    Parameters
    ----------
    problem : Problem
        From `load` or a converter.
    path : str or Path
        Its suffix chooses the format. A file that is there is replaced only once the new one is complete.

    Returns
    -------
    None

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from algorithms import load
    >>> with TemporaryDirectory() as folder:
    ...     save(load("coin"), f"{folder}/coin.toml")
    ...     load(f"{folder}/coin.toml").mdp.gamma
    0.1
    """
    if (suffix := _suffix_of(Path(path))) not in WRITERS:
        raise InputError(f"Cannot write {path}: a table holds only the outcomes. Use .toml, .json or .npz.")
    with replacing(path) as draft:
        WRITERS[suffix](to_file_keys(problem), draft)


def read_keys(path: Path) -> Keys:
    try:
        if path.is_dir():
            raise InputError("This is a directory, not a problem file.")
        suffix, size = _suffix_of(path), path.stat().st_size
    except OSError as error:
        raise InputError(f"Cannot read the file: {error.strerror}.") from error
    if size == 0:
        raise InputError("The file is empty.")
    require_at_most(size, MAX_ARCHIVE_BYTES if suffix == ".npz" else MAX_TEXT_BYTES, "bytes in the file")
    try:
        items = _with_columns_gathered(list(READERS[suffix](path)))
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError("The file is not UTF-8 text. Save it again as UTF-8.") from error
    except RecursionError as error:
        raise InputError("The file's lists are nested too deeply.") from error
    except Exception as error:  # on damaged input the parsers, zipfile and its codecs raise a dozen kinds
        raise InputError(f"Cannot read the file as {suffix[1:].upper()}: {str(error).strip()}") from error
    return {"name": path.stem, **standard_keys(items)}


def _suffix_of(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in READERS:
        advice = " Save the sheet as CSV." if suffix in (".xlsx", ".xls", ".ods") else ""
        raise InputError(
            f"A problem file's name ends in .toml, .json or .npz, and a table's in .csv or .tsv, but this is "
            f"{path.name!r}.{advice}"
        )
    return suffix


def _with_columns_gathered(items: list[tuple[str, Any]]) -> Items:
    """A file may hold the columns of a table or a log, each under its own name, beside other keys."""
    roles = dict(zip(dict(items), roles_of(dict(items)), strict=True))
    states = {read_word(key) for key, role in roles.items() if role in ("state", "next_state")}
    if states <= {*KEYS, *FOREIGN_KEYS} or {"transitions", "outcomes", "P"} & roles.keys():
        return items
    columns = {key: value for key, value in items if roles[key] or key not in KEYS}
    table = read_named(columns)
    return [*(item for item in items if item[0] not in columns), ("outcomes", table)] if table else items


def _read_toml(path: Path) -> Items:
    return tomllib.loads(path.read_text(encoding="utf-8-sig")).items()


def _read_json(path: Path) -> Items:
    document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    if _is_bare_table(document):
        return [("outcomes", read_named(document) or document)]
    if not isinstance(document, dict):
        raise InputError('The file must hold one JSON object, such as {"gamma": 0.9, ...}.')
    return document.items()


def _is_bare_table(document: Any) -> bool:
    """Whether it is a table P[s][a], whose states may well be called start or terminal."""
    if not isinstance(document, dict):
        return is_dictionary(document)
    if not document or {"outcomes", "transitions", "p"} & {key.strip().lower() for key in document}:
        return False
    return all(isinstance(value, dict) or key.isdigit() for key, value in document.items())


def _read_csv(path: Path) -> Items:
    return [("outcomes", read_csv(path))]


def _without_repeats(pairs: list[tuple[str, Any]]) -> Keys:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"The key {quoted(key)} is given twice.")
    return dict(pairs)


def _read_npz(path: Path) -> Items:
    items = []
    with zipfile.ZipFile(path) as archive:
        declared = 0
        for member in archive.infolist():
            with archive.open(member) as stream:
                declared += _declared_bytes(stream, Path(member.filename).stem)
        require_at_most(declared, MAX_ARCHIVE_BYTES, "bytes in the file's arrays")
        for member in archive.infolist():
            with archive.open(member) as stream:
                array = np.lib.format.read_array(stream, allow_pickle=False)
            items.append((Path(member.filename).stem, array if array.ndim else array.item()))
    return items


def _declared_bytes(stream: IO[bytes], key: str) -> int:
    """The size of an array, from its header alone."""
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(f"{key} holds pickled Python objects, which are never loaded. Save plain arrays.")
    entries = math.prod(max(length, 1) for length in shape)
    require_at_most(entries, LARGEST_ARRAYS.get(key.lower(), MAX_TABLE_ENTRIES), f"entries in {key}")
    # Whatever is not a number is read one Python object at a time.
    return entries * (max(dtype.itemsize, 8) if dtype.kind in "biuf" else dtype.itemsize + 100)


def _write_toml(keys: Keys, path: Path) -> None:
    def scalar(value: Any) -> str:
        return tomli_w.dumps({"x": value}).removeprefix("x = ").rstrip("\n")

    lines = [f"{key} = {_layout(value, scalar, '')}\n" for key, value in _plain(keys).items()]
    path.write_text("".join(lines), encoding="utf-8")


def _write_json(keys: Keys, path: Path) -> None:
    def scalar(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    lines = [f'  "{key}": {_layout(value, scalar, "  ")}' for key, value in _plain(keys).items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def _write_npz(keys: Keys, path: Path) -> None:
    with path.open("wb") as stream:
        np.savez_compressed(stream, **keys)


def _layout(value: Any, scalar: Callable[[Any], str], indent: str) -> str:
    """A table with one row to a line. Lists of finite numbers and flags read the same in TOML and JSON."""
    if not isinstance(value, list | tuple):
        return scalar(value)
    if value and isinstance(value[0], list):
        rows = ",\n".join(f"{indent}  {json.dumps(row)}" for row in value)
        return f"[\n{rows}\n{indent}]"
    return f"[{', '.join(map(scalar, value))}]"


def _plain(keys: Keys) -> Keys:
    plain = {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in keys.items()}
    plain["outcomes"] = [
        [*(int(x) if x.is_integer() else x for x in names), p, r, bool(end)]
        for *names, p, r, end in plain["outcomes"]
    ]
    return plain


READERS = {".toml": _read_toml, ".json": _read_json, ".npz": _read_npz, ".csv": _read_csv, ".tsv": _read_csv}
WRITERS = {".toml": _write_toml, ".json": _write_json, ".npz": _write_npz}
