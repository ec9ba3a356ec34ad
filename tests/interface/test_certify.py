"""`certify`, its place in `check`, and its theorem as a sympy object."""

import numpy as np
import pytest

import algorithms
import bounds
from algorithms.moments import exact_error
from bounds.core.editions import COQ_CHECKED, MODEL_WRITTEN
from bounds.papers import certificate as theorem
from tests.command import answer, refusal, run


def words(text):
    return " ".join(str(text).split())


def test_the_keys_and_the_slack():
    found = answer("certify coin --slack 0.02")
    assert {"certified", "reason", "bound", "exact", "exit_probability", "r_theta", "r_w", "p"} <= set(found)
    assert found["exact"] == answer("exact coin")["mean"][-1]
    assert found["exact"] < found["bound"] <= 1.02 * found["exact"]
    assert found["bound"] == pytest.approx(
        found["exact"] + (found["r_theta"] + 10 / 9) ** 2 * found["exit_probability"], rel=1e-5
    )
    assert "Larger balls in the same proportion" in found["reason"]


def test_the_radii_that_it_names_can_be_typed_back_in():
    first = answer("certify coin")
    again = answer(f"certify coin --r-theta {first['r_theta']} --r-w {first['r_w']}")
    assert again["exact"] < again["bound"] <= 1.1 * first["exact"]


@pytest.mark.parametrize(
    "options",
    ["coin --r-theta 1.2 --r-w 0.1", "coin --r-theta 0.5", "baird --algorithm td --steps 1000 --alpha 0.5"],
)
def test_nothing_proved_is_an_answer_and_saves_nothing(options, tmp_path):
    found = answer(f"certify {options} --save {tmp_path / 'none.npz'}")
    assert (found["certified"], found["bound"]) == (False, None)
    assert not list(tmp_path.iterdir())


def test_the_saved_file_and_the_figure(tmp_path):
    found = answer(f"certify random-walk --save {tmp_path / 'walk.npz'} --plot {tmp_path / 'walk.png'}")
    with np.load(tmp_path / "walk.npz") as file:
        assert (file["P"].shape, file["p"]) == ((len(file["knots"]), 5, 11, 11), found["p"])
        assert len(file["a"]) == len(file["h"]) == found["measured"]["panels"] == len(file["knots"]) - 1
        assert file["centre"] == pytest.approx(bounds.Study("random-walk").theta_star)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("certify two-state-control --algorithm greedy-gq", "linear"),
        ("certify coin --quantity tracking --r-theta 9", "both radii"),
        ("certify coin --error 0.1", "--error would change nothing"),
        ("certify coin --slack 0", "--slack"),
        ("certify coin --save coin.txt", ".npz"),
        ("certify garnet:9000,4,3,50", "simulate"),
        ("bound coin --paper certificate", "certify"),
    ],
)
def test_bad_input(line, cause):
    assert cause in refusal(line)


def test_check_names_the_smallest_radii_where_the_theorems_are_too_small():
    found, alone = bounds.check("coin"), bounds.certify("coin")
    proved, shown = found.certificate, words(found)
    assert (proved.r_theta, proved.r_w, proved.bound) == (alone.r_theta, alone.r_w, alone.bound)
    assert proved.settings == alone.settings
    assert f"Our certificate holds for projection on ‖θ‖ ≤ {proved.r_theta:g} and" in shown
    assert "Theorem 2 is for projection on ‖θ‖ ≤ 2.223 and" in shown


def test_the_blocks_of_theorem_3_are_certified():
    options = {"theorem": 3, "alpha": 1, "beta": 1, "error": 0.1}
    found, theorem_3 = bounds.certify("coin", **options), bounds.bound("coin", **options)
    assert found.run.schedule.blocks == 4
    assert found.steps[-1] == theorem_3.steps
    assert bounds.exact("coin", **options).mean[-1] < found.bound <= 1.1 * found.exact < theorem_3.bound


DELAYED = "coin --algorithm td --alpha 0.02 --alpha-decay 0.8 --offset 300"


