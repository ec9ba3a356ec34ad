"""Problems from gymnasium environments that publish their table P, as the toy-text ones do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from algorithms.base.errors import InputError
from algorithms.mdp.problem import Problem
from algorithms.sources.columns import Table
from algorithms.sources.keys import Keys, from_keys, settings_among, spelled_as_in_files
from algorithms.sources.names import is_number
from algorithms.sources.rows import dictionary_rows, dictionary_table, is_dictionary
from algorithms.sources.values import is_list, quoted
from algorithms.sources.wrappers import (
    gymnasium,
    layers_of,
    maps_rewards,
    notes_on,
    passes_on,
    refusal,
    reward_map,
)

DEFAULTS = {"gamma": 0.99, "behaviour": "uniform", "target": "greedy:0.1", "features": "tabular"}
STARTS = ("initial_state_distrib", "isd")  # as gymnasium and the older gym call it


@spelled_as_in_files
def from_gymnasium(
    environment: Any,
    *,
    gamma: float | str | None = None,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    theta0: Any = None,
    w0: Any = None,
    states: Any = None,
    actions: Any = None,
    name: str | None = None,
    changes: Sequence[str] | None = None,
) -> Problem:
    """Make a problem from a gymnasium environment that has a table P.

    A wrapper is applied, known to leave the MDP alone, or refused. The start is the environment's
    `initial_state_distrib` or `isd`, and the target is "greedy:0.1", unless they are given.

    Parameters
    ----------
    environment : gymnasium.Env, str or dict
        An environment, wrapped or not, its id, any other object with a table `P`, or the table itself.
    gamma : float or str, optional
        The discount factor. By default, 0.99.
    start, terminal, terminal_reward, behaviour, target, features, theta0, w0, states, actions, name, changes
        The problem file's other keys, as in `from_arrays`.

    Returns
    -------
    Problem
        The checked problem. Its `changes` say what reading did to it.

    Examples
    --------
    >>> from_gymnasium("FrozenLake-v1", gamma=0.9).mdp.n_states
    16
    """
    settings = settings_among(locals())
    return from_keys(environment_keys(environment, start), **settings)


def is_environment(source: Any) -> bool:
    return hasattr(source, "unwrapped") or hasattr(source, "P")


def environment_keys(environment: Any, start: Any = None) -> Keys:
    if isinstance(environment, str):
        with _make(environment) as made:
            return environment_keys(made, start)
    if is_dictionary(environment):
        return {**DEFAULTS, "outcomes": environment}
    if hasattr(environment, "P") and hasattr(environment, "discount") and hasattr(environment, "policy"):
        raise InputError("This is a pymdptoolbox solver. Pass its P and R to from_mdptoolbox.")
    if not is_environment(environment):
        raise InputError(f"{quoted(environment)} is not a gymnasium environment.")
    layers = core, *_ = layers_of(environment)
    name = f"gym:{core.spec.id if getattr(core, 'spec', None) else type(core).__name__}"
    table, changes = _wrapped_table(layers, name)
    if start is None:
        start = _start(layers, name)
        if is_list(start) and len(start) == len(table.listed_states):
            table, start = replace(table, lists_all=True), _by_state(start, table.listed_states)
    return {**DEFAULTS, "name": name, "start": start, "outcomes": table, "changes": changes}


def _wrapped_table(layers: list[Any], name: str) -> tuple[Table, list[str]]:
    """The outermost table P, taken through the wrappers outside it, and what to say of them."""
    owners = [k for k, layer in enumerate(layers) if _owns(layer, "P")]
    if not owners:
        raise InputError(
            f"{name} has no transition table P, so its MDP is unknown. FrozenLake, CliffWalking and Taxi "
            "have one."
        )
    owner, *outside = layers[owners[-1] :]
    if getattr(owner, "fickle_passenger", False):
        raise InputError(f"{name} has fickle_passenger set, whose changes of destination are not in P.")
    rows = dictionary_rows(owner.P, name)
    changes = [note for wrapper in layers[1:] for note in notes_on(wrapper)]
    if owner is not layers[0]:
        changes.append(f"The table P of the wrapper {type(owner).__name__} stands for all that it wraps.")
    for wrapper in outside:
        if not (passes_on(wrapper, "step") or maps_rewards(wrapper)):
            raise refusal(wrapper, "changes what a step does or shows")
        if not (passes_on(wrapper, "reset") or any(_owns(wrapper, start) for start in STARTS)):
            raise refusal(wrapper, "changes what a reset does")
        if maps_rewards(wrapper):
            mapped = reward_map(wrapper, {row[4] for row in rows})
            rows = [(*row[:4], mapped[row[4]], *row[5:]) for row in rows]
            changes.append(f"The rewards in P are passed through the wrapper {type(wrapper).__name__}.")
    return dictionary_table(rows, owner.P), changes


def _start(layers: list[Any], name: str) -> Any:
    for layer in reversed(layers):
        for attribute in STARTS:
            if _owns(layer, attribute):
                return getattr(layer, attribute)
        if layer is not layers[0] and not passes_on(layer, "reset"):
            name = f"The wrapper {type(layer).__name__}, which has its own reset,"
            break
    raise InputError(f"{name} has no initial_state_distrib or isd. Give start: a state, or a distribution.")


def _by_state(start: Any, states: Sequence[Any]) -> Any:
    """A distribution follows P's numbers, or else the order of its keys, whatever order `states` gives."""
    ordered = sorted(states) if all(map(is_number, states)) else list(states)
    return start if ordered == list(range(len(ordered))) else dict(zip(ordered, start, strict=True))


def _owns(layer: Any, attribute: str) -> bool:
    """A wrapper that only hands on the attribute of something inside it does not own it."""
    value = getattr(layer, attribute, None)
    inside = layers_of(layer)[:-1]
    return value is not None and all(getattr(inner, attribute, None) is not value for inner in inside)


def _make(env_id: str) -> Any:
    gym = gymnasium()
    try:
        return gym.make(env_id)
    except (gym.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"gymnasium cannot make {quoted(env_id)}: {error}") from error
