"""The main question: what is proved about a run, beside what the algorithm really does."""

from dataclasses import dataclass, field
from typing import Any, Unpack

from bounds.media.document import Document
from bounds.media.figures import Figure, Panels
from bounds.media.outputs import FilePath, require_writable
from bounds.options import SimulateOptions
from bounds.questions.check import figure, screen
from bounds.questions.check.findings import Findings, findings_of
from bounds.settings import command
from bounds.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Check(Findings):
    """`simulation` is of what the theorem is about. If any run met a ball's edge, the plain one is beside it.

    `certificate` is for the theorem's radii where they keep it close, and else for the smallest that do.
    `verdict` is on the paper's theorem alone. `ladder` shows where the orders of magnitude go. `notes` say
    why a part is missing, or tests nothing.
    """

    details: bool = field(default=False, repr=False)

    def document(self) -> Document:
        return screen.in_full(self) if self.details else screen.first_screen(self)

    def figure(self, ax: Panels = None) -> Figure:
        return figure.curves_and_ladder(
            self, f"{self.title}: the theorem is {self.verdict.replace('-', ' ')}", ax
        )

    def html(self, path: FilePath) -> None:
        """Write the full report, as one page that needs no network."""
        from bounds.questions.check.report import write_report  # loads matplotlib

        require_writable("html", path, self.files)
        write_report(self, path)


@command
def check(
    problem: Any = "random-walk", *, details: bool = False, **options: Unpack[SimulateOptions]
) -> Check:
    """Set what is proved about a run beside what the algorithm really does.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.
    details : bool
        Whether printing the result shows the ladder, the theorem's terms, and who proved what.

    Returns
    -------
    Check
        The `verdict`, with the `bound`, the `simulation` and the `exact` error.

    Examples
    --------
    >>> check("coin", alpha=2e-4, beta=2e-3, steps=4e4).verdict.value
    'informative'
    """
    study = Study.for_command("check", problem, options)
    return Check(**vars(findings_of(study)), details=details)
