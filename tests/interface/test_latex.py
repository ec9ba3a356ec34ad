"""Every kind of LaTeX compiles with the packages that it names, and nothing runs off an article's page."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import sympy

import bounds
from algorithms import from_arrays
from bounds.calculator.names import constants_of
from bounds.media import latex
from bounds.methods.registry import papers
from tests.command import run

NAMES = [
    r"[my_mdp] & 50% #1 {a} $x$ \input ~^<|> θ é 漢" + "\nsecond line",
    "*a_very_long_name_of_a_file_that_has_no_space_in_it_at_all_MMMMMMMMMMMMMMMMMMMM",
]
DECAYING = {"alpha": 0.3, "alpha_decay": 0.7, "beta": 0.4, "beta_decay": 0.45, "steps": 1e6}
GREEDY = {"problem": "two-state-control", "algorithm": "greedy-gq"}
BHANDARI = {"paper": "bhandari-russo-singal", "algorithm": "td", "start": "stationary"}
SRIKANT = {"paper": "srikant-ying", "alpha": 1e-9, "beta": 1e-9, "steps": 1e12}

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def coin(name=NAMES[0]):
    return from_arrays([[0.5, 0.5]] * 2, [2, 0], gamma=0.1, features=[[1], [1]], name=name)


def tables():
    yield bounds.constants(coin())
    yield bounds.constants(coin(), **BHANDARI)
    yield bounds.constants(coin(), **SRIKANT)
    yield bounds.constants("baird", alpha_decay=1, beta_decay=0.999)
    yield bounds.constants("baird", alpha_decay=1, beta_decay=0.999, edition="printed")
    yield bounds.constants(**GREEDY, edition="sharp")
    few = {"steps": 20, "runs": 2, "jobs": 1}
    yield bounds.compare([coin(name) for name in NAMES], algorithm=["td", "tdc"], **few)
    yield bounds.compare(coin(), alpha=[1e-3, 0.0123], beta=[0.1, 0.2], edition=list(bounds.Edition), **few)
    yield bounds.compare(["baird", "two-state"], algorithm=["tdc", "tdc-weighted"], alpha=[1e-5, 0.3], **few)
    yield bounds.sensitivity("theorem2", problem=coin())
    yield bounds.sensitivity("Y", **GREEDY)
    yield bounds.sensitivity("3b", problem=coin(), **BHANDARI)
    yield bounds.sensitivity("7", problem=coin(), **SRIKANT)


def formulas():
    for paper in papers():
        for subject in (*paper.theorems, *(each.name for each in paper.sheet.passages)):
            yield bounds.explain(subject, paper=paper)
            yield bounds.explain(subject, paper=paper, tree=True)
        for constant in constants_of(paper):
            if constant.formula() is not None:
                yield bounds.explain(constant, paper=paper)
    yield bounds.explain("theorem2", problem=coin(), set={"K_f1": 3})
    yield bounds.explain("lambda_theta")
    yield bounds.evaluate("theorem2", {"K_f1": 3}, problem=coin(), quantity="msve")
    yield bounds.evaluate("theorem2", problem=coin(), alpha=5)
    yield bounds.evaluate("theorem2", {"alpha": np.geomspace(1e-4, 1e-2, 3)}, problem=coin())
    yield bounds.evaluate("theorem2", {"R_w": 3 + sympy.Symbol("x", positive=True)}, problem=coin())
    yield bounds.evaluate("1-displays", problem=coin(), **DECAYING)
    yield bounds.evaluate("D4", problem="baird", edition="printed", alpha_decay=0.9, beta_decay=0.5)
    yield bounds.evaluate("theorem1", **GREEDY)
    yield bounds.evaluate("3b", problem=coin(), **BHANDARI)
    yield bounds.evaluate("7", problem=coin(), **SRIKANT)


@needs_tex
@pytest.mark.parametrize(
    ("results", "first_line", "packages"),
    [(tables, latex.NO_PACKAGE, ""), (formulas, latex.AMS_PACKAGES, r"\usepackage{amsmath,amssymb}")],
    ids=["tables", "formulas"],
)
def test_it_compiles_and_fits_the_page(tmp_path, results, first_line, packages):
    parts = [each.latex() for each in results()]
    assert {each.partition("\n")[0] for each in parts} == {first_line}
    source = [r"\documentclass{article}", packages, r"\begin{document}", *parts, r"\end{document}"]
    (tmp_path / "paper.tex").write_text("\n".join(source), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    log = (tmp_path / "paper.log").read_text(encoding="latin-1")
    assert done.returncode == 0, log[-1500:]
    assert re.findall(r"(?:Overfull|.*Float too large|Missing character).*", log) == []


def test_a_tree_has_each_constants_formula():
    written = run("explain C5 --tree --latex --set R_w=3").stdout
    for node in bounds.explain("C5", tree=True).entries[0].tree:
        assert (rf"\displaystyle {node.latex} = " in written) == (node.kind == "constant")
    assert r"K_{g_2} = 2 R_w = 6$" in written
    assert "K = K_{f_1} + K_{g_1}$" in written


def test_a_long_table_goes_on_and_loses_no_row():
    rows = [[f"row{number}", "1"] for number in range(100)]
    written = latex.table(["", "Value"], "lr", rows, "Many.")
    assert re.findall(r"row\d+", written) == [name for name, _ in rows]
    assert written.count(r"\begin{table}") == written.count("Continued.") + 1 > 2
