"""Greedy-GQ's bounds, against direct sums and plain loops."""

from math import exp, log, sqrt

import numpy as np
import pytest

from bounds import Study
from bounds.core.assumption import NotApplicableError
from bounds.core.iteration import QUICK_STEPS
from bounds.greedy_gq import averaged, recursion, theorem1
from bounds.greedy_gq.paper import WANG_ZOU
from bounds.greedy_gq.symbols import R_w
from bounds.greedy_gq.theorem1 import theorem_1
from tests.proofs.unrolling import Numbers, assert_above, fixed_point, terms_of
from tests.support import random_problem


class GreedyGQNumbers(Numbers):
    sheet = WANG_ZOU.sheet

    def values(self, edition="sharp"):
        return Numbers.values(self.but(**{"lambda": LAMBDA}), edition)

    def stepsizes(self):
        t = np.arange(self.T + 1)
        return self.alpha / (1 + t) ** self.alpha_decay, self.beta / (1 + t) ** self.beta_decay

    def moves(self, alphas, betas):
        """How far each step moves z, and how far it moves the fast noise."""
        z_moves = self.U * betas + self.L_omega * self.G * alphas
        return z_moves, (self.k_f2_prime + self.k_g) * z_moves + self.k_f2 * self.G * alphas

    def printed_forcing(self):
        """What (92) and (94) to (98) add at each of the steps 0 to T."""
        alphas, betas = self.stepsizes()
        lag, R = self.tau(betas[-1]), self.R_theta
        early = 4 * R * self.c_f2 * betas[-1] + (self.a_f2 + self.a_g2) * lag
        late = (4 * R * self.c_f2 + self.b_g2) * betas[-1]
        late += (self.b_f2 + self.b_g2_prime) * lag * np.roll(betas, lag)
        variance = self.c_f2**2 + self.c_g2**2 + 2 * self.L_omega**2 * (self.c_f1**2 + self.c_g1**2)
        bias = np.where(np.arange(self.T + 1) <= lag, early, late)
        return 2 * betas * bias + 4 * self.L_omega * R * self.G * alphas + 3 * variance * betas**2

    def pointwise(self, edition):
        alphas, betas = self.stepsizes()
        y, lag = self.norm_z0**2, self.tau(betas[-1])
        z_moves, noise_moves = self.moves(alphas, betas)
        forcing = self.printed_forcing()
        for t in range(self.T):
            if edition == "printed":
                y = exp(-2 * LAMBDA * betas[t]) * y + forcing[t]
                continue
            j = min(t, lag)
            bias = 2 * self.B_z * self.m * self.rho**j + j * noise_moves[t - j]
            drift = 2 * self.L_omega * self.G * alphas[t] * (sqrt(y) if edition == "sharp" else self.Z)
            kept = max(0, 1 - 2 * LAMBDA * betas[t]) * y
            y = min(self.Z**2, kept + 2 * betas[t] * bias + drift + z_moves[t] ** 2)
        return y


LAMBDA = 0.4
BASE = (
    GreedyGQNumbers(alpha=0.01, beta=0.03, alpha_decay=0, beta_decay=0, T=300, m=1.5, rho=0.5, gamma=0.9)
    .but(J0=0.8, norm_z0=1.1, R_theta=1.2, R_w=9, Delta=1, Z=3.1, G=0.7, U=1.3, L_omega=0.9, Phi=1.4, K=2.3)
    .but(B_z=0.53, k_f2=0.11, k_f2_prime=0.13, k_g=0.17, k_zeta=0.61, c_zeta=0.43)
    .but(c_f1=0.19, c_g1=0.23, c_f2=0.29, c_g2=0.31)
    .but(a_f2=0.03, a_g2=0.05, b_f2=0.37, b_g2=0.41, b_g2_prime=0.47)
)
CONSTANT = [{}, {"m": 0.005}, {"alpha": 0.3}, {"alpha": 1.5, "beta": 2}, {"gamma": 0, "norm_z0": 0, "J0": 0}]
DECAYING = [
    {"alpha": 1, "beta": 1, "alpha_decay": 2 / 3, "beta_decay": 1 / 3},
    {"alpha": 0.5, "beta": 3, "alpha_decay": 1, "beta_decay": 0.5},
]
HORIZONS = (0, 1, 2, 6, 7, 8, 300)


