"""Greedy-GQ, compiled. It never projects: the radii only set the exit time ν, the first step outside a ball.

The theorem bounds averages over k ≤ t, with weights α_k, of 1{ν > k+1} times ‖∇J(θ_k)‖² or ‖z_k‖². A term
costs a pass over the whole MDP. So the steps are cut into strata, each run draws its own step uniformly from
each stratum, and that step's term counts once for every step of the stratum. This is unbiased, and the runs
stay independent, so their standard error includes the noise of the sampling.

The output θ_M, with P(M = k) ∝ α_k, is kept in one pass. With W_k = α_0 + … + α_k, the iterate taken at
step k is replaced at the first j with W_j > W_k/U, for a uniform U. It outlasts j with probability W_k/W_j.
"""

from bisect import bisect_left
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from algorithms.arrays import Floats
from algorithms.errors import InputError
from algorithms.greedy_gq import GreedyGQ
from algorithms.model import Radii
from algorithms.simulation.compiling import inlined, kernel
from algorithms.simulation.generator import Use, random_bits, uniform
from algorithms.simulation.learner import BLOCK, LEDGER, NEVER, OVERFLOW, Batch, Learner, room
from algorithms.simulation.matrices import Rows, add_row, assign, dot, norm
from algorithms.simulation.objective import Objective, soft_value
from algorithms.simulation.sampling import Sampler, walk
from algorithms.simulation.simulator import Simulator
from algorithms.simulation.vectors import LANES, aligned, as_vectors, load, store
from algorithms.stepsizes import Schedule, log_spaced

THETA, W, SAMPLED_THETA, SAMPLED_W, OUTPUT = range(5)
MOST_STRATA = 32  # in a tenth of a decade


class Scratch(NamedTuple):
    """A block's next states, with runs across the lanes: [group, action, lane], or [group, lane]."""

    action_values: Floats
    shares: Floats
    action_counts: Floats
    values: Floats


