"""`compare` against closed forms and the single commands, and its table in each medium."""

import csv
import json
import pickle
from dataclasses import replace

import joblib
import pytest
from distributed import Client, LocalCluster

import bounds
from algorithms import Blockwise, InputError, Polynomial, load
from tests.command import answer, refusal, run
from tests.frame.plugin import ClippedTD
from tests.planning.test_plans import AVERAGING, mean_error

FORMULA = '=HYPERLINK("x") $_ & 100%'


def last(rows, **labels):
    steps = max(row["steps"] for row in rows)
    return [row for row in rows if row["steps"] == steps and labels.items() <= row.items()]


@pytest.fixture(scope="module")
def averaging():
    problem = replace(AVERAGING, name=FORMULA)
    return bounds.compare(problem, algorithm=["td", "tdc"], alpha=[0.1, 3], beta=0.2, steps=1000)


def test_every_method_against_the_closed_form(averaging):
    rows = {row["method"]: row for row in last(averaging.rows, algorithm="tdc", alpha=0.1)}
    truth = mean_error(0.1, 1000)
    assert rows["exact"]["value"] == pytest.approx(truth)
    assert abs(rows["simulated"]["value"] - truth) < 4 * rows["simulated"]["stderr"]
    assert truth < rows["certified"]["value"] <= 1.1 * truth < rows["bound"]["value"]


def test_algorithms_see_the_same_transitions(averaging):
    """With γ = 0, TDC's θ is TD's."""
    td, tdc = last(averaging.rows, method="simulated", alpha=0.1)
    assert (td["algorithm"], tdc["algorithm"]) == ("td", "tdc")
    assert td["value"] == pytest.approx(tdc["value"], rel=1e-9)


def test_a_run_that_diverges_gives_its_reason(averaging):
    rows = last(averaging.rows, alpha=3)
    assert all(row["value"] is None and row["reason"] for row in rows if row["method"] != "bound")
    assert all("diverged" in row["reason"] for row in rows if row["method"] == "simulated")
    assert "diverged" in repr(averaging)


def test_a_combination_that_does_not_apply_gives_its_reason():
    found = answer(
        "compare coin two-state-control --algorithm greedy-gq --quantity error,msve --softmax 1,2 --steps 50"
    )
    simulated = last(found["rows"], method="simulated")
    assert len(simulated) == 8
    for row in simulated:
        applies = (row["problem"], row["quantity"]) == ("two-state-control", "error")
        assert (row["value"] is not None, row["reason"] is None) == (applies, applies)
    alone = bounds.simulate("two-state-control", algorithm="greedy-gq", softmax=2, steps=50)
    assert (
        last(simulated, problem="two-state-control", quantity="error", softmax=2)[0]["value"]
        == alone.mean[-1]
    )


@pytest.mark.usefixtures("_without_certificate", "_without_remedy")
def test_an_option_that_an_algorithm_lacks_does_not_repeat_its_runs():
    line = "compare coin --algorithm td,tdc --beta 0.1,0.2 --edition corrected,sharp"
    found = answer(f"{line} --alpha-decay 0.6 --beta-decay 0.4 --steps 50")
    assert [row["beta"] for row in last(found["rows"], method="exact")] == [None, 0.1, 0.2]
    [sharp] = last(found["rows"], method="bound", beta=0.2, edition="sharp")
    alone = bounds.bound("coin", beta=0.2, edition="sharp", alpha_decay=0.6, beta_decay=0.4, steps=50)
    assert sharp["value"] == alone.bound
    assert bounds.compare(**found["settings"]).to_json()["rows"] == found["rows"]


@pytest.mark.usefixtures("_without_certificate")
def test_schedules_and_plug_ins_in_python():
    schedules = {"steady": Polynomial(0.5), "slowing": Blockwise((2, 1), (0.5, 0.25), (0, 0))}
    found = bounds.compare({"mean": AVERAGING}, algorithm=ClippedTD, schedule=schedules, steps=3)
    table = found.to_pandas().query("method == 'exact' and steps == 3").set_index("schedule")
    assert table.value.to_dict() == pytest.approx(
        {"steady": mean_error(0.5, 3), "slowing": 0.75**2 * mean_error(0.5, 2) + 0.25**2}
    )
    with pytest.raises(InputError, match="alpha cannot be given too"):
        bounds.compare("coin", schedule=schedules, alpha=0.1)


@pytest.mark.usefixtures("_without_certificate")
def test_problems_that_share_a_name_stay_apart():
    found = bounds.compare([load("coin"), load("coin", gamma=0.5)], algorithm="td", alpha_decay=0.5, steps=5)
    assert [row["problem"] for row in last(found.rows, method="exact")] == ["coin", "coin (2)"]


def test_a_cluster_gives_the_same_table():
    """The worker is a thread, which is quick to start. Its tasks are pickled all the same."""
    options = {"algorithm": "td", "alpha": [0.1, 0.2], "steps": 100}
    here = bounds.compare("coin", jobs=1, **options)
    local = {
        "host": "127.0.0.1",
        "processes": False,
        "protocol": "tcp",
        "worker_dashboard_address": "127.0.0.1:0",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            assert bounds.compare("coin", **options).rows == here.rows
        assert min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert repr(pickle.loads(pickle.dumps(here))) == repr(here)


def test_names_stay_text_in_every_medium(averaging, tmp_path):
    averaging.to_csv(tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["problem"] for row in rows} == {f"'{FORMULA}"}
    assert [float(row["value"]) if row["value"] else None for row in rows] == [
        row["value"] for row in averaging.rows
    ]
    assert r'=HYPERLINK("x") \$\_ \& 100\%' in averaging.latex().replace(r"\hskip0pt ", "")
    assert json.loads(json.dumps(averaging.to_json(), allow_nan=False))["rows"][0]["problem"] == FORMULA
    assert averaging.plot(tmp_path / "figure.png").axes[0].get_title() == FORMULA


@pytest.mark.usefixtures("_without_certificate")
def test_a_bound_off_the_scale_is_named_at_the_edge(tmp_path):
    found = bounds.compare(["random-walk", "coin"], alpha_decay=0.6, beta_decay=0.4, steps=100)
    panels = found.plot().axes
    assert [axes.get_title() for axes in panels] == ["random-walk", "coin"]
    [bound] = last(found.rows, problem="random-walk", method="bound")
    [label] = panels[0].texts
    assert float(label.get_text().split()[-1]) == pytest.approx(bound["value"], rel=0.05)
    assert panels[0].get_ylim()[1] < 100 < bound["value"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--alpha 0.1,fast", "--alpha"),
        ("--alpha 0.1,", "--alpha"),
        ("--algorithm tdc,tcd", "Did you mean"),
        ("--quantity mse", "--quantity"),
        ("--algorithm td --beta 0.1", "--beta does not apply"),
        ("--algorithm td,gtd2 --edition sharp", "--edition does not apply"),
        ("--softmax 1,2", "--softmax does not apply"),
        ("--csv table.xlsx", ".csv"),
        ("missing.toml", "missing.toml"),
        (" ".join(f"--{name} {','.join(map(str, range(1, 51)))}" for name in ("alpha", "beta")), "2,500"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, cause):
    assert cause in refusal(f"compare coin {options}")


def test_the_command_writes_its_files(tmp_path):
    files = f"--csv {tmp_path / 'a.csv'} --plot {tmp_path / 'a.pdf'}"
    assert r"\begin{tabular}" in run(f"compare coin --algorithm greedy-gq --steps 0 --latex {files}").stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.pdf"]
