"""From a run to its certification: the exact error, the search, the check, and the theorem."""

import math
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from algorithms.base.errors import InputError
from algorithms.base.progress import Progress, silent
from algorithms.certificate import cost, reasons
from algorithms.certificate.certification import Certification, SmallerStepsizes, arrays_of
from algorithms.certificate.dynamics import Dynamics, units_of
from algorithms.certificate.guarantee import Guarantee, Quantity
from algorithms.certificate.search import Proof, Search
from algorithms.model.model import Radii
from algorithms.moments import Moments, exact_error
from algorithms.stepsizes import Polynomial, Schedule, rounded
from algorithms.updates.run import Run

FLOOR = 1e-9  # of the starting error: the remainder is never asked to be smaller
W_SHARE = 0.1  # the smallest radii are those with the least R_θ·R_w^W_SHARE
LOW_ORDER, HUGE = 4, 10  # a certificate is poor if p is below the one and R_θ is above this many typical θ
DIVISORS = (10, 100, 1000)


def certify(
    run: Run,
    *,
    quantity: str = "error",
    slack: float = 0.1,
    exact: Moments | None = None,
    suggest_stepsizes: bool = True,
    progress: Progress | None = None,
) -> Certification:
    """Prove a bound on the error of a projected linear algorithm, close to its true error.

    Parameters
    ----------
    run : Run
        A linear algorithm with constant or blockwise stepsizes. Without radii, the result has the smallest
        that were found to keep the bound within `slack`. With radii, it has the best bound found for those.
        The w-ball may be unbounded, but not the θ-ball alone.
    quantity : {"error", "msve", "mspbe"}
        The error whose mean is bounded.
    slack : float
        The share by which the bound may exceed the exact error at the last step. With given radii that do not
        achieve it, `reason` names radii that do.
    exact : Moments, optional
        The result of `exact_error` for this run, if you have it already.
    suggest_stepsizes : bool
        Where there is no certificate, or only one with huge radii or for an unstable run, whether to search
        again with stepsizes 10, 100 and 1,000 times smaller. Each try costs as much as the first.
    progress : callable, optional
        It is called with the work done and the work in all, for one stage after another.

    Returns
    -------
    Certification
        The bound and its radii, or the reason that there is none.

    Raises
    ------
    InputError
        If the stepsizes decay, w alone has a radius, or `exact` belongs to another run.
    LimitError
        If the run is too large, which is where `estimated_seconds` is inf.

    Examples
    --------
    >>> from algorithms import TDC, Polynomial, Run, load
    >>> found = certify(Run(TDC(load("random-walk")), Polynomial(0.01, 0.1), steps=100_000))
    >>> found.certified, round(found.exact, 5), round(found.bound, 4)
    (True, 0.00138, 0.0015)
    """
    _require_valid(run, quantity, slack, exact)
    progress = progress or silent
    found, is_good = _certify(run, quantity, slack, exact, progress)
    if is_good or not suggest_stepsizes:
        return found
    smaller = _smaller_stepsizes(run, quantity, slack, progress)
    advice = reasons.smaller_stepsizes(run, smaller, DIVISORS[-1])
    return replace(found, smaller_stepsizes=smaller, reason=f"{found.reason} {advice}")


def _require_valid(run: Run, quantity: str, slack: float, exact: Moments | None) -> None:
    cost.require_within_reach(run)
    if quantity not in reasons.NAMES:
        raise InputError(f"A certificate bounds one of {', '.join(reasons.NAMES)}, not {quantity}.")
    run.system.readout(quantity)  # says why, where the problem does not define the quantity
    if not 0 < slack < math.inf:
        raise InputError(f"slack must be positive and finite, not {slack}.")
    if run.radii.theta == math.inf and not run.is_plain:
        raise InputError(
            "A radius for w needs one for θ: once w is projected, only the θ-ball bounds the error. Give "
            "both radii, that of θ alone, or neither."
        )
    if exact:
        exact.require_run(run)


def _certify(
    run: Run, name: str, slack: float, exact: Moments | None, progress: Progress
) -> tuple[Certification, bool]:
    """The certification, and whether it is good enough that smaller stepsizes need not be tried."""
    exact = exact or exact_error(
        run.model, run.schedule, run.steps, average_from=run.average_from, marks=run.marks, progress=progress
    )
    value = float(exact.curves[name][-1]) if exact.diverged_at is None else None
    blank = Certification(False, reasons.none_found(run, exact), name, exact=value, steps=list(exact.steps))
    blank = blank if run.is_plain else _with_radii(blank, run, run.radii)
    if value is None:
        return blank, False

    floor = FLOOR * (float(np.sum((run.system.readout(name) @ run.system.first) ** 2)) or value or 1)
    rounding = float(exact.envelopes[name].upper[-1]) - value
    if rounding == math.inf:
        return blank, False
    floor = max(floor, 2 * (rounding - value * exact.accuracy))
    allowance = max(slack * value, floor) - rounding
    if allowance <= 0:
        raise InputError(f"slack must be above {exact.accuracy:.2g}, the accuracy of the exact error.")
    # The matrices are many and small, so BLAS threads would only wait for each other.
    with np.errstate(all="ignore"), threadpool_limits(1, user_api="blas"):
        search = _search_for_smallest_radii(run, name, allowance, progress)
        free = search.proof()
        enough = free and free.guarantee.smallest_radii(allowance, digits=3)
        if not (free and enough):
            return replace(blank, reason=reasons.rejected(run)) if search.best else blank, False
        proof, radii = (free, enough) if run.is_plain else (_for_given_radii(run, search, free), run.radii)
    progress(1, 1)

    found, notes, is_poor = _concluded(blank, run, proof, radii, exact), [], False
    falls_short = not found.certified or proof.guarantee.remainder(radii) > allowance
    if falls_short:
        notes.append(reasons.would_suffice(enough))
    if falls_short or run.is_plain:
        if floor > slack * value:
            notes.append(reasons.floor_acts(floor))
        if is_poor := free.guarantee.p < LOW_ORDER and enough.theta > HUGE * _typical_size(run, exact) > 0:
            notes.append(reasons.low_order(free.guarantee.p))
    if exact.stable is False:
        notes.append(reasons.UNSTABLE)
    if run.model.coordinates.caveat:
        notes.append("This holds for the reduced features, which make a changed problem.")
    return replace(found, reason=" ".join([found.reason, *notes])), not (is_poor or exact.stable is False)


