"""The command line: its JSON, its exit statuses and its messages."""

import json
import math
import pickle
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest

import algorithms
import bounds
from tests.command import answer, refusal, run
from tests.effort import one_in

CONTROL = "two-state-control --algorithm greedy-gq"


@pytest.fixture
def problem_file(tmp_path):
    def write(**keys):
        path = tmp_path / "problem.json"
        path.write_text(json.dumps(keys))
        return shlex.quote(str(path))

    return write


@pytest.mark.usefixtures("_without_remedy")
@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("constants coin", "constants changes theta_star start_value"),
        ("bound coin", "theorem edition verdict reason bound trivial terms"),
        ("simulate coin --steps 100", "steps mean stderr seconds projected"),
        (f"simulate {CONTROL} --steps 100", "steps mean stderr seconds exited"),
        ("exact coin", "steps mean stable limit"),
        ("audit coin", "lemmas"),
        ("check coin --steps 100", "verdict bound simulation exact"),
        ("plan coin --error 0.1 --schedules constant", "steps alpha beta error guaranteed_steps"),
        ("map coin --steps 100", "alphas betas error stable best"),
    ],
)
def test_json_has_the_promised_keys_and_the_tables_print(line, keys):
    found = answer(line)
    assert set(keys.split()) <= set(found)
    assert found["version"] == version("tdbounds")
    assert found["settings"]["problem"] == line.split()[1]
    assert line.split()[1] in run(line).stdout


def test_default_check():
    found = answer("check")
    assert (found["settings"]["problem"], found["verdict"]) == ("random-walk", "vacuous")
    assert found["simulation"]["steps"][-1] == found["exact"]["steps"][-1] == 100_000
    assert (
        abs(found["simulation"]["mean"][-1] - found["exact"]["mean"][-1])
        < 4 * found["simulation"]["stderr"][-1]
    )
    assert found["bound"]["largest_term"] in found["reason"]
    assert "becomes informative" in found["reason"]


@pytest.mark.usefixtures("_without_certificate", "_without_remedy")
def test_settings_and_command_reproduce_a_result():
    first = bounds.check(
        "two-state",
        gamma="1/2",
        target=[[0.5, 0.5], [0, 1]],
        mixing=(1, 0.2),
        steps=500,
        seed=3,
        projection=False,
    )
    by_command = answer(first.command("check").removeprefix("tdbounds "))
    by_settings = bounds.check(**first.to_json()["settings"]).to_json()
    for again in (by_command, by_settings):
        assert again["bound"]["bound"] == first.bound.bound
        assert again["simulation"]["mean"] == first.simulation.mean.tolist()


@pytest.mark.usefixtures("_without_remedy")
@pytest.mark.parametrize("problem", ["two-state-control", "garnet", "gym:FrozenLake-v1"])
def test_greedy_gq_on_its_problems(problem):
    found = answer(f"check {problem} --algorithm greedy-gq --steps 2000 --runs 8")
    assert (found["verdict"], found["exact"]) == ("vacuous", None)
    assert 0 < found["simulation"]["mean"][-1] < found["bound"]["trivial"] < found["bound"]["bound"]


def test_frozen_lake():
    found = answer("constants gym:FrozenLake-v1")
    assert found["start_value"] == pytest.approx(0.3059770002)
    assert found["constants"]["lambda_theta"] == pytest.approx(-1.98449859e-4)
    assert len(found["theta_star"]) == 16
    assert any("11 of 16" in change for change in found["changes"])


def test_the_approximation_stands_beside_the_true_value():
    found = answer("constants random-walk-dependent")
    assert (found["start_value"], found["start_approximation"]) == pytest.approx(
        (0.7714285714, 0.621631), rel=1e-6
    )


def test_printed_values_stand_beside_the_corrected_where_they_differ():
    found = answer("constants coin")
    assert (found["constants"]["K_f1"], found["printed"]["K_f1"]) == pytest.approx((44 / 9, 3.41))
    assert "K_f2" not in found["printed"]
    assert "D1" in found["unavailable"]
    assert "D1" in answer("constants coin --alpha-decay 0.6 --beta-decay 0.4")["constants"]


@pytest.mark.usefixtures("_without_remedy")
def test_a_horizon_too_long_to_simulate():
    found = answer("check coin --steps 1e31")
    assert found["bound"]["steps"] == 10**31
    assert (found["simulation"], found["exact"]) == (None, None)
    assert "no simulation" in found["notes"][0]
    assert "no exact error" in found["notes"][1]
    assert float(found["bound"]["terms"]["start"]) == 0  # a string, since it is below the range of float64
    assert isinstance(found["bound"]["terms"]["start"], str)


