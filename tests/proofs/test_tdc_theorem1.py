"""Theorem 1's closed forms and displays, against the inequalities that they sum."""

import numpy as np
import pytest

from bounds.tdc.displays import Gamma_closed, Gamma_iterated, X_late, Y_late, theorem_1_displays
from bounds.tdc.theorem1 import Q, S_z, Y_bar, theorem_1
from tests.proofs.tdc_steps import BASE, NO_DRIFT, NO_SIZES, NO_SLOPES, NO_VARIANCE, random_decay
from tests.proofs.unrolling import assert_above, assert_just_above, terms_of, unroll

HORIZONS = (0, 1, 2, 3, 5, 17, 100, 1500)
SUMMANDS = [NO_SLOPES | NO_DRIFT, NO_SIZES | NO_VARIANCE, {}]

# With so slow a decay, next to nothing is lost by freezing the stepsizes at a restart.
NEARLY_CONSTANT = BASE.but(alpha=0.016, beta=0.008, sigma=0.012, nu=0.01, t=4001, rho=0.97)
HARMONIC = BASE.but(alpha=1.25, beta=0.7, sigma=1, nu=0.5, t=8001, rho=0.97, R_z=1.5, norm_z0=1)


def terms(theorem, quantity, numbers, edition):
    values = numbers.values(edition)
    return terms_of(theorem.claim(quantity, values), values)


def slow_linear(n, restart, tracking):
    """The paths of each term from a restart, once Young's inequality has taken half the contraction."""
    alphas, _ = n.stepsizes(n.t + 1)
    bias = n.traced(n.Z_theta, n.slow_moves(alphas), n.tau(alphas[-1]))[restart:-1]
    a = alphas[restart:-1]
    rates = n.theta_bar * a / 2
    return {
        "start": unroll(rates, 0, n.R_e**2),
        "tracking": unroll(rates, 2 * a * n.N_B**2 * tracking / n.theta_bar),
        "bias": unroll(rates, 2 * a * bias),
        "variance": unroll(rates, 2 * a**2 * n.V_theta),
    }


def tracking_term(n, X, Y):
    """Γ at step t + 1, summed directly from bounds on the steps 0 to t."""
    alphas, _ = n.stepsizes(n.t + 1)
    factors = np.arange(n.t + 1) / np.arange(1, n.t + 2) if n.sigma == 1 else 1 - n.theta_bar * alphas
    later = np.append(np.cumprod(factors[:0:-1])[::-1], 1)
    return 2 * n.N_B * np.sum(alphas * np.sqrt(X[: n.t + 1] * Y[: n.t + 1]) * later)


def dyadic_tracking(n):
    """For each step from 1 to t, the closed form of the least horizon ⌊t/2^k⌋ that reaches it."""
    Y = np.empty(n.t + 1)
    for k in range(n.t.bit_length()):
        Y[: (n.t >> k) + 1] = min(n.R_z**2, n.but(t=n.t >> k).values()[Y_bar])
    return Y[1:]


