"""The small problems that counterexamples are made of, and the words that describe them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.arrays import Floats
from algorithms.model import Model
from algorithms.sources import from_arrays
from bounds.core.numbers import text
from bounds.study import Study

LETTERS = {"gamma": "γ", "theta0": "θ_0", "alpha": "α", "beta": "β", "rho": "ρ"}


@dataclass(frozen=True)
class Toy:
    """A problem small enough to check by hand. `keys` are arguments of `from_arrays`."""

    words: str
    keys: Mapping[str, Any]

    def study(self, gamma: float, theta0: float = 0, w0: float = 0, **options: Any) -> Study:
        """Every entry of the first θ is `theta0`, and likewise for w. `m` and `rho` are verified."""
        if "m" in options:
            options["mixing"] = options.pop("m"), options.pop("rho")
        ones = np.ones(np.shape(self.keys["features"])[-1])
        return Study(from_arrays(**self.keys, gamma=gamma, theta0=theta0 * ones, w0=w0 * ones), **options)


def listed(numbers: Mapping[Any, Any], letters: Mapping[Any, str]) -> str:
    """Such as "γ = 0.5, α = 0.1". `letters` are a paper's own, besides those that all share."""
    letters = {**LETTERS, **letters}
    return ", ".join(f"{letters.get(name, name)} = {text(value)}" for name, value in numbers.items())


def transition_mean(model: Model, state_law: Floats, by_transition: Floats) -> Floats:
    """The expectation over one transition, from a state drawn from `state_law`."""
    return np.tensordot(state_law[model.chain.state] * model.chain.probability, by_transition, axes=1)
