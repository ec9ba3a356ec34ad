"""Any `LinearSystem`, compiled. The kernel is specialised on where the system's coefficients are zero.

A step touches only the non-zero features, even with a decay or an average. θ and w are each stored as a
scale, which all runs share, times a vector, so a decay changes only the scale. The sum of the θ's so far is
stored as a count times θ's vector, plus a remainder that makes up for each change of that vector.
"""

from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.compiling import inlined, kernel
from algorithms.base.sparse import Sparse, squared_lengths
from algorithms.base.vectors import (
    LANES,
    Vector,
    aligned_empty,
    as_records,
    broadcast,
    contract,
    gather,
    load,
    magnitude,
    without_zeros,
)
from algorithms.model.model import Radii
from algorithms.simulation.layout import Rows, add_two, assign, combine, dot, select
from algorithms.simulation.learner import (
    NEVER,
    THETA,
    Batch,
    Learner,
    W,
    check_norm,
    has_margin,
    has_margin_after,
)
from algorithms.simulation.sampling import AliasTables, Group, choose_slots, draw
from algorithms.updates.run import Run
from algorithms.updates.system import LinearSystem

REMAINDER = 2
SMALLEST_SCALE = 1e-50  # the square of a stored vector's length then stays within float64
SMALLEST_SUMMED_SCALE = 1e-2  # the two parts of a sum cancel by this factor


class Scales(NamedTuple):
    """The factors of the stored vectors in θ, in w and in the sum."""

    theta: float
    w: float
    summed: float


class Rule(NamedTuple):
    """A `LinearSystem` as the kernel reads it: with two blocks, and with the sides φ and φ′."""

    readings: tuple  # [reading, input]
    gains: tuple  # [block, side, weight, reading]
    weights: np.ndarray  # a record for each pair of state and action
    decay: tuple  # [block moved, block read]

    @classmethod
    def of(cls, system: LinearSystem) -> "Rule":
        chain, missing = system.chain, 2 - system.blocks
        gamma = chain.mdp.gamma
        readings = np.insert(system.readings, [-1] * 2 * missing, 0, axis=1)
        gains = np.pad(system.gains, ((0, 0), (0, missing), (0, 0), (0, 0))).transpose(1, 2, 0, 3)
        weights = np.zeros((*chain.available.shape, len(system.gains)))
        weights[chain.state, chain.action] = system.weights
        return cls(
            without_zeros(readings, times=[1, gamma, 1, gamma, 1]),
            without_zeros(gains, times=[[[1]], [[gamma]]]),
            as_records(*weights[chain.available].T),
            tuple(map(tuple, np.pad(system.decay.astype(float), (0, missing)).tolist())),
        )


class LinearLearner(Learner):
    """Its curves are the system's readouts."""

    defaults = ("error", "tracking")

    def __init__(self, run: Run, curves: tuple[str, ...], marks: list[int]) -> None:
        system = run.system
        super().__init__(run, curves, marks)
        self.rule = Rule.of(system)
        self.average_from = NEVER if run.average_from is None else int(run.average_from)
        self.initial = np.zeros((2 if run.average_from is None else 3, system.dimension))
        self.initial[: system.blocks] = system.initial
        self.centre = self.span.stored(system.centre)
        self.readouts = {name: Sparse.of(self.span.readout(system.readout(name))) for name in curves}

    def update(self, batch: Batch, alphas: Floats, betas: Floats) -> None:
        problem = self.sampler, self.rows, self.rule, self.radii, self.average_from
        decays = aligned_empty((2, self.block, *batch.weights.shape[2:]))
        _update(*problem, decays, batch.groups, batch.weights, batch.scales, batch.step, alphas, betas)

    def measure(self, batch: Batch) -> dict[str, Floats]:
        e = aligned_empty((len(batch.groups), self.centre.size + 1, LANES))
        e[:, -1] = 1
        for block, centre in enumerate(self.centre):
            self.rows.unpack(batch.weights[block], batch.scales[block], centre, e, block * len(centre))
        # The tracking error is always that of θ itself.
        readings = {name: squared_lengths(M, e) for name, M in self.readouts.items() if name == "tracking"}
        if batch.step > self.average_from:
            self.rows.unpack(self._estimate(batch), 1.0, self.centre[THETA], e, 0)
        return readings | {
            name: squared_lengths(M, e) for name, M in self.readouts.items() if name != "tracking"
        }

    def output(self, batch: Batch) -> Floats:
        return self.in_model(self._estimate(batch))

    def _estimate(self, batch: Batch) -> Floats:
        """θ, or its average so far."""
        scale, _, count = batch.scales
        if batch.step <= self.average_from:
            return scale * batch.weights[THETA]
        return (count * batch.weights[THETA] + batch.weights[REMAINDER]) / (batch.step - self.average_from)


