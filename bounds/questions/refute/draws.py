"""Small random problems and runs, their neighbours, and their simpler forms.

A draw maps names to round numbers. Every transition has some probability, so its chain is always ergodic.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.mdp.problem import Problem
from algorithms.sources import from_outcomes
from algorithms.stepsizes import rounded
from algorithms.updates.algorithm import Algorithm

Draw = dict[str, Any]

SIZES = ((1, 1, 1), (1, 2, 1), (2, 1, 1), (2, 1, 2), (2, 2, 1), (3, 2, 2))  # states, actions and features
CONTROL_SIZES = ((1, 1, 1), (1, 2, 1), (2, 1, 1), (1, 2, 2), (2, 2, 1), (2, 2, 2))
FIRST_SHARE = 0.05  # of the tries, for the one state and action in which nothing is random
LAWS = ("transitions", "behaviour", "target")
SCALED = ("alpha", "beta", "r_theta", "r_w", "offset", "theta0", "w0", "rewards")
COUNTS = ("steps", "average_from")


@dataclass(frozen=True)
class Space:
    """What may be drawn. `given` are the user's own problems, and `fixed` the options that never vary."""

    algorithm: type[Algorithm]
    tries: int
    seed: int
    longest_feature: float
    continuing: bool
    given: list[Problem]
    fixed: Draw

    def draw(self, index: int) -> Draw:
        """The smallest problems come first."""
        sizes, share = CONTROL_SIZES if self.algorithm.is_control else SIZES, index / self.tries
        place = math.ceil((len(sizes) - 1) * (share - FIRST_SHARE) / (1 - FIRST_SHARE))
        where = {"given": index * len(self.given) // self.tries} if self.given else {"size": sizes[place]}
        return self._drawn(where, np.random.default_rng([self.seed, index]))

    def neighbour(self, draw: Draw, random: np.random.Generator) -> Draw:
        """With about two of its parts drawn again, and some others scaled."""
        fresh = self._drawn({name: draw[name] for name in ("given", "size") if name in draw}, random)
        changed = {name: fresh[name] for name in fresh if random.random() < 2 / len(fresh)}
        for name in SCALED:
            if isinstance(draw.get(name), float | np.ndarray) and random.random() < 0.2:
                changed[name] = _rounded(draw[name] * 3 ** random.uniform(-1, 1), 2)
        return draw | changed | self.fixed

    def simpler(self, draw: Draw, name: str) -> Iterator[Draw]:
        """With rounder numbers for one part, the simplest first."""
        for candidate in [] if name in self.fixed else _simpler_values(name, draw[name]):
            if np.array_equal(candidate, draw[name]):
                return
            yield draw | {name: candidate}

    def problem(self, draw: Draw) -> Problem:
        if "given" in draw:
            return self.given[draw["given"]]
        if np.linalg.norm(draw["features"], axis=-1).max() > self.longest_feature * (1 + 1e-15):
            raise InputError("A feature is too long.")
        where = np.indices(draw["transitions"].shape).reshape(3, -1)
        columns = (draw[name].ravel() for name in ("transitions", "rewards", "ends"))
        keys = {name: draw[name] for name in ("gamma", "start", "target", "features")}
        keys |= {name: draw[name] for name in ("theta0", "w0") if np.ndim(draw[name]) and draw[name].any()}
        keys |= {"behaviour": draw["behaviour"]} if np.ptp(draw["behaviour"]) else {}
        return from_outcomes(np.column_stack([*where, *columns]), name="counterexample", **keys)

    def _drawn(self, where: Draw, random: np.random.Generator) -> Draw:
        def pick(*choices: Any) -> Any:
            return choices[random.integers(len(choices))]

        steps, decay = pick(1, 2, 3, 10, 30, 100, 1000, 1000, 10**4, 10**6), pick(0.5, 0.6, 0.9, 1.0)
        run = {
            "alpha": rounded(10 ** random.uniform(-3, 0), 1),
            "beta": rounded(10 ** random.uniform(-2, 0), 1),
            "steps": steps,
            "average_from": pick(steps // 2, steps // 2, steps // 10, 1) or 1,
            "alpha_decay": decay,
            "beta_decay": rounded(decay * pick(0.5, 2 / 3, 0.9), 2),
            "offset": pick(1.0, 10.0, 100.0),
            "r_theta": pick(0.1, 1.0, 1.0, 3.0, 10.0, 100.0),
            "r_w": pick(0.1, 1.0, 1.0, 10.0, 100.0),
            "turn": int(random.integers(2**31)),  # seeds what a claim draws for itself
        }
        for each in self.algorithm.parameters:
            run[each.name] = float(np.clip((each.default or 1) * pick(0.1, 1, 1, 10), each.low, each.high))
        if "given" in where:
            return where | run | self.fixed

        (states, actions, d), is_control = where["size"], self.algorithm.is_control
        outcomes, rows = (states, actions, states), (states, actions, d) if is_control else (states, d)
        features = np.zeros(rows)
        while np.linalg.matrix_rank(features.reshape(-1, d), rtol=0.02) < d:
            features = random.choice([-1, 0, 0.5, 1, 1], rows) if pick(0, 1) else random.standard_normal(rows)
        longest = pick(1, 1, 0.5, min(1, 1 / self.longest_feature)) * self.longest_feature
        features *= longest / np.linalg.norm(features, axis=-1).max()
        paid_by = pick((states, 1, 1), (states, actions, 1), (states, actions, 1), outcomes)
        problem = {
            "gamma": pick(0.0, 0.1, 0.5, 0.5, 0.9, 0.99),
            "transitions": _law(random.choice([1, 1, 3, 9, 99], outcomes)),
            "ends": random.random(outcomes) < (0 if self.continuing else pick(0, 0, 0, 0.3)),
            "rewards": np.broadcast_to(random.choice([-1.0, 0, 1], paid_by), outcomes)
            * pick(1, 1, 1, 10, 0.1),
            "features": np.trunc(features * 100 / longest + 1e-9 * np.sign(features)) * longest / 100,
            "behaviour": _law(random.choice([1, 1, 3, 9], (states, actions))),
            "target": "behaviour",
            "start": pick(0, "stationary"),
            "theta0": pick(
                np.zeros(d), random.choice([-1.0, 0, 1], d), np.zeros(d) if is_control else "solution"
            ),
            "w0": np.zeros(d) if "w" not in self.algorithm.blocks or pick(1, 1, 0) else np.ones(d),
        }
        if actions > 1 and not is_control and pick(0, 1):
            problem["target"] = _law(random.choice([0.01, 1, 3], (states, actions)))
        return where | problem | run | self.fixed


def _law(weights: Floats, digits: int = 3) -> Floats:
    """Rows of positive decimals that add up to 1."""
    units = np.maximum(np.round(weights / weights.sum(axis=-1, keepdims=True) * 10**digits), 1)
    is_largest = np.arange(units.shape[-1]) == units.argmax(axis=-1, keepdims=True)
    return (units + is_largest * (10**digits - units.sum(axis=-1, keepdims=True))) / 10**digits


def _rounded(value: Any, digits: int) -> Any:
    return np.vectorize(rounded)(value, digits) + 0 if np.ndim(value) else rounded(value, digits) + 0


def _simpler_values(name: str, value: Any) -> list[Any]:
    if name in ("size", "given", "turn", "x"):
        return []
    if name == "start":
        return [0]
    if isinstance(value, str):
        return []
    if name in LAWS:
        return ["behaviour"] * (name == "target") + [_law(0 * value + 1, 2), _law(value, 1), _law(value, 2)]
    if name in COUNTS:
        return sorted({1, 2, 10, 100, 1000, 10**4, 10**5, value})
    if name == "ends":
        return [value & False]
    if np.ndim(value):
        unit = value / (np.abs(value).max() or 1)
        plain = [
            0 * value + 0,
            np.round(unit) + 0,
            np.sign(value),
            np.round(value) + 0,
            np.round(2 * unit) / 2 + 0,
        ]
    else:
        plain = [0.0, 0.5] if name == "gamma" else [1.0, 10.0 ** math.floor(math.log10(value or 1))]
    return [*plain, *(_rounded(value, digits) for digits in (1, 2, 3))]
