"""What the audit tests of TDC: each constant's claim, and the one-step inequalities (11) and (19).

z is w − w*(θ) for θ and w in their balls. The proofs take ζ_f2's slope in θ with z held at another iterate's
value; that slope does not depend on θ, so the same z's serve. Steps are projected, with the first stepsizes.
Theorem 3 joins the iterates into x = (θ, w). With ξ = β/α, a step moves x by α(G_t x + g_t).

An update reads θ through (γφ′ − φ)ᵀθ and w through φᵀw, and f₁ and f₂ read φᵀw*(θ) in place of the second.
The norm of an affine function is convex, so it peaks at an end of each such reading's range. Where it reads
θ along several directions, `farthest_point` solves the problem. So most maxima lie among a few points, which
the functions after the probe propose.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import Factor, dot, farthest_point, length, unit
from algorithms.tdc import TDC
from algorithms.updates.run import Run
from bounds.analysis.lemma import AboutMixing, Inequality, Lemma, Over, Pointwise, Steps, envelope_holds
from bounds.analysis.measuring import Mixing
from bounds.analysis.probe import Ball, Domain, Hint, Probe, Rounded, TooCostlyError, imaginary
from bounds.core.values import Values
from bounds.tdc import constants as c
from bounds.tdc import symbols as s
from bounds.tdc import theorem3
from bounds.tdc.measure import farthest_theta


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
        self.farthest_theta = model.remembered(farthest_theta, self.radii.theta)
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

    def hints(self, ball: Ball, random: np.random.Generator) -> Sequence[Hint]:
        phi, td = self.phi, self.td_direction
        if ball is Ball.W:
            return phi, phi, phi, lambda _: self.model.w_star(self.farthest_theta)
        if ball is Ball.DIRECTION:
            return phi, td, self.f2_direction
        for_all = (lambda _: self.model.theta_star, lambda _: self.farthest_theta)
        return phi, td, lambda o: td(o) + phi(o), self.pull, self.f2_direction, *for_all


class TDCProbe(Probe):
    domain: TDCDomain

    @cached_property
    def weight(self) -> Floats:
        return np.maximum(1, self.domain.model.ratio[self.o, None])

    @cached_property
    def error(self) -> Rounded:
        """θ − θ*."""
        return Rounded.of(self.theta) - Rounded.of(self.domain.model.theta_star)

    @property
    def heading(self) -> Rounded:
        return Rounded.of(unit(self.direction))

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
        return slope @ self.error + self.centred_f1 @ self.heading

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


CHUNK_ENTRIES = 2**16  # numbers in one temporary array
BUDGET = 2e10  # for one pass over the transitions, in the units of `Domain.cost`
SOLVES, BATCH = 2000, 64  # transitions given to `farthest_point`: for one lemma, and at once

Affine = tuple[Floats, Floats]  # matrices [transition, output, input] and offsets [transition, output]


def farthest_error(domain: TDCDomain) -> Iterator[Probe]:
    away = _opposite(domain.model.theta_star, domain.radii.theta)
    yield domain.probe(np.zeros(1, np.int64), {Ball.THETA: away})


def farthest_tracking(domain: TDCDomain) -> Iterator[Probe]:
    theta = domain.farthest_theta
    w = _opposite(domain.model.w_star(theta), domain.radii.w)
    yield domain.probe(np.zeros(1, np.int64), {Ball.THETA: theta, Ball.W: w})


def at_zero(domain: TDCDomain) -> Iterator[Probe]:
    for o in _chunks(domain):
        yield domain.probe(o, {})


def along_phi(domain: TDCDomain) -> Iterator[Probe]:
    for o in _chunks(domain):
        yield domain.probe(o, {Ball.DIRECTION: domain.phi(o)})


def largest_phi_z(domain: TDCDomain) -> Iterator[Probe]:
    """Where |φᵀz| is largest, with the direction in which f₂ is steepest."""
    for o in _chunks(domain):
        phi = domain.phi(o)
        sign = np.where(dot(phi, domain.w_star_at_zero) > 0, -1, 1)
        theta, w = sign * domain.radii.theta * unit(domain.pull(o)), sign * domain.radii.w * unit(phi)
        yield domain.probe(o, {Ball.THETA: theta, Ball.W: w, Ball.DIRECTION: domain.f2_direction(o)})


def ends_of_f2(domain: TDCDomain) -> Iterator[Probe]:
    for o in _chunks(domain):
        theta = domain.radii.theta * domain.f2_direction(o)
        yield from (domain.probe(o, {Ball.THETA: sign * theta}) for sign in (1, -1))


def corners(domain: TDCDomain) -> Iterator[Probe]:
    """The four pairs of ends of an update's two readings."""
    for o in _chunks(domain):
        theta, w = domain.radii.theta * unit(domain.td_direction(o)), domain.radii.w * unit(domain.phi(o))
        for first, second in product((1, -1), repeat=2):
            yield domain.probe(o, {Ball.THETA: first * theta, Ball.W: second * w})


