"""Elasticities against differences of `evaluate` and against sympy, and exponents derived on paper."""

import math
from functools import cache

import pytest

import bounds
from bounds.core import iteration
from bounds.tdc.theorem2 import C5
from tests.command import answer

INPUTS = {"gamma": 0.9, "r_max": 1, "rho_max": 2, "lambda_cm": 0.05, "R_theta": 10, "R_w": 50, "m": 2}
INPUTS |= {"rho": 0.95, "alpha": 1e-3, "beta": 1e-2, "lambda_theta": -0.01, "t": 10**6}
DECAYING = INPUTS | {"sigma": 0.6, "nu": 0.4, "t": 10**15}
GREEDY = {"gamma": 0.9, "r_max": 1, "n_A": 2, "sigma": 1, "lambda": 0.5, "m": 1, "rho": 0.3, "R_theta": 3}
GREEDY |= {"R_w": 12, "alpha": 1e-4, "beta": 1e-2, "T": 10**5}
TD = {
    "gamma": 0.9,
    "r_max": 1,
    "lambda": 0.1,
    "m": 1,
    "rho": 0.9,
    "R_theta": 5,
    "alpha": 0.01,
    "steps": 10**4,
}
EASY = {"gamma": 0.1, "r_max": 2, "rho_max": 1.1, "lambda_cm": 0.9, "lambda_theta": -1.6, "m": 1, "rho": 0.03}
EASY |= {"R_theta": 1.5, "R_w": 2.4, "alpha": 2e-4, "beta": 2e-3, "t": 4000, "norm_e0": 1, "norm_z0": 1}


@cache
def sensitivity(name, **inputs):
    return bounds.sensitivity(name, inputs)


@pytest.mark.parametrize(
    ("name", "inputs"), [("2", INPUTS), ("1", DECAYING), ("1", GREEDY), ("3b", TD), ("recursion", EASY)]
)
def test_elasticities_match_finite_differences(name, inputs, monkeypatch):
    monkeypatch.setattr(iteration, "CHUNK", 1024)  # a short run, in several chunks
    found = sensitivity(name, **inputs)
    sizes = {node.name: node.value for node in bounds.explain(name, set=inputs).entries[0].tree}
    assert set(found.elasticities) >= set(inputs)
    assert len(found.constants) >= 2
    for each, elasticity in found.elasticities.items():
        if (size := sizes.get(each)) is None or (isinstance(size, int) and size < 1000):
            continue
        step = math.ceil(size / 4000) * 4 if isinstance(size, int) else size * 1e-5
        low, high = bounds.evaluate(name, inputs | {each: [size - step, size + step]}).value
        if not math.isnan(high):  # a worst case cannot be exceeded
            slope = math.log(high / low) / math.log((size + step) / (size - step))
            assert elasticity == pytest.approx(slope, rel=1e-3, abs=1e-6), each


def test_elasticities_match_symbolic_derivatives():
    found = bounds.sensitivity("C5", problem="two-state")
    expression, values = bounds.expand(C5), bounds.Study("two-state").values()
    for symbol in expression.free_symbols:
        expected = float(values[expression.diff(symbol) * symbol / C5])
        assert found.elasticities[symbol.name] == pytest.approx(expected, rel=1e-7, abs=1e-12)


def test_the_mixing_time_is_ranked_too():
    # With m = ρ·e, κ = 2/ln(1/ρ); and d ln ρ / d ln t = (1 − ρ)/ρ for t = 1/(1 − ρ).
    found = bounds.sensitivity("kappa", {"m": 0.95 * math.e, "mixing_time": 20})
    assert found.elasticities["mixing_time"] == pytest.approx((1 / math.log(1 / 0.95) - 1 / 2) / 19)
    stairs = sensitivity("3b", **TD)
    assert (stairs.elasticities["mixing_time"], stairs.smoothed["mixing_time"]) == (
        0,
        pytest.approx(1, abs=0.1),
    )


@pytest.mark.parametrize(
    ("name", "inputs", "x", "end", "exponent", "logarithm"),
    [
        # K ~ ρ_max²/λ, so K_r1 = ‖A‖K/λ ~ ρ_max³/λ², and C5 ~ q²·K_r1²/λ.
        ("C5", INPUTS, "lambda_cm", "to_zero", -5, 0),
        ("C5", INPUTS, "rho_max", "to_infinity", 6, 0),
        ("C5", INPUTS, "beta", "to_zero", -2, 0),
        ("C5", INPUTS, "lambda_cm", "to_infinity", None, None),
        # κ ~ ln m / (1 − ρ).
        ("C5", INPUTS, "mixing_time", "to_infinity", 1, 0),
        ("C5", INPUTS, "m", "to_infinity", 0, 1),
        # The tracking term is √(C3·β·ln(1/β)), with C3 ~ C5/λ_θ².
        ("2", INPUTS, "beta", "to_zero", -0.5, 0.5),
        ("2", INPUTS, "lambda_theta", "to_zero", -1, 0),
        ("2", INPUTS, "alpha", "to_infinity", None, None),
        ("2", INPUTS, "norm_e0", "to_infinity", None, None),
        # The rates: log t/t^ν + t^(−2(σ−ν)), which is log t/t^(2/3) at its best.
        ("1", DECAYING | {"sigma": 0.9}, "t", "to_infinity", -0.4, 1),
        ("1", DECAYING | {"sigma": 1, "alpha": 200}, "t", "to_infinity", -0.4, 1),
        ("1", DECAYING | {"sigma": 0.5}, "t", "to_infinity", -0.2, 0),
        # G²·τ/((1 − γ)·ω), and (log T)²/T with the stepsizes 1/t.
        ("3b", TD, "effective_horizon", "to_infinity", 1, 0),
        ("3c", {key: TD[key] for key in TD if key != "alpha"}, "steps", "to_infinity", -1, 2),
        # Φ ~ σ and H ~ σ², so K ~ σ².
        ("K", GREEDY, "sigma", "to_infinity", 2, 0),
        ("D3", DECAYING, "beta", "to_infinity", math.inf, 0),
    ],
)
def test_exponents_match_those_derived_on_paper(name, inputs, x, end, exponent, logarithm):
    found = sensitivity(name, **inputs)
    assert (found.exponents[x][end], found.logarithms[x][end]) == (exponent, logarithm)


def test_the_command_ranks_and_says_why_it_cannot():
    found = answer("sensitivity theorem2 --problem two-state")
    sizes = list(map(abs, found["elasticities"].values()))
    assert sizes == sorted(sizes, reverse=True)
    assert found["exponents"]["R_w"] == {"to_zero": None, "to_infinity": 2}
    failed = answer("sensitivity theorem2 --problem two-state --alpha 1e3")
    assert (failed["elasticities"], "|λ_θ|·α < 1" in failed["reason"]) == ({}, True)
