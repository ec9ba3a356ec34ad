"""One way in for every kind of source."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from algorithms.errors import InputError
from algorithms.problem import Problem
from algorithms.sources.catalogue import CATALOGUE, garnet_from_name
from algorithms.sources.files import read_keys
from algorithms.sources.gym import environment_keys
from algorithms.sources.keys import Keys, from_keys, to_keys
from algorithms.sources.values import quoted, suggestion


def load(
    source: Any, *, gamma: Any = None, behaviour: Any = None, target: Any = None, features: Any = None
) -> Problem:
    """The problem in a catalogue name, a file, "gym:ENV_ID", a gymnasium environment or a Problem.

    The other arguments replace the source's own, in the problem file's words. A table may be JSON text.
    """
    given = {"gamma": gamma, "behaviour": behaviour, "target": target, "features": features}
    overrides = {key: _parse_inline(value, key) for key, value in given.items() if value is not None}
    if isinstance(source, Problem) and not overrides:
        return source
    if _is_file(source):
        try:
            problem = from_keys(read_keys(Path(source)), **overrides)
        except InputError as error:
            raise type(error)(f"{source}: {error}") from error
    else:
        problem = from_keys(_keys_of(source), **overrides)
    return problem if features is None else _without_stale_iterates(problem)


def _is_file(source: Any) -> bool:
    if isinstance(source, str):
        return not source.lower().startswith(("gym:", "garnet:")) and any(mark in source for mark in "./\\")
    return isinstance(source, Path)


def _keys_of(source: Any) -> Keys:
    if isinstance(source, Problem):
        return to_keys(source)
    if hasattr(source, "unwrapped"):
        return environment_keys(source)
    if not isinstance(source, str):
        raise InputError(
            f"A problem is a catalogue name, a path, gym:ENV_ID, a gymnasium environment or a Problem, not "
            f"{quoted(source)}. For arrays, use a converter such as from_arrays."
        )
    name = source.strip().lower()
    if name.startswith("gym:"):
        return environment_keys(source.strip()[len("gym:") :])
    if name.startswith("garnet:"):
        return garnet_from_name(name)
    if name not in CATALOGUE:
        raise InputError(
            f"{quoted(source)} is not a catalogue name, a .toml, .json or .npz file, or gym:ENV_ID. "
            + suggestion(name, CATALOGUE)
        )
    return {"name": name, **CATALOGUE[name].build()}


def _parse_inline(value: Any, key: str) -> Any:
    if not (isinstance(value, str) and value.lstrip().startswith("[")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f'{key} is not a JSON table such as [[0.5, "1/2"], [0, 1]]: {error}') from error


def _without_stale_iterates(problem: Problem) -> Problem:
    """The source's starting iterates were written for its own features, and may not fit new ones."""
    mdp, features = problem.mdp, problem.features
    if not isinstance(features, str):
        lengths = [features.shape[-1]]
    elif features == "tabular":
        lengths = [mdp.n_states, mdp.n_states * mdp.n_actions]
    else:
        lengths = [int(features.removeprefix("random:").split(",")[0])]
    for key, weights in (("theta0", problem.theta0), ("w0", problem.w0)):
        if weights is not None and len(weights) not in lengths:
            sentence = f"The problem's {key} does not fit the new features, and is replaced by zeros."
            stale: dict[str, Any] = {key: None}
            problem = replace(problem, changes=(*problem.changes, sentence), **stale)
    return problem
