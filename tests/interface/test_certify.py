"""`certify`, its place in `check`, and its theorem as a sympy object."""

import numpy as np
import pytest

import algorithms
import bounds
from bounds.core.editions import MODEL_WRITTEN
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
    assert again["exact"] < again["bound"] <= first["bound"]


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
        assert (file["P"].shape, file["p"]) == ((5, 11, 11), found["p"])
        assert file["centre"] == pytest.approx(bounds.Study("random-walk").theta_star)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("certify two-state-control --algorithm greedy-gq", "linear"),
        ("certify coin --quantity tracking", "tracking"),
        ("certify coin --alpha-decay 0.5", "decaying stepsizes"),
        ("certify coin --slack 0", "--slack"),
        ("certify coin --save coin.txt", ".npz"),
        ("certify garnet:9000,4,3,50", "simulate"),
        ("bound coin --paper certificate", "certify"),
    ],
)
def test_bad_input(line, cause):
    assert cause in refusal(line)


def test_check_leads_with_it_and_keeps_the_two_sets_of_radii_apart():
    found = bounds.check()
    proved, shown = found.certificate, words(found)
    assert found.verdict == "vacuous"
    assert proved.r_theta > found.settings["r_theta"] == found.bound.radii.theta
    assert found.exact.mean[-1] < proved.bound <= 1.1 * found.exact.mean[-1]
    assert f"Our certificate holds for projection on ‖θ‖ ≤ {proved.r_theta:g} and" in shown
    assert "Theorem 2 is for projection on ‖θ‖ ≤ 3.335 and" in shown
    assert {rung.name: rung.value for rung in found.ladder}["certified"] == proved.bound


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
        ("coin --alpha-decay 0.6 --beta-decay 0.4", "decay"),
        ("coin --quantity tracking", "tracking"),
        ("two-state-control --algorithm greedy-gq", "not linear"),
        ("gym:CliffWalking-v1", "`certify` will do it"),
    ],
)
def test_check_says_in_one_line_why_it_is_missing(options, cause):
    found = answer(f"check {options} --steps 100")
    assert found["certificate"] is None
    [note] = [each for each in found["notes"] if "no certificate" in each]
    assert cause in note


@pytest.mark.parametrize(
    ("problem", "algorithm"), [("coin", "tdc"), ("random-walk", "td"), ("collision", "gtd2")]
)
def test_the_sympy_theorem_gives_the_certified_bound(problem, algorithm):
    options = {"algorithm": algorithm, "alpha": 0.002, "steps": 1e4}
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
    assert MODEL_WRITTEN in shown
    assert set(bounds.explain("L", paper="certificate").entries[0].inputs) == {"c", "g", "p", "steps", "v_0"}


@pytest.mark.parametrize(("theta0", "is_outside"), [([100, -100], True), ([0.5, 0.5], False)])
def test_a_ball_that_leaves_out_part_of_the_start_says_so(theta0, is_outside):
    problem = algorithms.from_arrays(
        [[0.5, 0.5]] * 2, [2, 0], gamma=0.1, features=[[1, 1], [1, 1]], theta0=theta0
    )
    found = bounds.check(problem, algorithm="td", steps=1000)
    assert found.certificate.r_theta < 100
    for sentences in (found.certificate.reason, " ".join(repr(found).split())):
        assert ("within the features' span" in sentences) == is_outside