@pytest.mark.parametrize("options", ["", "--algorithm greedy-gq"])
def test_a_periodic_chain_is_simulated_and_has_no_bound(problem_file, options):
    path = problem_file(gamma=0.5, transitions=[[0, 1], [1, 0]], rewards=[1, 0])
    found = answer(f"check {path} {options} --steps 100")
    assert (found["verdict"], found["bound"]["bound"]) == ("not-applicable", None)
    assert "period 2" in found["reason"]
    assert found["simulation"]["steps"][-1] == 100
    assert "tau_beta" in answer(f"constants {path} {options}")["unavailable"]
    assert "periodic" in refusal(f"bound {path} {options} --mixing 1 0.5")


def test_several_closed_classes_are_named(problem_file):
    transitions = [[0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]]
    path = problem_file(
        gamma=0.5, transitions=transitions, rewards=[0, 1, 2], states=["fork", "left", "right"]
    )
    for command in ("check", "bound"):
        assert answer(f"{command} {path}")["verdict"] == "not-applicable"
        assert "state left" in " ".join(run(f"{command} {path}").stdout.split())
    assert "closed classes" in refusal(f"simulate {path}")


DEGENERATE = {
    "no reward": {"gamma": 0.9, "transitions": [[0.5, 0.5], [0.5, 0.5]], "rewards": [0, 0]},
    "one state": {"gamma": 0, "transitions": [[1]], "rewards": [1]},
    "slow mixing": {"gamma": 0.9, "transitions": [[1 - 1e-6, 1e-6], [1e-6, 1 - 1e-6]], "rewards": [1, 0]},
    "rare state": {"gamma": 0.9, "transitions": [[1, 1e-17], [1, 0]], "rewards": [1, 0]},
}


@one_in(
    2,
    name=DEGENERATE,
    options=["", "--edition sharp", "--algorithm greedy-gq", "--theorem recursion", "--theorem 3"],
)
def test_degenerate_problems_get_an_answer(problem_file, name, options, request):
    if options in ("--edition sharp", "--theorem recursion"):  # they would repeat the first certificate
        request.getfixturevalue("_without_certificate")
    found = answer(f"check {problem_file(**DEGENERATE[name])} {options} --steps 200 --runs 4")
    assert found["verdict"] in ("informative", "vacuous", "not-applicable")
    assert found["bound"]["bound"] is not None or "--theorem 3" in options


@pytest.mark.usefixtures("_without_certificate", "_without_remedy")
def test_contradiction_has_status_one(problem_file):
    path = problem_file(gamma=0, transitions=[[1]], rewards=[0], theta0=[1e6])
    line = f"check {path} --r-theta 1e6 --r-w 1e6 --alpha 0.1 --beta 0.2 --steps 10"
    assert answer(f"{line} --edition printed", status=1)["verdict"] == "violated"
    assert answer(line)["verdict"] == "vacuous"


def test_divergence_names_its_step():
    line = "simulate baird --algorithm td --alpha 0.1 --runs 4"
    found = answer(line)
    assert found["steps"][-1] < found["diverged_at"] < 100_000
    assert all(map(math.isfinite, found["mean"]))
    assert f"step {found['diverged_at']:,}" in " ".join(run(line).stdout.split())


def test_an_unstable_iteration_is_reported():
    found = answer("exact two-state --alpha 5 --beta 5")
    assert (found["stable"], found["limit"]) == (False, None)
    assert "Unstable" in run("exact two-state --alpha 5 --beta 5").stdout


def test_plan_keeps_given_stepsizes():
    """The limit at these stepsizes is 8.6056e-4."""
    near = answer("plan random-walk --alpha 0.01 --beta 0.1 --error 1e-3")
    assert (near["alpha"], near["beta"], near["guaranteed_steps"]) == (0.01, 0.1, None)
    assert near["error"] <= 1e-3 < answer(f"exact random-walk --steps {near['steps'] - 1}")["mean"][-1]
    far = answer("plan random-walk --alpha 0.01 --beta 0.1 --error 8e-4")
    assert far["steps"] is None
    assert "0.00086" in far["reason"]


def test_plan_gives_the_theorem_alone_where_the_search_gives_up():
    found = answer("plan gym:CliffWalking-v1 --error 1 --budget 0.5 --theorem 2")
    assert found["steps"] is None
    assert found["closest"]["error"] > 1
    assert f"gave up at {found['closest']['steps']:,} steps" in found["reason"]
    assert found["guaranteed_steps"] > 1e20


