"""A claim on one draw, and what every kind of claim must provide."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number
from bounds.analysis.view import FunctionError
from bounds.core.assumption import NotApplicableError
from bounds.questions.refute.draws import Draw, Space
from bounds.study import Study, foreign_options

OF_A_RUN = ("alpha", "beta", "steps", "average_from", "alpha_decay", "beta_decay", "offset", "r_theta", "r_w")
MOST_TAKEN = 300  # steps, where each has to be taken
MARGIN = 1e-6  # relative: a formula has 100 digits, but its measured inputs are floats
SETTLED = "settled"  # marks a draw whose stepsize or point was searched for, and is now kept


@dataclass(frozen=True, eq=False)
class Case:
    """One claim on one draw. `command` shows it, with the study's options, and `inputs` are a lemma's."""

    claim: str
    left: Number
    right: Number
    draw: Draw
    study: Study
    command: str
    inputs: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def ratio(self) -> float:
        """left/right, continued so that for any signs it is above 1 just where the claim fails."""
        left, right = float(self.left), float(self.right)
        if not 0 < abs(right) < math.inf:
            return math.inf if left > right else 0.0
        return left / right if right > 0 else 2 - left / right


@dataclass(frozen=True, eq=False)
class Claims(ABC):
    """`options` are those of every study."""

    space: Space
    options: dict[str, Any]
    is_single: ClassVar[bool] = False  # so that its first failure ends the search

    def cases(self, draw: Draw, only: str | None = None, thorough: bool = False) -> list[Case]:
        """Those within the hypotheses, with each claim's worst first."""
        try:
            with np.errstate(all="ignore"):
                return sorted(self._cases(draw, only, thorough), key=lambda case: -case.ratio)
        except FunctionError:
            raise
        except (InputError, NotApplicableError):
            return []

    @abstractmethod
    def _cases(self, draw: Draw, only: str | None, thorough: bool) -> Iterator[Case]: ...

    @abstractmethod
    def confirmation(self, case: Case) -> str | None:
        """A sentence on how its violation was checked again, or None if it did not survive that."""

    def _study(self, draw: Draw, varied: list[str]) -> Study:
        """`varied` are the algorithm's parameters that follow the draw."""
        parameters = {name: draw[name] for name in varied} | self.options["parameters"]
        options = self.options | {"parameters": parameters}
        study = Study(self.space.problem(draw), **options)
        if "size" in draw and study.model.dimension < draw["size"][-1]:
            raise InputError("The features are dependent.")
        if isinstance(draw.get("theta0"), str):
            study = Study(replace(study.problem, theta0=study.fixed_point), **options)
        return study

    def _run_options(self, draw: Draw, names: Any) -> dict[str, Any]:
        names = {*names, *self.space.fixed} - foreign_options(self.space.algorithm)
        options = {name: draw[name] for name in OF_A_RUN if name in names}
        is_stepped = options.keys() & {"alpha_decay", "beta_decay", "r_theta", "r_w"}
        if "steps" in names - self.space.fixed.keys() and (is_stepped or not self.space.algorithm.is_linear):
            options["steps"] = min(draw["steps"], MOST_TAKEN)
            if "average_from" in names - self.space.fixed.keys():
                options["average_from"] = min(draw["average_from"], MOST_TAKEN // 2)
        if options.get("average_from", -1) >= options.get("steps", math.inf):
            options["steps"] = options["average_from"] + 1
        return options
