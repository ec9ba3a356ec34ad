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
from bounds.analysis import small_problems as small
from bounds.analysis.measuring import Analysis
from bounds.analysis.small_problems import Example, SmallProblem, one_state, opposite_rewards, two_states
from bounds.core.constant import Constant
from bounds.core.editions import Edition
from bounds.core.erratum import Counterexample, Discrepancy, steady_text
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


def _set_up(problem: SmallProblem, **numbers: Any) -> Example:
    numbers["softmax"] = 0.001
    run = problem.run(GreedyGQ, numbers | {"r_w": numbers["r_theta"]})
    words = f"{problem.words}; one action; {small.listed(numbers, LETTERS)}."
    return Example(words, Analysis(sheet, MEASUREMENTS, run, small.envelope_in(numbers)).values, run)


def _alternating(gamma: float = 0.9) -> Example:
    """The next feature tends to oppose this one, so the two parts of ∇δ = γφ̂ − φ add up."""
    return _set_up(two_states(0.95, (1, -1), "φ = ±1 and no reward", rewards=[0, 0]), gamma=gamma, r_theta=1)


def _far_from_stationary() -> Example:
    return _set_up(
        opposite_rewards(0.25, 1), gamma=0, theta0=1, r_theta=4, alpha=1e-8, beta=1e-8, m=1, rho=0.5
    )


def _slow_to_mix(start: list[float], started: str) -> Example:
    problem = two_states(0.005, (1, 0), f"φ = 1 and 0 and no reward, {started}", rewards=[0, 0], start=start)
    return _set_up(problem, gamma=0, w0=1, r_theta=1, alpha=1e-14, beta=1e-7, m=1, rho=0.99)


def _zeta(case: Example, theta: Floats) -> Floats:
    """ζ on every transition."""
    gradient = case.model.gradient(theta)
    return (gradient / 2 + case.parts_at(theta, ZERO).f1) @ gradient


def _mean_squares(case: Example, affine: Callable[[Floats, Floats], Floats], horizon: int) -> Floats:
    """[t, s]: E[f(θ_t, ω_t)²; S_t = s] for t = 0, …, horizon, from the moments of x = (θ, ω, 1)."""
    model, chain, (alpha, beta) = case.model, case.model.chain, case.run.schedule.first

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


def _mean_zeta_g2(case: Example, step: int) -> float:
    """E ζ_g2 = E[z²(C − φ²)]."""
    squares = _mean_squares(case, lambda theta, w: w - case.model.w_star(theta), step)[-1]
    return float(squares @ (case.model.C.item() - case.model.features.ravel() ** 2))


def _at_step_zero(case: Example, noise: str, true: Any, claim: Constant) -> Counterexample:
    """Other errata make the printed constants too small, so the display is also tried with the right ones."""
    with_right_constants = case.text(claim.formula(Edition.PRINTED))
    remark = f"With the corrected constants, the printed display still gives {with_right_constants}."
    return case.given({t: 0}).refuting(f"{noise} at step 0", true, claim, remark)


def missing_gradient_term() -> Iterator[Counterexample]:
    case = _alternating()
    slope = case.model.C @ (case.model.w_star(ONE) - case.model.w_star(ZERO))
    yield case.refuting("‖∇E[δφ]‖", abs(slope), steps.slope_44)


def smoothness() -> Iterator[Counterexample]:
    for case in map(_alternating, (0.9, 0.1)):
        yield case.refuting("‖∇J(1) − ∇J(0)‖", abs(case.model.gradient(ONE) - case.model.gradient(ZERO)), c.K)


def noise_constants() -> Iterator[Counterexample]:
    case = _set_up(_coin(1), gamma=0.01, r_theta=1)
    at_one, at_zero = _zeta(case, ONE), _zeta(case, ZERO)
    yield case.showing(
        case.compare("max |ζ(1) − ζ(0)|", abs(at_one - at_zero).max(), c.c_zeta),
        case.compare("max |ζ(1)|", abs(at_one).max(), c.k_zeta / 2),
        remark="The maxima are over the transitions. The claims are c_ζ and k_ζ/2.",
    )


def gradient_bound() -> Iterator[Counterexample]:
    case = _alternating()
    yield case.refuting("‖∇J(1)‖", abs(case.model.gradient(ONE)), steps.gradient_102)


def tracking_radius() -> Iterator[Counterexample]:
    case = _set_up(one_state(1), gamma=0, theta0=-1, w0=-1, r_theta=1, alpha=0.09, beta=0.1, steps=200)
    largest = steady_text(np.abs(case.path()).max())
    remark = f"R does bound the iterates: the largest |θ_t| or |ω_t| of the run is {largest}."
    yield case.refuting("‖z_0‖", abs(case.z0), c.Z, remark)


def projected_theta() -> Iterator[Counterexample]:
    case = _set_up(one_state(10), gamma=0, r_theta=1, steps=10**15, alpha=1e-10, beta=1e-5, m=1, rho=0.5)
    ball = np.array([[-1], [1]]) * case.run.radii.theta  # ∇J is affine, and has one sign on the ball
    least = float((case.model.gradient(ball) ** 2).min())
    yield case.showing(
        Discrepancy("least ‖∇J‖² on the ball", least, case.value(X, Edition.PRINTED)),
        remark=f"No run that is kept in the ball can average less. The corrected bound, {case.text(X)}, is "
        "about a free run, and counts the steps after it leaves as zero.",
    )


def dropped_first_noise() -> Iterator[Counterexample]:
    case = _far_from_stationary()
    yield _at_step_zero(case, "E ζ", case.first_mean(_zeta(case, case.model.theta0)), steps.slow_noise_69)


def early_mixing() -> Iterator[Counterexample]:
    case = _far_from_stationary()
    zeta_f2 = case.parts_at(case.model.theta0, case.z0).f2 @ case.z0
    yield _at_step_zero(case, "E ζ_f2", case.first_mean(zeta_f2), steps.fast_noise_80)


def missing_mixing_term() -> Iterator[Counterexample]:
    case = _slow_to_mix([0, 1], "started where φ = 0")
    yield _at_step_zero(case, "E ζ_g2", _mean_zeta_g2(case, 0), steps.early_noise_87)


def extra_stepsize() -> Iterator[Counterexample]:
    case = _slow_to_mix([0.5, 0.5], "started from the stationary law")
    step = int(case.value(c.tau_beta)) + 1
    yield case.refuting(f"E ζ_g2 at step {step}", _mean_zeta_g2(case, step), steps.late_noise_88)


def descent_variance() -> Iterator[Counterexample]:
    case = _set_up(_coin(10), gamma=0, r_theta=20, alpha=0.01, beta=0.1, steps=10_000, m=1, rho=0.5)
    average = _mean_squares(case, lambda theta, _: case.model.gradient(theta), case.run.steps).sum(1).mean()
    yield case.showing(
        case.given({e_zeta: 0}).compare("½·avg E‖∇J‖², in (99)", average / 2, Q / 2),
        case.compare("avg E‖∇J‖², against X", average, X),
        remark="No run leaves the ball. Each reward is independent of the past, so E ζ = 0 in (99).",
    )
