"""The run loop: batches of runs take turns on joblib's workers until all have finished.

A turn lasts a fixed time and hands back the batch's state. So progress, Ctrl-C and a divergence all take
effect between turns, on threads and on a cluster alike, and workers share nothing.
"""

from dataclasses import replace
from time import perf_counter

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import ThreadingBackend, get_active_backend

from algorithms.base.errors import InputError
from algorithms.base.progress import Progress
from algorithms.simulation.learner import NEVER, Batch, Learner

LOCAL_TURN = 0.25  # seconds
REMOTE_TURN = 3.0  # longer, since the tables travel with each turn
KERNEL_CALL = 0.01  # seconds; Python sees Ctrl-C only between calls
MOST_STEPSIZES = 2**14  # computed at once


def count_workers(jobs: int | None) -> int:
    """`jobs` is joblib's n_jobs, but where neither it nor `parallel_config` gives one, all cores are used."""
    if jobs is None:
        jobs = get_active_backend()[1]
    if jobs == 0:
        raise InputError("jobs must not be 0. Leave it out to use every core.")
    return get_active_backend(prefer="threads")[0].effective_n_jobs(-1 if jobs is None else jobs)


def run_batches(learner: Learner, sweep: list[list[Batch]], workers: int, progress: Progress | None) -> None:
    """Bring each schedule's batches to the last stop, or to the first step at which one of them overflows."""
    backend = get_active_backend(prefer="threads")[0]
    local = workers == 1 or isinstance(backend, ThreadingBackend)
    return_as = "generator" if backend.supports_return_generator else "list"
    seconds = LOCAL_TURN if local else REMOTE_TURN
    done, total = 0, learner.stops[-1] * sum(batch.runs for batches in sweep for batch in batches)
    horizons = [NEVER] * len(sweep)
    with Parallel(workers, prefer="threads", return_as=return_as, batch_size=1, max_nbytes=None) as parallel:
        while waiting := [
            (s, b)
            for s, batches in enumerate(sweep)
            for b, batch in enumerate(batches)
            if not _has_finished(learner, batch, horizons[s])
        ]:
            turns = parallel(
                delayed(_take_turn)(learner, replace(sweep[s][b], readings=[]), horizons[s], seconds)
                for s, b in waiting
            )
            try:
                for after, (s, b) in zip(turns, waiting, strict=True):
                    before, sweep[s][b] = sweep[s][b], after
                    after.readings = before.readings + after.readings
                    horizons[s] = min(horizons[s], after.overflowed_at)
                    done += (after.step - before.step) * after.runs
                    if progress:
                        progress(done, total)
            except BaseException as interruption:
                if return_as == "generator":
                    turns.throw(interruption)  # joblib cancels what is left, without a warning
                raise


@np.errstate(over="ignore", invalid="ignore")  # readings that overflow are dropped
def _take_turn(learner: Learner, batch: Batch, horizon: int, seconds: float) -> Batch:
    batch, deadline, stride = batch.copy(), perf_counter() + seconds, 1
    while not _has_finished(learner, batch, horizon):
        began, stop = perf_counter(), learner.stops[batch.stops_made]
        if count := min(stride, stop - batch.step):
            alphas, betas = batch.schedule.at(np.arange(batch.step, batch.step + count))
            learner.update(batch, np.asarray(alphas, float), np.asarray(betas, float))
            batch.step += count
            affordable = int(count * KERNEL_CALL / (perf_counter() - began))
            stride = max(1, min(affordable, MOST_STEPSIZES))
        if batch.step == stop:
            batch.readings += learner.read(batch).items()
            batch.stops_made += 1
        if perf_counter() > deadline:
            break
    return batch


def _has_finished(learner: Learner, batch: Batch, horizon: int) -> bool:
    return batch.stops_made == len(learner.stops) or batch.step >= min(horizon, batch.overflowed_at)
