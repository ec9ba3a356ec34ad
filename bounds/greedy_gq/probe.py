"""Greedy-GQ's functions as the audit reads them.

Where actions tie, the softmax turns an error of ε·‖θ‖ in their values into one of ε·σ‖θ‖ in φ̂. Where one
action has all the probability it does not, so a huge θ is not in itself a reason to distrust a value.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import Factor, dot, length, unit
from algorithms.greedy_gq import GreedyGQ
from algorithms.updates.run import Run
from bounds.analysis.measuring import Mixing
from bounds.analysis.probe import Ball, Domain, Hint, Probe
from bounds.analysis.rounded import Rounded


class GreedyDomain(Domain["GreedyProbe"]):
    model: GreedyGQ

    def __init__(self, run: Run, mixing: Mixing, seed: int) -> None:
        super().__init__(run, mixing, seed)
        model, (states, actions, d) = self.model, self.model.features.shape
        self.covariance, self.bend = Factor(model.C), model.softmax
        self.gain = 1 + float(np.linalg.norm(np.abs(model.value_weights).sum(axis=0)))
        self.cost = 40.0 * (actions + 8) * d
        self.cost_of_means = states * actions * (150.0 + 2 * d) + d * d

    def at(self, o: Ints, theta: Floats, w: Floats, direction: Floats, other_theta: Floats) -> "GreedyProbe":
        return GreedyProbe(self, o, theta, w, direction, other_theta)

    def hints(self, ball: Ball, random: np.random.Generator) -> Sequence[Hint]:
        model, chain = self.model, self.model.chain

        def phi(o: Ints) -> Floats:
            return model.features[chain.state[o], chain.action[o]]

        def any_action(states: Ints) -> Floats:
            return model.features[states, random.integers(model.available.shape[1], size=len(states))]

        def td(o: Ints) -> Floats:
            return chain.discount[o, None] * any_action(chain.next_state[o]) - phi(o)

        if ball is Ball.W:
            return phi, phi, phi, lambda _: self.w_star_at_zero
        return (
            phi,
            lambda o: phi(o) - any_action(chain.state[o]),
            lambda o: any_action(chain.next_state[o]),
            td,
            td,
            lambda o: model.value_weights[chain.next_state[o]],
            lambda _: self.w_star_at_zero,
        )

    @property
    def leads(self) -> list["GreedyProbe"]:
        return [self._steepest, *super().leads]

    def onto_ridge(self, probe: "GreedyProbe", random: np.random.Generator) -> "GreedyProbe":
        """Bring the next state's two best actions within about 1/σ of a tie."""
        onward = self.model.chain.next_state[probe.o]
        phi, rows = self.model.features[onward], np.arange(len(onward))
        values = np.where(self.model.available[onward], dot(phi, probe.theta[:, None])[..., 0], -np.inf)
        best_two = np.argsort(-values)[:, :2]
        normal = phi[rows, best_two[:, 0]] - phi[rows, best_two[:, -1]]
        gap = random.normal(0, 1.5, (len(rows), 1)) / self.bend
        shift = (gap - dot(normal, probe.theta)) / np.maximum(length(normal), 1e-100)
        across = random.random(gap.shape) < 0.3
        return replace(
            probe,
            theta=probe.theta + shift * unit(normal),
            direction=np.where(across, unit(normal), probe.direction),
        )

    @cached_property
    def _steepest(self) -> "GreedyProbe":
        theta = self.model.remembered(_steepest_point, self.radii.theta)
        return self.probe(np.zeros(1, np.int64), {Ball.THETA: theta, Ball.DIRECTION: unit(theta)})


def _steepest_point(model: GreedyGQ, radius: float) -> Floats:
    """Where ‖∇J‖ is large on the sphere, by power iteration: random steps fail in many dimensions."""
    theta = radius * unit(np.random.default_rng(0).standard_normal((8, model.dimension)))
    visited = [model.theta0[None], theta]
    for _ in range(20):
        gradient = model.gradient(theta)
        uphill = model.gradient(theta + 1e-5 * radius * unit(gradient)) - gradient  # along ∇‖∇J‖²
        theta = radius * unit(uphill)
        visited.append(theta)
    points = np.concatenate(visited)
    return points[length(model.gradient(points)).argmax()]


