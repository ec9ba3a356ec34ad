"""Projected TDC and Greedy-GQ in numpy, with all runs in each array operation."""

from collections.abc import Callable

import numpy as np
from baseline_tables import Tables
from scipy.special import softmax

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import project
from algorithms.model.model import Radii
from algorithms.stepsizes import Polynomial


def dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("ri,ri->r", left, right)[:, None]


def tdc(m: Tables, theta: Floats, w: Floats, state: Ints, slot: Ints) -> tuple[Floats, Floats]:
    phi, next_phi, ratio = m.features[state], m.features[m.next_state[slot]], m.ratio[m.pair[slot], None]
    delta = m.reward[slot, None] + dot(m.gamma * next_phi - phi, theta)
    estimate = dot(phi, w)
    return ratio * delta * phi - m.gamma * ratio * estimate * next_phi, (ratio * delta - estimate) * phi


def greedy_gq(m: Tables, theta: Floats, w: Floats, state: Ints, slot: Ints) -> tuple[Floats, Floats]:
    phi, next_phi = m.features.reshape(-1, theta.shape[1])[m.pair[slot]], m.features[m.next_state[slot]]
    q = (next_phi @ theta[..., None])[..., 0]
    pi = softmax(m.softmax * q, axis=1)
    value = dot(pi, q)
    phi_hat = ((pi * (1 + m.softmax * (q - value)))[:, None] @ next_phi)[:, 0]
    delta = m.reward[slot, None] + m.gamma * value - dot(phi, theta)
    estimate = dot(phi, w)
    return delta * phi - m.gamma * estimate * phi_hat, (delta - estimate) * phi


def prepare(
    directions: Callable, m: Tables, schedule: Polynomial, steps: int, radii: Radii, runs: int
) -> Callable[[], Floats]:
    """A function that simulates and gives each run's last ‖θ‖²."""

    def simulate() -> Floats:
        random, state = np.random.SFC64(0), np.zeros(runs, np.int64)
        theta = w = np.zeros((runs, m.features.shape[-1]))
        for alpha, beta in zip(*schedule.at(np.arange(steps)), strict=True):
            bits = random.random_raw(runs)
            slot = state * m.width + ((bits >> 32) * m.width >> 32).astype(np.int64)
            entry = m.table[slot]
            slot = np.where(bits.astype(np.uint32) < entry >> 32, slot, entry.astype(np.uint32))
            slow, fast = directions(m, theta, w, state, slot)
            theta, w = project(theta + alpha * slow, radii.theta), project(w + beta * fast, radii.w)
            state = m.next_state[slot]
        return np.sum(theta**2, axis=1)

    return simulate
