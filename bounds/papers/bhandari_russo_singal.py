"""TD(0) on-policy: Theorem 2 for i.i.d. samples, and Theorem 3 with projection along a stationary trajectory.

Theorem 2 was read in a formalisation in Lean, and not in the paper itself.

Parts (a), and 3(c), bound the values of θ̄_T, the mean of θ_0, …, θ_(T−1), in the norm ‖x‖²_C = xᵀE[φφᵀ]x.
That is at least ω‖x‖², so dividing them by ω bounds the error in θ.
"""

from functools import partial
from typing import Any

import numpy as np
from sympy import Eq, Expr, S, exp, log, sqrt

from algorithms.td import TD
from bounds.analysis.balls import default_radii
from bounds.analysis.paper import Paper
from bounds.core.assumption import Assumption, inside, mixes
from bounds.core.constant import Constant
from bounds.core.editions import Origin
from bounds.core.functions import Max, MixingTime
from bounds.core.sheet import Sheet
from bounds.core.theorem import Claim, Theorem

sheet = Sheet("bhandari-russo-singal")

problem = sheet.section("The problem")
gamma, r_max = problem.standard("gamma r_max", "Theorem 3")
omega = problem.given("lambda", r"\omega", "Smallest eigenvalue of E[φφᵀ].", "Theorem 3", role="lambda")
m, rho = problem.standard("m rho", "Assumption 1")

run = sheet.section("The run")
R, alpha, T = run.standard("R_theta alpha steps", "Theorem 3")

details = sheet.section("Norms and other measurements", listed=False)
decay, norm_theta_star, norm_theta0, norm_e0 = details.standard(
    "alpha_decay norm_theta_star norm_theta0 norm_e0", "Theorem 3"
)
[offset] = details.standard("offset", "Theorem 2(c)")
setting = sheet.section("How far the problem is from the paper's setting", listed=False, origin=Origin.OURS)
ending, reward_spread, start_distance = (
    setting.given(name, rf"\mathrm{{{words}}}".replace(" ", r"\ "), meaning, "the hypotheses of Theorem 3")
    for name, words, meaning in (
        ("ending", "largest chance of ending", "Largest probability that a step ends the episode."),
        (
            "reward_spread",
            "spread of rewards",
            "Largest gap between two rewards for one state and next state.",
        ),
        ("start_distance", "distance from the law", "Total variation from the start to the stationary law."),
    )
)

section = sheet.section("Theorem 3")
G = section.define("G", "Upper bound on the length of an update.", "Theorem 3", r_max + 2 * R)
tau = section.constant(
    "tau",
    r"\tau_{\mathrm{mix}}",
    "Steps to mix to the level of the last stepsize: the least t with m·ρ^t ≤ α_T.",
    "Theorem 3",
    MixingTime(alpha / (1 + T) ** decay, m, rho),
    integer=True,
)


def _is(symbol: Constant, value: Expr, statement: str, flags: str) -> Assumption:
    return Assumption(statement, Eq(symbol, value), f"Leave out {flags}.", degree=symbol.definition.degree)


constant = Assumption("a constant stepsize", decay <= 0, "Theorem 3c covers one that decays.")
setting_of_both = (
    Assumption("a problem with no episodes", ending <= 0),
    Assumption("γ < 1", gamma < 1),
    Assumption("a reward that the state and the next state decide", reward_spread <= 0),
)
common = (
    *setting_of_both,
    mixes(rho),
    Assumption("a start from the stationary law", start_distance <= 1e-12, "Give --start stationary."),
    inside("θ* inside the ball", norm_theta_star, R, "--r-theta"),
    inside("the first θ inside the ball", norm_theta0, R, "--r-theta"),
)
over_root_T = (constant, _is(alpha, 1 / sqrt(T), "the stepsize 1/√T", "--alpha"))
as_one_over_t = _is(decay, S.One, "a stepsize that decays as 1/(t + 1)", "--alpha-decay")


def _on_values(place: str, bound: Expr) -> list[Claim]:
    return [
        Claim("error", f"{place}, divided by ω", {"average": bound / omega}),
        Claim("weighted-error", place, {"average": bound}),
    ]


def _part(name: str, meaning: str, claims: list[Claim], *needs: Assumption, **details: Any) -> Theorem:
    place = f"Theorem {name[0]}({name[1]})"
    return Theorem(name, place, meaning, place, claims, needs, **details)


READ = " It was read in a formalisation in Lean."
_iid = partial(_part, is_plain=True, sampling="iid")
section = sheet.section("Theorem 2")
noise = section.given("sigma2", r"\sigma^2", "Mean squared length of an update at θ*.", "Theorem 2")
rate = section.named(
    "h", "Rate at which the mean update contracts.", "Theorem 2", (1 - gamma) * omega, is_bound=False
)
_offset = 16 / ((1 - gamma) * rate)

