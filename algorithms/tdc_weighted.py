"""TDC as in section 11.7 of Sutton and Barto, where the ratio p weighs the whole update of w:

    θ ← θ + α p (δφ − γ (φᵀw) φ′)        w ← w + β p (δ − φᵀw) φ

It has the means of TDC, and other noise.
"""

from algorithms.base.arrays import Floats
from algorithms.tdc import TDC
from algorithms.updates.linearisation import Transition


class WeightedTDC(TDC):
    """Sutton and Barto's TDC on a problem.

    Parameters
    ----------
    problem : Problem
        With features of the state.

    Examples
    --------
    >>> from algorithms import from_arrays
    >>> model = WeightedTDC(from_arrays([[1]], [1], gamma=0.5))
    >>> model.update(0, model.theta0, model.w0 + 1, alpha=0.1, beta=0.2)
    (array([0.05]), array([1.]))
    """

    name, title, has_papers_w = "tdc-weighted", "Weighted TDC", True

    def w_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        return x.ratio * (x.td_error(theta) - x.estimate(w)) * x.phi
