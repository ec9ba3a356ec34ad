"""TDC's bounds against figures from a separate implementation, and against values worked by hand."""

import math

import mpmath
import pytest

import bounds
from algorithms import InputError, from_arrays
from bounds.tdc import symbols, theorem2

TWO_STATE = {"problem": "two-state", "mixing": (1, 0.1)}
EASY = {"problem": "coin", "r_theta": 1.5, "r_w": 2.35, "mixing": (1, 1e-12)}
CONSTANT = {"alpha": 2e-4, "beta": 2e-3, "steps": 4e4}
HARMONIC = {"alpha": 1 / 1.62, "alpha_decay": 1, "beta": 0.4, "beta_decay": "2/3", "steps": 1e5}


def one_state(gamma, **keys):
    return from_arrays([[1]], [0], gamma=gamma, features=[[1]], **keys)


@pytest.mark.parametrize(
    ("schedule", "theorem", "corrected", "sharp"),
    [
        (CONSTANT, "recursion", 0.0584, 0.00916),
        (CONSTANT, "2", 2.21, 0.621),
        (HARMONIC, "recursion", 0.0330, 0.00654),
        (HARMONIC, "1", 0.108, 0.0239),
    ],
)
def test_the_easy_problem(schedule, theorem, corrected, sharp):
    for edition, expected in (("corrected", corrected), ("sharp", sharp)):
        found = bounds.bound(**EASY, **schedule, theorem=theorem, edition=edition)
        assert float(f"{found.bound:.3g}") == expected
        assert found.trivial == pytest.approx((1.5 + 1 / 0.9) ** 2)


@pytest.mark.parametrize(
    ("edition", "limit"), [("printed", 4.77e7), ("corrected", 1.65e8), ("sharp", 1.43e6)]
)
def test_limit_of_theorem_2(edition, limit):
    found = bounds.bound(**TWO_STATE, edition=edition, steps=1e30)
    assert float(f"{found.bound:.3g}") == limit
    assert found.related["floor_70"] == pytest.approx(found.bound)


def test_refined_floor_is_the_worse_one_at_large_stepsizes_and_the_better_at_small():
    large = bounds.bound(**TWO_STATE).related
    assert float(f"{large['floor_refined']:.2g}") == 9.5e11
    assert large["floor_best"] == large["floor_70"]
    small = bounds.bound(**TWO_STATE, alpha=1e-30, beta=1e-20).related
    assert small["floor_best"] == small["floor_refined"] < small["floor_70"] / 1e3


