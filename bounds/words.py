"""Words that are shared, and the readers of options. A reader raises ValueError with what it expected."""

import math
from collections.abc import Callable, Collection
from decimal import Decimal, InvalidOperation
from typing import Any, TypeAlias

from algorithms.base.errors import InputError

MODEL_WRITTEN = (
    "A language model wrote the proof, which was checked numerically and is neither machine-checked nor "
    "peer reviewed."
)
MAX_STEPS = 10**300
Numeric: TypeAlias = float | str  # text such as "2/3" or "1e30" will do


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def read(name: str, value: Any, reader: Callable[[Any], Any]) -> Any:
    try:
        return reader(value)
    except ValueError as expected:
        raise InputError(f"{flag_of(name)} must be {expected}, not {value!r}.") from None


def real(low: float, high: float) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        numerator, _, denominator = str(value).partition("/")
        try:
            number = float(numerator) / float(denominator or 1)
        except (ValueError, ZeroDivisionError):
            number = math.nan
        if not low <= number <= high:
            raise ValueError(f"a number from {low:g} to {high:g}")
        return number

    return read


def whole(low: int, high: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        try:
            number = Decimal(str(value))
            if low <= number <= high and number == int(number):
                return int(number)
        except InvalidOperation:
            pass
        raise ValueError(f"a whole number from {low} to {high:.3g}")

    return read


def one_of(choices: Collection[str]) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value).lower()

    return read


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
