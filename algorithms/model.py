"""What the algorithms share: a problem brought into the form that the theorems cover."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from algorithms.arrays import Bools, Floats
from algorithms.chain import Chain
from algorithms.features import prepare_features
from algorithms.policies import behaviour_policy
from algorithms.problem import Problem


class Radii(NamedTuple):
    """The radii of the balls about zero for θ and for w."""

    theta: float
    w: float

    def times(self, factor: float) -> "Radii":
        return Radii(self.theta * factor, self.w * factor)


UNBOUNDED = Radii(np.inf, np.inf)


class Split(NamedTuple):
    """The papers' split of the two directions: θ moves along f1 + g1, and w along f2 + g2.

    The f's are the directions with w at its ideal value for θ. The g's are what the tracking error adds.
    """

    f1: Floats
    g1: Floats
    f2: Floats
    g2: Floats


class Model:
    """Every vector, radius and stepsize that a model's methods take or give is in the model's coordinates.

    Weights and radii there are `scale` times the user's, and stepsizes `scale`² times.
    """

    features: Floats  # `rows` by state, or by state and action

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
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

    def directions(self, o: int | np.ndarray, theta: Floats, w: Floats) -> tuple[Floats, Floats]:
        """What transition o adds to θ and to w, per unit of stepsize. Leading axes broadcast."""
        raise NotImplementedError

    def w_star(self, theta: Floats) -> Floats:
        """Where w would settle if θ stood still. Leading axes broadcast."""
        raise NotImplementedError

    def split(self, o: int | np.ndarray, theta: Floats, z: Floats) -> Split:
        """The directions at w = w*(θ) + z, in the papers' four parts."""
        f1, f2 = self.directions(o, theta, self.w_star(theta))
        slow, fast = self.directions(o, theta, self.w_star(theta) + z)
        return Split(f1, slow - f1, f2, fast - f2)

    @cached_property
    def r_max(self) -> float:
        return float(np.abs(self.chain.reward).max())

    @property
    def changes(self) -> tuple[str, ...]:
        """Everything that was done to the problem as written, as sentences."""
        return (*self.problem.changes, *self.chain.changes, *self.coordinates.changes)
