"""Every lemma by its number, the derivations, and the notation."""

import numpy as np
import pytest
from latex2mathml.converter import convert

import bounds
from bounds.core.notation import as_text
from bounds.core.sheet import cited_in
from bounds.tdc.theorem2 import error
from tests.command import answer, refusal, run

LEMMAS = [("tdc", number) for number in range(1, 22)] + [("greedy-gq", number) for number in range(2, 12)]
ORDERS = {("tdc", number) for number in (11, 17, 18, 20, 21)}
DECAYING = {"alpha": 0.1, "alpha_decay": 0.6, "beta": 0.4, "beta_decay": 0.4, "steps": 10**6}


@pytest.mark.parametrize(("algorithm", "number"), LEMMAS)
def test_every_lemma_has_its_statement_constants_and_errata(algorithm, number):
    result = bounds.explain(f"Lemma {number}", algorithm, tree=True)
    [entry] = result.entries
    stated = [each for each in entry.formulas if each.latex]
    assert stated
    for each in stated:
        assert ("= O(" in each.text) == ((algorithm, number) in ORDERS)
        assert "\\" not in each.text + convert(each.latex)
    citing = {each.key for each in entry.record.errata if entry.name in cited_in(each.where)}
    assert citing <= set(entry.errata)
    assert all(name in repr(result) for name in entry.defines)
    assert stated[0].flowing in result.latex()


@pytest.mark.parametrize(
    ("name", "algorithm", "defines", "erratum"),
    [
        ("lemma1", "tdc", ["D_p", "i_p"], "turning-points"),
        ("'Lemma 11'", "tdc", ["D", "i_d", "N_11", "epsilon"], "rate-losses"),
        ("'Lemma 18'", "tdc", ["N_18", "epsilon_prime"], "number-of-rounds"),
        ("'Lemma 19'", "tdc", [], "harmonic-sum"),
        ("'(70)'", "tdc", ["C1", "floor_70"], "inverted-burn-in"),
        ("'eq. 59'", "tdc", ["kappa", "C5"], "mixing-offset"),
        ("'(57)'", "greedy-gq", [], None),
        ("'(70)'", "greedy-gq", ["tau_alpha", "c_zeta", "k_zeta"], "noise-constants"),
        ("'(81)'", "greedy-gq", ["tau_beta", "b_f2"], "stepsize-order"),
        ("'(96)'", "greedy-gq", [], "crude-drift"),
        ("'(106)'", "greedy-gq", [], None),
    ],
)
def test_what_a_number_finds(name, algorithm, defines, erratum):
    [entry] = answer(f"explain {name} --algorithm {algorithm}")["entries"]
    assert list(entry["defines"]) == defines
    assert erratum in (None, *entry["errata"])
    assert entry["formulas"] or "59" in name


@pytest.mark.parametrize("name", ["C7", "K_h", "samples"])
def test_no_formula_is_headed_sharp_where_there_is_no_sharp_edition(name):
    *formulas, last = bounds.explain(name).entries[0].formulas
    assert (last.label, last.text, last.latex) == ("sharp", "Theorem 3 has no sharp edition.", None)
    assert not any("sharp" in each.label or "every" in each.label for each in formulas)


def test_a_number_that_no_paper_has_is_refused():
    assert "Lemma 1 to Lemma 21" in refusal("explain 'Lemma 22'")


@pytest.mark.parametrize("edition", ["printed", "corrected"])
@pytest.mark.parametrize(("p", "q", "t"), [(-0.5, 0.5, 0), (-0.05, 0.3, 50), (-3, 0.9, 2000)])
def test_lemma_1_bounds_its_sum(edition, p, q, t):
    sizes = (1.0 + np.arange(t + 1)) ** -q
    total = np.sum(np.exp(p * (sizes.sum() - sizes.cumsum())) * sizes**2)
    assert total <= bounds.evaluate("Lemma 1", {"p": p, "q": q, "t": t}, edition=edition).value


def test_the_constants_of_lemmas_11_and_18():
    inputs = {"sigma": 0.8, "nu": 0.5, "lambda_cm": 0.1, "beta": 0.5}
    assert bounds.evaluate("i_d", inputs).value == pytest.approx((3 * 0.3 / 0.1) ** 2)
    steps = 1.0 + np.arange(82)
    assert bounds.evaluate("D", inputs).value == pytest.approx(
        max(np.exp(0.05 * np.cumsum(steps**-0.5)) / steps**0.45)
    )
    assert bounds.evaluate("N_11", inputs).value == 2  # 2 − 2^(−N) ≥ 0.5/0.3
    assert bounds.evaluate("N_18", {"epsilon_prime": 0.1}).value == 4


