"""A problem as its user wrote it: the `p` that a user's lemma, theorem or measurement is given."""

import traceback
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.mdp.chain import Chain
from algorithms.model.coordinates import UserCoordinates
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.linearisation import Transition
from bounds.core.assumption import NotApplicableError


class FunctionError(InputError):
    """A user's function has failed. No search passes over that."""


def call(function: Callable[..., Any], *arguments: Any, **inputs: Any) -> Any:
    """Call a user's function. If it fails, say at which of its lines, and on which inputs."""
    try:
        return function(*arguments, **inputs)
    except NotApplicableError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [each for each in frames if each.filename == frames[0].filename]
        place = f" at {own[-1].filename}, line {own[-1].lineno}:\n    {own[-1].line}\n" if own else ". "
        raise failure(function, f"failed{place}{type(error).__name__}: {error}", inputs) from error


def failure(function: Callable[..., Any], what: str, inputs: Mapping[str, Any]) -> FunctionError:
    given = "".join(f"\n    {name} = {value!r}" for name, value in inputs.items())
    return FunctionError(f"{name_of(function)} {what}" + f"\nIt was given{given}" * bool(inputs))


def name_of(function: Callable[..., Any]) -> str:
    return getattr(
        getattr(function, "func", function), "__name__", "the claim"
    )  # a partial has its function's


class View(UserCoordinates):
    """Nothing here is rescaled. Whatever is read from `model` is."""

    def __init__(self, model: Algorithm) -> None:
        self._model = model

    @property
    def model(self) -> Any:
        return self._model

    @property
    def gamma(self) -> float:
        """The discount factor."""
        return self.model.gamma

    @cached_property
    def r_max(self) -> float:
        """The largest absolute reward."""
        return np.abs(self.rewards).max()

    @cached_property
    def rho_max(self) -> float:
        """The largest importance ratio."""
        return self.ratio.max()

    @cached_property
    def phi_max(self) -> float:
        """The length of the longest feature vector."""
        return np.linalg.norm(self.features[self.model.chain.states], axis=-1).max()

    @property
    def theta0(self) -> Floats:
        """The first θ."""
        return self._first(self.model.problem.theta0)

    @property
    def w0(self) -> Floats:
        """The first w."""
        return self._first(self.model.problem.w0)

    @property
    def fixed_point(self) -> Floats:
        """The θ at which the algorithm's mean update is zero."""
        own = isinstance(self.model, LinearAlgorithm) and self.model.has_own_fixed_point
        return self.model.user_theta(self.model.own_theta_star) if own else self.theta_star

    @property
    def chain(self) -> Chain:
        """The states that the behaviour reaches, and an entry of each array for each transition."""
        return self.model.chain

    @property
    def rewards(self) -> Floats:
        """Each transition's."""
        return self.model.chain.reward

    @property
    def ratio(self) -> Floats:
        """Each transition's importance ratio. Greedy-GQ has none, and gets 1."""
        return np.ones(len(self.rewards)) if self.model.is_control else self.model.ratio

    @cached_property
    def chances(self) -> Floats:
        """Each transition's probability under the stationary law."""
        chain = self.model.chain
        return chain.stationary[chain.state] * chain.probability

    def transition(self, o: int | Ints) -> Transition:
        """One transition by number, or several. For Greedy-GQ, γφ′ has a row for each next action."""
        chain, is_control = self.model.chain, self.model.is_control
        here, onward = (self.features[chain.states[each[o]]] for each in (chain.state, chain.next_state))
        phi = here[chain.action[o]] if is_control else here
        gamma_next_phi = self.gamma * onward * ~chain.terminated[o, None]
        return Transition(phi * 1, gamma_next_phi, self.rewards[o, None] * 1, self.ratio[o, None] * 1)

    def mean(self, function: Callable[[Transition], Any]) -> Any:
        """The expectation of a function of the transition, under the stationary law."""
        total = sum(chance * function(self.transition(o)) for o, chance in enumerate(self.chances) if chance)
        return np.asarray(total).item() if np.size(total) == 1 and np.ndim(total) < 2 else total

    def _first(self, given: Floats | None) -> Floats:
        return np.zeros(self.features.shape[-1]) if given is None else given.copy()
