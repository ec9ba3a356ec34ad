"""Greedy-GQ with a softmax target policy, in the notation of Wang and Zou (their ω is w here).

    π_θ(a|s) ∝ exp(σ θᵀφ(s,a))        V̄_θ(s) = Σ_a π_θ(a|s) θᵀφ(s,a)        φ̂_θ(s) = ∇V̄_θ(s)
    δ = r + γ V̄_θ(s′) − θᵀφ

    θ ← θ + α (δφ − γ (wᵀφ) φ̂_θ(s′))
    w ← w + β (δ − wᵀφ) φ

V̄ and φ̂ are 0 where the episode ends. With C = E[φφᵀ] and w*(θ) = C⁻¹E[δφ], the objective is the mean
squared projected Bellman error J(θ) = w*ᵀCw*. Every method of θ broadcasts over leading axes.
"""

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Bools, Floats
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_FEATURE_ENTRIES, require_at_most
from algorithms.base.linalg import Factor, dot
from algorithms.mdp.problem import Problem
from algorithms.model.features import SMALLEST_WEIGHT, Regression, spans_all_directions
from algorithms.updates.algorithm import Algorithm, Parameter
from algorithms.updates.quantities import OF_CONTROL

AnyStates = int | slice | np.ndarray
EVERY_STATE = slice(None)