class GreedyGQLearner(Learner[GreedyGQ]):
    """The averages are "error" and "tracking", and "pointwise-tracking" is 1{ν > t}·‖z_t‖².

    The averages up to T need T + 1 updates.
    """

    curves = ("error", "tracking", "pointwise-tracking")
    fields = [
        *LEDGER,
        ("sampled_step", "i8"),
        ("sampled_alpha", "f8"),
        ("alpha_sum", "f8"),
        ("output_until", "f8"),
        ("error_sum", "f8"),
        ("tracking_sum", "f8"),
    ]
    output = OUTPUT

    def __init__(self, model: GreedyGQ, radii: Radii, marks: list[int]) -> None:
        super().__init__(model, radii, marks)
        self.objective = Objective.of(model)
        self.n_actions = int(model.available.sum(axis=1).max())
        self.initial = self.initial[[THETA, W, THETA, W, THETA]]
        self.starts_outside = bool((np.linalg.norm([model.theta0, model.w0], axis=1) > radii).any())
        self.marks = frozenset(marks)
        self.edges = strata(marks, shortest=4 * model.chain.n_states + 100)
        self.stops = sorted({*marks, *self.edges})

    def begin(self, schedule: Schedule, seed: int, runs: range) -> Batch:
        if schedule.at(np.zeros(1, np.int64))[0][0] == 0:
            raise InputError("Greedy-GQ's averages are weighted by alpha, so it must be positive.")
        batch = super().begin(schedule, seed, runs)
        batch.ledger["met_edge_at"] = 0 if self.starts_outside else NEVER
        return batch

    def update(self, batch: Batch, alphas: Floats, betas: Floats) -> None:
        by_action = aligned(np.zeros((2, BLOCK // LANES, self.n_actions, LANES)))
        scratch = Scratch(*by_action, *as_vectors(np.ones((2, BLOCK))))
        policy = self.objective.first_row, self.objective.softmax
        problem = self.sampler, self.rows, *policy, self.gamma, self.radii
        _update(*problem, scratch, batch.ledger, batch.weights, batch.step, alphas, betas)

    def measure(self, batch: Batch) -> Floats:
        return self.objective.measure(batch.weights[THETA], batch.weights[W], gradient=False)

    def read(self, batch: Batch) -> dict[str, Floats]:
        ledger, step, readings = batch.ledger, batch.step, {}
        edge = bisect_left(self.edges, step)
        if self.edges[edge] == step:
            if edge > 0:
                self._count_sample(batch, step - self.edges[edge - 1])
            if step < self.edges[-1]:
                fraction = uniform(random_bits(ledger["key"], np.array([step]), Use.SAMPLED_STEP))
                ledger["sampled_step"] = step + (fraction * (self.edges[edge + 1] - step)).astype(np.int64)
        if step - 1 in self.marks:
            readings["error"] = ledger["error_sum"] / ledger["alpha_sum"] * self.scale**2
            readings["tracking"] = ledger["tracking_sum"] / ledger["alpha_sum"] / self.scale**2
        if step in self.marks:
            tracking = self.measure(batch)[0] / self.scale**2
            readings["pointwise-tracking"] = np.where(ledger["met_edge_at"] > step, tracking, 0)
            readings["projections"] = np.zeros(len(ledger))
        return readings

    def _count_sample(self, batch: Batch, length: int) -> None:
        ledger = batch.ledger
        inside = ledger["met_edge_at"] > ledger["sampled_step"] + 1
        squares = self.objective.measure(
            batch.weights[SAMPLED_THETA], batch.weights[SAMPLED_W], gradient=True
        )
        tracking, error = np.where(inside, squares, 0) * (length * ledger["sampled_alpha"])
        ledger["tracking_sum"] += tracking
        ledger["error_sum"] += error


simulate_greedy_gq = Simulator(GreedyGQLearner)


def strata(marks: list[int], shortest: int) -> list[int]:
    """The edges of the strata. One ends with each mark, and none is cut to less than `shortest` steps."""
    coarse = sorted({0, 1, *(mark + 1 for mark in (*marks, *log_spaced(marks[-1])))})
    edges = [0]
    for low, high in pairwise(coarse):
        pieces = min(max((high - low) // shortest, 1), MOST_STRATA)
        edges += [low + (high - low) * (piece + 1) // pieces for piece in range(pieces)]
    return edges


@kernel
def _update(
    sampler: Sampler,
    rows: Rows,
    first_row: np.ndarray,
    softmax: float,
    gamma: float,
    radii: Radii,
    scratch: Scratch,
    ledger: np.ndarray,
    weights: Floats,
    start: int,
    alphas: Floats,
    betas: Floats,
) -> None:
    action_values, shares, action_counts, values = scratch
    n_actions = shares.shape[1]
    for first in range(0, len(ledger), BLOCK):
        block, thetas, ws = ledger[first : first + BLOCK], weights[THETA, first:], weights[W, first:]
        for i in range(len(alphas)):
            alpha, beta, step = alphas[i], betas[i], start + i
            walk(sampler, block, step)

            for j in range(len(block)):
                run, group, lane = block[j], j // LANES, j % LANES
                run.alpha_sum += alpha
                if step == run.sampled_step or run.alpha_sum > run.output_until:
                    _keep(run, weights, first + j, step, alpha)
                low, high = first_row[run.state], first_row[run.state + 1]
                action_counts[group, lane] = high - low
                for a in range(n_actions):  # a state with fewer actions repeats its last
                    action_values[group, a, lane] = dot(rows, np.uint32(min(low + a, high - 1)), thetas[j])

            for group in range((len(block) + LANES - 1) // LANES):
                value = soft_value(action_values[group], load(action_counts, group), softmax, shares[group])
                store(values, group, value)

            for j in range(len(block)):
                run, theta, w, group, lane = block[j], thetas[j], ws[j], j // LANES, j % LANES
                o = sampler.slots[run.transition]
                pair, low, high = o.pair, first_row[run.state], first_row[run.state + 1]
                delta = o.reward + gamma * values[group, lane] - dot(rows, pair, theta)
                estimate = dot(rows, pair, w)
                w_step = beta * (delta - estimate)
                add_row(rows, pair, w_step, w)
                add_row(rows, pair, alpha * delta, theta)
                moved = abs(alpha * delta)
                for a in range(high - low):
                    correction = -alpha * gamma * estimate * shares[group, a, lane]
                    add_row(rows, low + a, correction, theta)
                    moved += abs(correction)
                run.theta_room -= moved
                run.w_room -= abs(w_step)
                if not (run.theta_room > 0 and run.w_room > 0):
                    _watch(run, theta, w, radii, step + 1)


@inlined
def _keep(run: Any, weights: Floats, index: int, step: int, alpha: float) -> None:
    if step == run.sampled_step:
        assign(weights[SAMPLED_THETA, index], 1.0, weights[THETA, index])
        assign(weights[SAMPLED_W, index], 1.0, weights[W, index])
        run.sampled_alpha = alpha
    if run.alpha_sum > run.output_until:
        assign(weights[OUTPUT, index], 1.0, weights[THETA, index])
        run.output_until = run.alpha_sum / uniform(random_bits(run.key, step, Use.OUTPUT))


@inlined
def _watch(run: Any, theta: Floats, w: Floats, radii: Radii, step: int) -> None:
    theta_norm, w_norm = norm(theta), norm(w)
    if not (theta_norm <= OVERFLOW and w_norm <= OVERFLOW):
        run.overflowed_at = min(run.overflowed_at, step)
    if theta_norm > radii.theta or w_norm > radii.w:
        run.met_edge_at = min(run.met_edge_at, step)
    inside = run.met_edge_at > step
    run.theta_room = room(theta_norm, radii.theta if inside else np.inf)
    run.w_room = room(w_norm, radii.w if inside else np.inf)
