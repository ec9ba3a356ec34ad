"""The exact mean squared error of TDC without projection.

Plain TDC is linear. With e = (θ − θ*, w, 1), a transition o maps e to H_o·e, so the moments
Q_t(s) = E[e eᵀ; s_t = s] obey a linear recursion,

    Q_(t+1)(s′) = Σ p(o | s)·H_o Q_t(s) H_oᵀ      over the transitions o that lead to s′,

and the error is the trace of the θ block of Σ_s Q_t(s). This is the view of TD learning as a Markov jump
linear system (Hu and Syed, 2019). Stepsizes and errors are in the user's coordinates.
"""

from algorithms.moments.cost import estimated_seconds
from algorithms.moments.curve import Moments, exact_error
from algorithms.moments.grid import MapPoint, StepsizeMap, stepsize_map
from algorithms.moments.planner import Plan, best_plan

__all__ = [
    "MapPoint",
    "Moments",
    "Plan",
    "StepsizeMap",
    "best_plan",
    "estimated_seconds",
    "exact_error",
    "stepsize_map",
]
