"""From a run to its certification: the exact error, the search, the check, and the theorem."""

import contextlib
import math
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from scipy import special

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.linalg import spectral_norm
from algorithms.base.numbers import ceiling, text
from algorithms.base.progress import Progress, silent
from algorithms.certificate import certification as words
from algorithms.certificate.certification import Certification, Measured, SmallerStepsizes
from algorithms.certificate.draft import Draft
from algorithms.certificate.dynamics import Dynamics, units_of
from algorithms.certificate.search import LOW_ORDER, Search, estimated_seconds, require_within_reach
from algorithms.certificate.verify import Certificate, Rejected, verify
from algorithms.moments import Moments, exact_error
from algorithms.moments.cost import MAX_SECONDS, arithmetic
from algorithms.stepsizes import Polynomial, Schedule, rounded
from algorithms.updates.run import Run

FLOOR = 1e-9  # of the starting error: the remainder is never asked to be smaller
UP = 1 + 1e-11  # more than the rounding of a norm, and of the few sums and products that follow it
W_SHARE = 0.3  # the smallest radii are those with the least R_θ·R_w^W_SHARE
AMPLE, HOPELESS = math.log(0.95), math.log(1.5)  # shortfalls of given radii at which their search ends
HUGE = 10  # a certificate is poor if p is low and R_θ is above this many typical θ
WIDTH = 1e-12  # of the bound: a wider enclosure of the exact error is too wide
DIVISORS = (10, 100, 1000)


def certify(
    run: Run,
    *,
    quantity: str = "error",
    slack: float = 0.1,
    exact: Moments | None = None,
    suggest_stepsizes: bool = True,
    rigorous: bool = False,
    progress: Progress | None = None,
) -> Certification:
    """Prove a bound on the error of a projected linear algorithm, close to its true error.

    Parameters
    ----------
    run : Run
        Of a linear algorithm, with any schedule. Without radii, the result has the smallest
        that were found to keep the bound within `slack`. With radii, it has the best bound found for those.
        The w-ball may be unbounded, but not the θ-ball alone.
    quantity : {"error", "tracking", "msve", "mspbe"}
        The error whose mean is bounded.
    slack : float
        The share by which the bound may exceed the exact error at the last step. With given radii that do not
        achieve it, `reason` names radii that do.
    exact : Moments, optional
        The result of `exact_error` for this run, if you have it already.
    suggest_stepsizes : bool
        Where there is no certificate, or only one with huge radii or for an unstable run, whether to search
        again with stepsizes 10, 100 and 1,000 times smaller. Each try costs as much as the first, and is
        made only if all of them together are estimated to stay within the limit of 15 minutes.
    rigorous : bool
        Whether to repeat the check, and enclose the exact error, in ball arithmetic. It needs python-flint.
    progress : callable, optional
        It is called with the work done and the work in all, for one stage after another.

    Returns
    -------
    Certification
        The bound and its radii, or the reason that there is none.

    Raises
    ------
    InputError
        If a ball that the bound needs has no radius and the other has, `exact` belongs to another run, or
        `rigorous` cannot be met.
    LimitError
        If the run is too large, which is where `estimated_seconds` is inf, or too large for `rigorous`.

    Examples
    --------
    >>> from algorithms import TDC, Polynomial, Run, load
    >>> found = certify(Run(TDC(load("random-walk")), Polynomial(0.01, 0.1), steps=100_000))
    >>> found.certified, round(found.exact, 5), round(found.bound, 4)
    (True, 0.00138, 0.0015)
    """
    _require_valid(run, quantity, slack, exact)
    if rigorous:
        from algorithms.certificate.rigorous import require_enclosable  # python-flint is optional

        require_enclosable(run, quantity)
    progress = progress or silent
    found, is_good = _certify(run, quantity, slack, exact, progress)
    if rigorous and found.certified:
        found = _confirmed(run, found, progress)
    if is_good or not suggest_stepsizes:
        return found
    # A search that goes badly takes about twice its estimate, and this one has.
    divisors = DIVISORS[: max(0, int(MAX_SECONDS / (2 * estimated_seconds(run))) - 1)]
    smaller = _smaller_stepsizes(run, quantity, slack, divisors, progress)
    advice = words.advice(smaller, divisors[-1]) if divisors else words.NO_TIME
    return replace(found, smaller_stepsizes=smaller, reason=f"{found.reason} {advice}")


