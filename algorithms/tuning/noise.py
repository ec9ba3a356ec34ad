"""The noise of the updates in the long run. It gives the yardstick K, and a quick guess at any run's error.

Let f have mean 0 under the stationary law μ, and let u(s) = E[f | s]. With the solution h of Poisson's
equation (I − P + 1μᵀ)·h = u, the sum of f over all later steps has the mean h(s′). So the long-run covariance
of f is E[ffᵀ] + E[f·h(s′)ᵀ] + E[h(s′)·fᵀ]. Under i.i.d. sampling h is 0.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import for_products
from algorithms.mdp.chain import Chain
from algorithms.stepsizes import log_spaced
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run

NEGLIGIBLE = 1e-18  # of the true values' mean square, for the MSVE at the solution
LARGEST_GUESSED, MOST_ENTRIES = 36, 10**7  # the length n of e, and transitions·n²


def yardstick(model: Any, quantity: str) -> float | None:
    """The K for which LSTD's error tends to K/t. None for a quantity that does not vanish at θ* alone."""
    if not model.system or quantity in ("tracking", "own-error") or not model.defines(quantity):
        return None
    if quantity == "msve":
        offset, values = model.readout(quantity)[:, -1], model.features @ model.theta_star
        if offset @ offset > NEGLIGIBLE * model.chain.stationary @ values**2:
            return None
    own, later = model.remembered(yardstick_terms, quantity)
    return max(own + 2 * later, 0.0)


def yardstick_terms(model: LinearAlgorithm, quantity: str) -> tuple[float, float]:
    """E‖f‖² and E[fᵀh(s′)] for f = M·A⁻¹ξ. Here ξ is TD's update at θ*, and ‖M(θ − θ*)‖² the quantity."""
    chain, whitening, values = model.chain, model.regression.whitening, model.features @ model.theta_star
    phi = for_products(model.features) @ whitening  # A would lose the digits of nearly dependent features
    onward = chain.by_state_pair(chain.probability * model.ratio * chain.discount)
    A = (phi.T * chain.stationary) @ (onward @ phi - phi)
    effects = phi @ np.linalg.solve(A.T, (model.readout(quantity)[:, : model.dimension] @ whitening).T)
    amounts = model.ratio * (chain.reward + chain.discount * values[chain.next_state] - values[chain.state])
    chance = chain.stationary[chain.state] * chain.probability
    own = (chance * amounts**2) @ np.sum(effects**2, axis=1)[chain.state]
    return float(own), float(np.vdot(*_with_later(chain.process, amounts, chain.state, effects)))


def _with_later(chain: Chain, amounts: Floats, rows: Ints, table: Floats) -> tuple[Floats, Floats]:
    """E[f; s′] and h(s′), each as [s′, entry], where transition o has f = amounts[o]·table[rows[o]]."""
    n, weights = chain.n_states, chain.probability * amounts
    means = sparse.csr_array((weights, (chain.state, rows)), (n, len(table))) @ table
    h = np.linalg.solve(np.eye(n) - chain.matrix.toarray() + chain.stationary, means)
    arrival, weights = (
        np.where(chain.terminated, n, chain.next_state),
        weights * chain.stationary[chain.state],
    )
    arriving = sparse.csr_array((weights, (arrival, rows)), (n + 1, len(table))) @ table
    return arriving, np.vstack([h, chain.start @ h])


class Guess:
    """A run's error to second order in the stepsizes, at a cost that hardly grows with the states or steps.

    A transition maps e to (I + D·(F + f))·e, where F is the mean field. The guess draws f afresh at each
    step, with its long-run covariance, and adds to F the drift E[h(s′)·D·f] that the chain's memory causes.
    Over short stretches it holds the stepsizes and the noise fixed. It proposes, and confirms nothing.
    """

    def __init__(self, model: LinearAlgorithm, quantity: str) -> None:
        self.system = system = model.system
        chain, n, every = system.chain.process, system.size, np.arange(len(system.weights))
        U, V = system.factors(every)
        f = (U @ V.mT + system.constant - system.mean_field).reshape(len(every), -1)
        arriving, h = _with_later(chain, np.ones(len(every)), every, f)
        later = h.T @ arriving
        covariance = (f.T * chain.stationary[chain.state] * chain.probability) @ f + later + later.T
        self.noise = covariance.reshape(n, n, n, n).swapaxes(1, 2).reshape(n * n, n * n)
        self.drift = np.einsum("ikkj->ijk", later.reshape(n, n, n, n)).copy()
        self.readout = system.readout(quantity)

    @staticmethod
    def is_quick(model: Any) -> bool:
        n = model.system.size if model.system else np.inf
        return n <= LARGEST_GUESSED and len(model.chain.state) * n**2 <= MOST_ENTRIES

    @np.errstate(all="ignore")
    def curve(self, run: Run, marks: list[int]) -> Floats:
        """At marks that come after any `average_from`. For an average, e is followed by the sum of θ − θ*."""
        system, n, since = self.system, self.system.size, run.average_from
        d = 0 if since is None else system.dimension
        changes = (since or 0, *run.schedule.switches, *log_spaced(marks[-1] // 32, 8))
        ends = sorted({0, *marks, *(step for step in changes if step < marks[-1])})
        stepsizes = np.transpose(run.scaled_schedule.at((np.add(ends[:-1], ends[1:]) - 1) / 2))
        e = np.pad(system.first, (0, d))
        moments = {0: np.outer(e, e)}
        for (begin, end), pair in zip(pairwise(ends), stepsizes, strict=True):
            D, Q, (step, noise) = system.stepsizes(*pair), moments[begin], np.zeros((2, n + d, n + d))
            step[:n, :n] = D[:, None] * (system.mean_field + self.drift @ D)
            step[n:, :d] = np.eye(d) * (begin >= (since or 0))
            noise[:n, :n] = D[:, None] * (self.noise @ Q[:n, :n].ravel()).reshape(n, n) * D
            moments[end] = _after(end - begin, np.eye(n + d) + step, noise, Q)

        def error(mark: int) -> float:
            M = self.readout
            if since is not None:
                M = np.hstack([0 * M[:, :d], M[:, d:], M[:, :d] / (mark - since)])
            return float(np.vdot(M @ moments[mark], M))

        return np.abs(list(map(error, marks)))


def _after(count: int, step: Floats, noise: Floats, Q: Floats) -> Floats:
    """So many steps of Q ← step·Q·stepᵀ + noise, by doubling."""
    while True:
        if count & 1:
            Q = step.dot(Q).dot(step.T) + noise
        if not (count := count >> 1):
            return Q
        step, noise = step.dot(step), step.dot(noise).dot(step.T) + noise
