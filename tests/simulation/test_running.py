"""What holds however the work is shared out: the same results, bounded memory, progress and interruption."""

import threading
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import cpu_count, parallel_config

from algorithms.base.errors import InputError, LimitError
from algorithms.greedy_gq import GreedyGQ
from algorithms.model.model import Radii
from algorithms.simulation import estimated_seconds, simulate_greedy_gq, simulate_td, simulate_tdc, simulator
from algorithms.sources import load
from algorithms.stepsizes import Polynomial, log_spaced
from algorithms.td import TD
from algorithms.tdc import TDC
from algorithms.tdrc import TDRC
from tests.simulation.helpers import assert_identical, narrow_garnet, tile_code

SCHEDULE, RADII = Polynomial(0.5, 0.5, 0.6, 0.4), Radii(1.0, 0.5)
ALGORITHMS = {"tdc": (simulate_tdc, TDC), "greedy-gq": (simulate_greedy_gq, GreedyGQ)}
# Tests that share compiled kernels go to one worker, so that no two workers compile the same one.
LINEAR, GREEDY_GQ = map(pytest.mark.xdist_group, ("linear-kernels", "greedy-gq-kernels"))
NAMES = [pytest.param("tdc", marks=LINEAR), pytest.param("greedy-gq", marks=GREEDY_GQ)]


@pytest.fixture(params=NAMES)
def algorithm(request):
    simulate, model = ALGORITHMS[request.param]
    return simulate, model(narrow_garnet())


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(simulator, "LOCAL_TURN", 0.001)
    monkeypatch.setattr(simulator, "KERNEL_CALL", 0.0001)


@pytest.mark.parametrize("problem", ["garnet:30,3,4,4", "garnet:30,3,4,20", "gym:FrozenLake-v1"])
@pytest.mark.parametrize("name", NAMES)
def test_a_run_depends_only_on_the_seed_and_its_index(name, problem):
    simulate, model = ALGORITHMS[name][0], ALGORITHMS[name][1](load(problem))
    everything = simulate(model, SCHEDULE, 2000, radii=RADII, runs=300, jobs=1)
    for runs in (1, 13, 150):
        some = simulate(model, SCHEDULE, 2000, radii=RADII, runs=runs, marks=[7])
        np.testing.assert_array_equal(some.theta, everything.theta[:runs])
    for jobs in (2, 7):
        assert_identical(simulate(model, SCHEDULE, 2000, radii=RADII, runs=300, jobs=jobs), everything)
    other_seed = simulate(model, SCHEDULE, 2000, radii=RADII, runs=300, seed=1)
    assert not np.array_equal(other_seed.theta, everything.theta)


@pytest.mark.usefixtures("short_turns")
@LINEAR
def test_a_decay_an_average_and_a_tile_code_do_not_depend_on_how_the_work_is_shared():
    model = TDRC(replace(load("garnet:40,3,4,2"), features=tile_code(40)))
    run = partial(simulate_tdc, model, Polynomial(0.02, 0.1), 5000, radii=RADII, average_from=100, runs=70)
    assert_identical(run(jobs=1), run(jobs=3))
    np.testing.assert_array_equal(run(marks=[]).theta, run().theta)


def test_results_do_not_depend_on_where_turns_end(algorithm, request):
    simulate, model = algorithm
    expected = simulate(model, SCHEDULE, 30_000, radii=RADII, runs=20)
    request.getfixturevalue("short_turns")
    assert_identical(simulate(model, SCHEDULE, 30_000, radii=RADII, runs=20), expected)


def test_a_sweep_gives_what_separate_calls_give_and_outlives_a_divergence(algorithm):
    simulate, model = algorithm
    schedules = [SCHEDULE, Polynomial(50, 50), Polynomial(0.01, 0.1)]
    sweep = simulate.sweep(model, schedules, 3000, runs=20)
    assert [result.diverged_at is None for result in sweep] == [True, False, True]
    for result, schedule in zip(sweep, schedules, strict=True):
        assert_identical(result, simulate(model, schedule, 3000, runs=20, jobs=1))


def test_a_backend_that_cannot_stream_its_results_gives_the_same_ones(algorithm):
    simulate, model = algorithm
    expected = simulate(model, SCHEDULE, 100, jobs=1)
    with parallel_config(backend="multiprocessing"):
        assert_identical(simulate(model, SCHEDULE, 100, jobs=2), expected)


def test_jobs_mean_what_they_do_in_joblib():
    assert simulator.count_workers(None) == simulator.count_workers(-1) == cpu_count()
    assert simulator.count_workers(-2) == max(cpu_count() - 1, 1)
    with parallel_config(n_jobs=37):
        assert [simulator.count_workers(jobs) for jobs in (None, 3, -1)] == [37, 3, cpu_count()]


def test_a_named_simulator_refuses_another_algorithm():
    with pytest.raises(InputError, match="a GreedyGQ on its problem, but was given TDC"):
        simulate_greedy_gq(TDC(narrow_garnet()), SCHEDULE, 10)