class GreedyProbe(Probe):
    domain: GreedyDomain

    @property
    def state(self) -> Ints:
        return self.domain.model.chain.state[self.o]

    @cached_property
    def softness(self) -> Floats:
        """σ times the largest probability, in any state, of an action other than the likeliest."""
        model = self.domain.model
        return model.softmax * (1 - model.policy(self.theta).max(axis=-1).min(axis=-1, keepdims=True))

    @property
    def weight(self) -> Floats:
        return 1 + self.softness * length(self.theta)

    def weight_in(self, states: Ints) -> Floats:
        """The same for one state's policy."""
        model = self.domain.model
        rest = 1 - model.policy(self.theta, states).max(axis=-1, keepdims=True)
        return 1 + model.softmax * rest * length(self.theta)

    def policy_gradient_at(self, theta: Floats) -> Floats:
        return self.domain.model.policy_gradient(theta, self.state)

    def steepest_action(self, gradients: Floats, order: int) -> Rounded:
        """The largest of the actions' derivatives of this order."""
        return Rounded(length(gradients).max(axis=-2), self.domain.bend**order * self.weight_in(self.state))

    def phi_hat_at(self, theta: Floats) -> Floats:
        return self.domain.model.value_and_gradient(theta, self.state)[1]

    @property
    def phi_hat(self) -> Rounded:
        return Rounded(self.phi_hat_at(self.theta), self.weight_in(self.state))

    @property
    def phi_hat_slope(self) -> Rounded:
        return Rounded(self.slope(self.phi_hat_at), self.domain.bend * self.weight_in(self.state))

    @property
    def delta(self) -> tuple[Rounded, Rounded]:
        """The TD error and its gradient."""
        model, chain = self.domain.model, self.domain.model.chain
        phi, gamma = model.features[self.state, chain.action[self.o]], chain.discount[self.o, None]
        value, phi_hat = model.value_and_gradient(self.theta, chain.next_state[self.o])
        delta = chain.reward[self.o, None] + gamma * value[:, None] - dot(self.theta, phi)
        return (
            Rounded(delta, model.r_max + 2 * length(self.theta)),
            Rounded(gamma * phi_hat - phi, 1 + self.weight_in(chain.next_state[self.o])),
        )

    @property
    def w_star_slope(self) -> Rounded:
        return Rounded(self.slope(self.domain.model.w_star), self.slope_terms)

    @property
    def objective(self) -> Rounded:
        return replace(self.w_star @ self.w_star, value=self.domain.model.objective(self.theta)[:, None])

    @cached_property
    def gradient(self) -> Rounded:
        return Rounded(self.domain.model.gradient(self.theta), self.slope_terms * self.w_star.terms)

    @property
    def gradient_slope(self) -> Rounded:
        return self._second_order(self.domain.model.gradient, self.slope_terms)

    @property
    def f1_slope(self) -> Rounded:
        return self._second_order(lambda theta: self.f_at(theta)[0], self.weight)

    @property
    def zeta(self) -> Rounded:
        return self.gradient @ (self.gradient * 0.5 + self.f[0])

    @property
    def zeta_slope(self) -> Rounded:
        return self.gradient_slope @ (self.gradient + self.f[0]) + self.gradient @ self.f1_slope

    @property
    def other_z(self) -> Rounded:
        return replace(self, theta=self.other_theta).z

    def _second_order(self, function: Callable[[Floats], Floats], factor: Floats | float) -> Rounded:
        """The slope of a product of ω*(θ) and something of size `factor` that holds φ̂."""
        return Rounded(self.slope(function), factor * (self.slope_terms + self.softness * self.w_star.terms))