@kernel
def _update(
    sampler: AliasTables,
    rows: Rows,
    rule: Rule,
    radii: Radii,
    average_from: int,
    decays: Floats,
    groups: np.ndarray,
    weights: Floats,
    stored_scales: Floats,
    start: int,
    alphas: Floats,
    betas: Floats,
) -> None:
    (theta_on_theta, w_on_theta), (theta_on_w, w_on_w) = rule.decay
    coupled = w_on_theta != 0 or theta_on_w != 0
    smallest_theta_scale = SMALLEST_SCALE if average_from == NEVER else SMALLEST_SUMMED_SCALE
    at_start = Scales(stored_scales[0], stored_scales[1], stored_scales[2])
    size = decays.shape[1]
    for first in range(0, len(groups), size):
        block, scales = groups[first : first + size], at_start
        thetas, ws = weights[THETA, first : first + size], weights[W, first : first + size]
        remainders = weights[-1, first : first + size]  # never touched unless there is an average
        choose_slots(sampler, block, start)
        for i in range(len(alphas)):
            alpha, beta, step = alphas[i], betas[i], start + i
            theta_kept, w_kept = 1 + alpha * theta_on_theta, 1 + beta * w_on_w
            # The scales can stand for a decay only while it shrinks each block by itself, and not to nothing.
            in_full = coupled or not (0.01 < theta_kept <= 1 and 0.01 < w_kept <= 1)
            if in_full or scales.theta < smallest_theta_scale or scales.w < SMALLEST_SCALE:
                scales = _apply_scales(thetas, ws, remainders, scales)
            if in_full:
                combine(decays[THETA, : len(block)], theta_on_theta, thetas, w_on_theta, ws)
                combine(decays[W, : len(block)], theta_on_w, thetas, w_on_w, ws)
                theta_kept = w_kept = 1.0
            before, count = scales, scales.summed + (step >= average_from) * scales.theta
            scales = Scales(before.theta * theta_kept, before.w * w_kept, count)
            theta_rate, w_rate = alpha / scales.theta, beta / scales.w

            draw(sampler, block, step)
            inside = True
            for g in range(len(block)):
                sides = select(rows, block[g].state, 0), select(rows, block[g].next_state, 0)
                theta_move, w_move = _moves(rows, rule, block[g], sides, thetas[g], ws[g], before)
                add_two(rows, sides, _times(theta_rate, theta_move), thetas[g])
                add_two(rows, sides, _times(w_rate, w_move), ws[g])
                if count:
                    add_two(rows, sides, _times(-count * theta_rate, theta_move), remainders[g])
                inside &= has_margin_after(block[g], alpha * _length(theta_move), beta * _length(w_move))

            if in_full:
                combine(thetas, 1.0, thetas, alpha, decays[THETA])
                combine(ws, 1.0, ws, beta, decays[W])
                if count:
                    combine(remainders, 1.0, remainders, -count * alpha, decays[THETA])
            if in_full or not inside:
                for g in range(len(block)):
                    if in_full:  # such a decay can go any distance, so no margin is left
                        has_margin_after(block[g], broadcast(np.inf), broadcast(np.inf))
                    _project(rows, block[g], thetas[g], ws[g], remainders[g], scales, radii, step + 1)
        stored_scales[0], stored_scales[1], stored_scales[2] = scales


@inlined
def _moves(
    rows: Rows, rule: Rule, group: Group, sides: tuple, theta: Floats, w: Floats, scales: Scales
) -> tuple:
    """[block, side]: how far the transitions move θ and w along φ and φ′, per unit of stepsize."""
    # The compiler drops the inner products that no reading uses.
    inputs = (
        scales.theta * dot(rows, sides[0], theta),
        scales.theta * dot(rows, sides[1], theta),
        scales.w * dot(rows, sides[0], w),
        scales.w * dot(rows, sides[1], w),
        load(group.reward, 0),
    )
    return contract(contract(rule.gains, contract(rule.readings, inputs)), gather(rule.weights, group.pair))


@inlined
def _times(factor: float, move: tuple) -> tuple:
    return contract(((factor, None), (None, factor)), move)


@inlined
def _length(move: tuple) -> Vector:
    """An upper bound, since neither side is longer than 1."""
    return _size(move[0]) + _size(move[1])


@inlined
def _size(amount: Vector | None) -> Vector:
    return broadcast(-0.0) if amount is None else magnitude(amount)


@inlined
def _apply_scales(thetas: Floats, ws: Floats, remainders: Floats, scales: Scales) -> Scales:
    """Make the stored vectors the iterates themselves, and the remainder the whole sum."""
    if scales.summed:
        combine(remainders, 1.0, remainders, scales.summed, thetas)
    if scales.theta != 1:
        combine(thetas, scales.theta, thetas, 0.0, thetas)
    if scales.w != 1:
        combine(ws, scales.w, ws, 0.0, ws)
    return Scales(1.0, 1.0, 0.0)


@inlined
def _project(
    rows: Rows,
    group: Group,
    theta: Floats,
    w: Floats,
    remainder: Floats,
    scales: Scales,
    radii: Radii,
    step: int,
) -> None:
    if has_margin(group):
        return
    for run in range(LANES):
        theta_factor = check_norm(
            rows, group, group.theta_margin, theta, scales.theta, radii.theta, run, step
        )
        w_factor = check_norm(rows, group, group.w_margin, w, scales.w, radii.w, run, step)
        if theta_factor < 1:
            if scales.summed:
                assign(rows, run, remainder, scales.summed * (1 - theta_factor), theta, remainder)
            assign(rows, run, theta, theta_factor, theta, None)
        if w_factor < 1:
            assign(rows, run, w, w_factor, w, None)
        # An iterate that rests on the edge can be outside by rounding, which is not counted.
        group.projections[run] += min(theta_factor, w_factor) < 1 - 1e-14
