"""Linear algorithms. Each states its update once, as published, and its `LinearSystem` is read off that."""

from functools import cached_property
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.mdp.problem import Problem
from algorithms.model.evaluation import Evaluation
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linearisation import Transition, agrees, form_of
from algorithms.updates.quantities import OF_EVALUATION
from algorithms.updates.system import LinearSystem


class LinearAlgorithm(Evaluation, Algorithm):
    """Policy evaluation by an update that is linear in the iterates.

    A subclass defines `theta_direction`, and `w_direction` if it has a second iterate. Both read the old θ
    and w. A step adds α times the first to θ, and β times the second to w.

    Parameters
    ----------
    problem : Problem
        With features of the state.
    *values, **parameters : float
        Those that the class declares in `parameters`, in order or by name.

    Examples
    --------
    >>> from algorithms import load
    >>> class ClippedTD(LinearAlgorithm):
    ...     def theta_direction(self, x, theta, w):
    ...         return np.minimum(x.ratio, 1) * x.td_error(theta) * x.phi
    >>> ClippedTD(load("random-walk")).system.size
    6
    """

    name, title = "linear", "any linear algorithm"
    quantities, is_linear = OF_EVALUATION, True

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        has_w = cls.w_direction is not LinearAlgorithm.w_direction
        cls.blocks = ("theta", "w") if has_w else ("theta",)
        cls.quantities = {name: each for name, each in OF_EVALUATION.items() if has_w or name != "tracking"}

    def __init__(self, problem: Problem, *values: float, **parameters: float) -> None:
        super().__init__(problem)
        self._set_parameters(*values, **parameters)
        if "w" not in self.blocks:
            self.w0 = np.zeros(self.dimension)

    def theta_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        """What the transition adds to θ, per unit of α."""
        raise InputError(f"{self.title} must define `theta_direction(self, x, theta, w)`.")

    def w_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        """What the transition adds to w, per unit of β."""
        return np.zeros_like(x.td_error(theta) * x.phi)

    def directions(self, o: int | np.ndarray, theta: Floats, w: Floats) -> tuple[Floats, Floats]:
        chain, scale = self.chain, self.scale
        phi, next_phi = (scale * self.features[state[o]] for state in (chain.state, chain.next_state))
        x = Transition(phi, chain.discount[o, None] * next_phi, chain.reward[o, None], self.ratio[o, None])
        slow, fast = self._rule(x, theta / scale, w / scale)
        return slow / scale, fast / scale

    @cached_property
    @np.errstate(all="ignore")  # what is not finite fails the comparison
    def system(self) -> LinearSystem:
        """Raises `InputError` for an update that no system describes."""
        self.require_unchanged(LinearAlgorithm, "update", "directions")
        blocks, problem = len(self.blocks), self.problem
        form = form_of(self._rule, blocks, self.ratio)
        system = LinearSystem(
            chain=self.chain,
            features=self.features,
            readings=form.readings,
            gains=form.gains,
            weights=form.weights,
            decay=form.decay / self.scale**2,
            centre=np.array([self.theta_star, np.zeros(self.dimension)][:blocks]),
            initial=np.array([self.theta0, self.w0][:blocks]),
            readout=self.readout,
        )
        if not (form.gains.size and agrees(system, self.directions)):
            raise InputError(
                f"The update of {self.title} is not of a form that can be compiled. It must move each "
                "iterate along φ and γφ′, by amounts that are linear in the reward and in the iterates' "
                "inner products with φ and γφ′. Their factors may depend on the ratio, and an iterate may "
                "decay at a constant rate."
            )
        starts = [each for each in (problem.theta0, problem.w0) if each is not None and each.any()]
        if form.decay[0].any() and any(len(each) > self.dimension for each in starts):
            raise InputError(
                f"{self.title} lets θ decay even in the directions that the features do not span, where "
                "runs are not followed. Start from zero, or give independent features."
            )
        return system

    def is_same(self, other: "LinearAlgorithm") -> bool:
        """Whether the other is the same update on the same problem, number for number."""
        return all(map(np.array_equal, self._numbers(), other._numbers()))

    def _numbers(self) -> list[Any]:
        chain, system = self.chain, self.system
        tables = [
            chain.state,
            chain.next_state,
            chain.terminated,
            chain.probability,
            chain.reward,
            chain.start,
        ]
        update = [system.readings, system.gains, system.weights, system.decay, system.initial]
        return [*tables, self.gamma, self.ratio, self.features, self.scale, *update]

    def readout(self, quantity: str) -> Floats:
        if quantity not in self.quantities:
            raise InputError(f"The quantity must be one of {', '.join(self.quantities)} for {self.title}.")
        matrix = super().readout(quantity)
        return matrix if "w" in self.blocks else np.delete(matrix, slice(self.dimension, -1), axis=1)

    def starting_value(self, quantity: str) -> float:
        return float(np.sum((self.readout(quantity) @ self.system.first) ** 2))

    @property
    def changes(self) -> tuple[str, ...]:
        unused = "w" not in self.blocks and self.problem.w0 is not None
        return (*super().changes, *[f"The problem's w0 is not used: {self.title} has no w."] * unused)

    def _rule(self, x: Transition, theta: Floats, w: Floats) -> tuple[Floats, Floats]:
        return self.theta_direction(x, theta, w), self.w_direction(x, theta, w)
