"""One constant or theorem on some inputs: what it needs, what was filled in, and whether it has a value."""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

import sympy
from sympy import Expr

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, plain, precise
from bounds.calculator.inputs import RUN_ROLES, Filling, fails, in_model_units
from bounds.core.assumption import Assumption, Finding, MissingInputError, NotApplicableError
from bounds.core.constant import Absent, Constant, Iterated, dependencies
from bounds.core.editions import Edition
from bounds.core.notation import as_text
from bounds.core.theorem import Claim, Theorem
from bounds.core.values import Values


@dataclass(frozen=True, eq=False)
class Calculation(Filling):
    # The formula

    def claim_for(self, values: Values) -> Claim:
        """The first whose case may hold. A constant is a claim of one term."""
        subject = self.subject
        if isinstance(subject, Constant):
            return Claim("", subject.definition.place, {subject.name: subject})
        if self.edition in subject.lacks:
            raise NotApplicableError(subject.lacks[self.edition])
        for claim in subject.claims_on(self.quantity, self.edition):
            if values.decide(claim.case) is not False:
                return claim
        raise NotApplicableError(f"It has no bound on the quantity {self.quantity} for these inputs.")

    @cached_property
    def claim(self) -> Claim:
        return self.claim_for(self.values)

    @property
    def degree(self) -> int:
        if isinstance(self.subject, Constant):
            return self.subject.definition.degree
        return self.paper.quantities[self.quantity].degree

    def parts_of(self, constant: Constant) -> list[Constant]:
        """The constants that its formula reads here."""
        formula = self.inputs.symbols.get(constant, self.values.formula(constant))
        if isinstance(formula, Iterated):
            recursion = formula.recursion
            return self.read_by(formula.steps, *recursion.start.values(), *recursion.next.values())
        return (
            [each for each in self.read_by(formula) if each != constant] if isinstance(formula, Expr) else []
        )

    def read_by(self, *expressions: Expr) -> list[Constant]:
        """In the order of their definition. A branch that the inputs rule out is not read."""
        found = {each for expression in expressions for each in _read(expression, self.shifted)}
        return sorted(found, key=lambda each: each.definition.rank)

    @cached_property
    def shifted(self) -> Values:
        try:
            return self.claim.read_at(self.values)
        except MissingInputError:
            return self.values.replacing(dict.fromkeys(self.claim.at))

    @cached_property
    def roots(self) -> list[Constant]:
        claim = self.claim
        return self.read_by(claim.expression, claim.case, *claim.at.values())

    @cached_property
    def used(self) -> list[Constant]:
        """Every constant that the value is computed from. An index or a state counts only if unbound."""
        found: dict[Constant, None] = {}

        def visit(constant: Constant, bound: frozenset[Constant]) -> None:
            if constant not in found and constant not in bound:
                found[constant] = None
                formula = self.values.formula(constant)
                bound |= formula.recursion.variables if isinstance(formula, Iterated) else frozenset()
                for each in self.parts_of(constant):
                    visit(each, bound)

        for root in self.roots:
            visit(root, frozenset())
        return sorted(found, key=lambda each: each.definition.rank)

    @cached_property
    def leaves(self) -> list[Constant]:
        """The inputs, with whatever was set in place of its formula."""
        given = self.inputs.set
        return [each for each in self.used if each.formula(self.edition) is None or each in given]

    @cached_property
    def what_if(self) -> list[Constant]:
        """The constants whose formulas were overruled."""
        given = self.inputs.set

        def stands_for_inputs(constant: Constant) -> bool:
            is_alone = not self.measure and dependencies(constant, self.edition).isdisjoint(given)
            return constant.definition.restates and is_alone

        return [
            each
            for each in self.relevant
            if each in given and each.formula(self.edition) is not None and not stands_for_inputs(each)
        ]

    @cached_property
    def relevant(self) -> list[Constant]:
        """What the value or a hypothesis reads."""
        return self._below([*self.used, *self.read_by(*(each.condition for each in self.assumptions))])

    def _below(self, found: list[Constant]) -> list[Constant]:
        for each in found:
            measured_at = each.definition.measured_at if self.measure and each not in self.inputs.set else ()
            found += [part for part in (*self.parts_of(each), *measured_at) if part not in found]
        return list(dict.fromkeys(found))

    # The hypotheses

    @cached_property
    def known(self) -> Values:
        """What decides a hypothesis. A worst case does not, since most are worst cases by hypothesis."""
        return self.stated.replacing(
            {each: self.defaults[each] for each in self.used if each in self.defaults}
        )

    @cached_property
    def assumptions(self) -> list[Assumption]:
        subject, given = self.subject, self.inputs.set
        found = subject.assumptions_of(self.claim, self.edition) if isinstance(subject, Theorem) else []
        if self.known.decide(self.claim.case) is None:
            found.append(Assumption(as_text(self.claim.case), self.claim.case))
        found += [each for length, each in self._within_the_balls.items() if length in given]
        computed = [each for each in self.used if each not in given]
        found += [
            each for one in computed for each in one.definition.requires if self.edition in each.editions
        ]
        return list(dict.fromkeys(found))

    @cached_property
    def _within_the_balls(self) -> dict[Constant, Assumption]:
        """What a theorem's hypotheses on the radii imply of the first errors."""
        roles, found = self.paper.sheet.roles, {}
        has_balls = isinstance(self.subject, Theorem) and any(each.fatal for each in self.subject.assumptions)
        for length, radius in (("norm_e0", "R_theta"), ("norm_z0", "R_w")):
            if has_balls and {"norm_theta_star", radius} <= roles.keys() and roles.get(length) in self.used:
                condition = roles[length] <= 2 * roles[radius]
                statement = f"{as_text(condition)}, as the balls imply"
                found[roles[length]] = Assumption(statement, condition, degree=1)
        return found

    @cached_property
    def hypotheses(self) -> list[Finding]:
        known, found = self.known, []
        with suppress(MissingInputError):
            known = self.claim.read_at(known)
        if known is self.known:
            known = known.replacing(dict.fromkeys(self.claim.at))
        for assumption in self.assumptions:
            if fails(self.shifted, assumption):
                found.append(self.shifted.check(assumption))
            elif known.decide(assumption.condition):
                found.append(known.check(assumption))
            else:
                found.append(Finding(assumption.statement, None, "The inputs do not decide it."))
        return found

    # The value

    def value_at(self, values: Values, claim: Claim | None = None) -> Number:
        """In the model's units. Given no claim, it finds the one that applies, and checks its hypotheses."""
        if claim is not None:
            return claim.read_at(values)[claim.expression]
        claim = self.claim_for(values)
        values = claim.read_at(values)
        if isinstance(self.subject, Theorem):
            for assumption in (
                *self.subject.assumptions_of(claim, self.edition),
                *self._within_the_balls.values(),
            ):
                if values.decide(assumption.condition) is False:
                    raise NotApplicableError(values.check(assumption))
        if claim.remainder is not None:
            order = as_text(claim.remainder.formula(self.edition))
            raise NotApplicableError(
                f"To its terms {claim.source} adds O({order}), whose constant is not given."
            )
        return values[claim.expression]

    def for_user(self, value: Number) -> Number:
        """The value, or a term of it, in the user's coordinates."""
        value /= precise(self.values.scale) ** self.degree
        return (
            int(value) if getattr(self.subject, "is_integer", False) and abs(value) < 1e15 else plain(value)
        )

    @property
    def _overruled(self) -> list[Constant]:
        """The measurements that were set in place of the problem's own."""
        given = [each for each in self.inputs.set if self.measure and each in self.relevant]
        return [each for each in given if each.definition.role not in RUN_ROLES and each not in self.what_if]

    @property
    def is_proved(self) -> bool:
        is_theorem = isinstance(self.subject, Theorem) and self.edition != Edition.PRINTED
        return is_theorem and not (self.what_if or self._overruled)

    @property
    def warnings(self) -> list[str]:
        """What must be said wherever the value is shown."""
        found, paper = [], self.paper
        if names := " and ".join(each.name for each in self.what_if):
            found.append(f"This is a what-if, and no guarantee: nothing proves what you gave for {names}.")
        if names := " and ".join(each.name for each in self._overruled):
            found.append(
                f"You set {names} in place of the problem's own, and the other measurements did not follow. "
                "So this is no guarantee for that problem."
            )
        if self.edition == Edition.PRINTED:
            found.append("The printed edition contains errors, so it is no guarantee.")
        if isinstance(self.subject, Theorem) and paper.radii and not paper.algorithms[0].projects:
            found.append(
                "The steps after a run leaves the balls count as zero. Nothing bounds how often it does."
            )
        return found

    def require_inputs(self) -> None:
        """Lists those that it lacks. Raises `NotApplicableError` where no inputs would give a value."""
        for each in self.used:
            if isinstance(formula := self.values.formula(each), Absent):
                raise NotApplicableError(formula.reason)
        if missing := [each for each in self.used if self._lacks(each)]:
            raise InputError(self._asking_for(missing))

    def _lacks(self, constant: Constant) -> bool:
        is_given = self.values.has(constant) or constant in self.inputs.symbols
        return not is_given and self.values.formula(constant) is None

    def _asking_for(self, missing: list[Constant]) -> str:
        these = "this input" if len(missing) == 1 else "these inputs"
        lines = [f"{self.title} needs {these}{' too' * bool(self.inputs.set)}:"]
        width = max(len(each.name) for each in missing)
        for each in missing:
            row = f"  {each.name:{width}}  {each.definition.meaning}"
            lines += textwrap.wrap(row, 79, subsequent_indent=" " * (width + 4))
        if any(each.definition.role == "rho" for each in missing):
            lines.append("mixing_time, which is 1/(1 − ρ), can stand for rho and m.")
        for each in self.used:
            replaced = [one.name for one in self._below([each]) if one in missing]
            if each.definition.restates and replaced:
                lines.append(f"{each.name} can stand for {' and '.join(replaced)}.")
        otherwise = "" if self.measure else ", or measure them with --problem"
        return "\n".join([*lines, f"Give each with --set NAME=VALUE{otherwise}."])

    @property
    def name(self) -> str:
        return self.subject.title if isinstance(self.subject, Theorem) else self.subject.name

    @property
    def title(self) -> str:
        is_whole = self.paper.is_ours and isinstance(self.subject, Theorem)
        return self.name if is_whole else f"{self.name} of {self.paper.name}"

    def at(self, point: Mapping[Constant, Number]) -> "Calculation":
        return replace(self, point=point)


