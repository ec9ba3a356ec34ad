"""What a gymnasium wrapper does to the MDP: nothing, a function of the reward, or something unknown.

A wrapper is judged by whose `step` and `reset` it runs, and never by its name or its base class, since a
subclass of a harmless wrapper can do anything.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from algorithms.base.errors import InputError
from algorithms.sources.values import read_number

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


def gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            'gym: problems need gymnasium. Install it with: pip install "tdbounds[gym]"'
        ) from None
    return gymnasium


def layers_of(environment: Any) -> list[Any]:
    """The environment itself, and then its wrappers from the innermost to the outermost."""
    inner = (
        [] if environment is getattr(environment, "unwrapped", environment) else layers_of(environment.env)
    )
    return [*inner, environment]


def notes_on(wrapper: Any) -> list[str]:
    return [
        note for name, note in NOTED.items() if _runs(wrapper, "step", getattr(gymnasium().wrappers, name))
    ]


def passes_on(wrapper: Any, method: str) -> bool:
    """Whether its `step` or its `reset` is known to leave the MDP alone."""
    gym = gymnasium()
    if type(wrapper) is gym.wrappers.FlattenObservation:  # one-hot, so every state stays itself
        return True
    known = [gym.Wrapper, *(getattr(gym.wrappers, name) for name in (*PASSIVE, *NOTED))]
    return any(_runs(wrapper, method, kind) for kind in known)


def maps_rewards(wrapper: Any) -> bool:
    return _runs(wrapper, "step", gymnasium().RewardWrapper)


def reward_map(wrapper: Any, rewards: set[Any]) -> dict[Any, float]:
    """What a RewardWrapper makes of each reward, if it is seen to depend on the reward alone."""
    name, trial = type(wrapper).__name__, copy.copy(wrapper)

    with _reads_of(layers_of(wrapper.env)) as reads:
        try:
            first = {r: read_number(trial.reward(r), f"The reward from the wrapper {name}") for r in rewards}
        finally:  # before a reset, reading the state may also fail
            if reads:
                raise refusal(wrapper, f"reads the environment (its {reads[0]}) to make a reward")
    for _ in range(1 + REWARD_TRIALS // max(len(first), 1)):
        # Only a NaN differs from itself, and it is refused later under its own name.
        if any(trial.reward(reward) != value and value == value for reward, value in first.items()):
            raise refusal(wrapper, "gives different results for the same reward")
    if any(value is not vars(wrapper).get(attribute) for attribute, value in vars(trial).items()):
        raise refusal(wrapper, "keeps a state of its own from one reward to the next")
    return first


def refusal(wrapper: Any, cause: str) -> InputError:
    return InputError(
        f"The wrapper {type(wrapper).__name__} {cause}, so P may not describe the MDP that an agent meets. "
        "Give the wrapper a table P of its own or, for the MDP without it, pass environment.unwrapped."
    )


def _runs(wrapper: Any, method: str, kind: type) -> bool:
    return getattr(getattr(wrapper, method), "__func__", None) is getattr(kind, method)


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
