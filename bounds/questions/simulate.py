"""The algorithm, really run."""

from dataclasses import dataclass, field
from typing import Any

from scipy.special import betaincinv

from algorithms.base.arrays import Floats
from algorithms.planning.goal import quantile
from algorithms.simulation import Curve
from algorithms.updates.run import Run
from bounds.methods.method import About, Estimate
from bounds.questions.request import Request
from bounds.questions.result import Answer, to_json
from bounds.words import read, real

CONFIDENCE = 0.95
SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Answer):
    """`mean` and `stderr` are those of the chosen quantity at each of `steps`, and `curves` has others too.

    `quantiles` has its curves for 5%, 25%, 50%, 75% and 95% of the runs, and `quantile` gives any other.

    `about` says whether the runs were plain, projected or stopped. `edge_share` is the share of them that
    met a ball's edge. It is also `projected` or `exited`, after what the algorithm does there. `edge_bound`
    bounds its probability from above, with 95% confidence. A run that overflows ends the curves before
    `diverged_at`. `theta` is [run, feature]: the outputs.
    """

    question = "simulate"
    quantity: str
    about: About
    steps: list[int]
    mean: Floats
    stderr: Floats | None
    curves: dict[str, Curve]
    runs: int
    seconds: float
    diverged_at: int | None
    edge_share: float = field(repr=False)
    projected_step_share: float = field(repr=False)
    theta: Floats | None = field(repr=False)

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

    @property
    def quantiles(self) -> dict[float, Floats]:
        return {share: self.quantile(share) for share in SHARES}

    @property
    def edge_bound(self) -> float:
        """By the method of Clopper and Pearson."""
        met = round(self.edge_share * self.runs)
        return float(betaincinv(met + 1, self.runs - met, CONFIDENCE)) if met < self.runs else 1.0

    @property
    def projected(self) -> float | None:
        return self.edge_share if self.run.model.projects else None

    @property
    def exited(self) -> float | None:
        return None if self.run.model.projects else self.edge_share

    def to_json(self) -> dict[str, Any]:
        edge = "projected" if self.run.model.projects else "exited"
        more = {edge: self.edge_share, f"{edge}_at_most": self.edge_bound, "quantiles": self.quantiles}
        return super().to_json() | to_json(more)


def simulation_of(study: Request, run: Run, estimate: Estimate | None = None) -> Simulation:
    """`estimate` is the simulation, if it has been made."""
    quantity = study.quantity.name
    estimate = estimate or study.sampling.estimate(run, quantity)
    found = estimate.detail
    return Simulation(
        study,
        run,
        quantity,
        estimate.about,
        found.steps,
        found.curves[quantity].mean,
        found.curves[quantity].stderr,
        found.curves,
        found.runs,
        found.seconds,
        found.diverged_at,
        found.edge_share,
        found.projected_step_share,
        found.theta,
    )
