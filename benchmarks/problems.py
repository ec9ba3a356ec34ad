"""The problems that the benchmarks share: gridworlds, with tabular, radial or tile features."""

from pathlib import Path
from typing import Any

import numpy as np

from algorithms import Problem, from_outcomes, load, save
from algorithms.base.arrays import Floats, Ints

MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def gridworld(
    side: int, features: str | Floats = "tabular", *, episodic: bool = True, **keys: Any
) -> Problem:
    """A random walk on a square, with γ = 0.95 unless `keys` say otherwise.

    An episode goes from one corner to the other, at −1 a step. Without episodes, the last corner pays 1.
    """
    outcomes, states = [], np.arange(side**2)
    for action, move in enumerate(MOVES):
        arrivals = np.clip(_cells(side) + move, 0, side - 1) @ [side, 1]
        at_goal = arrivals == states[-1]
        reward, ends = (-1, at_goal) if episodic else (at_goal, False)
        outcomes.append(np.column_stack(np.broadcast_arrays(states, action, arrivals, 1.0, reward, ends)))
    defaults = {"gamma": 0.95, "start": np.eye(1, side**2)[0]}
    return from_outcomes(np.vstack(outcomes), features=features, **defaults | keys)


def radial(side: int, centres: int = 5) -> Floats:
    """Gaussian features, about the points of a coarser grid with that many to a side."""
    spacing = (side - 1) / (centres - 1)
    distances = np.linalg.norm(_cells(side)[:, None] / spacing - _cells(centres), axis=2)
    return np.exp(-2 * distances**2)


def tiles(side: int, tilings: int = 8, tile: int = 8) -> Floats:
    """Shifted tilings by squares whose side is `tile`. The features have length 1, and are dependent."""
    features = np.zeros((side**2, tilings, side // tile + 2, side // tile + 2))
    for k in range(tilings):
        shift = k * tile // tilings
        row, column = ((_cells(side) + np.array([shift, 3 * shift % tile])) // tile).T
        features[np.arange(side**2), k, row, column] = tilings**-0.5
    return features.reshape(side**2, -1)


def written(name: str, folder: str) -> Problem:
    """The gridworld that a name such as tiles-30.npz stands for, saved there. Any other name is loaded."""
    if not name.endswith(".npz"):
        return load(name)
    kind, side = Path(name).stem.split("-")
    features = {"tabular": lambda _: "tabular", "radial": radial, "tiles": tiles}[kind]
    problem = gridworld(int(side), features(int(side)))
    save(problem, Path(folder, name))
    return problem


def _cells(side: int) -> Ints:
    return np.argwhere(np.ones((side, side)))
