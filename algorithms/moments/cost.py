"""What the exact error, the planner and the map cost, and where they stop.

The times are a formula in the problem's size, fitted on two cores of a recent x86 server. No clock is read,
so a request is taken or refused alike on every machine.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from algorithms.base.errors import InputError, LimitError
from algorithms.base.linalg import one_thread
from algorithms.mdp.chain import Chain
from algorithms.mdp.policies import behaviour_policy
from algorithms.mdp.problem import Problem
from algorithms.model.features import least_dimension
from algorithms.moments.formulation import segments
from algorithms.simulation.cost import MAX_STEPS as MAX_SIMULATED_STEPS
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run
from algorithms.updates.system import LinearSystem

MAX_SECONDS = 900
MAX_STEPS = 10**30
MAX_ENTRIES = 50_000_000  # states·n², where n is the length of e
MAX_UNKNOWNS = 5_000  # the side of the matrix L
# For the solves that do without L, and so for long jumps.
MAX_SOLVED_STATES, MAX_SOLVED_ENTRIES, MAX_SOLVED_VECTORS = 2_000, 10_000_000, 20_000_000
MAX_JUMPED_STEPS = 10**14
MAX_SEARCH_UNKNOWNS = 1_500
MAX_GIVEN_UNKNOWNS = 3_200  # with every stepsize given; some thirty powers of L are held at once
MAX_MAP_SECONDS = 300

SHORT_SECONDS = 5.0  # a route that is exact but for rounding is always taken if it is this quick
MOST_REPEATS = 32  # a power of L is applied up to this often, which is cheaper than squaring it further
CANCELLATION = 1e-6  # a variance below this share of the squared bias is left to the centred squaring
CENTRED_SLOWER = 6
LOADING_SECONDS = 0.5  # numba and the cached kernel


def squarings(steps: int) -> int:
    return int(steps // (MOST_REPEATS + 1)).bit_length()


class Size(NamedTuple):
    """`blocks` counts θ, w and the sum for an average. `active` is the number of features on in a state.

    `depth` is the most steps between two states, roughly. A deep chain mixes slowly, and its solves are slow.
    """

    states: int
    dimension: int
    blocks: int
    pairs: int
    active: float = 1.0
    decays: bool = False
    period: int = 1
    depth: int = 1

    @classmethod
    def of(cls, system: LinearSystem, averaged: bool = False) -> "Size":
        chain, process = system.chain, system.chain.process
        active = np.count_nonzero(system.features) / chain.n_states
        decays = averaged or bool(system.decay.any())
        blocks, pairs = system.blocks + averaged, chain.n_pairs
        depth = int(process.depths.max())
        return cls(process.n_states, system.dimension, blocks, pairs, active, decays, process.period, depth)

    def __str__(self) -> str:
        return f"{self.states:,} states and {self.dimension:,} features make {self.unknowns:,} moments"

    @property
    def side(self) -> int:
        return self.blocks * self.dimension + 1

    @property
    def entries(self) -> int:
        return self.states * self.side**2

    @property
    def unknowns(self) -> int:
        """The side of L: a lower triangle for each state."""
        return self.states * self.side * (self.side + 1) // 2

    @property
    def has_matrix(self) -> bool:
        return self.unknowns <= MAX_UNKNOWNS

    @property
    def solver_limits(self) -> list[tuple[int, int, str]]:
        """Each count that the solves without L are limited in, with its limit and its name."""
        return [
            (self.states, MAX_SOLVED_STATES, "states"),
            (self.entries, MAX_SOLVED_ENTRIES, "moments (states·n², for n − 1 weights)"),
            (self.pairs * self.side, MAX_SOLVED_VECTORS, "pairs of states times weights"),
        ]

    @property
    def can_solve(self) -> bool:
        return all(count <= limit for count, limit, _ in self.solver_limits)

    @property
    def seconds_per_step(self) -> float:
        per_pair = 1e-7 + 5e-11 * self.side**2 + self.active * (4e-9 + 2e-10 * self.side)
        return 1e-7 + self.pairs * per_pair + self.entries * (3.5e-9 if self.decays else 2e-9)

    @property
    def seconds_per_iteration(self) -> float:
        """Of a solve within a jump. The Poisson equation costs as much as its layers are wide."""
        poisson = 7e-11 * self.states * min(1, 6 / max(self.depth, 1))
        return 1e-4 + self._shared_step + self.unknowns * (5e-9 + poisson) + 1.7e-9 * self.side**3

    @property
    def seconds_per_squaring(self) -> float:
        return 1e-4 + 3e-9 * self.unknowns**2 + 2.7e-11 * self.unknowns**3

    @property
    def seconds_per_matrix(self) -> float:
        """To build L, and to solve with it or apply it a few dozen times."""
        return 2e-3 + 2.5e-8 * self.unknowns**2 + 1.5e-11 * self.unknowns**3

    @property
    def limit_seconds(self) -> float:
        if self.can_solve:
            iterations = 15 + 3 * self._depth + 0.06 * self._depth**2
            return iterations * (4e-4 + 3e-8 * self.entries + 5e-8 * self.pairs * self.side)
        return 4 * self.seconds_per_matrix if self.has_matrix else 0.0

    def stepping_seconds(self, steps: int) -> float:
        return LOADING_SECONDS + steps * self._shared_step if self.entries <= MAX_ENTRIES else math.inf

    def is_vast(self, steps: int) -> bool:
        """Whether stepping cannot take so many, in which case jumps are allowed a larger error."""
        return self.stepping_seconds(steps) > MAX_SECONDS

    @property
    def _depth(self) -> int:
        """A deeper chain is more like a corridor than a grid, and is no slower."""
        return min(self.depth, 80, 3 * math.isqrt(self.states))

    @property
    def _shared_step(self) -> float:
        """Two cores share a long one."""
        return self.seconds_per_step * (0.55 if self.seconds_per_step > 3e-3 else 1)

    def squaring_seconds(self, run: Run) -> float:
        if not self.has_matrix or run.schedule.decays:
            return math.inf
        seconds = 0.0
        for segment in segments(run, run.steps):
            # The variance grows as α²t, and the centred squaring takes the steps at which it is still tiny.
            centred = int(min(segment.length, CANCELLATION / np.clip(segment.alpha, 1e-30, 1) ** 2))
            products = squarings(segment.length) + CENTRED_SLOWER * squarings(centred)
            seconds += 3 * self.seconds_per_matrix + products * self.seconds_per_squaring
        return seconds

    def jumping_seconds(self, lengths: list[int], decays: bool = False) -> float:
        """For segments of these lengths. Each takes plain steps first, and then so many jumps a decade."""
        fits = self.can_solve and self.period * self.entries <= 3 * MAX_SOLVED_ENTRIES
        if not fits or sum(lengths) > MAX_JUMPED_STEPS:
            return math.inf
        plain = 120 + round(0.7 * self._depth**2)
        seconds = self.stepping_seconds(sum(min(length, plain) for length in lengths))
        per_decade = 68 if self.is_vast(sum(lengths)) else 90
        for length in lengths:
            decades = min(math.log10(max(length / 500, 1)), 9 if decays else 5.5)
            iterations = 1.8 if decays else 1.8 + self._depth * (0.1 + 0.05 * decades)
            per_jump = 6e-4 + 4e-8 * self.unknowns + 1e-9 * self.side**3
            per_jump += iterations * (self.seconds_per_iteration + 6e-10 * iterations * self.unknowns)
            seconds += self.period * (decades + 0.3) * per_decade * per_jump
        return seconds


def choose_route(run: Run, quickest: bool = False) -> tuple[str, float]:
    """The route to a curve, and its seconds with those of the limit. It raises `LimitError` past a limit."""
    require_steps(run.steps)
    size = Size.of(run.system, run.average_from is not None)
    routes = {"stepping": size.stepping_seconds(run.steps), "squaring": size.squaring_seconds(run)}
    if quickest or min(routes.values()) > SHORT_SECONDS:
        routes["jumping"] = size.jumping_seconds(
            [each.length for each in segments(run, run.steps)], run.schedule.decays
        )
    route = min(routes, key=routes.__getitem__)
    seconds = routes[route] + Size.of(run.system).limit_seconds * run.schedule.is_constant
    _require_curve(size, run.steps, seconds)
    return route, seconds


def require_within_reach(run: Run) -> None:
    """Raise at once the refusal that `exact_error` would give for the size or the length of a run.

    Parameters
    ----------
    run : Run
        Its radii play no part.

    Returns
    -------
    None
        It raises `LimitError` past a limit, and `InputError` if the algorithm is not linear.

    Examples
    --------
    >>> from algorithms import TDC, Polynomial, Run, load
    >>> require_within_reach(Run(TDC(load("coin")), Polynomial(0.01, 0.1), 10**30))
    """
    choose_route(run)


def require_within_limits(
    algorithm: type[Algorithm], problem: Problem, job: str, *, steps: int = 0, sampling: str = "markov"
) -> None:
    """Refuse a problem that is too large, before its model is built.

    What passes can still be refused later, for its stepsizes or its averaging.

    Parameters
    ----------
    algorithm : type
        A linear algorithm, such as `TDC`.
    problem : Problem
        It is not solved, and its chain's stationary law is not found.
    job : {"exact", "plan", "map"}
        `exact_error`, `best_plan` or `stepsize_map`.
    steps : int
        The horizon of the curve or the map, if it is known.
    sampling : {"markov", "iid"}
        I.i.d. samples need only one moment.

    Returns
    -------
    None
        It raises `LimitError` where no request of this kind would be taken.

    Examples
    --------
    >>> from algorithms import TDC, load
    >>> require_within_limits(TDC, load("garnet:40,4,5,12"), "exact", steps=10**5)
    """
    if job not in ("exact", "plan", "map"):
        raise InputError(f"The job must be exact, plan or map, not {job!r}.")
    size = _least_size(algorithm, problem)
    size = size._replace(states=1) if sampling == "iid" else size
    if job == "plan":
        require_plan(size, searching=False)
    elif job == "map":
        require_map(size, steps, visits=1)
    else:
        require_steps(steps)
        seconds = min(size.stepping_seconds(steps), size.jumping_seconds([steps], decays=True))
        _require_curve(size, steps, 0 if size.has_matrix else seconds)


def instead(steps: int = 0) -> str:
    """The end of a refusal: what will work, if anything."""
    return " `simulate` estimates the same error." if steps <= MAX_SIMULATED_STEPS else ""


def require_steps(steps: int) -> None:
    if steps > MAX_STEPS:
        raise LimitError(f"The exact error is computed for up to {MAX_STEPS:.0e} steps.{instead(steps)}")


def _require_curve(size: Size, steps: int, seconds: float) -> None:
    if size.entries > MAX_ENTRIES:
        raise LimitError(f"The exact error needs too much memory: {size}.{instead(steps)}")
    if seconds <= MAX_SECONDS:
        return
    if size.can_solve and steps > MAX_JUMPED_STEPS:
        raise LimitError(
            f"Beyond {MAX_JUMPED_STEPS:.0e} steps the exact error needs stepsizes that do not decay, "
            f"few blocks, and at most {MAX_UNKNOWNS:,} moments; {size}.{instead(steps)}"
        )
    within_reach = (MAX_SECONDS - LOADING_SECONDS) / (size.stepping_seconds(1) - LOADING_SECONDS)
    raise LimitError(
        f"The exact error at {steps:.3g} steps would take more than the limit of {MAX_SECONDS // 60} "
        f"minutes: {size}. About {within_reach:.2g} steps are within reach.{instead(steps)}"
    )


def require_plan(size: Size, searching: bool) -> None:
    if size.unknowns > (MAX_SEARCH_UNKNOWNS if searching else MAX_GIVEN_UNKNOWNS):
        raise LimitError(
            f"Planning by the exact error is too costly: {size}, where the limit is {MAX_SEARCH_UNKNOWNS:,}, "
            f"or {MAX_GIVEN_UNKNOWNS:,} with the stepsizes given.{instead()}"
        )


def seconds_per_visit(size: Size, steps: int) -> float:
    """For one point of a map."""
    seconds = 1.5 * size.seconds_per_matrix + squarings(steps) * size.seconds_per_squaring
    return seconds if size.has_matrix else math.inf


def require_map(size: Size, steps: int, visits: int) -> None:
    require_steps(steps)
    if visits * seconds_per_visit(size, steps) > MAX_MAP_SECONDS:
        limit = f"the limit of {MAX_MAP_SECONDS // 60} minutes"
        raise LimitError(f"The map would take more than {limit}: {size}.{instead(steps)}")


def _least_size(algorithm: type[Algorithm], problem: Problem) -> Size:
    """No larger than the model's, and the same unless the features are many and dependent."""
    # A behaviour that explores reaches what the uniform one does, and finding it could take long.
    if isinstance(problem.behaviour, str) and float(problem.behaviour.partition(":")[2] or 0) > 0:
        problem = replace(problem, behaviour="uniform")
    chain = Chain.of(problem.mdp, behaviour_policy(problem))
    features, tabular = problem.features, isinstance(problem.features, str) and problem.features == "tabular"
    dimension = least_dimension(features, chain.states)
    active = 1.0 if tabular else float(dimension)
    if not isinstance(features, str):
        active = min(active, np.count_nonzero(features[chain.states]) / chain.n_states)
    return Size(chain.n_states, dimension, len(algorithm.blocks), chain.n_pairs, active)


@contextmanager
def arithmetic() -> Iterator[None]:
    """Overflow passes in silence, since unstable stepsizes cause it and the results report it."""
    # Once glibc has freed a block this large it keeps smaller ones, and temporaries cause no page faults.
    np.empty(30 * 2**20, np.uint8)
    with np.errstate(all="ignore"), one_thread:
        yield
