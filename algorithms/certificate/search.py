"""The search for a good certificate, the effort that it gets, and where it stops.

Each source of candidates has a few numbers, its design, which a local search tunes. Effort is counted in
rounds, each a solve and a pass over the transitions. Their times are a formula in the problem's size, fitted
on two cores of a recent x86 server. No clock is read, so a request has the same result on every machine.
"""

import contextlib
import math
from typing import Any

import numpy as np
from scipy import optimize

from algorithms import moments
from algorithms.base.errors import InputError, LimitError
from algorithms.base.limits import require_at_most
from algorithms.base.progress import Progress
from algorithms.certificate.draft import FAILURES, NO_TRIAL, Draft, Score
from algorithms.certificate.dynamics import SHARED_FROM, Dynamics, count_transitions, rank_of
from algorithms.certificate.march import FINENESS, March
from algorithms.certificate.mean_path import MOST_PANELS
from algorithms.certificate.steady import Steady
from algorithms.moments.cost import MAX_SECONDS, Size, instead
from algorithms.updates.run import Run

MAX_ENTRIES = 50_000_000  # knots·states·n², where n is the length of e
MAX_VECTORS = 50_000_000  # transitions·n·the rank of an update
LOW_ORDER = 4  # below this p, the tails are heavy
MARCH_SECONDS, STEADY_SECONDS = 0.5, 0.35  # what the tuning of a small problem is given
SMALL_ROUND = 3.5e-3  # seconds. A larger problem gets only steady candidates, if its schedule has any
FEWEST_ROUNDS, MOST_ROUNDS = 30, 300  # for each block, of steady candidates
LONG_TUNING = 1.0  # seconds. Where those fewest rounds would take longer, they gain little and are cut
TRIALS_BEFORE_RESTART, FAILED = 80, 1e9  # the second is the score of a design that gives no certificate
GAIN = 2e-3  # a change of the design that lowers the score by less is not followed up
COSTS_LESS = " Constant stepsizes, and a few blocks of them, cost far less than a decay."


