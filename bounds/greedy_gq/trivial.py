"""The trivial bounds: the largest ‖∇J‖ and ‖ω*‖ that a seeded search finds on the θ-ball.

A search can only fall short of the maximum, which makes the verdict "informative" harder to earn, never
easier. Its seed is fixed, so that no verdict depends on the simulation's.
"""

from collections.abc import Callable

import numpy as np

from algorithms.arrays import Floats
from algorithms.greedy_gq import GreedyGQ
from algorithms.linalg import project, unit

BUDGET = 2e7  # feature entries read in one round
ROUNDS = 40
KEPT = 4  # points that survive a round, each with its own offspring, so that several hills are climbed


def largest_norm(model: GreedyGQ, field: Callable[[Floats], Floats], radius: float) -> float:
    """`field` is a vector function of θ."""
    random = np.random.default_rng(0)
    brood = int(np.clip(BUDGET / model.features.size / KEPT, 2, 64))

    def directions() -> Floats:
        return unit(random.standard_normal((KEPT, brood, model.dimension)))

    def heights(points: Floats) -> Floats:
        return np.linalg.norm(field(points), axis=-1)

    # Most maxima lie on the sphere, so half of the random points do.
    scattered = radius * directions() * np.minimum(1, 2 * random.random((KEPT, brood, 1)))
    points = np.concatenate([steep_points(model, radius), *scattered])
    points = points[np.argsort(-heights(points))[:KEPT], None]
    for _ in range(ROUNDS):
        reach = radius * 10 ** random.uniform(-4, 0.3, (KEPT, brood, 1))
        family = np.concatenate([points, project(points + reach * directions(), radius)], axis=1)
        points = family[np.arange(KEPT), heights(family).argmax(axis=1), None]
    return float(heights(points).max())


def steep_points(model: GreedyGQ, radius: float) -> Floats:
    """Where ‖∇J‖ is large on the sphere, by power iteration: random steps fail in many dimensions."""
    theta = radius * unit(np.random.default_rng(0).standard_normal((8, model.dimension)))
    visited = [model.theta0[None], theta]
    for _ in range(20):
        gradient = model.gradient(theta)
        uphill = model.gradient(theta + 1e-5 * radius * unit(gradient)) - gradient  # along ∇‖∇J‖²
        theta = radius * unit(uphill)
        visited.append(theta)
    return np.concatenate(visited)
