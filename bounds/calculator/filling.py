"""Where each input's value comes from: what is set, what is measured, a usual choice, or a worst case."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import sympy
from sympy import Expr

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, precise
from bounds.analysis.paper import Paper
from bounds.calculator.inputs import Inputs
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.constant import Constant, dependencies
from bounds.core.editions import Edition
from bounds.core.theorem import Theorem
from bounds.core.values import Values

# From the numbers that are set, in the user's coordinates, to a problem's values on the run they describe.
Measure = Callable[[Mapping[Constant, Number]], Values]

RUN_ROLES = {
    "steps",
    "alpha",
    "beta",
    "alpha_decay",
    "beta_decay",
    "blocks",
    "span",
    "R_theta",
    "R_w",
    "goal",
}
# role: (the role of its radius, its multiple of that radius)
LENGTHS = {"norm_theta0": ("R_theta", 1), "norm_theta_star": ("R_theta", 1), "norm_e0": ("R_theta", 2)}
LENGTHS |= {"norm_w0": ("R_w", 1)}


@dataclass(frozen=True, eq=False)
class Filling:
    """`measure` is None without a problem. `point` holds the arrays' values, at one of their points."""

    subject: Constant | Theorem
    paper: Paper
    edition: Edition
    quantity: str
    inputs: Inputs
    measure: Measure | None = None
    point: Mapping[Constant, Number] = field(default_factory=dict)

    @cached_property
    def stated(self) -> Values:
        """What is set or measured, and nothing else."""
        inputs = self.inputs
        numbers = {**inputs.numbers, **self.point}
        values = (
            self.measure(numbers)
            if self.measure
            else Values(self.edition, {}, scale=inputs.feature_scale or 1)
        )
        scale = precise(values.scale)
        formulas = {each: in_model_units(each, formula, scale) for each, formula in inputs.formulas.items()}
        values = values.replacing({**formulas, **dict.fromkeys(inputs.symbols)})
        _refuse_circles(inputs.formulas, values)
        return values.moved({each: size * scale**each.definition.degree for each, size in numbers.items()})

    @cached_property
    def defaults(self) -> dict[Constant, Expr]:
        """The usual choices: constant stepsizes, or the theorem's own. One that it rules out is not made."""
        roles, given = self.paper.sheet.roles, self.inputs.set
        usual = {"alpha_decay": 0, "beta_decay": 0, "blocks": 1, "span": roles.get("steps")}
        usual |= {"m": 1} if self.inputs.mixing_time is not None else {}
        found = {roles[role]: sympy.S(value) for role, value in usual.items() if role in roles}
        found |= self.subject.prescribes if isinstance(self.subject, Theorem) else {}
        found = {
            each: value for each, value in found.items() if each not in given and not self.stated.has(each)
        }
        decays, ruled_out = {roles.get("alpha_decay"), roles.get("beta_decay")} & found.keys(), set()
        with_them = self.stated.replacing(found)
        for assumption in self._all_that_may_be_needed() if decays else ():
            named = decays & assumption.condition.free_symbols
            if named and fails(with_them, assumption) and not fails(self.stated, assumption):
                ruled_out |= named
        return {each: value for each, value in found.items() if each not in ruled_out}

    @cached_property
    def worst_cases(self) -> dict[Constant, Expr]:
        roles, given = self.paper.sheet.roles, self.inputs.set
        found: dict[Constant, Expr | None] = {
            roles[length]: multiple * roles[radius]
            for length, (radius, multiple) in LENGTHS.items()
            if length in roles and radius in roles
        }
        return {
            each: bound
            for each, bound in (found | self.paper.sheet.worst_cases).items()
            if bound is not None and each not in given and not self.stated.has(each)
        }

    @cached_property
    def values(self) -> Values:
        return self.stated.replacing(self.defaults | self.worst_cases)

    def _all_that_may_be_needed(self) -> set[Assumption]:
        subject = self.subject
        if isinstance(subject, Theorem):
            return set(subject.assumptions)
        return {
            each
            for one in {subject, *dependencies(subject, self.edition)}
            for each in one.definition.requires
        }


def in_model_units(constant: Constant, formula: Expr, scale: Number) -> Expr:
    """A formula that a user wrote is in the user's coordinates, on both sides."""
    if scale == 1:
        return formula
    factor = sympy.Float(scale, 100)
    inner = {each: each / factor**each.definition.degree for each in formula.atoms(Constant)}
    return formula.xreplace(inner) * factor**constant.definition.degree


def fails(values: Values, assumption: Assumption) -> bool:
    try:
        return values.edition in assumption.editions and values.decide(assumption.condition) is False
    except NotApplicableError:
        return True


def _refuse_circles(formulas: Mapping[Constant, Expr], values: Values) -> None:
    for constant, formula in formulas.items():
        reached = list(formula.free_symbols)
        for each in reached:
            named = getattr(values.formula(each), "free_symbols", ())
            reached += [part for part in (*named, *each.definition.measured_at) if part not in reached]
        if constant in reached:
            raise InputError(
                f"The expression for {constant} is circular: it is computed from {constant} itself."
            )
        if steps := [each.name for each in reached if each.definition.local]:
            raise InputError(
                f"The expression for {constant} cannot turn on {steps[0]}, which changes at each step."
            )
