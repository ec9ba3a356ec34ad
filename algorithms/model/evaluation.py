"""Off-policy evaluation with linear features: what every linear algorithm solves, and its errors.

With the importance ratio p, φ′ = 0 where the episode ends, and means under the behaviour's stationary law μ,

    A = E[p φ (γφ′ − φ)ᵀ]      B = E[−γ p φ′ φᵀ]      C = E[−φ φᵀ]      b = E[p r φ]

as Xu, Zou and Liang write them. The solution is θ* = −A⁻¹b, and w*(θ) = −C⁻¹(Aθ + b). The errors are

    error = ‖θ − θ*‖²                     mspbe = (Aθ + b)ᵀ(−C)⁻¹(Aθ + b)
    tracking = ‖w − w*(θ)‖²               msve = Σ μ(s) (φ(s)ᵀθ − v_π(s))²
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from algorithms.base.arrays import Bools, Floats
from algorithms.base.errors import InputError
from algorithms.base.linalg import Factor, fewest_rows, for_products, one_thread, spectral_norm
from algorithms.mdp.policies import policy_values, target_policy
from algorithms.mdp.problem import Problem
from algorithms.model.features import SMALLEST_WEIGHT, Orthonormal, Regression, spans_all_directions
from algorithms.model.model import Model

SINGULAR = 1e-11  # for the smallest singular value of C⁻¹A, where C⁻¹A = I at γ = 0
REFINEMENTS, ROUNDING = 3, 1e-13  # near γ = 1, A has lost digits that the TD errors still have
REFINED = 1e4  # true values of more than this many rewards are refined too
LARGEST_RATIO = 1e100  # its square must stay inside float64


class Anchor(NamedTuple):
    """A point from which θ is measured: its values by state, its TD errors, and θ_0 less the point.

    With those TD errors as its rewards, the problem is the same one, moved by the point.
    """

    values: Floats
    rewards: Floats
    theta0: Floats


class PolicyEvaluation(Model):
    """`features` is [s, d], and `ratio` is per transition."""

    @one_thread
    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem.features, str) and problem.features.ndim != 2:
            raise InputError(
                "Policy evaluation needs features of the state, with shape [s][d], but these have shape "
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
                f"learned. If episodes end in the other states, {chain.how_to_end(law > SMALLEST_WEIGHT)}."
            )

        weight = chain.probability * self.ratio
        onward = chain.by_state_pair(weight * chain.discount)
        next_phi = onward @ phi  # E[pγφ′ | s]
        reward = self._by_state(chain.reward)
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
        self.theta_star = self.solution(chain.reward)

    def solution(self, rewards: Floats) -> Floats:
        """θ* for these rewards of the transitions."""
        solver, reward = for_products(self.regression.solver), self._by_state(rewards)
        theta = self._solve(solver @ reward) + 0  # never −0
        for _ in range(REFINEMENTS):
            correction = self._solve(solver @ (self._mean_td_errors(self.features @ theta) + reward))
            if np.abs(correction).max() <= ROUNDING * np.abs(theta).max():
                break
            theta += correction
        return theta

    @cached_property
    def origin(self) -> Anchor:
        """At θ* as it was rounded. The sums are in twice the precision, and on the user's own features."""
        chain, phi, theta = self.chain, self.features, self.theta_star
        start = self.theta0 - theta
        if self.coordinates.given is not None:
            phi, theta, theta0 = self.coordinates.given, self.coordinates.to_user(theta), self.problem.theta0
            start = self.coordinates.to_model(-theta if theta0 is None else theta0 - theta, "theta0")
        terms = np.hstack(_exact_product(phi, theta)).tolist()
        values = np.array([math.fsum(row) for row in terms])
        rest = np.array([math.fsum([*row, -value]) for row, value in zip(terms, values, strict=True)])
        here, (onward, lost) = values[chain.state], _exact_product(chain.discount, values[chain.next_state])
        change = onward - here
        lost += (onward - (change - (change - onward))) - (here + (change - onward))  # Knuth's exact sum
        lost += chain.discount * rest[chain.next_state] - rest[chain.state]
        return Anchor(values, (chain.reward + change) + lost, start)

    def w_star(self, theta: Floats) -> Floats:
        return -(theta @ self._C_inv_A_transposed + self.C_inv_b)

    @cached_property
    def _C_inv_A_transposed(self) -> Factor:
        return Factor(self.C_inv_A.T)

    @cached_property
    @one_thread
    def slowest_rate(self) -> float:
        """The smallest eigenvalue of −AᵀC⁻¹A, found through its inverse so that rare states keep digits."""
        return spectral_norm(self._solve(self.regression.whitening)) ** -2

    @cached_property
    @one_thread
    def true_values(self) -> Floats:
        """The target policy's value in each of the chain's states; NaN where it has none."""
        mdp = self.problem.mdp
        values = policy_values(mdp, self.target)
        # Large values have lost digits. What they miss is the value of their own TD errors.
        for _ in range(REFINEMENTS if (np.abs(values) > REFINED * self.r_max).any() else 0):
            known = np.nan_to_num(values)
            onward = np.where(mdp.terminated, 0, known[mdp.next_state])
            missed = mdp.reward + (onward - known[mdp.state]) - (1 - mdp.gamma) * onward
            values += np.nan_to_num(policy_values(replace(mdp, reward=missed), self.target))
        return values[self.chain.states]

    def sensitivity(self, quantity: str) -> float:
        """About how far the constant in a readout moves, per unit of relative error in the tables."""
        if quantity != "msve":
            return 0.0
        mdp = self.problem.mdp
        if mdp.gamma < 1:
            horizon = 1 / (1 - mdp.gamma)
        else:
            lengths = policy_values(replace(mdp, reward=np.ones_like(mdp.reward)), self.target)
            horizon = np.nan_to_num(lengths[self.chain.states], nan=REFINED).max()
        return horizon * self.r_max + min(horizon, REFINED) * np.abs(np.nan_to_num(self.true_values)).max()

    def readout(self, quantity: str) -> Floats:
        """The M for which the quantity is ‖M·(θ − θ*, w, 1)‖², in the user's units."""
        return self.turned_readout(
            quantity, np.eye(self.dimension), self.features, self.features @ self.theta_star
        )

    def turned_solution(self, phi: Floats) -> Floats:
        """θ* for features `phi` with the same span, to the digits that each of their columns has."""
        weighted, reward = phi.T * self.chain.stationary, self._by_state(self.chain.reward)
        A, sizes = weighted @ self._mean_td_errors(phi), np.sqrt(np.sum(weighted * phi.T, axis=1))
        factors, theta = linalg.lu_factor((A / sizes[:, None]).astype(float)), np.zeros(len(A))
        for _ in range(REFINEMENTS):
            theta -= linalg.lu_solve(factors, ((A @ theta + weighted @ reward) / sizes).astype(float))
        return theta

    @one_thread
    def turned_readout(self, quantity: str, basis: Floats, phi: Floats, values: Floats) -> Floats:
        """`readout` for θ = basis·x, from x's features and θ*'s values. Slow coordinates keep digits."""
        d, roots = self.dimension, np.sqrt(self.chain.stationary)[:, None]
        if quantity == "error":
            return np.hstack([basis, np.zeros((d, d + 1))]) / self.scale
        if quantity == "tracking":
            C_inv_A = for_products(self.regression.solver) @ -self._mean_td_errors(phi)
            return np.hstack([C_inv_A, np.eye(d, d + 1)]).astype(float) / self.scale
        if quantity == "mspbe":
            if phi is self.features:
                whitened = for_products(roots * phi) @ self.regression.whitening
            else:  # turned features have kept their faint directions, which that product would blur
                whitened = linalg.qr((roots * phi).astype(float), mode="economic")[0]
            on_theta = for_products(whitened.T) @ (roots * -self._mean_td_errors(phi))
            offset = np.zeros((d, 1))
        else:
            on_theta, offset = roots * phi, roots * self._value_errors(values)[:, None]
        rows = fewest_rows(np.hstack([on_theta, offset]).astype(float))
        return np.hstack([rows[:, :d], np.zeros((len(rows), d)), rows[:, d:]])

    def _by_state(self, rewards: Floats) -> Floats:
        """E[pr | s]."""
        gains = self.chain.probability * self.ratio * rewards
        return np.bincount(self.chain.state, gains, self.chain.n_states).astype(float)

    def _mean_td_errors(self, values: Floats) -> Floats:
        """E[p(γv′ − v) | s], for values by state along the first axis."""
        chain = self.chain
        # Values that are nearly constant are taken about a constant, whose TD error is known.
        level = np.median(values, axis=0)
        weight = chain.probability * self.ratio
        lost = np.bincount(chain.state, weight * (1 - chain.discount), chain.n_states)
        level = np.where(np.ptp(values, axis=0) < np.abs(level) / 2, level, 0)
        onward = chain.by_state_pair(weight * chain.discount)
        return onward @ (values - level) - (values - level) - np.multiply.outer(lost, level)

    def _value_errors(self, values: Floats) -> Floats:
        """φᵀθ* − v_π, and 0 in the states that have no weight."""
        errors = np.where(self.chain.stationary > 0, values - self.true_values, 0)
        if np.isnan(errors).any():
            raise InputError(
                f"There is no value error: from {self.chain.name_states(np.isnan(errors))} the target policy "
                "may collect rewards for ever, so it has no true value. Lower gamma, or use mspbe."
            )
        return errors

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
            cause = ", as far as such nearly dependent features let it be told" * (tolerance > SINGULAR)
            raise InputError(
                f"A is singular{cause} (the smallest singular value of C⁻¹A is {singular[-1]:.2g}), so there "
                "is no single θ*. Change gamma, the target or the features."
            )


def _exact_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded product, and what the rounding lost (Dekker, 1971)."""
    a_high, b_high = ((2**27 + 1) * x - ((2**27 + 1) * x - x) for x in (a, b))
    a_low, b_low, product = a - a_high, b - b_high, a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
