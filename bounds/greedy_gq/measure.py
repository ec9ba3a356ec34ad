"""From a problem to the symbols of the Greedy-GQ analysis, and to its default radii."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from algorithms.arrays import Floats
from algorithms.greedy_gq import GreedyGQ
from algorithms.linalg import project
from bounds.core.search import maximise
from bounds.core.values import Measurements
from bounds.greedy_gq import symbols as s

FLOW_TIME = 1000.0  # the flow is followed no longer than this,
FLOW_STEPS = 1000  # and in no more steps
SEARCH_BUDGET = 2e7  # feature entries read in one round of a search


@lru_cache(maxsize=1)  # so that the searches are not repeated for every edition and horizon
def measure(model: GreedyGQ) -> Measurements:
    @cache
    def steepest(radius: float) -> float:
        return _largest_norm(model, model.gradient, radius, _steep_points(model, radius)) ** 2

    @cache
    def max_w_star(radius: float) -> float:
        return _largest_norm(model, model.w_star, radius, _steep_points(model, radius))

    return {
        s.n_A: lambda _: model.available.sum(axis=1).max(),
        s.sigma: lambda _: model.softmax,
        s.lambda_: lambda _: model.regression.smallest_eigenvalue,
        s.J0: lambda _: model.objective(model.theta0),
        s.trivial_error: lambda values: steepest(float(values[s.R])),
        s.max_w_star: lambda values: max_w_star(float(values[s.R])),
    }


def flow_radius(model: GreedyGQ, duration: float) -> float:
    """The largest ‖θ‖ on the noise-free flow θ′ = −∇J/2."""
    from scipy.integrate import RK45  # slow to import, and not needed where the radius is given

    # One absolute tolerance for all coordinates keeps the answer the same when the features are rotated.
    tolerance = 1e-8 * (np.linalg.norm(model.theta0) + model.r_max or 1)
    flow = RK45(
        lambda _, theta: -model.gradient(theta) / 2,
        0,
        model.theta0,
        min(duration, FLOW_TIME),
        rtol=1e-13,
        atol=tolerance,
    )
    largest = np.linalg.norm(model.theta0)
    for _ in range(FLOW_STEPS):
        if flow.status != "running":
            break
        flow.step()
        largest = max(largest, np.linalg.norm(flow.y))
    return float(largest)


def _largest_norm(model: GreedyGQ, field: Callable[[Floats], Floats], radius: float, starts: Floats) -> float:
    return maximise(
        lambda points: np.linalg.norm(field(points[:, 0]), axis=-1),
        [radius],
        model.dimension,
        starts=starts[:, None],
        population=int(np.clip(SEARCH_BUDGET / model.features.size, 8, 256)),
    ).value


def _steep_points(model: GreedyGQ, radius: float) -> Floats:
    """Where ‖∇J‖ is large on the sphere, by power iteration: random steps fail in many dimensions."""
    theta = project(2 * radius * np.random.default_rng(0).standard_normal((8, model.dimension)), radius)
    visited = [model.theta0[None], theta]
    for _ in range(20):
        gradient = model.gradient(theta)
        uphill = model.gradient(theta + 1e-5 * radius * _unit(gradient)) - gradient  # along ∇‖∇J‖²
        theta = radius * _unit(uphill)
        visited.append(theta)
    return np.concatenate(visited)


def _unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-300)