class GreedyGQ(Algorithm):
    """Off-policy control on a problem. `features` is [s, a, d], and zero where `available` is not set.

    Parameters
    ----------
    problem : Problem
        With features of the state and the action.
    softmax : float
        The inverse temperature σ of the target policy.

    Examples
    --------
    >>> from algorithms import from_arrays
    >>> model = GreedyGQ(from_arrays([[1]], [2], gamma=0.5))
    >>> float(model.objective(model.theta0))
    4.0
    """

    name, title = "greedy-gq", "Greedy-GQ"
    parameters = (Parameter("softmax", "The inverse temperature.", 1.0, 0, 1e6, letter="σ"),)
    quantities, is_control, projects = OF_CONTROL, True, False
    softmax: float

    def __init__(self, problem: Problem, *values: float, **parameters: float) -> None:
        if not isinstance(problem.features, str) and problem.features.ndim != 3:
            raise InputError(
                f"Greedy-GQ needs features of state and action, with shape [s][a][d], but these have shape "
                f'{list(problem.features.shape)}. The features "tabular" suit any problem.'
            )
        super().__init__(problem)
        chain = self.chain
        self._set_parameters(*values, **parameters)
        self.available = chain.available
        require_at_most(self.available.size * self.dimension, MAX_FEATURE_ENTRIES, "feature entries")
        self.features = np.zeros((*self.available.shape, self.dimension))
        self.features[self.available] = self.rows
        law = (chain.stationary[:, None] * chain.behaviour)[self.available]
        self._require_nonsingular_C(law)

        row = (np.cumsum(self.available) - 1).reshape(self.available.shape)[chain.state, chain.action]
        given_action = chain.probability / chain.behaviour[chain.state, chain.action]
        onward = sparse.csr_array(
            (given_action * chain.discount, (row, chain.next_state)), shape=(len(law), chain.n_states)
        )
        self.regression = Regression(self.rows, law)
        self.C: Floats = self.regression.covariance
        # w*(θ) = reward_weights + V̄_θ · value_weights − θ
        self.reward_weights: Floats = self.regression.solver @ np.bincount(
            row, given_action * chain.reward, len(law)
        )
        self.value_weights: Floats = onward.T @ self.regression.solver.T
        self._all_features = Factor(self.features.reshape(-1, self.dimension).T)
        self._C, self._rows = Factor(self.C), Factor(self.rows)
        self._from_values, self._to_values = Factor(self.value_weights), Factor(self.value_weights.T)

    @classmethod
    def default_stepsizes(
        cls, steps: int, alpha_decay: float = 0, beta_decay: float = 0
    ) -> tuple[float, float]:
        """The paper's Corollary 1 takes T^(−2/3) and T^(−1/3). A stepsize that decays begins at 1."""
        horizon = max(steps, 1)
        return 1.0 if alpha_decay else horizon ** (-2 / 3), 1.0 if beta_decay else horizon ** (-1 / 3)

    def policy(self, theta: Floats, states: AnyStates = EVERY_STATE) -> Floats:
        """π_θ(a|s), with actions on the last axis."""
        return self._softmax(self._action_values(theta, states), states)

    def policy_gradient(self, theta: Floats, states: AnyStates = EVERY_STATE) -> Floats:
        """∇π_θ(a|s), with actions and then features on the last two axes."""
        pi, phi = self.policy(theta, states)[..., None], self.features[states]
        return self.softmax * pi * (phi - np.sum(pi * phi, axis=-2, keepdims=True))

    def value_and_gradient(self, theta: Floats, states: int | np.ndarray) -> tuple[Floats, Floats]:
        """V̄_θ(s) and φ̂_θ(s)."""
        value, shares = self._value_and_shares(theta, states)
        return value, np.sum(shares[..., None] * self.features[states], axis=-2)

    def directions(self, o: int | np.ndarray, theta: Floats, w: Floats) -> tuple[Floats, Floats]:
        chain, gamma = self.chain, self.chain.discount[o, None]
        phi = self.features[chain.state[o], chain.action[o]]
        value, phi_hat = self.value_and_gradient(theta, chain.next_state[o])
        delta = chain.reward[o, None] + gamma * value[..., None] - dot(theta, phi)
        return delta * phi - gamma * dot(w, phi) * phi_hat, (delta - dot(w, phi)) * phi

    def w_star(self, theta: Floats) -> Floats:
        return self._w_star(theta, self._value_and_shares(theta, EVERY_STATE)[0])

    def objective(self, theta: Floats) -> Floats:
        """J(θ)."""
        w_star = self.w_star(theta)
        return np.sum(w_star @ self._C * w_star, axis=-1)

    def gradient(self, theta: Floats) -> Floats:
        """∇J(θ) = −2 (E[δφ] − γ E[φ̂φᵀ] w*(θ))."""
        value, shares = self._value_and_shares(theta, EVERY_STATE)
        mean_delta_phi = self._w_star(theta, value) @ self._C
        pull = shares * (mean_delta_phi @ self._to_values)[..., None]
        return -2 * (mean_delta_phi - pull[..., self.available] @ self._rows)

    def starting_value(self, quantity: str) -> float:
        if quantity == "mspbe":
            return float(self.objective(self.theta0))
        if quantity.endswith("tracking"):
            return float(np.sum((self.w0 - self.w_star(self.theta0)) ** 2)) / self.scale**2
        return float(np.sum(self.gradient(self.theta0) ** 2)) * self.scale**2

    @property
    def changes(self) -> tuple[str, ...]:
        sentences = list(super().changes)
        if not self.problem.target_is_behaviour:
            sentences.append("The problem's target is not used: Greedy-GQ's is the softmax of θ.")
        if pair := self._untaken_pair():
            sentences.append(
                f"The softmax target takes actions that the behaviour never does (first {pair}). Greedy-GQ "
                "has no importance ratio, and values them through features that the other actions span."
            )
        return tuple(sentences)

    def _w_star(self, theta: Floats, value: Floats) -> Floats:
        return self.reward_weights + value @ self._from_values - theta

    def _action_values(self, theta: Floats, states: AnyStates) -> Floats:
        if isinstance(states, slice):
            values = theta @ self._all_features
            return values.reshape(*values.shape[:-1], *self.available.shape)[..., states, :]
        return dot(self.features[states], theta[..., None, :])[..., 0]

    def _softmax(self, q: Floats, states: AnyStates) -> Floats:
        logits = np.where(self.available[states], self.softmax * q, -np.inf)
        weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)

    def _value_and_shares(self, theta: Floats, states: AnyStates) -> tuple[Floats, Floats]:
        """V̄, and the share of each action's features in φ̂."""
        q = self._action_values(theta, states)
        pi = self._softmax(q, states)
        value = dot(pi, q)
        return value[..., 0], pi * (1 + self.softmax * (q - value))

    def _rows_used(self) -> Bools:
        mdp = self.problem.mdp
        return mdp.available & np.isin(np.arange(mdp.n_states), self.chain.states)[:, None]

    def _untaken_pair(self) -> str | None:
        chain = self.chain
        untaken = np.argwhere(self.available & (chain.behaviour == 0))
        return chain.mdp.name_pair(chain.states[untaken[0, 0]], untaken[0, 1]) if untaken.size else None

    def _require_nonsingular_C(self, law: Floats) -> None:
        if spans_all_directions(self.rows, law):
            return
        chain = self.chain
        rare = chain.stationary <= SMALLEST_WEIGHT
        pairs = np.argwhere(self.available)
        in_rare_state = rare[pairs[:, 0]]
        if not spans_all_directions(self.rows, np.where(in_rare_state, 0.0, 1.0)):
            raise InputError(
                f"C is singular: the behaviour leaves {chain.name_states(rare)} for ever, or all but, and "
                "the other states' features do not span theirs. If episodes end in the other states, "
                f"{chain.how_to_end(~rare)}."
            )
        state, action = pairs[~in_rare_state & (law <= SMALLEST_WEIGHT)][0]
        pair = chain.mdp.name_pair(chain.states[state], action)
        raise InputError(
            f"C is singular: the softmax target takes an action that the behaviour never does ({pair}), and "
            "the features in use do not span its own."
        )
