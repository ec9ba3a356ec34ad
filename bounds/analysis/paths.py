"""The one-step inequalities that the theorems sum, checked at every step of some simulated paths.

Each has the form `remainder ≤ allowance`. The remainder is what a step adds to an error beyond the
contraction and the noise, and is measured. The allowance is what the paper's constants grant for it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import project, unit
from algorithms.mdp.chain import Chain
from bounds.analysis.probe import Ball, Domain, P
from bounds.analysis.rounded import Rounded
from bounds.core.values import Values

PATHS = 32  # the first starts where the problem does, and the others all over the balls
SHORTEST, LONGEST = 4, 100
BUDGET = 2e9  # in the units of `Domain.cost`


@dataclass(frozen=True, eq=False)
class Steps(Generic[P]):
    """Steps of the algorithm, from all paths together. The stepsizes are [step, 1]."""

    path: Ints
    time: Ints
    alpha: Floats
    beta: Floats
    before: P
    after: P


@dataclass(frozen=True, eq=False)
class Inequality:
    domain: type[Domain]
    name: str
    source: str
    statement: str
    sides: Callable[[Steps, Values], tuple[Rounded, Floats]]  # the remainder and the allowance


@np.errstate(all="ignore")  # a path that has left the balls may overflow
def walk(domain: Domain[P]) -> Steps[P]:
    """Paths under the run's stepsizes. Without projection, a path ends before it leaves a ball."""
    model, radii, random = domain.model, domain.radii, np.random.default_rng(domain.seed)
    count = int(np.clip(BUDGET / PATHS / (domain.cost + domain.cost_of_means), SHORTEST, LONGEST))
    alphas, betas = domain.run.scaled_schedule.at(np.arange(count))
    transitions = _sample(model.chain, count, random)

    def spread(first: Floats, radius: float) -> Floats:
        draws = unit(random.standard_normal((PATHS - 1, model.dimension)))
        return np.vstack([first, draws * radius * np.linspace(0.99, 0.1, PATHS - 1)[:, None]])

    theta, w = np.empty((2, count + 1, PATHS, model.dimension))
    theta[0], w[0] = spread(model.theta0, radii.theta), spread(model.w0, radii.w)
    for t, o in enumerate(transitions):
        slow, fast = model.directions(o, theta[t], w[t])
        theta[t + 1], w[t + 1] = theta[t] + alphas[t] * slow, w[t] + betas[t] * fast
        if model.projects:
            theta[t + 1], w[t + 1] = project(theta[t + 1], radii.theta), project(w[t + 1], radii.w)
    covered = model.projects | domain.contains(theta[1:], w[1:])[..., 0]
    time, path = np.nonzero(np.logical_and.accumulate(covered))

    def probe(when: Ints) -> P:
        return domain.probe(transitions[time, path], {Ball.THETA: theta[when, path], Ball.W: w[when, path]})

    return Steps(path, time, alphas[time, None], betas[time, None], probe(time), probe(time + 1))


def _sample(chain: Chain, count: int, random: np.random.Generator) -> Ints:
    """[step, path]. The simulator's sampler would take longer to load than the whole audit takes."""
    first = np.searchsorted(chain.state, np.arange(chain.n_states + 1))
    cumulative = np.concatenate([[0], np.cumsum(chain.probability)])
    restarts = random.choice(chain.n_states, (count + 1, PATHS), p=chain.start)
    state, transitions = restarts[-1], np.empty((count, PATHS), np.int64)
    for t, draw in enumerate(random.random((count, PATHS))):
        o = np.searchsorted(cumulative, cumulative[first[state]] + draw, side="right") - 1
        o = transitions[t] = np.minimum(o, first[state + 1] - 1)
        state = np.where(chain.terminated[o], restarts[t], chain.next_state[o])
    return transitions
