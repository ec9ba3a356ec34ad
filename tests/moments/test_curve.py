"""The exact curve against reference values, every path, and the simulator."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

from algorithms.base.errors import InputError, LimitError
from algorithms.base.progress import silent
from algorithms.moments import estimated_seconds, exact_error, require_within_limits, require_within_reach
from algorithms.moments.squaring import by_squaring
from algorithms.moments.stepping import by_stepping
from algorithms.simulation import simulate_tdc
from algorithms.sources import from_outcomes, load
from algorithms.stepsizes import Blockwise, Polynomial, log_spaced
from algorithms.tdc import TDC
from algorithms.updates.run import Run
from tests.moments.problems import ALGORITHMS, OWN, model_of, problem_of, query_of
from tests.moments.reference import over_all_paths

pytestmark = pytest.mark.xdist_group("moments-kernels")

SCHEDULES = {
    "constant": Polynomial(0.02, 0.05),
    "decaying": Polynomial(0.1, 0.1, 0.6, 0.4),
    "blockwise": Blockwise((2, 100, 150), (0.05, 0.02, 0.01), (0.03, 0.06, 0.02)),
}


def parts(moments):
    return np.column_stack([moments.squared_bias, moments.variance, moments.tracking])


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


@pytest.mark.parametrize(
    ("algorithm", "average_from", "error", "msve", "mspbe"),
    [
        ("td", None, 0.00735108405, 0.0609563657, 0.000360414982),
        ("td", 500, 0.00184104727, 0.0616142803, 7.3287985e-05),
        ("tdc", None, 0.0205096324, 0.115755196, 0.000533193975),
        ("tdc", 500, 0.0547687689, 0.177154923, 0.000897326694),
        ("tdc-weighted", None, 0.020800422, 0.115947058, 0.000538910027),
        ("tdc-weighted", 500, 0.0551255221, 0.177408632, 0.000903718392),
        ("gtd2", None, 0.0194475698, 0.11266053, 0.000556927883),
        ("gtd2", 500, 0.0558579651, 0.178176409, 0.000898239539),
        ("tdrc", None, 0.00639861182, 0.0654326197, 0.000350412667),
        ("tdrc", 500, 0.00401669751, 0.0750496523, 0.000121535621),
    ],
)
def test_values_of_a_separate_dense_implementation(algorithm, average_from, error, msve, mspbe):
    model = model_of("random-walk-dependent", algorithm)
    curves = exact_error(model, Polynomial(0.05, 0.1), 2000, average_from=average_from).curves
    assert_allclose(
        [curves[name][-1] for name in ("error", "msve", "mspbe")], [error, msve, mspbe], rtol=1e-8
    )


def assert_is_the_sum_over_all_paths(model, schedule, steps, average_from=None):
    found = exact_error(model, schedule, steps, average_from=average_from, marks=range(1, steps))
    expected = over_all_paths(model, schedule, steps, average_from)
    # Until the paths part, the variance is 0, and comes out as the rounding of a step's square. The step of
    # an average's sum is θ − θ* itself.
    rounding = 1e-16 if average_from is None else 1e-15 * expected["error"][0]
    assert tuple(found.curves) == tuple(model.quantities)
    for name, curve in {
        **found.curves,
        "squared_bias": found.squared_bias,
        "variance": found.variance,
    }.items():
        assert_allclose(curve, expected[name], rtol=1e-8, atol=rounding, err_msg=name)


@pytest.mark.parametrize("schedule", SCHEDULES.values(), ids=SCHEDULES)
@pytest.mark.parametrize("name", [*OWN, "theta-2theta", "boyan", *range(8)])
def test_equals_the_sum_over_all_paths(name, schedule):
    assert_is_the_sum_over_all_paths(model_of(name), schedule, 3 if isinstance(name, int) else 6)


@pytest.mark.parametrize("average_from", [None, 0, 1])
@pytest.mark.parametrize("schedule", SCHEDULES.values(), ids=SCHEDULES)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("name", "steps"), [("equal_episodes", 5), ("two_features", 4), (1, 3)])
def test_every_algorithm_equals_the_sum_over_all_paths(name, steps, algorithm, schedule, average_from):
    assert_is_the_sum_over_all_paths(model_of(name, algorithm), schedule, steps, average_from)


@pytest.mark.parametrize("algorithm", ["td", "tdc", "tdc-weighted", "gtd2", "tdrc"])
def test_rescaling_the_features_changes_nothing(algorithm):
    """Features c times as long give the same values with stepsizes over c², and with TDRC's κ times c²."""
    problem, found = problem_of("equal_episodes"), []
    for c in (0.1, 30):
        options = {"regularisation": c**2} if algorithm == "tdrc" else {}
        model = ALGORITHMS[algorithm](replace(problem, features=c * problem.features), **options)
        moments = exact_error(model, Polynomial(0.02 / c**2, 0.05 / c**2), 500)
        found.append(
            [*moments.curves["msve"], *moments.curves["mspbe"], *moments.mean * c**2, moments.limit * c**2]
        )
    assert_allclose(*found, rtol=1e-9)


