"""Envelopes against the exact distances to the stationary law."""

import math

import mdptoolbox.example
import mpmath
import numpy as np
import pytest

from algorithms.errors import InputError
from algorithms.mixing import Envelope, NoEnvelopeError, find_envelope, mixing_curve, verify_envelope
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
    for point in curve[::5]:
        power = np.linalg.matrix_power(chain.matrix.toarray(), point.lag)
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
        (switch(1e-14), 1, 1 - 1e-12, "does not hold|too close to call"),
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
