"""A proved bound close to the true error, from a certificate that is computed for this problem."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.updates.run import Run
from bounds.core.editions import Credit
from bounds.methods.certificate import CertifiedBound
from bounds.methods.exact import ExactError
from bounds.methods.method import Estimate
from bounds.questions.request import Path, Request
from bounds.questions.result import Answer

if TYPE_CHECKING:
    from algorithms.certificate import Certification

CREDIT = Credit("The certificate is this project's own result.", is_ours=True)


@dataclass(frozen=True, eq=False, repr=False)
class Certified(Answer):
    """If `certified`, the algorithm projected on `r_theta` and `r_w` has a mean error of at most `bound`.

    `exact` is that error without projection, and `exit_probability` bounds the chance that projection ever
    acts. `curve` and `exact_curve` are the bound and the exact error at each of `steps`. `blocks` has the
    theorem's symbols for each block of stepsizes, and `smaller_stepsizes` a better choice, if needed.
    """

    question = "certify"
    certified: bool
    reason: str
    quantity: str
    bound: float | None
    exact: float | None
    starting_error: float
    exit_probability: float | None
    r_theta: float | None
    r_w: float | None
    p: float | None
    steps: list[int]
    curve: Floats | None
    exact_curve: Floats
    blocks: list[dict[str, Any]]
    smaller_stepsizes: dict[str, Any] | None
    credit: Credit | None
    found: "Certification" = field(repr=False)

    def save(self, path: Path) -> None:
        """Write the certificate as a .npz file, with all that a reader needs to check it in plain numpy."""
        self.found.save(str(path))


def certified_of(study: Request, run: Run, slack: float) -> Certified:
    quantity = study.quantity.name
    method = CertifiedBound(slack, suggests_stepsizes=True)
    if reason := method.supports(run, quantity).reason:
        raise InputError(f"There is no certificate here. {reason}")
    exact = ExactError().estimate(run, quantity)
    return certified_from(study, run, replace(method, exact=exact.detail).estimate(run, quantity), exact)


def certified_from(study: Request, run: Run, certified: Estimate, exact: Estimate) -> Certified:
    found, smaller = certified.detail, None
    if other := found.smaller_stepsizes:
        alpha, beta = other.schedule.first
        smaller = {
            "alpha": alpha,
            "beta": beta or None,
            "bound": other.bound,
            "r_theta": other.r_theta,
            "r_w": other.r_w,
        }
    return Certified(
        study,
        run,
        found.certified,
        found.reason,
        found.quantity,
        found.bound,
        found.exact,
        run.model.starting_value(found.quantity),
        found.exit_probability,
        found.r_theta,
        found.r_w,
        found.p,
        found.steps,
        found.curve,
        exact.detail.curves[found.quantity],
        [block._asdict() for block in found.measured],
        smaller,
        CREDIT if found.certified else None,
        found,
    )