@pytest.mark.parametrize("sigma_is_one", [False, True])
@pytest.mark.parametrize("seed", range(16))
def test_every_summary_lies_above_the_recursion(seed, sigma_is_one):
    for t in HORIZONS:
        n = random_decay(seed, sigma_is_one).but(t=t)
        (X, Y), values = n.best_recursion(t), n.values("corrected")
        for theorem in (theorem_1, theorem_1_displays):
            for quantity, path in (("error", X), ("tracking", Y)):
                if (bound := theorem.value(quantity, values)) is None:
                    assert t < HORIZONS[-1]
                else:
                    assert_above(bound, path[t], (theorem.name, quantity, t))
        assert_above(values[Y_bar], Y[t // 2 : t + 1].max())
        assert_above(values[Y_late], Y[t // 4 : t + 1].max())
        if not sigma_is_one:
            assert_above(values[X_late], X[t // 2 : t + 1].max())
        if t:
            assert_above(values[Gamma_closed], tracking_term(n, X, Y))


@pytest.mark.parametrize("muted", SUMMANDS)
def test_the_tracking_closed_form_term_by_term(muted):
    n = NEARLY_CONSTANT.but(**muted)
    alphas, betas = n.stepsizes(n.t + 1)
    quarter, half = n.t // 4, n.t // 2
    bias = n.traced(n.Z_z, n.fast_moves(alphas, betas), n.tau(betas[-1]))[quarter:-1]
    a, b = alphas[quarter:-1], betas[quarter:-1]
    rates = n.w_bar * b / 2
    paths = {
        "start": unroll(rates, 0, n.R_z**2),
        "drift": unroll(rates, 2 * (a * n.K_r1) ** 2 / (n.w_bar * b)),
        "bias": unroll(rates, 2 * b * bias),
        "variance": unroll(rates, 3 * b**2 * n.V_z + 3 * (a * n.K_r1) ** 2),
    }
    worst = {name: path[half - quarter :].max() for name, path in paths.items()}
    assert_just_above(terms(theorem_1, "tracking", n, "sharp"), worst, slack=1.1)


@pytest.mark.parametrize("muted", SUMMANDS)
def test_the_closed_form_below_sigma_one_term_by_term(muted):
    n = NEARLY_CONSTANT.but(alpha=0.008, **muted)
    paths = slow_linear(n, n.t // 2, float(n.values()[Y_bar]))
    last = {name: path[-1] for name, path in paths.items()}
    assert_just_above(terms(theorem_1, "error", n, "sharp"), last, slack=1.1)


@pytest.mark.parametrize(
    "changes",
    [{"alpha": 30, "beta": 0.5}, {"alpha": 0.5, "m": 1e9, "rho": 0.9}],
    ids=["overshoot", "not mixed"],
)
def test_the_closed_form_below_sigma_one_waits_for_its_restart(changes):
    assert theorem_1.value("error", BASE.but(sigma=0.5, nu=0.3, t=400, **changes).values()) is None


@pytest.mark.parametrize(
    "muted",
    [
        NO_SLOPES | NO_SIZES | NO_VARIANCE,
        NO_SLOPES | NO_SIZES | {"R_e": 0},
        NO_SIZES | NO_VARIANCE | {"R_e": 0},
        NO_SLOPES | NO_VARIANCE | {"R_e": 0},
        NO_SLOPES | NO_VARIANCE | {"R_e": 0, "alpha": 2000},
    ],
    ids=["start", "variance", "bias", "early bias", "mixing"],
)
def test_q_summand_by_summand(muted):
    n = HARMONIC.but(**muted)
    alphas, _ = n.stepsizes(n.t + 1)
    lag = n.tau(alphas[-1])
    late = 2 * n.Z_theta * n.m * n.rho**lag + lag * n.slow_moves(np.roll(alphas, lag))
    bias = np.where(np.arange(n.t + 1) < lag, n.Z_theta, late)
    total = n.R_e**2 + 2 * n.alpha * np.sum((bias + alphas * n.V_theta)[1:-1])
    assert_just_above({"Q": float(n.values()[Q])}, {"Q": total}, slack=1.2)


@pytest.mark.parametrize("t", [1, 2, 1023, 1024, 8001])
def test_the_tracking_term_at_sigma_one(t):
    n = HARMONIC.but(t=t, rho=0.5)
    values, i, Y = n.values(), np.arange(1, t + 1), dyadic_tracking(n)
    pushes = n.alpha * n.N_B * np.sqrt(Y / i)
    assert_just_above({"S": float(values[S_z])}, {"S": pushes.sum()}, slack=2.01 if t < 3 else 1.15)
    root = float(values[Q] ** 0.5 + values[S_z])
    assert float(theorem_1.value("error", values)) == pytest.approx(root**2 / t)
    direct = tracking_term(n, np.append(n.norm_e0**2, root**2 / i), np.append(n.norm_z0**2, Y))
    assert_just_above({"Γ": float(values[Gamma_closed])}, {"Γ": direct}, slack=2.01 if t < 3 else 1.15)


def test_sigma_one_needs_a_large_first_stepsize():
    assert theorem_1.value("error", HARMONIC.but(alpha=1.2).values()) is None
    assert theorem_1_displays.value("error", HARMONIC.but(alpha=1.2).values("corrected")) is None


@pytest.mark.parametrize(
    "changes",
    [{"alpha": 0.01, "beta": 0.03}, {"alpha": 0.002, "beta": 0.03, "N_B": 0.05}],
    ids=["late steps", "early steps"],
)
def test_the_closed_tracking_term_below_sigma_one(changes):
    n = NEARLY_CONSTANT.but(**changes)
    values, quarter, half = n.values(), n.t // 4, n.t // 2
    second_half, second_quarter = float(values[Y_bar]), float(n.but(t=half).values()[Y_bar])
    assert float(values[Y_late]) == pytest.approx(max(second_half, second_quarter))
    paths = slow_linear(n, quarter, max(second_half, second_quarter))
    worst = sum(path[half - quarter :].max() for path in paths.values())
    assert_just_above({"X": float(values[X_late])}, {"X": worst}, slack=1.1)
    late = np.arange(n.t + 1) >= half
    X, Y = np.where(late, float(values[X_late]), n.R_e**2), np.where(late, second_half, n.R_z**2)
    assert_just_above({"Γ": float(values[Gamma_closed])}, {"Γ": tracking_term(n, X, Y)}, slack=1.15)


@pytest.mark.parametrize(("alpha", "sigma"), [(0.5, 0.6), (1.25, 1), (4, 1)])
@pytest.mark.parametrize("t", [0, 1, 300])
def test_the_iterated_tracking_term_is_the_direct_sum(alpha, sigma, t):
    n = BASE.but(alpha=alpha, beta=0.4, sigma=sigma, nu=0.4, t=t)
    direct = tracking_term(n, *n.recursion(*n.stepsizes(t + 1)))
    assert float(n.values("corrected")[Gamma_iterated]) == pytest.approx(direct, rel=1e-9)


class Discounts:
    """The weights W_i = exp(−rate·(s_(i+1) + … + s_t)) that displays (18) and (25) sum."""

    def __init__(self, rate, sizes):
        self.sizes, self.whole = sizes, np.exp(-rate * sizes.sum())
        self.W = np.exp(-rate * (sizes.sum() - np.cumsum(sizes)))

    def sum(self, steps=slice(None)):
        return np.sum((self.W * self.sizes)[steps])

    def by_ends(self, falling, first=0, top=None):
        """Σ W_i s_i f_i from step `first`, with √W_i f_i replaced by the sum of its two ends."""
        roots = np.sqrt(self.W)
        total = np.sum(roots * self.sizes) * (roots[first] * (top or falling[0]) + falling[-1])
        assert_above(total, np.sum((self.W * self.sizes)[first:] * falling))
        return total

    def bias_terms(self, n, size, slope):
        lag = n.tau(self.sizes[-1])
        return {
            "early bias": 2 * size * self.sum(slice(lag + 1)),
            "mixing": 4 * size * n.m * n.rho**lag * self.sum(slice(lag + 1, None)),
            "bias": 2 * slope * lag * self.by_ends(self.sizes[1:-lag], lag + 1, top=self.sizes[0]),
        }


# The early end of each sum dominates in the shorter run, and the late end in the longer.
@pytest.mark.parametrize("t", [6000, 60000])
@pytest.mark.parametrize("muted", [NO_DRIFT, NO_VARIANCE])
def test_display_18_term_by_term(t, muted):
    n = BASE.but(alpha=0.06, beta=0.04, sigma=0.9, nu=0.5, t=t + 1, rho=0.995, **muted)
    _, betas = n.stepsizes(t + 1)
    fast, ratios = Discounts(n.w_bar, betas), np.divide(*n.stepsizes(t + 1))
    unrolled = fast.bias_terms(n, n.Z_z, n.fast_moves(1.5, 1)) | {
        "start": fast.whole * n.norm_z0**2,
        "drift": 2 * n.K_r1 * n.R_z * fast.by_ends(ratios),
        "variance": 3 * (n.V_z + (1.5 * n.K_r1) ** 2) * fast.by_ends(betas),
    }
    assert_just_above(terms(theorem_1_displays, "tracking", n, "corrected"), unrolled, slack=1.15)


@pytest.mark.parametrize("t", [6000, 60000])
def test_display_25_term_by_term(t):
    n = BASE.but(alpha=0.065, sigma=0.5, nu=0.3, t=t + 1, rho=0.995)
    alphas, _ = n.stepsizes(t + 1)
    slow = Discounts(n.theta_bar, alphas)
    unrolled = slow.bias_terms(n, n.Z_theta, n.slow_moves(1)) | {
        "start": slow.whole * n.norm_e0**2,
        "variance": 2 * n.V_theta * slow.by_ends(alphas),
        "tracking": float(n.but(t=t).values("corrected")[Gamma_iterated]),
    }
    assert_just_above(terms(theorem_1_displays, "error", n, "corrected"), unrolled, slack=1.15)


@pytest.mark.parametrize("alpha", [1.25, 4])
def test_display_28_term_by_term(alpha):
    n = HARMONIC.but(alpha=alpha)
    alphas, _ = n.stepsizes(n.t)
    lag, i = n.tau(alphas[-1]), np.arange(n.t)
    forcing = {
        "early bias": 2 * alphas * n.Z_theta * (i <= lag),
        "mixing": 4 * alphas * n.Z_theta * n.m * n.rho**lag * (i > lag),
        "bias": 2 * alphas * lag * n.slow_moves(np.roll(alphas, lag)) * (i > lag),
        "variance": 2 * alphas**2 * n.V_theta,
    }
    unrolled = {name: unroll(1 / (1 + i), each)[-1] for name, each in forcing.items()}
    unrolled["tracking"] = float(n.but(t=n.t - 1).values("corrected")[Gamma_iterated])
    assert_just_above(terms(theorem_1_displays, "error", n, "corrected"), unrolled, slack=1.1)


def test_the_factors_at_a_large_first_stepsize():
    """There the first step's own discount, which the runs above can neglect, is much of each factor."""
    n = BASE.but(alpha=1.2, beta=0.75, sigma=0.6, nu=0.4, t=50)
    values = n.values("corrected")
    scales = ((n.theta_bar, "alpha", ["D4"]), (n.w_bar, "beta", ["D2", "D3"]))
    for (rate, scale, names), sizes in zip(scales, n.stepsizes(n.t + 1), strict=True):
        discounts = Discounts(rate, sizes)
        first = discounts.W[0] / discounts.whole
        expected = dict.fromkeys(names, first**0.5)
        expected |= {f"J_{scale}": first / rate, f"H_{scale}": 2 * first**0.5 / rate}
        assert {name: float(values[n.sheet[name]]) for name in expected} == pytest.approx(expected)


# Each first stepsize falls to the reciprocal of its rate between steps 98 and 99.
def test_each_closed_form_starts_once_its_restart_contracts():
    n = BASE.but(alpha=9.99 / BASE.theta_bar, sigma=0.5, nu=0.25, N_B=0, R_e=500)
    assert theorem_1.value("error", n.but(t=197).values()) is None
    assert theorem_1.value("error", n.but(t=198).values()) is not None
    assert n.but(t=395).values()[X_late] == n.R_e**2 > n.but(t=396).values()[X_late]
    n = BASE.but(beta=9.99 / BASE.w_bar, sigma=0.75, nu=0.5, R_z=500)
    assert n.but(t=395).values()[Y_bar] == n.R_z**2 > n.but(t=396).values()[Y_bar]


@pytest.mark.parametrize(("t", "nu"), [(10**200, 0.7), (10**300, 0.9)], ids=["1e200", "1e300"])
def test_the_sum_in_s_z_survives_the_longest_horizons(t, nu):
    n = HARMONIC.but(t=t, nu=nu, rho=0.5)
    values = n.values()

    def summand(horizon):
        Y = values.given({n.sheet["t"]: horizon})[Y_bar]
        return (horizon**0.5 - (horizon // 2) ** 0.5) * float(Y**0.5)

    direct = 2 * n.alpha * n.N_B * sum(summand(t >> k) for k in range(200))  # the rest is below 1e-9 of it
    assert float(values[S_z]) == pytest.approx(direct, rel=1e-6)
