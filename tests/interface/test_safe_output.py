"""Print never strengthens a claim, an input is never an output, and the answer comes first and once."""

import os
import re
from collections import Counter
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from pathlib import Path

import numpy as np
import pytest

import bounds
from algorithms import InputError, load
from algorithms.base.numbers import above, below, counted, premise
from tests.command import answer, refusal, run
from tests.effort import one_in

DECAY = "--alpha 0.1 --beta 0.3 --alpha-decay 0.6 --beta-decay 0.4"
CONTROL = "two-state-control --algorithm greedy-gq"
TABLE = "state,action,next_state,probability,reward\n0,0,0,0.5,2\n0,0,1,0.5,2\n1,0,0,0.5,0\n1,0,1,0.5,0\n"


def shown(line):
    return " ".join(run(line).stdout.split())


@pytest.mark.parametrize("digits", [2, 3, 4, 6])
def test_the_formatter_rounds_as_directed_decimal_arithmetic_does(digits):
    generator = np.random.default_rng(digits)
    values = generator.normal(size=200) * 10.0 ** generator.integers(-300, 300, 200)
    for value in [*values.tolist(), 0.00555, 0.1, 1e-5, 9999.5, 99999.5, 25.0]:
        for printed, rounding in ((above, ROUND_CEILING), (below, ROUND_FLOOR)):
            assert Decimal(printed(value, digits)) == Context(digits, rounding).create_decimal(repr(value))


def test_a_premise_is_printed_in_full_or_rounded_up():
    assert [premise(each) for each in (3.36449, 0.012345678, 10 / 3, 1e-30)] == [
        "3.36449",
        "0.012345678",
        "3.334",
        "1e-30",
    ]
    assert counted(12_344_001, "step") == "12,344,001 steps"
    assert counted(10**20 + 1, "step") == "1.001e20 steps"


@pytest.mark.usefixtures("_without_remedy")
@pytest.mark.parametrize("command", ["check", "check --details", "certify", "bound"])
def test_given_radii_are_never_printed_smaller(command):
    text = shown(f"{command} coin --steps 1e4 --r-theta 3.36449 --r-w 8.74449")
    assert "‖θ‖ ≤ 3.36449 and ‖w‖ ≤ 8.74449" in text
    assert not re.search(r"(3\.364|8\.744)(?!49)", text)


def test_a_comparison_names_the_given_radii_in_full():
    rows = answer("compare coin --steps 1e4 --r-theta 3.36449 --r-w 8.74449")["rows"]
    notes = {row["note"] for row in rows if row["method"] == "certified"}
    assert notes == {"proved for projection on ‖θ‖ ≤ 3.36449 and ‖w‖ ≤ 8.74449"}


def test_a_comparison_rounds_its_bounds_up_in_every_medium():
    found = bounds.compare("coin", steps=1e4)
    last = {row["method"]: row["value"] for row in found.rows if row["steps"] == 10_000}
    assert last["bound"] == pytest.approx(27.645, abs=1e-3)
    certified = Context(4, ROUND_CEILING).create_decimal(repr(last["certified"])).normalize()
    assert re.search(rf"tdc +27\.7 +{certified} ", repr(found))
    assert f"$27.7$ & ${certified}$" in found.latex()


def test_a_theorems_guarantee_is_rounded_up():
    """It is 4.03916."""
    assert "guarantees E‖θ_t − θ*‖² ≤ 4.04 after" in shown("bound coin --alpha 2e-4 --beta 2e-3 --steps 4e4")


@pytest.mark.usefixtures("_without_certificate")
def test_a_recursion_that_is_held_at_the_trivial_bound_says_so():
    """With R_θ = 2‖θ*‖ that bound is 9‖θ*‖²."""
    found = bounds.compare("random-walk", blocks=3, steps=1e4)
    [row] = [row for row in found.rows if (row["method"], row["steps"]) == ("bound", 10_000)]
    assert row["value"] == pytest.approx(9 * np.sum(bounds.Study("random-walk").theta_star ** 2))
    for text in (row["note"], repr(found), found.latex()):
        assert "only the trivial bound" in " ".join(text.split())


