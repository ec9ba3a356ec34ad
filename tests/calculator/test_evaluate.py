"""`evaluate`: against `constants` and `bound` on problems, and against formulas worked out here."""

import math
import pickle
import re

import numpy as np
import pytest
import sympy

import bounds
from algorithms import TD as TD0
from algorithms import InputError, load, save
from bounds.tdc import constants as tdc
from bounds.tdc.symbols import lambda_cm
from tests.command import answer, refusal, run

PROBLEM = {"gamma": 0.9, "r_max": 1, "rho_max": 2, "lambda_cm": 0.05, "R_theta": 10, "R_w": 50}
C5 = PROBLEM | {"m": 1, "rho": 0.95, "alpha": 1e-3, "beta": 1e-2}
THEOREM = C5 | {"lambda_theta": -0.01, "t": 10**6}
DECAYING = {"alpha": 0.1, "alpha_decay": 0.6, "beta": 0.4, "beta_decay": 0.4, "steps": 10**12}
LONG_FEATURES = {"problem": "two-state", "features": [[1.5], [3.0]], "alpha": 1e-3, "beta": 1e-2}
GREEDY = {"problem": "two-state-control", "algorithm": "greedy-gq", "steps": 2000}
TD = {"problem": "coin", "algorithm": "td", "start": "stationary"}


def words(inputs):
    return " ".join(f"--set {name}={value}" for name, value in inputs.items())


def without(inputs, *names):
    return {name: value for name, value in inputs.items() if name not in names}


def c5(lam=0.05, k_f1=None):
    """(59) with the worst ‖A‖ = 3.8, from the lemmas' own expressions."""
    k_f1, k_f2 = k_f1 or 40 * (1 + 1.8 / lam), 40 * (1 + 1 / lam)
    k = k_f1 + 180
    k_r2 = k_f2 + 100 + 3.8 * k / lam
    step = 380 * (1 + 1 / lam) * k + (2 * k_f2 + 400) * k_r2
    kappa = 1 + 1 / math.log(1 / 0.95)
    return (2 * kappa * step + 800 * (k_f2 + 100) + 3 * (k_f2**2 + 100**2 + (3.8 * k / lam) ** 2)) / (2 * lam)


def assert_both_ways(name, options, expected):
    """On the problem, and again from the measured inputs alone."""
    found = bounds.evaluate(name, **options)
    kept = {key: options[key] for key in ("edition", "quantity") if key in options}
    again = bounds.evaluate(name, found.inputs, paper=found.paper, **kept)
    for result in (found, again):
        assert (result.assumed, result.what_if) == ([], [])
        assert result.value == expected or abs(result.value / expected - 1) < 1e-9, name
    return again


@pytest.mark.parametrize(
    "options",
    [
        {"problem": "two-state", "edition": "printed"},
        {"problem": "coin"},
        {"problem": "two-state", **DECAYING},
        {**LONG_FEATURES, "edition": "sharp"},
        GREEDY,
        {**TD, "paper": "bhandari-russo-singal"},
        {"problem": "coin", "algorithm": "gtd2"},
    ],
    ids=str,
)
def test_every_constant_equals_that_of_constants(options):
    table = bounds.constants(**options)
    assert len(table.constants) > 8
    for name, expected in table.constants.items():
        assert_both_ways(name, options | {"paper": table.study.paper.name}, expected)


@pytest.mark.usefixtures("_without_remedy")
@pytest.mark.parametrize(
    ("theorem", "options"),
    [
        ("2", {"problem": "two-state", "edition": "printed"}),
        ("2", {**LONG_FEATURES, "edition": "sharp", "quantity": "tracking"}),
        ("2", LONG_FEATURES),
        ("1", {"problem": "two-state", **DECAYING}),
        ("1", {"problem": "two-state", **DECAYING, "alpha": 300, "alpha_decay": 1}),
        ("1-displays", {"problem": "two-state", **DECAYING}),
        ("3", {"problem": "coin", "beta": 0.01, "error": 0.1}),
        ("recursion", {"problem": "coin", "blocks": 3, "steps": 700}),
        ("1", {**GREEDY, "edition": "printed"}),
        ("1", {**GREEDY, "quantity": "pointwise-tracking"}),
        ("recursion", {**GREEDY, "edition": "sharp"}),
        *((name, {**TD, "paper": "bhandari-russo-singal"}) for name in ("3a", "3b", "3c")),
        ("7", {**TD, "alpha": 1e-6}),
    ],
    ids=str,
)
def test_every_theorem_equals_that_of_bound(theorem, options):
    expected = bounds.bound(**options, theorem=theorem)
    found = assert_both_ways(f"theorem {theorem}", options, expected.bound)
    assert found.terms == pytest.approx(expected.terms, rel=1e-7)
    assert found.guaranteed == expected.guaranteed


