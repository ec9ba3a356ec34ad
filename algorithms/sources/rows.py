"""Tables from Python's own objects: rows of outcomes, rows of a log, and P[s][a] dictionaries."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_ROWS, require_at_most, require_mdp_size
from algorithms.sources.columns import Column, Place, Table, read_numbers
from algorithms.sources.frames import is_frame
from algorithms.sources.headers import role_of
from algorithms.sources.names import as_label, is_number
from algorithms.sources.spreadsheets import read_frame
from algorithms.sources.values import is_list, read_number, read_table, require_one_length, shape_error

OUTCOME = ("state", "action", "next_state", "probability", "reward", "terminated")
SAMPLE = ("state", "action", "reward", "next_state", "terminated")
USE_SAMPLES = f"For a log, whose rows are ({', '.join(SAMPLE)}), use from_samples."


def read_outcomes(value: Any) -> Table:
    """Whatever may stand under the key outcomes."""
    if isinstance(value, Table):
        return value
    if has_header(value):
        table = read_frame(value)
        if table.probability is None:
            raise InputError("outcomes has no column probability. For a log, use from_samples.")
        return table
    if is_dictionary(value):
        return dictionary_table(dictionary_rows(value, "the table"), value)
    if is_list(value):
        require_mdp_size(0, 0, len(value))
    columns = _columns(value, "outcomes", OUTCOME)
    if len(columns) == len(SAMPLE) and isinstance(columns["reward"][0], bool | np.bool_):
        raise InputError(
            f"The fifth column of outcomes is the reward, but holds true or false. {USE_SAMPLES}"
        )
    return replace(_table(columns, "outcomes[{row}][{k}]"), counts_from_zero=True)


def read_samples(value: Any) -> Table:
    value = list(value) if isinstance(value, Iterator) or hasattr(value, "maxlen") else value
    if has_header(value):
        table = read_frame(value)
        if table.probability is not None:
            raise InputError("samples has a column probability, so it is not a log. Use from_outcomes.")
        return table
    if is_list(value):
        require_at_most(len(value), MAX_ROWS, "rows")
    return _table(_columns(value, "samples", SAMPLE), "samples[{row}][{k}]")


def is_dictionary(value: Any) -> bool:
    """Whether it is laid out as P[s][a], with dictionaries or lists at either level."""
    if isinstance(value, Mapping):
        return True
    for _ in range(3):  # rows of outcomes are at most three deep, where a state is a tuple
        if not (is_list(value) and len(value)):
            return False
        if isinstance(value := value[0], Mapping):
            return True
    return is_list(value)


def dictionary_rows(table: Any, name: str) -> list[tuple[Any, ...]]:
    """P[s][a] as rows of outcomes. A reward that is a number keeps its type, for a wrapper to index by."""
    try:
        require_mdp_size(len(table), 0)
        rows = [
            (state, action, to, p, r if is_number(r) else read_number(r, f"A reward in P of {name}"), *end)
            for state, actions in _items(table)
            for action, outcomes in _items(actions)
            for p, to, r, *end in map(_require_list, outcomes)
        ]
        if set(map(len, rows)) in ({len(OUTCOME) - 1}, {len(OUTCOME)}):
            return rows
    except InputError:
        raise
    except (TypeError, ValueError):
        pass
    raise InputError(f"P[s][a] of {name} must be a list of (probability, next state, reward, terminated).")


def dictionary_table(rows: list[tuple[Any, ...]], table: Any) -> Table:
    columns = dict(zip(OUTCOME, zip(*rows, strict=True), strict=False))
    return replace(_table(columns, "The {role} in P[{state}][{action}]"), listed_states=states_in(table))


def states_in(table: Any) -> list[Any]:
    return [as_label(state) for state, _ in _items(table)]


def _require_list(outcome: Any) -> Any:
    if not is_list(outcome):  # text would unpack too
        raise TypeError
    return outcome


def _items(table: Any) -> Any:
    return enumerate(table) if is_list(table) else dict(table).items()


def has_header(value: Any) -> bool:
    """A DataFrame with named columns, or what makes one: columns by name, or records."""
    if is_frame(value):
        return value.ndim == 2 and value.columns.tolist() != list(range(value.shape[1]))
    if isinstance(value, np.ndarray):
        return bool(value.dtype.names)
    first = value[0] if is_list(value) and len(value) else value
    names = first if isinstance(first, Mapping) else getattr(first, "_fields", ())
    return {"state", "next_state"} <= set(map(role_of, names))


def _columns(rows: Any, key: str, roles: tuple[str, ...]) -> dict[str, Any]:
    """The last of the roles, which is terminated, may be left out."""
    columns: Any = ()
    if hasattr(rows, "__array__"):
        rows = np.asarray(rows)
    if isinstance(rows, np.ndarray):
        shape, columns = rows.shape, rows.T
    elif is_list(rows) and len(rows) and is_list(rows[0]):
        require_one_length(rows, key, (len(rows),))
        shape, columns = (len(rows), len(rows[0])), [[row[k] for row in rows] for k in range(len(rows[0]))]
    else:
        shape = read_table(rows, key).shape
    if len(shape) != 2 or not shape[0] or shape[1] not in (len(roles) - 1, len(roles)):
        advice = "For rows with a probability, use from_outcomes." if roles == SAMPLE else USE_SAMPLES
        if len(shape) == 2 and shape[1] > len(OUTCOME) >= shape[0] >= len(roles) - 1:
            advice = "These seem to be its columns: transpose them, as zip(*columns) does."
        if len(shape) == 3:
            advice = "For arrays of probabilities, use from_arrays or from_mdptoolbox."
        raise shape_error(key, shape, f"rows of [{', '.join(roles)}], with or without the last", advice)
    return dict(zip(roles, columns, strict=False))


def _table(columns: Mapping[str, Any], cell: str) -> Table:
    """`cell` is the pattern for what a message calls one."""

    def place(role: str) -> Place:
        fixed = {"role": role.replace("_", " "), "k": list(columns).index(role)}
        return lambda row: cell.format(
            row=row, state=columns["state"][row], action=columns["action"][row], **fixed
        )

    def column(role: str) -> Column:
        return Column.of(columns[role], place(role))

    numbers = {
        role: read_numbers(columns[role], place(role))
        for role in ("probability", "reward")
        if role in columns
    }
    return Table(
        state=column("state"),
        action=column("action"),
        next_state=column("next_state"),
        reward=numbers["reward"],
        probability=numbers.get("probability"),
        terminated=column("terminated").flags() if "terminated" in columns else None,
    )
