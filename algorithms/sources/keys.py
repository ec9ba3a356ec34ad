"""Between a Problem and the keys of the problem file."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_FEATURE_ENTRIES, MAX_FEATURES, require_at_most
from algorithms.mdp.problem import MDP, Problem, listing
from algorithms.sources.by_state import feature_table, policy_table
from algorithms.sources.dynamics import Outcomes, outcome_table, read_mdp
from algorithms.sources.frames import with_plain_lists, without_frames
from algorithms.sources.headers import role_of
from algorithms.sources.names import Names, is_number, unquoted
from algorithms.sources.numbering import with_positions
from algorithms.sources.samples import with_estimates
from algorithms.sources.values import (
    normalised,
    quoted,
    read_number,
    read_table,
    read_text,
    read_texts,
    require_moderate,
    shape_error,
    suggestion,
)

Keys = dict[str, Any]
Arguments = ParamSpec("Arguments")

FORMAT_VERSION = 1
KEYS = (
    *("version", "name", "gamma", "states", "actions", "start", "terminal", "terminal_reward"),
    *("transitions", "rewards", "outcomes", "behaviour", "target", "features", "theta0", "w0", "changes"),
)
# What other programs call these keys. They are never taken for them, since the layout may differ too.
FOREIGN_KEYS = {
    **dict.fromkeys(("p", "t", "arr_0", "transition_matrix", "transition_probs"), "transitions"),
    **dict.fromkeys(("r", "arr_1", "reward_matrix"), "rewards"),
    **dict.fromkeys(("discount", "discount_factor", "beta"), "gamma"),
    **dict.fromkeys(("isd", "p0", "mu0", "d0", "s0", "initial_state", "initial_state_distrib"), "start"),
    **dict.fromkeys(("phi", "x"), "features"),
}
POLICY_WORDS = {"behaviour": ("uniform",), "target": ("behaviour", "uniform")}
LARGEST_SEED = 2**32 - 1


def standard_keys(items: Iterable[tuple[str, Any]]) -> Keys:
    """The keys in their standard spelling, without those whose value is None or a blank name."""
    keys: Keys = {}
    as_written = {}
    for written, value in items:
        key = _standard_spelling(written)
        if key in keys:
            raise InputError(f"The key {quoted(key)} is given twice, the second time as {quoted(written)}.")
        keys[key], as_written[key] = value, written
    # The version comes first, since a later format may well have keys that this one lacks.
    _require_known_version(keys.get("version", FORMAT_VERSION))
    if unknown := [key for key in keys if key not in KEYS]:
        raise InputError(_about_unknown([as_written[key] for key in unknown]))
    if isinstance(name := keys.get("name"), str) and not name.strip():
        del keys["name"]
    return {key: value for key, value in keys.items() if value is not None}


def settings_among(arguments: Mapping[str, Any]) -> Keys:
    """Those of a function's arguments, from its `locals()`, that are keys and were given."""
    return standard_keys((key, value) for key, value in arguments.items() if key in KEYS)


