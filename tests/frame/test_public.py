"""What an editor and `help` show of every public function, and what each command takes."""

import importlib
import inspect

import pytest

import algorithms
import bounds
from algorithms import certificate, moments, simulation
from bounds.cli import main
from bounds.options import TAKEN_BY
from tests.command import answer, refusal

FUNCTIONS = {
    f"{package.__name__}.{name}": found
    for package in (bounds, algorithms, certificate, moments, simulation)
    for name in package.__all__
    if not name.startswith("require_")
    if inspect.isfunction(found := getattr(package, name)) or found is bounds.Study
}
COMMANDS = {name: getattr(bounds, "stepsize_map" if name == "map" else name) for name in TAKEN_BY}


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_keywords_are_explicit_and_documented(function):
    parameters, text = inspect.signature(function).parameters, inspect.getdoc(function)
    assert not [each for each in parameters.values() if each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    assert "Examples\n--------\n>>> " in text
    if parameters:
        described = text.partition("Parameters\n----------\n")[2]
        assert [name for name in parameters if name not in described] == []


@pytest.mark.parametrize(("name", "function"), COMMANDS.items(), ids=COMMANDS)
def test_a_function_and_its_command_have_the_same_options_and_defaults(name, function):
    keywords = inspect.signature(function).parameters
    assert keywords.keys() - TAKEN_BY[name].keys() <= {
        "problem",
        "problems",
        "claim",
        "name",
        "set",
        "details",
    }
    for option, declared in TAKEN_BY[name].items():
        assert keywords[option].default == (None if name in ("evaluate", "sensitivity") else declared.default)
    assert {each.name for each in main.commands[name].params} >= TAKEN_BY[name].keys() - {"schedule"}


@pytest.mark.parametrize(
    "line",
    [
        "constants coin --runs 8",
        "bound coin --seed 1",
        "bound coin --error 0.1",
        "exact coin --edition sharp",
        "exact coin --r-theta 3",
        "exact coin --mixing 2 0.9",
        "simulate coin --mixing 2 0.9",
        "simulate coin --projection --edition sharp",
        "simulate coin --parameter regularisation=2",
        "simulate coin --error 0.1",
        "simulate coin --theorem 2",
        "simulate coin --paper srikant-ying",
        "map coin --alpha-decay 0.5",
        "plan coin --error 0.1 --steps 10",
        "audit coin --quantity tracking",
        "simulate coin --algorithm td --beta 0.1",
        "simulate coin --algorithm td --r-w 1",
        "simulate coin --regularisation 2",
        "simulate two-state-control --algorithm greedy-gq --average-from 5",
        "bound coin --algorithm gtd2 --edition sharp",
    ],
)
def test_an_option_that_would_be_ignored_is_refused(line):
    option = [word for word in line.split() if word.startswith("--")][-1]
    assert option.replace("--parameter", "no parameter") in refusal(line)


def test_python_refuses_them_too():
    with pytest.raises(algorithms.InputError, match="constants does not use the option runs"):
        bounds.constants("coin", runs=8)
    for question in (bounds.simulate, bounds.exact):
        with pytest.raises(algorithms.InputError, match="--edition would change nothing"):
            question("coin", steps=10, edition="printed")


def test_an_edition_that_shapes_the_run_is_used():
    """Wang and Zou print one radius for both iterates."""
    radii = bounds.simulate(
        "two-state-control", algorithm="greedy-gq", steps=10, projection=True, edition="printed"
    ).radii
    assert radii.theta == radii.w


# What the manual and the notebooks of release 0.2.0 import.
PINNED = {
    "algorithms": "Algorithm Blockwise GTD2 GreedyGQ InputError LimitError LinearAlgorithm LinearSystem "
    "Polynomial Problem Radii Run TD TDC TDRC Transition WeightedTDC from_arrays from_gymnasium "
    "from_mdptoolbox from_outcomes from_quantecon from_samples from_sparse load save",
    "algorithms.certificate": "Certification SmallerStepsizes certify estimated_seconds require_within_reach",
    "algorithms.model": "Radii",
    "algorithms.moments": "MapPoint Moments StepsizeMap StepsizePlan best_plan estimated_seconds exact_error "
    "require_within_limits stepsize_map",
    "algorithms.moments.solver": "Solver",
    "algorithms.planning": "PracticalPlan SimulatedMap simulated_map simulated_plan",
    "algorithms.simulation": "Curve MAX_RUNS MAX_STEPS MAX_UPDATES SimulationResult Simulator "
    "estimated_seconds require_within_limits sample_path simulate simulate_greedy_gq "
    "simulate_td simulate_tdc",
    "algorithms.sources": "from_arrays from_gymnasium load save",
    "algorithms.stepsizes": "Polynomial",
    "algorithms.tdc": "TDC",
    "bounds": "Assumption Claim Edition NotApplicableError Paper Sheet Study Theorem Verdict audit bound "
    "certify check compare constants default_radii errata evaluate exact expand explain latex plan "
    "problems register sensitivity simulate stepsize_map",
    "bounds.core.functions": "Max Min ell floor",
    "bounds.greedy_gq": "averaged",
    "bounds.greedy_gq.averaged": "N Q X Y Y0 e_z e_zeta",
    "bounds.greedy_gq.constants": "B_g B_z Delta G H K L L_omega Phi U W Z a_f2 a_g2 c_f1 c_f2 c_zeta g k1 "
    "k2 k3 k_f2 k_f2_prime k_g k_zeta tau_alpha tau_beta",
    "bounds.greedy_gq.symbols": "J0 R alpha beta gamma lambda_ m n_A norm_z0 rho sigma trivial_error",
    "bounds.questions.audit": "audit_of",
    "bounds.show.reference": "pages",
    "bounds.study": "Study",
    "bounds.tdc": "recursion",
    "bounds.tdc.constants": "K K_d K_f1 K_f2 K_g1 K_g2 K_r1 K_r2 K_r3 L_f1theta L_f2theta L_f2z L_g2z Lambda "
    "N_B R_e R_z V_theta V_z Z_theta Z_z alpha_at beta_at kappa q tau tau_alpha "
    "tau_beta trivial_error",
    "bounds.tdc.symbols": "R_theta R_w alpha beta gamma lambda_cm lambda_theta lambda_w m norm_e0 norm_z0 nu "
    "r_max rho rho_max sheet sigma t theta_bar w_bar",
    "bounds.tdc.theorem1": "Q S_z Y_bar rate theorem_1",
    "bounds.tdc.theorem2": "C1 C2 C3 C4 C5 C6 T eta floor_70 floor_refined theorem_2",
    "bounds.tdc.theorem3": "C7 K_h L_h R_x epsilon_0 lambda_x xi xi_high xi_low",
}


@pytest.mark.parametrize("module", PINNED)
def test_a_released_name_stays(module):
    found = importlib.import_module(module)
    assert [name for name in PINNED[module].split() if not hasattr(found, name)] == []


@pytest.mark.usefixtures("_without_certificate", "_without_remedy")
@pytest.mark.parametrize(
    "options",
    [
        "--theorem recursion --mixing 1 0.5 --runs 8 --alpha 0.1 --r-theta 1.2",
        "--algorithm tdrc --r-theta 0.5",
    ],
)
def test_each_part_of_a_check_has_the_settings_that_reproduce_it(options):
    found = answer(f"check coin --steps 300 {options}")
    assert bounds.bound(**found["bound"]["settings"]).bound == found["bound"]["bound"]
    for key, question in (
        ("simulation", bounds.simulate),
        ("plain_simulation", bounds.simulate),
        ("exact", bounds.exact),
    ):
        assert question(**found[key]["settings"]).mean.tolist() == found[key]["mean"]
