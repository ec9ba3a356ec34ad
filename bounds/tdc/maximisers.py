"""Points among which the maxima of TDC's affine quantities lie.

An update reads θ through (γφ′ − φ)ᵀθ and w through φᵀw, and f₁ and f₂ read φᵀw*(θ) in place of the second.
The norm of an affine function is convex, so it peaks at an end of each such reading's range. Where it reads
θ along several directions, `farthest_point` solves the problem. These functions only propose points.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import dot, farthest_point, length, unit
from bounds.analysis.lemma import TooCostlyError
from bounds.analysis.probe import Ball, Probe
from bounds.analysis.rounded import imaginary
from bounds.tdc.probe import TDCDomain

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