def _search_for_smallest_radii(run: Run, name: str, allowance: float, progress: Progress) -> Search:
    def size_of_radii(guarantee: Guarantee) -> float:
        if not (radii := guarantee.smallest_radii(allowance)):
            return math.inf
        return math.log(radii.theta) + (W_SHARE * math.log(radii.w) if radii.w < math.inf else 0)

    system, scale = run.system, run.model.scale
    dynamics = Dynamics.of(system, scale)
    quantity = Quantity.of(system.readout(name) * units_of(system, scale), dynamics.centre)
    rounds, planned = cost.search_rounds(run), cost.planned_rounds(run)
    least_energy = allowance / (quantity.gain**2 or 1)
    search = Search(run, dynamics, quantity, least_energy, lambda done: progress(min(done, planned), planned))
    search.begin(size_of_radii, rounds)
    search.tune(size_of_radii, rounds - search.spent)
    if search.best and search.best.guarantee.p < LOW_ORDER:  # the radii are then steep in p, so effort pays
        search.tune(size_of_radii, cost.extra_rounds(run))
    return search


def _for_given_radii(run: Run, search: Search, free: Proof) -> Proof:
    """Going on from the smallest radii's certificate ensures that typing those radii in is no worse."""

    def log_exit(guarantee: Guarantee) -> float:
        return guarantee.log_exit(run.radii)

    if log_exit(free.guarantee) == math.inf:
        return free
    search.tune(log_exit, cost.search_rounds(run) // 2)
    return min(free, search.proof() or free, key=lambda proof: log_exit(proof.guarantee))


def _concluded(blank: Certification, run: Run, proof: Proof, radii: Radii, exact: Moments) -> Certification:
    """What the theorem gives for these radii."""
    guarantee, q = proof.guarantee, proof.guarantee.exit_probability(radii)
    found = _with_radii(blank, run, radii)
    found = replace(found, exit_probability=q, p=guarantee.p, measured=guarantee.measured(radii))
    if q == 1:
        return replace(found, reason=reasons.radii_too_small(radii, guarantee.quantity.centre_norm))
    plain = exact.curves[found.quantity]
    curve = exact.envelopes[found.quantity].upper + guarantee.remainder(radii)
    return replace(
        found,
        certified=True,
        reason=reasons.proved(run, found.quantity, radii, float(curve[-1]), float(plain[-1]), q),
        bound=float(curve[-1]),
        curve=curve,
        arrays=arrays_of(run, proof.dynamics, proof.blocks, guarantee.quantity)
        | {"accuracy": exact.accuracy, "upper": float(exact.envelopes[found.quantity].upper[-1])},
    )


def _with_radii(found: Certification, run: Run, radii: Radii) -> Certification:
    return replace(found, r_theta=float(radii.theta), r_w=float(radii.w) if run.system.blocks > 1 else None)


def _typical_size(run: Run, exact: Moments) -> float:
    """Of θ: the largest of ‖θ*‖, ‖θ_0‖ and the root of the last error."""
    lengths = np.linalg.norm([run.system.centre[0], run.system.initial[0]], axis=1) / run.model.scale
    return float(max(*lengths, exact.mean[-1] ** 0.5))


def _smaller_stepsizes(run: Run, name: str, slack: float, progress: Progress) -> SmallerStepsizes | None:
    for divisor in DIVISORS:
        smaller = replace(run.plain, schedule=_divided(run.schedule, divisor))
        try:
            found, is_good = _certify(smaller, name, slack, None, progress)
        except InputError:  # their exact error is out of reach, which must not cost the user the first result
            continue
        if is_good and found.bound is not None and found.r_theta and found.p:
            return SmallerStepsizes(divisor, smaller.schedule, found.bound, found.r_theta, found.r_w, found.p)
    return None


def _divided(schedule: Schedule, divisor: int) -> Schedule:
    """Constant stepsizes are rounded to the digits that the reason shows."""
    smaller = schedule.times(1 / divisor)
    if isinstance(smaller, Polynomial):
        return Polynomial(rounded(smaller.alpha, 6), rounded(smaller.beta, 6))
    return smaller
