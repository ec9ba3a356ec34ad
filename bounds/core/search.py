"""A seeded search for the largest value of a function on a product of balls.

It finds a lower bound on the maximum: it can refute a claim, and cannot prove one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats
from algorithms.linalg import project

KEPT = 4  # points that survive a round, each with its own offspring, so that several hills are climbed


@dataclass(frozen=True)
class Peak:
    value: float
    point: Floats  # [ball, feature]


def maximise(
    function: Callable[[Floats], Floats],
    radii: Sequence[float],
    dimension: int,
    *,
    starts: Floats | None = None,
    population: int = 256,
    rounds: int = 40,
    seed: int = 0,
) -> Peak:
    """`function` takes points as [point, ball, feature], and gives one value for each."""
    random = np.random.default_rng(seed)
    size = np.array(radii)[:, None]

    def directions(*count: int) -> Floats:
        draws = random.standard_normal((*count, len(radii), dimension))
        return draws / np.linalg.norm(draws, axis=-1, keepdims=True)

    # Most maxima lie on the spheres, so half of the first points do.
    depth = np.minimum(1, 2 * random.random((population, len(radii), 1)))
    points = directions(population) * depth * size
    if starts is not None:
        points = np.concatenate([starts, points])
    values = function(points)
    best = np.argsort(-values)[:KEPT]
    points, values = points[best], values[best]

    parents, brood = np.arange(len(best)), max(1, population // KEPT)
    for _ in range(rounds):
        reach = 10 ** random.uniform(-4, 0.3, (len(parents), brood, 1, 1))
        offspring = project(points[:, None] / size + reach * directions(len(parents), brood), 1) * size
        found = function(offspring.reshape(-1, *points.shape[1:])).reshape(len(parents), brood)
        fittest = found.argmax(axis=1)
        improved = found[parents, fittest] > values
        points[improved] = offspring[parents, fittest][improved]
        values[improved] = found[parents, fittest][improved]
    return Peak(float(values.max()), points[values.argmax()])
