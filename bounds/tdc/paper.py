"""TDC and its analysis, as the frame sees them; and TD(0), which runs on the same model."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

import numpy as np

from algorithms import simulation
from algorithms.model import UNBOUNDED, Radii
from algorithms.problem import Problem
from algorithms.tdc import TDC
from bounds.core.constant import Edition
from bounds.core.paper import Algorithm, Approximation, Paper, Quantity
from bounds.core.theorem import Theorem
from bounds.core.values import Measurements
from bounds.settings import Settings
from bounds.tdc import symbols
from bounds.tdc.constants import trivial_error, trivial_tracking
from bounds.tdc.displays import theorem_1_displays
from bounds.tdc.measure import costly, measure
from bounds.tdc.recursion import recursion
from bounds.tdc.theorem1 import theorem_1
from bounds.tdc.theorem2 import theorem_2
from bounds.tdc.theorem3 import theorem_3

if TYPE_CHECKING:
    from bounds.study import Study

BY_PROJECTION = "projection alone guarantees"
ERROR = Quantity("E‖θ_t − θ*‖²", r"\mathbb{E}\|\theta_t - \theta^*\|^2", trivial_error, BY_PROJECTION)
TRACKING = Quantity("E‖z_t‖²", r"\mathbb{E}\|z_t\|^2", trivial_tracking, BY_PROJECTION)


class PlainTD(Algorithm):
    title = "TD(0)"
    quantities = {"error": ERROR}
    own_options = frozenset({"blocks"})
    edge = "projected"

    def model(self, problem: Problem, settings: Settings) -> TDC:
        return TDC(problem)

    def default_stepsizes(self, settings: Settings) -> tuple[float, float]:
        return 0.01, 0.1

    def radii(self, study: "Study") -> Radii:
        return UNBOUNDED

    def simulator(self) -> Callable[..., "simulation.Simulation"]:
        return simulation.simulate_td


class XuZouLiang(PlainTD, Paper):
    title = "TDC"
    quantities = {"error": ERROR, "tracking": TRACKING}
    own_options = frozenset({"blocks", "beta", "beta_decay", "r_theta", "r_w"})
    has_exact_error = True
    authors = "Xu, Zou and Liang (2019)"
    reference = (
        'Tengyu Xu, Shaofeng Zou and Yingbin Liang, "Two Time-scale Off-Policy TD Learning: Non-asymptotic '
        'Analysis over Markovian Samples", NeurIPS 2019'
    )
    sheet = symbols.sheet
    roles = symbols.roles
    theorems = (theorem_1, theorem_1_displays, theorem_2, theorem_3, recursion)
    tightest = (Edition.SHARP, recursion)

    def radii(self, study: "Study") -> Radii:
        model, settings = cast(TDC, study.model), study.settings
        solution, theta0, w0 = (
            float(np.linalg.norm(each)) / model.scale for each in (model.theta_star, model.theta0, model.w0)
        )
        theta = settings.r_theta or 2 * max(solution, theta0) or 1.0
        return Radii(theta, settings.r_w or max(costly(model).norm_CA() * (theta + solution), w0))

    def simulator(self) -> Callable[..., "simulation.Simulation"]:
        return simulation.simulate_tdc

    def default_theorem(self, settings: Settings) -> Theorem:
        if settings.blocks:
            return recursion
        return theorem_1 if settings.alpha_decay or settings.beta_decay else theorem_2

    def measure(self, study: "Study") -> Measurements:
        return measure(cast(TDC, study.model), study.settings)

    def approximation(self, study: "Study") -> Approximation:
        model = cast(TDC, study.model)
        chain, true, approximate = model.chain, model.true_values, model.features @ model.theta_star
        start_value = chain.start[chain.start > 0] @ true[chain.start > 0]
        return Approximation(
            theta_star=model.coordinates.to_user(model.theta_star).tolist(),
            start_value=None if np.isnan(start_value) else float(start_value),
            start_approximation=float(chain.start @ approximate),
            states=[chain.mdp.state_name(state) for state in chain.states],
            true_values=[None if np.isnan(value) else value for value in true.tolist()],
            approximate_values=approximate.tolist(),
        )