@pytest.mark.usefixtures("_without_remedy")
def test_lemmas_5_9_and_10_add_up_to_their_part_of_display_18():
    options = {"problem": "two-state", "algorithm": "tdc", **DECAYING}
    terms = bounds.bound(**options | {"steps": 10**6 + 1}, theorem="1-displays", quantity="tracking").terms
    five, nine, ten = (bounds.evaluate(f"Lemma {number}", **options).value for number in (5, 9, 10))
    assert 2 * ten == pytest.approx(terms["drift"])
    # Lemma 5 states 8·R_w·K_f2 for what mixing leaves, where (18) has half of that.
    table = bounds.constants(**options)
    excess = 8 * table["R_w"] * table["K_f2"] * np.exp(1.25 * 0.4) / 1.25 * 0.4 / (1 + 10**6) ** 0.4
    assert 2 * (five + nine) - excess == pytest.approx(terms["early bias"] + terms["mixing"] + terms["bias"])


def test_lemma_19_and_display_96_are_as_the_papers_print_them():
    inputs = {
        "theta_bar": 0.5,
        "alpha": 2,
        "sigma": 1,
        "t": 9,
        "tau_alpha": 3,
        "Z_theta": 5,
        "K": 7,
        "L_f1theta": 1,
    }
    expected = 2 * 7 * 9 / 0.5 + 2 * 5 / 0.5 + 7 * 3 * np.log(10)
    assert bounds.evaluate("Lemma 19", inputs, edition="printed").value == pytest.approx(expected)
    inputs = {"Z": 2, "L_omega": 3, "G": 5, "lambda": 0.5, "alpha": 0.1, "beta": 0.2, "T": 9}
    assert bounds.evaluate("(96)", inputs).value == pytest.approx(3 * np.exp(-0.2 * np.arange(10)).sum())


@pytest.mark.usefixtures("_without_remedy")
def test_greedy_gq_has_the_recursion_on_its_ladder():
    options = {"problem": "two-state-control", "algorithm": "greedy-gq", "steps": 300, "alpha": 1e-4}
    ladder = {each.name: each.value for each in bounds.check(**options, runs=4).ladder}
    assert ladder["simulated"] < ladder["recursion"] <= ladder["sharp"]
    # Its tracking bound is the mean of the bounds at each step, wherever that is the smaller.
    sharp = options | {"edition": "sharp", "beta": 0.05}
    at_each = bounds.bound(**sharp, quantity="pointwise-tracking")
    found = bounds.bound(**sharp, quantity="tracking", theorem="recursion").bound
    inputs = bounds.evaluate("y_T", **sharp).inputs | {"T": np.arange(301)}
    states = bounds.evaluate("y_T", inputs, edition="sharp").value
    assert found == pytest.approx(states.mean())
    assert states[-1] == pytest.approx(at_each.bound)
    assert found < bounds.bound(**sharp, quantity="tracking").bound


def test_a_tree_goes_down_to_the_inputs_with_the_values_that_are_known():
    nodes = {each["name"]: each for each in answer("explain C5 --tree --set R_w=3")["entries"][0]["tree"]}
    assert (nodes["K_g2"]["value"], nodes["K_f2"]["value"], nodes["K_f2"]["source"]) == (6, None, "Lemma 2")
    assert {part for node in nodes.values() for part in node["parts"]} == set(nodes) - {"C5"}
    shown = run("explain theorem2 --tree --problem two-state").stdout
    assert "K_f1 = 559.5" in shown
    assert max(len(line) for line in shown.splitlines() if "│" in line) < 80


def test_no_two_boxes_of_the_graph_overlap():
    axes = bounds.explain("theorem2").plot().axes[0]
    boxes = [each.get_bbox() for each in axes.patches if hasattr(each, "get_boxstyle")]
    assert len(boxes) > 25
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert {"Lemma 2", "Theorem 2"} <= {each.get_text() for each in axes.texts}


def test_formulas_read_as_the_paper_writes_them():
    assert as_text(error["start"]) == "(1 − |λ_θ|·α)^t·(‖θ_0 − θ*‖² + C_1)"
    assert bounds.explain("K_f1").entries[0].formulas[1].text == (
        "K_f1 = ((1 + γ)·ρ_max·R_θ + ρ_max·r_max)·(1 + γ·ρ_max/λ_cm)"
    )


def test_latex_has_the_order_of_the_paper():
    """Lemma 13 prints K_g1 = 2γρ_max·R_w, where sympy would put R_w first."""
    from bounds.tdc.symbols import R_w, alpha, gamma, rho_max

    assert bounds.latex(2 * gamma * rho_max * R_w) == r"2 \gamma \rho_{\max} R_w"
    assert bounds.latex((gamma + 1) / (-2 * alpha)) == r"- \frac{1 + \gamma}{2 \alpha}"
    assert bounds.latex(1 - alpha * (gamma + 1)) == r"1 - \left(1 + \gamma\right) \alpha"