def most_stretched(domain: TDCDomain) -> Iterator[Probe]:
    """The first singular vector of G_t, which lies in the plane of the two readings."""
    for o in _chunks(domain):
        probe, theta, w = domain.probe(o, {}), unit(domain.td_direction(o)), unit(domain.phi(o))
        scale = 1 + domain.xi
        first, second = (each.value / scale for each in map(probe.joint_response, (theta, 0 * w), (0 * w, w)))
        angle = np.arctan2(2 * dot(first, second), dot(first, first) - dot(second, second)) / 2
        size = min(domain.radii)
        yield domain.probe(o, {Ball.THETA: size * np.cos(angle) * theta, Ball.W: size * np.sin(angle) * w})


def farthest_f1(domain: TDCDomain) -> Iterator[Probe]:
    def plane(o: Ints) -> Floats:
        first, second = unit(domain.td_direction(o)), domain.pull(o)
        for _ in range(2):  # twice, in case the two are parallel up to rounding
            second = unit(second - dot(second, first) * first)
        return np.stack([first, second * (np.abs(dot(second, first)) < 1e-8)])

    def affine(o: Ints) -> Affine:
        first, second = (domain.probe(o, {}).f_at(imaginary(axis))[0] for axis in plane(o))
        return np.stack([first.imag, second.imag], axis=-1), first.real

    # In a plane, solving costs no more than ruling out would.
    solved = [_solved(o, affine, domain.radii.theta) for o in _chunks(domain, 2)]
    o, point, _ = max(solved, key=lambda each: length(each[2]).item())
    yield domain.probe(o, {Ball.THETA: point @ plane(o)[:, 0]})


