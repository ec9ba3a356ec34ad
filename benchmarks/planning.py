"""The time of `plan` and `map`, and each plan's steps against the best point of a 6 × 4 grid of stepsizes.

    python benchmarks/planning.py

Each command runs in a new process, after a short one that fills the caches. The grid has α from 1e-3 to 0.3
and β from 1e-3 to 1, whatever the plan. Its best point is found by simulating all 24 to twice the plan's
steps. The best three are then read again, by the exact error where that is quick and else on more runs.
A plan for a share of the runs is set beside the grid's quantile for that share.
"""

import json
import math
import os
import resource
import subprocess
import sys
import time
from itertools import product

import numpy as np

from algorithms import TDC, Polynomial, load, moments
from algorithms.simulation import SimulationResult, simulate
from algorithms.tuning.goal import quantile

GOALS = {
    "random-walk": 0.01,
    "boyan": 0.01,
    "garnet": 0.01,
    "gym:FrozenLake-v1": 0.05,
    "garnet:500,20,50,20": 0.03,
}
GRID = [Polynomial(*pair) for pair in product(np.geomspace(1e-3, 0.3, 6), np.geomspace(1e-3, 1, 4))]


def timed(command: str) -> tuple[dict, str]:
    """The answer, and its seconds on the clock and of the processor."""
    began, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.check_output([sys.executable, "-m", "bounds", *command.split(), "--json"])
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return json.loads(printed), f"{time.perf_counter() - began:.1f} | {used:.1f}"


def stays_below_from(marks: list[int], curve: np.ndarray, goal: float) -> float:
    if len(curve) < len(marks) or curve[-1] > goal:
        return math.inf
    return marks[np.flatnonzero(curve > goal).max(initial=-1) + 1]


def best_of_the_grid(problem: str, goal: float, planned: int, share: float | None) -> float:
    """Its steps, which are inf if no point gets there in twice the plan's."""
    model, horizon = TDC(load(problem)), 2 * planned
    marks = sorted({round(step) for step in np.geomspace(horizon / 8, horizon, 150)})
    options = {"marks": marks, "quantities": ["error"], "seed": 1000}

    def read(result: SimulationResult) -> np.ndarray:
        return quantile(result.curves["error"].values, share) if share else result.curves["error"].mean

    curves = [read(each) for each in simulate.sweep(model, GRID, horizon, **options)]
    ranks = [
        (stays_below_from(marks, curve, goal), curve[-1] if len(curve) == len(marks) else math.inf)
        for curve in curves
    ]

    def read_again(schedule: Polynomial) -> np.ndarray:
        if not share and moments.estimated_seconds(model, schedule, horizon) < 5:
            return moments.exact_error(model, schedule, horizon, marks=marks).mean
        return read(simulate(model, schedule, horizon, runs=1024, **options))

    leaders = sorted(range(len(GRID)), key=ranks.__getitem__)[:3]
    return min(stays_below_from(marks, read_again(GRID[index]), goal) for index in leaders)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    timed("plan coin --error 0.1 --confidence 0.5")
    print("| `tdbounds …` | Seconds | CPU seconds | Steps | Grid's best | Ratio | Confirmed |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for problem, goal in GOALS.items():
        timed(f"simulate {problem} --steps 10")
        plan, seconds = timed(command := f"plan {problem} --error {goal}")
        steps = plan["steps"]
        best = best_of_the_grid(problem, goal, steps, plan["confidence"])
        against = f"{best:,} | {steps / best:.2f}" if best < math.inf else f"> {2 * steps:,} | < 0.5"
        print(f"| `{command}` | {seconds} | {steps:,} | {against} | {plan['method']} |", flush=True)
    found, seconds = timed("map random-walk")
    print(f"| `map random-walk` | {seconds} | | | | {found['method']} |")


if __name__ == "__main__":
    main()