def _read(expression: sympy.Basic, values: Values) -> Iterator[Constant]:
    def is_surely(condition: sympy.Basic, truth: bool) -> bool:
        try:
            return condition.free_symbols == condition.atoms(Constant) and values.decide(condition) is truth
        except NotApplicableError:
            return False

    if isinstance(expression, Constant):
        yield expression
    elif isinstance(expression, sympy.Piecewise):
        for value, condition in expression.args:
            yield from _read(condition, values)
            if not is_surely(condition, False):
                yield from _read(value, values)
            if is_surely(condition, True):
                break
    elif isinstance(expression, sympy.Sum):
        yield from (each for each in expression.free_symbols if isinstance(each, Constant))
    elif expression.is_Pow and _is_decay(expression.exp) and is_surely(sympy.Eq(expression.exp, 0), True):
        yield from _read(expression.exp, values)
    else:
        for argument in expression.args:
            yield from _read(argument, values)


def _is_decay(power: Expr) -> bool:
    roles = {each.definition.role for each in power.atoms(Constant)}
    return bool(roles) and roles <= {"alpha_decay", "beta_decay"}


DIGITS = 30


def in_symbols(calculation: Calculation, expression: Expr, degree: int) -> Expr:
    """An expression of the calculation's claim, in the user's coordinates."""
    values, symbols = calculation.values, calculation.inputs.symbols
    scale = precise(values.scale)
    shift = {
        symbol: _reduced(calculation, value, values, {}) for symbol, value in calculation.claim.at.items()
    }
    found = _reduced(calculation, expression, calculation.shifted, shift)
    # Only now, since a symbol that stands for itself would otherwise be taken for the constant again.
    own = {
        each: _number(scale**each.definition.degree) * value
        for each, value in symbols.items()
        if value.has(each)
    }
    return found.xreplace(own) / _number(scale**degree)


