"""GTD2 (Sutton et al., 2009), with the importance ratio p where Ghiassian et al. (2020) put it:

θ ← θ + α p (φᵀw) (φ − γφ′)        w ← w + β (pδ − φᵀw) φ
"""

from algorithms.base.arrays import Floats
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.linearisation import Transition


class GTD2(LinearAlgorithm):
    """GTD2 on a problem.

    Parameters
    ----------
    problem : Problem
        With features of the state.

    Examples
    --------
    >>> from algorithms import from_arrays
    >>> model = GTD2(from_arrays([[1]], [1], gamma=0.5))
    >>> model.update(0, model.theta0, model.w0 + 1, alpha=0.1, beta=0.2)
    (array([0.05]), array([1.]))
    """

    name, title, has_papers_w = "gtd2", "GTD2", True

    def theta_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        return x.ratio * x.estimate(w) * (x.phi - x.gamma_next_phi)

    def w_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        return (x.ratio * x.td_error(theta) - x.estimate(w)) * x.phi
