"""The exact curve against reference values, every path, and the simulator."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.errors import InputError, LimitError
from algorithms.moments import estimated_seconds, exact_error
from algorithms.moments.leaping import leap_through
from algorithms.moments.recursion import Recursion
from algorithms.moments.stepping import step_through
from algorithms.simulation import simulate_tdc
from algorithms.sources import load
from algorithms.stepsizes import Blockwise, Polynomial, log_spaced
from algorithms.tdc import TDC
from tests.moments.problems import OWN, model_of
from tests.moments.reference import over_all_paths

SCHEDULES = {
    "constant": Polynomial(0.02, 0.05),
    "decaying": Polynomial(0.1, 0.1, 0.6, 0.4),
    "blockwise": Blockwise((2, 100, 150), (0.05, 0.02, 0.01), (0.03, 0.06, 0.02)),
}


def parts(moments):
    return np.column_stack([moments.squared_bias, moments.variance, moments.tracking])


def quiet(done, total):
    pass


@pytest.mark.parametrize(
    ("name", "constant", "decaying"),
    [
        ("two-state", 338.9824499, 360.9954178),
        ("coin", 0.01038526447, 0.004253268739),
        ("random-walk-dependent", 0.1811293882, 0.1885191116),
    ],
)
def test_reference_values(name, constant, decaying):
    model = model_of(name)
    assert exact_error(model, Polynomial(0.02, 0.05), 1000).mean[-1] == pytest.approx(constant, rel=1e-9)
    schedule = Polynomial(0.5, 0.5, 0.6, 0.4)
    assert exact_error(model, schedule, 1000).mean[-1] == pytest.approx(decaying, rel=1e-9)


@pytest.mark.parametrize("schedule", SCHEDULES.values(), ids=SCHEDULES)
@pytest.mark.parametrize("name", [*OWN, "theta-2theta", "boyan", *range(8)])
def test_equals_the_sum_over_all_paths(name, schedule):
    model, steps = model_of(name), 3 if isinstance(name, int) else 6
    found = exact_error(model, schedule, steps, marks=range(1, steps))
    # Until the paths part, the variance is 0, and comes out as the rounding of a step's square.
    assert_allclose(parts(found), over_all_paths(model, schedule, steps), rtol=1e-8, atol=1e-16)


def test_dependent_and_scaled_features_are_in_the_users_coordinates():
    """Baird's own eight features, with no reduction or scaling. The solutions are the null space."""
    problem, alpha, beta = load("baird"), 0.005, 0.05
    phi = problem.features
    paths = [(1 / 7, state, problem.theta0, np.zeros(8)) for state in range(7)]
    for _ in range(3):
        later = []
        for chance, state, theta, w in paths:
            for arrival in range(7):
                ratio, here, there = 7 * (arrival == 6), phi[state], 0.99 * phi[arrival]
                td_step = ratio * ((there - here) @ theta) * here
                theta_next = theta + alpha * (td_step - ratio * (here @ w) * there)
                later.append((chance / 7, arrival, theta_next, w + beta * (td_step - (here @ w) * here)))
        paths = later
    onto_span = np.linalg.pinv(phi) @ phi
    expected = sum(chance * np.sum((onto_span @ theta) ** 2) for chance, _, theta, _ in paths)
    assert exact_error(TDC(problem), Polynomial(alpha, beta), 3).mean[-1] == pytest.approx(
        expected, rel=1e-12
    )


@pytest.mark.parametrize("schedule", [SCHEDULES["constant"], SCHEDULES["blockwise"], Polynomial(1e-9, 0.05)])
@pytest.mark.parametrize("name", [*OWN, "random-walk-dependent", *range(8)])
def test_stepping_and_squaring_agree(name, schedule):
    model, marks = model_of(name), [0, *log_spaced(3001, 2)]
    stepped = step_through(model, schedule, marks, quiet)
    assert len(stepped) == len(marks)
    rounding = 1e-14 * schedule.at(np.zeros(1))[0][0] ** 2  # of a step's square
    assert_allclose(leap_through(Recursion(model), schedule, marks, quiet), stepped, rtol=1e-6, atol=rounding)


