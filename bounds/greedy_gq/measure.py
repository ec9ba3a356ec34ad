"""From a problem to the symbols of the Greedy-GQ analysis.

The trivial bounds come from a search, which can only fall short of the maximum. That makes the verdict
"informative" harder to earn, never easier. Its seed is fixed, so that no verdict depends on the simulation's.
"""

from collections.abc import Callable

from algorithms.base.arrays import Floats
from algorithms.base.linalg import length
from algorithms.base.numbers import text
from algorithms.greedy_gq import GreedyGQ
from algorithms.model.model import Radii
from algorithms.stepsizes import Polynomial
from algorithms.updates.run import Run
from bounds.analysis.measuring import Measurements, Mixing
from bounds.analysis.probe import Ball, Probe
from bounds.analysis.random_search import RandomSearch
from bounds.core.assumption import NotApplicableError
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.flow import Flow, Reach
from bounds.greedy_gq.probe import GreedyDomain

SEARCH_BUDGET = 8e8  # feature entries read


def _largest_norm(model: GreedyGQ, field: Callable[[Floats], Floats], radius: float) -> float:
    """Of a vector function of θ, on the ball."""

    def height(at: Probe) -> Floats:
        return length(field(at.theta))[:, 0]

    domain = GreedyDomain(
        Run(model, Polynomial(1, 1), 0, Radii(radius / model.scale, 0)), Mixing(model), seed=0
    )
    found = RandomSearch(domain, [Ball.THETA], height).maximiser(
        domain.leads, SEARCH_BUDGET / model.features.size
    )
    return height(found).item()


def _reach(model: GreedyGQ, duration: float) -> Reach:
    found = model.remembered(Flow).reach(duration)
    if found.lost_at is not None:
        raise NotApplicableError(
            f"The flow θ′ = −∇J/2 could be followed up to Σα = {text(found.lost_at, 2)}, where it had not "
            f"settled, and this run goes on to {text(duration, 2)}."
        )
    return found


MEASUREMENTS: Measurements = {
    s.n_A: lambda model: model.available.sum(axis=1).max(),
    s.sigma: lambda model: model.softmax,
    s.J0: lambda model: model.objective(model.theta0),
    s.trivial_error: lambda model, radius: _largest_norm(model, model.gradient, radius) ** 2,
    s.max_w_star: lambda model, radius: _largest_norm(model, model.w_star, radius),
    s.flow_theta: lambda model, duration: _reach(model, duration).theta,
    s.flow_w: lambda model, duration: _reach(model, duration).w,
}
