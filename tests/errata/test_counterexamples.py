"""Each counterexample breaks the printed claim, spares the corrected one, and has the expected figures."""

from decimal import Decimal
from functools import cache

import numpy as np
import pytest

from bounds import errata
from bounds.core.erratum import Discrepancy, Relation, steady_text

# For each comparison: true, printed and corrected, from a separate implementation, to the digits it gave.
# None is a figure that it did not give. Those marked "by hand" were derived as the comment says.
EXPECTED = {
    "missing-radius": [("25.00", "2.250", "225.0"), ("1.216e11", "1.074e11", "6.68e12")],
    "inverted-burn-in": [("2.250", "6.5e-4", "4.000"), ("1.000", "-1.50", None)],
    "joint-contraction": [("0.245", "0.000", None)],
    "joint-matrix": [(None, None, None), ("-0.0020", "0.99", None)],
    # By hand: 4·R_θ·K_f1 = 4·(2.5·1.5), and 2·R_w·K_f2 = 2.5·2.
    "stationary-start": [("1.000", "0.0122", "15.00"), ("0.500", "0.0234", "5.000")],
    "discount-exponent": [("2.8e-4", "9e-152", "5.5e-4")],
    "variance-factor": [("3.2e-4", "6.6e-5", "6.6e-4")],
    "dropped-early-term": [("0.317", "0.0058", None), ("1.50e-5", "1.05e-5", None)],
    "drift-constant": [("24.9", "1.500", "229.125")],  # by hand: 1.5·(101.5·1.5 + 0.5)
    "harmonic-sum": [("648", "6.9", "690.9")],  # by hand: 100·ln 1001
    "mixing-offset": [("619.35", "218", "687.3")],  # by hand: ln(500/0.99) and ln 1000, over ln(1/0.99)
    "number-of-rounds": [("7.000", "1.000", "7.000")],  # by hand: 2^−7 < 0.01 < 2^−6
    "ideal-w-outside": [("0.98", "4.000e-4", "36.00")],  # by hand: w*(−4) = 3
    "missing-gradient-term": [("1.810", "0.902", "1.902")],
    "smoothness": [("6.5522", "3.4438", "7.2474"), ("2.3762", "0.2214", "2.4218")],
    "noise-constants": [("1.9602", "0.083", "16.57"), ("1.9602", "0.083", "16.49")],
    "gradient-bound": [("6.5522", "3.42", "7.227")],  # by hand: 2·1.9018·1.9
    "tracking-radius": [("3.000", "2.000", "3.000")],
    "projected-theta": [("324.0", "0.002", None)],
    "dropped-first-noise": [("2.000", "0.000", "200.0")],  # by hand: k_ζ = 2·10·(5 + 5)
    "early-mixing": [("1.000", "8.5e-5", "180.0")],  # by hand: 2·Z·c_f2 = 2·9·10
    "missing-mixing-term": [("0.500", "0.0064", "36.0")],  # by hand: b_g2 = 4·3²
    "extra-stepsize": [("4.95e-6", "1.60e-6", None)],
    "descent-variance": [("1.00", "0.300", "9.000"), ("2.0", "0.600", None)],
}


@cache
def reports():
    return {report.key: report for report in errata().errata}


def comparisons(key):
    return [each for example in reports()[key].counterexamples for each in example.comparisons]


def test_every_unsafe_erratum_has_a_counterexample_and_every_example_says_what_it_shows():
    unsafe = {key for key, report in reports().items() if report.status == "unsafe"}
    assert unsafe <= {key for key in reports() if comparisons(key)} == set(EXPECTED)
    assert {key for key, report in reports().items() if report.shows} == set(EXPECTED)


@pytest.mark.parametrize("key", EXPECTED)
def test_it_breaks_the_printed_claim_and_not_the_corrected_one(key):
    for each in comparisons(key):
        excess = each.true - each.printed
        assert (abs(excess) if each.relation == "=" else excess) > 0.1 * abs(each.true)
        assert each.printed_holds is False
        if each.corrected is None:
            assert each.corrected_holds is None
        else:
            excess = each.true - each.corrected
            assert (abs(excess) if each.relation == "=" else excess) <= 1e-12 * abs(each.true)
            assert each.corrected_holds is True


@pytest.mark.parametrize("key", EXPECTED)
def test_its_figures(key):
    for each, figures in zip(comparisons(key), EXPECTED[key], strict=True):
        for found, given in zip((each.true, each.printed, each.corrected), figures, strict=True):
            if given is not None:
                last_digit = 10.0 ** Decimal(given).as_tuple().exponent
                assert abs(found - float(given)) <= last_digit / 2


@pytest.mark.parametrize("key", EXPECTED)
def test_rounding_errors_cannot_change_a_digit_shown(key):
    for each in comparisons(key):
        for value in filter(None, (each.true, each.printed, each.corrected)):
            error = 1e-7 if value is each.true else 1e-11  # a true value may come from many steps
            assert steady_text(value * (1 - error)) == steady_text(value * (1 + error))
            assert not 1e-20 < abs(value) < 1e-10  # where a true zero would land


@pytest.mark.parametrize(
    ("key", "figures"),
    [
        ("inverted-burn-in", ["-5.1", "e8 as printed"]),
        ("joint-contraction", ["4.675 < β/α < 17.32"]),  # the roots 11 ± √40 of ξ² − 22ξ + 81
        ("mixing-offset", ["does hold, since τ_β = 619."]),  # 0.5·0.99^619 ≤ 0.001 < 0.5·0.99^618
        ("number-of-rounds", ["the exponent 0.5."]),
        ("tracking-radius", ["of the run is 1."]),
        ("projected-theta", ["0.002"]),
        ("dropped-first-noise", ["5.4e-5"]),
        ("early-mixing", ["9.09e-5"]),  # 2·9·10·β + 27·(10·19 + 18·5 + 10·5)·β is 9.09e-5
    ],
)
def test_the_figures_in_remarks(key, figures):
    remark = reports()[key].counterexamples[0].remark
    assert all(each in remark for each in figures), remark


def test_exact_expectations_agree_with_closed_forms():
    # θ ← (1 − α)θ ± 10α, and ∇J = 2θ.
    alpha, t = 0.01, np.arange(10_001)
    variance = 100 * alpha / (2 - alpha) * (1 - (1 - alpha) ** (2 * t))
    assert comparisons("descent-variance")[1].true == pytest.approx(4 * variance.mean(), rel=1e-10)

    # z shrinks by 1 − β in the state with φ = 1, and C − φ² is ∓1/2.
    step = np.diag([(1 - 1e-7) ** 2, 1]) @ [[0.995, 0.005], [0.005, 0.995]]
    mean = [0.5, 0.5] @ np.linalg.matrix_power(step, 1605) @ [-0.5, 0.5]
    assert comparisons("extra-stepsize")[0].true == pytest.approx(mean, rel=1e-7)


@pytest.mark.parametrize(
    ("relation", "verdicts"),
    [("≤", [True, True, False]), ("<", [True, False, False]), ("=", [False, True, False])],
)
def test_verdicts_follow_the_relation(relation, verdicts):
    found = [Discrepancy("x", true, 0.3, relation=Relation(relation)) for true in (0.2, 0.1 + 0.2, 0.300001)]
    assert [each.printed_holds for each in found] == verdicts
