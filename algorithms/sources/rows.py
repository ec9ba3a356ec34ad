"""Tables from Python's own objects: rows, records, columns by name, and P[s][a] dictionaries."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_ROWS, require_at_most, require_mdp_size
from algorithms.sources.columns import TransitionTable, find_roles, plain_table, read_frame, roles_of
from algorithms.sources.frames import as_pandas, is_frame
from algorithms.sources.values import as_label, is_list, quoted, require_one_length, shape_error

OUTCOME = ("state", "action", "next_state", "probability", "reward", "terminated")
SAMPLE = ("state", "action", "reward", "next_state", "terminated")
IN_P = ("probability", "next_state", "reward", "terminated")
USE_SAMPLES = f"For a log, whose rows are ({', '.join(SAMPLE)}), use from_samples."


def read_outcomes(value: Any) -> TransitionTable:
    """Whatever may stand under the key outcomes."""
    if isinstance(value, TransitionTable):
        return value
    if table := read_named(value):
        if table.probability is None:
            raise InputError("outcomes has no column probability. For a log, use from_samples.")
        return table
    if is_dictionary(value):
        return dictionary_table(dictionary_rows(value, "the table"), value)
    require_mdp_size(0, 0, len(value) if is_list(value) else 0)
    columns = _columns(value, "outcomes", OUTCOME)
    if len(columns) == len(SAMPLE) and isinstance(columns[-1][0], bool | np.bool_):
        raise InputError(f"The fifth column of outcomes is true or false, and not a reward. {USE_SAMPLES}")
    return replace(plain_table(OUTCOME, columns, "outcomes[{row}][{k}]"), counts_from_zero=True)


def read_samples(value: Any) -> TransitionTable:
    value = list(value) if isinstance(value, Iterator | deque) else value
    require_at_most(len(value) if is_list(value) else 0, MAX_ROWS, "rows")
    if names := _fields(value):  # which can only be columns
        find_roles(list(names))
    if not (table := read_named(value)):
        return plain_table(SAMPLE, _columns(value, "samples", SAMPLE), "samples[{row}][{k}]")
    if table.probability is not None:
        raise InputError("samples has a column probability, so it is not a log. Use from_outcomes.")
    return table


def read_named(value: Any) -> TransitionTable | None:
    """The table, if its columns have names: a data frame, records, or columns by name."""
    if is_frame(value := as_pandas(value)):
        is_named = value.ndim == 2 and value.columns.tolist() != list(range(value.shape[1]))
        return read_frame(value) if is_named else None
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    if is_list(value) and not hasattr(value, "_fields"):
        names = _fields(value[0]) if len(value) else {}
        if not names or _holds_actions(names):
            return None
        if len(set(map(type, value))) > 1 or not isinstance(value[0], tuple | dict):
            value = list(map(_fields, value))
    elif len(set(roles_of(names := _fields(value))) - {None}) < 2 or all(map(_holds_actions, names.values())):
        return None
    else:
        value = {name: _flat(cells) for name, cells in names.items()}
        find_roles(list(names))
        lengths = {name: len(cells) for name, cells in value.items() if is_list(cells)}
        if len(set(lengths.values())) > 1 or all(map(np.isscalar, value.values())):
            raise InputError(f"The columns must be lists of one length, but their lengths are {lengths}.")
    import pandas as pd

    return read_frame(pd.DataFrame(value))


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
    """P[s][a] as rows of outcomes."""
    try:
        require_mdp_size(len(table), 0)
        rows = [
            (state, action, to, p, r, *end)
            for state, actions in _items(table)
            for action, outcomes in _items(actions)
            for p, to, r, *end in map(_in_order, outcomes)
        ]
        if set(map(len, rows)) in ({len(OUTCOME) - 1}, {len(OUTCOME)}):
            return rows
    except InputError:
        raise
    except (TypeError, ValueError):
        pass
    raise InputError(f"P[s][a] of {name} must be a list of ({', '.join(IN_P)}), in this order.")


def dictionary_table(rows: list[tuple[Any, ...]], table: Any) -> TransitionTable:
    found = plain_table(OUTCOME, list(zip(*rows, strict=True)), "The {role} in P[{state}][{action}]")
    return replace(found, listed_states=[as_label(state) for state, _ in _items(table)])


def _in_order(outcome: Any) -> Any:
    """One outcome of P[s][a]. Text would unpack too, and a named tuple may be in another order."""
    roles = roles_of(outcome._fields) if hasattr(outcome, "_fields") else []
    if not is_list(outcome) or any(x not in (None, "done", y) for x, y in zip(roles, IN_P, strict=False)):
        raise TypeError
    return outcome


def _items(table: Any) -> Any:
    return enumerate(table) if is_list(table) else dict(table).items()


def _fields(record: Any) -> Mapping[Any, Any]:
    """The fields of a dictionary, a named tuple or a dataclass. Anything else has none."""
    if is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in fields(record)}
    if hasattr(record, "_asdict"):
        return record._asdict()
    return dict(record) if isinstance(record, Mapping) else {}


def _holds_actions(entry: Any) -> bool:
    """Whether it may be P[s], and so is no column or record. States may well be called s1 and s2."""
    if isinstance(entry, Mapping):
        return all(isinstance(outcomes, list | tuple | Mapping) for outcomes in entry.values())
    return isinstance(entry, list | tuple) and all(is_list(x) and all(map(is_list, x)) for x in entry)


def _flat(cells: Any) -> Any:
    """A column with one axis. A buffer keeps a number as an array of one, and a state as any array."""
    if is_frame(cells) or not hasattr(cells, "__array__") or (cells := np.asarray(cells)).ndim < 2:
        return list(cells) if isinstance(cells, deque) else cells
    return cells.ravel() if cells.size == len(cells) else list(map(tuple, cells.tolist()))


def _columns(rows: Any, key: str, roles: tuple[str, ...]) -> Sequence[Any]:
    """The last of the roles, which is terminated, may be left out."""
    wanted = f"rows of [{', '.join(roles)}], with or without the last"
    columns: Any
    if hasattr(rows, "__array__"):
        shape, columns = (rows := np.asarray(rows)).shape, rows.T
    elif is_list(rows) and len(rows) and is_list(rows[0]):
        require_one_length(rows, key, (len(rows),))
        shape, columns = (len(rows), len(rows[0])), [[row[k] for row in rows] for k in range(len(rows[0]))]
    else:
        raise InputError(
            f"{key} is {quoted(rows)}, but must be a data frame, columns by name, or a list of {wanted}. A "
            "row may be a list, a tuple, a dictionary, a named tuple or a dataclass."
        )
    if len(shape) != 2 or not shape[0] or shape[1] not in (len(roles) - 1, len(roles)):
        advice = "For rows with a probability, use from_outcomes." if roles == SAMPLE else USE_SAMPLES
        if len(shape) == 2 and shape[1] > len(OUTCOME) >= shape[0] >= len(roles) - 1:
            advice = "These seem to be its columns: transpose them, as zip(*columns) does."
        if len(shape) == 3:
            advice = "For arrays of probabilities, use from_arrays or from_mdptoolbox."
        raise shape_error(key, shape, wanted, advice)
    return columns
