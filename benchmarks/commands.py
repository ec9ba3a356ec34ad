"""Wall time and peak memory of whole commands, and the time to evaluate a bound at 1,000 step counts.

    python benchmarks/commands.py [--part PART]... [--only TEXT] [--limit SECONDS]

Each command runs alone in a new process. For a quick one the median of three runs is shown, and the others
run once. The time in brackets is that of the Python function that the command calls. Unix only.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import click

import bounds

QUICK = [
    "--help",
    "explain K_f1",
    "constants two-state",
    "constants two-state-control --algorithm greedy-gq",
    "check",
    "check two-state-control --algorithm greedy-gq",
    "audit two-state",
    "errata",
]
# The small problem of each kind, and one with about ten times the states.
KINDS = {
    "Garnet": ("garnet:50,4,3,5", "garnet:500,4,3,50"),
    "Toy text": ("gym:CliffWalking-v1", "gym:Taxi-v4"),
    "Tabular": ("tabular-6.npz", "tabular-20.npz"),
    "Radial": ("radial-13.npz", "radial-40.npz"),
    "Tiles": ("tiles-10.npz", "tiles-30.npz"),
}
EVERY_COMMAND = [
    "constants {problem}",
    "bound {problem}",
    "evaluate K_f1 --problem {problem}",
    "sensitivity K_f1 --problem {problem}",
    "simulate {problem}",
    "exact {problem}",
    "certify {problem}",
    "check {problem}",
    "audit {problem}",
    "compare {problem} --algorithm tdc,gtd2",
    "plan {problem} --error {error:.2g}",
    "map {problem}",
]
LARGE = [
    "constants radial-70.npz",
    "audit tabular-40.npz",
    "constants garnet:5000,4,5,20",
    "audit gym:Taxi-v4 --edition sharp",
    "audit garnet:500,20,50,20 --edition sharp",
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

PARTS = ("quick", "large", "kinds", "curves")
ENDINGS = {0: "", 1: "contradicted", 2: "refused"}


class Outcome(NamedTuple):
    """`ending` is empty for an answer. There are no figures for a job that did not end by itself."""

    ending: str
    seconds: float | None = None
    megabytes: float | None = None
    in_python: str = ""

    def __str__(self) -> str:
        figures = "" if self.seconds is None else f"{self.seconds:.1f}{self.in_python}, {self.megabytes:.0f}"
        return ": ".join(filter(None, [self.ending, figures]))


@dataclass
class Bench:
    folder: str
    only: str
    limit: float

    def measure(self, command: str) -> Outcome:
        if self.only not in command:
            return Outcome("not run")
        with tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("timed.py"), *command.split()],
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd=self.folder,
            )
            timer = threading.Timer(self.limit, os.kill, [process.pid, signal.SIGTERM])
            timer.start()
            _, status, usage = os.wait4(process.pid, 0)
            timer.cancel()
            seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
            if seconds >= self.limit:
                return Outcome(f"over {self.limit:g} s")
            errors.seek(0)
            megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            said = errors.read().strip()
            if process.returncode:
                print(f"{command}: {said}", file=sys.stderr)
            in_python = f" ({float(said.split()[-1]):.1f})" if said and not process.returncode else ""
            return Outcome(ENDINGS.get(process.returncode, "failed"), seconds, megabytes, in_python)

    def prepare(self, names: list[str]) -> dict[str, float]:
        """In another process, since a command's peak memory counts from that of the one that starts it."""
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(_prepared, self.folder, names).result()


def _prepared(folder: str, names: list[str]) -> dict[str, float]:
    """Write the problems' files, compile the kernels, and give each problem's starting error."""
    from problems import written

    from algorithms import TDC

    problems = {name: written(name, folder) for name in names}
    for problem in problems.values():
        for algorithm in ("tdc", "gtd2"):
            bounds.simulate(problem, algorithm=algorithm, steps=10)
    return {name: TDC(problem).starting_value("error") for name, problem in problems.items()}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---|" + "---:|" * (len(titles) - 1))


def quick(bench: Bench) -> None:
    heading("`tdbounds …`", "Seconds (in Python), MB")
    for command in QUICK:
        runs = [bench.measure(command) for _ in range(3)]
        row(f"`{command}`", sorted(runs, key=lambda each: each.seconds or bench.limit)[1])


def large(bench: Bench) -> None:
    bench.prepare([each.split()[1] for each in LARGE if bench.only in each and ".npz" in each])
    heading("`tdbounds …`", "Seconds (in Python), MB")
    for command in LARGE:
        row(f"`{command}`", bench.measure(command))


def kinds(bench: Bench) -> None:
    """`plan` is asked for a tenth of the starting error."""
    for names in zip(*KINDS.values(), strict=True):
        errors = bench.prepare(list(names))
        heading("Command", *(f"{kind}, `{name}`" for kind, name in zip(KINDS, names, strict=True)))
        for form in EVERY_COMMAND:
            commands = [form.format(problem=name, error=errors[name] / 10) for name in names]
            row(f"`{form.split()[0]}`", *map(bench.measure, commands))


def curves() -> None:
    import numpy as np  # only now: see `Bench.prepare`

    heading("Bound at 1,000 step counts from 1 to 1e30", "Seconds")
    for name, options in CURVES.items():
        result = bounds.bound(**options, steps=1e30)
        start = time.perf_counter()
        result.curve(np.geomspace(1, 1e30, 1000).round())
        row(name, f"{time.perf_counter() - start:.2f}")


@click.command(help=__doc__)
@click.option("--part", "parts", multiple=True, default=PARTS, type=click.Choice(PARTS))
@click.option("--only", default="", help="Run only the commands that contain this text.")
@click.option("--limit", default=1800.0, help="Seconds after which a command is stopped.")
def main(parts: tuple[str, ...], only: str, limit: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(folder, only, limit)
        if "quick" in parts:
            quick(bench)
        if "large" in parts:
            large(bench)
        if "kinds" in parts:
            kinds(bench)
    if "curves" in parts:
        curves()


if __name__ == "__main__":
    main()
