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
from problems import gridworld, tiles
from rich.console import Console
from rich.table import Table

from algorithms import GTD2, TD, TDC, TDRC, Algorithm, WeightedTDC
from algorithms.base.arrays import Floats
from algorithms.greedy_gq import GreedyGQ
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.simulation import sample_path, simulate
from algorithms.sources import load
from algorithms.stepsizes import Polynomial

RUNS, SCHEDULE, RADII = 256, Polynomial(0.5, 0.5, 0.6, 0.4), Radii(10.0, 10.0)
CORES = os.sched_getaffinity(0)
ALGORITHMS = {"tdc": TDC, "greedy_gq": GreedyGQ}
LINEAR = TDC, TD, WeightedTDC, GTD2, TDRC
CASES = [
    ("tdc", "garnet:20,4,3,5", 1_000_000),
    ("tdc", "garnet:500,20,50,20", 400_000),
    ("greedy_gq", "garnet:20,4,3,5", 400_000),
    ("greedy_gq", "garnet:500,20,50,20", 100_000),
]
TABULAR_CASES = [("tdc", "gym:Taxi-v4", 500_000), ("greedy_gq", "gym:Taxi-v4", 100_000)]


def millions_a_second(run: Callable, steps: int) -> Floats:
    """By the process's clock, which other programs disturb less, and by the wall clock."""
    seconds = []
    for _ in range(3):
        began = np.array([time.process_time(), time.perf_counter()])
        run()
        seconds.append([time.process_time(), time.perf_counter()] - began)
    return steps * RUNS / np.min(seconds, axis=0) / 1e6


def on_one_core(model: Algorithm, steps: int, radii: Radii = UNBOUNDED) -> Floats:
    run = partial(simulate, model, SCHEDULE, radii=radii, runs=RUNS, jobs=1)
    assert run(steps).diverged_at is None  # a run that overflows would stop early, and look fast
    return millions_a_second(partial(run, steps), steps)


def ours(model: Algorithm, steps: int, radii: Radii = UNBOUNDED) -> tuple[float, str]:
    """The speed on one core, and the gain from all of them."""
    speed, on_one = on_one_core(model, steps, radii)
    os.sched_setaffinity(0, CORES)
    _, on_all = millions_a_second(partial(simulate, model, SCHEDULE, steps, radii=radii, runs=RUNS), steps)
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


def against_baselines() -> Table:
    headings = "Algorithm", "Problem", "Steps", "Ours", "JAX", "numpy", "Ours/JAX", f"{len(CORES)} cores"
    table = Table(*headings, title="Million updates a second")
    for name, problem, steps in CASES:
        model = ALGORITHMS[name](load(problem))
        speed, gain = ours(model, steps, radii=RADII)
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
        speed, gain = ours(ALGORITHMS[name](load(problem)), steps)
        table.add_row(name, problem, f"{steps:,}", f"{speed:.1f}", "", "", "", gain)
    return table


def linear_algorithms() -> Table:
    problems = {
        "garnet:20,4,3,5": (load("garnet:20,4,3,5"), 1_000_000),
        "garnet:500,20,50,20": (load("garnet:500,20,50,20"), 400_000),
        "30 × 30 grid, tabular": (gridworld(30, episodic=False), 400_000),
        "30 × 30 grid, 8 tilings": (gridworld(30, tiles(30), episodic=False), 200_000),
    }
    table = Table("Problem", "Steps", *(kind.title for kind in LINEAR), title="Unprojected, on one core")
    for name, (problem, steps) in problems.items():
        table.add_row(name, f"{steps:,}", *(f"{on_one_core(kind(problem), steps)[0]:.1f}" for kind in LINEAR))
    return table


def main() -> None:
    os.sched_setaffinity(0, {min(CORES)})  # before JAX starts, since it sizes its pool from this
    for table in (against_baselines, linear_algorithms):
        Console(width=110).print(table())


if __name__ == "__main__":
    main()
