"""What the check accepts is true, by routes that share nothing with it, and what was damaged is rejected."""

import re
from dataclasses import replace

import numpy as np
import pytest

from algorithms import TD, LinearAlgorithm, Polynomial, Run, from_arrays
from algorithms.certificate import certify
from algorithms.certificate.dynamics import Dynamics
from algorithms.certificate.verify import Rejected, verify
from tests.certificate.witness import (
    ALGORITHMS,
    SCHEDULES,
    P_at,
    arrivals,
    by_hand,
    certificate_of,
    certified,
    moved,
    stepsizes_at,
)


class LeakyTD(LinearAlgorithm):
    """A user's update, in which θ decays and θ* is no fixed point."""

    def theta_direction(self, x, theta, w):
        return x.ratio * x.td_error(theta) * x.phi - 0.05 * theta


def worst_excess(run, certificate, points=24):
    """The largest (E V′^p − a·h^p)/V^p − 1 found over steps, states and e. By (D) it is ≤ 0."""
    model, chain, random, worst = run.model, run.model.chain, np.random.default_rng(0), -np.inf
    p, knots, n = certificate.p, certificate.knots, certificate.P.shape[-1]
    corners = np.vstack([np.eye(n)[:-1], np.zeros(n)]) + np.eye(n)[-1]
    for number, k in enumerate(random.choice(np.flatnonzero(np.diff(knots)), points)):
        t = [knots[k], knots[k + 1] - 1, *random.integers(knots[k], knots[k + 1], 2)][number % 4]
        leaving = np.flatnonzero(chain.state == (state := random.integers(chain.n_states)))
        images = [moved(model, o, corners, *stepsizes_at(run.schedule, t)) for o in leaving]
        H = np.array([np.linalg.solve(corners, each).T for each in images])
        chance = (chain.probability[leaving, None] * arrivals(chain)[leaving]).ravel()
        P, ahead = P_at(certificate, t)[state], H[:, None].mT @ P_at(certificate, t + 1) @ H[:, None]
        chance, ahead = chance[chance > 0], ahead.reshape(-1, n, n)[chance > 0]
        root, best = np.linalg.inv(np.linalg.cholesky(P.astype(float))), np.zeros(n)
        allowed = certificate.a[k] * np.longdouble(certificate.h[k]) ** p
        for spread in np.geomspace(1, 3e-3, 12):
            tries = best + spread * random.normal(size=(24, n)) * 10 ** random.uniform(-2, 0, (24, n))
            e = (tries @ root / (tries @ root)[:, -1:]).astype(np.longdouble)
            excess = (chance @ np.sum(e @ ahead * e, -1) ** p - allowed) / np.sum(e @ P * e, -1) ** p - 1
            best, worst = (
                tries[excess.argmax()] / np.linalg.norm(tries[excess.argmax()]),
                max(worst, excess.max()),
            )
    return worst


CASES = [(seed, list(SCHEDULES)[seed % 4], ALGORITHMS[seed % 5]) for seed in range(10)]
CASES += [
    (11, "offset", LeakyTD),
    ("theta-2theta", "decay", ALGORITHMS[1]),
    ("baird", "constant", ALGORITHMS[1]),
]


@pytest.mark.parametrize(("problem", "schedule", "algorithm"), CASES)
def test_the_drift_inequality_holds_at_the_worst_points_found(problem, schedule, algorithm):
    run, found = certified(problem, schedule, algorithm)
    assert worst_excess(run, certificate_of(found)) <= 0


@pytest.mark.usefixtures("quickly")
def test_a_chain_with_a_rare_state_gets_as_many_panels_as_it_needs():
    """Each state leads on once in a hundred steps, and otherwise back to the first."""
    model = TD(from_arrays([[0.99, 0.01, 0], [0.99, 0, 0.01], [1, 0, 0]], [-1, -100, -1], gamma=0.95))
    run = Run(model, Polynomial(0.02, 0, 0.6, offset=1000), 10**7)
    found = certify(run, suggest_stepsizes=False)
    assert found.exact < found.bound <= 1.1 * found.exact
    assert worst_excess(run, certificate_of(found)) <= 0


@pytest.mark.parametrize("schedule", ["blocks", "decay"])
def test_the_search_for_worst_points_finds_a_false_claim(schedule):
    run, found = certified("coin", schedule)
    certificate = certificate_of(found)
    assert worst_excess(run, certificate._replace(h=certificate.h / 4)) > 1e-9
    assert worst_excess(replace(run, schedule=run.schedule.times(2)), certificate) > 1e-9


