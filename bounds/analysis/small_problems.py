"""The small problems that counterexamples are made of, and the words that describe them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.numbers import text
from algorithms.mdp.problem import Problem
from algorithms.model.model import Model, Radii
from algorithms.sources import from_arrays
from algorithms.stepsizes import Polynomial
from algorithms.updates.run import Run

LETTERS = {"gamma": "γ", "theta0": "θ_0", "alpha": "α", "beta": "β", "rho": "ρ"}
STEPS = 100_000


@dataclass(frozen=True)
class SmallProblem:
    """A problem small enough to check by hand. `keys` are arguments of `from_arrays`."""

    words: str
    keys: Mapping[str, Any]

    def run(self, algorithm: Any, numbers: Mapping[str, Any]) -> Run:
        """Every entry of the first θ is `theta0`, and likewise for w. What `numbers` lacks is the default."""
        model = algorithm(
            self._problem(numbers), **{each.name: numbers[each.name] for each in algorithm.parameters}
        )
        steps = numbers.get("steps", STEPS)
        alpha, beta = algorithm.default_stepsizes(steps)
        schedule = Polynomial(numbers.get("alpha", alpha), numbers.get("beta", beta))
        return Run(model, schedule, steps, Radii(numbers.get("r_theta", np.inf), numbers.get("r_w", np.inf)))

    def _problem(self, numbers: Mapping[str, Any]) -> Problem:
        ones = np.ones(np.shape(self.keys["features"])[-1])
        theta0, w0 = (numbers.get(name, 0) * ones for name in ("theta0", "w0"))
        return from_arrays(**self.keys, gamma=numbers["gamma"], theta0=theta0, w0=w0)


def envelope_in(numbers: Mapping[str, Any]) -> tuple[float, float] | None:
    return (numbers["m"], numbers["rho"]) if "m" in numbers else None


def listed(numbers: Mapping[Any, Any], letters: Mapping[Any, str]) -> str:
    """Such as "γ = 0.5, α = 0.1". `letters` are a paper's own, besides those that all share."""
    letters = {**LETTERS, **letters}
    return ", ".join(f"{letters.get(name, name)} = {text(value)}" for name, value in numbers.items())


def transition_mean(model: Model, state_law: Floats, by_transition: Floats) -> Floats:
    """The expectation over one transition, from a state drawn from `state_law`."""
    return np.tensordot(state_law[model.chain.state] * model.chain.probability, by_transition, axes=1)
