"""The computed examples of the errata about TDC. Each function yields those of one erratum."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sympy import log

from algorithms.base.arrays import Floats
from algorithms.model.model import Radii
from algorithms.tdc import TDC
from algorithms.updates.run import Run
from bounds.analysis.balls import default_radii
from bounds.analysis.measuring import Analysis
from bounds.analysis.small_problems import (
    Example,
    SmallProblem,
    envelope_in,
    listed,
    one_state,
    opposite_rewards,
)
from bounds.core.constant import Constant
from bounds.core.editions import Edition
from bounds.core.erratum import Counterexample, Discrepancy, Relation, Setting, steady_text
from bounds.core.functions import ell
from bounds.core.values import Values
from bounds.tdc import constants as c
from bounds.tdc import passages as steps
from bounds.tdc import symbols as s
from bounds.tdc.displays import F_beta, H_beta, J_beta, display_18, printed_18
from bounds.tdc.measure import MEASUREMENTS
from bounds.tdc.theorem1 import epsilon_prime
from bounds.tdc.theorem2 import T, theorem_2
from bounds.tdc.theorem3 import lambda_x, xi, xi_high, xi_low

LETTERS = {"w0": "w_0", "r_theta": "R_θ", "r_w": "R_w", "steps": "t"}
LETTERS_OF_SUMS = {s.w_bar: "|λ_w|", s.beta: "c_β", s.nu: "ν", c.tau_beta: "τ_β", s.t: "t"}
BOUND_70 = theorem_2.claims_on("error")[0].expression


def _walk() -> SmallProblem:
    centre, states = 2, np.eye(5)
    left, right = states[[centre, 0, 1, 2, 3]], states[[1, 2, 3, 4, centre]]
    return SmallProblem(
        "A tabular random walk on five states, where stepping off either end leads to the centre",
        {"transitions": (left + right) / 2, "rewards": np.zeros(5), "features": states},
    )


def _example(words: str, run: Run, envelope: tuple[float, float] | None = None) -> Example:
    run = replace(run, radii=default_radii(run))
    return Example(words, Analysis(s.sheet, MEASUREMENTS, run, envelope).values, run)


def _set_up(problem: SmallProblem, **numbers: Any) -> Example:
    words = f"{problem.words}; {listed(numbers, LETTERS)}."
    return _example(words, problem.run(TDC, numbers), envelope_in(numbers))


def _against_70(case: Example, remark: str | None = None) -> Counterexample:
    error = case.path()[-1, 0] - case.model.theta_star
    return case.refuting("‖θ_t − θ*‖², in (70)", error @ error, BOUND_70, remark)


def _mean_jacobian(case: Example) -> Floats:
    """G, read off the algorithm's own mean update at each unit vector of (θ, w)."""
    model, ratio = case.model, case.value(xi)

    def mean_update(x: Floats) -> Floats:
        slow, fast = model.directions(np.arange(len(model.ratio)), *np.split(x, 2))
        return case.mean(np.hstack([slow, ratio * fast]), model.chain.stationary)

    return np.column_stack([mean_update(x) - mean_update(0 * x) for x in np.eye(2 * model.dimension)])


def _abscissa(matrix: Floats) -> float:
    return float(np.linalg.eigvals(matrix).real.max())


def missing_radius() -> Iterator[Counterexample]:
    case = _set_up(one_state(), gamma=0.5, theta0=100, r_theta=100)
    yield case.refuting("‖f₁(θ_0)‖", np.linalg.norm(case.parts_at(case.model.theta0, np.zeros(1)).f1), c.K_f1)

    far = partial(_set_up, one_state(), gamma=0, theta0=1e6, r_theta=1e6, r_w=1e6)
    yield _against_70(far(alpha=0.1, beta=0.2, steps=10, m=1, rho=0.5))


def inverted_burn_in() -> Iterator[Counterexample]:
    set_up = partial(_set_up, one_state(), gamma=0.5, theta0=1, w0=1, r_theta=1, r_w=1, m=1, rho=0.5)
    case = set_up(alpha=1e-12, beta=1e-8, steps=1)
    theta, w = case.path()[-1]
    z = w - case.model.w_star(theta)
    remark = f"T is {case.text(T, Edition.PRINTED)} as printed, and {case.text(T)} once corrected."
    yield case.refuting("‖z_t‖², in (62)", z @ z, steps.tracking_62, remark)

    case = set_up(alpha=1e-102, beta=1e-100, steps=1)
    yield _against_70(case, "The negative T makes C1 negative, and with it (70).")


