"""The Markov chain that the behaviour policy makes of an MDP.

A terminating transition keeps its reward and draws the next state from the start distribution in the same
step, so an episodic problem is a continuing chain with no dummy step. Only reached states are kept.

The stationary law is found by the elimination of Grassmann, Taksar and Heyman. It never subtracts, so each
probability has a small relative error however rare its state is. A linear solve or an eigenvector can be
wrong in the first digit on a nearly reducible chain.
"""

import json
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError, SeveralClassesError
from algorithms.base.linalg import one_thread
from algorithms.mdp.policies import reachable
from algorithms.mdp.problem import MDP, NAMES_LISTED

SAMPLINGS = ("markov", "iid")
SAME_LAW = 1e-12  # for the sum of the differences between two laws
KEEP_PAYING = 'with terminal_reward = "forever" to keep any rewards that they go on paying'


@dataclass(frozen=True, eq=False)
class Chain:
    """States are renumbered from 0, and `states` gives each one's number in the MDP.

    The arrays from `state` on have one entry per transition, sorted by state. `probability` is that of
    the action and its outcome together, given the state. `next_state` is 0, and means nothing, where
    `terminated` is set. With `sampling` "iid", each step draws its state afresh from the stationary law,
    and `next_state` only says which features come next.
    """

    mdp: MDP
    states: Ints
    behaviour: Floats
    start: Floats
    state: Ints
    action: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    terminated: Bools
    sampling: str = "markov"

    @classmethod
    def of(cls, mdp: MDP, behaviour: Floats) -> "Chain":
        chain = cls._reached(mdp, behaviour)
        if mdp.start_word != "stationary":
            return chain
        try:
            recurrent = chain.recurrent
        except SeveralClassesError as error:
            raise InputError(f'start = "stationary" cannot be used. {error}') from error
        if not recurrent.all():
            inside = np.isin(np.arange(mdp.n_states), chain.states[recurrent])
            chain = cls._reached(replace(mdp, start=inside / inside.sum()), behaviour)
        # With no restarts the law does not depend on the start, so it need not be found twice.
        chain.start[:] = chain.stationary
        return chain

    @classmethod
    def _reached(cls, mdp: MDP, behaviour: Floats) -> "Chain":
        probability = behaviour[mdp.state, mdp.action] * mdp.probability
        reached = reachable(mdp, probability)
        stuck = np.flatnonzero(reached & ~mdp.available.any(axis=1))
        if (unusable := stuck[mdp.start[stuck] > 0]).size:
            raise InputError(mdp.why_no_start(unusable))
        if stuck.size:
            raise InputError(
                f"The behaviour reaches {mdp.name_states(stuck)}, where no action is available. "
                f"If episodes end in such states, {_how_to_list(mdp, stuck)}, or mark the transitions into "
                "them as terminated."
            )
        kept = reached[mdp.state] & (probability > 0)
        if mdp.gamma == 1 and not mdp.terminated[kept].any():
            raise InputError(
                "gamma = 1 needs episodes, but the behaviour reaches no terminating transition. "
                + _how_to_make_episodes(mdp, kept)
            )
        number = np.cumsum(reached) - 1
        return cls(
            mdp=mdp,
            states=np.flatnonzero(reached),
            behaviour=behaviour[reached],
            start=mdp.start[reached],
            state=number[mdp.state[kept]],
            action=mdp.action[kept],
            next_state=np.where(mdp.terminated, 0, number[mdp.next_state])[kept],
            probability=probability[kept],
            reward=mdp.reward[kept],
            terminated=mdp.terminated[kept],
        )

    @property
    def n_states(self) -> int:
        return len(self.states)

    @property
    def process(self) -> "Chain":
        """The same transitions, between the states that a run remembers. I.i.d. samples leave it only one."""
        return self if self.sampling == "markov" else self._memoryless

    @property
    def process_state(self) -> Ints:
        """Each state's number in `process`."""
        return np.arange(self.n_states) * (self.process is self)

    @cached_property
    def _memoryless(self) -> "Chain":
        chance, only = self.stationary[self.state] * self.probability, np.zeros_like(self.state)
        one_state = replace(self, states=self.states[:1], start=np.ones(1), sampling="markov")
        return replace(one_state, state=only, next_state=only, probability=chance)

    @cached_property
    def available(self) -> Bools:
        """[s, a]: whether the MDP has the action there, even if the behaviour never takes it."""
        return self.mdp.available[self.states]

    @cached_property
    def discount(self) -> Floats:
        """Per transition: γ, or 0 where the episode ends."""
        return np.where(self.terminated, 0.0, self.mdp.gamma)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """P, the state transition matrix with restarts."""
        going_on = self.by_state_pair(np.where(self.terminated, 0.0, self.probability))
        ending = np.bincount(self.state, self.probability * self.terminated, self.n_states)
        return going_on + sparse.csr_array(ending[:, None]) @ sparse.csr_array(self.start[None, :])

    @cached_property
    def n_pairs(self) -> int:
        """How many pairs of states a transition joins, with the end of an episode as a state."""
        going_on = self.by_state_pair(np.where(self.terminated, 0.0, 1.0)).nnz
        return going_on + len(np.unique(self.state[self.terminated]))

    def by_state_pair(self, weights: Floats) -> sparse.csr_array:
        """[s, s′]: the sum of the transitions' weights."""
        total = sparse.csr_array((weights, (self.state, self.next_state)), shape=(self.n_states,) * 2)
        total.eliminate_zeros()
        return total

    @cached_property
    def recurrent(self) -> Bools:
        """The one closed class. It is read off the graph, so a rare state is not taken for a transient."""
        _, component = csgraph.connected_components(self.matrix, connection="strong")
        source, sink = (component[ends] for ends in self.matrix.nonzero())
        closed = np.setdiff1d(component, source[source != sink])
        if len(closed) > 1:
            classes = "; ".join(self.name_states(component == label) for label in closed[:6])
            raise SeveralClassesError(
                f"The behaviour can end up in {len(closed)} closed classes ({classes}), so it has no single "
                "stationary law, and the theorems do not apply. "
                f"If episodes end in these states, {self.how_to_end(np.isin(component, closed))}."
            )
        return component == closed[0]

    @cached_property
    def depths(self) -> Ints:
        """The fewest steps from the first recurrent state to each other one. A transient state has −1."""
        steps = csgraph.dijkstra(self.matrix, indices=int(self.recurrent.argmax()), unweighted=True)
        return np.where(self.recurrent, steps, -1).astype(np.int64)

    @cached_property
    def period(self) -> int:
        (source, sink), depths = self.matrix.nonzero(), self.depths
        return int(np.gcd.reduce((depths[source] + 1 - depths[sink])[self.recurrent[source]]))

    @cached_property
    def stationary(self) -> Floats:
        """μ, which is 0 on transient states."""
        law = np.zeros(self.n_states)
        law[self.recurrent] = stationary_law(self.matrix[self.recurrent][:, self.recurrent].toarray())
        return law

    @property
    def starts_stationary(self) -> bool:
        """Whether the start is the stationary law, up to rounding. With several closed classes it is not."""
        try:
            return bool(np.abs(self.start - self.stationary).sum() <= SAME_LAW)
        except SeveralClassesError:
            return False

    @property
    def changes(self) -> tuple[str, ...]:
        """What making the chain did to the problem, as sentences."""
        mdp, sentences = self.mdp, []
        if self.terminated.any():
            sentences.append(
                "Episodes are joined into one chain: a terminating transition keeps its reward, has no "
                "next features, and restarts from the start distribution in the same step."
            )
        dropped = np.setdiff1d(np.arange(mdp.n_states), self.states)
        if dropped.size:
            sentences.append(
                f"Dropped {mdp.name_states(dropped)}, which the behaviour never reaches without the "
                f"episode ending; {self.n_states} of {mdp.n_states} states are used."
            )
        if masked := np.count_nonzero(~self.available):
            sentences.append(
                f"Masked the unavailable actions, which have no outcomes or a reward of −inf: {masked} of "
                "the pairs of state and action."
            )
        if self._repeats_a_next_state():
            sentences.append("Outcomes that share a next state are kept apart, each with its own reward.")
        if not self.recurrent.all():
            sentences.append(
                f"Kept {self.name_states(~self.recurrent)}, which the behaviour leaves for ever: such a "
                "state has no weight in the means, and its features are spanned by the other states'."
            )
        if self.process.period > 1:
            sentences.append(
                f"The chain is periodic, with period {self.period}, and is left so: the theorems do not "
                "apply, but the algorithm can be run."
            )
        return tuple(sentences)

    def how_to_end(self, chosen: Bools) -> str:
        """Advice on making these closed states terminal without changing the others' values."""
        advice = _how_to_list(self.mdp, self.states[chosen])
        if self.mdp.gamma < 1 and self.reward[chosen[self.state]].any():
            return f"{advice}, {KEEP_PAYING}"
        return advice

    def state_name(self, state: int) -> str:
        return self.mdp.state_name(self.states[state])

    def name_states(self, chosen: Bools) -> str:
        return self.mdp.name_states(self.states[chosen])

    def name_transition(self, o: int) -> str:
        pair = self.mdp.name_pair(self.states[self.state[o]], self.action[o])
        arrival = "end" if self.terminated[o] else self.state_name(self.next_state[o])
        return f"{pair} → {arrival}, reward {self.reward[o]:.6g}"

    def _repeats_a_next_state(self) -> bool:
        pair = self.state * self.mdp.n_actions + self.action
        keys = np.sort((pair * self.n_states + self.next_state)[~self.terminated])
        return bool((np.diff(keys) == 0).any())


