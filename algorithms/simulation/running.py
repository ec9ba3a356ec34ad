"""The run loop: batches of runs take turns on joblib's workers until all have finished.

A turn lasts a fixed time and hands back the batch's state. So progress, Ctrl-C and a divergence all take
effect between turns, on threads and on a cluster alike, and workers share nothing.
"""

from collections import defaultdict
from collections.abc import Callable
from time import perf_counter

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

from algorithms.simulation.learner import NEVER, Batch, Learner

Progress = Callable[[int, int], object]

LOCAL_TURN = 0.25  # seconds
REMOTE_TURN = 3.0  # longer, since the tables travel with each turn
KERNEL_CALL = 0.02  # seconds; Python sees Ctrl-C only between calls
MOST_STEPSIZES = 2**14  # computed at once


def count_workers(jobs: int | None) -> int:
    backend, configured = get_active_backend(prefer="threads")
    with parallel_config(backend):
        return effective_n_jobs(jobs or configured or -1)


def run(learner: Learner, groups: list[list[Batch]], workers: int, progress: Progress | None) -> None:
    """Bring every batch to the last stop. A group's batches halt together, where the first run overflows."""
    seconds = LOCAL_TURN if get_active_backend(prefer="threads")[0].uses_threads else REMOTE_TURN
    runs = sum(len(batch.ledger) for group in groups for batch in group)
    total, done = runs * learner.stops[-1], 0
    horizons: dict[int, int] = defaultdict(lambda: NEVER)
    with Parallel(
        workers, prefer="threads", return_as="generator", batch_size=1, max_nbytes=None
    ) as parallel:
        while waiting := [
            (g, b)
            for g, group in enumerate(groups)
            for b, batch in enumerate(group)
            if not _has_finished(learner, batch, horizons[g])
        ]:
            turns = [
                delayed(take_turn)(learner, groups[g][b].copy(), horizons[g], seconds) for g, b in waiting
            ]
            for after, (g, b) in zip(parallel(turns), waiting, strict=True):
                before, groups[g][b] = groups[g][b], after
                after.readings = before.readings + after.readings
                horizons[g] = min(horizons[g], after.overflowed_at)
                done += (after.step - before.step) * len(after.ledger)
                if progress:
                    progress(done, total)


def take_turn(learner: Learner, batch: Batch, horizon: int, seconds: float) -> Batch:
    batch, deadline, stride = batch.copy(), perf_counter() + seconds, 1
    while not _has_finished(learner, batch, horizon):
        began, stop = perf_counter(), learner.stops[batch.stops_made]
        if count := min(stride, stop - batch.step):
            learner.update(batch, *stepsizes(batch, count))
            batch.step += count
            affordable = int(count * KERNEL_CALL / (perf_counter() - began))
            stride = max(1, min(affordable, 16 * stride, MOST_STEPSIZES))
        if batch.step == stop:
            with np.errstate(over="ignore", invalid="ignore"):  # readings after an overflow are dropped
                batch.readings += learner.read(batch).items()
            batch.stops_made += 1
        if perf_counter() > deadline:
            break
    return batch


def stepsizes(batch: Batch, count: int) -> tuple[np.ndarray, ...]:
    steps = np.arange(batch.step, batch.step + count)
    return tuple(np.asarray(sizes, dtype=float) for sizes in batch.schedule.at(steps))


def _has_finished(learner: Learner, batch: Batch, horizon: int) -> bool:
    return batch.stops_made == len(learner.stops) or batch.step >= min(horizon, batch.overflowed_at)
