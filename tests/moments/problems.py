"""Small problems, each with one of the structures that the exact error must handle."""

from dataclasses import replace

import numpy as np

from algorithms import GTD2, TD, TDC, TDRC, LinearAlgorithm, Run, WeightedTDC
from algorithms.moments.formulation import Formulation, Query
from algorithms.sources import from_arrays, from_outcomes, load
from tests.support import random_problem


class Clipped(LinearAlgorithm):
    """A user's own: a clipped ratio, and decays that couple θ and w. It does not settle at θ*."""

    def theta_direction(self, x, theta, w):
        correction = x.ratio * x.estimate(w) * x.gamma_next_phi
        return np.minimum(x.ratio, 1) * x.td_error(theta) * x.phi - correction - 0.1 * theta

    def w_direction(self, x, theta, w):
        return (x.ratio * x.td_error(theta) - x.estimate(w)) * x.phi - 0.3 * w + 0.05 * theta


ALGORITHMS = {each.name: each for each in (TD, TDC, WeightedTDC, GTD2, TDRC, Clipped)}


def periodic():
    """Period 2. The start is spread unevenly over the phases, whose rewards and features differ."""
    transitions = [[0, 0.3, 0.7], [1, 0, 0], [1, 0, 0]]
    return from_arrays(transitions, [1, -2, 3], gamma=0.8, features=[[1], [0.4], [-0.7]], start=[0.8, 0.2, 0])


def three_cycle_with_a_way_in():
    """Period 3, entered after a random time in a transient state."""
    transitions = [[0.5, 0.4, 0.1, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 1, 0, 0]]
    return from_arrays(transitions, [5, 1, -2, 3], gamma=0.7, features=[[0.9], [1], [0.3], [-0.6]])


def equal_episodes():
    """Every episode lasts two steps, so restarting makes the chain periodic."""
    outcomes = [[0, 0, 1, 1, 1, False], [0, 1, 1, 1, -1, False], [1, 0, 0, 1, 2, True], [1, 1, 0, 1, 0, True]]
    return from_outcomes(outcomes, gamma=1, target=[[0.7, 0.3], [0.2, 0.8]], features=[[1, 0.5], [0, 2]])


def transient():
    transitions = [[0.9, 0.1, 0], [0, 0.2, 0.8], [0, 0.6, 0.4]]
    return from_arrays(transitions, [4, 1, -1], gamma=0.9, features=[[2], [1], [-0.5]], theta0=[3])


def sticky(leave=2.0**-30):
    """Two states that are left about once in 1e9 steps."""
    transitions = [[1 - leave, leave], [2 * leave, 1 - 2 * leave]]
    return from_arrays(transitions, [1, -1], gamma=0.5, features=[[1], [0.8]])


def two_features():
    """Off-policy, with the stepsizes of θ and w acting on two directions each."""
    return replace(load("two-state"), features=np.array([[1, 0.3], [-0.4, 0.8]]), w0=np.array([0.5, -1]))


def at_the_solution():
    problem = two_features()
    model = TDC(problem)
    return replace(problem, theta0=model.coordinates.to_user(model.theta_star), w0=None)


OWN = {
    make.__name__: make
    for make in (
        periodic,
        three_cycle_with_a_way_in,
        equal_episodes,
        transient,
        sticky,
        two_features,
        at_the_solution,
    )
}


def problem_of(name):
    """A problem of this file, one of the catalogue, or a random one by its seed."""
    if isinstance(name, int):
        return random_problem(name)
    return OWN[name]() if name in OWN else load(name)


def query_of(model, schedule, marks, average_from=None):
    """For calling one route directly."""
    formulation = Formulation.of(model, tuple(model.quantities))
    return Query(formulation, Run(model, schedule, marks[-1], average_from=average_from), list(marks))


def model_of(name, algorithm="tdc"):
    return ALGORITHMS[algorithm](problem_of(name))


def gamma_near_1(gamma=0.999999999):
    return from_arrays([[0.9, 0.1], [0.2, 0.8]], [1, 0], gamma=gamma)


def near_dependent():
    transitions = [[0.5, 0.5, 0], [0.25, 0.5, 0.25], [0, 0.5, 0.5]]
    features = [[0.5, 0.5], [0.5, 0.500001], [0.5, 0.500002]]
    return from_arrays(transitions, [1, 0, 3], gamma=0.99, features=features)


def ill_conditioned(kind, severity, seed):
    """Off-policy, with two features.

    "offset" has [1, x] with x near `severity`. "parallel" has features that differ by its inverse. "gamma"
    has that for 1 − γ, with the constant lying across both features.
    """
    random = np.random.RandomState(seed)
    n = 2 + seed % 2
    outcomes = [
        [state, action, arrival, p, random.uniform(0, 2), False]
        for state, action in np.ndindex(n, 2)
        for arrival, p in enumerate(random.dirichlet([3] * n))
    ]
    x, ones = random.permutation(n) + random.uniform(0, 0.5, n), np.ones(n)
    features = {
        "offset": [ones, severity + 10 * x],
        "parallel": [1 + x, 1 + x + x**2 / severity],
        "gamma": [np.round(8 * x) / 32, 1 - np.round(8 * x) / 32],
    }[kind]
    gamma = 1 - 1 / severity if kind == "gamma" else random.choice([0.5, 0.9, 0.99])
    target = random.dirichlet([20, 20], n)
    return from_outcomes(outcomes, gamma=gamma, target=target, features=np.transpose(features))