def terms(quantity, values):
    return terms_of(theorem_1.claim(quantity, values), values)


def assert_solves_the_descent(values, n, descent, Y):
    """The terms are those of X = Q + 2γΦ√(XY), at the limit of the paper's repeated substitution."""
    Q = sum(descent.values())
    X = fixed_point(lambda x: Q + 2 * n.gamma * n.Phi * sqrt(x * Y))
    assert terms("error", values) == pytest.approx(descent | {"tracking": X - Q}, rel=1e-9)
    assert [float(values[averaged.X]), float(values[averaged.Y])] == pytest.approx([X, Y], rel=1e-9)


@pytest.mark.parametrize("edition", ["corrected", "sharp"])
@pytest.mark.parametrize("changes", CONSTANT + DECAYING)
def test_the_averages_are_direct_sums(edition, changes):
    for T in HORIZONS:
        n = BASE.but(T=T, **changes)
        (alphas, betas), values = n.stepsizes(), n.values(edition)
        weights = alphas / alphas.sum()
        z_moves, noise_moves = n.moves(alphas, betas)

        def bias(size, moves, lag, n=n, weights=weights):
            return 2 * size * n.m * n.rho**lag + lag * weights @ moves + (2 * lag + 1) * size * weights[0]

        tracking = {
            "start": weights[0] * n.norm_z0**2 / (2 * n.beta * LAMBDA),
            "variance": weights @ (z_moves**2 / (2 * betas * LAMBDA)),
            "bias": bias(n.B_z, noise_moves, n.tau(betas[-1])) / LAMBDA,
        }
        still, speeds = sum(tracking.values()), n.L_omega * n.G * alphas / (betas * LAMBDA)
        Y = still + n.Z * weights @ speeds
        if edition == "sharp":
            mean_square = weights @ speeds**2
            Y = min(Y, fixed_point(lambda y, still=still, p=mean_square: still + sqrt(p * y)))
        assert terms("tracking", values) == pytest.approx(tracking | {"drift": Y - still}, rel=1e-9)
        descent = {
            "start": 2 * n.J0 / alphas.sum(),
            "bias": 2 * bias(n.k_zeta / 2, n.c_zeta * n.G * alphas, n.tau(alphas[-1])),
            "variance": n.K * n.G**2 * weights @ alphas,
        }
        assert_solves_the_descent(values, n, descent, Y)


def test_there_is_no_average_bound_where_the_ratio_rises():
    values = BASE.but(alpha_decay=0.2, beta_decay=0.5).values()
    for constant in (averaged.X, averaged.Y):
        with pytest.raises(NotApplicableError, match="never rises"):
            values[constant]


@pytest.mark.parametrize("changes", CONSTANT)
def test_the_printed_bound_is_the_double_sum(changes):
    for T in HORIZONS:
        n = BASE.but(T=T, **changes)
        values, t = n.values("printed"), np.arange(T + 1)
        decays = np.tril(np.exp(-2 * LAMBDA * n.beta * np.abs(t[:, None] - t)))
        forcing, early = n.printed_forcing(), t <= n.tau(n.beta)
        tracking = {
            "start": n.norm_z0**2 * decays[:, 0].mean(),
            "steps up to the mixing time": (decays @ (forcing * early)).mean(),
            "later steps": (decays @ (forcing * ~early)).mean(),
        }
        assert terms("tracking", values) == pytest.approx(tracking, rel=1e-9)
        lag = n.tau(n.alpha)
        bias = np.mean(n.c_zeta * n.G * n.alpha * lag + n.k_zeta * n.alpha * (t > lag))
        descent = {"start": 2 * n.J0 / (n.alpha * (T + 1)), "bias": 2 * bias, "variance": 2 * n.alpha * n.G}
        assert_solves_the_descent(values, n, descent, sum(tracking.values()))