def _confirmed(run: Run, found: Certification, progress: Progress) -> Certification:
    """Each bound becomes the larger of its two values, as a rule that of float64 with its margin."""
    from algorithms.certificate.rigorous import confirm

    curve, certificate = np.asarray(found.curve), cast(Certificate, found.certificate)
    try:
        widths = dict(zip(found.steps, WIDTH * curve, strict=True))
        sure = confirm(replace(run, radii=found.radii), found.quantity, certificate, widths, progress)
    except Rejected as error:
        reason = words.REJECTED.format(error)
        blank = Certification(False, reason, found.quantity, exact=found.exact, steps=found.steps)
        return blank if run.is_plain else blank.on(*run.radii[: run.system.blocks])
    if sure is None:
        return replace(found, reason=found.reason + words.TOO_WIDE)
    curve, notes = np.maximum(curve, sure.curve), found.reason.removeprefix(words.proved(run, found))
    found = replace(
        found,
        rigorous=True,
        bound=float(curve[-1]),
        curve=curve,
        exit_probability=max(found.exit_probability or 0, sure.q),
        enclosure=(float(sure.low[-1]), float(sure.high[-1])),
    )
    return replace(found, reason=words.proved(run, found) + words.CONFIRMED + notes)


def _require_valid(run: Run, quantity: str, slack: float, exact: Moments | None) -> None:
    require_within_reach(run)
    readout = run.system.readout(quantity)  # says why, where the problem does not define the quantity
    if not 0 < slack < math.inf:
        raise InputError(f"slack must be positive and finite, not {slack}.")
    if run.radii.theta == math.inf and not run.is_plain:
        raise InputError(
            "A radius for w needs one for θ: once w is projected, only the θ-ball bounds the error. Give "
            "both radii, that of θ alone, or neither."
        )
    if run.radii.w == math.inf and not run.is_plain and readout[:, run.system.dimension : -1].any():
        raise InputError(f"The {words.NAMES[quantity]} depends on w, so give both radii or neither.")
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
    blank = Certification(False, words.none_found(run, exact), name, exact=value, steps=list(exact.steps))
    blank = blank if run.is_plain else blank.on(*run.radii[: run.system.blocks])
    if value is None or (upper := exact.envelopes[name].upper)[-1] == math.inf:
        return blank, False

    floor = FLOOR * (run.model.starting_value(name) or value or 1)
    floor = max(floor, 2 * (upper[-1] - value * (1 + exact.accuracy)))
    if (allowance := max(slack * value, floor) - (upper[-1] - value)) <= 0:
        raise InputError(f"slack must be above {exact.accuracy:.2g}, the accuracy of the exact error.")
    with arithmetic():
        prover = _Prover(run, blank, exact, allowance, progress)
        found, smallest = prover.search()
    progress(1, 1)
    if not found:
        return replace(blank, reason=words.none_found(run, exact, prover.has_rejected)), False

    p, radius = (smallest.p or 0, smallest.radii.theta) if smallest else (0, 0)
    is_poor = p < LOW_ORDER and radius > HUGE * _typical_size(run, exact) > 0
    notes = words.FLOOR_ACTS.format(text(floor, 2)) * bool(smallest and floor > slack * value)
    notes += words.LOW_ORDER.format(text(2 * p, 3)) * is_poor + words.UNSTABLE * (exact.stable is False)
    notes += words.REDUCED * bool(run.model.coordinates.caveat)
    if smallest and smallest is not found:
        reason = (
            f"{found.reason} The bound is within the slack of the exact error for {smallest.radii.words}."
        )
        found = replace(found, reason=reason, within_slack=replace(smallest, reason=smallest.reason + notes))
    return replace(found, reason=found.reason + notes), not (is_poor or exact.stable is False)


