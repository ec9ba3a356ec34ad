"""The inputs that many papers have, under letters of their own. A symbol with a role needs no measurement."""

from typing import Any, NamedTuple

from algorithms.base.numbers import Range


class Role(NamedTuple):
    """`details` are keywords of `Section.given`. The letter and the meaning are for `standard`."""

    latex: str
    meaning: str
    details: dict[str, Any]


_DECAY = {"domain": Range(0, 10)}
_STEPSIZE, _LENGTH, _COUNT = {"sign": "positive", "degree": 2}, {"degree": 1}, {"integer": True}

ROLES = {
    "steps": Role("T", "Number of steps.", _COUNT),
    "alpha": Role(r"\alpha", "Stepsize of θ, or the first one.", _STEPSIZE),
    "beta": Role(r"\beta", "Stepsize of w, or the first one.", _STEPSIZE),
    "alpha_decay": Role(r"\eta_\alpha", "Decay of θ's stepsize: α_t = α/(1+t)^η_α.", _DECAY),
    "beta_decay": Role(r"\eta_\beta", "Decay of w's stepsize: β_t = β/(1+t)^η_β.", _DECAY),
    "blocks": Role("N", "Number of blocks that halve the stepsizes.", _COUNT),
    "span": Role("t_N", "Number of steps that those blocks fill.", _COUNT),
    "R_theta": Role(r"R_\theta", "Radius of the ball that θ is projected on.", _LENGTH),
    "R_w": Role("R_w", "Radius of the ball that w is projected on.", _LENGTH),
    "goal": Role(r"\epsilon", "The error to reach.", {"sign": "positive", "degree": 2}),
    "gamma": Role(r"\gamma", "Discount factor.", {"domain": Range(0, 1)}),
    "r_max": Role(r"r_{\max}", "Largest absolute reward of any transition.", {}),
    "lambda": Role(
        r"\lambda", "Smallest eigenvalue of E[φφᵀ].", {"sign": "positive", "domain": Range(0, 1, "(]")}
    ),
    "m": Role(
        "m", "Mixing factor: the chain is within m·ρ^t of its law after t steps.", {"sign": "positive"}
    ),
    "rho": Role(r"\rho", "Mixing rate.", {"sign": "positive", "domain": Range(0, 1, "()")}),
    "norm_theta0": Role(r"\|\theta_0\|", "Length of the first θ.", _LENGTH),
    "norm_w0": Role(r"\|w_0\|", "Length of the first w.", _LENGTH),
    "norm_z0": Role(r"\|z_0\|", "First tracking error, z = w − w*(θ).", _LENGTH),
    "norm_theta_star": Role(r"\|\theta^*\|", "Length of θ* = −A⁻¹b.", _LENGTH),
    "norm_e0": Role(r"\|\theta_0 - \theta^*\|", "Distance from the first θ to θ*.", _LENGTH),
}
