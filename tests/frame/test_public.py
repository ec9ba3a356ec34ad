"""What an editor and `help` show of every public function, and what each command takes."""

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
    assert keywords.keys() - {"problem", "problems", "name", "set", "details"} == TAKEN_BY[name].keys()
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
    assert option in refusal(line)


def test_python_refuses_them_too():
    with pytest.raises(algorithms.InputError, match="constants does not use the option runs"):
        bounds.constants("coin", runs=8)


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
