"""How long work reports on itself: it calls a function with the work done and the work in all."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Progress = Callable[[int, int], object]
Reporter = Callable[[str], AbstractContextManager[Progress]]  # opens a report on the work of that name


def silent(done: int, total: int) -> None:
    """The report that goes nowhere."""


def unreported(label: str) -> AbstractContextManager[Progress]:
    return nullcontext(silent)
