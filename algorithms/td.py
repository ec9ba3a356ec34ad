"""Off-policy TD(0). With the TD error δ and the importance ratio p,

θ ← θ + α p δ φ
"""

from algorithms.base.arrays import Floats
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.linearisation import Transition


class TD(LinearAlgorithm):
    """TD(0) on a problem. Off-policy it can diverge.

    Parameters
    ----------
    problem : Problem
        With features of the state.

    Examples
    --------
    >>> from algorithms import from_arrays
    >>> model = TD(from_arrays([[1]], [1], gamma=0.5))
    >>> model.update(0, model.theta0, model.w0, alpha=0.1, beta=0.2)[0]
    array([0.1])
    """

    name, title = "td", "TD(0)"

    def theta_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        return x.ratio * x.td_error(theta) * x.phi