@GREEDY_GQ
def test_a_dask_cluster_gives_identical_results(monkeypatch):
    monkeypatch.setattr(simulator, "REMOTE_TURN", 0.005)
    schedules = [SCHEDULE, Polynomial(0.01, 0.1)]

    def sweeps():
        return [
            result
            for simulate, model in ALGORITHMS.values()
            for result in simulate.sweep(model(narrow_garnet()), schedules, 20_000, radii=RADII, runs=40)
        ]

    expected = sweeps()
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        with parallel_config(backend="dask"):
            results = sweeps()
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(executed.values()) > 0
    for result, local_result in zip(results, expected, strict=True):
        assert_identical(result, local_result)


@pytest.mark.usefixtures("short_turns")
@pytest.mark.parametrize("jobs", [1, 2])
def test_progress_rises_to_the_total_on_the_calling_thread(algorithm, jobs):
    simulate, model = algorithm
    calls = []
    simulate(
        model,
        SCHEDULE,
        20_000,
        jobs=jobs,
        progress=lambda *call: calls.append((*call, threading.get_ident())),
    )
    done, totals, threads = zip(*calls, strict=True)
    assert len(done) > 2
    assert list(done) == sorted(done)
    assert (set(totals), set(threads)) == ({done[-1]}, {threading.get_ident()})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_of_1e11_steps_holds_little_memory_and_can_be_interrupted(algorithm, jobs):
    simulate, model = algorithm
    simulate(model, SCHEDULE, 1)  # compiling takes memory of its own

    def interrupt(done, total):
        if done > 16 * 10**6:
            raise KeyboardInterrupt

    tracemalloc.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            simulate(model, SCHEDULE, 10**11, runs=16, jobs=jobs, progress=interrupt)
        assert tracemalloc.get_traced_memory()[1] < 4e6  # a float for each step so far would take 8e6
    finally:
        tracemalloc.stop()


def test_no_steps_and_one_run(algorithm):
    simulate, model = algorithm
    result = simulate(model, SCHEDULE, 0, runs=1)
    assert (result.steps, result.runs, result.diverged_at) == ([0], 1, None)
    assert result.curves["tracking"].mean == pytest.approx([np.sum(model.w_star(model.theta0) ** 2)])
    assert result.curves["error"].stderr is None
    assert not result.theta.any()


def test_marks(algorithm):
    simulate, model = algorithm
    assert simulate(model, SCHEDULE, 1234).steps == log_spaced(1234)
    assert simulate(model, SCHEDULE, 1e3, marks=[50, 0, 50]).steps == [0, 50, 1000]


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"steps": 10**30}, LimitError, "steps"),
        ({"steps": 10**400}, LimitError, "steps"),
        ({"runs": 10**9}, LimitError, "runs"),
        ({"steps": 10**12, "runs": 1000}, LimitError, "steps × runs"),
        ({"steps": 1000, "runs": 10**6, "marks": range(1000)}, LimitError, "marks"),
        ({"steps": -1}, InputError, "steps"),
        ({"runs": 0}, InputError, "runs"),
        ({"seed": -1}, InputError, "seed"),
        ({"quantities": ["tracking"]}, InputError, "quantities must be some of error, msve, mspbe"),
        ({"quantities": []}, InputError, "quantities"),
        ({"average_from": 10}, InputError, "Averaging"),
        ({"jobs": 0}, InputError, "jobs"),
        ({"marks": [11]}, InputError, "marks"),
        ({"radii": Radii(np.nan, 1)}, InputError, "Radii"),
        ({"schedule": Polynomial(-0.1, 0.1)}, InputError, "Stepsizes"),
        ({"schedule": Polynomial(0.1, np.inf)}, InputError, "Stepsizes"),
    ],
)
def test_refusals_name_their_cause(change, error, cause):
    with pytest.raises(error, match=cause):
        simulate_td(TDC(narrow_garnet()), **({"schedule": SCHEDULE, "steps": 10} | change))


def test_the_estimate_follows_the_work_of_an_update():
    def seconds(model, problem, **settings):
        return estimated_seconds(model(load(problem, **settings)), 10**6, 64)

    narrow, wide = seconds(TDC, "garnet:100,4,3,5"), seconds(TDC, "garnet:100,4,3,100")
    assert (
        seconds(TDC, "garnet:100,4,3,5", features="tabular")
        <= narrow
        < wide
        < seconds(GreedyGQ, "garnet:100,4,3,100")
    )
    assert seconds(TD, "garnet:100,4,3,100") < wide == seconds(TDRC, "garnet:100,4,3,100")
    tiled = TDC(replace(load("garnet:100,4,3,5"), features=tile_code(100)))
    assert tiled.dimension > 90
    assert narrow < estimated_seconds(tiled, 10**6, 64) < wide / 2
    assert estimated_seconds(TDC(narrow_garnet()), 10**400, 64) == np.inf
