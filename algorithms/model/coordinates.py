"""A model's features, solution and matrices as the user wrote them: not rescaled, reduced or renumbered."""

import math
from functools import cached_property

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.mdp.policies import policy_values
from algorithms.model.evaluation import PolicyEvaluation
from algorithms.model.features import random_features
from algorithms.model.model import Model


class UserCoordinates:
    """Rows are all of the problem's states, and columns all of its features, both in their own order."""

    @property
    def model(self) -> Model:
        raise NotImplementedError

    @cached_property
    def features(self) -> Floats:
        """[s, d], or [s, a, d] for Greedy-GQ."""
        problem, mdp = self.model.problem, self.model.problem.mdp
        if not isinstance(problem.features, str):
            return problem.features
        shape = mdp.available.shape[: self.model.features.ndim - 1]
        if problem.features == "tabular":
            return np.eye(math.prod(shape)).reshape(*shape, -1)
        return random_features(problem.features, shape)

    @property
    def theta_star(self) -> Floats:
        """The solution of Aθ + b = 0. With dependent features it is the one nearest θ_0, which runs reach."""
        return self.model.user_theta(self._evaluation.theta_star)

    @property
    def true_values(self) -> Floats:
        """The target policy's value in each state; NaN where it has none."""
        return policy_values(self.model.problem.mdp, self._evaluation.target)

    @property
    def A(self) -> Floats:
        """E[pφ(γφ′ − φ)ᵀ], with the importance ratio p."""
        return self._on_both_sides(self._evaluation.A)

    @property
    def B(self) -> Floats:
        """E[−γpφ′φᵀ]."""
        return self._on_both_sides(self._evaluation.B)

    @property
    def C(self) -> Floats:
        """E[−φφᵀ]. For Greedy-GQ it is E[φφᵀ], as in its paper."""
        return self._on_both_sides(self.model.C)

    @property
    def b(self) -> Floats:
        """E[prφ]."""
        return self.model.scale * (self.model.coordinates.basis @ self._evaluation.b)

    @property
    def _evaluation(self) -> PolicyEvaluation:
        if not isinstance(self.model, PolicyEvaluation):
            raise InputError("Only policy evaluation has θ*, true values, A, B and b. Control has none.")
        return self.model

    def _on_both_sides(self, matrix: Floats) -> Floats:
        basis = self.model.coordinates.basis
        return self.model.scale**2 * (basis @ matrix @ basis.T)
