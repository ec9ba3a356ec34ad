"""TD with gradient correction (TDC), as Xu, Zou and Liang analyse it. With the TD error δ and the ratio p,

θ ← θ + α p (δφ − γ (φᵀw) φ′)        w ← w + β (pδ − φᵀw) φ
"""

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.linearisation import Transition


class TDC(LinearAlgorithm):
    """TDC on a problem.

    Parameters
    ----------
    problem : Problem
        With features of the state.

    Examples
    --------
    >>> from algorithms import from_arrays
    >>> model = TDC(from_arrays([[1]], [1], gamma=0.5))
    >>> model.update(0, model.theta0, model.w0 + 1, alpha=0.1, beta=0.2)
    (array([0.05]), array([1.]))
    """

    name, title, has_papers_w = "tdc", "TDC", True

    def theta_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        return x.ratio * (x.td_error(theta) * x.phi - x.estimate(w) * x.gamma_next_phi)

    def w_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        return (x.ratio * x.td_error(theta) - x.estimate(w)) * x.phi

    def sample_matrices(self, o: int) -> tuple[Floats, Floats, Floats, Floats]:
        """The paper's A_t, B_t, C_t and b_t: θ gains α(A_t θ + b_t + B_t w), and w β(A_t θ + b_t + C_t w)."""
        d, (U, V) = self.dimension, self.system.factors(np.array([o]))
        G = U[0] @ V[0].T + self.system.constant
        return G[:d, :d], G[:d, d:-1], G[d:-1, d:-1], self.directions(o, np.zeros(d), np.zeros(d))[0]
