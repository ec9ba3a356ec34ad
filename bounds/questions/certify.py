"""A proved bound close to the true error, from a certificate that is computed for this problem."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack, cast

from algorithms.base.arrays import Floats
from algorithms.base.numbers import above, premise, text
from algorithms.certificate import Certification
from algorithms.updates.run import Run
from bounds.core.editions import COQ_CHECKED, Credit
from bounds.media.document import Document, Notation, Paragraph, Table, aside
from bounds.media.figures import COLOURS, Axes, Figure, Line2D, Panels, against_steps, drawable, new_figure
from bounds.media.outputs import FilePath, require_writable
from bounds.media.records import Key
from bounds.methods.certificate import CertifiedBound, attempt_certificate
from bounds.methods.exact import ExactError
from bounds.methods.method import Declined, Estimate
from bounds.options import CertifyOptions
from bounds.questions.exact import require_exact
from bounds.questions.result import Answer
from bounds.settings import command
from bounds.study import Study

CREDIT = Credit(f"The certificate is this project's own result. {COQ_CHECKED}")


@dataclass(frozen=True, eq=False, repr=False)
class Certified(Answer):
    """If `certified`, the algorithm projected on `r_theta` and `r_w` has a mean error of at most `bound`.

    `exact` is that error without projection, and `exit_probability` bounds the chance that projection ever
    acts. `curve` and `exact_curve` are the bound and the exact error at each of `steps`. `measured` has the
    theorem's symbols, `covers_larger` says whether the bound holds for larger balls too, and
    `smaller_stepsizes` is a better choice, if needed. `rigorous` is true only if ball arithmetic confirmed
    `bound`, and the exact error then lies between the two numbers of `enclosure`.
    """

    question = "certify"
    found: Certification = field(repr=False)
    exact_curve: Floats
    certified, reason, quantity, steps = Key[bool](), Key[str](), Key[str](), Key[list[int]]()
    bound, exact, curve = Key[float | None](), Key[float | None](), Key[Floats | None]()
    exit_probability, p = Key[float | None](), Key[float | None]()
    r_theta, r_w, covers_larger = Key[float | None](), Key[float | None](), Key[bool]()
    rigorous, enclosure = Key[bool](), Key[tuple[float, float] | None]()

    @Key
    def starting_error(self) -> float:
        return self.run.starting_error(self.quantity)

    @Key
    def measured(self) -> dict[str, Any] | None:
        return self.found.measured._asdict() if self.found.measured else None

    @Key
    def smaller_stepsizes(self) -> dict[str, Any] | None:
        if (other := self.found.smaller_stepsizes) is None:
            return None
        alpha, beta = other.schedule.first
        kept = {name: getattr(other, name) for name in ("bound", "r_theta", "r_w")}
        return {"alpha": alpha, "beta": beta or None, **kept}

    @Key
    def credit(self) -> Credit | None:
        return CREDIT if self.certified else None

    @property
    def balls(self) -> str:
        """Those that the bound is proved for, in words."""
        return self.run.model.balls(self.found.radii)

    @property
    def nothing_to_save(self) -> str | None:
        return None if self.certified else "There is no certificate, so nothing was saved."

    def save(self, path: FilePath) -> None:
        """Write the certificate as a .npz file, with all that a reader needs to check it in plain numpy."""
        require_writable("save", path, self.files)
        self.found.save(str(path))

    def document(self) -> Document:
        rows: list[tuple[str, float | None, Any, str]] = [
            ("Proved bound", self.bound, above, "with projection"),
            ("Exact error", self.exact, text, "without projection"),
            ("Starting error", self.starting_error, text, "before the first step"),
            ("Radius for θ", self.r_theta, premise, ""),
            ("Radius for w", self.r_w, premise, ""),
            (
                "Exit probability",
                self.exit_probability,
                above,
                "at most this share of runs is ever projected",
            ),
            ("Order p", self.p, text, "moments up to order 2p are controlled"),
        ]
        table = [
            [name, shown(value), note] for name, value, shown, note in rows if value not in (None, math.inf)
        ]
        return [
            *self.opening(radii=False),
            _answer(self),
            Table(["", "", ""], "krl", table),
            *aside(self.credit),
            *self.closing(),
        ]

    def figure(self, ax: Panels = None) -> Figure:
        drawing, (axes,) = new_figure(
            f"{self.title}: {'certified' if self.certified else 'not certified'}", ax=ax
        )
        draw_certified(axes, self)
        draw_exact(axes, self.steps, self.exact_curve, self.run.model.title)
        if self.starting_error:
            axes.axhline(self.starting_error, color=COLOURS["start"], ls="-.", lw=1, label="starting error")
        against_steps(axes, self.study.quantity.latex, self.run.steps)
        return drawing


@command
def certify(problem: Any, **options: Unpack[CertifyOptions]) -> Certified:
    """Prove a bound on a projected linear algorithm's error, by a certificate for this problem.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.

    Returns
    -------
    Certified
        Whether it is `certified`, the `bound`, and the radii `r_theta` and `r_w` that it is proved for.

    Examples
    --------
    >>> found = certify("random-walk")
    >>> round(found.exact, 5), round(found.bound, 4)
    (0.00138, 0.0015)
    """
    study = Study.for_command("certify", problem, options)
    require_exact(study)
    run, quantity = study.run(), study.quantity.name
    method = CertifiedBound(study.settings.slack, suggests_stepsizes=True, rigorous=study.settings.rigorous)
    method.require(run, quantity)
    exact = ExactError().estimate(run, quantity).detail
    found = replace(method, exact=exact).estimate(run, quantity).detail
    return Certified(study, run, found, exact.curves[quantity])


def attempt_proof(study: Study, run: Run, exact: Estimate | Declined, seconds: float) -> Certified | Declined:
    """The certificate on top of an attempt at the run's exact error, if it takes at most so many seconds."""
    quantity = study.quantity.name
    found = attempt_certificate(run, quantity, exact, seconds, study.settings.slack)
    if isinstance(found, Declined):
        return found
    return Certified(study, run, found.detail, cast(Estimate, exact).detail.curves[quantity])


def _answer(result: Certified) -> Paragraph:
    if result.bound is None:
        return Paragraph(result.reason, "warning", "Not certified.")
    more = " The bound is not below the starting error." if result.bound >= result.starting_error else ""
    return Paragraph(Notation(result.reason + more), "good", "Proved.")


def draw_certified(axes: Axes, result: Certified) -> list[Line2D]:
    if result.curve is None:
        return []
    label = f"certified bound, with radius {premise(result.r_theta)} for θ"
    steps, curve = drawable(result.steps), drawable(result.curve)
    return axes.plot(steps, curve, color=COLOURS["certified"], lw=5, alpha=0.45, label=label)


def draw_exact(axes: Axes, steps: Sequence[int], curve: Floats, algorithm: str) -> list[Line2D]:
    """Thin and dashed, so that the certified bound shows around it."""
    style: dict[str, Any] = {"color": COLOURS["exact"], "lw": 1, "ls": (0, (4, 2))}
    return axes.plot(drawable(steps), drawable(curve), label=f"exact, plain {algorithm}", **style)