@pytest.mark.parametrize(
    ("stepsizes", "edition", "power"),
    [
        ({"alpha": 0.1, "alpha_decay": 0.6, "beta_decay": 0.4}, "corrected", 26),
        ({"alpha": 0.1, "alpha_decay": 0.6, "beta_decay": 0.4}, "sharp", 16),
        ({"alpha": 1 / 0.004805, "alpha_decay": 1, "beta_decay": "2/3"}, "corrected", 21),
        ({"alpha": 1 / 0.004805, "alpha_decay": 1, "beta_decay": "2/3"}, "sharp", 15),
    ],
)
def test_horizon_from_which_theorem_1_is_informative(stepsizes, edition, power):
    options = {**TWO_STATE, **stepsizes, "beta": 0.5, "edition": edition}
    steps = bounds.bound(**options).informative_from.steps
    assert math.ceil(math.log10(steps)) == power
    assert bounds.bound(**options, steps=steps).verdict == "informative"
    assert bounds.bound(**options, steps=steps * 98 // 100).verdict == "vacuous"


@pytest.mark.parametrize(("edition", "largest_alpha"), [("corrected", 1.7e-19), ("sharp", 5.6e-12)])
def test_stepsizes_with_which_theorem_2_is_informative(edition, largest_alpha):
    found = bounds.bound(**TWO_STATE, edition=edition).informative_from
    assert 0.65 * largest_alpha < found.alpha <= largest_alpha  # some room is left for the start to decay
    again = bounds.bound(**TWO_STATE, edition=edition, alpha=found.alpha, beta=found.beta, steps=found.steps)
    assert again.verdict == "informative"
    assert again.bound == pytest.approx(found.bound)


def test_tiny_stepsizes_neither_overflow_nor_cancel():
    """θ̄αt is 4.805, where float64 would round 1 − θ̄α to 1."""
    found = bounds.bound(**TWO_STATE, alpha=1e-30, beta=1e-15, steps=1e33)
    start = (0.725 / 0.03875) ** 2 + float(found.values[theorem2.C1])
    assert found.terms["start"] == pytest.approx(start * math.exp(-4.805), rel=1e-10)


def test_burn_in_is_the_least_whole_number_that_meets_its_inequality():
    found = bounds.constants(**TWO_STATE, alpha=1e-30, beta=1e-15)
    with mpmath.workdps(80):
        beta, z0 = mpmath.mpf("1e-15"), mpmath.mpf(found.values[symbols.norm_z0])
        rate = 1 - mpmath.mpf(found.values[theorem2.w_bar]) * beta
        level = mpmath.mpf(found.values[theorem2.C5]) * beta * mpmath.log(1 / beta)
        T = int(found.values[theorem2.T])
        assert T > 1e15
        assert rate**T * z0**2 <= level < rate ** (T - 1) * z0**2


def test_mixing_time_on_a_tie():
    """0.1² ≤ 0.01, though not in float64."""
    found = bounds.constants(**TWO_STATE, alpha=0.01, beta=0.1)
    assert (found["tau_alpha"], found["tau_beta"]) == (2, 1)


def test_printed_D_leaves_float64():
    """With ν = 0.999 the exponent w̄·S(i_d1)/2 is near ν/(1 − ν)."""
    options = {"alpha": 0.1, "beta": 1e-3, "alpha_decay": 1, "beta_decay": 0.999, "edition": "printed"}
    found = bounds.constants(**TWO_STATE, **options)
    assert float(mpmath.log(found["D1"] / 1e-3)) == pytest.approx(999, rel=1e-3)
    assert isinstance(found.to_json()["constants"]["D1"], str)


def test_theorem_3_names_the_ratios_that_work():
    """For one state, G + Gᵀ has the determinant 4ξ(1 − γ) − (γ + ξ(1 − γ))², with roots 4.675 and 17.32."""
    found = bounds.bound(one_state(0.9), theorem=3, alpha=1, beta=1)
    assert (found.verdict, found.bound) == ("not-applicable", None)
    assert "λ_x = 0.245" in found.reason
    assert "4.675 < beta/alpha < 17.32" in found.reason
    assert bounds.bound(one_state(0.9), theorem=3, alpha=1, beta=10).verdict == "informative"


def test_theorem_3_says_when_no_ratio_works():
    assert "No ratio" in bounds.bound("two-state", theorem=3).reason
    assert "the least λ_x is" in bounds.bound("random-walk", theorem=3).reason


def test_theorem_3_needs_no_ball_for_the_ideal_w():
    options = {"problem": "coin", "alpha": 1, "beta": 1, "r_w": 0.5}
    assert bounds.bound(**options, theorem=3).verdict == "informative"
    with pytest.raises(InputError, match="--r-w"):
        bounds.bound(**options)
    for about_the_lemmas in (bounds.constants, bounds.audit):
        with pytest.raises(InputError, match="--r-w"):
            about_the_lemmas(**options)


DECAYING = {"alpha": 0.1, "beta": 0.4, "alpha_decay": 0.6, "beta_decay": 0.4}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"edition": "printed", **DECAYING}, "no closed form"),
        ({"edition": "printed", "theorem": "recursion"}, "no explicit recursion"),
        ({"edition": "printed", "theorem": 3}, "C_G and C_g"),
        ({"edition": "sharp", "theorem": 3}, "no sharp edition"),
        ({"edition": "sharp", "theorem": "1-displays", **DECAYING}, "no sharp edition"),
        ({"theorem": 1}, "0 < ν < σ ≤ 1"),
        ({"theorem": 2, **DECAYING}, "constant stepsizes"),
        ({"theorem": 2, "blocks": 3}, "constant stepsizes"),
        ({"alpha_decay": 0.4, "beta_decay": 0.6}, "0 < ν < σ ≤ 1"),
        ({"alpha_decay": 1, "beta_decay": 0.6, "alpha": 0.5}, "Raise --alpha to 0.61728395"),
        ({"beta": 0.5}, "|λ_w|·β < 1"),
        ({"alpha": 0.7}, "|λ_θ|·α < 1"),
        ({"theorem": "recursion", "steps": 1e8}, "at most 10,000,000 steps"),
    ],
)
def test_no_number_outside_a_theorem(options, cause):
    found = bounds.bound("coin", **options)
    assert (found.verdict, found.bound) == ("not-applicable", None)
    assert cause in found.reason


def test_no_printed_burn_in_without_a_tracking_error():
    assert "z_0" in bounds.bound(one_state(0.5), edition="printed").reason
    assert "T" in bounds.constants(one_state(0.5), edition="printed").unavailable
    assert bounds.constants(one_state(0.5))["T"] == 0


@pytest.mark.parametrize("stepsizes", [DECAYING, HARMONIC])
def test_an_order_is_never_given_a_constant(stepsizes):
    found = bounds.bound("coin", **stepsizes, theorem="1-displays", edition="printed")
    assert (found.verdict, found.bound) == ("not-applicable", None)
    assert "O(" in found.reason
    assert "variance" in found.terms
    assert "tracking" not in found.terms
    assert found.curve([1000]) == [None]


def test_a_printed_bound_is_marked():
    printed, default = bounds.bound("coin", **CONSTANT, edition="printed"), bounds.bound("coin", **CONSTANT)
    assert (printed.guaranteed, default.guaranteed, default.edition) == (False, True, "corrected")
    assert "no guarantee" in printed.reason
    assert "no guarantee" not in default.reason


def test_a_recursion_at_its_cap_is_vacuous():
    found = bounds.bound("two-state", theorem="recursion")
    assert found.bound == pytest.approx(found.trivial)
    assert found.verdict == "vacuous"
    assert found.informative_from.theorem == "2"
