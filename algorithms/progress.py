"""How long work reports on itself: it calls a function with the work done and the work in all."""

from collections.abc import Callable

Progress = Callable[[int, int], object]


def silent(done: int, total: int) -> None:
    """The report that goes nowhere."""
