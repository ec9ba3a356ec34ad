"""TD with gradient correction (TDC), in the notation of Xu, Zou and Liang.

With the importance ratio p, and φ′ = 0 where the episode ends, a transition gives

    A_t = p φ (γφ′ − φ)ᵀ      B_t = −γ p φ′ φᵀ      C_t = −φ φᵀ      b_t = p r φ

    θ ← Π(θ + α (A_t θ + b_t + B_t w))
    w ← Π(w + β (A_t θ + b_t + C_t w))

The ratio does not enter C_t. Sutton and Barto's variant, where it does, has the same means and other noise.
A, B, C and b are the means under the stationary law, θ* = −A⁻¹b, and w*(θ) = −C⁻¹(Aθ + b).
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from algorithms.arrays import Bools, Floats
from algorithms.chain import HOW_TO_END
from algorithms.errors import InputError
from algorithms.features import SMALLEST_WEIGHT, Orthonormal, Regression, spans_all_directions
from algorithms.linalg import dot, for_products, project, spectral_norm
from algorithms.model import UNBOUNDED, Model, Radii
from algorithms.policies import policy_values, target_policy
from algorithms.problem import Problem

SINGULAR = 1e-11  # for the smallest singular value of C⁻¹A, where C⁻¹A = I at γ = 0
LARGEST_RATIO = 1e100  # its square must stay inside float64


class TDC(Model):
    """Off-policy evaluation on a problem. `features` is [s, d], and `ratio` is per transition."""

    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem.features, str) and problem.features.ndim != 2:
            raise InputError(
                f"TDC needs features of the state, with shape [s][d], but these have shape "
                f"{list(problem.features.shape)}. Features of state and action are for Greedy-GQ."
            )
        super().__init__(problem)
        chain, law = self.chain, self.chain.stationary
        self.features = phi = self.rows
        self.target = target_policy(problem)
        self.ratio = self._importance_ratios()
        if not spans_all_directions(phi, law):
            raise InputError(
                f"C is singular: the behaviour leaves {chain.name_states(law <= SMALLEST_WEIGHT)} for ever, "
                "or all but, and the other states' features do not span theirs, so their values cannot be "
                f"learned. If episodes end in the other states, {HOW_TO_END}."
            )

        weight = chain.probability * self.ratio
        onward = chain.by_state_pair(weight * chain.discount)
        next_phi = onward @ phi  # E[pγφ′ | s]
        reward = np.bincount(chain.state, weight * chain.reward, chain.n_states)  # E[pr | s]
        self.regression = Regression(phi, law)
        weighted, solver = for_products(phi.T * law), for_products(self.regression.solver)
        self.A: Floats = weighted @ (next_phi - phi)
        self.B: Floats = -(weighted @ next_phi).T.copy()
        self.C: Floats = -self.regression.covariance
        self.b: Floats = weighted @ reward
        self.C_inv_A: Floats = solver @ (phi - next_phi)
        self.C_inv_b: Floats = -(solver @ reward)

        # C⁻¹ takes the states' rarity out of A, and orthonormal features take out the user's units.
        self._frame = Orthonormal(phi)
        unit_phi = phi @ self._frame.out_of
        self._unit_C_inv_A = self._frame.into @ solver @ (unit_phi - onward @ unit_phi)
        self._require_nonsingular_A()
        self.theta_star: Floats = 0 - self._solve(self.C_inv_b)  # a plain minus would turn 0 into −0

    def sample_matrices(self, o: int) -> tuple[Floats, Floats, Floats, Floats]:
        """A_t, B_t, C_t and b_t of transition o."""
        chain, p = self.chain, self.ratio[o]
        phi = self.features[chain.state[o]]
        gamma_next_phi = chain.discount[o] * self.features[chain.next_state[o]]
        return (
            p * np.outer(phi, gamma_next_phi - phi),
            -p * np.outer(gamma_next_phi, phi),
            -np.outer(phi, phi),
            p * chain.reward[o] * phi,
        )

    def update(
        self, o: int, theta: Floats, w: Floats, alpha: float, beta: float, radii: Radii = UNBOUNDED
    ) -> tuple[Floats, Floats]:
        """One step, as the paper writes it. Everything faster is tested against this."""
        A_t, B_t, C_t, b_t = self.sample_matrices(o)
        return (
            project(theta + alpha * (A_t @ theta + b_t + B_t @ w), radii.theta),
            project(w + beta * (A_t @ theta + b_t + C_t @ w), radii.w),
        )

    def directions(self, o: int | np.ndarray, theta: Floats, w: Floats) -> tuple[Floats, Floats]:
        chain, p = self.chain, self.ratio[o, None]
        phi = self.features[chain.state[o]]
        gamma_next_phi = chain.discount[o, None] * self.features[chain.next_state[o]]
        td_step = p * (chain.reward[o, None] + dot(gamma_next_phi - phi, theta)) * phi
        return td_step - p * dot(phi, w) * gamma_next_phi, td_step - dot(phi, w) * phi

    def w_star(self, theta: Floats) -> Floats:
        return -(theta @ self.C_inv_A.T + self.C_inv_b)

    @cached_property
    def slowest_rate(self) -> float:
        """The smallest eigenvalue of −AᵀC⁻¹A, found through its inverse so that rare states keep digits."""
        return spectral_norm(self._solve(self.regression.whitening)) ** -2

    @cached_property
    def true_values(self) -> Floats:
        """The target policy's value in each of the chain's states; NaN where it has none."""
        return policy_values(self.problem.mdp, self.target)[self.chain.states]

    def _rows_used(self) -> Bools:
        return np.isin(np.arange(self.problem.mdp.n_states), self.chain.states)

    def _importance_ratios(self) -> Floats:
        chain = self.chain
        target = self.target[chain.states]
        uncovered = np.argwhere(target > LARGEST_RATIO * chain.behaviour)
        if uncovered.size:
            state, action = uncovered[0]
            raise InputError(
                f"The target is not covered: it takes an action that the behaviour never does "
                f"({chain.mdp.name_pair(chain.states[state], action)})."
            )
        return target[chain.state, chain.action] / chain.behaviour[chain.state, chain.action]

    def _solve(self, right: Floats) -> Floats:
        """(C⁻¹A)⁻¹ · right."""
        return self._frame.out_of @ np.linalg.solve(self._unit_C_inv_A, self._frame.into @ right)

    def _require_nonsingular_A(self) -> None:
        matrix, tolerance = self._unit_C_inv_A, max(SINGULAR, 1e-14 * self._frame.conditioning)
        # The Frobenius norm settles most cases, at a fraction of the cost of the singular values.
        size = float(np.linalg.norm(matrix))
        if tolerance * max(1, size) * np.linalg.cond(matrix, "fro") < size:
            return
        singular = linalg.svdvals(matrix)
        if singular[-1] < tolerance * max(1, singular[0]):
            raise InputError(
                f"A is singular (the smallest singular value of C⁻¹A is {singular[-1]:.2g}), so there is no "
                "single θ*. Change gamma, the target or the features."
            )
