"""The check's arithmetic against exact fractions, and a schedule's lines against each of its steps."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest

from algorithms import Blockwise, Polynomial
from algorithms.certificate.interval import Interval

exactly = np.vectorize(Fraction, otypes=[object])


@pytest.mark.parametrize("seed", range(5))
def test_an_interval_holds_the_exact_result_and_little_more(seed):
    random = np.random.default_rng(seed)
    A, B, C = random.normal(size=(3, 6, 6)) * 10.0 ** random.integers(-3, 4, (3, 6, 6))
    radius, signs = 1e-15 * abs(A) * (seed % 2), random.choice([-1, 1], A.shape)

    def formula(A, B, C):
        return (A @ B - B.mT @ A * C) / (C * C + 1) - A @ (B + C)

    found = formula(Interval(A, radius), Interval(B), Interval(C))
    error = abs(exactly(found.middle) - formula(exactly(A) + exactly(signs * radius), exactly(B), exactly(C)))
    assert (error <= exactly(found.radius)).all()
    assert error.max() > 0
    assert (found.radius < 1e4 * error.max()).all()


@pytest.mark.parametrize(("base", "power"), [(1 + 1e-4, 17.3), (0.0, 1.5), (1e-30, 60.0), (0.3, -1)])
def test_a_power_holds_that_of_each_end(base, power):
    found = Interval.rounded(base, 3) ** power
    with mpmath.workdps(50):
        for end in (1 - mpmath.mpf(3) / 2**52, 1 + mpmath.mpf(3) / 2**52):
            assert abs((base * end) ** power - float(found.middle)) <= float(found.radius)


@pytest.mark.parametrize("seed", range(5))
def test_no_singular_matrix_passes_as_definite_and_scaling_does_not_matter(seed):
    """Products of small whole numbers are exact, and a bare Cholesky factorisation accepts some of these."""
    random = np.random.default_rng(seed)
    factors = random.integers(-9, 10, (40, 5, 4)).astype(float)
    units = 2.0 ** random.integers(-100, 100, 5)
    singular, identity = factors @ factors.mT * np.outer(units, units), np.diag(units**2)
    assert not any(Interval(each).is_positive_definite() for each in singular)
    assert Interval(singular + 1e-10 * identity).is_positive_definite()
    assert not Interval(singular + 1e-10 * identity, 0 * singular + 2e-10 * identity).is_positive_definite()
    assert not Interval(identity * np.nan).is_positive_definite()


@pytest.mark.parametrize(("begin", "end"), [(0, 1), (0, 2), (0, 50), (7, 400), (10**13, 3 * 10**13)])
@pytest.mark.parametrize(
    "schedule",
    [Polynomial(0.1, 0.2, 0.6, 0.4), Polynomial(1, 0.3, 2, 0, offset=30), Polynomial(0.1, 0.1, -0.5, -1.5)],
)
def test_the_lines_hold_every_stepsize_of_a_decay(schedule, begin, end):
    """They are the corners of a box at each step, so its sides are their hull."""
    lines, decays = schedule.lines(begin, end), (schedule.alpha_decay, schedule.beta_decay)
    assert len({tuple(line.ravel()) for line in lines}) == (4 if all(decays) else 2)
    with mpmath.workdps(50):
        for t in {begin + (end - 1 - begin) * part // 16 for part in range(17)}:
            share = mpmath.mpf(t - begin) / max(end - 1 - begin, 1)
            for first, decay, ends in zip(
                schedule.first, decays, lines.transpose(2, 0, 1).tolist(), strict=True
            ):
                points = [start + share * (mpmath.mpf(stop) - start) for start, stop in ends]
                assert min(points) <= first / (1 + mpmath.mpf(t) / schedule.offset) ** decay <= max(points)


def test_the_lines_of_blocks_are_those_of_the_blocks_that_are_met():
    schedule = Blockwise((10**20, 5), (0.4, 0.2), (0.1, 0.3))
    assert schedule.lines(3, 10**20).tolist() == [[[0.4, 0.1]] * 2]
    assert schedule.lines(10**20, 10**21).tolist() == [[[0.2, 0.3]] * 2]
    corners = {tuple(line[0]) for line in schedule.lines(3, 10**20 + 1)}
    assert corners == {(0.2, 0.1), (0.2, 0.3), (0.4, 0.1), (0.4, 0.3)}
