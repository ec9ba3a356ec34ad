"""What every registered constant and theorem owes its users, whatever its paper."""

import graphlib
import subprocess
import sys
from contextlib import suppress
from functools import cache

import pytest
import sympy
from latex2mathml.converter import convert

import algorithms
import bounds
from algorithms.base.numbers import mp
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Absent
from bounds.core.editions import Edition
from bounds.methods.registry import papers
from tests.frame.plugin import STRIDE

PAPERS = {paper.name: paper for paper in (*papers(), STRIDE)}
CONSTANTS = [
    pytest.param(name, each, id=f"{name} {each}") for name, paper in PAPERS.items() for each in paper.sheet
]
CLAIMS = [
    pytest.param(
        name, theorem, claim, id=f"{name} {theorem.name} {claim.quantity} {claim.source} {claim.editions[0]}"
    )
    for name, paper in PAPERS.items()
    for theorem in paper.theorems
    for claim in theorem.claims
]

# Between them these meet every theorem's hypotheses, on a problem that any algorithm can take.
SCHEDULES = [
    {"alpha": 1e-3, "beta": 1e-3, "steps": 300},
    {"alpha": 1e-30, "beta": 1e-29, "steps": 1e40},
    {"alpha": 0.01, "beta": 0.01, "steps": 1e4},
    {"alpha": 20 / 9, "alpha_decay": 1, "beta": 0.3, "beta_decay": 0.4, "steps": 300},
    {"alpha": 0.1125, "alpha_decay": 1, "offset": 32 / 0.81, "beta": 0.3, "beta_decay": 0.4, "steps": 300},
    *(
        {"alpha": alpha, "alpha_decay": decay, "beta": 0.3, "beta_decay": 0.4, "steps": steps}
        for alpha, decay, longest in ((0.1, 0.6, 1e40), (5, 1, 1e8))  # sympy adds a term for each doubling
        for steps in (2, 300, longest)
    ),
]


@cache
def studies_for(name):
    paper = PAPERS[name]
    algorithm = next(each for each in (algorithms.TDC, *paper.algorithms) if paper.covers(each))
    options = {"algorithm": algorithm, "paper": paper, "features": "tabular", "start": "stationary"}
    schedules = [
        {key: each[key] for key in each if "w" in algorithm.blocks or "beta" not in key} for each in SCHEDULES
    ]
    return [bounds.Study("coin", **options, **each) for each in schedules]


@cache
def values_for(name, edition):
    if not PAPERS[name].theorems:
        return [PAPERS[name].analysis(bounds.Study("coin").run(), None, 0.1).values(edition)]
    return [study.values(edition) for study in studies_for(name)]


@cache
def values_within_a_step(name):
    indices = {each: 1 for each in PAPERS[name].sheet if each.definition.local}
    return [values.given(indices) for edition in Edition for values in values_for(name, edition)]


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_names_are_unique_and_formulas_have_no_cycle(paper):
    constants = list(paper.sheet)
    assert len({each.name for each in constants}) == len(constants)
    for edition in Edition:
        graphlib.TopologicalSorter({each: each.inputs(edition) for each in constants}).prepare()


@pytest.mark.parametrize(("name", "constant"), CONSTANTS)
def test_constant(name, constant):
    sheet, about = list(PAPERS[name].sheet), constant.definition
    assert about.source
    assert about.meaning.endswith(".")
    assert all(each in sheet for edition in Edition for each in constant.inputs(edition))

    [entry] = bounds.explain(constant, paper=PAPERS[name]).entries
    for written in (about.latex, *(formula.latex for formula in entry.formulas if formula.latex)):
        assert "\\" not in convert(written), "a command that MathML lacks would show as raw LaTeX"

    found = []
    for values in values_within_a_step(name):
        with suppress(NotApplicableError):
            found.append(values[constant])
    assert found
    assert all(mp.isfinite(value) for value in found)
    assert not all(isinstance(constant.formula(edition), Absent) for edition in Edition)


@pytest.mark.parametrize(("name", "theorem", "claim"), CLAIMS)
def test_claim(name, theorem, claim):
    paper = PAPERS[name]
    assert all((theorem.source, theorem.meaning, claim.source))
    assert claim.quantity in paper.quantities
    assert claim.expression.free_symbols <= {each for each in paper.sheet if not each.definition.local}

    for edition in claim.editions:
        cases = [
            values
            for values in values_for(name, edition)
            if theorem.claim(claim.quantity, values) is claim
            and all(
                claim.read_at(values).check(each).holds for each in theorem.assumptions_of(claim, edition)
            )
        ]
        assert cases
        values, expanded = cases[0 if claim.is_iterated else -1], claim.expanded(edition)
        value = claim.read_at(values)[claim.expression]
        assert theorem.value(claim.quantity, values) == (value if claim.remainder is None else None)

        # sympy's own arithmetic is the second route, with the float64 inputs that a user would give it.
        numbers = {each: _as_sympy(each, values, claim) for each in expanded.free_symbols}
        assert float(expanded.xreplace(numbers).evalf() / value) == pytest.approx(1, rel=1e-9)
        assert sympy.latex(expanded)
        assert not expanded.diff(paper.sheet.roles["alpha"]).has(sympy.Derivative)


def _as_sympy(symbol, values, claim):
    try:
        value = (claim.read_at(values) if symbol.formula() else values)[symbol]
    except NotApplicableError:
        return symbol  # in a branch that is not taken
    return sympy.Integer(int(value)) if symbol.is_integer else sympy.Float(float(value))


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_each_edition_has_every_bound_or_says_why_not(paper):
    for theorem in paper.theorems:
        for edition in Edition if paper.has_editions else [Edition.CORRECTED]:
            for quantity in {claim.quantity for claim in theorem.claims}:
                assert bool(theorem.claims_on(quantity, edition)) != (edition in theorem.lacks)


def test_papers_do_not_share_symbols():
    first, second = (paper.sheet["K"] for paper in papers()[:2])
    assert first != second
    assert (first + second).subs(first, 0) == second


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "sympy", "rich"}),
        (["constants", "coin"], {"numba", "matplotlib", "gymnasium"}),
        (["simulate", "coin"], {"sympy", "matplotlib"}),
    ],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    script = (
        f"import sys, bounds.cli; bounds.cli.main({arguments}, standalone_mode=False); print(*sys.modules)"
    )
    output = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", script], capture_output=True, encoding="utf-8", check=True
    ).stdout
    assert not unwanted & set(output.splitlines()[-1].split())
