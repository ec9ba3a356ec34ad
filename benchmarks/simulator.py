"""Updates a second of the simulator, of tuned JAX and of batched numpy. It needs Linux, to pin the cores.

    python benchmarks/simulator.py

All three run 256 runs on one core, and the best of three timings counts. Compilation is left out. Ours is
timed around the whole call, with its tables and all its curves; the baselines' tables are built beforehand.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import baseline_tables
import numpy as np
from rich.console import Console
from rich.table import Table

from algorithms.arrays import Floats
from algorithms.greedy_gq import GreedyGQ
from algorithms.model import Radii
from algorithms.simulation import sample_path, simulate_greedy_gq, simulate_tdc
from algorithms.sources import load
from algorithms.stepsizes import Polynomial
from algorithms.tdc import TDC

RUNS, SCHEDULE, RADII = 256, Polynomial(0.5, 0.5, 0.6, 0.4), Radii(10.0, 10.0)
CORES = os.sched_getaffinity(0)
ALGORITHMS = {"tdc": (TDC, simulate_tdc), "greedy_gq": (GreedyGQ, simulate_greedy_gq)}
CASES = [
    ("tdc", "garnet:20,4,3,5", 1_000_000),
    ("tdc", "garnet:500,20,50,20", 400_000),
    ("greedy_gq", "garnet:20,4,3,5", 400_000),
    ("greedy_gq", "garnet:500,20,50,20", 100_000),
]
TABULAR_CASES = [("tdc", "gym:Taxi-v4", 500_000), ("greedy_gq", "gym:Taxi-v4", 100_000)]


def millions_a_second(simulate: Callable, steps: int) -> Floats:
    """By the process's clock, which other programs disturb less, and by the wall clock."""
    seconds = []
    for _ in range(3):
        began = np.array([time.process_time(), time.perf_counter()])
        simulate()
        seconds.append([time.process_time(), time.perf_counter()] - began)
    return steps * RUNS / np.min(seconds, axis=0) / 1e6


def ours(name: str, model: TDC | GreedyGQ, steps: int, **options: Radii) -> tuple[float, str]:
    """The speed on one core, and the gain from all of them."""
    simulate: Callable = partial(ALGORITHMS[name][1], model, SCHEDULE, runs=RUNS, **options)
    simulate(1)
    speed, on_one = millions_a_second(partial(simulate, steps, jobs=1), steps)
    os.sched_setaffinity(0, CORES)
    _, on_all = millions_a_second(partial(simulate, steps), steps)
    os.sched_setaffinity(0, {min(CORES)})
    return speed, f"{on_all / on_one:.2f}×"


def plain_squares(model: TDC | GreedyGQ, steps: int) -> Floats:
    """Each run's last ‖θ‖². One long path is cut into runs where it passes through the start, state 0."""
    path = sample_path(model.chain, 10**6)
    starts = np.flatnonzero(model.chain.state[path[:-steps]] == 0)
    starts = starts[:: len(starts) // RUNS][:RUNS]
    theta = w = np.zeros((RUNS, model.dimension))
    for t, (alpha, beta) in enumerate(zip(*SCHEDULE.at(np.arange(steps)), strict=True)):
        slow, fast = model.directions(path[starts + t], theta, w)
        theta, w = theta + alpha * slow, w + beta * fast
    return np.sum(theta**2, axis=1)


def baseline(module: str, name: str, model: TDC | GreedyGQ, steps: int) -> float:
    """A baseline's speed, once its mean ‖θ‖² after 100 steps is seen to agree with the plain update's."""
    tables, library = getattr(baseline_tables, name)(model), import_module(module)
    prepare = partial(library.prepare, getattr(library, name), tables, SCHEDULE, radii=RADII, runs=RUNS)
    theirs, plain = prepare(steps=100)(), plain_squares(model, 100)
    assert abs(theirs.mean() - plain.mean()) < 5 * np.sqrt((theirs.var() + plain.var()) / RUNS)
    return millions_a_second(prepare(steps=steps), steps)[0]


def main() -> None:
    os.sched_setaffinity(0, {min(CORES)})  # before JAX starts, since it sizes its pool from this
    headings = "Algorithm", "Problem", "Steps", "Ours", "JAX", "numpy", "Ours/JAX", f"{len(CORES)} cores"
    table = Table(*headings, title="Million updates a second")
    for name, problem, steps in CASES:
        model = ALGORITHMS[name][0](load(problem))
        speed, gain = ours(name, model, steps, radii=RADII)
        jax = baseline("baseline_jax", name, model, steps // 2) if find_spec("jax") else np.nan
        numpy = baseline("baseline_numpy", name, model, steps // 25)
        table.add_row(
            name,
            problem,
            f"{steps:,}",
            *(f"{x:.1f}" for x in (speed, jax, numpy)),
            f"{speed / jax:.2f}×",
            gain,
        )
    for name, problem, steps in TABULAR_CASES if find_spec("gymnasium") else []:
        speed, gain = ours(name, ALGORITHMS[name][0](load(problem)), steps)
        table.add_row(name, problem, f"{steps:,}", f"{speed:.1f}", "", "", "", gain)
    Console(width=110).print(table)


if __name__ == "__main__":
    main()
