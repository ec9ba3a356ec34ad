"""The errata as objects, as a command and as a page."""

import json
import re
import subprocess
import sys
from functools import cache

import pytest
from click.testing import CliRunner

from algorithms.base.errors import InputError
from bounds import errata, explain
from bounds.cli import main
from bounds.core.editions import Edition
from bounds.core.erratum import Status
from bounds.core.theorem import Theorem
from bounds.media import markdown, terminal
from bounds.methods.registry import papers
from bounds.questions.errata import page

PAPERS = {paper.sheet.paper: paper for paper in papers() if paper.has_editions}
EVERY = [(name, erratum) for name, paper in PAPERS.items() for erratum in paper.errata]
KEYS = [erratum.key for _, erratum in EVERY]


explained = cache(explain)


def run(*arguments):
    return CliRunner().invoke(main, ["errata", *arguments])


@pytest.fixture(scope="module")
def everything():
    return errata()


def test_keys_are_words_and_unique_across_papers():
    assert len(set(KEYS)) == len(KEYS)
    assert all(re.fullmatch(r"[a-z]{3,}(-[a-z][a-z0-9]*)*", key) for key in KEYS)


@pytest.mark.parametrize("name", PAPERS)
def test_whatever_the_corrected_edition_changes_is_covered(name):
    paper = PAPERS[name]
    changed = {
        each for each in paper.sheet if each.formula(Edition.PRINTED) != each.formula(Edition.CORRECTED)
    }
    changed |= {
        theorem
        for theorem in paper.theorems
        if any(
            (Edition.PRINTED in each.editions) != (Edition.CORRECTED in each.editions)
            for each in theorem.claims
        )
    }
    assert len(changed) > 10
    assert changed - {each for erratum in paper.errata for each in erratum.affects} == set()


@pytest.mark.parametrize(("name", "erratum"), EVERY, ids=KEYS)
def test_explain_links_to_it(name, erratum):
    assert erratum.affects
    for subject in erratum.affects:
        word = f"theorem {subject.name}" if isinstance(subject, Theorem) else subject.name
        [entry] = explained(word, algorithm=name).entries
        assert entry.subject is subject
        assert erratum.key in entry.errata


def test_explain_prints_the_command_and_no_erratum_loads_numba():
    script = (
        "import sys, bounds; print(bounds.explain('K_f1'));bounds.errata(); assert 'numba' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "tdbounds errata missing-radius" in done.stdout


def test_formulas_are_those_that_explain_shows():
    [report] = errata("missing-radius").errata
    printed, corrected, _ = explain("K_f1").entries[0].formulas
    assert report.formulas == [printed, corrected]
    assert [each.label for each in errata("softmax-constants").errata[0].formulas].count("sharp") == 2


@pytest.mark.parametrize(
    ("status", "keys"),
    [
        ("remark", "projected-theta unstated-constants stepsize-order hidden-constants"),
        ("unstated", "ideal-w-outside stationary-start dropped-first-noise early-mixing missing-mixing-term"),
    ],
)
def test_what_is_no_error_is_not_called_one(status, keys):
    assert {erratum.key for _, erratum in EVERY if erratum.status == status} == set(keys.split())
    for key in keys.split():
        assert not re.search(r"Unsafe\.|Counterexample\.|Right\.|Printed claim", run(key).stdout)


@pytest.mark.parametrize("key", ["drift-constant", "variance-factor"])
def test_an_inferred_inequality_is_not_put_in_the_papers_mouth(key):
    [report] = errata(key).errata
    assert report.status == "unproved"
    assert "the paper does not print it" in report.shows


def test_the_overview_has_each_status_once_for_each_paper(everything):
    assert all(repr(everything).count(f"{status.capitalize()}. ") == len(PAPERS) for status in Status)


def test_one_paper():
    result = errata(algorithm="greedy-gq")
    assert [each.key for each in result.errata] == [each.key for each in PAPERS["greedy-gq"].errata]


def test_one_in_full():
    result = run("Missing_Radius")
    assert result.exit_code == 0
    for part in ("Lemma 12", "Unsafe.", "Printed.", "Right.", "K_f1 = ", "≤ 2.25", "≤ 225", "Theorem 2"):
        assert part in result.stdout
    assert "inverted-burn-in" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing-raduis"], "Did you mean missing-radius?"),
        ([""], "No erratum is called ''"),
        (["smoothness", "--algorithm", "tdc"], "is about greedy-gq, not tdc"),
        (["--algorithm", "q"], "must be one of tdc, td"),
    ],
)
def test_bad_input(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_key_that_is_not_text_is_bad_input():
    with pytest.raises(InputError, match="No erratum is called 3"):
        errata(3)


def test_json_has_it_all():
    result = run("--json")
    found = json.loads(result.stdout, parse_constant=pytest.fail)
    assert result.exit_code == 0
    assert [each["key"] for each in found["errata"]] == KEYS
    first = found["errata"][0]
    assert (first["algorithm"], first["where"], first["status"]) == ("tdc", "Lemma 12", "unsafe")
    assert r"R_\theta" in first["formulas"][1]["latex"]
    assert first["counterexamples"][0]["comparisons"][0] == {
        "quantity": "‖f₁(θ_0)‖",
        "true": pytest.approx(25),
        "printed": 2.25,
        "corrected": 225,
        "relation": "≤",
        "printed_holds": False,
        "corrected_holds": True,
    }
    assert "A language model wrote the proof" in " ".join(found["caveats"])


@pytest.mark.parametrize("width", [80, 100])
def test_nothing_is_cut_off(everything, width, monkeypatch):
    monkeypatch.setattr(terminal, "WIDTH", width)
    overview = repr(everything)
    assert all(key in overview for key in KEYS)
    for shown in (overview, terminal.as_text(page(everything))):
        assert max(map(len, shown.splitlines())) <= width
        assert not re.search(r"\S…", shown)  # how a table's cell is cut short


def test_every_form_says_how_far_to_trust_it(everything):
    one = errata("halved-drift")
    for shown in (repr(everything), repr(one), one._repr_markdown_(), markdown.page(page(everything))):
        words = " ".join(shown.split())
        for phrase in (
            "rates stand",
            "A language model wrote the proof",
            "neither machine-checked nor peer reviewed",
            "Only the supplements",
        ):
            assert phrase in words
