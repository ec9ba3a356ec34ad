"""Nothing of this project's is credited to the papers' authors, and nothing of theirs is taken from them."""

import json
import re
from pathlib import Path

import pytest

import bounds
from bounds.core.constant import Absent
from bounds.core.editions import MODEL_WRITTEN, Edition
from bounds.methods.registry import papers
from bounds.show.reference import pages
from tests.command import answer, run

PAPERS = {paper.sheet.paper: paper for paper in papers() if paper.has_editions}
ROOT = Path(__file__).parents[2]
OURS = "this project's"

# Read off the supplements: every symbol that they name, or whose expression they write out.
IN_THE_PAPER = {
    "tdc": """gamma r_max rho_max lambda_cm lambda_w lambda_theta m rho R_theta R_w alpha beta sigma nu t i
        norm_theta_star norm_theta0 norm_w0 norm_e0 norm_z0 norm_A norm_CA norm_Cb w_bar theta_bar R_e R_z N_B
        K_f1 K_g1 K_f2 K_g2 K V_theta V_z Z_theta Z_z L_f1theta L_f2theta L_f2z L_g2z q K_r1 K_d K_r2 K_r3
        Lambda tau_alpha tau_beta kappa i_d1 i_d2 i_d3 i_d4 i_alpha D1 D2 D3 D4 D4_prime H_alpha J_alpha
        E_alpha F_alpha H_beta J_beta E_beta F_beta h order eta C1 C2 C3 C4 C5 C6 C7 T floor_70 xi
        lambda_G_printed lambda_x R_x C_G C_g K_h L_h goal n n_blocks alpha_n T_n samples""",
    "greedy-gq": """gamma r_max n_A sigma lambda m rho R_theta alpha beta T t J0 norm_theta0 norm_w0 norm_z0
        k1 k2 k3 Phi H Delta L W L_omega g K Z c_f1 c_g1 c_f2 c_g2 G U k_zeta c_zeta k_f2 k_f2_prime B_g k_g
        a_f2 b_f2 a_g2 b_g2 b_g2_prime tau_alpha tau_beta F_early F_late a b order a_best b_best rate_best""",
}


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", PAPERS)
def test_whatever_the_paper_does_not_have_is_ours(name):
    sources = {each.name: each.definition.source for each in PAPERS[name].sheet}
    assert {each for each, source in sources.items() if OURS not in source} == set(IN_THE_PAPER[name].split())
    for source in sources.values():
        assert OURS not in source or re.match(
            rf"{OURS}, built on (\(|Lemma|Theorem|Step|Appendix|the )", source
        )


@pytest.mark.parametrize("name", PAPERS)
def test_a_formula_is_the_authors_only_as_they_print_it(name):
    paper = PAPERS[name]
    for constant in paper.sheet:
        for edition, formula in constant.definition.formulas.items():
            if not isinstance(formula, Absent):
                theirs = constant.name in IN_THE_PAPER[name].split() and formula == constant.formula(
                    "printed"
                )
                assert str(constant.definition.credit(edition, "Them")).startswith("Them" if theirs else OURS)


@pytest.mark.parametrize(
    ("name", "credits"),
    [
        ("K_f1", ["{}", OURS + " repair of {}", OURS + " repair and tightening of {}"]),
        ("K_g1", ["{}", OURS + " tightening of {}"]),
        ("D2", ["{}", OURS + " tightening of {}"]),
        ("C_G", [None, OURS + ", built on {}", None]),
        ("floor_refined", [None, OURS + ", built on {}"]),
    ],
)
def test_each_formula_has_its_own_credit(name, credits):
    [entry] = answer(f"explain {name} --algorithm tdc")["entries"]
    cited = f"Xu, Zou and Liang (2019), {PAPERS['tdc'].sheet[name].definition.place}"
    assert [each["credit"] for each in entry["formulas"]] == [each and each.format(cited) for each in credits]
    for form in ("", "--latex"):
        shown = words(run(f"explain {name} --algorithm tdc {form}").stdout)
        assert all(each.format(cited) in shown for each in filter(None, credits))


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [("theorem1", "tdc"), ("recursion", "tdc"), ("floor_refined", "tdc"), ("theorem1", "greedy-gq")],
)
def test_our_results_are_ours_in_every_form(name, algorithm):
    line = f"explain {name} --algorithm {algorithm}"
    found = answer(line)
    [entry] = found["entries"]
    assert (entry["origin"], entry["source"].startswith(OURS)) == ("ours", True)
    assert all(each["credit"].startswith(OURS) for each in entry["formulas"] if each["latex"])
    for shown in (json.dumps(found), words(run(line).stdout), run(f"{line} --latex").stdout):
        assert entry["credit"] in shown
        assert shown.count(MODEL_WRITTEN) == 1


def test_what_is_wholly_the_papers_needs_no_word_on_our_proofs():
    assert bounds.explain("K_r3").proof is None


@pytest.mark.parametrize(
    ("name", "theorem", "starts"),
    [
        ("tdc", "2", ["that of Them", f"{OURS} repair of Them", f"{OURS} repair and tightening of Them"]),
        ("tdc", "1-displays", ["that of Them", f"{OURS} repair of Them", None]),
        ("tdc", "3", [None, f"{OURS} repair of Them", None]),
        ("tdc", "1", [None, f"{OURS} own result", f"{OURS} own result"]),
        ("tdc", "recursion", [None, f"{OURS} own result", f"{OURS} own result"]),
        ("greedy-gq", "1", [f"{OURS} assembly", f"{OURS} own result", f"{OURS} own result"]),
    ],
)
def test_a_theorem_says_whose_each_edition_is(name, theorem, starts):
    [found] = [each for each in PAPERS[name].theorems if each.name == theorem]
    for edition, start in zip(Edition, starts, strict=True):
        expected = f"The {edition} bound is {start}" if start else f"This bound has no {edition} edition."
        assert found.credit(edition.value, "Them").startswith(expected)


def test_greedy_gq_says_what_it_bounds():
    [entry] = bounds.explain("theorem1", "greedy-gq").entries
    assert "count as zero" in entry.meaning
    assert "X/(1 − q)" in entry.meaning


def test_the_generated_pages_and_the_latex_table_say_once_who_wrote_the_proofs():
    repaired = map(pages().__getitem__, ("errata.md", "reference-tdc.md", "reference-greedy-gq.md"))
    for page in (*repaired, bounds.constants("coin").latex()):
        assert words(page).count(MODEL_WRITTEN) == 1


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/[13-8]-*.ipynb")), ids=lambda path: path.stem)
def test_each_notebook_with_a_bound_says_once_who_wrote_its_proof(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    assert words(" ".join("".join(cell["source"]) for cell in cells)).count(MODEL_WRITTEN) == 1
