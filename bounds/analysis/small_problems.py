"""The small problems that counterexamples are made of, and the words that describe them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.numbers import text
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.sources import from_arrays
from algorithms.stepsizes import Polynomial
from algorithms.updates.run import Run
from bounds.core.erratum import Setting

LETTERS = {"gamma": "γ", "theta0": "θ_0", "alpha": "α", "beta": "β", "rho": "ρ"}
STEPS = 100_000


@dataclass(frozen=True)
class SmallProblem:
    """A problem small enough to check by hand. `keys` are arguments of `from_arrays`."""

    words: str
    keys: Mapping[str, Any]

    def run(self, algorithm: Any, numbers: Mapping[str, Any]) -> Run:
        """Every entry of the first θ is `theta0`, and likewise for w. What `numbers` lacks is the default."""
        features = np.array(self.keys["features"])
        firsts = {name: np.full(features.shape[-1], numbers.get(name, 0)) for name in ("theta0", "w0")}
        keys = {**self.keys, **firsts, "features": features[:, None] if algorithm.is_control else features}
        parameters = {each.name: numbers[each.name] for each in algorithm.parameters}
        model = algorithm(from_arrays(**keys, gamma=numbers["gamma"]), **parameters)
        steps = numbers.get("steps", STEPS)
        alpha, beta = algorithm.default_stepsizes(steps)
        schedule = Polynomial(numbers.get("alpha", alpha), numbers.get("beta", beta))
        return Run(model, schedule, steps, Radii(numbers.get("r_theta", np.inf), numbers.get("r_w", np.inf)))


@dataclass(frozen=True, eq=False)
class Example(Setting):
    """A run on a small problem."""

    run: Run

    @property
    def model(self) -> Any:
        return self.run.model

    @property
    def z0(self) -> Floats:
        return self.model.w0 - self.model.w_star(self.model.theta0)

    def parts_at(self, theta: Floats, z: Floats) -> Any:
        """f₁, g₁, f₂ and g₂ on every transition."""
        return self.model.split(np.arange(len(self.model.chain.state)), theta, z)

    def mean(self, by_transition: Floats, state_law: Floats) -> Floats:
        """The expectation over one transition, from a state drawn from `state_law`."""
        chain = self.model.chain
        return np.tensordot(state_law[chain.state] * chain.probability, by_transition, axes=1)

    def first_mean(self, by_transition: Floats) -> Floats:
        """The expectation at step 0."""
        return self.mean(by_transition, self.model.chain.start)

    def path(self) -> Floats:
        """[step, θ or w, feature] along the first transition. With one state that is the only path."""
        run, model = self.run, self.model
        path, radii = [(model.theta0, model.w0)], run.radii if model.projects else UNBOUNDED
        for _ in range(run.steps):
            path.append(model.update(0, *path[-1], *run.schedule.first, radii))
        return np.array(path)


def one_state(reward: float = 0) -> SmallProblem:
    keys = {"transitions": [[1]], "rewards": [reward], "features": [[1]]}
    return SmallProblem(f"One state with φ = 1 and reward {reward}", keys)


def two_states(flip: float, phi: tuple[float, float], words: str, **keys: Any) -> SmallProblem:
    return SmallProblem(
        f"Two states that swap with probability {flip}, with {words}",
        {"transitions": [[1 - flip, flip], [flip, 1 - flip]], "features": np.reshape(phi, (2, 1)), **keys},
    )


def opposite_rewards(flip: float, reward: float) -> SmallProblem:
    words = f"φ = 1 and rewards ±{reward}, started in the one that pays"
    return two_states(flip, (1, 1), words, rewards=[reward, -reward])


def envelope_in(numbers: Mapping[str, Any]) -> tuple[float, float] | None:
    return (numbers["m"], numbers["rho"]) if "m" in numbers else None


def listed(numbers: Mapping[Any, Any], letters: Mapping[Any, str]) -> str:
    """Such as "γ = 0.5, α = 0.1". `letters` are a paper's own, besides those that all share."""
    letters = {**LETTERS, **letters}
    return ", ".join(f"{letters.get(name, name)} = {text(value)}" for name, value in numbers.items())
