"""TD with regularised corrections (Ghiassian et al., 2020): TDC, with a w that decays at the rate κ.

θ ← θ + α p (δφ − γ (φᵀw) φ′)        w ← w + β ((pδ − φᵀw) φ − κw)
"""

from algorithms.base.arrays import Floats
from algorithms.tdc import TDC
from algorithms.updates.algorithm import Parameter
from algorithms.updates.linearisation import Transition


class TDRC(TDC):
    """TDRC on a problem.

    Parameters
    ----------
    problem : Problem
        With features of the state.
    regularisation : float
        κ, for your own features. With 0 this is TDC.

    Examples
    --------
    >>> from algorithms import from_arrays
    >>> model = TDRC(from_arrays([[1]], [1], gamma=0.5))
    >>> model.update(0, model.theta0, model.w0 + 1, alpha=0.1, beta=0.2)
    (array([0.05]), array([0.8]))
    """

    name, title, has_papers_w = "tdrc", "TDRC", True
    parameters = (Parameter("regularisation", "The rate at which w decays.", 1.0, 0, 1e30, letter="κ"),)
    regularisation: float

    def w_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        return super().w_direction(x, theta, w) - self.regularisation * w