def test_a_quantity_that_is_not_defined_is_left_out():
    """The target never ends its episode, and gains 1 at each step in a state that has no features."""
    outcomes = [[0, 0, 1, 1, 0, False], [1, 0, 1, 1, 1, False], [1, 1, 0, 1, 0, True]]
    problem = from_outcomes(outcomes, gamma=1, target=[[1, 0], [1, 0]], features=[[1], [0]])
    found = exact_error(ALGORITHMS["td"](problem), Polynomial(0.1, 0), 10)
    assert (list(found.curves), list(found.limits)) == (["error", "mspbe", "weighted-error"],) * 2
    assert (found.tracking, found.tracking_limit) == (None, None)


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
    query = query_of(model_of(name), schedule, [0, *log_spaced(3001, 2)])
    stepped, squared = np.array(by_stepping(query, silent)), np.array(by_squaring(query, silent))
    assert len(stepped) == len(query.marks)
    rounding = 1e-14 * query.stepsizes(np.zeros(1))[0, 0] ** 2  # of a step's square
    assert_allclose(squared[:, 0], stepped[:, 0], rtol=1e-6, atol=rounding)
    assert_allclose(squared.sum(axis=2), stepped.sum(axis=2), rtol=1e-6, atol=rounding)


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


def test_a_very_large_problem_has_a_curve_and_says_why_it_has_no_limit():
    found = exact_error(model_of("garnet:2100,1,8,1"), Polynomial(0.01, 0.1), 10)
    assert (found.steps[-1], found.stable, found.limit) == (10, None, None)
    assert "too large" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "job", "steps"),
    [
        ("garnet:9000,4,3,50", "exact", 0),
        ("garnet:9000,4,3,20", "exact", 10**5),
        ("garnet:40,4,5,12", "plan", 0),
        ("garnet:40,4,5,12", "map", 0),
    ],
)
def test_limits_are_tested_without_the_model(name, job, steps):
    class Unbuilt(TDC):
        def __init__(self, problem):
            raise AssertionError

    with pytest.raises(LimitError, match="moments"):
        require_within_limits(Unbuilt, load(name), job, steps=steps)
    require_within_limits(Unbuilt, load("baird"), job, steps=steps)


def test_many_dependent_features_count_as_few():
    problem = load("random-walk")
    require_within_limits(TDC, replace(problem, features=np.ones((problem.mdp.n_states, 300))), "plan")


@pytest.mark.parametrize(
    ("name", "schedule", "steps", "cause"),
    [
        ("coin", SCHEDULES["decaying"], 10**15, "do not decay"),
        ("coin", SCHEDULES["constant"], 10**400, "up to 1e.30"),
        ("garnet:40,4,5,12", SCHEDULES["constant"], 10**15, "13,000 moments"),
    ],
    ids=["decay", "steps", "size"],
)
def test_costly_requests_are_refused(name, schedule, steps, cause):
    model = model_of(name)
    assert estimated_seconds(model, schedule, steps) == np.inf
    with pytest.raises(LimitError, match=cause) as refusal:
        exact_error(model, schedule, steps)
    assert "simulate" not in str(refusal.value)  # which stops at 1e12 steps
    with pytest.raises(LimitError, match=cause):
        require_within_reach(Run(model, schedule, steps))


def test_a_refusal_advises_a_simulation_that_is_within_its_limits():
    with pytest.raises(LimitError, match="`simulate` estimates"):
        require_within_limits(TDC, load("garnet:9000,4,3,20"), "exact", steps=10**5)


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


def test_blas_has_one_thread_during_the_work_and_the_users_own_afterwards():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    def watch(done, total):
        model_of("coin")  # work within work must not give the threads back
        seen.update(threads())

    seen = set()
    with threadpool_limits(3, user_api="blas"):
        exact_error(model_of("coin"), Polynomial(0.01, 0.1), 100, progress=watch)
        assert (seen, threads()) == ({1}, {3})
