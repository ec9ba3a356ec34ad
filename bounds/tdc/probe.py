"""TDC's functions as the audit reads them.

Theorem 3 joins the iterates into x = (θ, w). With ξ = β/α, a step moves x by α(G_t x + g_t).
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import Factor, farthest_point, length, unit
from algorithms.tdc import TDC
from algorithms.updates.run import Run
from bounds.analysis.measuring import Mixing
from bounds.analysis.probe import Ball, Domain, Hint, Probe
from bounds.analysis.rounded import Rounded, imaginary


class TDCDomain(Domain["TDCProbe"]):
    model: TDC
    bend = 0.0
    search_budget = 5e8  # affine functions have no narrow ridges, and the hints lead to their peaks

    def __init__(self, run: Run, mixing: Mixing, seed: int) -> None:
        super().__init__(run, mixing, seed)
        model, d = self.model, self.model.dimension
        self.xi = self.beta / self.alpha
        self.covariance = Factor(-model.C)
        self.A, self.At, self.B, self.Bt = map(Factor, (model.A, model.A.T, model.B, model.B.T))
        self.gain = float(np.linalg.norm(np.abs(model.C_inv_A).sum(axis=1), np.inf))
        self.cost, self.cost_of_means = 400.0 * d, d * d / 2
        self._pull = model.features @ Factor(model.C_inv_A)

    def at(self, o: Ints, theta: Floats, w: Floats, direction: Floats, other_theta: Floats) -> "TDCProbe":
        return TDCProbe(self, o, theta, w, direction, other_theta)

    def phi(self, o: Ints) -> Floats:
        """An update reads w along this direction only."""
        return self.model.features[self.model.chain.state[o]]

    def td_direction(self, o: Ints) -> Floats:
        """γφ′ − φ. An update reads θ along this direction only."""
        chain = self.model.chain
        return chain.discount[o, None] * self.model.features[chain.next_state[o]] - self.phi(o)

    def pull(self, o: Ints) -> Floats:
        """The direction of θ that lowers φᵀw*(θ) fastest."""
        return self._pull[self.model.chain.state[o]]

    def f2_direction(self, o: Ints) -> Floats:
        """The unit vector along which f₂ reads θ."""
        return unit(self.model.ratio[o, None] * self.td_direction(o) + self.pull(o))

    @cached_property
    def farthest_theta(self) -> Floats:
        """Where ‖w*(θ)‖ is largest."""
        return farthest_point(self.model.C_inv_A, self.model.C_inv_b, self.radii.theta)

    def hints(self, ball: Ball, random: np.random.Generator) -> Sequence[Hint]:
        phi, td = self.phi, self.td_direction
        if ball is Ball.W:
            return phi, phi, phi, lambda _: self.model.w_star(self.farthest_theta)
        if ball is Ball.DIRECTION:
            return phi, td, self.f2_direction
        return (
            phi,
            td,
            lambda o: td(o) + phi(o),
            self.pull,
            self.f2_direction,
            lambda _: self.model.theta_star,
            lambda _: self.farthest_theta,
        )


class TDCProbe(Probe):
    domain: TDCDomain

    @cached_property
    def weight(self) -> Floats:
        return np.maximum(1, self.domain.model.ratio[self.o, None])

    @cached_property
    def error(self) -> Rounded:
        """θ − θ*."""
        return Rounded.of(self.theta) - Rounded.of(self.domain.model.theta_star)

    def centred_f1_at(self, theta: Floats) -> Floats:
        """f₁ − f̄₁ at another θ, which may be complex."""
        domain, model = self.domain, self.domain.model
        w_star = model.w_star(theta)
        return model.directions(self.o, theta, w_star)[0] - (theta @ domain.At + model.b + w_star @ domain.Bt)

    @cached_property
    def centred_f1(self) -> Rounded:
        return Rounded(self.centred_f1_at(self.theta), self.f[0].terms)

    @property
    def zeta_f1(self) -> Rounded:
        return self.centred_f1 @ self.error

    @property
    def zeta_f1_slope(self) -> Rounded:
        slope = Rounded(self.slope(self.centred_f1_at), self.slope_terms)
        return slope @ self.error + self.centred_f1 @ Rounded.of(unit(self.direction))

    @property
    def joint_update(self) -> Rounded:
        return self.updates[0].beside(self.updates[1] * self.domain.xi)

    def joint_response(self, theta: Floats, w: Floats) -> Rounded:
        """G_t·(θ, w)."""
        slow, fast = self.domain.model.directions(self.o, imaginary(theta), imaginary(w))
        terms = self.weight * (2 * length(theta) + length(w))
        return Rounded(slow.imag, terms).beside(Rounded(fast.imag, terms) * self.domain.xi)

    @property
    def joint_gain(self) -> Rounded:
        """‖G_t x‖/‖x‖."""
        size = np.hypot(length(self.theta), length(self.w))
        return self.joint_response(self.theta, self.w) * (1 / np.where(size > 0, size, 1))

    @property
    def zeta_h_gradient(self) -> Rounded:
        """Of ζ_h = ⟨(G_t − G)x + g_t − g, x − x*⟩, where x* = (θ*, 0)."""
        domain, xi, error = self.domain, self.domain.xi, self.error.value
        shared, Cw = self.theta @ domain.At + domain.model.b, -(self.w @ domain.covariance)
        mean = np.hstack([shared + self.w @ domain.Bt, xi * (shared + Cw)])
        mean_pull = np.hstack([(error + xi * self.w) @ domain.A, error @ domain.B + xi * Cw])
        # G_t reads θ and w along one direction each, so its transpose lands on those two.
        offset, zero = self.error.beside(Rounded.of(self.w)), np.zeros_like(self.w)
        for_theta, for_w = unit(self.domain.td_direction(self.o)), unit(self.domain.phi(self.o))
        pull = (self.joint_response(for_theta, zero) @ offset).value * for_theta
        pull = np.hstack([pull, (self.joint_response(zero, for_w) @ offset).value * for_w])
        update = self.joint_update
        terms = update.terms + 3 * (1 + xi) * self.weight * offset.terms
        return Rounded(update.value - mean + pull - mean_pull, terms)