class Effort:
    """The rounds that each source is given for a run, and that it then needs to finish and be checked."""

    def __init__(self, run: Run) -> None:
        system, n, T = run.system, run.system.size, max(run.steps, 1)
        size, transitions, decays = Size.of(system), count_transitions(system), run.schedule.decays
        passing = (transitions + 3 * size.states) * (8e-6 + 6e-8 * n**2 + 4e-10 * n**3)
        if (is_shared := transitions * n**2 > SHARED_FROM) and decays:  # the cores share a large pass
            passing *= 0.55
        elif is_shared:  # steady candidates need few eigenvalues, so their solves count
            passing = transitions * (5e-6 + 4e-9 * n**2 + 1.5e-10 * n**3) + size.states * 2.5e-9 * n**3
            passing += 2.5e-8 * size.depth * size.unknowns
        self.round_seconds = passing + 9 * size.seconds_per_iteration

        blocks = len(run.schedule.segments(T))
        panels = min(MOST_PANELS, 1 + (1.4 if decays else 0.9) * math.log(T)) + 2 * (blocks - 1)
        self.march = MARCH_SECONDS / self.round_seconds
        self.march_finish = panels * (40 if decays else 25)
        self.marches = decays or (self.round_seconds < SMALL_ROUND and blocks <= MOST_PANELS)

        fewest = min(int(LONG_TUNING / self.round_seconds), FEWEST_ROUNDS)
        self.steady = blocks * np.clip(STEADY_SECONDS // self.round_seconds / blocks, fewest, MOST_ROUNDS)
        self.is_dear = bool(fewest < FEWEST_ROUNDS)
        self.steady_panels = int(np.clip(0.2 / self.round_seconds, 3, 300))
        self.knots = FINENESS * panels if self.marches else self.steady_panels + 2 * blocks
        self.rounds = (
            self.march + self.march_finish
            if self.marches
            else self.steady + (11 * blocks if self.is_dear else 4 * self.knots)
        )
        # A march repeats the panels that fail, and without a decay steady candidates follow it.
        self.seconds = self.rounds * self.round_seconds * ((1.6 if decays else 2) if self.marches else 1)
        if self.is_dear:  # on a deep chain a round's solve is slow too, about half as slow as the limit
            self.seconds += self.rounds * (size.limit_seconds - size._replace(depth=1).limit_seconds) / 2


def estimated_seconds(run: Run) -> float:
    """Estimate how long `certify` takes, from sizes alone.

    Parameters
    ----------
    run : Run
        Of a linear algorithm.

    Returns
    -------
    float
        Seconds on two cores, with the exact error and without the search for smaller stepsizes. Where only a
        low p is found, or the given radii are too small, the search takes about twice as long. The estimate
        is inf where `certify` refuses the run at once: it is too large, or it is not linear.

    Examples
    --------
    >>> from algorithms import TDC, Polynomial, Run, load
    >>> estimated_seconds(Run(TDC(load("random-walk")), Polynomial(0.01, 0.1), 100_000)) < 3
    True
    """
    try:
        require_within_reach(run)
    except InputError:
        return math.inf
    exact = moments.estimated_seconds(run.model, run.schedule, run.steps, average_from=run.average_from)
    return float(exact + Effort(run).seconds)


def require_within_reach(run: Run) -> None:
    moments.require_within_reach(run)
    system, size = run.system, Size.of(run.system)
    vectors = size.pairs * system.size  # no more than the true count, and quicker to find
    vectors = vectors if vectors > MAX_VECTORS else count_transitions(system) * system.size * rank_of(system)
    require_at_most(
        vectors, MAX_VECTORS, "numbers to check a certificate on (transitions·n·rank, for n − 1 weights)"
    )
    effort = Effort(run)
    entries = round(effort.knots * size.entries)
    require_at_most(entries, MAX_ENTRIES, "entries in a certificate (knots·states·n², for n − 1 weights)")
    for count, limit, what in size.solver_limits:
        require_at_most(count, limit, f"{what} for a certificate")
    if effort.seconds > MAX_SECONDS:
        raise LimitError(
            f"A certificate is out of reach: {size}, in {count_transitions(system):,} transitions and about "
            f"{effort.knots:,.0f} knots. The limit is {MAX_SECONDS // 60} minutes."
            f"{COSTS_LESS * run.schedule.decays}{instead(run.steps)}"
        )


class Search:
    """`least_energy` is the scale of V for a run that starts at rest."""

    def __init__(self, run: Run, dynamics: Dynamics, least_energy: float, progress: Progress) -> None:
        self.inputs, self.effort, self.progress = (run, dynamics, least_energy), Effort(run), progress
        self.done = 0

    def drafts(self, score: Score, enough: float = -math.inf, useless: float = math.inf) -> list[Draft]:
        """Each source's best, the lowest score first. Tuning ends at `enough`, and drops the `useless`."""
        self.score, self.enough, self.useless, effort = score, enough, useless, self.effort
        found, is_given = list[Draft](), enough > -math.inf
        if effort.marches:  # given radii can be a near miss, and the search for them often ends early
            found += self._tuned(March(*self.inputs), effort.march * (3 if is_given else 1))
        if not (self.inputs[0].schedule.decays or any(score(each) <= enough for each in found)):
            # With heavy tails the radii are steep in p, so effort pays. After a good march, a little will do.
            share = (0.25 if any(each.p >= LOW_ORDER for each in found) else 3) if effort.marches else 1
            found += self._tuned(
                Steady(*self.inputs, effort.steady_panels, effort.is_dear), share * effort.steady
            )
        return sorted((each for each in found if score(each) < useless), key=score)

    def _tuned(self, source: March | Steady, rounds: float) -> list[Draft]:
        """Down the orders until one works, then along each number, and then by Nelder and Mead's method."""
        self.source, self.rounds, self.best, self.began, self.goal = source, rounds, NO_TRIAL, 0.0, -math.inf
        with contextlib.suppress(StopIteration):
            for design in source.first_designs:
                if self._try(design) < FAILED:
                    break
            if self.best is NO_TRIAL:
                return []
            factors, self.began = np.array(source.first_factors), source.spent
            for i in (0, 1, 2, *range(len(factors))):
                factors[i] = self._along(i, factors[i])
                self.goal = self.enough  # not sooner, since a higher p makes a good bound much better
            while True:
                corner = np.log(self.best.design)
                simplex = np.vstack([corner, corner + np.diag(np.log(source.first_factors))])
                options = {"initial_simplex": simplex, "maxfev": TRIALS_BEFORE_RESTART}
                optimize.minimize(
                    lambda x: self._try(np.exp(x)), corner, method="Nelder-Mead", options=options
                )
        with contextlib.suppress(*FAILURES):
            return source.finish(self.best, self.score) if self.best.score < self.useless else []
        return []

    def _along(self, i: int, factor: float) -> float:
        """Change one number, either way, while that helps. The result is the factor to try next time."""
        if self.best.design._fields[i] == "w_weight" and len(self.source.dynamics.rows) == 1:
            return factor
        for way in (factor, 1 / factor):
            change = np.where(np.arange(len(self.best.design)) == i, way, 1)
            moves = 0
            while moves < 3 and self.best.score - GAIN > self._try(change * self.best.design):
                moves += 1
            if moves:
                return way if moves == 3 else way**0.5
        return factor**0.5

    def _try(self, numbers: Any) -> float:
        """The design's score. Raises `StopIteration` once the tuning is over."""
        best, rounds = self.best, self.rounds / (1 if self.best.score < self.useless + 0.5 else 3)
        self.done = max(self.done, round(min(self.source.spent, self.effort.rounds)))
        self.progress(self.done, round(self.effort.rounds))
        if best is not NO_TRIAL and (best.score <= self.goal or self.source.spent - self.began >= rounds):
            raise StopIteration
        usual: Any = self.source.first_designs[0]
        numbers = np.clip(numbers, np.divide(usual, 1e3), np.multiply(usual, [10, *[1e3] * (len(usual) - 1)]))
        trial = self.source.attempt(usual._make(numbers.tolist()), best, self.score)
        self.best = trial if trial.score < best.score else best
        return trial.score if trial.score < FAILED else FAILED
