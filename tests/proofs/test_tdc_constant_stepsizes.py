"""Theorems 2 and 3, against the inequalities that they sum."""

from math import log, sqrt

import numpy as np
import pytest

from bounds import Study
from bounds.tdc import theorem3
from bounds.tdc.constants import K_f2
from bounds.tdc.symbols import R_w, w_bar
from bounds.tdc.theorem2 import C2, C5, C6, T, floor_refined, theorem_2
from bounds.tdc.theorem3 import theorem_3
from tests.proofs.tdc_steps import BASE, NO_DRIFT, NO_SIZES, NO_SLOPES, NO_VARIANCE, random_numbers
from tests.proofs.unrolling import assert_above, assert_just_above, fixed_point, terms_of, unroll
from tests.support import random_problem


def ell(y):
    return max(y, y * log(1 / y))


def highest(n, rate, stepsize, size, move, variance, steps=15000):
    """The most that the bias and the variance ever add, from any start state."""
    bias = n.traced(size, np.full(steps, move), n.tau(stepsize))
    return unroll(rate * stepsize, 2 * stepsize * bias + variance).max()


@pytest.mark.parametrize("seed", range(40))
def test_theorem_2_lies_above_the_recursion(seed):
    n = random_numbers(seed)
    X, Y = n.best_recursion(3000)
    for t in (0, 1, 2, 5, 20, 100, 500, 3000):
        values = n.but(t=t).values()
        assert_above(theorem_2.value("error", values), X[t])
        assert_above(theorem_2.value("tracking", values), Y[t])
    assert_above(values[floor_refined], X[-1])


# ℓ(y) = y and κ = τ at y = 1/e. The first steps matter only where the chain mixes faster than they contract.
@pytest.mark.parametrize(
    ("stepsize", "rate", "muted"),
    [
        (0.36, 0.002, NO_SLOPES | NO_VARIANCE | NO_DRIFT),
        (0.36, 0.002, NO_SIZES | NO_VARIANCE | NO_DRIFT),
        (0.36, 0.002, NO_SIZES | NO_SLOPES | NO_DRIFT),
        (0.36, 0.002, NO_SIZES | NO_SLOPES | NO_VARIANCE),
        (1e-4, 1, NO_SLOPES | NO_VARIANCE | NO_DRIFT),
    ],
    ids=["mixing", "bias", "variance", "variance of the drift", "first steps"],
)
def test_the_floors_summand_by_summand(stepsize, rate, muted):
    n = BASE.but(alpha=2 * stepsize, beta=stepsize, theta_bar=rate, w_bar=rate, m=1, rho=0.98, **muted)
    variance = 3 * stepsize**2 * n.V_z + 3 * (n.alpha * n.K_r1) ** 2
    fast = highest(n, rate, stepsize, n.Z_z, n.fast_moves(n.alpha, stepsize), variance)
    slow = highest(n, rate, stepsize, n.Z_theta, n.slow_moves(stepsize), 2 * stepsize**2 * n.V_theta)
    floors = {"C5": n.values()[C5], "C2": n.but(alpha=stepsize).values()[C2]}
    assert_just_above(floors, {"C5": fast / ell(stepsize), "C2": slow / ell(stepsize)}, slack=1.15)


@pytest.mark.parametrize("seed", range(8))
def test_the_corrected_c5_needs_no_maximum(seed):
    """It is the general formula with Λ/|λ_w| as the maximum, and the paper's doubled bound on ζ_f2."""
    values = Study(random_problem(seed)).values("corrected")
    spare = 8 * values[R_w] * values[K_f2] / values[w_bar]
    assert abs(values[C5] - values[C5.formula("sharp")] - spare) < 1e-30 * spare


@pytest.mark.parametrize("edition", ["corrected", "sharp"])
@pytest.mark.parametrize("norm_z0", [0, 0.1, 3])
def test_theorem_2_term_by_term(edition, norm_z0):
    n = BASE.but(norm_z0=norm_z0, C5=2.1, C2=1.7, t=300)
    values, i = n.values(edition), np.arange(n.t)
    slow, fast, floor = n.theta_bar * n.alpha, n.w_bar * n.beta, n.C5 * ell(n.beta)
    start = unroll(np.full(n.t, fast), 0, norm_z0**2)
    drift = 2 * n.alpha * n.K_r1 * n.R_z / fast
    expected = {"start": start[-1], "bias and variance": floor, "drift": drift}
    assert terms_of(theorem_2.claim("tracking", values), values) == pytest.approx(expected)

    burn_in, push = np.argmax(start <= floor), 2 * n.alpha * n.N_B * n.R_e
    assert values[T] == burn_in
    expected = {
        "start": unroll(slow, push * n.R_z * (i <= burn_in), n.norm_e0**2)[-1],
        "bias and variance": n.C2 * ell(n.alpha),
        "tracking": push * sqrt(2 * floor + drift) / slow,
    }
    assert terms_of(theorem_2.claim("error", values), values) == pytest.approx(expected)
    assert float(values[C6]) == pytest.approx(drift * n.beta / n.alpha)


