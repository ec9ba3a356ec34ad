"""Envelopes against the exact distances to the stationary law."""

import math
from functools import reduce
from itertools import islice, pairwise, takewhile

import mdptoolbox.example
import mpmath
import numpy as np
import pytest

from algorithms.base.errors import InputError
from algorithms.mdp import distances
from algorithms.mdp.deviation import Deviation
from algorithms.mdp.mixing import Envelope, NoEnvelopeError, find_envelope, mixing_curve, verify_envelope
from algorithms.sources import from_mdptoolbox, load
from tests.problems.helpers import chain_of, markov_chain
from tests.support import random_problem


def exact_distances(chain, count):
    matrix = chain.matrix.toarray()
    law = np.linalg.matrix_power(matrix, 2**14)[0]
    power, distances = np.eye(len(matrix)), []
    for _ in range(count):
        distances.append(np.abs(power - law / law.sum()).sum(axis=1).max() / 2)
        power = power @ matrix
    return np.array(distances)


def steps_to(envelope, level):
    return math.log(envelope.m / level) / -math.log(envelope.rho)


def switch(rate):
    """Two states, with Δ_t = (1 − 2·rate)^t / 2."""
    return markov_chain([[1 - rate, rate], [rate, 1 - rate]])


CHAINS = {
    **{f"random {seed}": lambda seed=seed: chain_of(random_problem(seed)) for seed in range(12)},
    "walk": lambda: chain_of(load("random-walk")),
    "boyan": lambda: chain_of(load("boyan")),
    "cliff": lambda: chain_of(load("gym:CliffWalking-v1")),
    "many states": lambda: chain_of(load("garnet:100,1,2,1")),
    "jordan block": lambda: markov_chain(0.5 * np.eye(8) + 0.5 * np.eye(8)[np.minimum(np.arange(8) + 1, 7)]),
    "forest": lambda: chain_of(from_mdptoolbox(*mdptoolbox.example.forest(S=50), gamma=0.9)),
    "transient start": lambda: markov_chain([[0.9, 0.1, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]]),
}


@pytest.mark.parametrize("name", CHAINS)
def test_the_envelope_holds_and_is_not_slack(name):
    chain = CHAINS[name]()
    envelope, exact = find_envelope(mixing_curve(chain)), exact_distances(chain, 600)
    assert (exact <= envelope(np.arange(600)) + 1e-13).all()
    assert steps_to(envelope, 1e-4) <= 1.5 * np.flatnonzero(exact <= 1e-4)[0] + 1
    verify_envelope(chain, envelope)


@pytest.mark.parametrize("branching", [2, 5])
def test_large_sparse_chains_have_the_exact_distances(branching):
    chain = chain_of(load(f"garnet:700,1,{branching},1"))
    curve = mixing_curve(chain)
    assert chain.n_states > 500
    assert curve[-1].last_lag > curve[-1].lag
    power, lag = np.eye(chain.n_states), 0
    for point in curve[::5]:
        power, lag = power @ np.linalg.matrix_power(chain.matrix.toarray(), point.lag - lag), point.lag
        assert point.to_stationary == pytest.approx(
            np.abs(power - chain.stationary).sum(axis=1).max() / 2, abs=1e-13
        )


def test_the_walks_envelope_holds_far_below_float64s_rounding():
    # Its second eigenvalue has a Jordan block, so no m makes that an envelope.
    chain = chain_of(load("random-walk"))
    envelope = find_envelope(mixing_curve(chain))
    with mpmath.workdps(150):
        matrix = mpmath.matrix(chain.matrix.toarray().tolist())
        for lag in (50, 100, 300):
            assert mpmath.mnorm(matrix**lag - matrix**2000, "inf") / 2 <= envelope(lag)
    with pytest.raises(InputError, match="does not hold"):
        verify_envelope(chain, Envelope(50, 0.5))


@pytest.mark.parametrize("name", ["coin", "baird"])
def test_a_chain_that_mixes_in_one_step(name):
    envelope = find_envelope(mixing_curve(chain_of(load(name))))
    assert (envelope.m, envelope.rho) == (1, pytest.approx(1e-12, rel=1e-9, abs=0))


def test_one_state_is_mixed_from_the_start():
    assert steps_to(find_envelope(mixing_curve(markov_chain([[1]]))), 1e-4) < 1


@pytest.mark.parametrize("rate", [2.0**-20, 2.0**-36])
def test_a_chain_that_takes_a_million_steps_or_more(rate):
    envelope = find_envelope(mixing_curve(switch(rate)))
    assert envelope.m == 1
    assert 2 * rate * (1 - 1e-4) < 1 - envelope.rho <= 2 * rate


def test_a_chain_too_slow_for_float64_has_no_envelope():
    with pytest.raises(NoEnvelopeError, match="has not mixed"):
        find_envelope(mixing_curve(switch(1e-20)))


@pytest.mark.parametrize(
    ("chain", "m", "rho"),
    [
        (switch(0.45), 0.5, 0.1),
        (switch(1e-6), 1, 1 - 2e-6),
        (chain_of(load("two-state")), 1, 0.1),
        (chain_of(load("coin")), 1, 0.01),
        (chain_of(load("random-walk")), 3, 0.55),
        (chain_of(load("two-state-control")), 1, 0.2),
    ],
)
def test_a_true_envelope_is_accepted_and_one_that_starts_too_low_is_not(chain, m, rho):
    verify_envelope(chain, Envelope(m, rho))
    with pytest.raises(InputError, match="after 0 steps"):
        verify_envelope(chain, Envelope(0.499999, rho))


