"""Greedy-GQ, compiled. It never projects: the radii only set the exit time ν, the first step outside a ball.

The theorem bounds averages over k ≤ t, with weights α_k, of 1{ν > k+1} times ‖∇J(θ_k)‖² or ‖z_k‖². A term
costs a pass over the whole MDP. So the steps are cut into strata, each run draws its own step uniformly from
each stratum, and that step's term counts once for every step of the stratum. This is unbiased, and the runs
stay independent, so their standard error includes the noise of the sampling.

The output θ_M, with P(M = k) ∝ α_k, is kept in one pass. With W_k = α_0 + … + α_k, the iterate taken at
step k is replaced at the first j with W_j > W_k/U, for a uniform U. It outlasts j with probability W_k/W_j.

The softmax, the tracking error, J and ∇J restate those of `algorithms.greedy_gq`, and are tested on them.
"""

from bisect import bisect_left
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.compiling import inlined, kernel
from algorithms.base.errors import InputError
from algorithms.base.sparse import Sparse, add_outer, row_times
from algorithms.base.vectors import (
    LANES,
    Vector,
    aligned_empty,
    all_positive,
    broadcast,
    exp,
    load,
    magnitude,
    store,
    where_less,
)
from algorithms.greedy_gq import GreedyGQ
from algorithms.model.model import Radii
from algorithms.simulation.layout import Rows, add, add_two, assign, dot, select
from algorithms.simulation.learner import (
    EDGE_FIELDS,
    NEVER,
    THETA,
    Batch,
    Learner,
    W,
    check_norm,
    has_margin,
    has_margin_after,
)
from algorithms.simulation.sampling import (
    AliasTables,
    Group,
    Use,
    choose_slots,
    draw,
    find_next_pairs,
    first_pairs,
    random_bits,
    uniform,
)
from algorithms.stepsizes import Schedule, log_spaced
from algorithms.updates.run import Run

SAMPLED_THETA, SAMPLED_W, OUTPUT = 2, 3, 4
MOST_STRATA = 32  # in a tenth of a decade
AVERAGES = ("tracking", "error")  # of the first two of `Objective.measure`
POINTWISE = ("pointwise-tracking", "gradient", "mspbe")  # all three of them
# What the kernels restate: the update, and the errors.
COMPILED_METHODS = (
    *("update", "directions", "value_and_gradient", "policy", "_value_and_shares", "_action_values"),
    *("_softmax", "w_star", "_w_star", "objective", "gradient"),
)


class Objective(NamedTuple):
    """State s has the rows of `features` from first_pair[s] to first_pair[s + 1]."""

    first_pair: Ints
    softmax: float
    features: Sparse
    reward_weights: Floats
    value_weights: Sparse
    C: Sparse

    @classmethod
    def of(cls, model: GreedyGQ) -> "Objective":
        return cls(
            first_pairs(model.chain)[:-1].astype(np.int64),
            float(model.softmax),
            Sparse.of(model.rows),
            model.reward_weights,
            Sparse.of(model.value_weights),
            Sparse.of(model.C),
        )

    def measure(self, theta: Floats, w: Floats, gradient: bool) -> Floats:
        """[3, group, run]: ‖z‖², and with `gradient` ‖∇J‖² and J. The iterates are [group, feature, run]."""
        squares = np.zeros((3, len(theta), LANES))
        sizes = np.diff(self.first_pair).max(), self.first_pair[-1], *[len(self.reward_weights)] * 3
        scratch = tuple(aligned_empty((size, LANES)) for size in sizes)
        _measure(self, theta, w, gradient, scratch, squares)
        return squares


