"""The parts that many views share."""

import math
from collections.abc import Mapping, Sequence

from algorithms.base.numbers import Number, counted, text
from algorithms.model.model import Radii
from bounds.media.document import Bullets, Document, Heading, Paragraph
from bounds.questions.result import Answer

ROWS = 12  # of a curve, in a table


def title_of(result: Answer) -> str:
    return f"{result.study.algorithm.title} on {result.study.problem.name}"


def labels_of(result: Answer) -> dict[str, str]:
    """Each quantity's label, by name."""
    is_averaged = result.run.average_from is not None
    quantities = result.study.algorithm.quantities.values()
    return {each.name: (each.of_the_average() if is_averaged else each).label for each in quantities}


def opening(result: Answer, *, stepsizes: bool = True, radii: bool = True) -> Document:
    """The title, the settings and the problem."""
    line = settings_in_words(result, stepsizes=stepsizes, radii=radii)
    return [Heading(title_of(result), 1), Paragraph(f"{line}\n{result.problem}", "quiet")]


def settings_in_words(result: Answer, *, stepsizes: bool = True, radii: bool = True) -> str:
    study, settings = result.study, result.settings
    parts = [f"γ = {text(settings['gamma'], 12)}"]
    if stepsizes and settings["theorem"] and study.method.theorem.own_schedule:
        parts.append(f"β/α = {text(settings['beta'] / settings['alpha'])}")
    elif stepsizes:
        parts.append(_stepsize("α", settings["alpha"], settings["alpha_decay"]))
        if settings["beta"]:
            parts.append(_stepsize("β", settings["beta"], settings["beta_decay"]))
        if settings["blocks"]:
            parts.append(f"halved over {counted(settings['blocks'], 'block')}")
        if "schedule" in settings:
            parts.append(f"in the first of {counted(len(settings['schedule'].lengths), 'given block')}")
    if settings["regularisation"] is not None:
        parts.append(f"κ = {text(settings['regularisation'])}")
    if result.run and result.run.average_from is not None:
        parts.append(f"averaged from step {text(result.run.average_from)}")
    if radii and (balls := radii_in_words(result.radii)):
        parts.append(balls)
    return ", ".join(parts)


def radii_in_words(radii: Radii) -> str:
    """Empty where both balls are unbounded."""
    balls = [f"{text(size)} for {name}" for name, size in zip("θw", radii, strict=True) if size < math.inf]
    return f"{'radii' if len(balls) > 1 else 'radius'} {' and '.join(balls)}" if balls else ""


def closing(result: Answer) -> Document:
    return changes_made(result.changes)


def changes_made(changes: Sequence[str]) -> Document:
    return [Heading("Changes made to the problem"), Bullets(changes)] if changes else []


def caveat(result: Answer, more: str = "") -> Document:
    return [Paragraph(f"{result.caveat} {more}".strip(), "warning", "Radii.")] if result.caveat else []


def by_reason(title: str, reasons: Mapping[str, str], level: int) -> Document:
    """What is missing, with the names that share a reason on one line."""
    sharing: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        sharing.setdefault(reason, []).append(name)
    lines = [f"{', '.join(names)}: {reason}" for reason, names in sharing.items()]
    return [Heading(title, level), Bullets(lines)] if lines else []


def number(value: Number | None, digits: int = 4) -> str:
    return "–" if value is None else text(value, digits)


def table_rows(steps: Sequence[int]) -> list[int]:
    """Which points of a curve to tabulate: the powers of ten, and the last."""
    powers = [index for index, count in enumerate(steps[:-1]) if str(count).rstrip("0") == "1"]
    return [*powers[:: 1 + len(powers) // ROWS], len(steps) - 1] if steps else []


def _stepsize(letter: str, first: float, decay: float) -> str:
    return f"{letter} = {text(first)}" + (f"/(1+t)^{text(decay)}" if decay else "")
