"""From a name, some inputs and perhaps a problem, to a calculation. An option is used or refused."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import sympy

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, mp
from algorithms.updates.linear import LinearAlgorithm
from bounds.analysis.paper import Paper
from bounds.analysis.quantities import conversion_to
from bounds.calculator.calculation import Calculation
from bounds.calculator.inputs import OF_THE_RUN, Inputs, is_known, pairs_of
from bounds.calculator.names import Subject, claims_citing, find, named_in
from bounds.core.constant import Constant, dependencies
from bounds.core.editions import Edition
from bounds.core.functions import Max
from bounds.core.sheet import Part, Passage, Sheet
from bounds.core.theorem import Claim, Theorem
from bounds.core.values import Values
from bounds.methods.recipe import Recipe
from bounds.methods.registry import find_algorithm, papers
from bounds.methods.theorem import TheoremBound
from bounds.settings import Settings, flag_of
from bounds.study import Study


class SheetRequest:
    """`options` are those of `evaluate`."""

    def __init__(self, name: Any, set: Any, problem: Any, **options: Any) -> None:
        given = {option: value for option, value in options.items() if value is not None}
        if not Settings(parameters=given.get("parameters")).parameters:
            given.pop("parameters", None)
        self.name, self.problem, self.pairs = name, problem, pairs_of(set)
        self.algorithm, self.paper = given.pop("algorithm", None), given.pop("paper", None)
        self.edition = Settings(edition=given.pop("edition", None)).edition
        self.quantity = given.pop("quantity", None)
        self.pairs += [(role, given.pop(option)) for option, role in OF_THE_RUN.items() if option in given]
        if problem is None:
            self.pairs += [(option, given.pop(option)) for option in ("gamma", "softmax") if option in given]
            envelope = Settings(mixing=given.pop("mixing", None)).mixing or ()
            self.pairs += zip(("m", "rho"), envelope, strict=False)
            if given:
                raise InputError(f"{flag_of(min(given))} changes a problem, so it needs --problem.")
        self.of_the_problem = given

    @cached_property
    def found(self) -> list[tuple[Paper, Subject]]:
        """All that goes by the name. Failing an algorithm's own paper, any paper about it will do."""
        try:
            return find(self.name, papers(self.paper, self.algorithm))
        except InputError:
            if self.paper is not None or self.algorithm is None:
                raise
        return find(self.name, [each for each in papers() if each.covers(find_algorithm(self.algorithm))])

    @cached_property
    def chosen(self) -> tuple[Paper, Subject]:
        """The paper that knows the most of the inputs is meant, and in a tie the default one."""
        name, default = self.name, papers(self.paper, self.algorithm)[0]
        strangers = {
            paper: sum(not is_known(each, paper) for each, _ in self.pairs) for paper, _ in self.found
        }
        best = [(paper, each) for paper, each in self.found if strangers[paper] == min(strangers.values())]
        best = [(paper, each) for paper, each in best if paper is default] or best
        if len({paper for paper, _ in best}) > 1:
            choices = " or ".join(dict.fromkeys(f"--paper {paper.name}" for paper, _ in best))
            raise InputError(f"Several papers use the name {name}. Choose with {choices}.")
        best = [(paper, each) for paper, each in best if each.name == name] or best
        if len(best) > 1:
            choices = " or ".join(each.name for _, each in best)
            raise InputError(f"{name} may be {choices}. Use one of those names.")
        return best[0]

    @property
    def other_papers(self) -> list[str]:
        return list(dict.fromkeys(paper.name for paper, _ in self.found if paper is not self.chosen[0]))

    @cached_property
    def study(self) -> Study | None:
        if self.problem is None:
            return None
        paper = self.chosen[0]
        own = "tdc" if paper.algorithms[0] is LinearAlgorithm else paper.algorithms[0]
        study = Study(self.problem, algorithm=self.algorithm or own, **self.of_the_problem)
        if study.settings.mixing:
            _ = study.envelope  # refuses one that does not hold
        return study

    @property
    def files(self) -> list[str | None]:
        return [self.study.problem.file] if self.study else []

    def require_edition(self, *candidates: Paper) -> None:
        if self.edition and not any(paper.has_editions for paper in candidates):
            raise InputError(f"--edition does not apply to {candidates[0].name}, which has one form.")

    @cached_property
    def calculation(self) -> Calculation:
        self.require_edition(self.chosen[0])
        return self._calculation(*self.chosen)

    def calculations(self, paper: Paper, subject: Subject) -> list[Calculation]:
        """That of a constant or a theorem, or one for each part and each constant of a lemma."""
        subjects = [subject]
        if isinstance(subject, Passage) and (subject.parts or not claims_citing(subject.name, paper)):
            sides = [_side(part, part.display or _place(subject, part), paper) for part in subject.parts]
            subjects = [*sides, *subject.defines]
        return [self._calculation(paper, each) for each in dict.fromkeys(subjects)]

    def _calculation(self, paper: Paper, subject: Subject) -> Calculation:
        formula, quantity = self._calculable(subject, paper)
        edition = Edition(self.edition if self.edition and paper.has_editions else Edition.CORRECTED)
        bounds = [each.expression for each in formula.claims] if isinstance(formula, Theorem) else [formula]
        named = {each for expression in bounds for each in expression.free_symbols}
        inputs = Inputs.read(
            self.pairs, paper, edition, named.union(*(dependencies(each, edition) for each in named))
        )
        if self.study is None:
            return Calculation(formula, paper, edition, quantity, inputs)
        if inputs.feature_scale is not None:
            raise InputError("feature_scale is measured on the problem, so it cannot be set too.")
        return Calculation(
            formula, paper, edition, quantity, inputs, partial(_measured, self.study, paper, formula, edition)
        )

    def _calculable(self, subject: Subject, paper: Paper) -> tuple[Constant | Theorem, str]:
        """With the quantity to bound. A lemma stands for its right side, and a display for its theorem."""
        quantity = self.quantity
        if (
            isinstance(subject, Passage)
            and not subject.parts
            and (claims := claims_citing(subject.name, paper))
        ):
            subject, quantity = claims[0][0], quantity or claims[0][1].quantity
        if isinstance(subject, Passage):
            subject = _right_side(subject, paper)
        if isinstance(subject, Constant):
            if quantity is not None:
                raise InputError(f"--quantity chooses among a theorem's bounds, and {subject} is a constant.")
            return subject, ""
        bounded = list(dict.fromkeys(claim.quantity for claim in subject.claims))
        if quantity in (None, *bounded):
            return subject, quantity or ("error" if "error" in bounded else bounded[0])
        if self.study and "error" in bounded and (conversion := conversion_to(self.study.model, quantity)):
            gain = conversion.gain / paper.analysis(self.study.run()).scale ** 2
            on_error = (each for each in subject.claims if each.quantity == "error")
            converted = [_converted(each, quantity, gain, conversion.at_solution) for each in on_error]
            return replace(subject, claims=converted), quantity
        converts = not self.study and quantity in ("msve", "mspbe") and not paper.algorithms[0].is_control
        more = f" With --problem, the error is converted to {quantity}." * converts
        raise InputError(f"--quantity must be one of {', '.join(bounded)} for {subject.title}.{more}")


