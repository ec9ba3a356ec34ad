"""Projected TDC and Greedy-GQ in JAX, tuned: the fastest simulator that a researcher would otherwise write.

It is one compiled program in float64: a scan over the marks, a loop over the steps and a map over the runs.
Each step makes one alias draw, a step ahead, with SplitMix64, which is faster here than `jax.random`.
At each mark it takes ‖θ‖² and nothing else: no tracking error, and no ∇J.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from baseline_tables import Tables
from jax import Array, lax

from algorithms.base.arrays import Floats
from algorithms.model.model import Radii
from algorithms.simulation.sampling import mix, run_keys
from algorithms.stepsizes import Polynomial, log_spaced

jax.config.update("jax_enable_x64", True)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
Transition = tuple[Array, Array, Array, Array]  # state, pair, next state, reward


def take(array: Array, index: Array) -> Array:
    return array.at[index].get(mode="promise_in_bounds")


def project(x: Array, radius: float) -> Array:
    """The pass that rescales is skipped while every run is inside."""
    squares = jnp.sum(x * x, axis=1)
    return lax.cond(
        jnp.any(squares > radius**2),
        lambda x: x * jnp.minimum(1.0, radius / jnp.sqrt(squares))[:, None],
        lambda x: x,
        x,
    )


def tdc(m: Tables, alpha: Array, beta: Array, theta: Array, w: Array, o: Transition) -> tuple[Array, Array]:
    state, pair, next_state, reward = o
    phi, next_phi, ratio = take(m.features, state), take(m.features, next_state), take(m.ratio, pair)
    delta = reward + jnp.sum((m.gamma * next_phi - phi) * theta)
    estimate = jnp.sum(phi * w)
    theta = theta + (alpha * ratio * delta) * phi - (alpha * m.gamma * ratio * estimate) * next_phi
    return theta, w + (beta * (ratio * delta - estimate)) * phi


def greedy_gq(
    m: Tables, alpha: Array, beta: Array, theta: Array, w: Array, o: Transition
) -> tuple[Array, Array]:
    _, pair, next_state, reward = o
    phi, next_phi = take(m.features.reshape(-1, theta.size), pair), take(m.features, next_state)
    q = next_phi @ theta
    pi = jax.nn.softmax(m.softmax * q)
    value = jnp.sum(pi * q)
    phi_hat = (pi * (1 + m.softmax * (q - value))) @ next_phi
    delta = reward + m.gamma * value - jnp.sum(phi * theta)
    estimate = jnp.sum(phi * w)
    theta = theta + (alpha * delta) * phi - (alpha * m.gamma * estimate) * phi_hat
    return theta, w + (beta * (delta - estimate)) * phi


def prepare(
    update: Callable, tables: Tables, schedule: Polynomial, steps: int, radii: Radii, runs: int
) -> Callable[[], Floats]:
    """Compile, and return a function that simulates and gives each run's last ‖θ‖²."""

    def simulate(m: Tables, keys: Array, marks: Array, sizes: Array, decays: Array) -> Array:
        def draw(bits: Array, state: Array) -> Transition:
            slot = state * np.uint32(m.width) + ((bits >> 32) * np.uint64(m.width) >> 32).astype(jnp.uint32)
            entry = take(m.table, slot)
            keep = bits.astype(jnp.uint32) < (entry >> 32).astype(jnp.uint32)
            slot = jnp.where(keep, slot, entry.astype(jnp.uint32))
            return state, take(m.pair, slot), take(m.next_state, slot), take(m.reward, slot)

        def sample(t: Array, states: Array) -> Transition:
            return jax.vmap(draw)(mix(keys + (t + 1).astype(jnp.uint64) * GOLDEN), states)

        def step(t: Array, carry: tuple) -> tuple:
            theta, w, o = carry
            alpha, beta = sizes / (1.0 + t) ** decays
            theta, w = jax.vmap(partial(update, m, alpha, beta))(theta, w, o)
            return project(theta, radii.theta), project(w, radii.w), sample(t + 1, o[2])

        def segment(carry: tuple, ends: tuple[Array, Array]) -> tuple[tuple, Array]:
            carry = lax.fori_loop(*ends, step, carry)
            return carry, jnp.sum(carry[0] ** 2, axis=1)

        zero = jnp.zeros((runs, m.features.shape[-1]))
        first = sample(jnp.int64(0), jnp.zeros(runs, jnp.uint32))
        return lax.scan(segment, (zero, zero, first), (marks[:-1], marks[1:]))[1]

    sizes, decays = np.array([[schedule.alpha, schedule.beta], [schedule.alpha_decay, schedule.beta_decay]])
    arguments = jax.device_put((tables, run_keys(0, range(runs)), np.r_[0, log_spaced(steps)], sizes, decays))
    # At these sizes XLA's own loops beat its calls to YNNPACK.
    compiled = jax.jit(simulate).lower(*arguments).compile({"xla_cpu_experimental_ynn_fusion_type": ""})
    return lambda: np.asarray(compiled(*arguments))[-1]