class _Prover:
    """`upper` bounds the error without projection, and `allowance` is what the remainder may add to it."""

    def __init__(
        self, run: Run, blank: Certification, exact: Moments, allowance: float, progress: Progress
    ) -> None:
        self.run, self.blank, self.allowance = run, blank, allowance
        self.upper, self.accuracy = exact.envelopes[blank.quantity].upper, exact.accuracy
        self.steps, self.progress = max(run.steps, 1), progress  # a certificate holds for shorter runs too
        self.dynamics, self.has_rejected = Dynamics.of(run.system, run.model.scale), False
        # The quantity is ‖M_θ·θ + M_w·w + m‖². The gains are the norms of the M, and `at_zero` is ‖m‖.
        readout = run.system.readout(blank.quantity) * units_of(run.system, run.model.scale)
        parts, self.centre = (
            np.split(readout[:, :-1], run.system.blocks, axis=1),
            run.system.centre[0] / run.model.scale,
        )
        self.gains = np.array([spectral_norm(part) for part in parts])
        self.at_zero = float(np.linalg.norm(readout[:, -1] - parts[0] @ self.centre))

    def search(self) -> tuple[Certification | None, Certification | None]:
        """The result, and that for the smallest radii unless the given ones keep the bound close."""
        given, tried = np.array(self.run.radii[: len(self.gains)], dtype=float), list[Certification]()
        if not self.run.is_plain and given.all():
            drafts = self._search(self.run).drafts(partial(self._shortfall, given), AMPLE, HOPELESS)
            tried += filter(None, (self._concluded(draft, given) for draft in drafts))
        smallest = None
        for draft in (
            [] if any(map(self._is_close, tried)) else self._search(self.run.plain).drafts(self._size)
        ):
            if smallest := self._concluded(draft, self._smallest_radii(draft)):
                if self.run.is_plain:
                    return smallest, smallest
                tried += filter(None, [self._concluded(draft, given)])
                break
        if tried:
            best = min(tried, key=lambda each: each.exit_probability or 0)
            return best, None if self._is_close(best) else smallest
        reason = words.too_small(self.run.radii, float(np.linalg.norm(self.centre)))
        return smallest and replace(self.blank, reason=reason, exit_probability=1.0, p=smallest.p), smallest

    def _search(self, run: Run) -> Search:
        least_energy = self.allowance / (self.gains.max() ** 2 or 1)
        return Search(replace(run, steps=self.steps), self.dynamics.in_floats, least_energy, self.progress)

    def _is_close(self, found: Certification) -> bool:
        return bool(found.bound <= self.upper[-1] + self.allowance)

    def _f_max(self, radii: Floats) -> float:
        return float(UP * (self.gains[self.gains > 0] @ radii[self.gains > 0] + self.at_zero) ** 2)

    def _size(self, draft: Draft) -> float:
        radii = draft.radii(draft.level_for(self.allowance, self._f_max))
        return float(np.log(radii) @ [1, W_SHARE][: len(radii)])

    def _shortfall(self, given: Floats, draft: Draft) -> float:
        """The logarithm of the factor by which the radii must grow. A norm is a smooth maximum of the two."""
        needed = draft.radii(draft.size * max(2, self._f_max(given) / self.allowance) ** (1 / draft.p))
        return float(special.logsumexp(20 * np.log(needed / given)) / 20)

    def _smallest_radii(self, draft: Draft) -> Floats:
        """To three digits, so that they can be typed back in."""
        level = draft.level_for(self.allowance, self._f_max)
        while True:
            radii = np.array([float(ceiling(radius, 3)) for radius in draft.radii(level)])
            if (
                not self._f_max(radii) * (1.0001 * draft.size / draft.level(radii)) ** draft.p
                > self.allowance
            ):
                return radii
            level *= 1.002

    def _concluded(self, draft: Draft, radii: Floats) -> Certification | None:
        """What the theorem gives for these radii, if the check accepts the certificate and q is below 1."""
        for caution in (1, 1.05) if draft.level(radii) > draft.size else ():
            certificate = draft.certificate(radii, caution)
            with contextlib.suppress(Rejected):
                terms = verify(self.dynamics, self.run.schedule, self.steps, certificate)
                break
            self.has_rejected = True
        else:
            return None
        q, f_max = UP * sum(terms), self._f_max(radii)
        curve = np.nextafter(self.upper + f_max * q, math.inf)
        quantity = {name: getattr(self, name) for name in ("centre", "gains", "at_zero", "accuracy")}
        found = replace(
            self.blank.on(*radii),
            certified=True,
            bound=float(curve[-1]),
            exit_probability=q,
            p=float(draft.p),
            curve=curve,
            measured=Measured(len(certificate.a), *terms, f_max),
            covers_larger=bool(draft.p * (certificate.kappa.T * certificate.radii**2).min() > UP),
            certificate=certificate,
            arrays=words.arrays_of(
                self.run, self.dynamics.in_floats, certificate, upper=self.upper[-1], **quantity
            ),
        )
        return replace(found, reason=words.proved(self.run, found)) if q < 1 else None


def _typical_size(run: Run, exact: Moments) -> float:
    """Of θ: the largest of ‖θ*‖, ‖θ_0‖ and the root of the last error."""
    lengths = np.linalg.norm([run.system.centre[0], run.system.initial[0]], axis=1) / run.model.scale
    return float(max(*lengths, exact.mean[-1] ** 0.5))


def _smaller_stepsizes(
    run: Run, name: str, slack: float, divisors: tuple[int, ...], progress: Progress
) -> SmallerStepsizes | None:
    for divisor in divisors:
        smaller = replace(run.plain, schedule=_divided(run.schedule, divisor))
        try:
            found, is_good = _certify(smaller, name, slack, None, progress)
        except InputError:  # their exact error is out of reach, which must not cost the user the first result
            continue
        if is_good and found.bound is not None and found.r_theta and found.p:
            return SmallerStepsizes(divisor, smaller.schedule, found.bound, found.r_theta, found.r_w, found.p)
    return None


def _divided(schedule: Schedule, divisor: int) -> Schedule:
    """The first stepsizes are rounded to the digits that the reason shows."""
    smaller = schedule.times(1 / divisor)
    if isinstance(smaller, Polynomial):
        return replace(smaller, alpha=rounded(smaller.alpha, 6), beta=rounded(smaller.beta, 6))
    return smaller
