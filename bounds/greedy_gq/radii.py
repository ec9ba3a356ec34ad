"""The default radii. Any radii give a true statement; these aim to make leaving the balls unlikely.

R is twice as far as the noise-free flow θ′ = −∇J/2 goes during the run, plus room for noise where the
flow stays at 0. The ω-ball then holds ω*(θ) for every θ in the θ-ball.
"""

import numpy as np

from algorithms.greedy_gq import GreedyGQ
from algorithms.model.model import Radii
from algorithms.updates.run import Run
from bounds.analysis.measuring import Analysis
from bounds.core.editions import Edition
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.constants import W
from bounds.greedy_gq.flow import Flow


def default_radii(run: Run[GreedyGQ], edition: str) -> Radii:
    """The run's own radii, where it has them."""
    model, known = run.model, Analysis(s.sheet, {}, run).values(Edition.SHARP)
    theta, w0 = run.scaled_radii.theta, float(known[s.norm_w0])
    if theta == np.inf:
        farthest = model.remembered(Flow).reach(float(known[s.duration])).theta
        theta = 2 * farthest + model.r_max / float(known[s.lambda_]) ** 0.5 or model.scale
    has_one_radius = edition == Edition.PRINTED
    w = max(theta, w0) if has_one_radius else w0 + float(known.given({s.R: theta})[W])
    defaults = Radii(theta / model.scale, w / model.scale)
    return Radii(
        *(given if given < np.inf else found for given, found in zip(run.radii, defaults, strict=True))
    )