def steepest_zeta_f1(domain: TDCDomain) -> Iterator[Probe]:
    """With f₁ − f̄₁ = Mθ + v, the gradient of ζ_f1 is (M + Mᵀ)θ + v − Mᵀθ*."""
    d = domain.model.dimension

    def affine(o: Ints) -> Affine:
        probe = domain.probe(np.repeat(o, d), {})
        images = probe.centred_f1_at(imaginary(np.tile(np.eye(d), (len(o), 1)))).reshape(len(o), d, d)
        return images.imag + images.imag.mT, images.real[:, 0] - images.imag @ domain.model.theta_star

    radius, ceilings = domain.radii.theta, []
    for o in _chunks(domain, d):
        matrices, offsets = affine(o)
        norms = np.sqrt(np.linalg.eigvalsh(matrices.mT @ matrices)[:, -1])
        ceilings.append(norms * radius + length(offsets)[:, 0])
    # Transitions are solved until ‖M‖R + ‖v‖ rules out the rest.
    ceiling, found = np.concatenate(ceilings), -np.inf
    order, batch = np.argsort(-ceiling), max(1, min(BATCH, CHUNK_ENTRIES // d**2))
    for done in range(0, len(order), batch):
        if ceiling[order[done]] <= found * (1 + 1e-14):
            return
        if done >= SOLVES:
            raise TooCostlyError
        o, theta, gradient = _solved(order[done : done + batch], affine, radius)
        if (size := length(gradient).item()) > found:
            found = size
            yield domain.probe(o, {Ball.THETA: theta, Ball.DIRECTION: unit(gradient)})


def _solved(o: Ints, affine: Callable[[Ints], Affine], radius: float) -> tuple[Ints, Floats, Floats]:
    """The one of these transitions that reaches farthest, with the point and its image."""
    matrices, offsets = affine(o)
    points = farthest_point(matrices, offsets, radius)
    images = (matrices @ points[..., None])[..., 0] + offsets
    best = int(length(images).argmax())
    return o[[best]], points[best], images[best]


def _chunks(domain: TDCDomain, width: int = 1) -> list[Ints]:
    """All the transitions, for work that reads `width` points of each."""
    points = domain.n_transitions * width
    if points * (domain.cost + domain.cost_of_means) > BUDGET:
        raise TooCostlyError
    count = min(domain.n_transitions, 1 + points * domain.model.dimension // CHUNK_ENTRIES)
    return np.array_split(np.arange(domain.n_transitions), count)


def _opposite(vector: Floats, radius: float) -> Floats:
    """The point of the ball that is farthest from a vector."""
    return -radius * unit(vector if vector.any() else np.ones_like(vector))


lemma = partial(Pointwise, TDCDomain)
O_THETA = Over.TRANSITION | Over.THETA
O_THETA_W = O_THETA | Over.W
SLOPE = Over.DIRECTION


def _lag_per_logarithm(lag: int, distance: float, _: object) -> float:
    """For y just below Δ_t, the chain needs more than t steps."""
    return (lag + 1) / max(1, -math.log(distance)) if distance else 0.0


def _drift(at: TDCProbe) -> Rounded:
    return at.step.drift


LEMMAS: tuple[Lemma, ...] = (
    envelope_holds(TDCDomain, s.m),
    AboutMixing(TDCDomain, c.kappa, "τ(y)/max{1, ln(1/y)}", _lag_per_logarithm),
    lemma(c.R_e, "‖θ − θ*‖", Over.THETA, lambda at: at.error, farthest_error),
    lemma(c.R_z, "‖z‖", Over.THETA | Over.W, lambda at: at.z, farthest_tracking),
    lemma(c.N_B, "‖B_t‖", Over.TRANSITION | SLOPE, lambda at: at.response(at.heading)[0], along_phi),
    lemma(c.K_f1, "‖f₁‖", O_THETA, lambda at: at.f[0], farthest_f1),
    lemma(c.K_g1, "‖g₁‖", O_THETA_W, lambda at: at.g[0], largest_phi_z),
    lemma(c.K_f2, "‖f₂‖", O_THETA, lambda at: at.f[1], ends_of_f2),
    lemma(c.K_g2, "‖g₂‖", O_THETA_W, lambda at: at.g[1], largest_phi_z),
    lemma(c.K, "‖f₁ + g₁‖", O_THETA_W, lambda at: at.updates[0], corners),
    lemma(c.V_theta, "‖f₁‖² + ‖g₁‖²", O_THETA_W, lambda at: at.f[0] @ at.f[0] + at.g[0] @ at.g[0]),
    lemma(c.V_z, "‖f₂‖² + ‖g₂‖²", O_THETA_W, lambda at: at.f[1] @ at.f[1] + at.g[1] @ at.g[1]),
    lemma(c.Z_theta, "|ζ_f1|", O_THETA, lambda at: at.zeta_f1),
    lemma(c.Z_z, "|ζ_f2 + ζ_g2|", O_THETA_W, lambda at: at.zeta_f2 + at.zeta_g2),
    lemma(c.L_f1theta, "‖∇_θ ζ_f1‖", O_THETA | SLOPE, lambda at: at.zeta_f1_slope, steepest_zeta_f1),
    lemma(c.L_f2theta, "‖∇_θ ζ_f2‖", O_THETA_W | SLOPE, lambda at: at.f2_slope @ at.z, largest_phi_z),
    lemma(c.L_f2z, "‖∇_z ζ_f2‖", O_THETA, lambda at: at.f[1], ends_of_f2),
    lemma(c.L_g2z, "‖∇_z ζ_g2‖", O_THETA_W, lambda at: at.centred_g2(at.z) * 2),
    lemma(c.K_r1, "‖Δw*‖/α", O_THETA_W, _drift),
    lemma(c.K_d, "‖Δw*‖/α", O_THETA_W, _drift),
    lemma(c.K_r2, "‖Δz‖/β", O_THETA_W, lambda at: at.step.z),
    lemma(c.K_r3, "|Δζ_f2|/β", O_THETA_W, lambda at: at.step.zeta_f2),
    lemma(c.Lambda, "|Δ(ζ_f2 + ζ_g2)|/β", O_THETA_W, lambda at: at.step.zeta_f2 + at.step.zeta_g2),
    lemma(theorem3.C_G, "‖G_t x‖/‖x‖", O_THETA_W, lambda at: at.joint_gain, most_stretched),
    lemma(theorem3.C_g, "‖g_t‖", Over.TRANSITION, lambda at: at.joint_update, at_zero),
    lemma(theorem3.K_h, "‖G_t x + g_t‖", O_THETA_W, lambda at: at.joint_update, corners),
    lemma(theorem3.L_h, "‖∇ζ_h‖", O_THETA_W, lambda at: at.zeta_h_gradient),
)


def _tracking(steps: Steps[TDCProbe], values: Values) -> tuple[Rounded, Floats]:
    now, z, beta = steps.before, steps.before.z, steps.beta
    explained = z @ z * (1 - float(values[s.w_bar]) * beta) + (now.zeta_f2 + now.zeta_g2) * (2 * beta)
    drift = steps.alpha * float(values[c.K_r1])
    allowance = 2 * drift * length(z.value) + 3 * beta**2 * float(values[c.V_z]) + 3 * drift**2
    return steps.after.z @ steps.after.z - explained, allowance


def _error(steps: Steps[TDCProbe], values: Values) -> tuple[Rounded, Floats]:
    now, error, alpha = steps.before, steps.before.error, steps.alpha
    explained = error @ error * (1 - float(values[s.theta_bar]) * alpha) + now.zeta_f1 * (2 * alpha)
    coupling = float(values[c.N_B]) * length(error.value) * length(now.z.value)
    allowance = 2 * alpha * coupling + 2 * alpha**2 * float(values[c.V_theta])
    return steps.after.error @ steps.after.error - explained, allowance


INEQUALITIES = (
    Inequality(
        TDCDomain,
        "tracking",
        "(11)",
        "‖z′‖² − (1 − β|λ_w|)‖z‖² − 2β(ζ_f2 + ζ_g2) ≤ 2α·K_r1‖z‖ + 3β²·V_z + 3α²·K_r1²",
        _tracking,
    ),
    Inequality(
        TDCDomain,
        "error",
        "(19)",
        "‖θ′ − θ*‖² − (1 − α|λ_θ|)‖θ − θ*‖² − 2α·ζ_f1 ≤ 2α·N_B‖θ − θ*‖‖z‖ + 2α²·V_θ",
        _error,
    ),
)