@inlined
def soft_value(q: Floats, count: Vector, softmax: float, shares: Floats) -> Vector:
    """V̄ from action values [action, run], of which each run's first `count` are available.

    `shares` is filled with the share of each action's features in φ̂.
    """
    top = broadcast(-np.inf)
    for a in range(len(q)):
        logit = where_less(float(a), count, softmax * load(q, a), -np.inf)
        top = where_less(top, logit, logit, top)
        store(shares, a, logit)
    mass = value = broadcast(0.0)
    for a in range(len(q)):
        weight = exp(load(shares, a) - top)
        mass, value = mass + weight, value + weight * load(q, a)
        store(shares, a, weight)
    per_mass = 1.0 / mass
    value = value * per_mass
    for a in range(len(q)):
        store(shares, a, load(shares, a) * per_mass * (1.0 + softmax * (load(q, a) - value)))
    return value


@kernel
def _measure(
    objective: Objective, thetas: Floats, ws: Floats, gradient: bool, scratch: tuple, squares: Floats
) -> None:
    first_pair, softmax, features, reward_weights, value_weights, C = objective
    q, shares, w_star, mean_delta_phi, correction = scratch
    n_states, dimension = len(first_pair) - 1, len(reward_weights)
    for g in range(len(thetas)):
        for i in range(dimension):
            store(w_star, i, reward_weights[i] - load(thetas[g], i))
        for s in range(n_states):
            low, count = first_pair[s], first_pair[s + 1] - first_pair[s]
            for a in range(count):
                store(q, a, row_times(features, low + a, thetas[g]))
            add_outer(
                value_weights, s, soft_value(q[:count], broadcast(count), softmax, shares[low:]), w_star
            )
        square = broadcast(0.0)
        for i in range(dimension):
            z = load(ws[g], i) - load(w_star, i)
            square = square + z * z
        store(squares[0], g, square)
        if not gradient:
            continue

        mspbe = broadcast(0.0)
        for i in range(dimension):
            store(mean_delta_phi, i, row_times(C, i, w_star))
            store(correction, i, broadcast(0.0))
            mspbe = mspbe + load(w_star, i) * load(mean_delta_phi, i)
        store(squares[2], g, where_less(mspbe, 0.0, 0.0, mspbe))  # rounding can leave it below 0
        for s in range(n_states):
            pull = row_times(value_weights, s, mean_delta_phi)
            for pair in range(first_pair[s], first_pair[s + 1]):
                add_outer(features, pair, pull * load(shares, pair), correction)
        square = broadcast(0.0)
        for i in range(dimension):
            slope = -2.0 * (load(mean_delta_phi, i) - load(correction, i))
            square = square + slope * slope
        store(squares[1], g, square)