def test_plan_for_greedy_gq_keeps_the_papers_exponents():
    found = answer(f"plan {CONTROL} --error 0.01 --budget 1 --schedules constant")
    T, theorem = found["guaranteed_steps"], found["guarantee"]
    assert (theorem["alpha"], theorem["beta"]) == pytest.approx((T ** (-2 / 3), T ** (-1 / 3)), abs=0)
    assert (
        answer(f"bound {CONTROL} --steps {T}")["bound"]
        <= 0.01
        < answer(f"bound {CONTROL} --steps {T * 9 // 10}")["bound"]
    )


def test_plan_by_theorem_3():
    found = answer("plan coin --theorem 3 --alpha 1 --beta 1 --error 0.1")
    assert (
        found["guaranteed_steps"] == answer("bound coin --theorem 3 --alpha 1 --beta 1 --error 0.1")["steps"]
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bound two-stat", "two-state"),
        ("bound missing.toml", "missing.toml"),
        ("bound two-state --r-theta 0.1", "--r-theta"),
        ("constants two-state --r-w 0.001", "--r-w"),
        ("check baird --r-theta 1", "first θ"),
        ("bound theta-2theta --gamma 5/6", "singular"),
        ("bound two-state --mixing 1 0.09", "does not hold"),
        ("bound two-state --mixing 1 1", "--mixing"),
        ("bound two-state --algorithm greedy-gq", "[s][a][d]"),
        ("bound two-state-control", "[s][d]"),
        ("bound coin --alpha 0", "--alpha"),
        ("bound coin --alpha nan", "--alpha"),
        ("bound coin --beta 1/0", "--beta"),
        ("bound coin --alpha-decay -1", "--alpha-decay"),
        ("bound coin --steps 1.5", "--steps"),
        ("bound coin --steps 1e999999999", "--steps"),
        ("bound coin --edition best", "--edition"),
        ("bound coin --theorem 4", "--theorem"),
        ("bound coin --quantity speed", "--quantity"),
        ("bound coin --softmax 2", "--softmax"),
        ("bound coin --blocks 30", "blocks"),
        ("bound coin --blocks 3 --alpha-decay 0.5", "--blocks"),
        ("bound coin --algorithm td --paper xu-zou-liang", "about TDC"),
        ("bound coin --algorithm gdt2", "gtd2"),
        (f"bound {CONTROL} --theorem 2", "--theorem"),
        (f"bound {CONTROL} --blocks 2", "--blocks"),
        (f"exact {CONTROL}", "simulate"),
        ("exact garnet:9000,4,3,50", "simulate"),
        ("simulate coin --steps 1e30", "steps"),
        ("simulate coin --runs 0", "--runs"),
        ("simulate two-state --theorem 3", "λ_x"),
        ("constants garnet:1000000,4,3,5", "limit"),
        ("plan coin", "--error"),
        ("check coin --plot figure.txt", ".png"),
        ("check coin --html no/such/folder/report.html", "folder"),
        ("constants coin --json --latex", "--latex"),
        ("explain K_f9", "K_f1"),
        ("explain __import__('os')", "No constant"),
    ],
)
def test_bad_input_names_its_cause(line, cause):
    assert cause in refusal(line)


def test_an_unknown_option_in_python_suggests_the_nearest():
    with pytest.raises(ValueError, match="r_theta"):
        bounds.bound("coin", rtheta=3)


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("K_f1", [("tdc", "K_f1")]),
        ("τ_β", [("tdc", "tau_beta"), ("greedy-gq", "tau_beta")]),
        ("c_ζ", [("greedy-gq", "c_zeta")]),
        ("L_f2θ", [("tdc", "L_f2theta")]),
        ("λ", [("greedy-gq", "lambda"), ("td", "lambda")]),
        ("Λ", [("tdc", "Lambda")]),
        ("K", [("tdc", "K"), ("greedy-gq", "K")]),
        ("K --algorithm greedy-gq", [("greedy-gq", "K")]),
        ("k_f2", [("greedy-gq", "k_f2")]),
        ("c5", [("tdc", "C5")]),
        ("D4′", [("tdc", "D4_prime")]),
        ("'Theorem 2'", [("tdc", "Theorem 2")]),
        ("theorem1", [("tdc", "Theorem 1"), ("greedy-gq", "Theorem 1")]),
    ],
)
def test_explain_finds_a_name_however_it_is_typed(typed, found):
    assert [(each["algorithm"], each["name"]) for each in answer(f"explain {typed}")["entries"]] == found


def test_explain_shows_source_formulas_inputs_and_errata():
    shown = run("explain K_f1").stdout
    for part in ("Lemma 12", "Printed", "Corrected", "Sharp", "lambda_cm", "missing-radius"):
        assert part in shown
    assert r"K_{f_1} = " in run("explain K_f1 --latex").stdout