def joint_contraction() -> Iterator[Counterexample]:
    case = _set_up(one_state(), gamma=0.9, alpha=0.1, beta=0.1)
    G = _mean_jacobian(case)
    largest = float(np.linalg.eigvalsh(G + G.T)[-1])
    yield case.showing(
        Discrepancy("λ_x, with the right G", largest, 0.0, relation=Relation.BELOW),
        remark=f"G itself is stable: its max Re λ is {steady_text(_abscissa(G))}. But λ_x is negative "
        f"only for {case.text(xi_low)} < β/α < {case.text(xi_high)}.",
    )


def joint_matrix() -> Iterator[Counterexample]:
    case = _set_up(_walk(), gamma=0.9, alpha=0.01, beta=0.1)
    G, d = _mean_jacobian(case), case.model.dimension
    printed = G.copy()
    printed[d:, d:] = case.value(xi) * case.model.B
    yield case.showing(
        case.compare("λ_max(G + Gᵀ)", np.linalg.eigvalsh(G + G.T)[-1], lambda_x, Relation.EQUAL),
        Discrepancy("max Re λ(G)", _abscissa(G), _abscissa(printed), relation=Relation.EQUAL),
        remark="The mean update is stable, and the printed one is not.",
    )


def stationary_start() -> Iterator[Counterexample]:
    case = _set_up(
        opposite_rewards(0.5, 1), gamma=0.5, theta0=1, r_theta=1, r_w=0.5, alpha=1e-5, beta=1e-5, m=1, rho=0.5
    )
    model, parts = case.model, case.parts_at(case.model.theta0, case.z0)
    zeta_f1 = (parts.f1 - case.mean(parts.f1, model.chain.stationary)) @ (model.theta0 - model.theta_star)
    yield case.showing(
        case.compare("E ζ_f1 at step 0, in (65)", case.first_mean(zeta_f1), steps.first_slow_noise),
        case.compare(
            "E ζ_f2 at step 0, in (55)", case.first_mean(parts.f2 @ case.z0), steps.first_fast_noise
        ),
    )


def drift_constant() -> Iterator[Counterexample]:
    case = _set_up(opposite_rewards(0.5, 100), gamma=0.5, w0=0.5, r_theta=1, r_w=0.5, alpha=0.001, steps=1)
    drift = case.model.C_inv_A @ (case.path()[-1, 0] - case.model.theta0) @ case.z0 / case.value(s.alpha)
    # Lemma 10 multiplies one step's bound, 2·R_w·K_d, by a sum that both editions share.
    shared = display_18.terms["drift"] / (2 * s.R_w * c.K_d)
    printed = case.value(printed_18.terms["drift"] / shared, Edition.PRINTED)
    corrected = case.value(display_18.terms["drift"] / shared)
    yield case.showing(Discrepancy("⟨C⁻¹A(θ_1 − θ_0), z_0⟩/α", float(drift), printed, corrected))


def mixing_offset() -> Iterator[Counterexample]:
    case = _set_up(opposite_rewards(0.005, 1), gamma=0.5, beta=1e-3, m=0.5, rho=0.99)
    yield case.refuting(
        "the bound on τ_β in (58), against (59)",
        case.value(log(s.m / (s.rho * s.beta)) / log(1 / s.rho)),
        c.kappa * ell(s.beta) / s.beta,
        f"The claims are κ·ln(1/β). The bound in (58) does hold, since τ_β = {case.text(c.tau_beta)}.",
    )


def ideal_w_outside() -> Iterator[Counterexample]:
    case = _set_up(one_state(reward=1), gamma=0.5, w0=0.01, r_theta=4, r_w=0.01)
    admitted = _example(case.words, replace(case.run, radii=Radii(case.run.radii.theta)))
    printed, corrected = case.value(c.R_z**2, Edition.PRINTED), admitted.value(c.R_z**2)
    yield case.showing(
        Discrepancy("‖z_0‖²", float(case.z0 @ case.z0), printed, corrected),
        remark=f"The hypothesis refuses this R_w. The corrected figure has R_w = {admitted.text(s.R_w)}.",
    )