class GreedyGQLearner(Learner):
    """The pointwise curves are 1{ν > t} times ‖z_t‖², ‖∇J(θ_t)‖² and J(θ_t).

    The averages up to T, and the output, need T + 1 updates.
    """

    defaults = ("error", "tracking", "pointwise-tracking")
    fields = EDGE_FIELDS | {
        "next_actions": "f8",
        "next_value": "f8",
        "sampled_step": "f8",
        "sampled_alpha": "f8",
        "alpha_sum": "f8",
        "output_until": "f8",
        "error_sum": "f8",
        "tracking_sum": "f8",
        "next_pair": "u8",
    }

    def __init__(self, run: Run[GreedyGQ], curves: tuple[str, ...], marks: list[int]) -> None:
        model = run.model
        model.require_unchanged(GreedyGQ, *COMPILED_METHODS)
        super().__init__(run, curves, marks)
        self.gamma = float(model.gamma)
        self.units = np.array([model.scale**-2, model.scale**2, 1])[:, None, None]
        self.objective = Objective.of(model)
        self.starts_outside = bool((np.linalg.norm(self.initial, axis=1) > self.radii).any())
        self.initial = self.initial[[THETA, W, THETA, W, THETA]]
        self.marks = frozenset(marks)
        # A term costs about as much as one update for each state.
        averages = any(name in AVERAGES for name in curves)
        self.edges = strata(marks, shortest=8 * model.chain.n_states + 1000) if averages else [marks[-1] + 1]
        self.stops = sorted({*marks, *self.edges})

    def begin(self, schedule: Schedule, seed: int, runs: range) -> Batch:
        if schedule.at(np.zeros(1, np.int64))[0][0] == 0:
            raise InputError("Greedy-GQ's averages are weighted by alpha, so it must be positive.")
        batch = super().begin(schedule, seed, runs)
        batch.groups["met_edge_at"] = 0 if self.starts_outside else NEVER
        return batch

    def update(self, batch: Batch, alphas: Floats, betas: Floats) -> None:
        q, shares = aligned_empty((2, self.block, self.n_actions, LANES))
        problem = self.sampler, self.rows, self.objective.softmax, self.gamma, self.radii
        _update(*problem, q, shares, batch.groups, batch.weights, batch.step, alphas, betas)

    def measure(self, batch: Batch) -> dict[str, Floats]:
        gradient = "gradient" in self.curves or "mspbe" in self.curves
        errors = self._errors(batch.weights[THETA], batch.weights[W], gradient)
        inside = batch.groups["met_edge_at"] > batch.step
        return {
            name: np.where(inside, errors[k], 0) for k, name in enumerate(POINTWISE) if name in self.curves
        }

    def read(self, batch: Batch) -> dict[str, Floats]:
        groups, step, readings = batch.groups, batch.step, dict[str, Floats]()
        edge = bisect_left(self.edges, step)
        if self.edges[edge] == step:
            if edge > 0:
                self._count_sample(batch, step - self.edges[edge - 1])
            if step < self.edges[-1]:
                fraction = uniform(random_bits(groups["key"], np.array([step]), Use.SAMPLED_STEP))
                groups["sampled_step"] = step + np.floor(fraction * (self.edges[edge + 1] - step))
        if step - 1 in self.marks:
            readings |= {name: groups[f"{name}_sum"] / groups["alpha_sum"] for name in AVERAGES}
        if step in self.marks and any(name in POINTWISE for name in self.curves):
            readings |= self.measure(batch)
        return readings

    def output(self, batch: Batch) -> Floats:
        return self.in_model(batch.weights[OUTPUT])

    def further_results(self, batches: list[Batch]) -> dict[str, Any]:
        schedule, starts = batches[0].schedule, self.edges[:-1]
        turns = np.array(sorted({*starts, *(step for step in schedule.switches if step < self.edges[-1])}))
        largest: Any = (
            np.maximum.reduceat(schedule.at(turns)[0], np.searchsorted(turns, starts)) if starts else []
        )
        overshoot = max(1.0, float(np.diff(self.edges) @ largest / batches[0].groups["alpha_sum"][0, 0]))
        errors = [self._errors(each.weights[OUTPUT], each.weights[W], gradient=True) for each in batches]
        gradients = [
            b.by_run(each[POINTWISE.index("gradient")]) for b, each in zip(batches, errors, strict=True)
        ]
        return {"overshoot": dict.fromkeys(AVERAGES, overshoot), "output_gradient": np.concatenate(gradients)}

    def _errors(self, theta: Floats, w: Floats, gradient: bool) -> Floats:
        return self.units * self.objective.measure(self.in_model(theta), self.in_model(w), gradient)

    def _count_sample(self, batch: Batch, length: int) -> None:
        groups, weights = batch.groups, batch.weights
        inside = groups["met_edge_at"] > groups["sampled_step"] + 1
        errors = self._errors(weights[SAMPLED_THETA], weights[SAMPLED_W], gradient=True)
        for k, name in enumerate(AVERAGES):
            groups[f"{name}_sum"] += np.where(inside, errors[k], 0) * (length * groups["sampled_alpha"])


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
    sampler: AliasTables,
    rows: Rows,
    softmax: float,
    gamma: float,
    radii: Radii,
    q: Floats,
    shares: Floats,
    groups: np.ndarray,
    weights: Floats,
    start: int,
    alphas: Floats,
    betas: Floats,
) -> None:
    for first in range(0, len(groups), len(q)):
        block, thetas, ws = groups[first : first + len(q)], weights[THETA, first:], weights[W, first:]
        choose_slots(sampler, block, start)
        for i in range(len(alphas)):
            alpha, beta, step = alphas[i], betas[i], start + i
            draw(sampler, block, step)
            # Each pass is short, so the processor overlaps the groups.
            for g in range(len(block)):
                find_next_pairs(sampler, block[g])
                _keep_iterates(rows, block[g], weights, first + g, step, alpha)
            for g in range(len(block)):
                # Past a state's last action come other states' rows, which get no share.
                for a in range(q.shape[1]):
                    store(q[g], a, dot(rows, select(rows, block[g].next_pair, a), thetas[g]))
            for g in range(len(block)):
                value = soft_value(q[g], load(block[g].next_actions, 0), softmax, shares[g])
                store(block[g].next_value, 0, value)
            inside = True
            for g in range(len(block)):
                inside &= _move(rows, block[g], thetas[g], ws[g], shares[g], gamma, alpha, beta)
            if not inside:
                for g in range(len(block)):
                    _watch_edges(rows, block[g], thetas[g], ws[g], radii, step + 1)