@pytest.mark.parametrize(
    ("chain", "m", "rho", "message"),
    [
        (switch(0.45), 0.5, 0.1 * (1 - 1e-9), "after 1 steps from state 0"),
        (switch(0.45), 1e6, 0.09, "after 138 steps"),
        (switch(0.45), 1, 1e-300, "does not hold"),
        (switch(1e-6), 1, 1 - 3e-6, "does not hold|too close to call"),
        (switch(1e-14), 0.5000001, 1 - 1e-12, "does not hold|too close to call"),
        (switch(1), 1, 0.5, "period 2"),
        *[
            (switch(0.45), m, rho, "strictly between")
            for m, rho in [(1, 1), (1, 0), (-1, 0.5), (np.nan, 0.5)]
        ],
    ],
)
def test_a_false_envelope_is_refused(chain, m, rho, message):
    with pytest.raises(InputError, match=message):
        verify_envelope(chain, Envelope(m, rho))


def test_progress_foresees_the_end_of_a_slow_curve():
    """Δ falls to 1e-9 in 1e7 steps, or 23 doublings. From 5e5 on, the end is foreseen to one doubling."""
    reports = []
    curve = mixing_curve(switch(1e-6), lambda done, total: reports.append(done / total))
    assert (reports[0], reports[-1]) == (0, 1)
    for point, share in zip(curve, reports, strict=True):
        if point.lag > 5e5:
            assert share == pytest.approx(math.log2(point.lag) / math.log2(1e7), abs=1 / 23)


def grid(side, drift):
    """A walk on a square that restarts from the last corner, so it is not reversible."""
    line = (1 + drift) * np.eye(side, k=1) / 2 + (1 - drift) * np.eye(side, k=-1) / 2
    line += np.diag(1 - line.sum(axis=1))
    matrix = (np.kron(line, np.eye(side)) + np.kron(np.eye(side), line)) / 2
    matrix[-1] = np.eye(side**2)[0]
    return matrix


def lazy(matrix, rate):
    return (1 - rate) * np.eye(len(matrix)) + rate * matrix


def rooms(door):
    """Two halves that each mix in one step."""
    return np.kron([[1 - door, door], [door, 1 - door]], np.full((255, 255), 1 / 255))


SLOW = {
    "grid": lambda: grid(23, 0),
    "drift": lambda: grid(23, 0.1),
    "cycle": lambda: lazy(np.roll(np.eye(510), 1, axis=1), 0.5),
    "full rank": lambda: lazy(np.random.default_rng(0).dirichlet(np.ones(510), 510), 0.01),
}


@pytest.mark.parametrize("name", SLOW)
def test_the_short_cut_encloses_the_true_distances_and_costs_the_envelope_little(name):
    chain = markov_chain(SLOW[name]())
    curve = mixing_curve(chain)
    envelope = find_envelope(curve)
    assert all(point.slack > 0 for point in curve)
    assert all(after.lag == before.last_lag + 1 for before, after in pairwise(curve))
    squares = [chain.matrix.toarray() - chain.stationary]
    while len(squares) < curve[-1].lag.bit_length():
        squares.append(squares[-1] @ squares[-1])
    for point in curve[::5]:
        power = reduce(np.matmul, [each for bit, each in enumerate(squares) if max(point.lag, 1) >> bit & 1])
        true = np.abs(power).sum(axis=1).max() / 2 if point.lag else 1 - chain.stationary.min()
        assert point.to_stationary - point.slack <= true <= point.to_stationary + 1e-15

    walk = distances.distances(chain, distances.affordable_per_octave(chain))
    plain = list(takewhile(lambda point: point.to_stationary > 1e-14, walk))
    assert all(point.to_stationary <= envelope(point.lag) for point in plain)
    best = find_envelope([point for point in plain if point.lag <= curve[-1].lag])
    for level in (0.5, 0.1, 1e-4, 1e-12):
        assert steps_to(envelope, level) <= 1.1 * steps_to(best, level)


def test_the_error_bound_covers_a_coarse_compression(monkeypatch):
    monkeypatch.setattr("algorithms.mdp.deviation.NEGLIGIBLE", 1e-3)
    chain = markov_chain(grid(20, 0.05))
    true = step = np.linalg.matrix_power(chain.matrix.toarray() - chain.stationary, 128)
    power = jump = Deviation(chain.stationary, step, None, 1e-12).compressed()
    for _ in range(6):
        assert 1e-7 < np.abs(power.left @ power.right - true).sum(axis=1).max() <= power.error < 0.1
        power, true = jump @ power, step @ true


def test_the_plain_walk_takes_over_where_the_short_cut_loses_its_accuracy():
    """Δ_t = (1 − 2·door)^t / 2 from the first step on."""
    door = 2.0**-38
    curve = mixing_curve(markov_chain(rooms(door)))
    assert (curve[10].slack > 0, curve[-1].slack) == (True, 0)
    assert all(after.lag == before.last_lag + 1 for before, after in pairwise(curve))
    assert 2 * door * 0.95 < 1 - find_envelope(curve).rho <= 2 * door


def test_a_walk_computes_each_lag_once_and_survives_an_interruption(monkeypatch):
    chain, computed, row_sums = switch(0.1), [], distances.absolute_row_sums

    def counted(matrix):
        computed.append(matrix)
        if len(computed) == 6:
            raise KeyboardInterrupt
        return row_sums(matrix)

    monkeypatch.setattr(distances, "absolute_row_sums", counted)
    walk = distances.Walk(chain)
    assert list(islice(walk, 3)) == list(islice(walk, 5))[:3]
    assert len(computed) == 5
    with pytest.raises(KeyboardInterrupt):
        list(islice(walk, 9))
    assert [point.to_stationary for point in islice(walk, 9)] == pytest.approx(0.8 ** np.arange(9) / 2)
