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
    SmallProblem,
    envelope_in,
    listed,
    one_state,
    opposite_rewards,
    path_of,
    transition_mean,
)
from bounds.core.constant import Constant
from bounds.core.editions import Edition
from bounds.core.erratum import Counterexample, Discrepancy, Relation, compare, steady_text
from bounds.core.functions import ell
from bounds.core.values import Values
from bounds.tdc import constants as c
from bounds.tdc import passages as steps
from bounds.tdc import symbols as s
from bounds.tdc.displays import F_beta, H_beta, J_beta, display_18, printed_18
from bounds.tdc.measure import MEASUREMENTS
from bounds.tdc.symbols import sheet
from bounds.tdc.theorem1 import epsilon_prime
from bounds.tdc.theorem2 import T, theorem_2
from bounds.tdc.theorem3 import lambda_x, xi, xi_high, xi_low

LETTERS = {
    "w0": "w_0",
    "r_theta": "R_θ",
    "r_w": "R_w",
    "steps": "t",
    s.w_bar: "|λ_w|",
    s.beta: "c_β",
    s.nu: "ν",
    c.tau_beta: "τ_β",
    s.t: "t",
}
BOUND_70 = theorem_2.claims_on("error")[0].expression


def _walk() -> SmallProblem:
    centre, states = 2, np.eye(5)
    left, right = states[[centre, 0, 1, 2, 3]], states[[1, 2, 3, 4, centre]]
    return SmallProblem(
        "A tabular random walk on five states, where stepping off either end leads to the centre",
        {"transitions": (left + right) / 2, "rewards": np.zeros(5), "features": states},
    )


def _analysis(run: Run, envelope: tuple[float, float] | None = None) -> Analysis:
    return Analysis(sheet, MEASUREMENTS, replace(run, radii=default_radii(run)), envelope)


def _set_up(problem: SmallProblem, **numbers: Any) -> tuple[str, Analysis, TDC]:
    analysis = _analysis(problem.run(TDC, numbers), envelope_in(numbers))
    return f"{problem.words}; {listed(numbers, LETTERS)}.", analysis, analysis.run.model


def _last_iterates(analysis: Analysis) -> tuple[Floats, Floats]:
    """θ and z at the horizon."""
    theta, w = path_of(analysis.run)[-1]
    return theta, w - analysis.run.model.w_star(theta)


def _against_70(analysis: Analysis) -> Discrepancy:
    error = _last_iterates(analysis)[0] - analysis.run.model.theta_star
    return compare("‖θ_t − θ*‖², in (70)", error @ error, BOUND_70, analysis.values)


def _mean_jacobian(model: TDC, ratio: float) -> Floats:
    """G, read off the algorithm's own mean update at each unit vector of (θ, w)."""
    every = np.arange(len(model.ratio))

    def mean_update(x: Floats) -> Floats:
        slow, fast = model.directions(every, *np.split(x, 2))
        return transition_mean(model, model.chain.stationary, np.hstack([slow, ratio * fast]))

    return np.column_stack([mean_update(x) - mean_update(0 * x) for x in np.eye(2 * model.dimension)])


def _abscissa(matrix: Floats) -> float:
    return float(np.linalg.eigvals(matrix).real.max())


def missing_radius() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(one_state(), gamma=0.5, theta0=100, r_theta=100)
    f1 = model.split(0, model.theta0, np.zeros(1)).f1
    yield Counterexample(words, [compare("‖f₁(θ_0)‖", np.linalg.norm(f1), c.K_f1, analysis.values)])

    words, analysis, _ = _set_up(
        one_state(), gamma=0, theta0=1e6, r_theta=1e6, r_w=1e6, alpha=0.1, beta=0.2, steps=10, m=1, rho=0.5
    )
    yield Counterexample(words, [_against_70(analysis)])


def inverted_burn_in() -> Iterator[Counterexample]:
    set_up = partial(_set_up, one_state(), gamma=0.5, theta0=1, w0=1, r_theta=1, r_w=1, m=1, rho=0.5)
    words, analysis, _ = set_up(alpha=1e-12, beta=1e-8, steps=1)
    _, z = _last_iterates(analysis)
    yield Counterexample(
        words,
        [compare("‖z_t‖², in (62)", z @ z, steps.tracking_62, analysis.values)],
        f"T is {steady_text(analysis.values(Edition.PRINTED)[T])} as printed, "
        f"and {steady_text(analysis.values(Edition.CORRECTED)[T])} once corrected.",
    )

    words, analysis, _ = set_up(alpha=1e-102, beta=1e-100, steps=1)
    yield Counterexample(
        words, [_against_70(analysis)], "The negative T makes C1 negative, and with it (70)."
    )