def test_an_offset_reaches_every_method_and_the_theorem_says_that_it_does_not_cover_it():
    """A step multiplies θ − θ* by about 1 − 0.9·α. Without the offset the error would stay near 1."""
    model, schedule = algorithms.TD(algorithms.load("coin")), algorithms.Polynomial(0.02, 0, 0.8, 0, 300)
    exact, line = exact_error(model, schedule, 1000).mean[-1], f"{DELAYED} --steps 1000"
    found = answer(f"check {line} --paper bhandari-russo-singal --theorem 3c --runs 4000")
    assert exact < 0.01
    assert answer(f"exact {line}")["mean"][-1] == exact == answer(f"certify {line}")["exact"]
    assert answer(f"simulate {line} --runs 4000")["mean"][-1] == pytest.approx(exact, rel=0.1)
    assert (found["bound"]["bound"], found["certificate"]["certified"], found["settings"]["offset"]) == (
        None,
        True,
        300,
    )
    rows = bounds.compare(
        "coin", algorithm="td", alpha=0.02, alpha_decay=0.8, offset=[1, 300], steps=1000
    ).rows
    ends = {row["offset"]: row["value"] for row in rows if (row["method"], row["steps"]) == ("exact", 1000)}
    assert ends[300] == exact < 0.5 < ends[1]
    assert (
        "does not cover a decay with an offset"
        in answer("bound coin --alpha-decay 0.6 --beta-decay 0.4 --offset 9")["reason"]
    )


def test_a_plan_keeps_the_offset():
    found = answer(f"plan {DELAYED} --error 0.05")
    assert found["steps"] < 500
    assert answer(f"exact {DELAYED} --steps {found['steps']}")["mean"][-1] <= 0.05
    assert found["certificate"]["settings"]["offset"] == 300


@pytest.mark.parametrize("command", ["simulate", "exact", "certify", "check", "plan --error 0.1", "compare"])
def test_an_offset_without_a_decay_is_refused(command):
    assert "--offset delays a decay" in refusal(f"{command} coin --offset 10")


def test_check_certifies_the_users_own_radii_where_it_can():
    roomy, cramped = (
        bounds.check("coin", r_theta=size, r_w=10 * size, steps=1000).certificate for size in (9, 1.2)
    )
    assert (roomy.certified, roomy.r_theta) == (True, 9)
    assert cramped.certified
    assert cramped.r_theta > 1.2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("two-state-control --algorithm greedy-gq", "not linear"),
        ("gym:FrozenLake8x8-v1", "`certify` will do it"),
    ],
)
@pytest.mark.full_effort
def test_check_says_in_one_line_why_it_is_missing(options, cause):
    found = answer(f"check {options} --steps 100")
    assert found["certificate"] is None
    [note] = [each for each in found["notes"] if "no certificate" in each]
    assert cause in note


@pytest.mark.parametrize(
    ("problem", "algorithm"), [("coin", "tdc"), ("random-walk", "td"), ("collision", "gtd2")]
)
def test_the_sympy_theorem_gives_the_certified_bound(problem, algorithm):
    options = {"algorithm": algorithm, "alpha": 0.002, "alpha_decay": 0.1 * (algorithm == "td"), "steps": 1e4}
    found, values = (
        bounds.certify(problem, **options),
        bounds.Study(problem, paper="certificate", **options).values(),
    )
    assert values.for_user(theorem.q) == pytest.approx(found.exit_probability, rel=1e-5)
    assert values.for_user(theorem.certificate.claims[0].expression, 2) == pytest.approx(
        found.bound, rel=1e-6
    )


def test_explain_shows_it_as_this_projects():
    shown = words(run("explain certificate").stdout)
    assert "Source: this project" in shown
    assert COQ_CHECKED in shown
    assert MODEL_WRITTEN not in shown
    assert set(bounds.explain("q", paper="certificate").entries[0].inputs) == {"q_start", "q_noise"}


@pytest.mark.parametrize(("theta0", "is_outside"), [([100, -100], True), ([0.5, 0.5], False)])
def test_a_ball_that_leaves_out_part_of_the_start_says_so(theta0, is_outside):
    problem = algorithms.from_arrays(
        [[0.5, 0.5]] * 2, [2, 0], gamma=0.1, features=[[1, 1], [1, 1]], theta0=theta0
    )
    found = bounds.check(problem, algorithm="td", steps=1000)
    assert found.certificate.r_theta < 100
    for sentences in (found.certificate.reason, " ".join(repr(found).split())):
        assert ("within the features' span" in sentences) == is_outside