@inlined
def _move(
    rows: Rows,
    group: Group,
    theta: Floats,
    w: Floats,
    shares: Floats,
    gamma: float,
    alpha: float,
    beta: float,
) -> bool:
    """Update θ and w, and use up the shares. Whether every run has some margin left."""
    pair = select(rows, group.pair, 0)
    delta = load(group.reward, 0) + gamma * load(group.next_value, 0) - dot(rows, pair, theta)
    estimate = dot(rows, pair, w)
    td_step, w_step = alpha * delta, beta * (delta - estimate)
    add(rows, pair, td_step, theta)
    add(rows, pair, w_step, w)
    moved = magnitude(td_step)
    for a in range(len(shares)):
        store(shares, a, -alpha * gamma * estimate * load(shares, a))
        moved = moved + magnitude(load(shares, a))
    for a in range(1, len(shares), 2):
        both = select(rows, group.next_pair, a - 1), select(rows, group.next_pair, a)
        add_two(rows, both, (load(shares, a - 1), load(shares, a)), theta)
    if len(shares) % 2:
        add(rows, select(rows, group.next_pair, len(shares) - 1), load(shares, len(shares) - 1), theta)
    return has_margin_after(group, moved, magnitude(w_step))


@inlined
def _keep_iterates(rows: Rows, group: Group, weights: Floats, g: int, step: int, alpha: float) -> None:
    """Copy the iterates of the runs that sample this step, or take it as their output."""
    alpha_sum = load(group.alpha_sum, 0) + alpha
    store(group.alpha_sum, 0, alpha_sum)
    none_samples = all_positive(magnitude(load(group.sampled_step, 0) - float(step)))
    if none_samples and all_positive(load(group.output_until, 0) - alpha_sum):
        return
    for run in range(LANES):
        if group.sampled_step[run] == step:
            assign(rows, run, weights[SAMPLED_THETA, g], 1.0, weights[THETA, g], None)
            assign(rows, run, weights[SAMPLED_W, g], 1.0, weights[W, g], None)
            group.sampled_alpha[run] = alpha
        if group.alpha_sum[run] > group.output_until[run]:
            assign(rows, run, weights[OUTPUT, g], 1.0, weights[THETA, g], None)
            group.output_until[run] = group.alpha_sum[run] / uniform(
                random_bits(group.key[run], step, Use.OUTPUT)
            )


@inlined
def _watch_edges(rows: Rows, group: Group, theta: Floats, w: Floats, radii: Radii, step: int) -> None:
    if has_margin(group):
        return
    for run in range(LANES):
        inside = group.met_edge_at[run] == NEVER  # after the exit, only overflow is watched for
        check_norm(rows, group, group.theta_margin, theta, 1.0, radii.theta if inside else np.inf, run, step)
        check_norm(rows, group, group.w_margin, w, 1.0, radii.w if inside else np.inf, run, step)
