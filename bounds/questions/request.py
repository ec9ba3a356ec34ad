"""What a question needs of whoever asks it: a run, the methods to use on it, and a way to show the answer."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from algorithms.mdp.problem import Problem
from algorithms.model.model import Radii
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.quantities import Quantity
from algorithms.updates.run import Run
from bounds.methods.recipe import Recipe
from bounds.methods.simulation import Sampling

if TYPE_CHECKING:  # a simulation needs neither matplotlib nor sympy
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bounds.methods.theorem import TheoremBound

Path = str | PathLike[str]
Panels: TypeAlias = "Axes | Sequence[Axes] | None"  # a user's own axes, to draw on


class Presenter(Protocol):
    """Turns a result into text or a picture."""

    def text(self, result: Any) -> str: ...
    def html(self, result: Any) -> str: ...
    def markdown(self, result: Any) -> str: ...
    def latex(self, result: Any) -> str: ...
    def figure(self, result: Any, path: Path | None, ax: Panels) -> "Figure": ...
    def report(self, result: Any, path: Path) -> None: ...


class TablePresenter(Presenter, Protocol):
    def csv(self, result: Any, path: Path) -> None: ...


class Request(Protocol):
    """`bounds.Study` is one, made from a user's words."""

    problem: Problem
    algorithm: type[Algorithm]
    recipe: Recipe
    sampling: Sampling
    presenter: Presenter

    @property
    def model(self) -> Algorithm: ...

    @property
    def has_model(self) -> bool: ...

    @property
    def quantity(self) -> Quantity: ...

    @property
    def method(self) -> "TheoremBound": ...

    def run(self) -> Run: ...

    def but(self, **changes: Any) -> "Request":
        """The same problem under other options."""

    def under_each_theorem(self) -> Sequence["Request"]: ...

    def record(self, command: str, radii: Radii) -> dict[str, Any]:
        """The options with which that command gives the same answer."""

    def command_line(self, command: str) -> str: ...
