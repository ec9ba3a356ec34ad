"""Time the reading of a long log, and print the table of docs/benchmarks.md.

    python benchmarks/loading.py [ROWS]

The log is a random walk on a ring of 100 states with 4 actions, in episodes of about 50 steps. Times are CPU
seconds, and leave out imports and writing the file. Noisy rewards all differ, so each row stays an outcome.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from algorithms import Problem, from_samples, load

STATES, ACTIONS, ENDING = 100, 4, 0.02


def walk(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    action, terminated = rng.integers(ACTIONS, size=rows), rng.random(rows) < ENDING
    move = action - rng.integers(ACTIONS, size=rows)
    travelled = np.cumsum(move) - move
    first_row = np.maximum.accumulate(np.where(np.r_[True, terminated[:-1]], np.arange(rows), 0))
    state = (travelled - travelled[first_row]) % STATES
    columns = {"state": state, "action": action, "reward": move / 2, "next_state": (state + move) % STATES}
    return pd.DataFrame({**columns, "terminated": terminated})


def report(title: str, read: Callable[..., Problem]) -> None:
    began = time.process_time()
    problem = read(gamma=0.9)
    print(f"| {title} | {len(problem.mdp.reward):,} | {time.process_time() - began:.1f} s |", flush=True)


def main(rows: int) -> None:
    log = walk(rows)
    named = log.assign(**{key: "s" + log[key].astype(str) for key in ("state", "next_state")})
    noisy = log.assign(reward=log.reward + np.random.default_rng(1).normal(size=rows))
    print("| Source | Outcomes | Time |\n|---|---|---|")
    report("DataFrame", partial(from_samples, log))
    report("List of tuples", partial(from_samples, list(log.itertuples(index=False, name=None))))
    with TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for title, frame, style in [
            ("CSV", log, {}),
            ("CSV with names, semicolons and decimal commas", named, {"sep": ";", "decimal": ","}),
            ("CSV with noisy rewards", noisy, {}),
        ]:
            frame.to_csv(path, index=False, **style)
            report(title, partial(load, path))


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 5_000_000)
