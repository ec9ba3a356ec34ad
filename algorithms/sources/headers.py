"""What each column of a table means, by its name, and the table that they make together."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.sources.columns import Column, Table
from algorithms.sources.values import FLAGS, quoted

# Names are compared in lower case, without spaces or punctuation.
SPELLINGS = {
    "state": "state idstatefrom s from fromstate statefrom currentstate obs observation",
    "action": "action idaction a",
    "next_state": "nextstate idstateto s' state' sprime snext nexts to tostate stateto statenext newstate "
    "nextobs nextobservation",
    "probability": "probability",
    "reward": "reward r",
    "terminated": "terminated terminal isterminal termination",
    "truncated": "truncated truncation timeout",
    "done": "done",
    "episode": "episode episodeid trajectory",
}
ROLES = {name: role for role, names in SPELLINGS.items() for name in names.split()}
ROLES |= {f"{name}s": role for name, role in ROLES.items() if len(name) > 2}
REQUIRED = ("state", "next_state", "reward")
NUMERIC = ("probability", "reward")
WEIGHTS = re.compile(r"p|pr|n|.*(prob|weight|(?<!dis)count|freq|chance|likelihood).*")
REMARKS = re.compile(
    r"(unnamed\d*|index|id|row|run|seed|step|timestep|time|timestamp|date|count"
    r"|note|comment|remark|description|info)s?"
)
WANTED = "state, action, next_state, probability (unless it is a log), reward and, optionally, terminated"


def role_of(name: Any) -> str | None:
    return ROLES.get(_plain(name))


def find_roles(names: Iterable[Any]) -> dict[str, int]:
    """The position of each known column."""
    names, roles = list(names), dict[str, int]()
    for k, name in enumerate(names):
        if role := role_of(name):
            if role in roles:
                raise InputError(
                    f"The columns {quoted(names[roles[role]])} and {quoted(name)} both give the {role}. "
                    "Remove or rename one."
                )
            roles[role] = k
    unknown = [name for name in names if _plain(name) and not role_of(name)]
    if "probability" not in roles:
        for name in unknown:
            if WEIGHTS.fullmatch(_plain(name)):
                raise InputError(
                    f"The column {quoted(name)} is unknown, and there is no column probability. If it holds "
                    "the probability of the outcome, rename it so; divide counts by their total for the "
                    "state and action. If each row is one sampled transition, remove it."
                )
    if missing := [role for role in REQUIRED if role not in roles]:
        others = f" Unknown: {quoted(unknown)}." if unknown else ""
        raise InputError(f"There is no column {' or '.join(missing)}. The columns are {WANTED}.{others}")
    return roles


def table_of(names: list[Any], column: Callable[[int], Column], numbers: Mapping[str, Floats]) -> Table:
    """`column` reads the one at a position, and `numbers` holds those whose roles are NUMERIC."""
    roles = find_roles(names)
    is_log = "probability" not in roles
    unused = [k for k in range(len(names)) if k not in roles.values()]
    for k in unused:
        is_index = not _plain(names[k]) and k < min(roles.values())
        if not (is_index or REMARKS.fullmatch(_plain(names[k]))):
            _require_no_meaning(names[k], column(k))
    flags = {
        role: column(roles[role]).flags() for role in ("terminated", "truncated", "done") if role in roles
    }
    terminated, truncated = flags.get("terminated"), flags.get("truncated")
    if (done := flags.get("done")) is not None:  # either of the other two
        if terminated is None:
            terminated = done if truncated is None else done & ~truncated
        truncated = done & ~terminated if truncated is None else truncated
    if not is_log and truncated is not None and truncated.any():
        raise InputError(
            "A table with probabilities cannot have truncated episodes, since a time limit is not part of an "
            "MDP. Keep only the column terminated."
        )
    if not is_log and "episode" in roles:
        _require_no_meaning(names[roles["episode"]], column(roles["episode"]))
    state = column(roles["state"])
    skipped = ", ".join(quoted(names[k]) for k in unused if _plain(names[k]))
    return Table(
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


def _require_no_meaning(name: Any, column: Column) -> None:
    """A column that is the same in every row tells no outcomes apart."""
    filled = [code for code, value in enumerate(column.values) if value is not None]
    if not filled:
        return
    if _plain(name) == "t" and all(str(value).isdigit() for value in column.values):
        return  # the time step, and not the T(s, a, s′) of some books
    if not _plain(name):
        raise InputError(
            f"{column.place_of(filled[0])} holds {quoted(column.values[filled[0]])}. Name the column, or put "
            "quotes around a cell that holds the separator, as a decimal comma may."
        )
    if _plain(name) in ("gamma", "discount", "discountfactor"):
        raise InputError(f"The column {quoted(name)} cannot be used. Remove it, and give gamma (--gamma).")
    if _plain(name) == "idoutcome" and len(column.values) > 1:
        raise InputError(
            f"The column {quoted(name)} has several values, so the table holds several models of one robust "
            "MDP. Keep the rows of one value."
        )
    if len(column.values) > 1 or (
        str(column.values[0]).isalpha() and FLAGS.get(str(column.values[0]).lower())
    ):
        raise InputError(
            f"The column {quoted(name)} is unknown, and might change what the rows mean. Rename or remove "
            f"it. The columns are {WANTED}."
        )


def _plain(name: Any) -> str:
    return re.sub(r"[^\w']|_", "", re.sub("[′’]", "'", str(name).lower()))