def test_the_certificate_on_a_problem_and_from_named_inputs():
    options = {"problem": "coin", "algorithm": "td", "steps": 1000}
    assert_both_ways("certificate", options, bounds.certify(**options).bound)
    inputs = "R_theta=5 norm_theta_star=1 q_start=0.0078125 q_noise=0.0078125 exact=0.5"
    # q = 1/64, on a ball where the error is at most 36.
    assert answer(f"evaluate certificate --set {inputs.replace(' ', ' --set ')}")["value"] == 0.5 + 36 / 64


def test_a_plug_in_is_evaluated_with_its_standard_worst_cases():
    section = (sheet := bounds.Sheet("calculated")).section("All")
    radius, alpha, distance = section.standard("R_theta alpha norm_e0", "(1)")
    step = section.constant("G", "G", "A step.", "Lemma 4", alpha * radius)
    theorem = bounds.Theorem(
        "1", "Theorem 1", "", "(2)", [bounds.Claim("error", "(2)", {"all": distance + step})]
    )
    paper = bounds.Paper(name="mine", authors="us", algorithms=[TD0], sheet=sheet, theorems=[theorem])
    found = bounds.evaluate("1", {"R_theta": 3, "α": 0.5}, paper=paper)
    assert (found.value, found.assumed) == (7.5, ["norm_e0"])
    assert list(bounds.explain("Lemma 4", paper=paper).entries[0].defines) == ["G"]


def test_worst_cases_hypotheses_and_unused_inputs():
    found = answer(f"evaluate theorem2 {words(THEOREM)} --set xi_low=3")
    worst = {name: found["inputs"][name] for name in found["assumed"]}
    assert worst == {"norm_A": 3.8, "norm_e0": 20, "norm_z0": 100}
    holds = {each["statement"]: each["holds"] for each in found["assumptions"]}
    assert (holds["|λ_θ|·α < 1"], holds["θ* inside the θ-ball"]) == (True, None)
    assert (found["unused"], found["guaranteed"]) == (["xi_low"], True)
    assert bounds.evaluate("C5", C5).value == pytest.approx(c5(), rel=1e-12)


@pytest.mark.parametrize("edition", ["corrected", "sharp"])
def test_no_measurement_exceeds_its_worst_case(edition):
    for problem in ("two-state", "random-walk", "garnet"):
        measured = bounds.evaluate("2", problem=problem, edition=edition)
        inputs = bounds.evaluate("2", problem=problem).inputs
        inputs = {name: size for name, size in inputs.items() if name in THEOREM}
        worst = bounds.evaluate("2", inputs, edition=edition)
        for name in set(worst.assumed) & set(measured.inputs):
            assert measured.inputs[name] <= worst.inputs[name] * (1 + 1e-9), name
        assert measured.value <= worst.value


def test_every_missing_input_is_listed_at_once_with_its_meaning():
    message = refusal("evaluate theorem1 --set rho_max=2")
    for name in (*without(THEOREM, "rho_max"), "sigma", "nu"):
        assert f"\n  {name} " in message
    assert "Discount factor." in message
    assert "norm_A" not in message
    assert bounds.evaluate("tau_beta", {"m": 1, "rho": 0.5, "beta": 0.1}).value == 4


