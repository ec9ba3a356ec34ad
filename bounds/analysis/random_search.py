"""A seeded search for the transition and the iterate at which a quantity is largest.

Many points start to climb by random moves. Round by round the lowest drop out, and the rest get their share
of the moves. What is found is a lower bound on the maximum: it can refute a claim, and cannot prove one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.linalg import length, project, unit
from bounds.analysis.probe import Ball, Domain, Probe

FIRST, MOVES, ROUNDS = 1024, 192, 46  # at full effort: points drawn at the start, then moves in each round
FEWEST_MOVES = 8


@dataclass(frozen=True)
class Climbers:
    """`points` is [candidate, ball, feature], in shares of the radii. `momentum` sums up the recent moves."""

    o: Ints
    points: Floats
    momentum: Floats
    heights: Floats

    def __getitem__(self, chosen: Ints) -> "Climbers":
        return Climbers(self.o[chosen], self.points[chosen], self.momentum[chosen], self.heights[chosen])

    def best(self, count: int) -> "Climbers":
        """The highest, with a preference for different transitions, so that several hills are climbed."""
        order = np.argsort(-self.heights, kind="stable")
        leaders = order[np.sort(np.unique(self.o[order], return_index=True)[1])][: (3 * count + 3) // 4]
        return self[np.concatenate([leaders, order[~np.isin(order, leaders)]])[:count]]


class RandomSearch:
    """`height` gives one value for each point of a probe. Only the vectors of `balls` are varied."""

    def __init__(self, domain: Domain, balls: Sequence[Ball], height: Callable[[Probe], Floats]) -> None:
        self.domain, self.height = domain, height
        self.balls = balls or [Ball.DIRECTION]  # a quantity of the transition alone ignores it
        self.random = np.random.default_rng(domain.seed)
        self.radii = np.array([domain.radius(ball) for ball in self.balls])[:, None]
        self.finest = 1 / max(1, 10 * domain.bend * domain.radii.theta)  # feature, as a share of the radius

    def maximiser(self, leads: Sequence[Probe], evaluations: float) -> Probe:
        """The best point found from these leads and from random points, with about so many evaluations."""
        effort = min(1.0, evaluations / (FIRST + MOVES * ROUNDS))
        moves = max(FEWEST_MOVES, round(MOVES * effort**0.7))
        rounds = max(1, int(MOVES * ROUNDS * effort / moves))
        candidates = self._first(leads, max(FEWEST_MOVES, int(FIRST * effort)))
        leaders = [candidates.best(1)]
        for done, count in enumerate(np.geomspace(moves / 4, max(1, moves / 64), rounds)):
            candidates = self._round(candidates.best(round(count)), moves // round(count), done / rounds)
            leaders.append(candidates.best(1))
        # On a ridge of a huge ball, a point can overflow alone though it did not in its batch.
        for top in reversed(leaders):
            if np.isfinite(self.height(found := self._probe(top.o, top.points))).all():
                break
        return found

    def spread(self, fewest: int) -> Probe:
        """So many points that a search could start from, or more, so that each transition comes twice."""
        o = np.arange(max(fewest, 2 * self.domain.n_transitions)) % self.domain.n_transitions
        return self._probe(o, self._starts(o))

    def _starts(self, o: Ints) -> Floats:
        shape = (len(o), len(self.balls), 1)
        # Most maxima lie on the spheres and near the hints, in every ball at once, so most first points do.
        inside = self.random.random(shape) * self.finest ** self.random.random(shape)
        return self._some_onto_ridges(
            o, self._directions(o, 0.95) * np.where(self._chance(0.75, shape), 1, inside)
        )

    def _first(self, leads: Sequence[Probe], count: int) -> Climbers:
        o = self.random.integers(self.domain.n_transitions, size=count)
        points = np.concatenate([*map(self._points, leads), self._starts(o)])
        o = np.concatenate([*(each.o for each in leads), o])
        return Climbers(o, points, np.zeros_like(points), self.height(self._probe(o, points)))

    def _round(self, candidates: Climbers, tries: int, progress: float) -> Climbers:
        """Each candidate tries some moves, and stays where it is unless one of them leads higher."""
        count, random = len(candidates.o), self.random
        start = candidates[np.repeat(np.arange(count), tries)]
        each_point, each_ball = (count * tries, 1, 1), (count * tries, len(self.balls), 1)

        o = np.where(self._chance(0.2, start.o.shape), self._others(start.o), start.o)
        reach = 10 ** random.uniform(-1 - 2.5 * progress, 0.5, each_point)
        reach *= np.where(self._chance(0.2, each_point), self.finest ** random.random(each_point), 1)
        # A vector's move is mostly in proportion to its length; else to its radius, or there is none.
        own_length = np.maximum(length(start.points), self.finest / 10)
        stride = np.where(self._chance(0.7, each_ball), own_length, self._chance(0.3, each_ball))
        directions = self._directions(o, 0.7)
        points = start.points + reach * stride * directions
        points += start.momentum * self._chance(0.3, each_point) * random.uniform(0, 3, each_ball)
        # What suited one transition seldom suits the next in every ball.
        afresh = (o != start.o)[:, None, None] & self._chance(0.4, each_ball)
        points[afresh[..., 0]] = directions[afresh[..., 0]]
        points = np.where(self._chance(0.4, each_ball), unit(points), project(points, 1))
        points = self._some_onto_ridges(o, points)

        heights = self.height(self._probe(o, points))
        higher = heights > start.heights
        moved = Climbers(
            np.where(higher, o, start.o),
            np.where(higher[:, None, None], points, start.points),
            np.where(higher[:, None, None], start.momentum / 2 + points - start.points, start.momentum),
            np.maximum(heights, start.heights),
        )
        return moved[np.arange(count) * tries + moved.heights.reshape(count, tries).argmax(axis=1)]

    def _others(self, o: Ints) -> Ints:
        """Any transition, or one from the same state, which shares much of its features."""
        states = self.domain.model.chain.state
        siblings = self.random.integers(states.searchsorted(states[o]), states.searchsorted(states[o] + 1))
        return np.where(self._chance(0.5, o.shape), siblings, self.random.integers(len(states), size=len(o)))

    def _directions(self, o: Ints, share: float) -> Floats:
        """Unit vectors: for this share the domain's hints, with either sign, and else random ones."""
        shape = (len(o), len(self.balls), 1)
        vectors, hinted = np.empty((*shape[:2], self.domain.model.dimension)), self._chance(share, shape[:2])
        vectors[~hinted] = self.random.standard_normal((np.count_nonzero(~hinted), vectors.shape[-1]))
        for index, ball in enumerate(self.balls):
            hints = self.domain.hints(ball, self.random)
            choices = np.where(hinted[:, index], self.random.integers(len(hints), size=len(o)), -1)
            for choice, hint in enumerate(hints):
                if (chosen := choices == choice).any():
                    vectors[chosen, index] = hint(o[chosen])
        return unit(vectors) * np.where(self._chance(0.5, shape), 1, -1)

    def _some_onto_ridges(self, o: Ints, points: Floats) -> Floats:
        if self.finest < 1:
            chosen = self._chance(0.3, o.shape)
            moved = self.domain.onto_ridge(self._probe(o[chosen], points[chosen]), self.random)
            points[chosen] = project(self._points(moved), 1)
        return points

    def _chance(self, probability: float, shape: tuple[int, ...]) -> Bools:
        return self.random.random(shape) < probability

    def _probe(self, o: Ints, points: Floats) -> Probe:
        return self.domain.probe(o, dict(zip(self.balls, (points * self.radii).swapaxes(0, 1), strict=True)))

    def _points(self, probe: Probe) -> Floats:
        return np.stack([probe.vectors[ball] for ball in self.balls], axis=1) / self.radii
