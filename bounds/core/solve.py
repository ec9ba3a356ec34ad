"""The one inverse solver: from how large an argument on does a condition hold?"""

from collections.abc import Callable
from math import isqrt

DIGITS = 3


def least(holds: Callable[[int], bool], start: int, limit: int) -> int | None:
    """The first whole number from `start` to `limit` at which the condition holds, to three digits.

    Whatever is returned has been tested, so it is right even where the condition is not monotone; then it
    may not be the first. None means that the condition held at no number tried, `limit` included.
    """
    if holds(start):
        return start
    low, factor = start, 10
    while not holds(high := min(limit, _rounded_up(max(low, 1) * factor))):
        if high >= limit:
            return None
        low, factor = high, min(factor**2, 10**16)
    while low < (middle := _between(low, high)) < high:
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _between(low: int, high: int) -> int:
    """A round number near the geometric mean; `high` if there is none below it."""
    middle = _rounded_up(max(isqrt(low * high), low + 1))
    return middle if middle < high else _rounded_up(low + 1)


def _rounded_up(number: int) -> int:
    unit = 10 ** max(0, len(str(number)) - DIGITS)
    return -(-number // unit) * unit
