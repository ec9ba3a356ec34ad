"""Assumptions are data: a condition on the paper's symbols, which `Values.check` decides with a witness."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bounds.core.editions import EVERY_EDITION, Edition

if TYPE_CHECKING:  # a simulation does not wait for it
    import sympy


@dataclass(frozen=True)
class Finding:
    """An assumption, and the values that decide it. `holds` is None if they do not, so that it is assumed."""

    statement: str
    holds: bool | None
    witness: str
    values: str = field(default="", repr=False)  # the witness, without any advice

    @property
    def need(self) -> str:
        return f"It needs {self.statement}."

    def __str__(self) -> str:
        return f"{self.need} Here {self.witness}"


class NotApplicableError(Exception):
    """A constant or a bound has no value here. It is given a sentence, or the `Finding` that fails."""

    @property
    def cause(self) -> str:
        """The reason without the values that decide it, so that many points can share it."""
        return self.args[0].need if isinstance(self.args[0], Finding) else str(self)


class MissingInputError(NotApplicableError):
    """It turns on a symbol that is neither given nor measured."""


@dataclass(frozen=True, eq=False)
class Assumption:
    """A hypothesis of a theorem.

    Parameters
    ----------
    statement : str
        Completes the sentence "It needs …".
    condition : sympy Boolean
        In the paper's symbols.
    advice : str or callable
        Follows the witness where the condition fails. A function is given the `Values`.
    fatal : bool
        Whether a failure is bad input, and not merely a case outside one theorem.
    degree : int
        Brings the witness to the user's coordinates, as for a constant.
    editions : tuple of Edition
        Those that need it.

    Examples
    --------
    >>> import sympy
    >>> alpha = sympy.Symbol("alpha")
    >>> Assumption("α < 1", alpha < 1, "Lower --alpha.").condition
    alpha < 1
    """

    statement: str
    condition: "sympy.logic.boolalg.Boolean"
    advice: str | Callable[[Any], str] = ""
    fatal: bool = False
    degree: int = 0
    editions: tuple[Edition, ...] = EVERY_EDITION


def mixes(rho: "sympy.Symbol") -> Assumption:
    return Assumption("a chain that mixes geometrically", rho < 1)


def inside(statement: str, norm: "sympy.Expr", radius: "sympy.Symbol", flag: str) -> Assumption:
    """A ball that leaves out what the analysis needs is bad input, since the formulas give no sign of it."""
    return Assumption(statement, norm <= radius, f"Raise {flag}.", fatal=True, degree=1)