def test_the_refined_floor_is_the_fixed_point():
    n = BASE.but(C5=2.1, C2=1.7)
    Y = fixed_point(lambda y: n.C5 * ell(n.beta) + 2 * n.alpha * n.K_r1 * sqrt(y) / (n.w_bar * n.beta))
    X = fixed_point(lambda x: n.C2 * ell(n.alpha) + 2 * n.N_B * sqrt(x * Y) / n.theta_bar)
    assert float(n.values()[floor_refined]) == pytest.approx(X)


@pytest.mark.parametrize("changes", [{"alpha": 1.25}, {"beta": 0.8}, {"sigma": 0.5}, {"blocks": 2}])
def test_theorem_2_needs_constant_stepsizes_that_contract(changes):
    assert theorem_2.value("error", BASE.but(**changes).values()) is None


def joint_step(n, stepsize):
    """The size of the noise, how far a step moves it, and the variance, in (72)."""
    return 4 * n.K_h * n.R_x, n.L_h * n.K_h * stepsize, (stepsize * n.K_h) ** 2


@pytest.mark.parametrize(
    ("stepsize", "rate", "R_x", "L_h"),
    [(0.36, 0.002, 99, 0), (0.36, 0.002, 0, 9), (0.36, 0.002, 0, 0), (1e-4, 1, 99, 0)],
    ids=["mixing", "bias", "variance", "first steps"],
)
def test_c7_summand_by_summand(stepsize, rate, R_x, L_h):
    n = BASE.but(lambda_x=-rate, K_h=0.7, R_x=R_x, L_h=L_h, m=1, rho=0.98)
    floor = highest(n, rate, stepsize, *joint_step(n, stepsize)) / ell(stepsize)
    assert_just_above({"C7": n.values("corrected")[theorem3.C7]}, {"C7": floor}, slack=1.15)


@pytest.mark.parametrize(("goal", "blocks"), [(9, 0), (5, 0), (4.9, 1), (1.25, 2), (0.2, 5)])
def test_each_block_halves_the_error(goal, blocks):
    n = BASE.but(lambda_x=-0.9, K_h=0.1, R_x=1.5, L_h=0.8, norm_w0=1, goal=goal)
    values = n.values("corrected")
    schedule, error = theorem_3.own_schedule.build(values), n.norm_e0**2 + n.norm_w0**2
    assert len(schedule.lengths) == blocks
    assert sum(schedule.lengths) == values[theorem3.samples]
    for length, alpha, beta in zip(schedule.lengths, schedule.alphas, schedule.betas, strict=True):
        assert beta / alpha == pytest.approx(n.beta / n.alpha)
        assert float(values[theorem3.C7]) * ell(alpha) == pytest.approx(error / 4)
        assert (1 - 0.9 * alpha) ** length <= 1 / 4 < (1 - 0.9 * alpha) ** (length - 1)
        size, move, variance = joint_step(n, alpha)
        bias = n.traced(size, np.full(length, move), n.tau(alpha))
        assert unroll(0.9 * alpha, 2 * alpha * bias + variance, error)[-1] <= error / 2
        error /= 2
    assert float(values[theorem_3.claim("error", values).expression]) == pytest.approx(error)
    assert error <= goal


@pytest.mark.parametrize("seed", range(8))
def test_theorem_3_reads_the_tracking_error_off_the_joint_error(seed):
    study = Study(random_problem(seed))
    model, values = study.model, study.values("corrected")
    to_z = np.hstack([np.linalg.solve(model.C, model.A), np.eye(model.dimension)])
    error, tracking = (values[theorem_3.claim(each, values).expression] for each in ("error", "tracking"))
    assert float(tracking / error) == pytest.approx(np.linalg.norm(to_z, 2) ** 2)


@pytest.mark.parametrize("ratio", [0.1, 1, 4])
def test_the_first_block_contracts_from_the_farthest_start(ratio):
    values = Study("coin", theorem="3", alpha=0.01, beta=0.01 * ratio).values("corrected")
    farthest = values.given({theorem3.epsilon_0: 4 * values[theorem3.R_x] ** 2, theorem3.n: 1})
    assert 0 < -farthest[theorem3.lambda_x] * farthest[theorem3.alpha_n] <= 1 / 2
