"""Long jumps against every step, and the large problems' limits against the factorisation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms import Blockwise, Polynomial, from_arrays
from algorithms.base.errors import LimitError
from algorithms.base.progress import silent
from algorithms.moments import cost, estimated_seconds, exact_error
from algorithms.moments.formulation import Formulation
from algorithms.moments.jumping import by_jumping
from algorithms.moments.limit import by_factorisation, by_iteration
from algorithms.moments.matrix import MomentMatrix
from algorithms.moments.squaring import by_squaring
from algorithms.moments.stepping import Stepper, by_stepping
from algorithms.stepsizes import log_spaced
from tests.effort import one_in
from tests.moments.problems import ALGORITHMS, model_of, query_of

pytestmark = pytest.mark.xdist_group("moments-kernels")

RUNS = {
    "constant": ("tdc", Polynomial(0.01, 0.1), None),
    "decaying": ("gtd2", Polynomial(0.1, 0.1, 0.6, 0.4), None),
    "tiny": ("tdc", Polynomial(1e-9, 0.1), None),
    "blockwise": ("clipped", Blockwise((3000, 20_000, 5), (0.02, 0.01, 0.003), (0.1, 0.05, 0.02)), None),
    "averaged": ("tdrc", Polynomial(0.01, 0.1), 5000),
    "averaged-decaying": ("td", Polynomial(0.1, 0, 0.6), 0),
}


def assert_jumps_to(expected, query):
    found, error = by_jumping(query, silent)
    assert error < 1e-5
    assert_allclose(np.sum(found, axis=2), np.sum(expected, axis=2), rtol=max(error, 1e-6))
    (bias, variance), found_variance = np.array(expected)[:, 0].T, np.array(found)[:, 0, 1]
    # A deterministic cycle has next to no variance, which is then accurate only beside the whole error.
    floor = 1e-6 * bias if query.transitions.chain.period == 3 else 1e-20
    assert np.all(np.abs(found_variance - variance) <= 1e-5 * variance + floor)


@one_in(3, name=["boyan", "periodic", "three_cycle_with_a_way_in", "equal_episodes", "transient"], run=RUNS)
def test_jumps_agree_with_every_step(name, run, monkeypatch):
    algorithm, schedule, average_from = RUNS[run]
    marks = sorted({0, *log_spaced(50_000), 23_000, 23_001, 49_999})
    query = query_of(model_of(name, algorithm), schedule, marks, average_from)
    expected, taken, advance = by_stepping(query, silent), [], Stepper.advance

    def counted(self, now, end):
        taken.append(range(now.step, end))
        return advance(self, now, end)

    monkeypatch.setattr(Stepper, "advance", counted)
    assert_jumps_to(expected, query)
    assert len(set().union(*taken)) < 25_000  # most steps were jumped over


@one_in(2, name=["periodic", "random-walk-dependent"], average_from=[None, 10**9])
def test_jumps_reach_distant_steps(name, average_from):
    query = query_of(model_of(name), Polynomial(1e-8, 0.1), log_spaced(10**14, 1), average_from)
    assert_jumps_to(by_squaring(query, silent), query)


def test_a_late_event_is_not_jumped_over():
    """Nothing happens for 100 steps along a corridor, and then rewards begin."""
    transitions = np.eye(102, k=1)
    transitions[-2:, -2:] = 0.5
    problem = from_arrays(transitions, np.eye(102)[-1], gamma=0, features=np.ones((102, 1)))
    query = query_of(ALGORITHMS["td"](problem), Polynomial(0.001, 0), log_spaced(10**4))
    assert_jumps_to(by_stepping(query, silent), query)


def test_the_running_mean_has_its_closed_form_at_1e10_steps():
    """With α_t = 1/(t + 1) and γ = 0, θ is the mean of t rewards of variance 1."""
    model = ALGORITHMS["td"](
        from_arrays([[0.5, 0.5]] * 2, [2, 4], gamma=0, features=[[1], [1]], start=[0.5, 0.5])
    )
    reports = []
    found = exact_error(
        model, Polynomial(1, 0, 1), 10**10, progress=lambda done, total: reports.append(done / total)
    )
    assert found.accuracy < 1e-5
    assert_allclose(found.mean * found.steps, 1, rtol=found.accuracy)
    assert reports == sorted(reports)
    assert len(set(reports)) > 50


def test_jumps_that_stay_short_are_given_up(monkeypatch):
    """Two states that all but alternate leave an oscillation that lasts for 1e9 steps."""
    model = ALGORITHMS["td"](from_arrays([[1e-9, 1 - 1e-9], [1, 0]], [1, 0], gamma=0.5))
    monkeypatch.setattr(cost, "MAX_SECONDS", 0.002)
    with pytest.raises(LimitError, match="too slowly for long jumps"):
        by_jumping(query_of(model, Polynomial(0.1, 0, 0.6), [10**9]), silent)


@pytest.mark.parametrize("averaged", [False, True])
@pytest.mark.parametrize("alpha", [1e-6, 0.05, 1.5])
@pytest.mark.parametrize("algorithm", ["td", "tdc", "clipped"])
@pytest.mark.parametrize("name", ["boyan", "periodic", "transient"])
def test_the_two_routes_to_the_limit_agree(name, algorithm, alpha, averaged):
    model = model_of(name, algorithm)
    formulation = Formulation.of(model, tuple(model.quantities))
    expected = by_factorisation(formulation, MomentMatrix(formulation.transitions), alpha, 0.1, averaged)
    found = by_iteration(formulation, alpha, 0.1, averaged, 1e-11)
    assert found.stable is expected.stable
    assert_allclose(found.limits, expected.limits, rtol=max(found.solve_error, 1e-9), atol=1e-28)


@pytest.mark.parametrize("algorithm", ["tdc", "clipped"])
@pytest.mark.parametrize("name", ["two_features", "three_cycle_with_a_way_in"])
def test_an_average_ends_at_its_limit(name, algorithm):
    found = exact_error(model_of(name, algorithm), Polynomial(0.05, 0.1), 10**20, average_from=10, marks=[])
    assert found.limits["error"] == pytest.approx(found.squared_bias[-1], rel=1e-9)
    for quantity in ("error", "msve", "mspbe"):
        assert found.limits[quantity] == pytest.approx(found.curves[quantity][-1], rel=1e-9)


def test_a_large_problem_has_its_curve_its_limit_and_its_verdict():
    model, schedule = model_of("garnet:30,2,4,9"), Polynomial(0.01, 0.1)
    assert not cost.Size.of(model.system).has_matrix
    assert estimated_seconds(model, schedule, 10**12) < 10
    found = exact_error(model, schedule, 10**12, marks=[3000])
    assert found.mean[0] == pytest.approx(exact_error(model, schedule, 3000).mean[-1], rel=found.accuracy)
    assert {name: curve[-1] for name, curve in found.curves.items()} == pytest.approx(found.limits, rel=1e-6)

    for stepsize in (2, 50):
        unstable = exact_error(model, Polynomial(stepsize, stepsize), 10**4)
        assert unstable.stable is False
        assert unstable.diverged_at is not None
