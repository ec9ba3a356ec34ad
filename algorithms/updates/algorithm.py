"""What runs: a rule that moves θ, and perhaps a second iterate w, on each transition."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.linalg import project
from algorithms.base.options import one_of, read, real
from algorithms.mdp.chain import SAMPLINGS
from algorithms.model.model import UNBOUNDED, Model, Radii
from algorithms.updates.quantities import Quantity
from algorithms.updates.system import LinearSystem


@dataclass(frozen=True)
class Parameter:
    """A number that an algorithm's update depends on. Its value becomes the attribute of that name.

    Parameters
    ----------
    name, meaning : str
        The name in `--parameter NAME=VALUE`, and a sentence about it.
    default : float
        The value for a user who gives none.
    low, high : float
        The least and the greatest value that it may have.
    letter : str, optional
        What to call it in output, if not its name.

    Examples
    --------
    >>> Parameter("clip", "Largest ratio.", default=1.0, low=0).read("3/2")
    1.5
    """

    name: str
    meaning: str
    default: float
    low: float = -1e300
    high: float = 1e300
    letter: str = ""

    def read(self, given: Any) -> float:
        return read(self.name, given, real(self.low, self.high))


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
    parameters: ClassVar[Sequence[Parameter]] = ()  # the arguments that follow the problem
    quantities: ClassVar[Mapping[str, Quantity]]  # the errors that can be asked of it, by name
    is_control: ClassVar[bool] = False  # it learns a policy, from features of the state and the action
    is_linear: ClassVar[bool] = False  # it has a `system`, so an exact error, blocks and averages too
    projects: ClassVar[bool] = True  # at the edge of a ball; if not, a run counts as stopped there

    def __init_subclass__(cls, **keywords: Any) -> None:
        """A subclass never passes under its parent's name."""
        super().__init_subclass__(**keywords)
        cls.title = vars(cls).get("title", cls.__name__)
        cls.name = vars(cls).get("name", cls.__name__.lower())

    @property
    def system(self) -> LinearSystem | None:
        """The update as data, if it is linear."""
        return None

    def sampled(self, sampling: str) -> Self:
        """The same algorithm and problem, for runs that draw their transitions in this way.

        Parameters
        ----------
        sampling : {"markov", "iid"}
            Along one trajectory, or independently from the stationary law.

        Returns
        -------
        Algorithm

        Examples
        --------
        >>> from algorithms import TDC, load
        >>> TDC(load("random-walk")).sampled("iid").chain.process.n_states
        1
        """
        if read("sampling", sampling, one_of(SAMPLINGS)) == self.chain.sampling:
            return self
        other = copy(self)
        other.chain = replace(self.chain, sampling=sampling)
        vars(other).pop("system", None)
        return other

    @classmethod
    def read_parameters(cls, given: Mapping[str, Any]) -> dict[str, float]:
        """The value of each of `parameters`: the given one, or else its default."""
        names = [each.name for each in cls.parameters]
        if unknown := given.keys() - names:
            own = f"It has {' and '.join(names)}." if names else "It has none."
            raise InputError(f"{cls.title} has no parameter {min(unknown)}. {own}")
        return {each.name: each.read(given.get(each.name, each.default)) for each in cls.parameters}

    def _set_parameters(self, *values: float, **named: float) -> None:
        given = dict(zip((each.name for each in self.parameters[: len(values)]), values, strict=True))
        for name, value in self.read_parameters(given | named).items():
            if name in vars(self) or hasattr(type(self), name):
                raise InputError(f"{self.title} already has an attribute {name}. Rename the parameter.")
            setattr(self, name, value)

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

    def defines(self, quantity: str) -> bool:
        """Whether a quantity exists on this problem."""
        return quantity in self.quantities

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
