"""A table of transitions, whatever it was read from: its columns, and what each means by its name."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_ROWS, MAX_STATES, require_at_most
from algorithms.sources.values import FLAGS, as_label, is_numeric_array, quoted, read_flag, read_number

Place = Callable[[int], str]  # what a message calls a column's cell, from its row
Numbers = Mapping[str, Floats]  # the columns whose roles are NUMERIC

# Names are compared in lower case, without spaces or punctuation, and may be plural.
SPELLINGS = {
    "action": "action idaction act a at atm1 actiont",
    "probability": "probability",
    "reward": "reward rew r rt rt1 rtp1 rewardt",
    "terminated": "terminated terminal isterminal termination",
    "truncated": "truncated truncation timeout",
    "done": "done isdone",
    "episode": "episode episodeid trajectory",
}
ROLES = {name: role for role, names in SPELLINGS.items() for name in names.split()}
ROLES |= {f"{name}s": role for name, role in ROLES.items() if len(name) > 2}
# How late in a step the state of each name is. Of two such columns, the later is the next state.
STATE = "(?:s|states?|obs|observations?)"
TIMES = {
    f"(prev|previous|old|last){STATE}|{STATE}(prev|tm1)": -1,
    f"(from|current|curr?)?{STATE}|{STATE}(from|t|0)|from|idstatefrom": 0,
    f"{STATE}1": 1,
    f"(next|new|to){STATE}|{STATE}(next|new|to|'|p|prime|2|tp?1)|to|ns|idstateto": 2,
}
REQUIRED = ("state", "next_state", "reward")
NUMERIC = ("probability", "reward")
WEIGHTS = re.compile(r"p|pr|n|.*(prob|weight|(?<!dis)count|freq|chance|likelihood).*")
REMARKS = re.compile(
    r"(unnamed\d*|index|indexlevel\d|id|row|run|seed|step|timestep|time|timestamp|date|count"
    r"|note|comment|remark|description|info)s?"
)
WANTED = "state, action, next_state, probability (unless it is a log), reward and, optionally, terminated"


@dataclass(frozen=True)
class Column:
    """Row k holds values[codes[k]], so that a value is read once however often it occurs.

    Words are in the order of their first rows. None is an empty cell.
    """

    codes: Ints
    values: Sequence[Any]
    place: Place

    @classmethod
    def of(cls, cells: Any, place: Place) -> "Column":
        if is_numeric_array(cells := _as_array(cells)):
            values, codes = _distinct(cells)
            return cls(codes, [as_label(value) for value in values.tolist()], place)
        # The type is in the key, since True equals 1.
        seen: dict[Any, int] = {}
        numbers = []
        for row, cell in enumerate(cells):
            label = cell if type(cell) in (int, str) else as_label(cell)
            try:
                numbers.append(seen.setdefault((type(label), label), len(seen)))
            except TypeError:
                raise InputError(f"{place(row)} must be a number or a name, not {quoted(cell)}.") from None
        return cls(np.array(numbers, dtype=np.int64), [label for _, label in seen], place)

    def place_of(self, code: int) -> str:
        """The first cell that holds this value."""
        return self.place(int((self.codes == code).argmax()))

    def read(self, reader: Callable[[Any, str], Any]) -> list[Any]:
        """reader(value, place) for each value. Its messages begin with the place."""
        found: list[Any] = []
        try:
            found.extend(reader(value, "") for value in self.values)
        except InputError as fault:  # only now is it worth finding the place
            raise InputError(f"{self.place_of(len(found))}{fault}") from None
        return found

    def flags(self) -> Bools:
        """A column that marks only the true rows may leave the others empty."""
        flags = self.read(lambda value, place: None if value is None else read_flag(value, place))
        if None in flags and (False in flags or True not in flags):
            raise InputError(f"{self.place_of(flags.index(None))} is empty, but must be true or false.")
        return np.array(flags, dtype=bool)[self.codes]


@dataclass(frozen=True)
class TransitionTable:
    """Outcomes or, without `probability`, a log. States and actions are still as the user wrote them."""

    state: Column
    action: Column
    next_state: Column
    reward: Floats
    probability: Floats | None = None
    terminated: Bools | None = None
    truncated: Bools | None = None  # the episode was cut short after this row
    episode: Ints | None = None
    counts_from_zero: bool = False  # as the problem file's rows do; elsewhere the numbers show how they count
    listed_states: Sequence[Any] = ()  # the keys of a table P[s][a]
    lists_all: bool = False  # whether any other next state only marks the end of an episode
    changes: tuple[str, ...] = ()


def roles_of(names: Iterable[Any]) -> list[str | None]:
    """What each column gives. Beside the column s, the underscore of s_ is a prime."""
    names = [str(name).strip() for name in names]
    plain = [_plain(name) + "'" * (name.endswith("_") and name[:-1] in names) for name in names]
    times = [next((t for form, t in TIMES.items() if re.fullmatch(form, name)), None) for name in plain]
    late = max(met) if len(met := {t for t in times if t is not None}) == 2 else 1
    return [
        ROLES.get(name) if time is None else "next_state" if time >= late else "state"
        for name, time in zip(plain, times, strict=True)
    ]


def find_roles(names: Sequence[Any]) -> dict[str, int]:
    """The position of each known column."""
    roles: dict[str, int] = {}
    for k, role in enumerate(roles_of(names)):
        if role and roles.setdefault(role, k) != k:
            both = f"{quoted(names[roles[role]])} and {quoted(names[k])}"
            raise InputError(f"The columns {both} both give the {role}. Remove or rename one.")
    unknown = [name for k, name in enumerate(names) if _plain(name) and k not in roles.values()]
    if "probability" not in roles and (weights := [x for x in unknown if WEIGHTS.fullmatch(_plain(x))]):
        raise InputError(
            f"The column {quoted(weights[0])} is unknown, and there is no column probability. If it holds "
            "the probability of the outcome, rename it so; divide counts by their total for the state and "
            "action. If each row is one sampled transition, remove it."
        )
    if missing := [role for role in REQUIRED if role not in roles]:
        others = f" Unknown: {quoted(unknown)}." if unknown else ""
        raise InputError(f"There is no column {' or '.join(missing)}. The columns are {WANTED}.{others}")
    return roles


def _table_of(names: Sequence[Any], column: Callable[[int], Column], numbers: Numbers) -> TransitionTable:
    """`column` reads the one at a position."""
    roles = find_roles(names)
    is_log = "probability" not in roles
    if not is_log:
        roles.pop("episode", None)
    unused = [k for k in range(len(names)) if k not in roles.values()]
    for k in unused:
        is_index = not _plain(names[k]) and k < min(roles.values())
        if not (is_index or REMARKS.fullmatch(_plain(names[k]))):
            _require_no_meaning(names[k], column(k))
    terminated, truncated, done = (
        column(roles[role]).flags() if role in roles else None for role in ("terminated", "truncated", "done")
    )
    if done is not None:  # either of the other two
        if terminated is None:
            terminated = done if truncated is None else done & ~truncated
        truncated = done & ~terminated if truncated is None else truncated
    if not is_log and truncated is not None and truncated.any():
        raise InputError(
            "A table with probabilities cannot have truncated episodes, since a time limit is not part of an "
            "MDP. Keep only the column terminated."
        )
    state = column(roles["state"])
    skipped = ", ".join(quoted(names[k]) for k in unused if _plain(names[k]))
    return TransitionTable(
        state=state,
        action=column(roles["action"]) if "action" in roles else Column(np.zeros_like(state.codes), [0], str),
        next_state=column(roles["next_state"]),
        reward=numbers["reward"],
        probability=numbers.get("probability"),
        terminated=terminated,
        truncated=truncated,
        episode=column(roles["episode"]).codes if "episode" in roles else None,
        changes=(f"These columns are no part of the MDP, and are not used: {skipped}.",) if skipped else (),
    )


def read_frame(frame: Any, decimals: Callable[[dict[str, Column]], Numbers] | None = None) -> TransitionTable:
    """With `decimals` to read their numbers, the cells are the text of a file, indexed by line."""
    require_at_most(len(frame), MAX_ROWS, "rows")
    if any(roles_of(frame.index.names)):  # as groupby leaves it
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    names = frame.columns.tolist()
    roles = find_roles(names)

    def place(k: int) -> Place:
        name = f"The {names[k]}" if names[k] != "" else f"Column {k + 1}, which has no name,"
        return lambda row: f"{name} {'on line' if decimals else 'in row'} {frame.index[row]}"

    def column(k: int) -> Column:
        try:
            codes, distinct = frame.iloc[:, k].factorize()
        except TypeError:  # pandas cannot hash lists or arrays
            return Column.of(frame.iloc[:, k].tolist(), place(k))
        values = [x.strip() or None if decimals else as_label(x) for x in distinct.tolist()]
        if (missing := codes < 0).any():
            codes, values = np.where(missing, len(values), codes), [*values, None]
        return Column(codes, values, place(k))

    # A row is empty if its known columns are, or if it holds only a comment that starts with #.
    empty = np.ones(len(frame), dtype=bool)
    for role in sorted(roles, key=lambda role: role in NUMERIC):  # the cheap ones nearly always settle it
        if empty.any():
            cells = column(roles[role])
            blank = [x is None or (roles[role] == 0 and str(x).startswith("#")) for x in cells.values]
            empty &= np.array(blank, dtype=bool)[cells.codes]
    if empty.all():
        raise InputError("The table has a header, but no rows.")
    frame = frame[~empty] if empty.any() else frame
    numeric = {role: roles[role] for role in NUMERIC if role in roles}
    if decimals:
        numbers = decimals({role: column(k) for role, k in numeric.items()})
    else:
        numbers = {role: _read_numbers(frame.iloc[:, k].to_numpy(), place(k)) for role, k in numeric.items()}
    return _table_of(names, column, numbers)


def plain_table(roles: tuple[str, ...], columns: Sequence[Any], cell: str) -> TransitionTable:
    """From columns in the order of these roles. `cell` is the pattern for what a message calls one."""

    def place(k: int) -> Place:
        role = roles[k].replace("_", " ")
        return lambda row: cell.format(row=row, k=k, role=role, state=columns[0][row], action=columns[1][row])

    numbers = {role: _read_numbers(columns[k], place(k)) for k, role in enumerate(roles) if role in NUMERIC}
    return _table_of(roles[: len(columns)], lambda k: Column.of(columns[k], place(k)), numbers)


def _read_numbers(cells: Any, place: Place) -> Floats:
    if is_numeric_array(cells := _as_array(cells)) and cells.dtype != bool:
        return np.asarray(cells, dtype=float)
    column = Column.of(cells, place)  # an empty cell is refused later, with its state and action
    return np.array(column.read(lambda x, key: np.nan if x is None else read_number(x, key)))[column.codes]


def _as_array(cells: Any) -> Any:
    """Cells that are all numbers, or all booleans, are far quicker to read as an array."""
    if is_numeric_array(cells) or not len(cells):
        return cells
    kinds = set(map(type, cells))
    are_numbers = all(kind in (int, float) or issubclass(kind, np.integer | np.floating) for kind in kinds)
    return np.array(list(cells)) if are_numbers or kinds <= {bool, np.bool_} else cells


def _distinct(numbers: Any) -> tuple[Any, Ints]:
    """As np.unique with the inverse, but without sorting where they are small whole numbers."""
    if numbers.dtype.kind != "b" and ((numbers >= 0) & (numbers <= MAX_STATES)).all():
        whole = numbers.astype(np.int64)
        if (whole == numbers).all():
            present = np.bincount(whole) > 0
            return np.flatnonzero(present), (np.cumsum(present) - 1)[whole]
    return np.unique(numbers, return_inverse=True)


def _require_no_meaning(name: Any, column: Column) -> None:
    """A column that is the same in every row tells no outcomes apart."""
    filled, plain = [code for code, value in enumerate(column.values) if value is not None], _plain(name)
    if all(str(value).isdecimal() for value in column.values):
        # t is the time step, and not the T(s, a, s′) of some books. R calls its old row numbers X or ...1.
        numbers = np.array(column.values, dtype=float)[column.codes]
        counts_rows = len(numbers) > 2 and numbers[0] <= 1 and (np.diff(numbers) == 1).all()
        if plain == "t" or counts_rows or (re.fullmatch(r"x\d*|\d+", plain) and len(filled) == len(numbers)):
            return
    if not filled:
        return
    if not plain:
        raise InputError(
            f"{column.place_of(filled[0])} holds {quoted(column.values[filled[0]])}. Name the column, or put "
            "quotes around a cell that holds the separator, as a decimal comma may."
        )
    if plain in ("gamma", "discount", "discountfactor"):
        raise InputError(f"The column {quoted(name)} cannot be used. Remove it, and give gamma (--gamma).")
    if plain == "idoutcome" and len(column.values) > 1:
        raise InputError(
            f"The column {quoted(name)} has several values, so the table holds several models of one robust "
            "MDP. Keep the rows of one value."
        )
    if len(column.values) > 1 or FLAGS.get(str(column.values[0]).lower()):
        raise InputError(
            f"The column {quoted(name)} is unknown, and might change what the rows mean. Rename or remove "
            f"it. The columns are {WANTED}."
        )


def _plain(name: Any) -> str:
    name = re.sub(r"t ?[-−] ?1", "tm1", re.sub("[′’]", "'", str(name).lower()))
    return re.sub(r"[^\w']|_", "", name)
