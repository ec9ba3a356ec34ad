"""The algorithm, really run."""

import re
from dataclasses import dataclass, field
from typing import Any, Unpack

from scipy.special import betaincinv

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.numbers import above, counted, text
from algorithms.base.options import real
from algorithms.model.model import UNBOUNDED
from algorithms.simulation import Curve, SimulationResult, require_within_limits
from algorithms.simulation.cost import MAX_KEPT, MAX_RUNS, MAX_UPDATES
from algorithms.tuning.goal import quantile
from bounds.media.document import Document, Heading, Notation, Paragraph, aside, curve_table
from bounds.media.figures import (
    COLOURS,
    Axes,
    Figure,
    Line2D,
    Panels,
    against_steps,
    draw_band,
    drawable,
    new_figure,
)
from bounds.media.records import Key, to_json
from bounds.methods.method import About
from bounds.methods.statistical import MeanBound, QuantileBound, cap_of
from bounds.options import SimulateOptions
from bounds.questions.result import Answer
from bounds.settings import command, read
from bounds.study import Study

CONFIDENCE = 0.95
SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Answer):
    """`mean` and `stderr` are those of the chosen quantity at each of `steps`, and `curves` has others too.

    `quantiles` has its curves for 5%, 25%, 50%, 75% and 95% of the runs, and `quantile` gives any other.

    `about` says whether the runs were plain, projected or stopped. `projected` or `exited` is the share of
    them that met a ball's edge, after what the algorithm does there. Its probability is at most `edge_bound`
    with 95% confidence, which the JSON has as `projected_at_most` or `exited_at_most`. A run that overflows
    ends the curves before `diverged_at`. `seconds` leaves out compilation. In Python, `theta` is the runs'
    outputs, as [run, feature].

    `quantile_bound` and `mean_bound` are statistical, for the last step, and hold whatever the error's law.
    The first needs enough runs, and the second needs balls. Greedy-GQ's error is the mean of ‖∇J‖² at its
    random output, so its `quantile_bound` is for that output.
    """

    question = "simulate"
    quantity: str
    found: SimulationResult = field(repr=False)
    steps, curves, diverged_at = Key[list[int]](), Key[dict[str, Curve]](), Key[int | None]()
    runs, seconds = Key[int](), Key[float]()

    @Key
    def about(self) -> About:
        return About.of(self.run)

    @Key
    def mean(self) -> Floats:
        return self.curves[self.quantity].mean

    @Key
    def stderr(self) -> Floats | None:
        return self.curves[self.quantity].stderr

    @property
    def theta(self) -> Floats | None:
        return self.found.theta

    @property
    def edge_share(self) -> float:
        return self.found.edge_share

    @property
    def projected_step_share(self) -> float:
        return self.found.projected_step_share

    def quantile(self, share: float) -> Floats:
        """The least value that a share of the runs do not exceed.

        Parameters
        ----------
        share : float
            From 0 to 1.

        Returns
        -------
        ndarray
            One of the runs' own values at each of `steps`.

        Examples
        --------
        >>> import bounds
        >>> found = bounds.simulate("coin", steps=100)
        >>> bool((found.quantile(0.1) <= found.quantile(0.9)).all())
        True
        """
        return quantile(self.curves[self.quantity].values, read("share", share, real(0, 1)))

    @Key
    def quantiles(self) -> dict[float, Floats]:
        return {share: self.quantile(share) for share in SHARES}

    @property
    def confidence(self) -> float:
        return self.study.settings.confidence or CONFIDENCE

    @Key
    def quantile_bound(self) -> QuantileBound | None:
        values = self._values_at_one_step
        return (
            None if values is None else QuantileBound.of(values, self.study.settings.share, self.confidence)
        )

    @Key
    def mean_bound(self) -> MeanBound | None:
        cap = cap_of(self.run, self.quantity, self.found) if self.diverged_at is None else None
        return (
            None if cap is None else MeanBound.of(self.curves[self.quantity].values[-1], cap, self.confidence)
        )

    @property
    def _values_at_one_step(self) -> Floats | None:
        """A quantile of an average's estimates would say nothing of the average."""
        if self.quantity in self.found.overshoot:
            return self.found.output_gradient if self.quantity == "error" else None
        return self.curves[self.quantity].values[-1] if self.diverged_at is None else None

    @property
    def edge_bound(self) -> float:
        """By the method of Clopper and Pearson."""
        met = round(self.edge_share * self.runs)
        return float(betaincinv(met + 1, self.runs - met, self.confidence)) if met < self.runs else 1.0

    @property
    def projected(self) -> float | None:
        return self.edge_share if self.run.model.projects else None

    @property
    def exited(self) -> float | None:
        return None if self.run.model.projects else self.edge_share

    def to_json(self) -> dict[str, Any]:
        edge = "projected" if self.run.model.projects else "exited"
        more = {edge: self.edge_share, f"{edge}_at_most": self.edge_bound}
        return super().to_json() | to_json(more)

    def document(self) -> Document:
        means = [
            column
            for name, curve in self.curves.items()
            for column in ((self.labels[name], curve.mean, 4), ("±", curve.stderr, 2))
        ]
        blocks = [*self.opening(), *answer(self), *remarks(self), curve_table(self.steps, means)]
        if self.runs > 1 and self.steps:
            shares = [(f"{share:.0%}", curve, 4) for share, curve in self.quantiles.items()]
            heading = f"Quantiles of {of_one_run(self.study.quantity.label)} over the runs"
            blocks += [Heading(Notation(heading)), curve_table(self.steps, shares)]
        return [*blocks, *aside(f"The runs took {self.seconds:.2f} s."), *self.closing()]

    def figure(self, ax: Panels = None) -> Figure:
        ending = "" if self.diverged_at is None else f": diverged at step {self.diverged_at:,}"
        drawing, (axes,) = new_figure(self.title + ending, ax=ax)
        draw_mean(axes, self)
        labels = {0.05: "5% and 95% quantiles of the runs", 0.95: None}
        for share, label in labels.items() if self.runs > 1 else ():
            curve = drawable(self.quantile(share))
            axes.plot(drawable(self.steps), curve, ":", color=COLOURS["simulated"], lw=1, label=label)
        against_steps(axes, self.study.quantity.latex, max(self.steps, default=1))
        return drawing


