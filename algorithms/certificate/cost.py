"""What a certificate costs, how much effort its search gets, and where it stops.

The times are a formula in the problem's size, fitted on one core of a recent x86 server. No clock is read, so
a request is taken or refused alike on every machine.
"""

import math

import numpy as np

from algorithms import moments
from algorithms.base.errors import InputError, LimitError
from algorithms.base.limits import require_at_most
from algorithms.certificate.dynamics import count_transitions
from algorithms.moments.cost import MAX_SECONDS, Size, instead
from algorithms.stepsizes import Segment
from algorithms.updates.run import Run

MAX_ENTRIES = 5_000_000  # blocks·states·n², where n is the length of e
MAX_VECTORS = 5_000_000  # transitions·n
SEARCH_SECONDS, EXTRA_SECONDS = 0.35, 0.7  # what a small problem's search is given, and more if p stays low
FEWEST_ROUNDS, MOST_ROUNDS = 45, 300
CHECK_ROUNDS = 4  # what the check costs, in rounds


def estimated_seconds(run: Run) -> float:
    """Estimate how long `certify` takes, from sizes alone.

    Parameters
    ----------
    run : Run
        A linear algorithm with constant or blockwise stepsizes.

    Returns
    -------
    float
        Seconds on one core, with the exact error and without the search for smaller stepsizes. Where
        only a low p is found, a second or two more go into it. The estimate is inf where `certify` refuses
        the run at once: it is too large, its stepsizes decay, or it is not linear.

    Examples
    --------
    >>> from algorithms import TDC, Polynomial, Run, load
    >>> estimated_seconds(Run(TDC(load("random-walk")), Polynomial(0.01, 0.1), 100_000)) < 1
    True
    """
    try:
        require_within_reach(run)
    except InputError:
        return math.inf
    exact = moments.estimated_seconds(run.model, run.schedule, run.steps, average_from=run.average_from)
    return float(exact + _search_seconds(run))


def require_within_reach(run: Run) -> None:
    system = run.system
    if run.schedule.decays:
        raise InputError(
            "There is no certificate for decaying stepsizes. Use constant ones, or blocks that halve them."
        )
    moments.require_within_reach(run)
    entries = len(blocks_of(run)) * system.chain.n_states * system.size**2
    require_at_most(entries, MAX_ENTRIES, "entries in a certificate (blocks·states·n², for n − 1 weights)")
    vectors = Size.of(system).pairs * system.size  # no more than the true count, and quicker to find
    vectors = vectors if vectors > MAX_VECTORS else count_transitions(system) * system.size
    require_at_most(
        vectors, MAX_VECTORS, "numbers to check a certificate on (transitions·n, for n − 1 weights)"
    )
    for count, limit, what in Size.of(system).solver_limits:
        require_at_most(count, limit, f"{what} for a certificate")
    if _search_seconds(run) > MAX_SECONDS:
        raise LimitError(
            f"A certificate is out of reach: {Size.of(system)}, in {count_transitions(system):,} transitions "
            f"and {len(blocks_of(run)):,} block(s) of stepsizes. The limit is {MAX_SECONDS // 60} minutes."
            + instead(run.steps)
        )


def blocks_of(run: Run) -> list[Segment]:
    """The stretches of constant stepsizes. A run of no steps has one, of length 0."""
    blocks = run.schedule.segments(max(run.steps, 1))
    return blocks if run.steps else [blocks[0]._replace(length=0)]


def search_rounds(run: Run) -> int:
    return int(np.clip(SEARCH_SECONDS / _seconds_per_round(run), FEWEST_ROUNDS, MOST_ROUNDS))


def extra_rounds(run: Run) -> int:
    return int(min(EXTRA_SECONDS / _seconds_per_round(run), MOST_ROUNDS))


def planned_rounds(run: Run) -> int:
    """Given radii get half as many again, after the search for the smallest ones."""
    return CHECK_ROUNDS + search_rounds(run) * (2 if run.is_plain else 3) // 2


def _search_seconds(run: Run) -> float:
    return planned_rounds(run) * _seconds_per_round(run)


def _seconds_per_round(run: Run) -> float:
    system, n = run.system, run.system.size
    per_matrix = 3e-6 + 6e-8 * n**2 + 4e-10 * n**3
    matrices = count_transitions(system) + 3 * system.chain.n_states
    return len(blocks_of(run)) * (3e-4 + matrices * per_matrix + 6 * Size.of(system).seconds_per_iteration)
