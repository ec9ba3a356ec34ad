"""Linear algorithms. Each states its update once, as published, and its `LinearSystem` is read off that."""

from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.linalg import fewest_rows, spectral_norm, unit
from algorithms.mdp.problem import Problem
from algorithms.model.evaluation import PolicyEvaluation
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linearisation import Form, Transition, form_of, snapshot
from algorithms.updates.quantities import OF_EVALUATION
from algorithms.updates.system import LinearSystem


class LinearAlgorithm(PolicyEvaluation, Algorithm):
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
    has_papers_w: ClassVar[bool] = False  # w estimates −C⁻¹(Aθ + b), which the tracking error is then from
    has_own_fixed_point: ClassVar[bool] = False  # θ settles at some θ°, and "own-error" is measured from that

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "w_direction" in vars(cls):
            cls.has_papers_w = vars(cls).get("has_papers_w", False)
        has_w = cls.w_direction is not LinearAlgorithm.w_direction
        cls.blocks = ("theta", "w") if has_w else ("theta",)
        has = {"tracking": has_w, "own-error": cls.has_own_fixed_point}
        cls.quantities = {name: each for name, each in OF_EVALUATION.items() if has.get(name, True)}

    def __init__(self, problem: Problem, *values: float, **parameters: float) -> None:
        super().__init__(problem)
        self._built_in = {*vars(self), "_built_in", "__annotations__", "__slotnames__", "quantities"}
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
    def system(self) -> LinearSystem:
        """Raises `InputError` for an update that no system describes."""
        self.require_unchanged(LinearAlgorithm, "update", "directions")
        blocks, problem, form = len(self.blocks), self.problem, self._form()
        starts = [each for each in (problem.theta0, problem.w0) if each is not None and each.any()]
        if form.decay[0].any() and any(len(each) > self.dimension for each in starts):
            raise InputError(
                f"{self.title} lets θ decay even in the directions that the features do not span, where "
                "runs are not followed. Start from zero, or give independent features."
            )
        return LinearSystem(
            chain=self.chain,
            features=self.features,
            **form._replace(decay=form.decay / self.scale**2)._asdict(),
            centre=np.array([self.theta_star, np.zeros(self.dimension)][:blocks]),
            initial=np.array([self.theta0, self.w0][:blocks]),
            readout=self.readout,
        )

    def is_same(self, other: "LinearAlgorithm") -> bool:
        """Whether the other is the same update on the same problem, number for number."""
        numbers = attrgetter(
            *("gamma", "scale", "features", "ratio", "chain.start", "chain.state", "chain.next_state"),
            *("chain.terminated", "chain.probability", "chain.reward", "chain.sampling", "system.initial"),
            *(f"system.{name}" for name in Form._fields),
        )
        return all(map(np.array_equal, numbers(self), numbers(other)))

    def readout(self, quantity: str) -> Floats:
        if quantity not in self.quantities:
            raise InputError(f"The quantity must be one of {', '.join(self.quantities)} for {self.title}.")
        matrix = super().readout(quantity)
        return matrix if "w" in self.blocks else np.delete(matrix, slice(self.dimension, -1), axis=1)

    def turned_readout(self, quantity: str, basis: Floats, phi: Floats, values: Floats) -> Floats:
        if quantity == "weighted-error":
            rows = fewest_rows((np.sqrt(self.chain.stationary)[:, None] * phi).astype(float))
            return np.hstack([rows, np.zeros((len(rows), self.dimension + 1))])
        if quantity == "own-error":
            offset = (self.theta_star - self.own_theta_star)[:, None]
            return np.hstack([basis, np.zeros_like(basis), offset]) / self.scale
        if quantity != "tracking" or (own := self._own_w_star) is None:
            return super().turned_readout(quantity, basis, phi, values)
        return np.hstack([-own[:, :-1] @ basis, np.eye(self.dimension), -own[:, -1:]]) / self.scale

    def sensitivity(self, quantity: str) -> float:
        if quantity == "own-error":
            terms = np.linalg.norm([self.theta_star, self.own_theta_star]) + self.r_max
            return terms * np.linalg.cond(self.system.mean_field[:-1, :-1]) / self.scale
        if quantity != "tracking" or (own := self._own_w_star) is None:
            return super().sensitivity(quantity)
        terms = np.linalg.norm(np.abs(own) @ np.append(np.abs(self.theta_star), 1)) + self.r_max
        return terms * np.linalg.cond(self.C) / self.scale

    def w_star(self, theta: Floats) -> Floats:
        if (own := self._own_w_star) is None:
            return super().w_star(theta)
        return (theta - self.theta_star) @ own[:, :-1].T + own[:, -1]

    @cached_property
    def own_theta_star(self) -> Floats:
        """θ°, at which the mean update is zero."""
        field, drift = np.hsplit(self.system.mean_field[:-1], [-1])
        if np.linalg.matrix_rank(unit(field), rtol=1e-9) < len(field):
            raise InputError(f"{self.title} has no single fixed point on this problem.")
        return self.theta_star - np.linalg.solve(field, drift)[: self.dimension, 0]

    @cached_property
    def _own_w_star(self) -> Floats | None:
        """The matrix that takes (θ − θ*, 1) to the fixed point of w's mean update, unless that is TDC's."""
        if "w" not in self.blocks or self.has_papers_w:
            return None
        system, d = self.system, self.dimension
        on_w, rest = system.mean_field[d:-1, d:-1], np.delete(system.mean_field[d:-1], slice(d, -1), axis=1)
        if np.linalg.matrix_rank(unit(on_w), rtol=1e-9) < d:
            raise InputError(
                f"{self.title} has no tracking error: its w has no single fixed point for each θ."
            )
        return -np.linalg.solve(on_w, rest).astype(float)

    def defines(self, quantity: str) -> bool:
        system = self.system
        with suppress(InputError):
            return system.readout(quantity) is not None
        return False

    def largest_value(self, quantity: str, radii: Floats) -> float:
        """An upper bound on ‖M_θ·θ + M_w·w + m‖² over the balls, but for rounding, in the user's units."""
        readout = self.readout(quantity)
        parts = np.split(readout[:, :-1], len(self.blocks), axis=1)
        moved = (
            self.scale * spectral_norm(part) * R for part, R in zip(parts, radii, strict=False) if part.any()
        )
        return float(sum(moved) + np.linalg.norm(readout[:, -1] - parts[0] @ self.theta_star)) ** 2

    def starting_value(self, quantity: str) -> float:
        return float(np.sum((self.readout(quantity) @ self.system.first) ** 2))

    @property
    def changes(self) -> tuple[str, ...]:
        unused = "w" not in self.blocks and self.problem.w0 is not None
        return (*super().changes, *[f"The problem's w0 is not used: {self.title} has no w."] * unused)

    def _rule(self, x: Transition, theta: Floats, w: Floats) -> tuple[Floats, Floats]:
        return self.theta_direction(x, theta, w), self.w_direction(x, theta, w)

    @np.errstate(all="ignore")  # what is not finite is refused
    def _form(self) -> Form:
        before, failure = self._state(), None
        try:
            form = form_of(self._rule, len(self.blocks), self.ratio, self.coordinates.basis.shape[0])
        except InputError:
            raise
        except (TypeError, ValueError, AttributeError, IndexError, RecursionError) as error:
            failure = error
        if changed := [name for name, value in self._state().items() if before.get(name) != value]:
            raise InputError(
                f"The update of {self.title} changes {changed[0]}, but an update may keep no state and draw "
                "no random numbers. It is a function of the transition, θ and w alone."
            )
        if failure:
            raise InputError(
                f"The update of {self.title} cannot be followed: {str(failure).rstrip('.')}. It must move "
                "each iterate along φ and γφ′, by amounts that are linear in the reward and in the iterates' "
                "inner products with φ and γφ′. Their factors may depend on the ratio, and an iterate may "
                "decay at a constant rate."
            ) from failure
        return form

    def _state(self) -> dict[str, bytes]:
        """What an update could write to: a subclass's attributes, what its code names, and the generators."""
        kind = type(self)
        added = [vars(each) for each in kind.__mro__ if each not in LinearAlgorithm.__mro__]
        attributes = {
            name: vars(self).get(name, getattr(kind, name, None))
            for name in set(vars(self)).union(*added) - self._built_in
            if not isinstance(getattr(kind, name, None), property | cached_property)
        }
        return snapshot(attributes)
