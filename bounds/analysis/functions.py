"""A user's plain function of a problem, a transition and some iterates, as the audit's search sees it."""

import inspect
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.linalg import length
from algorithms.base.numbers import Number
from algorithms.model.model import Radii
from algorithms.stepsizes import Polynomial
from algorithms.updates.run import Run
from bounds.analysis.balls import default_radii
from bounds.analysis.lemma import Over, Pointwise
from bounds.analysis.measuring import Mixing
from bounds.analysis.probe import Ball, Domain, Hint, Probe, Rounded
from bounds.analysis.view import View, call, name_of
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.constant import Constant
from bounds.core.values import Values

OF_A_POINT = {"x": Over.TRANSITION, **{ball.name.lower(): Over[ball.name] for ball in Ball}}
UNKNOWN_TERMS = 1e3  # what cancels inside the function may be this many times the square of its inputs


def arguments_of(function: Callable[..., Any], known: Collection[str]) -> list[str]:
    """Those of the known ones that it names, after the problem. Any other must have a default."""
    others = (parameters := list(inspect.signature(function).parameters.values()))[1:]
    unknown = [each.name for each in others if each.name not in known and each.default is each.empty]
    if not parameters or unknown:
        raise InputError(
            f"{name_of(function)} must take the problem, and then any of {', '.join(known)}."
            + "".join(f" It names {each}." for each in unknown[:1])
        )
    return [each.name for each in others if each.name in known]


class FunctionDomain(Domain[Probe]):
    """A ball that the run lacks has the default radius."""

    bend, cost, cost_of_means, search_budget = 0.0, 1e5, 0.0, 2e8

    def __init__(self, run: Run, mixing: Mixing, seed: int) -> None:
        theta, w = default_radii(run) if run.model.is_linear else run.radii
        super().__init__(Run(run.model, Polynomial(1, 1), 0), mixing, seed)
        self.radii = Radii(theta, w if w < np.inf else theta).times(self.model.scale)

    @cached_property
    def view(self) -> View:
        return self.model.remembered(View)

    def at(self, o: Ints, theta: Floats, w: Floats, direction: Floats, other_theta: Floats) -> Probe:
        return Probe(self, o, theta, w, direction, other_theta)

    def hints(self, ball: Ball, random: np.random.Generator) -> Sequence[Hint]:
        """An update reads the iterates along φ and φ′. Greedy-GQ's are summed over the actions."""
        chain, features = self.model.chain, self.model.features
        rows = features.sum(axis=1) if self.model.is_control else features

        def along(here: float, onward: float) -> Hint:
            return lambda o: (
                here * rows[chain.state[o]] + onward * chain.discount[o, None] * rows[chain.next_state[o]]
            )

        return along(1, 0), along(0, 1), along(-1, 1), along(0, 0)

    def points(self, probe: Probe, names: Collection[str]) -> Iterator[dict[str, Any]]:
        """The named arguments at each point, in the user's coordinates. `x` is the transition's number."""
        columns: dict[str, Any] = {"x": probe.o.tolist()}
        for ball, vectors in probe.vectors.items():
            if (name := ball.name.lower()) in names:
                scale = self.model.scale if ball is Ball.DIRECTION else 1
                columns[name] = scale * self.model.coordinates.to_user(vectors.T).T + 0
        for index in range(len(probe.o)):
            yield {name: column[index] for name, column in columns.items() if name in names}


def with_transition(view: View, point: dict[str, Any]) -> dict[str, Any]:
    """Vectors are copied, since the function may write to them."""
    arguments = {name: np.copy(each) if np.ndim(each) else each for name, each in point.items()}
    return arguments | ({"x": view.transition(point["x"])} if "x" in point else {})


class Lemma(Pointwise):
    """The claim that a quantity is never longer than a constant, for `audit` and `refute` to test.

    Parameters
    ----------
    constant : Constant
        Of the paper's sheet.
    quantity : str
        What to call the left side.
    function : callable
        From the problem, and any of `x`, `theta`, `w`, `other_theta` and `direction`, to a number or a
        vector. The iterates range over the paper's balls, and the direction over the unit ball.
    requires : sequence of Assumption
        Where one fails, nothing is claimed.

    Examples
    --------
    >>> from bounds import Sheet
    >>> [r_max] = Sheet("example").section("Lemma 1").standard("r_max", "Lemma 1")
    >>> Lemma(r_max, "|r|", lambda p, x: x.reward).quantity
    '|r|'
    """

    def __init__(
        self,
        constant: Constant,
        quantity: str,
        function: Callable[..., Any],
        requires: Sequence[Assumption] = (),
    ) -> None:
        names = arguments_of(function, OF_A_POINT)

        def read(probe: Any) -> Rounded:
            view, points = probe.domain.view, probe.domain.points(probe, names)
            values = [np.ravel(call(function, view, **with_transition(view, each))) for each in points]
            inputs = 1 + view.r_max + (length(probe.theta) + length(probe.w)) / view.model.scale
            return Rounded(np.array(values, dtype=float), UNKNOWN_TERMS * inputs**2)

        over = Over(sum(OF_A_POINT[name].value for name in names))
        super().__init__(FunctionDomain, constant, quantity, over, read, requires=requires)

    def claimed(self, values: Values) -> Number:
        """Give the constant's value, or raise `NotApplicableError` where nothing is claimed."""
        if values.scale != 1:
            raise NotApplicableError("Its paper assumes ‖φ‖ ≤ 1, and some features here are longer.")
        return super().claimed(values)
