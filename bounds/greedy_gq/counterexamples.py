"""The computed examples of the errata about Greedy-GQ. Each function yields those of one erratum.

Every problem has one action and one feature. The update is then affine in (θ, ω), so second moments obey a
linear recursion and expectations are exact. The softmax's σ only enters the constants, and is kept small.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.greedy_gq import GreedyGQ
from bounds.analysis.measuring import Analysis
from bounds.analysis.small_problems import (
    SmallProblem,
    envelope_in,
    listed,
    one_state,
    opposite_rewards,
    path_of,
    transition_mean,
    two_states,
)
from bounds.core.constant import Constant
from bounds.core.editions import Edition
from bounds.core.erratum import Counterexample, Discrepancy, compare, steady_text
from bounds.greedy_gq import constants as c
from bounds.greedy_gq import passages as steps
from bounds.greedy_gq.averaged import Q, X, e_zeta
from bounds.greedy_gq.measure import MEASUREMENTS
from bounds.greedy_gq.recursion import t
from bounds.greedy_gq.symbols import sheet

LETTERS = {"w0": "ω_0", "r_theta": "R", "steps": "T", "softmax": "σ"}
ZERO, ONE = np.zeros(1), np.ones(1)


def _coin(reward: float) -> SmallProblem:
    words = f"φ = 1 and a reward of ±{reward} by the next state"
    return two_states(0.5, (1, 1), words, rewards=[[[reward, -reward]]] * 2)


def _set_up(problem: SmallProblem, **numbers: Any) -> tuple[str, Analysis, GreedyGQ]:
    numbers["softmax"] = 0.001
    run = problem.run(GreedyGQ, numbers | {"r_w": numbers["r_theta"]})
    analysis = Analysis(sheet, MEASUREMENTS, run, envelope_in(numbers))
    return f"{problem.words}; one action; {listed(numbers, LETTERS)}.", analysis, analysis.run.model


def _alternating(gamma: float = 0.9) -> tuple[str, Analysis, GreedyGQ]:
    """The next feature tends to oppose this one, so the two parts of ∇δ = γφ̂ − φ add up."""
    return _set_up(two_states(0.95, (1, -1), "φ = ±1 and no reward", rewards=[0, 0]), gamma=gamma, r_theta=1)


def _far_from_stationary() -> tuple[str, Analysis, GreedyGQ]:
    return _set_up(
        opposite_rewards(0.25, 1), gamma=0, theta0=1, r_theta=4, alpha=1e-8, beta=1e-8, m=1, rho=0.5
    )


def _slow_to_mix(start: list[float], started: str) -> tuple[str, Analysis, GreedyGQ]:
    problem = two_states(0.005, (1, 0), f"φ = 1 and 0 and no reward, {started}", rewards=[0, 0], start=start)
    return _set_up(problem, gamma=0, w0=1, r_theta=1, alpha=1e-14, beta=1e-7, m=1, rho=0.99)


def _zeta(model: GreedyGQ, theta: Floats) -> Floats:
    """ζ on every transition."""
    gradient = model.gradient(theta)
    return (gradient / 2 + model.split(np.arange(len(model.chain.state)), theta, ZERO).f1) @ gradient


def _mean_squares(analysis: Analysis, affine: Callable[[Floats, Floats], Floats], horizon: int) -> Floats:
    """[t, s]: E[f(θ_t, ω_t)²; S_t = s] for t = 0, …, horizon, from the moments of x = (θ, ω, 1)."""
    model = analysis.run.model
    chain, (alpha, beta) = model.chain, analysis.run.schedule.first

    def matrix_of(function: Callable[[Floats, Floats], Any]) -> Floats:
        at_theta, at_w, offset = (np.ravel(function(*x)) for x in ((ONE, ZERO), (ZERO, ONE), (ZERO, ZERO)))
        return np.column_stack([at_theta - offset, at_w - offset, offset])

    step = np.zeros((chain.n_states, 9, chain.n_states, 9))
    for o, probability in enumerate(chain.probability):
        update = matrix_of(partial(model.update, o, alpha=alpha, beta=beta))
        H = np.vstack([update, [0, 0, 1]])
        step[chain.next_state[o], :, chain.state[o]] += probability * np.kron(H, H)

    x, f = np.concatenate([model.theta0, model.w0, ONE]), matrix_of(affine)[0]
    moments = [np.outer(chain.start, np.kron(x, x))]
    for _ in range(horizon):
        moments.append(np.einsum("aibj,bj->ai", step, moments[-1]))
    return np.array(moments) @ np.kron(f, f)


def _mean_zeta_g2(analysis: Analysis, step: int) -> float:
    """E ζ_g2 = E[z²(C − φ²)]."""
    model = analysis.run.model
    squares = _mean_squares(analysis, lambda theta, w: w - model.w_star(theta), step)[-1]
    return float(squares @ (model.C.item() - model.features.ravel() ** 2))


def _at_step_zero(words: str, analysis: Analysis, noise: str, true: Any, claim: Constant) -> Counterexample:
    """Other errata make the printed constants too small, so the display is also tried with the right ones."""
    comparison = compare(
        f"{noise} at step 0", true, claim, lambda edition: analysis.values(edition).given({t: 0})
    )
    with_right_constants = analysis.values(Edition.CORRECTED)[claim.formula(Edition.PRINTED)]
    return Counterexample(
        words,
        [comparison],
        f"With the corrected constants, the printed display still gives {steady_text(with_right_constants)}.",
    )


def missing_gradient_term() -> Iterator[Counterexample]:
    words, analysis, model = _alternating()
    slope = model.C @ (model.w_star(ONE) - model.w_star(ZERO))
    yield Counterexample(words, [compare("‖∇E[δφ]‖", abs(slope), steps.slope_44, analysis.values)])


def smoothness() -> Iterator[Counterexample]:
    for gamma in (0.9, 0.1):
        words, analysis, model = _alternating(gamma)
        slope = model.gradient(ONE) - model.gradient(ZERO)
        yield Counterexample(words, [compare("‖∇J(1) − ∇J(0)‖", abs(slope), c.K, analysis.values)])


def noise_constants() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(_coin(1), gamma=0.01, r_theta=1)
    at_one, at_zero = _zeta(model, ONE), _zeta(model, ZERO)
    yield Counterexample(
        words,
        [
            compare("max |ζ(1) − ζ(0)|", abs(at_one - at_zero).max(), c.c_zeta, analysis.values),
            compare("max |ζ(1)|", abs(at_one).max(), c.k_zeta / 2, analysis.values),
        ],
        "The maxima are over the transitions. The claims are c_ζ and k_ζ/2.",
    )


def gradient_bound() -> Iterator[Counterexample]:
    words, analysis, model = _alternating()
    yield Counterexample(
        words, [compare("‖∇J(1)‖", abs(model.gradient(ONE)), steps.gradient_102, analysis.values)]
    )


def tracking_radius() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(
        one_state(1), gamma=0, theta0=-1, w0=-1, r_theta=1, alpha=0.09, beta=0.1, steps=200
    )
    yield Counterexample(
        words,
        [compare("‖z_0‖", abs(model.w0 - model.w_star(model.theta0)), c.Z, analysis.values)],
        "R does bound the iterates: the largest |θ_t| or |ω_t| of the run is "
        f"{steady_text(np.abs(path_of(analysis.run)).max())}.",
    )


def projected_theta() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(
        one_state(10), gamma=0, r_theta=1, steps=10**15, alpha=1e-10, beta=1e-5, m=1, rho=0.5
    )
    ball = np.array([[-1], [1]]) * analysis.run.radii.theta  # ∇J is affine, and has one sign on the ball
    least = float((model.gradient(ball) ** 2).min())
    yield Counterexample(
        words,
        [Discrepancy("least ‖∇J‖² on the ball", least, float(analysis.values(Edition.PRINTED)[X]))],
        "No run that is kept in the ball can average less. The corrected bound, "
        f"{steady_text(analysis.values(Edition.CORRECTED)[X])}, is about a free run, and counts the steps "
        "after it leaves as zero.",
    )


def dropped_first_noise() -> Iterator[Counterexample]:
    words, analysis, model = _far_from_stationary()
    true = transition_mean(model, model.chain.start, _zeta(model, model.theta0))
    yield _at_step_zero(words, analysis, "E ζ", true, steps.slow_noise_69)


def early_mixing() -> Iterator[Counterexample]:
    words, analysis, model = _far_from_stationary()
    z = model.w0 - model.w_star(model.theta0)
    f2 = model.split(np.arange(len(model.chain.state)), model.theta0, z).f2
    true = transition_mean(model, model.chain.start, f2 @ z)
    yield _at_step_zero(words, analysis, "E ζ_f2", true, steps.fast_noise_80)


def missing_mixing_term() -> Iterator[Counterexample]:
    words, analysis, _ = _slow_to_mix([0, 1], "started where φ = 0")
    yield _at_step_zero(words, analysis, "E ζ_g2", _mean_zeta_g2(analysis, 0), steps.early_noise_87)


def extra_stepsize() -> Iterator[Counterexample]:
    words, analysis, _ = _slow_to_mix([0.5, 0.5], "started from the stationary law")
    step = int(analysis.values()[c.tau_beta]) + 1
    true = _mean_zeta_g2(analysis, step)
    yield Counterexample(
        words, [compare(f"E ζ_g2 at step {step}", true, steps.late_noise_88, analysis.values)]
    )


def descent_variance() -> Iterator[Counterexample]:
    words, analysis, model = _set_up(
        _coin(10), gamma=0, r_theta=20, alpha=0.01, beta=0.1, steps=10_000, m=1, rho=0.5
    )
    average = (
        _mean_squares(analysis, lambda theta, _: model.gradient(theta), analysis.run.steps).sum(1).mean()
    )
    yield Counterexample(
        words,
        [
            compare(
                "½·avg E‖∇J‖², in (99)",
                average / 2,
                Q / 2,
                lambda edition: analysis.values(edition).given({e_zeta: 0}),
            ),
            compare("avg E‖∇J‖², against X", average, X, analysis.values),
        ],
        "No run leaves the ball. Each reward is independent of the past, so E ζ = 0 in (99).",
    )
