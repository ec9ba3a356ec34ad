"""What `certify` returns, and the file that lets a reader check it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.files import replacing
from algorithms.certificate.dynamics import Dynamics
from algorithms.certificate.guarantee import Measured, Quantity
from algorithms.certificate.verify import Block, Certificate
from algorithms.stepsizes import Schedule
from algorithms.updates.run import Run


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
    measured : tuple of Measured
        The theorem's symbols for each block of stepsizes. Empty if no certificate was found.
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
    measured: tuple[Measured, ...] = field(default=(), repr=False)
    smaller_stepsizes: SmallerStepsizes | None = None
    arrays: dict[str, Any] = field(default_factory=dict, repr=False)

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
        ...         file["P"].shape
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


def arrays_of(run: Run, dynamics: Dynamics, blocks: list[Block], quantity: Quantity) -> dict[str, Any]:
    """With several blocks, what belongs to a block has a first axis more."""
    by_block: dict[str, list[Any]] = {
        name: [getattr(block.certificate, name) for block in blocks] for name in Certificate._fields
    }
    by_block["steps"] = [float(block.length) for block in blocks]
    by_block["stepsizes"] = [block.stepsizes for block in blocks]
    basis = run.model.coordinates.basis
    return {
        **{name: np.array(values if len(blocks) > 1 else values[0]) for name, values in by_block.items()},
        **{name: getattr(dynamics, name) for name in ("source", "target", "probability", "start", "first")},
        **dynamics.factors._asdict(),
        "p": blocks[0].certificate.p,
        "centre": dynamics.centre,
        "gain": quantity.gain,
        "at_zero": quantity.at_zero,
        "states": run.system.chain.states,
        "basis": sparse.csr_array(basis).toarray(),
    }
