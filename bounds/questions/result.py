"""What all results share. A result holds every number that it shows, and its views compute nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from importlib.metadata import version
from typing import Any, ClassVar

from algorithms.base.errors import InputError
from algorithms.base.files import replacing
from algorithms.base.numbers import premise, text
from algorithms.mdp.problem import Summary
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.updates.run import Run
from bounds.media import markdown
from bounds.media.document import Document, Heading, Paragraph, changes_made
from bounds.media.figures import Figure, Panels, footnote
from bounds.media.outputs import FilePath, require_writable
from bounds.media.records import keys_of, to_json
from bounds.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Prints as tables, renders in Jupyter, and plots."""

    question: ClassVar[str]  # the command that gives it

    def document(self) -> Document:
        """What to show, in any medium."""
        raise NotImplementedError

    def figure(self, ax: Panels = None) -> Figure:
        """What `plot` draws."""
        raise InputError("This result has no figure.")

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
        return {**keys_of(self), "version": version("tdbounds")}

    def plot(self, path: FilePath | None = None, *, ax: Panels = None) -> Figure:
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
        from bounds.media.canvas import style

        if path is not None:
            require_writable("plot", path, self.files)
        with style():
            figure = self.figure(ax)
            if self.caveat and ax is None:  # a user's own layout is left alone
                footnote(figure, self.caveat)
            if path is not None:
                with replacing(path) as draft:
                    figure.savefig(draft)
        return figure

    @property
    def files(self) -> Sequence[str | None]:
        """Those that its problems were read from, which no output may replace."""
        return ()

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
        from bounds.media import terminal

        return terminal.as_text(self.document())

    def _repr_html_(self) -> str | None:
        from bounds.media import html

        return html.fragment(self.document())


class Typeset(Result):
    """A result that is mostly formulas."""

    def _repr_html_(self) -> None:
        """Jupyter then takes the Markdown, whose mathematics it typesets."""

    def _repr_markdown_(self) -> str:
        return markdown.page(self.document())


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Result):
    """A result about one run, with the settings that reproduce it. A problem with no model has no run."""

    study: Study = field(repr=False)
    run: Run = field(repr=False)

    @property
    def files(self) -> Sequence[str | None]:
        return [self.study.problem.file]

    @property
    def problem(self) -> Summary:
        """Which problem was solved: its sizes, policies and features."""
        return self.study.problem.summary(control=self.study.algorithm.is_control)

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
        return (
            f"The steps after a run leaves the balls {self.radii.words} count as zero, in the error and in "
            "any bound X on it. For the runs that stay inside, the bound is X/(1 − q), where q is the "
            "probability of leaving. Nothing enforces the radii, and the theorem does not bound q."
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

    # The parts that many documents share

    @property
    def title(self) -> str:
        return f"{self.study.algorithm.title} on {self.study.problem.name}"

    @property
    def labels(self) -> dict[str, str]:
        """Each quantity's formula, by name."""
        is_averaged, quantities = self.run.average_from is not None, self.study.algorithm.quantities
        return {
            name: (each.of_the_average() if is_averaged else each).label for name, each in quantities.items()
        }

    def settings_in_words(self, *, stepsizes: bool = True, radii: bool = True) -> str:
        study = self.study
        parts = [f"γ = {premise(study.problem.mdp.gamma)}"]
        if stepsizes and study.settings.theorem and study.theorem.own_schedule:
            alpha, beta = study.stepsizes
            parts.append(f"β/α = {text(beta / alpha)}")
        elif stepsizes:
            parts.append(study.schedule.words)
        for each in study.algorithm.parameters:
            if each.name in study.settings.given_parameters():
                parts.append(f"{each.letter or each.name} = {premise(study.parameters[each.name])}")
        if study.draws == "iid":
            parts.append("i.i.d. samples")
        if self.run and self.run.average_from is not None:
            parts.append(f"averaged from step {premise(self.run.average_from)}")
        return ", ".join([*parts, *filter(None, [self.radii.words * radii])])

    def opening(self, *, stepsizes: bool = True, radii: bool = True) -> Document:
        """The title, the settings and the problem."""
        line = self.settings_in_words(stepsizes=stepsizes, radii=radii)
        return [Heading(f"{self.title}: {line}", 1), *self.about_problem()]

    def about_problem(self) -> Document:
        """Its sizes, and a warning if the results are those of a changed one."""
        changed = self.run.model.coordinates.caveat if self.run else ""
        return [Paragraph(str(self.problem), "quiet"), *[Paragraph(changed, "warning")] * bool(changed)]

    def warning(self, more: str = "") -> Document:
        return [Paragraph(f"{self.caveat} {more}".strip(), "warning", "Radii.")] if self.caveat else []

    def closing(self) -> Document:
        return changes_made(self.changes)


def stepsizes_in_words(alpha: float | None, beta: float | None) -> str:
    return f"alpha = {premise(alpha)}" + (f" and beta = {premise(beta)}" if beta else "")


def about_the_share(study: Study, share: float | None) -> list[str]:
    """What must be said first of an answer for a share of the runs."""
    algorithm, sentences = study.algorithm, []
    if share and not study.settings.confidence:
        why = "it cannot be had here" if algorithm.is_linear else f"{algorithm.title} has none"
        sentences.append(f"This answer is for {share:.0%} of the runs, and not for their mean.")
        sentences.append(f"Only the exact error can confirm a mean, and {why}.")
    if share and algorithm.is_control and study.quantity.name in ("error", "tracking"):
        sentences.append("A run's average is taken over a stratified sample of its steps.")
    return [" ".join(sentences)] if sentences else []
