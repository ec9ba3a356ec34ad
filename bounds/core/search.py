"""A seeded search for the largest value of a function on a product of balls.

It finds a lower bound on the maximum: it can refute a claim, and cannot prove one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats, Ints
from algorithms.linalg import project
from bounds.core.rounded import length, unit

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


@dataclass(frozen=True)
class Effort:
    """`first` points are drawn. Then, in each round, each of the best `parents` has a `brood`."""

    first: int
    parents: int
    brood: int
    rounds: int

    @classmethod
    def within(cls, evaluations: float) -> "Effort":
        """The full effort, or what these evaluations afford of it."""
        share = min(1.0, evaluations / 10_000)
        parents, brood = max(1, round(8 * share**0.4)), max(8, round(24 * share**0.2))
        return cls(
            max(16, int(1024 * share)), parents, brood, max(1, int(46 * 8 * 24 * share / parents / brood))
        )


def maximise_over_cases(
    function: Callable[[Ints, Floats], Floats],
    n_cases: int,
    radii: Sequence[float],
    dimension: int,
    *,
    hints: Callable[[Ints, np.random.Generator], Sequence[Floats]],
    starts: Sequence[tuple[int, Floats]],
    finest: float,
    effort: Effort,
    seed: int,
) -> tuple[int, Floats]:
    """The best case and point found for a function of both. Points are [point, ball, feature].

    `hints` gives promising directions for each case. The function may have features as small as `finest`
    times a radius.
    """
    random, size = np.random.default_rng(seed), np.array(radii)[:, None]

    def chance(probability: float, *shape: int) -> np.ndarray:
        return random.random(shape) < probability

    def directions(cases: Ints) -> Floats:
        count, shape = len(cases), (len(cases), len(radii))
        offered = np.stack(np.broadcast_arrays(*hints(cases, random)), axis=1)
        hinted = offered[np.arange(count)[:, None], random.integers(offered.shape[1], size=shape)]
        hinted = np.where(chance(0.5, *shape, 1), hinted, -hinted)
        return unit(np.where(chance(0.6, *shape, 1), hinted, random.standard_normal((*shape, dimension))))

    # Points are kept as shares of the radii. Most maxima lie on the spheres, so most first points do.
    cases = random.integers(n_cases, size=effort.first)
    shape = (effort.first, len(radii), 1)
    depth = np.where(chance(0.75, *shape), 1, random.random(shape) * finest ** random.random(shape))
    points = directions(cases) * depth
    if starts:
        cases = np.concatenate([[case for case, _ in starts], cases])
        points = np.concatenate([np.stack([point for _, point in starts]) / size, points])
    values = function(cases, points * size)

    # Half of the parents are the best of different cases, so that several hills are climbed.
    order = np.argsort(-values, kind="stable")
    leaders = order[np.sort(np.unique(cases[order], return_index=True)[1])][: (effort.parents + 1) // 2]
    kept = np.concatenate([leaders, order[~np.isin(order, leaders)]])[: effort.parents]
    cases, points, values = cases[kept], points[kept], values[kept]

    parents, parent = np.arange(len(kept)), np.repeat(np.arange(len(kept)), effort.brood)
    shape, last_move = (len(parent), len(radii), 1), np.zeros_like(points)
    for done in range(effort.rounds):
        new_cases = np.where(
            chance(0.1, len(parent)), random.integers(n_cases, size=len(parent)), cases[parent]
        )
        reach = 10 ** random.uniform(-1 - 2.5 * done / effort.rounds, 0.5, (len(parent), 1, 1))
        own_size = np.maximum(length(points[parent]), finest / 10)
        moves = reach * np.where(chance(0.7, *shape), own_size, chance(0.3, *shape)) * directions(new_cases)
        moves += last_move[parent] * chance(0.3, len(parent), 1, 1) * random.uniform(0, 3, shape)
        offspring = points[parent] + moves
        offspring = np.where(chance(0.4, *shape), unit(offspring), project(offspring, 1))
        found = function(new_cases, offspring * size)
        fittest = parents * effort.brood + found.reshape(len(parents), -1).argmax(axis=1)
        better = found[fittest] > values
        chosen = fittest[better]
        last_move[better] = last_move[better] / 2 + offspring[chosen] - points[better]
        cases[better], points[better], values[better] = new_cases[chosen], offspring[chosen], found[chosen]
    return int(cases[values.argmax()]), points[values.argmax()] * size