@pytest.mark.parametrize("edition", ["printed", "corrected", "sharp"])
@pytest.mark.parametrize("changes", [*CONSTANT, *DECAYING, {"alpha_decay": 0.2, "beta_decay": 0.5}])
def test_the_pointwise_recursion_is_a_plain_loop(edition, changes):
    for T in (0, 1, 2, 7, 300):
        n = BASE.but(T=T, **changes)
        expected = {"recursion": n.pointwise(edition)}
        assert terms("pointwise-tracking", n.values(edition)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("edition", ["corrected", "sharp"])
@pytest.mark.parametrize("changes", [{}, {"m": 0.005}, {"alpha": 0.05, "B_z": 0}, {"beta": 1.25, "Z": 9}])
def test_the_summed_pointwise_bound_lies_above_the_loop_and_shares_its_limit(edition, changes):
    n = BASE.but(**changes)
    for T in (7, 8, 20, 100, 400, 3000):
        at_T = n.but(T=T, norm_z0=n.Z)
        summed = sum(float(at_T.values(edition)[term]) for term in recursion.summed.values())
        assert_above(summed, limit := at_T.pointwise(edition))
    assert summed == pytest.approx(limit, rel=1e-9)
    long_run = n.but(T=QUICK_STEPS + 1).values(edition)
    assert terms("pointwise-tracking", long_run) == pytest.approx({"start": 0, "floor": limit}, rel=1e-9)


def test_the_summed_start_decays_no_faster_than_the_slowest_loop():
    """Where the drift is all of the floor, the slope at the fixed point is 1 − βλ."""
    n = BASE.but(alpha=1e-5, beta=1e-3, T=5000, L_omega=180, U=0, B_z=0, k_f2=0, k_f2_prime=0, k_g=0, Z=3.2)
    n = n.but(norm_z0=n.Z)
    start, floor = (float(n.values()[term]) for term in recursion.summed.values())
    assert (n.pointwise("sharp") - floor) / (n.Z**2 - floor) == pytest.approx(start / n.Z**2, rel=0.02)


@pytest.mark.parametrize("changes", CONSTANT)
@pytest.mark.parametrize("T", [7, 8, 300])
def test_the_printed_pointwise_sum_is_its_loop(changes, T):
    n = BASE.but(T=T, **changes)
    summed = sum(float(n.values("printed")[term]) for term in recursion.printed_summed.values())
    assert summed == pytest.approx(n.pointwise("printed"), rel=1e-9)


@pytest.mark.parametrize("steps", [10, 10**9])
@pytest.mark.parametrize("seed", range(3))
def test_the_pointwise_bound_widens_the_ball_to_hold_the_ideal_w(seed, steps):
    study = Study(random_problem(seed, control=True), algorithm="greedy-gq", steps=steps, r_theta=5, r_w=2)
    values, model = study.values("sharp"), study.model
    thetas = np.random.default_rng(seed).standard_normal((200, model.dimension))
    thetas *= 5 * model.scale / np.linalg.norm(thetas, axis=1, keepdims=True)
    widened = theorem_1.claim("pointwise-tracking", values).read_at(values)
    assert np.linalg.norm(model.w_star(thetas), axis=1).max() <= widened[R_w]


@pytest.mark.parametrize("edition", ["printed", "corrected", "sharp"])
@pytest.mark.parametrize(("a", "b"), [(2 / 3, 1 / 3), (3 / 5, 2 / 5), (0.9, 0.4), (0.5, 0.1), (0.5, 0.45)])
def test_the_order_is_that_of_the_bound(edition, a, b):
    def logarithms(T):
        n = BASE.but(T=T, alpha=float(T) ** -a, beta=float(T) ** -b, a=a, b=b)
        return np.array([log(n.values(edition)[each]) for each in (averaged.X, theorem1.order)])

    bound, order = (logarithms(10**200) - logarithms(10**100)) / log(1e100)
    assert bound == pytest.approx(order, abs=0.004)
