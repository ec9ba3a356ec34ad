"""The keys of a gymnasium environment that publishes its table P, as the toy-text ones do.

A wrapper does nothing to the MDP, maps its rewards, or is refused. It is judged by whose `step` and `reset`
it runs, and never by its name or its base class, since a subclass of a harmless wrapper can do anything.
"""

import copy
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from algorithms.base.errors import InputError
from algorithms.sources.columns import TransitionTable
from algorithms.sources.keys import Keys
from algorithms.sources.rows import dictionary_rows, dictionary_table, is_dictionary
from algorithms.sources.values import is_list, is_number, quoted, read_number

DEFAULTS = {"gamma": 0.99, "target": "greedy:0.1"}
STARTS = ("initial_state_distrib", "isd")  # as gymnasium and the older gym call it
# These check, record or draw, and pass everything on as it is.
PASSIVE = (
    *("OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"),
    *("RenderCollection", "RecordVideo", "HumanRendering"),
)
# These leave P true of each episode, but not the stream of steps.
NOTED = {
    "TimeLimit": "gymnasium's TimeLimit is not in P, and is ignored: no episode is cut short.",
    "Autoreset": "gymnasium's Autoreset is not in P, and is ignored: no step is spent on a restart.",
}
REWARD_TRIALS = 2000  # calls in which a reward function must not waver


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
    if hasattr(environment, "num_envs"):
        raise InputError("This is a vector environment. Pass one copy, such as its envs[0].")
    if not is_environment(environment):
        raise InputError(f"{quoted(environment)} is not a gymnasium environment.")
    layers = core, *_ = _layers_of(environment)
    name = f"gym:{core.spec.id if getattr(core, 'spec', None) else type(core).__name__}"
    table, changes = _wrapped_table(layers, name)
    if start is None:
        start = _start(layers, name)
        if is_list(start) and len(start) == len(table.listed_states):
            table, start = replace(table, lists_all=True), _by_state(start, table.listed_states)
    return {**DEFAULTS, "name": name, "start": start, "outcomes": table, "changes": changes}


def _wrapped_table(layers: list[Any], name: str) -> tuple[TransitionTable, list[str]]:
    """The outermost table P, taken through the wrappers outside it, and what to say of them."""
    owners = [k for k, layer in enumerate(layers) if _owns(layer, "P")]
    if not owners:
        raise InputError(f"{name} has no transition table P, as FrozenLake, CliffWalking and Taxi have.")
    owner, *outside = layers[owners[-1] :]
    if getattr(owner, "fickle_passenger", False):
        raise InputError(f"{name} has fickle_passenger set, whose changes of destination are not in P.")
    rows = dictionary_rows(owner.P, name)
    changes = [note for wrapper in layers[1:] for kind, note in NOTED.items() if _runs(wrapper, "step", kind)]
    if owner is not layers[0]:
        changes.append(f"The table P of the wrapper {type(owner).__name__} stands for all that it wraps.")
    for wrapper in outside:
        maps_rewards = _runs(wrapper, "step", "RewardWrapper")
        if not (_passes_on(wrapper, "step") or maps_rewards):
            raise _refusal(wrapper, "changes what a step does or shows")
        if not (_passes_on(wrapper, "reset") or any(_owns(wrapper, start) for start in STARTS)):
            raise _refusal(wrapper, "changes what a reset does")
        if maps_rewards:
            # A reward that is a number keeps its type, for a wrapper to index by.
            rewards = [r if is_number(r := row[4]) else read_number(r, "A reward in P") for row in rows]
            mapped = _reward_map(wrapper, set(rewards))
            rows = [(*row[:4], mapped[r], *row[5:]) for row, r in zip(rows, rewards, strict=True)]
            changes.append(f"The rewards in P are passed through the wrapper {type(wrapper).__name__}.")
    return dictionary_table(rows, owner.P), changes


def _start(layers: list[Any], name: str) -> Any:
    for layer in reversed(layers):
        for attribute in STARTS:
            if _owns(layer, attribute):
                return getattr(layer, attribute)
        if layer is not layers[0] and not _passes_on(layer, "reset"):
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
    inside = _layers_of(layer)[:-1]
    return value is not None and all(getattr(inner, attribute, None) is not value for inner in inside)


def _make(env_id: str) -> Any:
    gym = _gymnasium()
    try:
        with warnings.catch_warnings(action="ignore"):  # about versions, which the name or the error shows
            return gym.make(env_id)
    except (gym.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"gymnasium cannot make {quoted(env_id)}: {error}") from error


def _gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError("gym: problems need gymnasium. Get it with: pip install gymnasium") from None
    return gymnasium


def _layers_of(environment: Any) -> list[Any]:
    """The environment itself, and then its wrappers from the innermost to the outermost."""
    is_core = environment is getattr(environment, "unwrapped", environment)
    return [environment] if is_core else [*_layers_of(environment.env), environment]


def _passes_on(wrapper: Any, method: str) -> bool:
    """Whether its `step` or its `reset` is known to leave the MDP alone."""
    if type(wrapper) is _gymnasium().wrappers.FlattenObservation:  # one-hot, so every state stays itself
        return True
    return any(_runs(wrapper, method, kind) for kind in ("Wrapper", *PASSIVE, *NOTED))


def _reward_map(wrapper: Any, rewards: set[Any]) -> dict[Any, float]:
    """What a RewardWrapper makes of each reward, if it is seen to depend on the reward alone."""
    name, trial = type(wrapper).__name__, copy.copy(wrapper)

    with _reads_of(_layers_of(wrapper.env)) as reads:
        try:
            first = {r: read_number(trial.reward(r), f"The reward from the wrapper {name}") for r in rewards}
        finally:  # before a reset, reading the state may also fail
            if reads:
                raise _refusal(wrapper, f"reads the environment (its {reads[0]}) to make a reward")
    for _ in range(1 + REWARD_TRIALS // max(len(first), 1)):
        # Only a NaN differs from itself, and it is refused later under its own name.
        if any(trial.reward(reward) != value and value == value for reward, value in first.items()):
            raise _refusal(wrapper, "gives different results for the same reward")
    if any(value is not vars(wrapper).get(attribute) for attribute, value in vars(trial).items()):
        raise _refusal(wrapper, "keeps a state of its own from one reward to the next")
    return first


def _refusal(wrapper: Any, cause: str) -> InputError:
    return InputError(
        f"The wrapper {type(wrapper).__name__} {cause}, so P may not describe the MDP that an agent meets. "
        "Give the wrapper a table P of its own or, for the MDP without it, pass environment.unwrapped."
    )


def _runs(wrapper: Any, method: str, kind: str) -> bool:
    """Whether the wrapper's method is that of gymnasium's class of this name."""
    known = getattr(_gymnasium(), kind, None) or getattr(_gymnasium().wrappers, kind)
    return getattr(getattr(wrapper, method), "__func__", None) is getattr(known, method)


@contextmanager
def _reads_of(layers: list[Any]) -> Iterator[list[str]]:
    """The attributes that are read from these objects, by any route: a lambda may hold one of them."""
    reads: list[str] = []

    def read(layer: Any, attribute: str) -> Any:
        if attribute not in ("env", "unwrapped", "__class__"):
            reads.append(attribute)
        return object.__getattribute__(layer, attribute)

    kinds = [type(layer) for layer in layers]
    try:
        for layer, kind in zip(layers, kinds, strict=True):
            layer.__class__ = type(kind.__name__, (kind,), {"__getattribute__": read, "__slots__": ()})
        yield reads
    finally:
        for layer, kind in zip(layers, kinds, strict=True):
            layer.__class__ = kind
