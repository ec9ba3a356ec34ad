"""Records as strict JSON. The keys are the `Key`s, and the fields that are not marked `repr=False`."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np

from algorithms.base.numbers import mp, plain

T = TypeVar("T")


class Key(Generic[T]):
    """A property that is in the JSON too. It is given a function, or a path such as "erratum.title".

    With neither, it is read off `found`, the engine's record.
    """

    def __init__(self, read: Callable[[Any], T] | str | None = None) -> None:
        self.read = attrgetter(read) if isinstance(read, str) else read
        self.__doc__ = read.__doc__ if callable(read) else None

    def __set_name__(self, owner: type, name: str) -> None:
        self.read = self.read or attrgetter(f"found.{name}")

    def __get__(self, record: Any, owner: type | None = None) -> T:
        return self if record is None else self.read(record)  # type: ignore[return-value, misc]


def key_names(kind: Any) -> list[str]:
    members = (each for owner in reversed(kind.__mro__) for each in vars(owner).items())
    own = [each.name for each in fields(kind) if each.repr]
    return own + [name for name, member in members if isinstance(member, Key)]


def keys_of(record: Any) -> dict[str, Any]:
    return {name: to_json(getattr(record, name)) for name in key_names(type(record))}


def to_json(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return value.to_json() if hasattr(value, "to_json") else keys_of(value)
    if isinstance(value, Mapping):
        return {str(key): to_json(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return to_json(value.tolist())
    if isinstance(value, list | tuple):
        return [to_json(each) for each in value]
    if isinstance(value, mp.mpf):
        return plain(value) if isinstance(plain(value), float) else mp.nstr(value, 12)
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)
