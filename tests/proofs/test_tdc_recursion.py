"""The library's recursion is the one-step inequalities, and its constants hold only where they are proved."""

import numpy as np
import pytest

from bounds.core.assumption import NotApplicableError
from bounds.core.iteration import CHUNK
from bounds.tdc.constants import Lambda, kappa
from bounds.tdc.recursion import recursion
from tests.proofs.tdc_steps import BASE


def assert_follows(numbers, alphas, betas, marks):
    X, Y = numbers.recursion(alphas, betas)
    values = numbers.values()
    for t in marks:
        at_t = values.given({numbers.sheet["t"]: t})
        assert float(recursion.value("error", at_t)) == pytest.approx(X[t], rel=1e-9)
        assert float(recursion.value("tracking", at_t)) == pytest.approx(Y[t], rel=1e-9)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"alpha": 0.5, "beta": 0.4, "sigma": 0.7, "nu": 0.4},
        {"alpha": 5, "beta": 3, "sigma": 1, "nu": 0.6},
        {"sigma": 0.2, "nu": 0.5},
        {"alpha": 0.05, "m": 0.04},
        {"norm_z0": 0, "norm_e0": 0},
        {"N_B": 30, "K_r1": 90},
        {"m": 20, "rho": 0.9},
    ],
    ids=["constant", "decay", "overshoot", "rising ratio", "no lag", "exact start", "capped", "slow mixing"],
)
def test_the_recursion_is_a_plain_loop(changes):
    numbers = BASE.but(**changes)
    assert_follows(numbers, *numbers.stepsizes(600), marks=(0, 1, 2, 3, 10, 100, 600))


def test_it_looks_back_across_blocks():
    halvings = np.repeat([1, 1 / 2, 1 / 4], [100, 200, 400])
    marks = (100, 101, 105, 300, 305, 700)
    assert_follows(BASE.but(blocks=3, t=700), BASE.alpha * halvings, BASE.beta * halvings, marks)


def test_it_looks_back_across_its_own_chunks():
    numbers = BASE.but(alpha=0.5, beta=0.4, sigma=0.5, nu=0.3, rho=0.1)
    assert_follows(numbers, *numbers.stepsizes(CHUNK + 9), marks=(CHUNK, CHUNK + 1, CHUNK + 9))


@pytest.mark.parametrize("m", [0.01, 0.5, 1, 40])
@pytest.mark.parametrize("rho", [1e-6, 0.5, 0.99])
def test_kappa_bounds_the_mixing_time(m, rho):
    numbers = BASE.but(m=m, rho=rho)
    for level in (1e-9, 1e-3, 0.3, 0.37, 1, 5):
        assert numbers.tau(level) <= numbers.values()[kappa] * max(1, np.log(1 / level))


def test_lambda_is_the_move_of_a_step_per_unit_of_beta():
    numbers = BASE.but(alpha=0.09)
    assert float(numbers.values()[Lambda]) == pytest.approx(numbers.fast_moves(0.09, 0.03) / 0.03)
    with pytest.raises(NotApplicableError, match="never rises"):
        numbers.but(sigma=0.2, nu=0.5).values()[Lambda]