def test_names_letters_and_the_mixing_time():
    typed = without(C5, "m", "rho", "lambda_cm", "gamma") | {"t_mix": 20, "λ": "1/20", "γ": 0.9}
    found = bounds.evaluate("c_5", typed)
    assert (found.value, found.defaults) == (pytest.approx(c5(), rel=1e-12), ["m"])
    same = bounds.evaluate("2", without(THEOREM, "lambda_theta", "t") | {"|λ_θ|": 0.01, "steps": 1e6})
    assert (same.value, same.what_if) == (bounds.evaluate("2", THEOREM).value, [])
    greedy = {"gamma": 0.9, "r_max": 1, "R": 3, "n_A": 2, "sigma": 1, "lambda": 0.5}
    assert bounds.evaluate("K", greedy).paper == "wang-zou"
    assert bounds.evaluate("K", PROBLEM).other_papers == ["wang-zou"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("K_g1 --set gamma=1.5", "[0, 1]"),
        ("K_g1 --set rho_max=0.5", "[1, ∞)"),
        ("K_g1 --set gamma=nan", "must be a number"),
        ("K_g1 --set R_w=1e999999999", "must be a number"),
        ("K_g1 --set gamma", "NAME=VALUE"),
        ("K_g1 --set gama=0.5", "Did you mean gamma"),
        ("K_g1 --set gamma=0.5 --set γ=0.6", "twice"),
        ("kappa --set rho=0.5 --set mixing_time=3", "twice"),
        ("kappa --set mixing_time=1", "above 1"),
        ("2 --set t=2.5", "whole number"),
        ("tau", "--paper srikant-ying"),
        ("K_g1 --features tabular", "--problem"),
        ("K_g1 --quantity tracking", "constant"),
        ("7 --edition sharp", "--edition"),
        ("'Lemma 3' --algorithm tdc", "L_f2theta"),
    ],
)
def test_bad_input_is_refused(line, cause):
    assert cause in refusal(f"evaluate {line}")


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("2", {"alpha": 100}),
        ("2", {"norm_e0": 21}),
        ("2", {"norm_theta_star": 10 + 5e-12}),
        ("2", {"norm_theta_star": math.nextafter(10, 11)}),
        ("1", {"sigma": 1 + 5e-13, "nu": 0.5, "alpha": 200}),
    ],
)
def test_a_hypothesis_that_fails_by_any_margin_gives_no_value(name, changes):
    found = bounds.evaluate(name, THEOREM | changes)
    assert (found.value, found.guaranteed) == (None, False)
    assert [each.holds for each in found.assumptions].count(False) >= 1


@pytest.mark.usefixtures("_without_remedy")
def test_a_radius_may_equal_a_measured_length_but_not_fall_short_of_it():
    assert bounds.bound("coin", r_theta=1.5, r_w=2.35).bound > 0  # the largest w* is 1 + 0.9·1.5
    with pytest.raises(InputError, match="too small"):
        bounds.bound("coin", r_theta=1.5, r_w=2.35 * (1 - 5e-13))


def test_a_what_if_is_never_a_guarantee():
    assert bounds.evaluate("C5", C5 | {"K_f1": 20}).value == pytest.approx(c5(k_f1=20), rel=1e-12)
    for expression, size in ((tdc.K_f1 / 2, 740), (tdc.K_f2 + 1, 841), (3 * sympy.Symbol("R_w"), 150)):
        assert bounds.evaluate("C5", C5 | {tdc.K_f1: expression}).value == pytest.approx(c5(k_f1=size))
    found = answer("evaluate theorem2 --problem coin --set K_f1=1")
    assert (found["guaranteed"], found["what_if"], found["set"]) == (False, ["K_f1"], ["K_f1"])
    for form in ("", "--latex"):
        assert (
            "what-if, and no guarantee" in run(f"evaluate theorem2 --problem coin --set K_f1=1 {form}").stdout
        )
    assert not bounds.evaluate("2", {"lambda_cm": 0.9}, problem="coin").guaranteed
    with pytest.raises(InputError, match="circular"):
        bounds.evaluate("C5", C5 | {"K_f1": tdc.K})


def test_a_what_if_reaches_inside_a_recursion():
    inputs = THEOREM | {"t": 1, "norm_e0": 1, "norm_z0": 0, "e_theta": 7, "V_theta": 0}
    assert bounds.evaluate("recursion", inputs).value == pytest.approx(1 - 0.01 * 1e-3 + 2 * 1e-3 * 7)


def test_symbols_and_arrays():
    x, grid = sympy.Symbol("x", positive=True), np.array([0.01, 0.05, 0.5])
    expected = [c5(each) for each in grid]
    assert bounds.evaluate("C5", C5 | {"lambda_cm": grid}).value == pytest.approx(expected, rel=1e-12)
    for symbol in (x, lambda_cm):
        value = bounds.evaluate("C5", C5 | {"lambda_cm": symbol}).value
        assert value.free_symbols == {symbol}
        assert [float(value.subs(symbol, each)) for each in grid] == pytest.approx(expected, rel=1e-12)
    assert float(bounds.evaluate("C5", C5 | {"K_f1": x}).value.subs(x, 20)) == pytest.approx(c5(k_f1=20))


