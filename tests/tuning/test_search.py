"""The compass search, on scores whose least point is known."""

import math

import pytest

from algorithms.tuning.search import search

FACTORS = (4, 2, 1.2, 1.05, 1.01)


@pytest.mark.parametrize("target", [(), (3e-4,), (0.02, 50), (1e-3, 0.5, 2000, 7)])
def test_it_finds_the_least_point_in_any_number_of_coordinates(target):
    def distance(point):
        return math.dist(map(math.log, point), map(math.log, target))

    scores = search(lambda points: map(distance, points), [(1,) * len(target)], FACTORS)
    assert list(scores.values()) == sorted(scores.values())
    assert next(iter(scores)) == pytest.approx(target, rel=0.02)
    assert all(size == float(f"{size:.3g}") for point in scores for size in point)


def test_it_follows_a_slanting_valley():
    """The valley is y = x², and its lowest point is at x = 10."""

    def height(point):
        x, y = point
        return 5 * math.log(y / x**2) ** 2 + math.log(x / 10) ** 2

    best = next(iter(search(lambda points: map(height, points), [(1, 1)], FACTORS)))
    assert best == pytest.approx((10, 100), rel=0.1)


def test_a_score_ends_the_search_by_falling_silent():
    budget = iter(range(5))
    scores = search(
        lambda points: (point[0] for point, _ in zip(points, budget, strict=False)), [(1,)], FACTORS
    )
    assert len(scores) == 5
    assert search(lambda _: [], [(1,)], FACTORS) == {}
