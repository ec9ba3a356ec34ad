"""The default radii. Any radii give a true statement; these aim to make leaving the balls unlikely.

R is twice as far as the noise-free flow θ′ = −∇J/2 goes, plus room for noise where the flow stays at 0.
The ω-ball then holds ω*(θ) for every θ in the θ-ball.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, cast

import numpy as np

from algorithms.greedy_gq import GreedyGQ
from algorithms.model import Radii
from bounds.core.constant import Edition
from bounds.core.values import Values
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.averaged import N
from bounds.greedy_gq.constants import W

if TYPE_CHECKING:
    from bounds.study import Study

FLOW_TIME = 1000.0  # the flow is followed no longer than this,
FLOW_STEPS = 1000  # and in no more steps


def radii_of(study: "Study") -> Radii:
    model, settings = cast(GreedyGQ, study.model), study.settings
    eigenvalue, w0 = model.regression.smallest_eigenvalue, float(np.linalg.norm(model.w0))
    problem = {s.gamma: model.gamma, s.r_max: model.r_max, s.lambda_: eigenvalue}
    known = Values(Edition.SHARP, {**problem, **study.run_numbers, s.alpha_decay: settings.alpha_decay})

    if settings.r_theta:
        theta = settings.r_theta * model.scale
    else:
        farthest = _farthest_on_flow(model, duration=min(float(known[s.alpha * N]), FLOW_TIME))
        theta = 2 * farthest + model.r_max / eigenvalue**0.5 or model.scale
    has_one_radius = settings.edition == Edition.PRINTED
    w = max(theta, w0) if has_one_radius else w0 + float(known.given({s.R: theta})[W])
    return Radii(settings.r_theta or theta / model.scale, settings.r_w or w / model.scale)


@lru_cache(maxsize=2)  # a search over horizons comes back to the same flow
def _farthest_on_flow(model: GreedyGQ, duration: float) -> float:
    from scipy.integrate import RK45  # slow to import, and not needed where the radius is given

    farthest = np.linalg.norm(model.theta0)
    flow = RK45(
        lambda _, theta: -model.gradient(theta) / 2,
        0,
        model.theta0,
        duration,
        # One absolute tolerance for all coordinates keeps the answer the same when the features are rotated.
        rtol=1e-13,
        atol=1e-8 * (farthest + model.r_max or 1),
    )
    for _ in range(FLOW_STEPS):
        if flow.status != "running":
            break
        flow.step()
        farthest = max(farthest, np.linalg.norm(flow.y))
    return float(farthest)
