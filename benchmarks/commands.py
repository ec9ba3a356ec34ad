"""Wall time and peak memory of whole commands, and the time to evaluate a bound at 1,000 step counts.

    python benchmarks/commands.py

Each command runs in a new process. A quick one is timed three times, after a run that fills the caches, and
the median is shown. Unix only.
"""

import os
import statistics
import subprocess
import sys
import time

import numpy as np

import bounds

QUICK = [
    "--help",
    "explain K_f1",
    "constants two-state",
    "constants two-state-control --algorithm greedy-gq",
    "check",
    "check two-state-control --algorithm greedy-gq",
    "check gym:FrozenLake-v1",
    "audit two-state",
    "errata",
]
SLOW = [
    "constants gym:Taxi-v4",
    "constants garnet:500,20,50,20",
    "constants garnet:5000,4,5,20",
    "constants gym:Taxi-v4 --edition sharp",
    "constants garnet:500,20,50,20 --edition sharp",
    "audit gym:Taxi-v4 --edition sharp",
    "audit garnet:500,20,50,20 --edition sharp",
    "exact garnet --alpha 0.5 --alpha-decay 0.6 --beta 0.5 --beta-decay 0.4",
    "plan random-walk --error 0.01",
    "plan boyan --error 0.01",
]

GREEDY_GQ = {"problem": "two-state-control", "algorithm": "greedy-gq"}
DECAYING = {"alpha": 0.1, "alpha_decay": 0.6, "beta": 0.4, "beta_decay": 0.4}
CURVES = {
    "Theorem 2": {"problem": "two-state"},
    "Theorem 1, σ < 1": {"problem": "two-state", **DECAYING},
    "Theorem 1, σ = 1": {"problem": "two-state", **DECAYING, "alpha": 300, "alpha_decay": 1},
    "Displayed Theorem 1": {"problem": "two-state", **DECAYING, "theorem": "1-displays"},
    "Greedy-GQ, constant": GREEDY_GQ,
    "Greedy-GQ, decaying": {**GREEDY_GQ, **DECAYING},
}


def measure(command: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "bounds", *command.split()], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"tdbounds {command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    print("| `tdbounds …` | Seconds | MB |\n|---|---:|---:|")
    for command in (*QUICK, *SLOW):
        runs = [measure(command) for _ in range(4)][1:] if command in QUICK else [measure(command)]
        seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
        print(f"| `{command}` | {seconds:.2f} | {megabytes:.0f} |", flush=True)

    print("\n| Bound at 1,000 step counts from 1 to 1e30 | Seconds |\n|---|---:|")
    for name, options in CURVES.items():
        result = bounds.bound(**options, steps=1e30)
        start = time.perf_counter()
        result.curve(np.geomspace(1, 1e30, 1000).round())
        print(f"| {name} | {time.perf_counter() - start:.2f} |", flush=True)


if __name__ == "__main__":
    main()