theorem_2a = _iid(
    "2a",
    "With i.i.d. samples and the stepsize 1/√T, the error of the average falls as 1/√T." + READ,
    _on_values("Theorem 2(a)", (norm_e0**2 + 2 * noise) / (sqrt(T) * (1 - gamma))),
    *setting_of_both,
    *over_root_T,
    Assumption("T ≥ (8/(1 − γ))²", T >= (8 / (1 - gamma)) ** 2, "Raise --steps."),
    prescribes={alpha: 1 / sqrt(T)},
    is_of_average=True,
)
_to_a_floor = {"start": exp(-alpha * rate * T) * norm_e0**2, "variance": 2 * alpha * noise / rate}
theorem_2b = _iid(
    "2b",
    "With i.i.d. samples and a constant stepsize, the error falls geometrically to a floor of order α."
    + READ,
    [Claim("error", "Theorem 2(b)", _to_a_floor)],
    *setting_of_both,
    constant,
    Assumption("α ≤ ω(1 − γ)/8", alpha <= rate / 8, "Lower --alpha.", degree=2),
)
theorem_2c = _iid(
    "2c",
    "With i.i.d. samples and stepsizes that decay as 1/(t_0 + t), so does the error." + READ,
    [Claim("error", "Theorem 2(c)", {"decay": Max(8 * noise / rate**2, offset * norm_e0**2) / (offset + T)})],
    *setting_of_both,
    as_one_over_t,
    _is(offset, _offset, "the offset 16/(ω(1 − γ)²)", "--offset"),
    _is(alpha, (1 - gamma) / 8, "the first stepsize (1 − γ)/8", "--alpha"),
    prescribes={alpha: (1 - gamma) / 8, decay: S.One, offset: _offset},
)

_average_a = sheet.section("Theorem 3(a)", listed=False).constant(
    "bound_3a",
    "X_a",
    "Bound on E‖θ̄_T − θ*‖²_C, the squared distance between the values of θ̄_T and of θ*.",
    "Theorem 3(a)",
    (norm_e0**2 + G**2 * (9 + 12 * tau)) / (2 * sqrt(T) * (1 - gamma)),
)
theorem_3a = _part(
    "3a",
    "With the stepsize 1/√T, the error of the average of the iterates falls as log T/√T.",
    _on_values("Theorem 3(a)", _average_a),
    *common,
    *over_root_T,
    prescribes={alpha: 1 / sqrt(T)},
    is_of_average=True,
)

_last_iterate = {
    "start": exp(-2 * alpha * (1 - gamma) * omega * T) * norm_e0**2,
    "bias and variance": alpha * G**2 * (9 + 12 * tau) / (2 * (1 - gamma) * omega),
}
theorem_3b = _part(
    "3b",
    "With a constant stepsize, the error falls geometrically to a floor of order α·log(1/α).",
    [Claim("error", "Theorem 3(b)", _last_iterate)],
    *common,
    constant,
    Assumption("2αω(1 − γ) < 1", 2 * alpha * omega * (1 - gamma) < 1, "Lower --alpha."),
)

_first_stepsize = 1 / (omega * (1 - gamma))
_average_c = sheet.section("Theorem 3(c)", listed=False).constant(
    "bound_3c",
    "X_c",
    "Bound on E‖θ̄_T − θ*‖²_C, the squared distance between the values of θ̄_T and of θ*.",
    "Theorem 3(c)",
    G**2 * (9 + 24 * tau) * (1 + log(T)) / (T * (1 - gamma) ** 2 * omega),
)
theorem_3c = _part(
    "3c",
    "With the stepsizes 1/(ω(1 − γ)(t + 1)), the error of the average of the iterates falls as (log T)²/T.",
    _on_values("Theorem 3(c)", _average_c),
    *common,
    as_one_over_t,
    _is(alpha, _first_stepsize, "the first stepsize 1/(ω(1 − γ))", "--alpha"),
    prescribes={alpha: _first_stepsize, decay: S.One},
    is_of_average=True,
)


def _noise(model: TD) -> float:
    chain, values = model.chain, model.features @ model.theta_star
    td_errors = chain.reward + chain.discount * values[chain.next_state] - values[chain.state]
    weights = chain.stationary * np.sum(model.features**2, axis=1)
    return float(weights[chain.state] * chain.probability @ td_errors**2)


def _reward_spread(model: TD) -> float:
    chain = model.chain
    pair = chain.state * chain.n_states + chain.next_state
    order = np.lexsort([chain.reward, pair])
    firsts = np.flatnonzero(np.diff(pair[order], prepend=-1))
    rewards = chain.reward[order]
    return float((np.maximum.reduceat(rewards, firsts) - rewards[firsts]).max())


BHANDARI_RUSSO_SINGAL = Paper(
    name="bhandari-russo-singal",
    authors="Bhandari, Russo and Singal (2018)",
    reference='Jalaj Bhandari, Daniel Russo and Raghav Singal, "A Finite Time Analysis of Temporal '
    'Difference Learning With Linear Function Approximation", arXiv:1806.02450v2',
    algorithms=(TD,),
    sheet=sheet,
    theorems=(theorem_2b, theorem_2a, theorem_2c, theorem_3a, theorem_3b, theorem_3c),
    measurements={
        noise: _noise,
        ending: lambda model: np.bincount(
            model.chain.state, model.chain.probability * model.chain.terminated
        ).max(),
        reward_spread: _reward_spread,
        start_distance: lambda model: np.abs(model.chain.start - model.chain.stationary).sum() / 2,
    },
    on_policy=True,
    unit_features=True,
    radii=default_radii,
    default_theorem=lambda _: theorem_3b,
)