def spelled_as_in_files(convert: Callable[Arguments, Problem]) -> Callable[Arguments, Problem]:
    """Let a converter's keywords be written as a file's keys may be, and get the same help if misspelt."""
    own = inspect.signature(convert).parameters

    @wraps(convert)
    def converter(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Problem:
        standard = standard_keys(
            (key, value) for key, value in keywords.items() if key in KEYS or key not in own
        )
        for key in [key for key in keywords if key not in own]:
            del keywords[key]
        keywords.update({key: value for key, value in standard.items() if key != "version"})
        return convert(*arguments, **keywords)

    return converter


def from_keys(keys: Mapping[str, Any], **settings: Any) -> Problem:
    """Check keys in their standard spelling, and build the problem. `settings` replace them."""
    keys = with_plain_lists({**keys, **standard_keys(settings.items())})
    # The rows come first, since they may name the states by which pandas objects are aligned.
    keys = with_estimates(without_frames(with_positions(keys)))
    names = Names.read(keys, "states"), Names.read(keys, "actions")
    changes = list(read_texts(keys.get("changes", ()), "changes"))
    mdp = read_mdp(keys, changes)
    behaviour = _read_policy(keys.get("behaviour", "uniform"), "behaviour", mdp, names, changes)
    target = _read_policy(keys.get("target", "behaviour"), "target", mdp, names, changes)
    return Problem(
        mdp=mdp,
        behaviour=behaviour,
        target=target,
        features=_read_features(keys.get("features", "tabular"), mdp, names),
        theta0=_read_weights(keys, "theta0"),
        w0=_read_weights(keys, "w0"),
        name=read_text(keys.get("name", "problem"), "name"),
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
        "name": problem.name,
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
    return standard_keys(keys.items())


def to_file_keys(problem: Problem) -> Keys:
    """As `to_keys`, but with outcomes that follow the file's rule for what a number means."""
    keys = to_keys(problem)
    rows = keys["outcomes"] = keys["outcomes"].rows
    for key in problem.mdp.tuples:
        keys[key] = list(map(str, keys[key]))
    for key in problem.mdp.numbered:
        if all(map(is_number, keys[key])):
            columns = [0, 2] if key == "states" else [1]
            rows[:, columns] = np.array(keys[key])[rows[:, columns].astype(np.int64)]
        else:  # a row of numbers cannot hold the names that are words
            keys[key] = list(map(str, keys[key]))
    return keys


def _standard_spelling(word: str) -> str:
    word = word.strip().lower()
    return "behaviour" if word == "behavior" else word


def _about_unknown(keys: list[str]) -> str:
    if {"state", "next_state"} <= set(map(role_of, keys)):
        return f"The keys {quoted(keys)} are columns. Pass them by name to from_samples or from_outcomes."
    unknown = f"Unknown key{'s' if len(keys) > 1 else ''} {listing(list(map(quoted, keys)))}."
    meant = {key: FOREIGN_KEYS[key.lower()] for key in keys if key.lower() in FOREIGN_KEYS}
    if not meant:
        return f"{unknown} {suggestion(keys[0], KEYS)}"
    renamed = ", ".join(f"{quoted(key)} to {name}" for key, name in meant.items())
    advice = f"Rename {renamed}{', and remove or rename the rest' if len(meant) < len(keys) else ''}."
    if "transitions" in meant.values():
        advice += (
            " transitions is [s][a][s']; for arrays that are [a][s][s'], use from_mdptoolbox. A table "
            "P[s][a] of lists goes under outcomes."
        )
    return f"{unknown} {advice}"


def _require_known_version(value: Any) -> None:
    version = read_number(value, "version")
    if version != FORMAT_VERSION:
        advice = " Upgrade tdbounds to read it." if version > FORMAT_VERSION else ""
        raise InputError(
            f"The problem is in format version {version:g}, but this tdbounds reads version "
            f"{FORMAT_VERSION}.{advice}"
        )


def _read_policy(
    value: Any, key: str, mdp: MDP, names: tuple[Names, Names], changes: list[str]
) -> str | Floats:
    if isinstance(value, str):
        return _read_policy_word(_standard_spelling(value), key)
    table, available = policy_table(value, key, mdp, *names), mdp.available
    acts = np.asarray(available.any(axis=1))
    state = np.repeat(np.arange(mdp.n_states), mdp.n_actions)
    entries = np.where(acts[:, None], table, 0).ravel()
    policy = normalised(entries, state, acts, key, lambda s: f" (state {mdp.state_name(s)})", changes)
    policy = policy.reshape(table.shape)
    if (impossible := np.argwhere((policy > 0) & ~available)).size:
        raise InputError(f"{key} takes an action that is unavailable ({mdp.name_pair(*impossible[0])}).")
    return policy


def _read_policy_word(word: str, key: str) -> str:
    if word in POLICY_WORDS[key]:
        return word
    if not word.startswith("greedy:"):
        words = (*POLICY_WORDS[key], "greedy:EPS")
        raise InputError(f"{key} is {quoted(word)}, not a known word or a table. {suggestion(word, words)}")
    epsilon = read_number(word.removeprefix("greedy:"), f"EPS in the {key} greedy:EPS")
    if not 0 <= epsilon <= 1:
        raise InputError(f"EPS in the {key} greedy:EPS is {epsilon!r}, but must be from 0 to 1.")
    return f"greedy:{epsilon!r}"


def _read_features(value: Any, mdp: MDP, names: tuple[Names, Names]) -> str | Floats:
    if isinstance(value, str):
        return _read_feature_word(_standard_spelling(value))
    table, sizes = feature_table(value, mdp, *names), (mdp.n_states, mdp.n_actions)
    if table.shape[:-1] not in (sizes[:1], sizes) or not table.size:
        wanted = f"[s][d] or [s][a][d], with {sizes[0]} for s and {sizes[1]} for a"
        transposed = table.ndim == 2 and table.shape[1] == sizes[0]
        advice = mdp.counting_advice or ("If it is [d][s], transpose it." if transposed else "")
        if not advice and table.ndim > 1 and len(table) > sizes[0]:
            advice = "If the rows of a table or a log never show some states, list them all in states."
        raise shape_error("features", table.shape, wanted, advice)
    require_at_most(table.shape[-1], MAX_FEATURES, "features")
    require_at_most(table.size, MAX_FEATURE_ENTRIES, "feature entries")
    require_moderate(table, "features")
    return table.copy()


def _read_feature_word(word: str) -> str:
    if word == "tabular":
        return word
    if not word.startswith("random:"):
        words = ("tabular", "random:D", "random:D,SEED")
        raise InputError(
            f"features is {quoted(word)}, not a known word or a table. {suggestion(word, words)}"
        )
    match = re.fullmatch(r"random:\s*(\d{1,30})\s*(?:,\s*(\d{1,30}))?", word)
    dimension, seed = map(int, match.groups("0")) if match else (0, 0)
    if dimension == 0 or seed > LARGEST_SEED:
        raise InputError(
            f"features is {quoted(word)}, but random:D,SEED needs whole numbers, with D at least 1 and SEED "
            f"at most {LARGEST_SEED}."
        )
    require_at_most(dimension, MAX_FEATURES, "features")
    return f"random:{dimension},{seed}"


def _read_weights(keys: Mapping[str, Any], key: str) -> Floats | None:
    if key not in keys:
        return None
    weights = read_table(keys[key], key)
    if weights.ndim != 1:
        raise shape_error(key, weights.shape, "a list with one number for each feature")
    require_moderate(weights, key)
    return weights.copy()
