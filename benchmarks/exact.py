"""Time the exact error, and print the table of docs/benchmarks.md.

    python benchmarks/exact.py [WORD ...]

With words, only the rows that contain them all are run. Each row has a process of its own, so that its peak
memory is its own. Imports, loading the problem, building the model and compiling the kernel are not timed.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from problems import gridworld, radial

from algorithms import TDC, Polynomial, load
from algorithms.moments import estimated_seconds, exact_error

LAKE, GRID, PAPERS = "gym:FrozenLake-v1", "15 × 15 gridworld", "garnet:500,20,50,20"
LARGE = ["gym:CliffWalking-v1", "gym:FrozenLake8x8-v1", GRID]
CONSTANT, DECAYING = Polynomial(0.01, 0.1), Polynomial(0.1, 0.1, 0.6, 0.4)
CATALOGUE = ["two-state", "random-walk", "boyan", "collision", "baird", "garnet", LAKE]
CURVES = [
    ("constant, 1e5 steps", CONSTANT, 10**5, [*CATALOGUE, *LARGE, PAPERS]),
    ("decaying, 1e5 steps", DECAYING, 10**5, ["random-walk", "garnet", *LARGE, PAPERS]),
    ("constant, 1e12 steps", CONSTANT, 10**12, LARGE),
    ("decaying, 1e10 steps", DECAYING, 10**10, ["random-walk", *LARGE]),
    ("α = 1e-9, 1e12 steps", Polynomial(1e-9, 0.1), 10**12, ["random-walk", "boyan", "garnet"]),
]


def model_of(name: str) -> TDC:
    return TDC(gridworld(15, radial(15)) if name == GRID else load(name))


def measure(row: tuple[str, str, Polynomial, int]) -> str:
    label, name, schedule, steps = row
    exact_error(model_of("coin"), DECAYING, 10**9)
    model = model_of(name)
    began = time.perf_counter()
    found = exact_error(model, schedule, steps)
    seconds = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    estimate = estimated_seconds(model, schedule, steps)
    return f"| {label} | `{name}` | {seconds:.2f} | {estimate:.3g} | {peak:,.0f} | {found.accuracy:.0e} |"


def main(*words: str) -> None:
    print("| Curve | Problem | Seconds | Estimate | Peak MB | Accuracy |\n|---|---|--:|--:|--:|--:|")
    rows = [(label, name, *run) for label, *run, names in CURVES for name in names]
    chosen = [row for row in rows if all(word in f"{row[0]} {row[1]}" for word in words)]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for line in pool.map(measure, chosen):
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
