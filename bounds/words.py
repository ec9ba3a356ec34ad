"""Words that are shared, and the readers of options. A reader raises ValueError with what it expected."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from algorithms.base import options
from algorithms.base.options import one_of as one_of
from algorithms.base.options import real as real
from algorithms.base.options import whole as whole

MAX_STEPS = 10**300
Numeric: TypeAlias = float | str  # text such as "2/3" or "1e30" will do


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def read(name: str, value: Any, reader: Callable[[Any], Any]) -> Any:
    return options.read(flag_of(name), value, reader)


def envelope(value: Any) -> tuple[float, float]:
    try:
        m, rho = value
        return real(1e-100, 1e100)(m), real(1e-300, math.nextafter(1, 0))(rho)
    except (TypeError, ValueError):
        raise ValueError("two numbers, m > 0 and 0 < rho < 1") from None


def flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError("True or False")
    return bool(value)


step_count = whole(0, MAX_STEPS)
