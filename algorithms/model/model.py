"""A problem in the form that the theorems cover: one chain, and independent features no longer than 1."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.base.linalg import one_thread
from algorithms.base.numbers import premise
from algorithms.mdp.chain import Chain
from algorithms.mdp.policies import behaviour_policy
from algorithms.mdp.problem import Problem
from algorithms.model.features import prepare_features

T = TypeVar("T")


class Radii(NamedTuple):
    """The radii of the balls about zero for θ and for w. A ball that is not given is unbounded.

    Parameters
    ----------
    theta, w : float
        In the coordinates of your own features.

    Examples
    --------
    >>> Radii(theta=4)
    Radii(theta=4, w=inf)
    """

    theta: float = np.inf
    w: float = np.inf

    def times(self, factor: float) -> "Radii":
        return Radii(self.theta * factor, self.w * factor)

    @property
    def words(self) -> str:
        """Such as "‖θ‖ ≤ 3.334 and ‖w‖ ≤ 9.343". Empty where both balls are unbounded."""
        balls = zip("θw", self, strict=True)
        return " and ".join(f"‖{name}‖ ≤ {premise(size)}" for name, size in balls if size < np.inf)


UNBOUNDED = Radii()


class Model:
    """Every vector, radius and stepsize that a model's methods take or give is in the model's coordinates.

    Weights and radii there are `scale` times the user's, and stepsizes `scale`² times.
    """

    features: Floats  # `rows` by state, or by state and action
    C: Floats

    @one_thread
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._memory: dict[Hashable, Any] = {}
        self.gamma = problem.mdp.gamma
        self.chain = Chain.of(problem.mdp, behaviour_policy(problem))
        self.rows, self.coordinates = prepare_features(problem.features, self._rows_used())
        self.scale = self.coordinates.scale
        self.dimension = self.rows.shape[1]
        self.theta0 = self.coordinates.to_model(problem.theta0, "theta0")
        self.w0 = self.coordinates.to_model(problem.w0, "w0")

    def _rows_used(self) -> Bools:
        """Which states, or pairs of state and action, the algorithm reads features of."""
        raise NotImplementedError

    def w_star(self, theta: Floats) -> Floats:
        """The w that makes the gradient correction exact at θ. Leading axes broadcast."""
        raise NotImplementedError

    def remembered(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """function(model, *arguments), which is computed only the first time that it is asked for."""
        if (key := (function, *arguments)) not in self._memory:
            with one_thread:
                self._memory[key] = function(self, *arguments)
        return self._memory[key]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memory": {}}

    def user_theta(self, theta: Floats) -> Floats:
        """The user's θ, along the last axis. No update moves the part of θ_0 outside the features' span."""
        within_span = self.coordinates.to_user(theta.T).T
        if self.problem.theta0 is None or self.dimension == len(self.problem.theta0):
            return within_span
        return within_span + (self.problem.theta0 - self.coordinates.to_user(self.theta0))

    @property
    def outside_span(self) -> float:
        """The largest entry of θ_0 or w_0 in the part that no feature sees, or 0 if that is only rounding."""
        largest = 0.0
        for given, own in (self.problem.theta0, self.theta0), (self.problem.w0, self.w0):
            if (
                given is not None
                and (part := abs(given - self.coordinates.to_user(own)).max()) > 1e-9 * abs(given).max()
            ):
                largest = max(largest, float(part))
        return largest

    @property
    def starts_outside_span(self) -> bool:
        """Whether θ_0 or w_0 has a part that no feature sees, which no radius then counts."""
        return self.outside_span > 0

    def balls(self, radii: Radii) -> str:
        """The balls that a claim about this model supposes, in words. The radii are the user's."""
        return radii.words + ", within the features' span" * bool(radii.words and self.starts_outside_span)

    @cached_property
    def r_max(self) -> float:
        return float(np.abs(self.chain.reward).max())

    @property
    def changes(self) -> tuple[str, ...]:
        """Everything that was done to the problem as written, as sentences."""
        return (*self.problem.changes, *self.chain.changes, *self.coordinates.changes)
