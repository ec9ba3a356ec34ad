"""What `certify` returns, what it says in words, and the file that lets a reader check it."""

import math
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.files import replacing
from algorithms.base.numbers import above, counted, text
from algorithms.certificate.dynamics import Dynamics
from algorithms.certificate.verify import Certificate
from algorithms.model.model import Radii
from algorithms.moments import Moments
from algorithms.stepsizes import Schedule
from algorithms.updates.run import Run

NAMES = {
    "error": "mean squared error",
    "tracking": "mean tracking error",
    "msve": "mean value error (MSVE)",
    "mspbe": "mean MSPBE",
    "weighted-error": "mean weighted squared error",
    "own-error": "mean squared distance from the fixed point",
}
FLOOR_ACTS = (
    " The exact error is so small that a share of it would need absurd radii, so the bound may exceed it by "
    "{} instead."
)
LOW_ORDER = (
    " The radii that this needs are huge, because the certificate controls the iterates' moments only up to "
    "order 2p = {}. Single steps are large at these stepsizes, so heavy tails cannot be ruled out."
)
UNSTABLE = " The plain algorithm is unstable in mean square here, so longer runs need ever larger balls."
NO_TIME = "Smaller stepsizes may do better. None were tried, since each try would take as long again."
REDUCED = " This holds for the reduced features, which make a changed problem."
CONFIRMED = " Ball arithmetic confirmed the bound for these radii, from the problem's own tables."
TOO_WIDE = (
    " This is the float64 result, which ball arithmetic could not confirm: its enclosure of the exact error "
    "is too wide."
)
REJECTED = "Nothing is proved, since ball arithmetic did not pass what float64 did. {}"


class Measured(NamedTuple):
    """The theorem's symbols, in the user's units.

    Attributes
    ----------
    panels : int
        How many stretches the knots cut the run into.
    q_start, q_noise : float
        The two terms of q: E V_0^p, and the sum of n·a·h^p over the panels.
    f_max : float
        A bound on the quantity inside the balls.
    """

    panels: int
    q_start: float
    q_noise: float
    f_max: float


class SmallerStepsizes(NamedTuple):
    """The same run with smaller stepsizes, for which a good certificate passed the check.

    Attributes
    ----------
    divisor : int
        What every stepsize was divided by.
    schedule : Polynomial or Blockwise
        The stepsizes that this gives.
    bound, r_theta, r_w, p : float
        As in `Certification`.
    """

    divisor: int
    schedule: Schedule
    bound: float
    r_theta: float
    r_w: float | None
    p: float


@dataclass(frozen=True, eq=False)
class Certification:
    """A proved bound on a projected run's error, or the reason that there is none, in the user's units.

    Attributes
    ----------
    certified : bool
        Whether a certificate passed the check and gives q < 1.
    reason : str
        What is proved and for which balls, or why nothing is.
    quantity : str
        The error that is bounded.
    bound : float or None
        On its mean at the last step. It allows for the exact error's own accuracy. None unless `certified`.
    exact : float or None
        That mean without projection. None if it is beyond the range of float64.
    exit_probability : float or None
        q, which bounds the probability that projection ever acts. None if no certificate was found.
    r_theta, r_w : float or None
        The radii that were given, or else those that were found, if any. Without w, `r_w` is None.
    p : float or None
        The power of V that the certificate controls.
    steps : list of int
        The steps at which the exact error was read.
    curve : ndarray or None
        The bound at each of them. None unless `certified`.
    measured : Measured or None
        The theorem's symbols. None unless `certified`.
    covers_larger : bool
        Whether the bound is proved for all larger balls in the same proportion too.
    rigorous : bool
        Whether ball arithmetic confirmed `bound`, `curve` and `exit_probability`.
    enclosure : (float, float) or None
        Two numbers between which the exact error lies. None unless `rigorous`.
    within_slack : Certification or None
        Where the given radii do not keep the bound within the slack: that for the smallest found that do.
    smaller_stepsizes : SmallerStepsizes or None
        Where they were asked for, were needed, and were found.
    """

    certified: bool
    reason: str
    quantity: str
    bound: float | None = None
    exact: float | None = None
    exit_probability: float | None = None
    r_theta: float | None = None
    r_w: float | None = None
    p: float | None = None
    steps: list[int] = field(default_factory=list, repr=False)
    curve: Floats | None = field(default=None, repr=False)
    measured: Measured | None = field(default=None, repr=False)
    covers_larger: bool = field(default=False, repr=False)
    rigorous: bool = False
    enclosure: tuple[float, float] | None = field(default=None, repr=False)
    certificate: Certificate | None = field(default=None, repr=False)
    within_slack: "Certification | None" = field(default=None, repr=False)
    smaller_stepsizes: SmallerStepsizes | None = None
    arrays: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def radii(self) -> Radii:
        """`r_theta` and `r_w`, with inf for a ball that has no radius."""
        return Radii(*(math.inf if radius is None else radius for radius in (self.r_theta, self.r_w)))

    def on(self, theta: float, w: float | None = None) -> "Certification":
        return replace(self, r_theta=float(theta), r_w=None if w is None else float(w))

    def save(self, path: str | Path) -> None:
        """Write the certificate, and all that is needed to check it with numpy alone.

        Parameters
        ----------
        path : str or Path
            The file, whose name ends in `.npz`. docs/certificate.md lists its arrays.

        Returns
        -------
        None

        Examples
        --------
        >>> import tempfile
        >>> from algorithms import TD, Polynomial, Run, load
        >>> from algorithms.certificate import certify
        >>> found = certify(Run(TD(load("random-walk")), Polynomial(0.01, 0), steps=1000))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     found.save(f"{folder}/walk.npz")
        ...     with np.load(f"{folder}/walk.npz") as file:
        ...         file["P"].shape[1:]
        (5, 6, 6)
        """
        if Path(path).suffix.lower() != ".npz":
            raise InputError(f"A certificate is saved as a .npz file, so the name {path} will not do.")
        if not self.certified:
            raise InputError(f"There is no certificate to save. {self.reason}")
        results = ("quantity", "bound", "exact", "exit_probability", "r_theta", "r_w")
        arrays = {name: getattr(self, name) for name in results if getattr(self, name) is not None}
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **arrays, **self.arrays)