@command
def simulate(problem: Any, **options: Unpack[SimulateOptions]) -> Simulation:
    """Run the algorithm many times, and give its mean error with standard errors.

    Returns
    -------
    Simulation
        The `mean`, `stderr` and `quantiles` at each of `steps`, and each run's last `theta`.

    Examples
    --------
    >>> simulate("coin", steps=100, runs=8).theta.shape
    (8, 1)
    """
    study = Study.for_command("simulate", problem, options)
    settings, quantity = study.settings, study.quantity.name
    if settings.projection is False and (settings.r_theta or settings.r_w):
        raise InputError("--no-projection runs the plain algorithm, which has no radii. Leave one out.")
    require_within_limits(settings.steps, settings.runs)  # before the model is built
    run = study.run(settings.projection)
    return Simulation(study, run, quantity, study.sampling.estimate(run, quantity).detail)


def answer(result: Simulation) -> Document:
    if result.diverged_at is not None:
        return []
    spread = "" if result.stderr is None else f", with a standard error of {text(result.stderr[-1], 2)}"
    sentence = (
        f"After {counted(result.steps[-1], 'step')}, {counted(result.runs, 'run')} of the "
        f"{result.about} algorithm put the {result.study.quantity.meaning} at "
        f"{text(result.mean[-1])}{spread}."
    )
    sentences = [sentence]
    sure, share = f"With {percent(result.confidence)} confidence", result.study.settings.share
    if found := result.quantile_bound:
        what = "return a θ with ‖∇J‖²" if result.quantity in result.found.overshoot else "end"
        sentences.append(f"{sure}, {percent(share)} of all runs {what} at or below {above(found.value)}.")
    elif result.quantity not in result.found.overshoot or result.quantity == "error":
        runs = QuantileBound.fewest_runs(share, result.confidence)
        sentences.append(f"A statistical bound for {percent(share)} of all runs needs --runs {runs}.")
    if mean := result.mean_bound:
        cap = f"since no run can exceed {above(mean.cap)}"
        sentences += [f"{sure}, the mean is at most {above(mean.value)}, {cap}.", *more_runs(result)]
    elif result.radii == UNBOUNDED:
        sentences.append("No sample bounds the mean without balls, which --projection gives.")
    return [Paragraph("\n".join(sentences))]


def more_runs(result: Simulation) -> list[str]:
    """How to bring the bound on the mean close, if more runs would."""
    if not (result.mean_bound and (runs := result.mean_bound.runs_for_twice)):
        return []
    kept = runs * (result.run.model.coordinates.basis.shape[0] + len(result.steps))
    if runs > MAX_RUNS or kept > MAX_KEPT or runs * result.run.steps > MAX_UPDATES:
        return [f"Twice the mean is out of the simulator's reach: it needs {text(runs, 2)} runs."]
    return [f"--runs {runs} should bring the bound on the mean within twice the mean."]


def percent(share: float) -> str:
    return f"{share * 100:.10g}%"


def of_one_run(label: str) -> str:
    """A quantity's label or its LaTeX, without the expectation."""
    return re.sub(r"\bE ?(?=‖|\w+\()|\\mathbb\{E\}", "", label, count=1)


def remarks(result: Simulation) -> Document:
    """Divergence, and what happened at the edges of the balls."""
    blocks: Document = []
    if result.diverged_at is not None:
        overflow = f"A run's weights blew up at step {result.diverged_at:,}, so the curve ends before it."
        blocks.append(Paragraph(overflow, "bad", "Diverged."))
    if result.caveat:
        most = f"q is at most {above(result.edge_bound, 2)}, with {percent(result.confidence)} confidence"
        blocks += result.warning(f"Here {met_an_edge(result)} left, so {most}.")
    elif result.radii != UNBOUNDED:
        often = f", on {text(100 * result.projected_step_share, 2)}% of all steps"
        blocks.append(
            Paragraph(f"Projection acted in {met_an_edge(result)}{often * bool(result.edge_share)}.")
        )
    return blocks


def met_an_edge(result: Simulation) -> str:
    return f"{round(result.edge_share * result.runs)} of {counted(result.runs, 'run')}"


def draw_mean(axes: Axes, result: Simulation, rung: str = "simulated") -> Line2D:
    steps, mean, colour = drawable(result.steps), drawable(result.mean), COLOURS[rung]
    band = "" if result.stderr is None else ", ± 2 standard errors"
    (line,) = axes.plot(
        steps, mean, color=colour, lw=2, label=f"mean of {counted(result.runs, f'{result.about} run')}{band}"
    )
    if result.stderr is not None:
        draw_band(axes, line, result.stderr)
    return line
