"""Between a Problem and the keys of the problem file."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.options import Option, declared
from algorithms.mdp.problem import Problem, listing
from algorithms.sources.by_state import read_features, read_policy, read_weights
from algorithms.sources.dynamics import Outcomes, outcome_table, read_mdp
from algorithms.sources.frames import with_plain_lists
from algorithms.sources.names import Names, unquoted
from algorithms.sources.tables import with_outcomes
from algorithms.sources.values import is_list, quoted, read_number, read_text, read_word, suggestion

Keys = dict[str, Any]


class Overrides(TypedDict, total=False):
    """The keys that `load` can replace in any source."""

    gamma: Annotated[float | str | None, Option("The discount factor, from 0 to 1.")]
    start: Annotated[Any, Option('A state, a distribution over the states, "uniform" or "stationary".')]
    terminal: Annotated[Any, Option("The states on entering which an episode ends, or a mask of booleans.")]
    terminal_reward: Annotated[str | None, Option('Their own reward: "once", "forever" or "ignored".')]
    behaviour: Annotated[Any, Option('"uniform", "greedy:EPS", a table [s][a], or an action for each state.')]
    target: Annotated[Any, Option('A policy in the same forms, or "behaviour".')]
    features: Annotated[Any, Option('"tabular", "random:D,SEED", [s][d], [s][a][d], a dict or a function.')]


class ProblemKeys(Overrides, total=False):
    """The keys beside the dynamics, which every converter takes."""

    theta0: Annotated[Any, Option("The starting θ, with one number for each feature. By default, zeros.")]
    w0: Annotated[Any, Option("The starting w, likewise.")]
    states: Annotated[Any, Option("A name for each state. If they are numbers, numbers mean these names.")]
    actions: Annotated[Any, Option("A name for each action, likewise.")]
    name: Annotated[str | None, Option("A label for output.")]
    changes: Annotated[Sequence[str] | None, Option("Sentences for results to repeat.")]


FORMAT_VERSION = 1
KEYS = ("version", *declared(ProblemKeys), "transitions", "rewards", "outcomes")
# What other programs call these keys. They are never taken for them, since the layout may differ too.
FOREIGN_KEYS = {
    **dict.fromkeys(("p", "t", "arr_0", "transition_matrix", "transition_probs"), "transitions"),
    **dict.fromkeys(("r", "arr_1", "reward_matrix"), "rewards"),
    **dict.fromkeys(("discount", "discount_factor", "beta"), "gamma"),
    **dict.fromkeys(("isd", "p0", "mu0", "d0", "s0", "initial_state", "initial_state_distrib"), "start"),
    **dict.fromkeys(("phi", "x"), "features"),
}


def standard_keys(*sources: Mapping[Any, Any]) -> Keys:
    """The keys in their standard spelling, without those whose value is None or a blank name."""
    keys: Keys = {}
    as_written = {}
    for written, value in (item for source in sources for item in source.items()):
        key = read_word(str(written))
        if key in keys:
            raise InputError(f"The key {quoted(key)} is given twice, the second time as {quoted(written)}.")
        keys[key], as_written[key] = value, str(written)
    # The version comes first, since a later format may well have keys that this one lacks.
    if (version := read_number(keys.get("version", FORMAT_VERSION), "version")) != FORMAT_VERSION:
        advice = "Upgrade tdbounds." if version > FORMAT_VERSION else f"The first is {FORMAT_VERSION}."
        raise InputError(f"The problem is in format version {version:g}, which is unknown here. {advice}")
    if unknown := [key for key in keys if key not in KEYS]:
        raise InputError(_about_unknown([as_written[key] for key in unknown]))
    if isinstance(name := keys.get("name"), str) and not name.strip():
        del keys["name"]
    if (changes := keys.get("changes")) is not None:
        if not is_list(changes):
            raise InputError(f"changes must be a list of sentences, not {quoted(changes)}.")
        keys["changes"] = [read_text(change, f"changes[{k}]") for k, change in enumerate(changes)]
    return {key: value for key, value in keys.items() if value is not None}


def from_keys(keys: Mapping[str, Any], **settings: Any) -> Problem:
    """Check keys in their standard spelling, and build the problem. `settings` replace them."""
    keys = with_outcomes(with_plain_lists({**keys, **standard_keys(settings)}))
    names = Names.read(keys, "states"), Names.read(keys, "actions")
    changes = list(keys.get("changes", ()))
    mdp = read_mdp(keys, changes)
    behaviour = read_policy(keys.get("behaviour", "uniform"), "behaviour", mdp, *names, changes)
    target = read_policy(keys.get("target", "behaviour"), "target", mdp, *names, changes)
    return Problem(
        mdp=mdp,
        behaviour=behaviour,
        target=target,
        features=read_features(keys.get("features", "tabular"), mdp, *names),
        theta0=read_weights(keys, "theta0"),
        w0=read_weights(keys, "w0"),
        name=read_text(keys.get("name", Problem.name), "name"),
        changes=(*mdp.changes, *changes),
    )


def to_keys(problem: Problem) -> Keys:
    """The keys from which `from_keys` builds the same problem, to the last digit."""
    mdp = problem.mdp
    rows = mdp.terminal.outcomes if mdp.terminal else mdp.outcomes()

    def names(key: str, labels: tuple[str, ...] | None) -> Any:
        if key in mdp.tuples:
            return mdp.tuples[key]
        return list(map(unquoted, labels or ())) if key in mdp.numbered else labels

    def state(position: Any) -> int | str:
        return mdp.state_name(position) if "states" in mdp.numbered else int(position)

    start = state(mdp.start.argmax()) if mdp.start[mdp.start > 0].tolist() == [1] else mdp.start
    keys = {
        "version": FORMAT_VERSION,
        "name": None if problem.name == Problem.name else problem.name,  # a file then lends its own
        "gamma": mdp.gamma,
        "states": names("states", mdp.state_labels),
        "actions": names("actions", mdp.action_labels),
        "start": mdp.start_word or start,
        "terminal": list(map(state, mdp.terminal.states)) if mdp.terminal else None,
        "terminal_reward": mdp.terminal.reward if mdp.terminal else None,
        "outcomes": Outcomes(outcome_table(*rows.T, shape=(mdp.n_states, mdp.n_actions)), mdp.pair_rewards),
        "behaviour": problem.behaviour,
        "target": problem.target,
        "features": problem.features,
        "theta0": problem.theta0,
        "w0": problem.w0,
        "changes": [change for change in problem.changes if change not in mdp.changes] or None,
    }
    return standard_keys(keys)


def to_file_keys(problem: Problem) -> Keys:
    """As `to_keys`, but with outcomes that follow the file's rule for what a number means."""
    keys = to_keys(problem)
    rows = keys["outcomes"] = keys["outcomes"].rows
    for key in problem.mdp.tuples:
        keys[key] = list(map(str, keys[key]))
    for key in problem.mdp.numbered:
        if not any(isinstance(name, str) for name in keys[key]):
            columns = [0, 2] if key == "states" else [1]
            rows[:, columns] = np.array(keys[key])[rows[:, columns].astype(np.int64)]
        else:  # a row of numbers cannot hold the names that are words
            keys[key] = list(map(str, keys[key]))
    return keys


def _about_unknown(keys: list[str]) -> str:
    unknown = f"Unknown key{'s' if len(keys) > 1 else ''} {listing(list(map(quoted, keys)))}."
    meant = {key: FOREIGN_KEYS[key.lower()] for key in keys if key.lower() in FOREIGN_KEYS}
    if not meant:
        return f"{unknown} {suggestion(keys[0], KEYS)}"
    renamed = ", ".join(f"{quoted(key)} to {name}" for key, name in meant.items())
    advice = f"Rename {renamed}{', and remove or rename the rest' if len(meant) < len(keys) else ''}."
    if "transitions" in meant.values():
        advice += " transitions is [s][a][s']; for [a][s][s'], use from_mdptoolbox."
        advice += " A table P[s][a] of lists goes under outcomes."
    return f"{unknown} {advice}"
