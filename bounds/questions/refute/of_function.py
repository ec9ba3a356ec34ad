"""A lemma or a theorem that a user wrote as a function."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.model.model import Radii
from algorithms.sources.files import as_text
from algorithms.stepsizes import rounded
from bounds.analysis.functions import OF_A_POINT, FunctionDomain, arguments_of, with_transition
from bounds.analysis.measuring import Mixing
from bounds.analysis.precision import rechecked
from bounds.analysis.probe import Probe
from bounds.analysis.random_search import RandomSearch
from bounds.analysis.view import FunctionError, call, failure, name_of
from bounds.questions.refute.claims import OF_A_RUN, SETTLED, Case, Claims
from bounds.questions.refute.draws import Draw
from bounds.questions.refute.true_error import against_the_error, lowest_error
from bounds.study import Study, foreign_options

FEWEST_POINTS, MOST_RECHECKED = 16, 3


@dataclass(frozen=True, eq=False)
class FunctionClaim(Claims):
    """It gives two sides, or a bound on the error, or None outside its hypotheses."""

    function: Callable[..., Any]
    is_single = True

    @cached_property
    def names(self) -> list[str]:
        own = [each.name for each in self.space.algorithm.parameters]
        usable = [name for name in OF_A_RUN if name not in foreign_options(self.space.algorithm)]
        return arguments_of(self.function, [*OF_A_POINT, *usable, *own])

    def _cases(self, draw: Draw, only: str | None, thorough: bool) -> Iterator[Case]:
        parameters = [name for name in self.names if name not in (*OF_A_POINT, *OF_A_RUN)]
        base = self._study(draw, parameters)
        is_pointwise = bool(OF_A_POINT.keys() & self.names)
        options = self._run_options(draw, self.names + ["steps"] * (not is_pointwise))
        inputs = {name: (options | base.parameters)[name] for name in self.names if name not in OF_A_POINT}
        if is_pointwise:
            yield from self._over_points(draw, base.but(**options), inputs, thorough)
            return
        if "alpha" in inputs and "alpha" not in self.space.fixed and SETTLED not in draw:
            options["alpha"] = inputs["alpha"] = self._allowed_stepsize(draw, base, inputs)
        draw, study = draw | options | {SETTLED: "yes"}, base.but(**options)
        if sides := self._sides(study, inputs):
            name = name_of(self.function)
            case = Case(name, sides[0], sides[1], draw, study, "refute") if sides[1:] else None
            yield replace(case or against_the_error(name, sides[0], draw, study, True), inputs=inputs)

    def _allowed_stepsize(self, draw: Draw, study: Study, inputs: dict[str, Any]) -> float:
        """The drawn one or, if that is not allowed and for some draws anyway, the largest that is."""

        def allows(alpha: float) -> bool:
            return bool(self._sides(study, inputs | {"alpha": alpha}))

        if draw["turn"] % 2 and allows(draw["alpha"]):
            return draw["alpha"]
        low = next(filter(allows, (10.0**-k for k in range(13))), draw["alpha"])
        return next(filter(allows, (rounded(k * low) for k in (9, 7, 5, 4, 3, 2, 1.5) if low < 1)), low)

    def _over_points(self, draw: Draw, study: Study, inputs: dict[str, Any], thorough: bool) -> list[Case]:
        def case(point: dict[str, Any]) -> Case | None:
            if not (sides := self._sides(study, inputs | point)):
                return None
            if len(sides) == 1:
                raise failure(self.function, "is about a point, so it must give two sides.", inputs | point)
            frozen = draw | point | {SETTLED: "yes"}
            return Case(name_of(self.function), sides[0], sides[1], frozen, study, "refute", inputs | point)

        def cases(probe: Probe) -> list[Case | None]:
            return list(map(case, domain.points(probe, self.names)))

        def height(probe: Probe) -> Any:
            return np.array([min(each.ratio, 1e300) if each else -np.inf for each in cases(probe)])

        if SETTLED in draw:
            return list(filter(None, [case({name: draw[name] for name in self.names if name in OF_A_POINT})]))
        radii = Radii(draw["r_theta"], draw["r_w"] if "w" in study.algorithm.blocks else np.inf)
        domain = FunctionDomain(replace(study.run(), radii=radii), Mixing(study.model), draw["turn"])
        balls = [ball for name in self.names if name in OF_A_POINT for ball in OF_A_POINT[name].balls]
        search = RandomSearch(domain, balls, height)
        probe = search.maximiser(domain.leads, 1000) if thorough else search.spread(FEWEST_POINTS)
        return sorted(filter(None, cases(probe)), key=lambda each: -each.ratio)[:MOST_RECHECKED]

    def _sides(self, study: Study, inputs: dict[str, Any]) -> Any:
        arguments = with_transition(study, inputs)
        try:
            if (answer := call(self.function, study, **arguments)) is None:
                return ()
        except FunctionError as error:
            raise FunctionError(f"{error}\non this problem:\n{as_text(study.problem)}") from error.__cause__
        with suppress(TypeError, ValueError):
            parts = answer if isinstance(answer, tuple | list) else [answer]
            sides = [float(np.asarray(each).item()) for each in parts]
            if len(sides) in (1, 2) and np.asarray(parts[0]).dtype != bool:
                return () if np.isnan(sides).any() else sides
        wanted = "a number as the bound, a pair as the two sides, or None outside its hypotheses"
        raise failure(self.function, f"must give {wanted}, but gave {answer!r}.", arguments)

    def confirmation(self, case: Case) -> str | None:
        left, how = (None, "") if case.command == "refute" else lowest_error(case)
        arithmetic = rechecked(self.function, case.study, with_transition(case.study, case.inputs), left)
        return arithmetic and f"The function was run again {arithmetic}. {how}".rstrip()
