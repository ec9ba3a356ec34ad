"""The exact mean squared errors of a linear algorithm without projection.

With e = (θ − θ*, w, 1), a transition o maps e to H_o·e, so the moments Q_t(s) = E[e eᵀ; s_t = s] obey a
linear recursion,

    Q_(t+1)(s′) = Σ p(o | s)·H_o Q_t(s) H_oᵀ      over the transitions o that lead to s′,

and a quantity ‖M·e‖² has the mean Σ_s trace(M Q_t(s) Mᵀ). This is the view of TD learning as a Markov jump
linear system (Hu and Syed, 2019). Stepsizes and errors are in the user's coordinates.
"""

from algorithms.moments.cost import require_within_limits, require_within_reach
from algorithms.moments.curve import ErrorEnvelope, Moments, estimated_seconds, exact_error
from algorithms.moments.grid import stepsize_map
from algorithms.moments.planner import best_plan
from algorithms.tuning.goal import StepsizePlan
from algorithms.tuning.grid import MapPoint, StepsizeMap

__all__ = [
    "ErrorEnvelope",
    "MapPoint",
    "Moments",
    "StepsizeMap",
    "StepsizePlan",
    "best_plan",
    "estimated_seconds",
    "exact_error",
    "require_within_limits",
    "require_within_reach",
    "stepsize_map",
]