def changed(array, index, factor):
    array = array.copy()
    array[index] *= factor
    return array


def after_a_jump(it):
    """All that follows the first jump is scaled up alike, so that only the jump is at fault."""
    k = np.flatnonzero(np.diff(it.knots) == 0)[0] + 1
    P, h, W = (
        changed(*each) for each in [(it.P, np.s_[k:], 4), (it.h, np.s_[k:], 4), (it.W, np.s_[k:], 0.5)]
    )
    return {"P": P, "h": h, "W": W}


DAMAGE = {
    "P negated": ("(P)", lambda it: {"P": -it.P}),
    "P lopsided": ("(P)", lambda it: {"P": changed(it.P, (0, 0, 0, 1), 1.001)}),
    "a smaller θ-ball": ("(B)", lambda it: {"radii": changed(it.radii, 0, 0.98)}),
    "a smaller w-ball": ("(B)", lambda it: {"radii": changed(it.radii, 1, 0.97)}),
    "κ doubled": ("(B)", lambda it: {"kappa": 2 * it.kappa}),
    "P jumping up": ("(J)", after_a_jump),
    "W shrunk, which would shrink M": ("(W)", lambda it: {"W": changed(it.W, (-1, 1), 0.999)}),
    "δ too small": ("the range of δ", lambda it: {"delta": it.delta / 2}),
    "δ on the wrong side": ("the range of δ", lambda it: {"delta": -it.delta}),
    "h a little smaller": ("(M)", lambda it: {"h": 0.99 * it.h}),
    "a doubled, at the same a·h": ("(M)", lambda it: {"a": 2 * it.a, "h": it.h / 2}),
    "p raised": ("(M)", lambda it: {"p": 1.2 * it.p}),
    "Z = M": ("(M)", lambda it: {"rates": np.ones_like(it.rates)}),
    "Z = M in one middle pair": ("(M)", lambda it: {"rates": changed(it.rates, (-1, 1, ..., 0), 1e6)}),
    "p of 1": ("the signs", lambda it: {"p": 1.0}),
    "a negative a": ("the signs", lambda it: {"a": -1 - it.a}),
    "a rate of zero": ("the signs", lambda it: {"rates": 0 * it.rates}),
    "NaN in L": ("finite numbers", lambda it: {"L": it.L * np.nan}),
    "an infinite h": ("finite numbers", lambda it: {"h": it.h + np.inf}),
    "too short a run": ("the knots", lambda it: {"knots": it.knots // 2}),
    "knots between steps": ("the knots", lambda it: {"knots": it.knots + 0.0}),
    "a panel missing": ("the shapes", lambda it: {"a": it.a[1:]}),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_certificate_is_rejected_by_the_condition_that_it_breaks(name):
    (run, found), (condition, damage) = certified("random-walk", "blocks"), DAMAGE[name]
    good = certificate_of(found)
    with pytest.raises(Rejected, match=re.escape(condition)):
        verify(
            Dynamics.of(run.system, run.model.scale), run.schedule, run.steps, good._replace(**damage(good))
        )


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_certificate_passes_for_its_own_schedule_alone(schedule):
    run, found = certified("coin", schedule)
    dynamics, certificate = Dynamics.of(run.system), certificate_of(found)
    assert sum(verify(dynamics, run.schedule, run.steps, certificate)) <= found.exit_probability
    for other in [run.schedule.times(1.3), *(each for each in SCHEDULES.values() if each != run.schedule)]:
        with pytest.raises(Rejected, match=r"\(M\)|δ"):
            verify(dynamics, other, run.steps, certificate)


def test_an_inequality_that_holds_only_within_rounding_is_rejected():
    """With α = 2 the error flips its sign, so (θ − θ*)² + 1 never changes. P shrinks by `fall` instead."""

    def check(reward, fall):
        P = np.array([1, 1 - fall])[:, None, None] * 2 * np.eye(2)
        system = TD(from_arrays([[1]], [reward], gamma=0)).system
        return verify(
            Dynamics.of(system), Polynomial(2), 1, by_hand(2.0, [0, 1], P, radius=2.0 * reward, delta=1e-4)
        )

    check(1, 1e-12)
    with pytest.raises(Rejected, match=r"\(M\)"):
        check(1, 1e-15)
    # The TD error at θ* is then a difference of numbers near 1e6, and is known that much less well.
    with pytest.raises(Rejected, match=r"\(M\)"):
        check(1e6, 1e-12)
