import gc
import os

import pytest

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


@pytest.fixture(autouse=True)
def _little_tuning(request, monkeypatch):
    """Soundness never depends on how good a certificate's design is, so only `full_effort` tests tune one."""
    if not request.node.get_closest_marker("full_effort"):
        for name, value in {
            "MARCH_SECONDS": 0.01,
            "STEADY_SECONDS": 0.01,
            "FEWEST_ROUNDS": 4,
            "SMALL_ROUND": 0,
        }.items():
            monkeypatch.setattr(f"algorithms.certificate.search.{name}", value)
        monkeypatch.setattr("algorithms.certificate.march.FINENESS", 1.3)


@pytest.fixture(autouse=True)
def _short_climbs(request, monkeypatch):
    """Where a command or a plan is under test, the search for a lemma's largest value need not be long."""
    if request.node.path.parent.name in ("interface", "planning", "calculator"):
        monkeypatch.setattr("bounds.analysis.random_search.ROUNDS", 8)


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
