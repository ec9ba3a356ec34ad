import gc
import os

import pytest

from tests.effort import CHEAPEST_CERTIFICATE, SHORT_CLIMBS, using

# Test processes already fill the cores, and BLAS threads that wait on each other then cost minutes.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# sympy and numba keep millions of objects alive, which the collector would otherwise walk again and again.
gc.set_threshold(100_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays with one worker, so what its tests share is computed once. Long groups go first."""
    items.sort(key=lambda item: not item.get_closest_marker("xdist_group"))
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


def pytest_sessionfinish():
    gc.freeze()  # pytest ends with five full collections


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Searches are short where something else is under test. A fixture would not reach the doctests."""
    tunes = item.nodeid.startswith("tests/certificate") or item.get_closest_marker("full_effort")
    climbs = not item.nodeid.startswith(("tests/interface", "tests/planning", "tests/calculator"))
    with using(({} if tunes else CHEAPEST_CERTIFICATE) | ({} if climbs else SHORT_CLIMBS)):
        return (yield)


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
