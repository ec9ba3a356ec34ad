import gc
import os

import pytest

# Test processes already fill the cores, and BLAS threads that wait on each other then cost minutes.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# sympy and numba keep millions of objects alive, which the collector would otherwise walk again and again.
gc.set_threshold(100_000)


@pytest.fixture
def _without_certificate(monkeypatch):
    """For a test of something else: `check` and `compare` leave out its search, as on a large problem."""
    monkeypatch.setattr("bounds.methods.certificate.CertifiedBound.cost", lambda *_: 1e4)


@pytest.fixture
def _without_guess(monkeypatch):
    """The search for a plan simulates, as on a large problem."""
    monkeypatch.setattr("algorithms.tuning.noise.Guess.is_quick", lambda _: False)


@pytest.fixture
def _without_remedy(monkeypatch):
    """For a test of something else: no search is made for the settings that a vacuous bound would need."""
    monkeypatch.setattr("bounds.questions.bound.nearest_informative", lambda _: None)