def joint_contraction() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(one_state(), gamma=0.9, alpha=0.1, beta=0.1)
    values = analysis.values()
    G = _mean_jacobian(model, float(values[xi]))
    largest = float(np.linalg.eigvalsh(G + G.T)[-1])
    yield Counterexample(
        words,
        [Discrepancy("λ_x, with the right G", largest, 0.0, relation=Relation.BELOW)],
        f"G itself is stable: its max Re λ is {steady_text(_abscissa(G))}. But λ_x is negative "
        f"only for {steady_text(values[xi_low])} < β/α < {steady_text(values[xi_high])}.",
    )


def joint_matrix() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(_walk(), gamma=0.9, alpha=0.01, beta=0.1)
    ratio, d = float(analysis.values()[xi]), model.dimension
    G = _mean_jacobian(model, ratio)
    printed = G.copy()
    printed[d:, d:] = ratio * model.B
    yield Counterexample(
        words,
        [
            compare(
                "λ_max(G + Gᵀ)", np.linalg.eigvalsh(G + G.T)[-1], lambda_x, analysis.values, Relation.EQUAL
            ),
            Discrepancy("max Re λ(G)", _abscissa(G), _abscissa(printed), relation=Relation.EQUAL),
        ],
        "The mean update is stable, and the printed one is not.",
    )


def stationary_start() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(
        opposite_rewards(0.5, 1), gamma=0.5, theta0=1, r_theta=1, r_w=0.5, alpha=1e-5, beta=1e-5, m=1, rho=0.5
    )
    chain, theta = model.chain, model.theta0
    z = model.w0 - model.w_star(theta)
    parts = model.split(np.arange(len(model.ratio)), theta, z)
    centred_f1 = parts.f1 - transition_mean(model, chain.stationary, parts.f1)
    slow = transition_mean(model, chain.start, centred_f1 @ (theta - model.theta_star))
    fast = transition_mean(model, chain.start, parts.f2 @ z)
    yield Counterexample(
        words,
        [
            compare("E ζ_f1 at step 0, in (65)", slow, steps.first_slow_noise, analysis.values),
            compare("E ζ_f2 at step 0, in (55)", fast, steps.first_fast_noise, analysis.values),
        ],
    )


def drift_constant() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(
        opposite_rewards(0.5, 100), gamma=0.5, w0=0.5, r_theta=1, r_w=0.5, alpha=0.001, steps=1
    )
    theta, _ = _last_iterates(analysis)
    z0 = model.w0 - model.w_star(model.theta0)
    drift = model.C_inv_A @ (theta - model.theta0) @ z0 / analysis.run.schedule.first[0]
    # Lemma 10 multiplies one step's bound, 2·R_w·K_d, by a sum that both editions share.
    shared = display_18.terms["drift"] / (2 * s.R_w * c.K_d)
    printed, corrected = (
        float(analysis.values(edition)[display.terms["drift"] / shared])
        for edition, display in ((Edition.PRINTED, printed_18), (Edition.CORRECTED, display_18))
    )
    yield Counterexample(words, [Discrepancy("⟨C⁻¹A(θ_1 − θ_0), z_0⟩/α", float(drift), printed, corrected)])


def mixing_offset() -> Iterator[Counterexample]:
    words, analysis, _ = _set_up(opposite_rewards(0.005, 1), gamma=0.5, beta=1e-3, m=0.5, rho=0.99)
    values = analysis.values()
    unfactored = values[log(s.m / (s.rho * s.beta)) / log(1 / s.rho)]
    yield Counterexample(
        words,
        [
            compare(
                "the bound on τ_β in (58), against (59)",
                unfactored,
                c.kappa * ell(s.beta) / s.beta,
                analysis.values,
            )
        ],
        f"The claims are κ·ln(1/β). The bound in (58) does hold, since τ_β = {int(values[c.tau_beta])}.",
    )


def ideal_w_outside() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(one_state(reward=1), gamma=0.5, w0=0.01, r_theta=4, r_w=0.01)
    z, admitted = (
        model.w0 - model.w_star(model.theta0),
        _analysis(replace(analysis.run, radii=Radii(analysis.run.radii.theta))),
    )
    printed = admitted.values(Edition.PRINTED).given({s.R_w: analysis.run.radii.w})[c.R_z**2]
    yield Counterexample(
        words,
        [Discrepancy("‖z_0‖²", float(z @ z), float(printed), float(admitted.values()[c.R_z**2]))],
        "The hypothesis refuses this R_w. The corrected figure has R_w = "
        f"{steady_text(admitted.run.radii.w)}.",
    )