def _converted(claim: Claim, quantity: str, gain: float, at_solution: float) -> Claim:
    """A `Conversion` in symbols, so that it can be differentiated and derived like any other claim."""
    terms = {name: term if gain == 1 else gain * term for name, term in claim.terms.items()}
    if at_solution:
        terms["approximation"] = at_solution + 2 * sympy.sqrt(at_solution * gain * Max(0, claim.expression))
    return replace(claim, quantity=quantity, source=f"{claim.source}, converted to {quantity}", terms=terms)


def _measured(
    study: Study,
    paper: Paper,
    subject: Constant | Theorem,
    edition: Edition,
    numbers: Mapping[Constant, Number],
) -> Values:
    """On the run that the numbers describe, so that a default radius or stepsize follows them."""
    by_role = {each.definition.role: size for each, size in numbers.items() if mp.isfinite(size)}
    words = {option: mp.nstr(by_role[role], 17) for option, role in OF_THE_RUN.items() if role in by_role}
    settings = Settings(**words)
    recipe = Recipe.of(study.algorithm, settings)
    if not paper.theorems:
        return paper.analysis(recipe.run_on(study.model), None, settings.error).values()
    default = paper.default_theorem(recipe.schedule) if paper.default_theorem else paper.theorems[0]
    theorem, others = (subject, ()) if isinstance(subject, Theorem) else (default, paper.theorems)
    method = TheoremBound(paper, theorem, edition, study.settings.mixing, settings.error)
    return method.values(method.run_of(recipe, study.model), *others)


def _right_side(passage: Passage, paper: Paper) -> Constant:
    if len(passage.parts) == 1:
        return _side(passage.parts[0], passage.name, paper)
    if len(passage.defines) == 1 and not passage.parts:
        return passage.defines[0]
    choices = [f'"{part.display}"' for part in passage.parts if part.display]
    choices += [each.name for each in passage.defines or named_in(passage) if each.definition.formulas]
    advice = f" Choose one of {', '.join(dict.fromkeys(choices))}." if choices else ""
    raise InputError(f"{passage.name} is not one number.{advice}")


@cache
def _side(part: Part, place: str, paper: Paper) -> Constant:
    """A right side as a constant, whether or not the paper gives it a name."""
    if isinstance(part.right, Constant) and not part.is_order:
        return part.right
    name, meaning = f"right side of {place}", "The bound"
    if part.is_order:
        name, meaning = f"order of {place}", "It holds only up to an unknown factor, so its value is no bound"
    section, when = Sheet(paper.sheet.paper).section(place), f", {part.when}" * bool(part.when)
    return section.unnamed(name, f"{meaning}{when}.", place, part.right, sign="real")


def _place(passage: Passage, part: Part) -> str:
    number = f", part {passage.parts.index(part) + 1}" * (len(passage.parts) > 1)
    return passage.name + number
