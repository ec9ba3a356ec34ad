"""Data frames, put into the order of the states, the actions and the features by their labels.

They are recognised by their attributes, so pandas is imported only for those of polars and pyarrow.
"""

import re
from collections.abc import KeysView, Mapping, Set
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.sources.names import Names, read_label, require_distinct, unquoted
from algorithms.sources.values import as_vector, is_list, is_number, is_numeric_array, quoted, read_word

Layout = tuple[str, ...]  # what runs along each axis of a table

STATE_FIRST, ACTION_FIRST = ("states", "actions", "states"), ("actions", "states", "states")
# The transitions come first, since their order is the one that the rest follow.
TABLES = ("transitions", "rewards", "behaviour", "target", "start", "terminal", "features", "theta0", "w0")


def with_plain_lists(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys with lists for the names and the terminal states, and with no np.matrix for a vector."""
    plain = dict(keys)
    plain |= {key: _labelled(plain[key], key) for key in TABLES if _holds_frames(plain.get(key))}
    for key in {"start", "terminal", "theta0", "w0"} & set(plain):
        plain[key] = as_vector(plain[key])
    for key in ("states", "actions", "terminal"):
        value: Any = plain.get(key)
        is_mask = key == "terminal" and is_frame(value) and value.to_numpy().dtype == bool
        if hasattr(value, "to_numpy") and not is_mask:  # a mask is aligned by its labels
            plain[key] = np.asarray(value).tolist()
        elif isinstance(value, KeysView) or (key == "terminal" and isinstance(value, Set)):
            plain[key] = list(value)
    return plain


def without_frames(keys: Mapping[str, Any], cube: Layout = STATE_FIRST) -> dict[str, Any]:
    """The keys with arrays in place of pandas objects. `cube` is the layout of three-axis dynamics."""
    plain = dict(shapes := with_plain_lists(keys))
    labelled = [key for key in TABLES if _holds_frames(plain.get(key))]
    if not labelled:
        return plain

    axes = {kind: _Axis(Names.read(plain, kind)) for kind in ("states", "actions")}
    axes["features"] = _Axis(Names("features"))
    for key in labelled:
        plain[key] = _aligned(plain[key], key, key, [axes[kind] for kind in _layout(key, shapes, cube)])
    changes = list(plain.get("changes", ()))
    for kind in ("states", "actions"):
        if (axis := axes[kind]).source:
            plain[kind] = axis.found
            if not axis.is_settled:
                changes.append(f"The {kind} take their names, in order, from the labels of {axis.source}.")
    return {**plain, "changes": changes}


def is_tabular(keys: Mapping[str, Any]) -> bool:
    return isinstance(word := keys.get("features", "tabular"), str) and read_word(word) == "tabular"


def is_frame(value: Any) -> bool:
    """Whether it is a DataFrame or a Series."""
    return hasattr(value, "axes") and hasattr(value, "to_numpy")


def as_pandas(value: Any) -> Any:
    """A table of polars or pyarrow as a DataFrame. pandas' own converters all need pyarrow."""
    if not _is_arrow_table(value):
        return value
    import pandas as pd

    names = getattr(value, "column_names", None) or value.columns
    require_distinct(names, "The table")
    frame = pd.DataFrame({name: list(x) if (x := np.asarray(value[name])).ndim > 1 else x for name in names})
    is_unnamed = all(re.fullmatch(r"(column_|f)\d+", name) for name in names)
    return frame.set_axis(range(len(names)), axis=1) if is_unnamed else frame


class _Axis:
    """The order of the states, actions or features. Without names, the first labels that are met set it."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.source = ""  # the table whose labels became the names
        self.found: list[Any] = []
        self.is_met = False
        self.is_settled = True  # whether the order is known to be right, and not only assumed

    def order(self, index: Any, key: str, place: str) -> Any:
        """The positions in `index` of the first name, the second, and so on."""
        kind, written = self.names.key, index.tolist()
        if index.nlevels > 1 and kind != "features":
            raise InputError(f"{place} has a MultiIndex. Give it one label for each of the {kind}.")
        if len(written) == 1 and kind == "actions":  # a lone column is headed "reward", say
            return [0]
        written = [name if is_number(name) else str(name) for name in written]
        labels = tuple(read_label(name, f"A label of {place}") for name in written)
        in_order = list(range(len(written)))  # pandas' default labels, which name nothing
        defines = key == ("features" if kind == "features" else "transitions")
        is_first, self.is_met = defines and not self.is_met, True
        if not (is_first or self.names.labels) and set(map(unquoted, labels)) == set(in_order):
            return np.argsort(list(map(int, labels)))  # a file's header has its numbers as text
        are_positions = all(map(is_number, written)) and sorted(written) == in_order
        if self.names.labels is None:
            if written == in_order:
                return in_order
            self.names = Names(kind, labels, any(map(is_number, written)))
            # Only the dynamics' own labels may change what the numbers in the other keys mean.
            self.source, self.is_settled, self.found = place, defines, written if defines else list(labels)
        names = self.names.labels or ()
        if labels == names and kind == "features":
            return in_order
        require_distinct(labels, place)
        if set(labels) == set(names):
            if labels != names and not self.is_settled:
                raise InputError(
                    f"{self.source} and {place} list the {kind} in different orders, and nothing says which "
                    f"is right. Put both in the right order."
                )
            position = {label: k for k, label in enumerate(labels)}
            return [position[name] for name in names]
        means_positions = are_positions and (written == in_order or not self.names.numbered)
        if means_positions and set(labels).isdisjoint(names):
            return np.argsort(written)
        known = f"the labels of {self.source}" if self.source else f"the names in {kind}"
        faults = {"unknown": sorted(set(labels) - set(names)), "missing": sorted(set(names) - set(labels))}
        mismatch = "; ".join(f"{fault} {quoted(which)}" for fault, which in faults.items() if which)
        raise InputError(f"The labels of {place} do not match {known}: {mismatch}.")


def _is_arrow_table(value: Any) -> bool:
    return hasattr(value, "__arrow_c_stream__") and hasattr(value, "schema") and not is_frame(value)


def _labelled(value: Any, key: str) -> Any:
    """A table of polars or pyarrow has no index, so its column state, or a first one of text, is that."""
    if not _is_arrow_table(value):
        return [_labelled(item, key) for item in value] if is_list(value) and _holds_frames(value) else value
    frame = as_pandas(value)
    labels = [name for name in frame if re.fullmatch(r"(?i)states?|index|__index_level_0__", str(name))]
    if key == "features" and labels and frame[labels[0]].dtype.kind in "iuf":
        raise InputError(
            f"The column {quoted(labels[0])} of features could be a feature, or could name the rows. Rename "
            "it, or sort the rows by it and remove it."
        )
    labels += [name for name in frame.columns[:1] if frame[name].dtype.kind == "O"]
    frame = frame.set_index(labels[0]) if labels and frame.shape[1] > 1 else frame
    return frame.iloc[:, 0] if frame.shape[1] == 1 and key not in ("features", "transitions") else frame


def _holds_frames(value: Any, depth: int = 2) -> bool:
    """Whether it is a data frame or a Series, or nested lists that hold one."""
    if is_frame(value) or _is_arrow_table(value):
        return True
    if not (depth and is_list(value) and len(value)) or is_numeric_array(value):
        return False
    nested = is_list(value[0]) or _holds_frames(value[0])
    return nested and any(_holds_frames(item, depth - 1) for item in value)


def _shape(value: Any) -> tuple[int, ...]:
    """Judged by the first entries alone."""
    shape: tuple[int, ...] = ()
    while not hasattr(value, "shape") and is_list(value) and len(value) and len(shape) <= len(STATE_FIRST):
        shape, value = (*shape, len(value)), value[0]
    return (*shape, *getattr(value, "shape", ()))


def _layout(key: str, keys: Mapping[str, Any], cube: Layout) -> Layout:
    depth = len(shape := _shape(keys[key]))
    if key in ("transitions", "rewards"):
        one_action = len(_shape(keys.get("transitions"))) == 2
        if depth == 2 and one_action and (key == "transitions" or shape[1] > 1):
            return "states", "states"
        return cube if depth == 3 else STATE_FIRST
    if key == "features":
        return ("states", "actions", "features") if depth == 3 else ("states", "features")
    if key in ("theta0", "w0"):
        return ("states",) if is_tabular(keys) else ("features",)
    return "states", "actions"


def _aligned(value: Any, key: str, place: str, axes: list[_Axis]) -> Any:
    if is_frame(value):
        table = value.to_numpy()
        for k, (index, axis) in enumerate(zip(value.axes, axes, strict=False)):
            side = (" (rows)", " (columns)")[k] if table.ndim == 2 else ""
            table = table.take(axis.order(index, key, place + side), axis=k)
        return table
    if not _holds_frames(value):
        return value
    return [_aligned(item, key, f"{place}[{k}]", axes[1:]) for k, item in enumerate(value)]
