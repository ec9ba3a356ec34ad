"""What the audit tests of Greedy-GQ: each constant's claim, the tracking step (90) and the descent step (59).

Nothing is affine in θ, so every value is searched for. z is ω − ω*(θ) for θ and ω in their balls. The proofs
take ζ_f2's slope in θ with z held at another iterate's value, so there z has a θ of its own. A step has the
first stepsizes, and counts if it stays inside the balls.

Where actions tie, the softmax turns an error of ε·‖θ‖ in their values into one of ε·σ‖θ‖ in φ̂. Where one
action has all the probability it does not, so a huge θ is not in itself a reason to distrust a value.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import Factor, dot, length, unit
from algorithms.greedy_gq import GreedyGQ
from algorithms.updates.run import Run
from bounds.analysis.lemma import Inequality, Lemma, Over, Pointwise, Steps, envelope_holds
from bounds.analysis.measuring import Mixing
from bounds.analysis.probe import Ball, Domain, Hint, Probe, Rounded
from bounds.core.assumption import Assumption
from bounds.core.values import Values
from bounds.greedy_gq import constants as c
from bounds.greedy_gq import symbols as s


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


lemma = partial(Pointwise, GreedyDomain)
local = partial(lemma, local=True)
S_THETA = Over.STATE | Over.THETA
O_THETA = Over.TRANSITION | Over.THETA
O_THETA_W = O_THETA | Over.W
SLOPE = Over.DIRECTION

slow_below_fast = Assumption("α_t ≤ β_t", (s.alpha <= s.beta) & (s.alpha_decay >= s.beta_decay))


# Lemmas that name the same function share one search.
def _f2(at: GreedyProbe) -> Rounded:
    return at.f[1]


def _zeta_g2(at: GreedyProbe) -> Rounded:
    return at.zeta_g2


def _f2_step(at: GreedyProbe) -> Rounded:
    return at.step.within_balls(at.step.zeta_f2)


def _g2_step(at: GreedyProbe) -> Rounded:
    return at.step.within_balls(at.step.zeta_g2)


LEMMAS: tuple[Lemma, ...] = (
    envelope_holds(GreedyDomain, s.m),
    local(c.k1, "‖∇π‖", S_THETA, lambda at: at.steepest_action(at.policy_gradient_at(at.theta), 1)),
    local(c.k2, "‖∇²π‖", S_THETA | SLOPE, lambda at: at.steepest_action(at.slope(at.policy_gradient_at), 2)),
    local(c.Phi, "‖φ̂‖", S_THETA, lambda at: at.phi_hat),
    local(c.H, "‖∇φ̂‖", S_THETA | SLOPE, lambda at: at.phi_hat_slope),
    local(c.Delta, "|δ|", O_THETA, lambda at: at.delta[0]),
    local(c.L, "‖∇δ‖", O_THETA, lambda at: at.delta[1]),
    lemma(c.W, "‖ω*‖", Over.THETA, lambda at: at.w_star),
    lemma(c.L_omega, "‖∇ω*‖", Over.THETA | SLOPE, lambda at: at.w_star_slope),
    lemma(c.g, "‖∇J‖", Over.THETA, lambda at: at.gradient),
    lemma(c.K, "‖∇²J‖", Over.THETA | SLOPE, lambda at: at.gradient_slope),
    lemma(c.Z, "‖z‖", Over.THETA | Over.W, lambda at: at.z),
    lemma(c.c_f1, "‖f₁‖", O_THETA, lambda at: at.f[0]),
    lemma(c.c_g1, "‖g₁‖", O_THETA_W, lambda at: at.g[0]),
    lemma(c.c_f2, "‖f₂‖", O_THETA, _f2),
    lemma(c.c_g2, "‖g₂‖", O_THETA_W, lambda at: at.g[1]),
    lemma(c.G, "‖f₁ + g₁‖", O_THETA_W, lambda at: at.updates[0]),
    lemma(c.U, "‖f₂ + g₂‖", O_THETA_W, lambda at: at.updates[1]),
    lemma(c.k3, "‖∇f₁‖", O_THETA | SLOPE, lambda at: at.f1_slope),
    lemma(c.k_zeta, "2|ζ|", O_THETA, lambda at: at.zeta * 2),
    lemma(c.c_zeta, "‖∇ζ‖", O_THETA | SLOPE, lambda at: at.zeta_slope),
    lemma(c.k_f2, "‖∇_θ ζ_f2‖", O_THETA_W | SLOPE | Over.OTHER_THETA, lambda at: at.f2_slope @ at.other_z),
    lemma(c.k_f2_prime, "‖∇_z ζ_f2‖", O_THETA, _f2),
    lemma(c.B_g, "|ζ_g2|", O_THETA_W, _zeta_g2),
    lemma(c.k_g, "‖∇_z ζ_g2‖", O_THETA_W, lambda at: at.centred_g2(at.z) * 2),
    lemma(c.B_z, "|ζ_f2 + ζ_g2|", O_THETA_W, lambda at: at.zeta_f2 + at.zeta_g2),
    lemma(c.a_f2, "|Δζ_f2|", O_THETA_W, _f2_step, factor=lambda domain: domain.beta),
    lemma(c.b_f2, "|Δζ_f2|/β", O_THETA_W, _f2_step, requires=(slow_below_fast,)),
    lemma(c.a_g2, "|Δζ_g2|", O_THETA_W, _g2_step, factor=lambda domain: domain.beta),
    lemma(c.b_g2, "2|ζ_g2|", O_THETA_W, _zeta_g2, factor=lambda _: 2),
    lemma(c.b_g2_prime, "|Δζ_g2|/β", O_THETA_W, _g2_step, requires=(slow_below_fast,)),
)


def _tracking(steps: Steps[GreedyProbe], values: Values) -> tuple[Rounded, Floats]:
    now, z, beta = steps.before, steps.before.z, steps.beta
    explained = z @ z * (1 - 2 * float(values[s.lambda_]) * beta) + (now.zeta_f2 + now.zeta_g2) * (2 * beta)
    drift = steps.alpha * float(values[c.L_omega * c.G])
    allowance = 2 * drift * length(z.value) + (beta * float(values[c.U]) + drift) ** 2
    return steps.after.z @ steps.after.z - explained, allowance


def _descent(steps: Steps[GreedyProbe], values: Values) -> tuple[Rounded, Floats]:
    now, gradient, alpha = steps.before, steps.before.gradient, steps.alpha
    explained = now.objective - gradient @ gradient * (alpha / 2) + now.zeta * alpha
    coupling = float(values[s.gamma * c.Phi]) * length(gradient.value) * length(now.z.value)
    return steps.after.objective - explained, alpha * coupling + alpha**2 * float(values[c.K * c.G**2 / 2])


INEQUALITIES = (
    Inequality(
        GreedyDomain,
        "tracking",
        "(90)",
        "‖z′‖² − (1 − 2βλ)‖z‖² − 2β(ζ_f2 + ζ_g2) ≤ 2α·L_ω·G‖z‖ + (β·U + α·L_ω·G)²",
        _tracking,
    ),
    Inequality(
        GreedyDomain, "descent", "(59)", "J(θ′) − J(θ) + α‖∇J‖²/2 − αζ ≤ αγΦ‖∇J‖‖z‖ + α²·K·G²/2", _descent
    ),
)