def _reduced(calculation: Calculation, expression: Expr, values: Values, shift: dict[Constant, Expr]) -> Expr:
    symbols = calculation.inputs.symbols

    @cache
    def reduced(part: sympy.Basic) -> sympy.Basic:
        if part.is_Number:
            return part
        if isinstance(part, Expr | sympy.logic.boolalg.Boolean) and part.free_symbols == part.atoms(Constant):
            try:
                return _number(values[part])
            except MissingInputError:
                pass
        if isinstance(part, Constant):
            return shift[part] if part in shift else of_constant(part)
        if isinstance(part, sympy.Piecewise):
            cases = []
            for value, condition in part.args:  # a branch that is ruled out may have no value
                if (case := reduced(condition)) is not sympy.false:
                    cases.append((reduced(value), case))
                if case is sympy.true:
                    break
            return sympy.Piecewise(*cases)
        return part.func(*map(reduced, part.args)) if part.args else part

    def of_constant(constant: Constant) -> Expr:
        if constant in symbols and not symbols[constant].has(constant):
            return reduced(in_model_units(constant, symbols[constant], precise(values.scale)))
        formula = values.formula(constant)
        if isinstance(formula, Iterated):
            raise InputError(
                f"{constant} is iterated numerically, so its inputs cannot be symbols. Give arrays."
            )
        return constant if formula is None else reduced(formula)

    return reduced(expression)


def _number(value: Number | bool) -> sympy.Basic:
    if isinstance(value, bool):
        return sympy.true if value else sympy.false
    return (
        sympy.Integer(int(value)) if abs(value) < 1e15 and value == int(value) else sympy.Float(value, DIGITS)
    )
