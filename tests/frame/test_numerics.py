"""The frame's special functions, evaluation, solver and number formats."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

import bounds
from algorithms.base.numbers import mp, precise, text
from bounds.core import functions
from bounds.methods.inverse import least
from bounds.tdc import constants, symbols, theorem2

R = sympy.Rational


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (functions.Decay, (R(1, 10**30), R(10**31 + 1, 2))),
        (functions.DecayRate, (R(1, 10**30),)),
        (functions.Growth, (R(1, 10**30), R(7, 2))),
        (functions.Geometric, (R(1, 10**30), 1000)),
        (functions.SummedGeometric, (R(1, 10**120), 1000)),
        (functions.SummedGeometric, (R(1, 3), 20)),
        (functions.InverseEll, (R(1, 10**20),)),
        (functions.InverseEll, (R(1, 2),)),
    ],
)
def test_special_functions_do_not_cancel(function, arguments):
    """The plain form at 400 digits is the reference; the function itself gets only floats."""
    dummies = sympy.symbols(f"x:{len(arguments)}")
    with mpmath.workdps(400):
        exact = [mpmath.mpf(R(each).p) / R(each).q for each in arguments]
        expected = sympy.lambdify(dummies, function.plain(*dummies), "mpmath")(*exact)
    found = function(*dummies).subs(dict(zip(dummies, map(float, arguments), strict=True)))
    assert float(found) == pytest.approx(float(mpmath.re(expected)), rel=1e-13, abs=0)


@pytest.mark.parametrize("power", ["0.4", "0.999999999", "1", "1.5", "-0.3"])
@pytest.mark.parametrize("count", [1, 64, 65, 1000])
def test_power_sums_against_the_sum_itself(power, count):
    s = mp.mpf(power)
    expected = mp.fsum(mp.mpf(k) ** -s for k in range(1, count + 1))
    assert abs(functions.PowerSum.numeric(mp.mpf(count), s) / expected - 1) < 1e-22


@pytest.mark.parametrize("power", ["0.4", "0.999999999", "1.5"])
@pytest.mark.parametrize("count", [10**9, 10**30])
def test_long_power_sums_against_the_zeta_function(power, count):
    """By the midpoint rule, the terms from n + 1 on add up to the integral from n + 1/2 on."""
    s = mp.mpf(power)
    expected = mp.zeta(s) + (count + mp.mpf("0.5")) ** (1 - s) / (1 - s)
    assert abs(functions.PowerSum.numeric(mp.mpf(count), s) / expected - 1) < 1e-18


@pytest.mark.parametrize(("m", "rho"), [("1", "0.1"), ("2", "0.5"), ("0.5", "0.99"), ("3", "0.55")])
def test_mixing_time_is_the_least_lag_that_works(m, rho):
    levels = ["5", "1", "0.5", "0.25", "0.1", "0.01", "0.001", "0.0625", "1e-7"]
    expected = [
        next(i for i in range(9999) if Fraction(m) * Fraction(rho) ** i <= Fraction(y)) for y in levels
    ]
    assert [functions.MixingTime.numeric(*map(mp.mpf, (y, m, rho))) for y in levels] == expected
    assert (
        functions.MixingTime._imp_(np.array(levels, dtype=float), float(m), float(rho)).tolist() == expected
    )


def test_max_and_min_choose_rightly_under_substitution():
    x = sympy.Symbol("x")
    assert [functions.Max(1, x).subs(x, value) for value in (0, 3)] == [1, 3]
    assert [functions.Min(1, x).subs(x, value) for value in (0, 3)] == [0, 1]


def test_a_derivative_of_theorem_2_matches_a_difference():
    result = bounds.bound("two-state", alpha=1e-30, beta=1e-15, steps=1e33)
    expanded, values, step = result.claim.expanded(), result.values, mp.mpf("1e-50")
    ahead = values.given({symbols.alpha: precise(1e-30) + step})
    difference = (ahead[result.claim.expression] - values[result.claim.expression]) / step
    assert float(values[expanded.diff(symbols.alpha)] / difference) == pytest.approx(1, rel=1e-12)


def test_changing_a_symbol_changes_what_depends_on_it_measurements_included():
    near, far = (bounds.Study("two-state", r_theta=radius, r_w=50).values("sharp") for radius in (40, 80))
    before = near[theorem2.C5]
    assert near.given({symbols.R_theta: 80})[theorem2.C5] == far[theorem2.C5] != before
    assert near[theorem2.C5] == before
    assert near.given({constants.K_f1: 0}).given({symbols.R_theta: 80})[constants.K] == far[constants.K_g1]


def test_the_global_precision_is_left_alone():
    bounds.bound("coin", alpha=1e-30)
    assert mpmath.mp.dps == 15


@pytest.mark.parametrize("threshold", [0, 1, 2, 999, 1000, 1001, 123_456_789, 10**40 + 1])
def test_solver_finds_the_threshold_to_three_digits(threshold):
    found = least(lambda n: n >= threshold, 0, 10**300)
    assert threshold <= found <= threshold * 101 // 100


def test_solver_returns_only_what_it_has_checked():
    assert least(lambda n: n > 10**9, 1, 10**9) is None

    def erratic(n):
        return n % 7 == 3 or n > 10**6

    assert erratic(least(erratic, 4, 10**9))


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (0, "0"),
        (100000, "100,000"),
        (10**30, "1e30"),
        (0.03456789, "0.03457"),
        (-1.5e-9, "-1.5e-9"),
        (mp.mpf("3.1e512"), "3.1e512"),
    ],
)
def test_numbers_for_readers(value, written):
    assert text(value) == written