def _how_to_make_episodes(mdp: MDP, kept: Bools) -> str:
    """Toolboxes that have no terminal states write the end of an episode as an absorbing one."""
    absorbing = np.setdiff1d(mdp.state[kept], mdp.state[kept & (mdp.next_state != mdp.state)])
    if not absorbing.size or np.isin(mdp.state[kept], absorbing).all():
        return "Lower gamma, or list the states in which episodes end under the key terminal."
    pays = mdp.reward[kept & np.isin(mdp.state, absorbing)].any()
    return (
        f"It is absorbed in {mdp.name_states(absorbing)}. If episodes end in such states, "
        f"{_how_to_list(mdp, absorbing)}"
        + (', with terminal_reward = "once" or "ignored" for their own rewards.' if pays else ".")
    )


def _how_to_list(mdp: MDP, states: Ints) -> str:
    listed = np.union1d(states, mdp.terminal.states if mdp.terminal else states).tolist()
    written = json.dumps(
        list(map(mdp.state_name, listed)) if mdp.state_labels else listed, ensure_ascii=False
    )
    return "list them under the key terminal" + (
        f" (terminal = {written})" if len(listed) <= NAMES_LISTED else ""
    )


PANEL = 64  # states eliminated between two matrix products


@one_thread
def stationary_law(matrix: Floats) -> Floats:
    """Overwrites `matrix`."""
    last = len(matrix) - 1
    for first in range(0, last, PANEL):
        count, rest = min(PANEL, last - first), matrix[first:, first:]
        # Only the states that the panel touches change. On a grid they are few.
        touched = (np.arange(len(rest)) < count) | rest[:count].any(axis=0) | rest[:, :count].any(axis=1)
        if 2 * np.count_nonzero(touched) < len(rest):
            among = np.ix_(touched, touched)
            rest[among] = _eliminated(rest[among], count)
        else:
            _eliminated(rest, count)

    law = np.ones(last + 1)
    for k in reversed(range(last)):
        law[k] = law[k + 1 :] @ matrix[k + 1 :, k]
        law[k:] /= law[k:].sum()
    return law


def _eliminated(matrix: Floats, count: int) -> Floats:
    """The first states, in place."""
    for k in range(count):
        done, rest = slice(k), slice(k + 1, None)
        matrix[k, rest] += matrix[k, done] @ matrix[done, rest]
        matrix[rest, k] += matrix[rest, done] @ matrix[done, k]
        # The floor is reached only where the way out of a state is too rare for float64.
        matrix[rest, k] /= max(matrix[k, rest].sum(), 1e-300)
    matrix[count:, count:] += matrix[count:, :count] @ matrix[:count, count:]
    return matrix