@pytest.mark.parametrize(
    "line",
    ["compare coin --steps 1e31", "check coin --steps 1e31", "exact coin --alpha-decay 0.5 --steps 1e15"],
)
def test_advice_names_no_command_that_would_refuse(line):
    text = refusal(line) if line.startswith("exact") else shown(line)
    assert not re.search("`(exact|certify|simulate)`", text)
    assert line.startswith("exact") or "1e+30 steps" in text or "1e30 steps" in text


def test_a_plan_says_that_given_radii_are_not_its_own():
    """Projection on 1.12 would bring the error below the goal, which the plain limit of 0.05817 is not."""
    assert "the practical plan has no balls" in shown(
        "plan coin --algorithm td --alpha 0.1 --error 0.055 --r-theta 1.12"
    )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(TABLE)
    np.savez("arrays.npz", gamma=0.1, transitions=[[0.5, 0.5], [0.5, 0.5]], rewards=[2, 0])
    Path("below").mkdir()
    for suffix in ("html", "png", "npz"):
        Path(f"link.{suffix}").symlink_to("arrays.npz")
    os.link("table.csv", "twin.csv")
    before = {name: Path(name).read_bytes() for name in ("table.csv", "arrays.npz")}
    yield tmp_path
    assert {name: (tmp_path / name).read_bytes() for name in before} == before


@pytest.mark.parametrize(
    "line",
    [
        "compare table.csv --gamma 0.5 --csv table.csv",
        "compare coin table.csv --gamma 0.5 --csv below/../table.csv",
        "compare table.csv --gamma 0.5 --csv twin.csv",
        "certify arrays.npz --save {folder}/arrays.npz",
        "certify link.npz --save arrays.npz",
        "certify arrays.npz --save link.npz",
        "check arrays.npz --html link.html",
        "exact arrays.npz --plot link.png",
        "sensitivity C5 --problem arrays.npz --plot link.png",
    ],
)
def test_a_command_never_writes_over_its_problem(folder, line):
    assert "the problem's own file" in refusal(line.format(folder=folder))


@pytest.mark.usefixtures("_without_remedy")
def test_a_result_never_writes_over_its_problem(folder):
    compared = bounds.compare("table.csv", gamma=0.5, steps=10)
    checked = bounds.check(Path("arrays.npz"), steps=10)
    evaluated = bounds.evaluate("K_f1", problem="arrays.npz")
    loaded = bounds.exact(load("arrays.npz"), gamma=0.5, steps=10)
    os.chdir("below")
    for write, name in (
        (compared.to_csv, "table.csv"),
        (checked.html, "link.html"),
        (checked.plot, "link.png"),
        (checked.certificate.save, "arrays.npz"),
        (evaluated.plot, "link.png"),
        (loaded.plot, "link.png"),
    ):
        with pytest.raises(InputError, match="the problem's own file"):
            write(f"../{name}")


@pytest.mark.usefixtures("_without_certificate", "folder")
def test_any_other_file_may_be_replaced():
    Path("old.csv").write_text("old")
    run("compare table.csv --gamma 0.5 --steps 10 --csv old.csv")
    assert Path("old.csv").read_text().startswith("problem,algorithm")


@pytest.mark.parametrize(("options", "most"), [("", 16), ("theta-2theta", 16), (DECAY, 18), (CONTROL, 18)])
def test_the_first_screen_of_a_check_is_short(options, most):
    lines = run(f"check {options}").stdout.splitlines()
    assert len(lines) <= most
    assert max(map(len, lines)) <= 80
    assert not re.search("language model|becomes informative|sharp", " ".join(lines))


@one_in(
    2,
    command=["check", "check --details", "bound", "simulate --projection", "constants", "compare"],
    options=["coin", f"coin {DECAY}", CONTROL],
)
def test_no_sentence_comes_twice(command, options):
    prose = [
        block for block in run(f"{command} {options} --steps 100").stdout.split("\n\n") if "───" not in block
    ]
    sentences = re.split(r"(?<=\.) (?=[A-Z])", " ".join(" ".join(prose).split()))
    assert [each for each, count in Counter(sentences).items() if count > 1] == []
    assert " ".join(sentences).count("There is no certificate") <= 1
