"""Transitions are drawn with the chain's probabilities."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

from algorithms.mdp.chain import Chain
from algorithms.mdp.policies import behaviour_policy
from algorithms.simulation import sample_path, simulate_td
from algorithms.simulation.sampling import alias_table
from algorithms.sources import from_arrays, from_outcomes, load
from algorithms.stepsizes import Polynomial
from algorithms.tdc import TDC
from tests.simulation.helpers import one_state
from tests.support import random_problem

pytestmark = pytest.mark.xdist_group("linear-kernels")

UNLIKELY = 1e-6


def chain_of(problem):
    return Chain.of(problem.mdp, behaviour_policy(problem))


def table_probabilities(chain):
    """What the table gives each transition, in exact arithmetic, if the 64 bits are uniform."""
    first, thresholds, aliases = (array.tolist() for array in alias_table(chain))
    given = [Fraction(0)] * len(aliases)
    for low, high in pairwise(first):
        for slot in range(low, high):
            assert low <= aliases[slot] < high
            own = Fraction(thresholds[slot], 2**64)
            given[slot] += own / (high - low)
            given[aliases[slot]] += (1 - own) / (high - low)
    return np.array(given, float)[: len(chain.state)]


@pytest.mark.parametrize("seed", range(12))
def test_paths_follow_the_chain_with_its_frequencies(seed):
    chain = chain_of(random_problem(seed))
    path = sample_path(chain, 100_000, seed, run=seed)
    states, ended = chain.state[path], chain.terminated[path][:-1]
    assert (states[1:] == chain.next_state[path][:-1])[~ended].all()

    counts = np.bincount(path, minlength=len(chain.state))
    expected = np.bincount(states)[chain.state] * chain.probability
    assert stats.chisquare(counts, expected, ddof=chain.n_states - 1).pvalue > UNLIKELY
    if ended.any():
        restarts = np.bincount(states[1:][ended], minlength=chain.n_states)
        assert stats.chisquare(restarts, ended.sum() * chain.start).pvalue > UNLIKELY


def test_runs_begin_with_the_start_distribution():
    chain = chain_of(from_arrays(np.full((3, 3), 1 / 3), np.zeros(3), gamma=0.5, start=[0.2, 0, 0.8]))
    firsts = np.bincount([chain.state[sample_path(chain, 1, run=run)[0]] for run in range(1000)])
    assert firsts[1] == 0
    assert stats.binomtest(firsts[0], 1000, 0.2).pvalue > UNLIKELY


def test_a_transition_of_probability_1e_6_comes_as_often_as_it_should():
    # With α_t = 1/(1+t) and γ = 0, θ is the mean reward, which here counts the rare transition.
    steps, runs = 10**6, 256
    result = simulate_td(TDC(one_state([1 - 1e-6, 1e-6])), Polynomial(1, 0, 1), steps, runs=runs)
    counts = np.rint(result.theta[:, 0] * steps).astype(int)
    assert stats.binomtest(counts.sum(), steps * runs, 1e-6).pvalue > 1e-3
    assert stats.binomtest(np.count_nonzero(counts), runs, 1 - np.exp(-1)).pvalue > 1e-3


@pytest.mark.parametrize("seed", range(20))
def test_the_table_resolves_every_probability_to_2_to_the_minus_64(seed):
    random = np.random.default_rng(seed)
    weights = 10 ** random.uniform(-seed, 0, random.integers(1, 200))
    chain = chain_of(one_state(weights / weights.sum()))
    np.testing.assert_allclose(table_probabilities(chain), chain.probability, rtol=1e-12, atol=2.0**-64)


@pytest.mark.parametrize("row", [[1 / 3] * 3, [0.1] * 10, [0.3333] * 3, [1e-17, 0.5, 0.5], [1.0]])
def test_rounding_in_a_row_never_leads_out_of_its_own_transitions(row):
    rows = np.tile(np.float32(row), (len(row), 1))
    chain = chain_of(from_arrays(rows, np.zeros(len(row)), gamma=0.5))
    np.testing.assert_allclose(table_probabilities(chain), chain.probability, rtol=1e-12, atol=2.0**-64)


def test_unreached_states_and_unavailable_actions_are_never_drawn():
    outcomes = [[0, 1, 2, 1, 1.0, False], [1, 0, 0, 1, 50.0, False], [2, 0, 0, 1, 3.0, False]]
    model = TDC(from_outcomes(outcomes, gamma=0))
    np.testing.assert_array_equal(simulate_td(model, Polynomial(1, 0), 9, runs=3).theta, [[1, 0, 3]] * 3)


def test_five_million_outcomes():
    chain = chain_of(load("garnet:1000,10,500,2"))
    assert len(chain.state) == 5_000_000
    path = sample_path(chain, 200_000)
    assert (chain.state[path][1:] == chain.next_state[path][:-1]).all()
    # Transitions are binned by probability, which a faulty table would favour or slight.
    bins = np.digitize(chain.probability, np.quantile(chain.probability[::100], np.arange(1, 10) / 10))
    expected = np.bincount(
        bins, np.bincount(chain.state[path], minlength=1000)[chain.state] * chain.probability
    )
    assert stats.chisquare(np.bincount(bins[path]), expected).pvalue > UNLIKELY