@pytest.mark.parametrize("schedule", SCHEDULES.values(), ids=SCHEDULES)
@pytest.mark.parametrize("name", ["two_features", "boyan", "periodic", "equal_episodes", "transient"])
def test_the_simulator_agrees(name, schedule):
    model = model_of(name)
    simulated = simulate_tdc(model, schedule, 400, runs=4000, seed=1)
    exact = exact_error(model, schedule, 400, marks=simulated.steps)
    for curve, expected in (
        (simulated.curves["error"], exact.mean),
        (simulated.curves["tracking"], exact.tracking),
    ):
        assert np.all(np.abs(curve.mean - expected) <= 4.5 * curve.stderr + 1e-10 * expected)
        assert curve.stderr[-1] < 0.05 * expected[-1]


@pytest.mark.parametrize("schedule", [Polynomial(5, 5), Polynomial(5, 5, 0.01, 0.01)])
def test_overflow_ends_the_curve(schedule):
    found = exact_error(model_of("two-state"), schedule, 10**6)
    marks = log_spaced(10**6)
    assert [*found.steps, found.diverged_at] == marks[: len(found.steps) + 1]
    assert np.isfinite(parts(found)).all()
    assert found.mean[-1] > 1e200
    assert found.limit is None
    assert any("float64" in note for note in found.notes)


def test_overflow_in_the_first_step_leaves_an_empty_curve():
    found = exact_error(model_of("two-state"), Polynomial(1e300, 1e300), 10)
    assert (found.steps, len(found.mean), found.diverged_at, found.stable) == ([], 0, 1, False)


def test_a_run_at_rest_stays_there_under_unstable_stepsizes():
    model = TDC(replace(load("theta-2theta"), theta0=None))
    found = exact_error(model, Polynomial(5, 5), 10**9)
    assert (found.stable, found.diverged_at, found.steps[-1]) == (False, None, 10**9)
    assert not parts(found).any()


def test_no_steps_give_the_starting_error():
    found = exact_error(model_of("boyan"), Polynomial(0.01, 0.1), 0)
    assert found.steps == [0]
    assert found.mean[0] == pytest.approx(24**2 + 16**2 + 8**2)


def test_marks_beyond_the_horizon_are_refused():
    with pytest.raises(InputError, match="between 0 and 10"):
        exact_error(model_of("coin"), Polynomial(0.01, 0.1), 10, marks=[11])


def test_a_large_problem_has_a_curve_and_says_why_it_has_no_limit():
    found = exact_error(model_of("garnet:40,4,5,12"), Polynomial(0.01, 0.1), 10)
    assert (found.steps[-1], found.stable, found.limit) == (10, None, None)
    assert "13,000 moments" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "schedule", "steps", "cause"),
    [
        ("coin", SCHEDULES["decaying"], 10**12, "decaying"),
        ("coin", SCHEDULES["constant"], 10**400, "up to 1e.30"),
        ("garnet:40,4,5,12", SCHEDULES["constant"], 10**12, "13,000 moments"),
    ],
    ids=["decay", "steps", "size"],
)
def test_costly_requests_are_refused(name, schedule, steps, cause):
    model = model_of(name)
    assert estimated_seconds(model, schedule, steps) == np.inf
    with pytest.raises(LimitError, match=f"{cause}.*`simulate`"):
        exact_error(model, schedule, steps)


@pytest.mark.parametrize("schedule", SCHEDULES.values(), ids=SCHEDULES)
def test_progress_rises_to_its_total(schedule):
    reports = []
    exact_error(model_of("coin"), schedule, 10**5, progress=lambda done, total: reports.append(done / total))
    assert len(reports) > 2
    assert reports == sorted(reports)
    assert reports[-1] == 1


def test_constant_stepsizes_on_a_small_problem_do_not_load_numba():
    script = (
        "import sys; from algorithms import moments, sources, stepsizes, tdc; "
        "moments.exact_error(tdc.TDC(sources.load('coin')), stepsizes.Polynomial(0.01, 0.1), 10**5); "
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
