"""One way in for every kind of source."""

import json
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from algorithms.base.errors import InputError
from algorithms.base.options import declared, listing_options
from algorithms.mdp.problem import Problem
from algorithms.sources.catalogue import CATALOGUE, garnet_from_name
from algorithms.sources.files import read_keys
from algorithms.sources.frames import is_frame
from algorithms.sources.gym import environment_keys, is_environment
from algorithms.sources.keys import Keys, Overrides, from_keys, standard_keys, to_keys
from algorithms.sources.names import read_label
from algorithms.sources.rows import is_dictionary, read_named
from algorithms.sources.tables import DEFAULT_START, ESTIMATED_BEHAVIOUR, ESTIMATED_START
from algorithms.sources.values import is_list, is_number, quoted, suggestion

# How the sentences begin that a key makes untrue, once it is given.
ASSUMED = {"start": (DEFAULT_START, ESTIMATED_START), "behaviour": (ESTIMATED_BEHAVIOUR,)}


@listing_options
def load(source: Any, **options: Unpack[Overrides]) -> Problem:
    """Read a problem, with any of its keys replaced.

    The keywords are in the problem file's words, and None keeps the source's own. Each may also be text as
    it is typed on a command line: a word, a name, a number or JSON. The text "1" is the number 1, and '"1"'
    is always a name. Starting iterates that do not fit new features become zeros.

    Parameters
    ----------
    source : str, Path, DataFrame, dict, gymnasium.Env or Problem
        A catalogue name, a .toml, .json or .npz file, a table or a log (a .csv or .tsv file, or a DataFrame),
        a table P[s][a], "gym:ENV_ID", an environment or a problem.

    Returns
    -------
    Problem
        The checked problem. Its `changes` say what reading did to it.

    Examples
    --------
    >>> walk = load("random-walk", gamma=0.9, start="uniform", terminal="[4]")
    >>> walk.mdp.start.tolist()
    [0.25, 0.25, 0.25, 0.25, 0.0]
    """
    overrides = {key: _parse_text(value, key) for key, value in standard_keys(options).items()}
    if fixed := sorted(overrides.keys() - declared(Overrides)):
        raise InputError(f"load cannot replace {fixed[0]}. Give it in the problem file, or to a converter.")
    if isinstance(source, Problem) and not overrides:
        return source
    if _is_file(source):
        try:
            problem = replace(_overridden(read_keys(Path(source)), overrides), file=os.path.realpath(source))
        except InputError as error:
            raise type(error)(f"{source}: {error}") from error
    else:
        problem = _overridden(_keys_of(source, overrides.get("start")), overrides)
        problem = replace(problem, file=source.file) if isinstance(source, Problem) else problem
    return _without_stale_iterates(problem) if "features" in overrides else problem


def _overridden(keys: Keys, overrides: Keys) -> Problem:
    terminal: Any = overrides.get("terminal")
    if is_list(terminal) and not len(terminal):  # the source's terminal_reward goes with its terminal states
        keys.pop("terminal_reward", None)
    outdated = tuple(opening for key in overrides for opening in ASSUMED.get(key, ()))
    keys["changes"] = [said for said in keys.get("changes", ()) if not said.startswith(outdated)]
    problem = from_keys(keys, **overrides)
    mdp, notes = problem.mdp, []
    if mdp.state_labels and "states" not in mdp.numbered:
        # Whoever types a number does not see whether the source has its names in quotes.
        typed: list[Any] = [overrides.get("start"), *(terminal if is_list(terminal) else [terminal])]
        for number in filter(is_number, typed):
            label = read_label(number, "A state")
            if label in mdp.state_labels and (name := mdp.state_name(int(number))) != label:
                notes.append(
                    f"The states' names are in quotes, so {label} is a position, and means the state named "
                    f'"{name}". For the state named "{label}", put it in quotes too.'
                )
    return replace(problem, changes=tuple(dict.fromkeys((*problem.changes, *notes))))


def _is_file(source: Any) -> bool:
    if isinstance(source, str):
        return not source.lower().startswith(("gym:", "garnet:")) and any(mark in source for mark in "./\\")
    return isinstance(source, Path)


def _keys_of(source: Any, start: Any) -> Keys:
    if isinstance(source, Problem):
        return to_keys(source)
    if is_environment(source) and not is_frame(source):  # whose columns are attributes too
        return environment_keys(source, start)
    if isinstance(source, Mapping) and {"outcomes", "transitions"} & set(source):
        return standard_keys(source)
    if table := read_named(source):
        return {"outcomes": table}
    if is_dictionary(source):
        return {"outcomes": source}
    if not isinstance(source, str):
        raise InputError(
            f"A problem is a catalogue name, a path, gym:ENV_ID, a DataFrame, a table P[s][a], a gymnasium "
            f"environment or a Problem, not {quoted(source)}. For arrays, use a converter such as "
            "from_arrays."
        )
    name = source.strip().lower()
    if name.startswith("gym:"):
        return environment_keys(source.strip()[len("gym:") :], start)
    if name.startswith("garnet:"):
        return garnet_from_name(name)
    if name not in CATALOGUE:
        raise InputError(
            f"{quoted(source)} is not a catalogue name, a .toml, .json, .npz, .csv or .tsv file, or "
            "gym:ENV_ID. " + suggestion(name, CATALOGUE)
        )
    return {"name": name, **CATALOGUE[name].build()}


def _parse_text(value: Any, key: str) -> Any:
    """Text as the file would hold it: JSON, a name in quotes, a state's number, or else the text itself."""
    if not isinstance(value, str):
        return value
    names_states = key in ("start", "terminal")
    if value.lstrip().startswith(("[", "{", '"') if names_states else ("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError) as error:
            example = '[0, 1] or ["goal"]' if names_states else '[[0.5, "1/2"], [0, 1]]'
            raise InputError(f"{key} is not JSON such as {example}: {error}") from error
    with suppress(ValueError, RecursionError):
        if names_states and is_number(number := json.loads(value)) and abs(number) < math.inf:
            return number
    return value


def _without_stale_iterates(problem: Problem) -> Problem:
    """The source's starting iterates were written for its own features, and may not fit new ones."""
    lengths = [problem.summary(control).features for control in (False, True)]
    for key, weights in (("theta0", problem.theta0), ("w0", problem.w0)):
        if weights is not None and len(weights) not in lengths:
            sentence = f"The problem's {key} does not fit the new features, and is replaced by zeros."
            stale: dict[str, Any] = {key: None}
            problem = replace(problem, changes=(*problem.changes, sentence), **stale)
    return problem