def arrays_of(run: Run, dynamics: Dynamics, certificate: Certificate, **more: Any) -> dict[str, Any]:
    """Each panel has four lines, some of them repeated. A jump's are idle."""
    knots, basis = certificate.knots, run.model.coordinates.basis
    lines = [run.schedule.lines(begin, max(end, begin + 1)) for begin, end in pairwise(knots)]
    return certificate._asdict() | {
        **more,
        **{each.name: getattr(dynamics, each.name) for each in fields(dynamics)},
        "knots": np.array(knots, dtype=np.int64 if knots[-1] < 2**63 else float),
        "lines": np.array([np.resize(each, (4, 2, 2)) for each in lines]),
        "states": run.system.chain.process.states,
        "basis": sparse.csr_array(basis).toarray(),
    }


def proved(run: Run, found: Certification) -> str:
    estimate = " of the averaged iterates" * (run.average_from is not None and found.quantity != "tracking")
    larger = "A larger ball is" if found.radii.w == math.inf else "Larger balls in the same proportion are"
    return (
        f"{run.model.title} has a {NAMES[found.quantity]}{estimate} of at most {above(found.bound)} after "
        f"{counted(run.steps, 'step')}, with projection on {run.model.balls(found.radii)}. Without "
        f"projection it is {text(found.exact)}, and projection acts in a run with probability at most "
        f"{above(found.exit_probability, 2)}. "
        + (f"{larger} covered too." if found.covers_larger else "The bound is for these radii alone.")
    )


def too_small(radii: Radii, solution: float) -> str:
    cause = f" The θ-ball does not reach beyond θ*, whose length is {text(solution)}." * (
        radii.theta <= solution
    )
    return (
        f"Nothing is proved for {radii.words}: no certificate rules out that projection acts (q = 1).{cause}"
    )


def none_found(run: Run, exact: Moments, rejected: bool = False) -> str:
    if rejected:
        cause = (
            "the best candidate is too close to the rounding of float64. Fewer steps, or features that are "
            "further from dependent, leave more room"
        )
    elif exact.diverged_at is not None:
        cause = f"the plain algorithm's error is beyond the range of float64 by step {exact.diverged_at:,}"
    elif exact.stable is False:
        cause = (
            "the plain algorithm is unstable in mean square at these stepsizes, so its error grows for ever"
        )
    elif exact.stable:
        cause = (
            "the plain algorithm is stable in mean square, but no higher moment could be controlled, which "
            "points to heavy tails at these stepsizes"
        )
    else:
        cause = "the plain algorithm may be unstable in mean square at these stepsizes, or have heavy tails"
    return f"No certificate was found for {run.model.title}: {cause}."


def advice(found: SmallerStepsizes | None, largest_divisor: int) -> str:
    if not found:
        return f"Stepsizes up to {largest_divisor:,} times smaller gave no good certificate."
    named = (
        found.schedule.words if found.schedule.blocks == 1 else f"every stepsize divided by {found.divisor}"
    )
    radii = Radii(found.r_theta, found.r_w or math.inf)
    return f"With {named}, a certificate proves the bound {above(found.bound)} for {radii.words}."
