"""What runs: a rule that moves θ, and perhaps a second iterate w, on each transition."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.linalg import project
from algorithms.model.model import UNBOUNDED, Model, Radii


class Split(NamedTuple):
    """The papers' split of the two directions: θ moves along f1 + g1, and w along f2 + g2.

    The f's are the directions with w at its ideal value for θ. The g's are what the tracking error adds.
    """

    f1: Floats
    g1: Floats
    f2: Floats
    g2: Floats


class Algorithm(Model):
    """The class is the algorithm, and an instance is the algorithm on one problem."""

    name: ClassVar[str]  # the value of --algorithm
    title: ClassVar[str]
    blocks: ClassVar[tuple[str, ...]] = ("theta", "w")  # the iterates, whose stepsizes are α and β
    parameters: ClassVar[tuple[str, ...]] = ()  # the keywords that follow the problem
    quantities: ClassVar[tuple[str, ...]]  # the errors that can be asked of it
    projects: ClassVar[bool] = True  # at the edge of a ball; if not, a run counts as stopped there

    def __init_subclass__(cls, **keywords: Any) -> None:
        """A subclass never passes under its parent's name."""
        super().__init_subclass__(**keywords)
        cls.title = vars(cls).get("title", cls.__name__)
        cls.name = vars(cls).get("name", cls.__name__.lower())

    @classmethod
    def default_stepsizes(
        cls, steps: int, alpha_decay: float = 0, beta_decay: float = 0
    ) -> tuple[float, float]:
        """The first α and β, for a user who gives none."""
        return 0.01, 0.1

    def directions(self, o: int | np.ndarray, theta: Floats, w: Floats) -> tuple[Floats, Floats]:
        """What transition o adds to θ and to w, per unit of stepsize. Leading axes broadcast."""
        raise NotImplementedError

    def update(
        self, o: int, theta: Floats, w: Floats, alpha: float, beta: float, radii: Radii = UNBOUNDED
    ) -> tuple[Floats, Floats]:
        """Take one step in plain numpy, in the model's coordinates. Everything faster is tested against this.

        Parameters
        ----------
        o : int
            The transition, as an index into the arrays of `chain`.
        theta, w : ndarray
            The iterates before the step.
        alpha, beta : float
            Their stepsizes.
        radii : Radii
            The balls that the iterates are projected on.

        Returns
        -------
        theta, w : ndarray
            The iterates after the step.

        Examples
        --------
        >>> from algorithms import TDC, from_arrays
        >>> model = TDC(from_arrays([[1]], [1], gamma=0.5))
        >>> model.update(0, model.theta0, model.w0, 0.1, 0.2)
        (array([0.1]), array([0.2]))
        """
        slow, fast = self.directions(o, theta, w)
        return project(theta + alpha * slow, radii.theta), project(w + beta * fast, radii.w)

    def starting_value(self, quantity: str) -> float:
        """One of `quantities` before the first step, in the user's units."""
        raise NotImplementedError

    def split(self, o: int | np.ndarray, theta: Floats, z: Floats) -> Split:
        """The directions at w = w*(θ) + z, in the papers' four parts."""
        f1, f2 = self.directions(o, theta, self.w_star(theta))
        slow, fast = self.directions(o, theta, self.w_star(theta) + z)
        return Split(f1, slow - f1, f2, fast - f2)

    def require_unchanged(self, base: type["Algorithm"], *methods: str) -> None:
        """Compiled code follows `base` in these methods, and must not answer for a class that does not."""
        for method in methods:
            if getattr(type(self), method, None) is not getattr(base, method, None) or method in vars(self):
                raise InputError(
                    f"{self.title} overrides `{method}`, which the simulator and the exact error cannot "
                    "follow. Write a linear update as `theta_direction` and `w_direction` of a "
                    "LinearAlgorithm."
                )