class Sums:
    """The stepsizes β_i and the discounts W_i for i = 0, …, t, which the paper sums without any MDP."""

    def __init__(self, numbers: Mapping[Constant, float]) -> None:
        self.words = (
            f"Stepsizes β_i = c_β/(1+i)^ν and discounts W_i = exp(−|λ_w|·(β_(i+1) + … + β_t)); "
            f"{listed(numbers, LETTERS)}."
        )
        self.lag = int(numbers.get(c.tau_beta, 0))
        self.beta = numbers[s.beta] / (1 + np.arange(numbers[s.t] + 1)) ** numbers[s.nu]
        self.W = np.exp(-numbers[s.w_bar] * (self.beta.sum() - self.beta.cumsum()))
        # The problem's own constants are factors of each term, and are set so as to cancel.
        self.values = partial(
            Values, numbers={s.sigma: 1, c.Lambda: 1, c.q: 1, c.V_z: 1, c.K_r1: 0, **numbers}
        )

    @property
    def lagged(self) -> Floats:
        """β_(i − τ_β) for i > τ_β."""
        return self.beta[1 : -self.lag]


def discount_exponent() -> Iterator[Counterexample]:
    sums = Sums({s.w_bar: 1, s.beta: 0.5, s.nu: 0.75, c.tau_beta: 5, s.t: 1000})
    early = (sums.W * sums.beta)[: sums.lag + 1].sum()
    yield Counterexample(
        sums.words, [compare("Σ W_i·β_i over i ≤ τ_β, in (31)", early, J_beta * F_beta, sums.values)]
    )


def variance_factor() -> Iterator[Counterexample]:
    sums = Sums({s.w_bar: 1, s.beta: 0.1, s.nu: 0.5, s.t: 100_000})
    yield Counterexample(
        sums.words,
        [compare("Σ W_i·β_i², in (17)", sums.W @ sums.beta**2, steps.variance_18 / 3, sums.values)],
    )


def dropped_early_term() -> Iterator[Counterexample]:
    bound_36 = steps.bias_18 / (2 * c.tau_beta)
    sums = Sums({s.w_bar: 1, s.beta: 0.99, s.nu: 0.9, c.tau_beta: 400, s.t: 700})
    largest = (np.sqrt(sums.W[sums.lag + 1 :]) * sums.lagged).max()
    yield Counterexample(
        sums.words, [compare("max √W_i·β_(i−τ_β), in (34)", largest, bound_36 / H_beta, sums.values)]
    )

    sums = Sums({s.w_bar: 1, s.beta: 0.99, s.nu: 0.95, c.tau_beta: 1_000_000, s.t: 1_600_000})
    total = (sums.W * sums.beta)[sums.lag + 1 :] @ sums.lagged
    yield Counterexample(sums.words, [compare("Σ W_i·β_i·β_(i−τ_β), in (36)", total, bound_36, sums.values)])


def harmonic_sum() -> Iterator[Counterexample]:
    rate, lag, horizon = 0.01, 5, 1000
    total = sum(1 / (rate * (1 + i - lag)) for i in range(lag + 1, horizon + 1))
    values = partial(
        Values, numbers={s.alpha: 1 / rate, c.tau_alpha: lag, s.t: horizon, c.L_f1theta: 1, c.K: 1}
    )
    claim = steps.bias_28 * (1 + s.t) / (2 * s.alpha * c.tau_alpha)
    yield Counterexample(
        f"Stepsizes α_i = 1/(|λ_θ|·(1+i)); |λ_θ| = {rate}, τ_α = {lag}, t = {horizon}.",
        [compare("Σ α_(i−τ_α) over τ_α < i ≤ t", total, claim, values)],
    )


def number_of_rounds() -> Iterator[Counterexample]:
    loss, exponents = 0.01, [0.0]
    while exponents[-1] < 1 - loss:
        exponents.append((1 + exponents[-1]) / 2)  # Lemma 17, with x = 1
    values = partial(Values, numbers={epsilon_prime: loss})
    rounds = compare("rounds to reach 1 − ε′", len(exponents) - 1, steps.rounds, values)
    yield Counterexample(
        f"Each round takes the exponent y to (1 + y)/2, from y = 0; ε′ = {loss}.",
        [rounds],
        f"The printed number reaches the exponent {steady_text(exponents[int(rounds.printed)])}.",
    )
