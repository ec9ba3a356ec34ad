"""Problems from gymnasium environments that publish their table P, as the toy-text ones do."""

from typing import Any

from algorithms.errors import InputError
from algorithms.limits import require_mdp_size
from algorithms.problem import Problem
from algorithms.sources.keys import Keys, from_keys
from algorithms.sources.values import is_list, quoted

DEFAULTS = {"gamma": 0.99, "behaviour": "uniform", "target": "greedy:0.1", "features": "tabular"}
# gymnasium.make adds these, and they change nothing that an agent sees.
PASSIVE_WRAPPERS = ("OrderEnforcing", "PassiveEnvChecker")


def from_gymnasium(environment: Any, **settings: Any) -> Problem:
    """An environment, wrapped or not, or its id. `settings` are keys of the problem file."""
    return from_keys(environment_keys(environment, settings.get("start")), **settings)


def environment_keys(environment: Any, start: Any = None) -> Keys:
    if isinstance(environment, str):
        with _make(environment) as made:
            return environment_keys(made, start)
    if not hasattr(environment, "unwrapped"):
        raise InputError(f"{quoted(environment)} is not a gymnasium environment.")
    core = environment.unwrapped
    name = f"gym:{core.spec.id if getattr(core, 'spec', None) else type(core).__name__}"
    if not hasattr(core, "P"):
        raise InputError(
            f"{name} has no transition table P, so its MDP is unknown. FrozenLake, CliffWalking and Taxi "
            "have one."
        )
    if getattr(core, "fickle_passenger", False):
        raise InputError(f"{name} has fickle_passenger set, whose changes of destination are not in P.")
    rows, changes = _rows(core.P, name), []
    for wrapper in _wrappers(environment):
        kind = type(wrapper).__name__
        if isinstance(wrapper, _gymnasium().RewardWrapper):
            rows = [(*row[:4], wrapper.reward(row[4]), row[5]) for row in rows]
            changes.append(f"The rewards in P are passed through the wrapper {kind}.")
        elif isinstance(wrapper, _gymnasium().ActionWrapper) or kind == "NormalizeReward":
            raise InputError(
                f"The wrapper {kind} changes the MDP in a way that is not in P. For the MDP without it, pass "
                "environment.unwrapped."
            )
        elif kind == "TimeLimit":
            changes.append("gymnasium's TimeLimit is not in P, and is ignored: no episode is cut short.")
        elif kind not in PASSIVE_WRAPPERS:
            changes.append(f"The wrapper {kind} is not in P, and is ignored.")
    start = getattr(core, "initial_state_distrib", start)
    if start is None:
        raise InputError(
            f"{name} has no initial_state_distrib. Pass one: from_gymnasium(environment, start=...)."
        )
    return {**DEFAULTS, "name": name, "start": start, "outcomes": rows, "changes": changes}


def _gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            'gym: problems need gymnasium. Install it with: pip install "tdbounds[gym]"'
        ) from None
    return gymnasium


def _make(env_id: str) -> Any:
    gymnasium = _gymnasium()
    try:
        return gymnasium.make(env_id)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"gymnasium cannot make {quoted(env_id)}: {error}") from error


def _wrappers(environment: Any) -> list[Any]:
    """From the innermost to the outermost."""
    return [] if environment is environment.unwrapped else [*_wrappers(environment.env), environment]


def _rows(table: Any, name: str) -> list[tuple[Any, ...]]:
    try:
        require_mdp_size(len(table), 0)
        return [
            (state, action, next_state, probability, reward, terminated)
            for state, actions in _items(table)
            for action, outcomes in _items(actions)
            for probability, next_state, reward, terminated in outcomes
        ]
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"P[s][a] of {name} must be a list of (probability, next state, reward, terminated)."
        ) from error


def _items(table: Any) -> Any:
    return enumerate(table) if is_list(table) else dict(table).items()