@pytest.mark.parametrize(
    ("name", "options", "size"), [("alpha", LONG_FEATURES, 1e-4), ("t", DECAYING, 10**9)]
)
def test_a_theorem_in_symbols_agrees_with_its_number(name, options, size):
    x, theorem = sympy.Symbol("x", positive=True), "2" if name == "alpha" else "1"
    options = without({"problem": "two-state", **options}, name, "steps")
    value = bounds.evaluate(theorem, {name: x}, **options).value
    expected = bounds.evaluate(theorem, {name: size}, **options).value
    assert float(value.subs(x, size)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.usefixtures("_without_remedy")
def test_arrays_broadcast_and_a_point_outside_the_hypotheses_is_nan():
    found = bounds.evaluate("2", {"alpha": [[1e-3], [1e3]], "R_theta": [2, 3, 4]}, problem="coin")
    assert found.value[0] == pytest.approx(
        [bounds.bound("coin", alpha=1e-3, r_theta=r).bound for r in (2, 3, 4)]
    )
    assert np.isnan(found.value[1]).all()
    assert "3 of 6 points" in found.reason


@pytest.mark.parametrize(
    "ask",
    [
        lambda: bounds.evaluate("2", THEOREM | {"K_f1": 3}),
        lambda: bounds.evaluate("2", THEOREM | {"alpha": np.geomspace(1e-6, 1e-2, 5)}),
        lambda: bounds.evaluate(
            "C5", C5 | {"rho": np.linspace(0.1, 0.9, 7)[:, None], "R_w": np.arange(1, 9)}
        ),
        lambda: bounds.sensitivity("K", problem="coin"),
        lambda: bounds.explain("K_r2", problem="coin"),
    ],
)
def test_results_pickle_render_and_draw(ask):
    result = ask()
    copy = pickle.loads(pickle.dumps(result))
    assert (repr(copy), copy.to_json(), copy.latex()) == (repr(result), result.to_json(), result.latex())
    assert result._repr_html_() or result._repr_markdown_()
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.usefixtures("_without_remedy")
@pytest.mark.parametrize("quantity", ["msve", "mspbe"])
@pytest.mark.parametrize("options", [{"problem": "coin"}, {"problem": "two-state", **LONG_FEATURES}])
def test_a_theorem_is_converted_to_the_value_errors_as_bound_converts_it(options, quantity):
    found = bounds.evaluate("Theorem 2", quantity=quantity, **options)
    expected = bounds.bound(quantity=quantity, **options)
    assert (found.quantity, found.guaranteed) == (quantity, True)
    assert found.value == pytest.approx(expected.bound, rel=1e-12)
    assert found.terms == pytest.approx(expected.terms, rel=1e-9)


def test_the_coins_msve_by_hand():
    # φ = 1 and the true values are θ* ± 1, so the MSVE is 1 + (θ − θ*)², and at most (1 + √X)².
    error, msve = (bounds.evaluate("2", problem="coin", quantity=each).value for each in ("error", "msve"))
    assert msve == pytest.approx((1 + math.sqrt(error)) ** 2)
    assert "With --problem" in refusal("evaluate theorem2 --quantity msve")


@pytest.mark.parametrize("form", ["", "--latex"])
def test_an_upper_bound_is_rounded_up_and_a_ratio_is_not(form):
    third = "--set gamma=1/6 --set rho_max=1 --set R_w=1"  # K_g1 = 1/3
    assert re.search(r"= 0\.33+4\b", run(f"evaluate K_g1 {third} {form}").stdout)
    assert "= 0.3334" in run(f"explain K_g1 {third} {form}").stdout
    assert re.search(r"= 0\.33+\b", run(f"evaluate eta --alpha 1 --beta 3 {form}").stdout)
    for command in ("evaluate", "explain"):  # the bound is 4.03916…
        shown = run(f"{command} theorem2 --problem coin --set α=2e-4 --set β=2e-3 --set t=4e4 {form}").stdout
        printed = float(re.search(r"(?:≤|\\le) (4\.0\d+)", shown)[1])
        assert 0 <= printed - bounds.bound("coin", alpha=2e-4, beta=2e-3, steps=4e4).bound < 1e-3


def test_a_figure_never_replaces_the_problem(tmp_path):
    save(load("coin"), problem := tmp_path / "mine.json")
    (link := tmp_path / "figure.png").symlink_to(problem)
    for ask in (bounds.evaluate, bounds.sensitivity, bounds.explain):
        with pytest.raises(InputError):
            ask("K_f1", problem=problem).plot(link)
    assert load(problem).name == "coin"
