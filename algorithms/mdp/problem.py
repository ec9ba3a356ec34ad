"""A finite MDP, stored as a table of outcomes.

An outcome is one thing that can follow an action: a next state, a reward, and whether the episode ends.
Termination belongs to the outcome, since one state can be entered both with and without it, and one next
state can come with several rewards.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints

NAMES_LISTED = 12


def listing(names: Sequence[str], count: int | None = None, separator: str = ", ") -> str:
    """The names as a phrase, cut short if there are many. `count` is for a list that is short already."""
    more = (len(names) if count is None else count) - NAMES_LISTED
    return separator.join(names[:NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")


class Terminal(NamedTuple):
    """The states listed as terminal, with all that is needed to read them again under another γ or list."""

    states: Ints
    reward: str | None  # the word given as terminal_reward
    outcomes: Floats  # of every state, as they were before the terminal states ended the episodes


@dataclass(frozen=True, eq=False)
class MDP:
    """One entry of each array per outcome, sorted by state and action. Every probability is positive.

    `start_word` is "uniform" or "stationary", where the start was given so. The stationary law belongs to a
    behaviour, so `Chain` finds it, and `start` is then only spread over the states among which it looks.

    `numbered` holds "states" or "actions" where their names were written as numbers. `pair_rewards` is
    [s, a], where the rewards were given as [s] or [s][a]. `changes` holds the sentences that follow from
    these fields and from `terminal`, and which are therefore never saved. `tuples` holds the names of the
    states or actions as they were written, where some were tuples.
    """

    n_states: int
    n_actions: int
    gamma: float
    start: Floats
    state: Ints
    action: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    terminated: Bools
    state_labels: tuple[str, ...] | None = None
    action_labels: tuple[str, ...] | None = None
    start_word: str | None = None
    numbered: tuple[str, ...] = ()
    terminal: Terminal | None = None
    pair_rewards: Floats | None = field(default=None, compare=False)
    changes: tuple[str, ...] = ()
    tuples: dict[str, tuple[Any, ...]] = field(default_factory=dict, compare=False)

    def outcomes(self) -> Floats:
        """Rows of [state, action, next state, probability, reward, terminated]."""
        columns = (self.state, self.action, self.next_state, self.probability, self.reward, self.terminated)
        return np.stack(columns, axis=1, dtype=float)

    @cached_property
    def available(self) -> Bools:
        """[s, a]: whether the action has any outcome."""
        available = np.zeros((self.n_states, self.n_actions), dtype=bool)
        available[self.state, self.action] = True
        return available

    @property
    def _counted_from_one(self) -> dict[str, int]:
        """The number of the states, and of the actions, if no outcome has the one numbered 0."""
        rows = self.terminal.outcomes if self.terminal else self.outcomes()
        counts = {}
        if not self.state_labels and rows[:, [0, 2]].all():
            counts["states"] = self.n_states
        if not self.action_labels and rows[:, 1].all():
            counts["actions"] = self.n_actions
        return counts

    @property
    def counting_advice(self) -> str:
        """How to say that the states or the actions count from 1, if they seem to."""
        counts = self._counted_from_one
        lists = [
            f"{key} = {list(range(1, n)) if n <= NAMES_LISTED else f'[1, 2, …, {n - 1}]'}"
            for key, n in counts.items()
        ]
        kinds = " and ".join(counts)
        return (
            f"The {kinds} seem to count from 1. If so, say it with {' and '.join(lists)}." if counts else ""
        )

    def why_no_start(self, states: Ints, subject: str = "start") -> str:
        """For states in which episodes are to start, but which have no action."""
        is_terminal = self.terminal is not None and np.isin(states, self.terminal.states).all()
        cause = "which is listed in terminal" if is_terminal else "where no action is available"
        fix = 'Give start: a state where episodes begin, a distribution over such states, or "uniform".'
        if not is_terminal and 0 in states and "states" in self._counted_from_one:
            fix = f"{self.counting_advice} Otherwise give another start."
        return f"{subject} puts an episode in {self.name_states(states)}, {cause}. {fix}"

    def state_name(self, state: int) -> str:
        return self.state_labels[state] if self.state_labels else str(state)

    def action_name(self, action: int) -> str:
        return self.action_labels[action] if self.action_labels else str(action)

    def name_states(self, states: Sequence[int] | Ints) -> str:
        """The states as a phrase, cut short if there are many."""
        names = listing([self.state_name(state) for state in states[:NAMES_LISTED]], len(states))
        return f"state{'s' if len(states) > 1 else ''} {names}"

    def name_pair(self, state: int, action: int) -> str:
        return f"state {self.state_name(state)}, action {self.action_name(action)}"


@dataclass(frozen=True)
class Summary:
    """Which problem was solved. Its fields are for JSON, and it prints as a sentence or two."""

    states: int
    actions: int
    features: int
    behaviour: str
    target: str | None
    feature_kind: str

    def __str__(self) -> str:
        states, actions, features = (
            f"{count:,} {noun}{'' if count == 1 else 's'}"
            for count, noun in ((self.states, "state"), (self.actions, "action"), (self.features, "feature"))
        )
        target = f" Target: {self.target}." if self.target else ""
        return (
            f"{states}, {actions} and {features} ({self.feature_kind}). Behaviour: {self.behaviour}.{target}"
        )


@dataclass(frozen=True, eq=False)
class Problem:
    """Words such as "uniform" stay words, so they follow a change of γ and survive saving.

    `changes` holds a sentence for each thing that reading the problem did to it. `file` is the one that it
    was read from, which no result may replace.
    """

    mdp: MDP
    behaviour: str | Floats = "uniform"
    target: str | Floats = "behaviour"
    features: str | Floats = "tabular"
    theta0: Floats | None = None
    w0: Floats | None = None
    name: str = "problem"
    changes: tuple[str, ...] = ()
    file: str | None = field(default=None, compare=False)

    @property
    def target_is_behaviour(self) -> bool:
        return isinstance(self.target, str) and self.target == "behaviour"

    def summary(self, control: bool = False) -> Summary:
        """The problem as written. With `control`, features are of state and action, and no target is used."""
        mdp, features = self.mdp, self.features
        if not isinstance(features, str):
            count, kind = features.shape[-1], "table"
        elif features == "tabular":
            count, kind = mdp.n_states * (mdp.n_actions if control else 1), features
        else:
            count, kind = int(features.removeprefix("random:").split(",")[0]), features
        target = None if control else _kind_of(self.target)
        return Summary(mdp.n_states, mdp.n_actions, count, _kind_of(self.behaviour), target, kind)


def _kind_of(policy: str | Floats) -> str:
    if isinstance(policy, str):
        return policy
    return "deterministic" if ((policy == 0) | (policy == 1)).all() else "table"
