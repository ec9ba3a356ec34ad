"""What all results share. Their fields are the keys of their JSON, except those marked `repr=False`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from algorithms.base.numbers import mp, plain, text
from algorithms.mdp.problem import Summary
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run
from bounds.questions.request import Panels, Path, Presenter, Request

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Prints as tables, renders in Jupyter, and plots. It holds every number that its views show."""

    question: ClassVar[str]  # the command that gives it
    presenter: Presenter = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """The result as strict JSON.

        Returns
        -------
        dict
            A number outside the range of float64 is a decimal string.

        Examples
        --------
        >>> import bounds
        >>> bounds.bound("coin").to_json()["verdict"].value
        'vacuous'
        """
        return {**_json_fields(self), "version": version("tdbounds")}

    def plot(self, path: Path | None = None, *, ax: Panels = None) -> "Figure":
        """Draw the result.

        Parameters
        ----------
        path : str or path, optional
            Where to write the figure too, as .png, .svg, .pdf, .eps or .jpg.
        ax : matplotlib.axes.Axes, or one for each panel, optional
            Draw there, and not in a new figure. Given one, `check` draws its curves and `sensitivity` its
            inputs.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import bounds
        >>> bounds.bound("coin").plot().axes[0].get_xlabel()
        'steps'
        """
        return self.presenter.figure(self, path, ax)

    @property
    def caveat(self) -> str | None:
        """What must be said wherever the numbers are shown."""
        return None

    @property
    def contradicts_paper(self) -> bool:
        """Whether something measured contradicts a claim of the chosen edition."""
        return False

    def __getstate__(self) -> dict[str, Any]:
        """So that results pass between processes. What was cached is computed again on demand."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        return self.presenter.text(self)

    def _repr_html_(self) -> str | None:
        return self.presenter.html(self)


class Typeset(Result):
    """A result that is mostly formulas."""

    def _repr_html_(self) -> None:
        """Jupyter then takes the Markdown, whose mathematics it typesets."""

    def _repr_markdown_(self) -> str:
        return self.presenter.markdown(self)


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Result):
    """A result about one run, with the settings that reproduce it. A problem with no model has no run."""

    presenter: Presenter = field(init=False, repr=False)
    study: Request = field(repr=False)
    run: Run = field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "presenter", self.study.presenter)

    @property
    def problem(self) -> Summary:
        """Which problem was solved: its sizes, policies and features."""
        return self.study.problem.summary(control=not issubclass(self.study.algorithm, LinearAlgorithm))

    @property
    def changes(self) -> list[str]:
        """What was done to the problem, as sentences."""
        return list((self.run.model if self.run else self.study.problem).changes)

    @property
    def radii(self) -> Radii:
        """The balls that the result is about, in the user's coordinates."""
        return self.run.radii if self.run else UNBOUNDED

    @property
    def caveat(self) -> str | None:
        if self.study.algorithm.projects or self.radii == UNBOUNDED:
            return None
        balls = [
            f"‖{name}‖ ≤ {text(size)}" for name, size in zip("θω", self.radii, strict=True) if size < math.inf
        ]
        return (
            f"The steps after a run leaves {' or '.join(balls)} count as zero, in the error and in any bound "
            "X on it. For the runs that stay inside, the bound is X/(1 − q), where q is the probability of "
            "leaving. Nothing enforces the radii, and the theorem does not bound q."
        )

    @property
    def settings(self) -> dict[str, Any]:
        """Every option, with the stepsizes and radii that were used. An object as `problem` gives None."""
        return self.study.record(self.question, self.radii)

    def command(self, name: str) -> str:
        """The command line that asks this of the same run. A problem built in Python must be saved first."""
        return self.study.command_line(name)

    def to_json(self) -> dict[str, Any]:
        settings = self.settings
        for option in ("algorithm", "paper"):  # either may have been given as an object
            settings[option] = getattr(settings[option], "name", settings[option])
        context = {
            "name": self.study.problem.name,
            "problem": self.problem,
            "changes": self.changes,
            "caveat": self.caveat,
            "settings": settings,
        }
        return super().to_json() | to_json(context)


def stepsizes_in_words(alpha: float | None, beta: float | None) -> str:
    return f"alpha = {text(alpha)}" + (f" and beta = {text(beta)}" if beta else "")


def to_json(value: Any) -> Any:
    if isinstance(value, Result):
        return value.to_json()
    if is_dataclass(value):
        return _json_fields(value)
    if isinstance(value, Mapping):
        return {str(key): to_json(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return to_json(value.tolist())
    if isinstance(value, list | tuple):
        return [to_json(each) for each in value]
    if isinstance(value, mp.mpf):
        return plain(value) if isinstance(plain(value), float) else mp.nstr(value, 12)
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _json_fields(record: Any) -> dict[str, Any]:
    return {each.name: to_json(getattr(record, each.name)) for each in fields(record) if each.repr}
