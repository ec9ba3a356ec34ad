"""A run in the user's units, from the algorithm's own `directions`: nothing here uses its system."""

from functools import cache

import numpy as np

from algorithms import GTD2, TD, TDC, TDRC, Blockwise, Polynomial, Run, WeightedTDC, load
from algorithms.certificate import certify
from algorithms.certificate.verify import Certificate
from tests.effort import LITTLE_TUNING, using
from tests.support import random_problem

STEPS = 2000
SCHEDULES = {
    "constant": Polynomial(0.02, 0.06),
    "blocks": Blockwise.halving(0.03, 0.08, 3, STEPS),
    "decay": Polynomial(0.1, 0.2, 0.6, 0.4),
    "offset": Polynomial(0.03, 0.08, 0.7, 0.5, offset=200),
}
ALGORITHMS = (TD, TDC, WeightedTDC, GTD2, TDRC)


def moved(model, o, e, alpha, beta):
    """e = (θ − θ*, w, 1) after transition o. Leading axes broadcast."""
    d, scale = model.dimension, model.scale
    theta = model.theta_star + scale * e[..., :d]
    w = scale * e[..., d:-1] if "w" in model.blocks else np.zeros_like(theta)
    slow, fast = model.directions(o, theta, w)
    steps = [alpha * scale * slow, beta * scale * fast][: len(model.blocks)]
    return e + np.concatenate([*steps, np.zeros((*slow.shape[:-1], 1))], axis=-1)


def first(model):
    iterates = [model.theta0 - model.theta_star, model.w0][: len(model.blocks)]
    return np.append(np.concatenate(iterates) / model.scale, 1)


def arrivals(chain):
    """[transition, state]: the law of the next state."""
    return np.where(chain.terminated[:, None], chain.start, np.eye(chain.n_states)[chain.next_state])


def stepsizes_at(schedule, t):
    """Written out again, so that `at` and `lines` are not taken on trust."""
    if isinstance(schedule, Blockwise):
        block = min(int(np.sum(np.cumsum(schedule.lengths) <= t)), len(schedule.lengths) - 1)
        return schedule.alphas[block], schedule.betas[block]
    age = (schedule.offset + t) / schedule.offset
    return schedule.alpha * age**-schedule.alpha_decay, schedule.beta * age**-schedule.beta_decay


def P_at(certificate, t):
    """[state, n, n], in extended precision. At a repeated knot it is the last matrix given."""
    knots, P = list(certificate.knots), certificate.P.astype(np.longdouble)
    k = int(np.searchsorted(knots, t, "right")) - 1
    return P[k] if t == knots[k] else P[k] + (t - knots[k]) * (P[k + 1] - P[k]) / (knots[k + 1] - knots[k])


def plain_runs(run, runs, seed):
    """The states and the e of all the runs, at each step from the first to the last."""
    chain, random = run.model.chain, np.random.default_rng(seed)
    leaving = np.cumsum(chain.probability * (chain.state == np.arange(chain.n_states)[:, None]), axis=1)
    arriving = np.cumsum(arrivals(chain), axis=1)

    def draw(cumulative):
        return (random.uniform(size=(runs, 1)) * cumulative[:, -1:] > cumulative).sum(axis=1)

    state, e = draw(np.tile(np.cumsum(chain.start), (runs, 1))), np.tile(first(run.model), (runs, 1))
    for t in range(run.steps + 1):
        yield state, e
        o = draw(leaving[state])
        state, e = draw(arriving[o]), moved(run.model, o, e, *stepsizes_at(run.schedule, t))


def certificate_of(found):
    return Certificate(*(found.arrays[name] for name in Certificate._fields))


def by_hand(p, knots, P, *, radius, delta, kappa=1e-20, transitions=1):
    """For one state, no w, a = 0 and Z = M. Each knot's P is diagonal."""
    K, n, diagonals = len(knots) - 1, P.shape[-1], np.einsum("kii->ki", P)
    shares = np.outer(1 - 1 / np.diff(knots), [0, 0.5, 1])[..., None]
    A = diagonals[:-1, None] + shares * np.diff(diagonals, axis=0)[:, None]
    W = (1 + 1e-9) * A[:, :, None, :, None] ** -0.5 * np.eye(n)
    unused = np.ones((K, 3, 1, n)), np.zeros((K, 3, transitions, n, 0)), np.full((K, 3, transitions), delta)
    balls = np.array([radius]), knots, P[:, None], np.full((1, K + 1, 1), kappa)
    return Certificate(p, *balls, np.zeros(K), np.zeros(K), W, *unused)


@cache
def certified(problem, schedule="constant", algorithm=TDC):
    """A run and its certification, on a problem of the catalogue or a random one by its seed."""
    model = algorithm(load(problem) if isinstance(problem, str) else random_problem(problem))
    run = Run(model, SCHEDULES[schedule].times(model.scale**-2), STEPS)
    with using(LITTLE_TUNING):
        return run, certify(run, suggest_stepsizes=False)
