"""Projected TDC, compiled. With δ = r + γθᵀφ′ − θᵀφ and the importance ratio p, a step is

    θ ← Π(θ + αp (δφ − γ (wᵀφ) φ′))        w ← Π(w + β (pδ − wᵀφ) φ)

Off-policy TD(0) is the same step with w held at 0 and no projection.
"""

from typing import Any

import numpy as np

from algorithms.arrays import Floats
from algorithms.model import UNBOUNDED, Radii
from algorithms.simulation.compiling import inlined, kernel
from algorithms.simulation.learner import BLOCK, OVERFLOW, Batch, Learner, room
from algorithms.simulation.matrices import Rows, Sparse, across_lanes, add_row, assign, dot, norm, row_times
from algorithms.simulation.sampling import Sampler, walk
from algorithms.simulation.simulator import Simulator
from algorithms.simulation.vectors import LANES, broadcast, load, store
from algorithms.tdc import TDC


class TDCLearner(Learner[TDC]):
    """The curve "error" is ‖θ_t − θ*‖² and "tracking" is ‖w_t − w*(θ_t)‖², after t updates."""

    curves: tuple[str, ...] = ("error", "tracking")

    def __init__(self, model: TDC, radii: Radii, marks: list[int]) -> None:
        super().__init__(model, radii, marks)
        pairs = self.sampler.slots["pair"][: len(model.ratio)]
        self.ratios = np.zeros(pairs.max() + 1)
        self.ratios[pairs] = model.ratio
        self.targets = Sparse.of(model.C_inv_A), model.C_inv_b, model.theta_star

    def update(self, batch: Batch, alphas: Floats, betas: Floats) -> None:
        problem = self.sampler, self.rows, self.ratios, self.gamma, self.radii
        _update(*problem, batch.ledger, batch.weights, batch.step, alphas, betas)

    def measure(self, batch: Batch) -> Floats:
        theta, w = map(across_lanes, batch.weights)
        squares = np.empty((2, len(theta), LANES))
        _measure(*self.targets, theta, w, squares)
        return squares.reshape(2, -1)[:, : len(batch.ledger)]

    def read(self, batch: Batch) -> dict[str, Floats]:
        error, tracking = self.measure(batch) / self.scale**2
        return {
            "error": error,
            "tracking": tracking,
            "projections": batch.ledger["projections"].astype(float),
        }


class TDLearner(TDCLearner):
    """The curve "error" is ‖θ_t − θ*‖² after t updates. β and the radii are not used."""

    curves = ("error",)

    def __init__(self, model: TDC, radii: Radii, marks: list[int]) -> None:
        super().__init__(model, UNBOUNDED, marks)
        self.initial[1] = 0

    def update(self, batch: Batch, alphas: Floats, betas: Floats) -> None:
        super().update(batch, alphas, np.zeros_like(betas))


simulate_tdc = Simulator(TDCLearner)
simulate_td = Simulator(TDLearner)


@kernel
def _update(
    sampler: Sampler,
    rows: Rows,
    ratios: Floats,
    gamma: float,
    radii: Radii,
    ledger: np.ndarray,
    weights: Floats,
    start: int,
    alphas: Floats,
    betas: Floats,
) -> None:
    for first in range(0, len(ledger), BLOCK):
        block, thetas, ws = ledger[first : first + BLOCK], weights[0, first:], weights[1, first:]
        for i in range(len(alphas)):
            alpha, beta = alphas[i], betas[i]
            walk(sampler, block, start + i)
            for j in range(len(block)):
                run, theta, w = block[j], thetas[j], ws[j]
                o = sampler.slots[run.transition]
                state, next_state, ratio = o.state, o.next_state, ratios[o.pair]
                delta = o.reward + gamma * dot(rows, next_state, theta) - dot(rows, state, theta)
                estimate = dot(rows, state, w)
                td_step = alpha * ratio * delta
                correction = -alpha * ratio * gamma * estimate
                w_step = beta * (ratio * delta - estimate)
                add_row(rows, state, td_step, theta)
                add_row(rows, next_state, correction, theta)
                add_row(rows, state, w_step, w)
                run.theta_room -= abs(td_step) + abs(correction)
                run.w_room -= abs(w_step)
                if not (run.theta_room > 0 and run.w_room > 0):
                    _project(run, theta, w, radii, start + i + 1)


@inlined
def _project(run: Any, theta: Floats, w: Floats, radii: Radii, step: int) -> None:
    theta_norm, w_norm = norm(theta), norm(w)
    run.theta_room, run.w_room = room(theta_norm, radii.theta), room(w_norm, radii.w)
    if not (theta_norm <= OVERFLOW and w_norm <= OVERFLOW):
        run.overflowed_at = min(run.overflowed_at, step)
    elif theta_norm > radii.theta or w_norm > radii.w:
        assign(theta, radii.theta / theta_norm if theta_norm > radii.theta else 1.0, theta)
        assign(w, radii.w / w_norm if w_norm > radii.w else 1.0, w)
        run.met_edge_at = min(run.met_edge_at, step)
        run.projections += 1


@kernel
def _measure(
    C_inv_A: Sparse, C_inv_b: Floats, theta_star: Floats, thetas: Floats, ws: Floats, squares: Floats
) -> None:
    for group in range(len(thetas)):
        error = tracking = broadcast(0.0)
        for i in range(len(theta_star)):
            miss = load(thetas[group], i) - theta_star[i]
            z = load(ws[group], i) + row_times(C_inv_A, i, thetas[group]) + C_inv_b[i]
            error, tracking = error + miss * miss, tracking + z * z
        store(squares[0], group, error)
        store(squares[1], group, tracking)