@pytest.mark.usefixtures("_without_remedy")
def test_every_listed_problem_works_with_its_algorithms():
    for problem in answer("problems")["problems"]:
        for algorithm in problem["algorithms"]:
            assert answer(f"bound {problem['name']} --algorithm {algorithm}")["trivial"] > 0


def test_as_a_real_process_with_a_console_that_lacks_greek(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    for arguments, status in (
        (["bound", "coin"], 0),
        (["--help"], 0),
        (["bound", "--help"], 0),
        (["bound", "coin", "--r-theta", "0.1"], 2),
    ):
        done = subprocess.run([sys.executable, "-m", "bounds", *arguments], capture_output=True, check=False)
        assert done.returncode == status
        assert b"Traceback" not in done.stderr


@pytest.mark.usefixtures("_without_remedy")
def test_the_command_writes_a_table_with_fractions_as_json():
    first = bounds.bound("two-state", target=[["1/2", "1/2"], [0, 1]])
    assert answer(first.command("bound").removeprefix("tdbounds "))["bound"] == first.bound


def test_settings_reproduce_a_simulation_of_td_which_has_no_beta():
    first = bounds.simulate("coin", algorithm="td", steps=10)
    assert first.settings["beta"] is None
    assert bounds.simulate(**first.settings).mean.tolist() == first.mean.tolist()


def test_a_plan_names_and_draws_the_theorem_that_sums_up_the_recursion():
    found = bounds.plan("coin", theorem="recursion", error=0.01, schedules="constant")
    assert found.guarantee.theorem == "2"
    assert "Theorem 2, corrected" in repr(found)
    assert "Theorem 2, corrected" in [
        line.get_label().partition(":")[0] for line in found.plot().axes[0].lines
    ]


def test_theorem_3_takes_no_step_towards_an_error_that_the_start_meets():
    assert answer("exact coin --theorem 3 --blocks 1 --error 100")["steps"] == [0]


def test_explain_and_errata_take_the_algorithm_in_any_case():
    assert [entry.algorithm for entry in bounds.explain("m", "TDC").entries] == ["tdc"]
    assert bounds.errata("missing-radius", "TDC").algorithm == "tdc"


@pytest.mark.parametrize(
    ("question", "options"),
    [
        (bounds.check, {"steps": 100}),
        (bounds.check, {"steps": 1e31}),
        (bounds.constants, {"edition": "printed", "alpha_decay": 1, "beta_decay": 0.999}),
        (bounds.audit, {}),
        (bounds.plan, {"error": 0.1, "alpha": 0.01, "beta": 0.1}),
        (bounds.bound, {"algorithm": "greedy-gq", "features": "tabular"}),
    ],
)
def test_results_pass_between_processes(question, options):
    result = question("coin", **options)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_json() == result.to_json()
    assert repr(copy) == repr(result)


def test_settings_do_not_name_a_problem_that_differs():
    found = bounds.constants(algorithms.load("random-walk", target="behaviour"))
    assert (found.to_json()["settings"]["problem"], found.to_json()["name"]) == (None, "random-walk")
    assert found.theta_star == pytest.approx([k / 6 for k in range(1, 6)])
    assert found.start_value == pytest.approx(0.5)


def test_the_remedy_is_never_a_run_that_learns_nothing():
    """Here the starting error is below the trivial bound, so any tiny stepsize is informative at once."""
    vacuous = bounds.bound("gym:CliffWalking-v1")
    found = vacuous.informative_from
    tuned = bounds.bound("gym:CliffWalking-v1", alpha=found.alpha, beta=found.beta, steps=found.steps)
    assert tuned.verdict == "informative"
    assert tuned.terms["start"] < 0.51 * vacuous.trivial / 9  # the trivial bound is (3‖θ*‖)²


def test_the_remedy_finds_a_horizon_just_inside_the_recursions_reach():
    line = f"bound {CONTROL} --edition sharp --quantity pointwise-tracking --alpha-decay 2/3 --beta-decay 1/3"
    steps = answer(f"{line} --steps 3000")["informative_from"]["steps"]
    assert answer(f"{line} --steps {steps}")["verdict"] == "informative"


def test_the_remedy_allows_for_radii_that_grow_with_the_horizon():
    line = f"bound {CONTROL} --edition sharp --quantity tracking"
    found = answer(f"{line} --alpha 0.01 --beta 0.1 --steps 3000")["informative_from"]
    again = answer(f"{line} --alpha {found['alpha']} --beta {found['beta']} --steps {found['steps']}")
    assert again["verdict"] == "informative"


def test_a_negative_printed_bound_is_called_impossible():
    found = answer("bound coin --edition printed --alpha 1e-102 --beta 1e-100 --steps 1")
    assert found["bound"] < 0
    assert "impossible" in found["reason"]
