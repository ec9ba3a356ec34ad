"""Time the exact error, the planner and the map, and print the table of docs/benchmarks-exact.md.

    python benchmarks/exact.py [WORD]

With WORD, only the rows that contain it are run. Imports and the kernel's compilation are not timed.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

from algorithms.moments import best_plan, estimated_seconds, exact_error, stepsize_map
from algorithms.sources import load
from algorithms.stepsizes import Polynomial
from algorithms.tdc import TDC

LAKE, CLIFF = "gym:FrozenLake-v1", "gym:CliffWalking-v1"
CURVES = [
    (
        "constant, 1e5 steps",
        Polynomial(0.01, 0.1),
        10**5,
        ["two-state", "random-walk", "boyan", "collision", "baird", "garnet", LAKE, CLIFF],
    ),
    ("decaying, 1e5 steps", Polynomial(0.1, 0.1, 0.6, 0.4), 10**5, ["random-walk", "garnet"]),
    ("α = 1e-9, 1e12 steps", Polynomial(1e-9, 0.1), 10**12, ["random-walk", "boyan", "garnet"]),
]
PLANS = [("random-walk", 1e-3), ("boyan", 0.1), ("boyan", 1e-3)]
MAPS = ["random-walk", "boyan"]


def rows() -> Iterator[tuple[str, Callable[[], object], str]]:
    """Each row's label, its job, and what the cost formula expects."""
    for label, schedule, steps, names in CURVES:
        for name in names:
            request = TDC(load(name)), schedule, steps
            estimate = f"{estimated_seconds(*request):.2g}"
            yield f"Curve: {label} | `{name}`", partial(exact_error, *request), estimate
    for name, error in PLANS:
        yield f"Plan for an error of {error:g} | `{name}`", partial(best_plan, TDC(load(name)), error), ""
    for name in MAPS:
        yield f"Map at 1e5 steps | `{name}`", partial(stepsize_map, TDC(load(name)), 10**5), ""


def main(word: str = "") -> None:
    exact_error(TDC(load("coin")), Polynomial(0.1, 0.1, 0.6, 0.4), 10)
    print("| Job | Problem | Seconds | CPU seconds | Estimate |\n|---|---|--:|--:|--:|")
    for label, job, estimate in rows():
        if word in label:
            wall, cpu = time.perf_counter(), time.process_time()
            job()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"| {label} | {wall:.2f} | {cpu:.2f} | {estimate} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