def _sums(numbers: Mapping[Constant, float]) -> tuple[Setting, Floats, Floats]:
    """With the stepsizes β_i and the discounts W_i for i = 0, …, t, which the paper sums without any MDP."""
    words = "Stepsizes β_i = c_β/(1+i)^ν and discounts W_i = exp(−|λ_w|·(β_(i+1) + … + β_t))"
    beta = numbers[s.beta] / (1 + np.arange(numbers[s.t] + 1)) ** numbers[s.nu]
    W = np.exp(-numbers[s.w_bar] * (beta.sum() - beta.cumsum()))
    # The problem's own constants are factors of each term, and are set so as to cancel.
    values = partial(Values, numbers={s.sigma: 1, c.Lambda: 1, c.q: 1, c.V_z: 1, c.K_r1: 0, **numbers})
    return Setting(f"{words}; {listed(numbers, LETTERS_OF_SUMS)}.", values), beta, W


def discount_exponent() -> Iterator[Counterexample]:
    case, beta, W = _sums({s.w_bar: 1, s.beta: 0.5, s.nu: 0.75, c.tau_beta: (lag := 5), s.t: 1000})
    yield case.refuting("Σ W_i·β_i over i ≤ τ_β, in (31)", (W * beta)[: lag + 1].sum(), J_beta * F_beta)


def variance_factor() -> Iterator[Counterexample]:
    case, beta, W = _sums({s.w_bar: 1, s.beta: 0.1, s.nu: 0.5, s.t: 100_000})
    yield case.refuting("Σ W_i·β_i², in (17)", W @ beta**2, steps.variance_18 / 3)


def dropped_early_term() -> Iterator[Counterexample]:
    bound_36 = steps.bias_18 / (2 * c.tau_beta)
    case, beta, W = _sums({s.w_bar: 1, s.beta: 0.99, s.nu: 0.9, c.tau_beta: (lag := 400), s.t: 700})
    largest = (np.sqrt(W[lag + 1 :]) * beta[1:-lag]).max()
    yield case.refuting("max √W_i·β_(i−τ_β), in (34)", largest, bound_36 / H_beta)

    case, beta, W = _sums({s.w_bar: 1, s.beta: 0.99, s.nu: 0.95, c.tau_beta: (lag := 10**6), s.t: 1_600_000})
    yield case.refuting("Σ W_i·β_i·β_(i−τ_β), in (36)", (W * beta)[lag + 1 :] @ beta[1:-lag], bound_36)


def harmonic_sum() -> Iterator[Counterexample]:
    rate, lag, horizon = 0.01, 5, 1000
    total = sum(1 / (rate * (1 + i - lag)) for i in range(lag + 1, horizon + 1))
    words = f"Stepsizes α_i = 1/(|λ_θ|·(1+i)); |λ_θ| = {rate}, τ_α = {lag}, t = {horizon}."
    numbers = {s.alpha: 1 / rate, c.tau_alpha: lag, s.t: horizon, c.L_f1theta: 1, c.K: 1}
    case = Setting(words, partial(Values, numbers=numbers))
    claim = steps.bias_28 * (1 + s.t) / (2 * s.alpha * c.tau_alpha)
    yield case.refuting("Σ α_(i−τ_α) over τ_α < i ≤ t", total, claim)


def number_of_rounds() -> Iterator[Counterexample]:
    loss, exponents = 0.01, [0.0]
    while exponents[-1] < 1 - loss:
        exponents.append((1 + exponents[-1]) / 2)  # Lemma 17, with x = 1
    words = f"Each round takes the exponent y to (1 + y)/2, from y = 0; ε′ = {loss}."
    case = Setting(words, partial(Values, numbers={epsilon_prime: loss}))
    reached = exponents[int(case.value(steps.rounds, Edition.PRINTED))]
    remark = f"The printed number reaches the exponent {steady_text(reached)}."
    yield case.refuting("rounds to reach 1 − ε′", len(exponents) - 1, steps.rounds, remark)
