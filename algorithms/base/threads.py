"""Large pieces of numerical work, shared among the cores. No result may depend on how many there are."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

allowed_jobs = ContextVar[int]("allowed_jobs", default=-1)  # counted as joblib does


def count_threads() -> int:
    cores, jobs = _count_cores(), allowed_jobs.get()
    return min(cores, max(1, jobs if jobs > 0 else cores + 1 + jobs))


def shared(work: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    """Each thread takes the next piece, under the caller's `np.errstate`. A failure stops them all."""
    results, waiting = dict[int, R](), list(reversed(range(len(pieces))))

    def take() -> None:
        try:
            while (index := _next(waiting)) is not None:
                results[index] = work(pieces[index])
        finally:
            waiting.clear()

    helpers = min(len(pieces), count_threads()) - 1 if len(pieces) > 1 else 0
    futures = [_pool(os.getpid()).submit(copy_context().run, take) for _ in range(helpers)]
    take()
    for each in futures:
        if not each.cancel():
            each.result()
    return [results[index] for index in range(len(pieces))]


def _next(waiting: list[int]) -> int | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


@cache
def _count_cores() -> int:
    from joblib import cpu_count  # slow to import, and small problems never ask

    return cpu_count()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """joblib's own would take ten milliseconds for each call. A forked process needs a new one."""
    return ThreadPoolExecutor(_count_cores())
