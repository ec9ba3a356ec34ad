"""The random streams, and the compiled exponential."""

import numpy as np
import pytest
from numba import njit
from scipy import stats

from algorithms.base.vectors import LANES, exp, load, store
from algorithms.simulation.sampling import Use, mix, random_bits, run_keys, uniform

UNLIKELY = 1e-6


def streams(seed, runs, steps, use=Use.TRANSITION):
    return random_bits(run_keys(seed, range(runs))[:, None], np.arange(steps), use)


def test_mix_gives_the_reference_sequence_of_splitmix64():
    states = np.uint64(1234567) + np.arange(1, 4, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    assert mix(states).tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_no_two_seeds_runs_steps_or_uses_share_a_word():
    words = np.array([streams(seed, 100, 500, use) for seed in (0, 1, 2**64, 2**64 + 1) for use in Use])
    assert len(np.unique(words)) == words.size


@pytest.mark.parametrize("shift", range(0, 64, 4))
@pytest.mark.parametrize("neighbour", ["step", "run", "seed", "use"])
def test_neighbouring_streams_are_jointly_uniform_in_every_digit(neighbour, shift):
    words = streams(0, 200, 500)
    first, second = {
        "step": lambda: (words[:, ::2], words[:, 1::2]),
        "run": lambda: (words[::2], words[1::2]),
        "seed": lambda: (words, streams(1, 200, 500)),
        "use": lambda: (words, streams(0, 200, 500, Use.RESTART)),
    }[neighbour]()
    cells = (first >> shift & 15) * 16 + (second >> shift & 15)
    p = stats.chisquare(np.bincount(cells.ravel().astype(int), minlength=256)).pvalue
    assert UNLIKELY < p < 1 - UNLIKELY


def test_no_two_runs_are_correlated():
    runs, steps = 200, 10_000
    correlations = np.corrcoef(uniform(streams(0, runs, steps)))[np.triu_indices(runs, 1)]
    assert stats.kstest(correlations * np.sqrt(steps), "norm").pvalue > UNLIKELY
    assert np.abs(correlations).max() * np.sqrt(steps) < 6


def test_uniform_stays_below_one():
    assert uniform(np.array([0, 2**64 - 1], np.uint64)).tolist() == [0, 1 - 2**-53]


def test_exponential_matches_numpy():
    @njit
    def exponentiate(x):
        for k in range(x.size // LANES):
            store(x, k, exp(load(x, k)))
        return x

    x = np.concatenate(
        [[0, -1e-300, -708, -710, -1e300, -np.inf, -1, -0.5], -np.geomspace(1e-9, 700, 80_000)]
    )
    values = exponentiate(x.copy())
    np.testing.assert_allclose(values, np.exp(x), rtol=0, atol=4e-16)
    np.testing.assert_allclose(values, np.exp(x), rtol=2e-13, atol=1e-307)
    assert values[0] == 1
    assert values[5] == 0
