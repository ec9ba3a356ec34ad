"""From a name, some inputs and perhaps a problem, to a calculation. An option is used or refused."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Unpack

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, mp
from algorithms.model.model import Radii
from algorithms.updates.linear import LinearAlgorithm
from bounds.analysis.paper import Paper
from bounds.calculator.calculation import Calculation
from bounds.calculator.choosing import calculable, choose, edition_of, inputs_for, side_of
from bounds.calculator.inputs import pairs_of
from bounds.calculator.names import Subject, claims_citing, find
from bounds.core.constant import Constant
from bounds.core.editions import Edition
from bounds.core.sheet import Passage
from bounds.core.theorem import Theorem
from bounds.core.values import Values
from bounds.methods.registry import find_algorithm, papers
from bounds.methods.theorem import TheoremBound
from bounds.options import CalculatorOptions, Settings, command, flag_of
from bounds.questions.evaluate import Evaluation, evaluation_of
from bounds.questions.explain import Explanation, explanation_of
from bounds.questions.sensitivity import Sensitivity, sensitivity_of
from bounds.study import Study

# option: role
OF_THE_RUN = {name: name for name in ("steps", "alpha", "beta", "alpha_decay", "beta_decay", "blocks")}
OF_THE_RUN |= {"r_theta": "R_theta", "r_w": "R_w", "error": "goal"}


class SheetRequest:
    """`options` are those of `evaluate`."""

    def __init__(self, name: Any, set: Any, problem: Any, **options: Any) -> None:
        given = {option: value for option, value in options.items() if value is not None}
        if not Settings(parameters=given.get("parameters")).parameters:
            given.pop("parameters", None)
        self.name, self.problem, self.pairs = name, problem, pairs_of(set)
        self.algorithm, self.paper = given.pop("algorithm", None), given.pop("paper", None)
        self.edition, self.quantity = (
            Settings(edition=given.pop("edition", None)).edition,
            given.pop("quantity", None),
        )
        self.pairs += [(role, given.pop(option)) for option, role in OF_THE_RUN.items() if option in given]
        if problem is None:
            self.pairs += [(option, given.pop(option)) for option in ("gamma", "softmax") if option in given]
            self.pairs += zip(
                ("m", "rho"), Settings(mixing=given.pop("mixing", None)).mixing or (), strict=False
            )
            if given:
                raise InputError(f"{flag_of(min(given))} changes a problem, so it needs --problem.")
        self.of_the_problem = given

    @cached_property
    def papers(self) -> list[Paper]:
        """Where to look, with the default first. Failing an algorithm's own, any paper about it will do."""
        chosen = papers(self.paper, self.algorithm)
        if self.paper is not None or self.algorithm is None:
            return chosen
        try:
            find(self.name, chosen)
        except InputError:
            return [each for each in papers() if each.covers(find_algorithm(self.algorithm))]
        return chosen

    @cached_property
    def chosen(self) -> tuple[Paper, Subject, list[str]]:
        return choose(self.name, self.papers, self.pairs)

    @cached_property
    def calculation(self) -> Calculation:
        return self._calculation(*self.chosen[:2])

    def evaluation(self) -> Evaluation:
        calculation = self.calculation
        name = None if self.problem is None else self._study.problem.name
        return evaluation_of(calculation, name, self.chosen[2])

    def explanation(self, has_tree: bool) -> Explanation:
        """Values belong to one paper. Without them, every paper that uses the name is shown."""
        has_values = bool(self.pairs) or self.problem is not None
        found = [self.chosen[:2]] if has_values else find(self.name, self.papers)
        if self.edition and not any(paper.has_editions for paper, _ in found):
            edition_of(self.edition, found[0][0])
        return explanation_of(found, self._calculations, has_tree or has_values or bool(self.edition))

    def _calculations(self, paper: Paper, subject: Subject) -> list[Calculation]:
        subjects = [subject]
        if isinstance(subject, Passage) and (subject.parts or not claims_citing(subject.name, paper)):
            subjects = [side_of(part, part.display or _place(subject, part), paper) for part in subject.parts]
            subjects += subject.defines
        edition = self.edition if paper.has_editions else None
        found = [self._calculation(paper, each, edition or "") for each in dict.fromkeys(subjects)]
        if any(each.inputs.arrays or each.inputs.symbols for each in found):
            raise InputError(
                "A derivation shows one number for each constant, so it takes no arrays or symbols."
            )
        return found

    def _calculation(self, paper: Paper, subject: Subject, edition: str | None = None) -> Calculation:
        formula, quantity = calculable(subject, paper, self.quantity)
        chosen = edition_of(self.edition if edition is None else edition, paper)
        inputs = inputs_for(formula, paper, chosen, self.pairs)
        if self.problem is None:
            return Calculation(formula, paper, chosen, quantity, inputs)
        if inputs.feature_scale is not None:
            raise InputError("feature_scale is measured on the problem, so it cannot be set too.")
        return Calculation(formula, paper, chosen, quantity, inputs, partial(self._measured, formula, chosen))

    @cached_property
    def _study(self) -> Study:
        paper = self.chosen[0]
        own = "tdc" if paper.algorithms[0] is LinearAlgorithm else paper.algorithms[0]
        study = Study(self.problem, algorithm=self.algorithm or own, **self.of_the_problem)
        if study.settings.mixing:
            _ = study.envelope  # refuses one that does not hold
        return study

    def _measured(
        self, subject: Constant | Theorem, edition: Edition, numbers: Mapping[Constant, Number]
    ) -> Values:
        """On the run that the numbers describe, so that a default radius or stepsize follows them."""
        paper, study = self.chosen[0], self._study
        by_role = {each.definition.role: size for each, size in numbers.items() if mp.isfinite(size)}
        words = {option: mp.nstr(by_role[role], 17) for option, role in OF_THE_RUN.items() if role in by_role}
        settings = Settings(**words)
        radii = Radii(settings.r_theta or math.inf, settings.r_w or math.inf)
        changes = {option: getattr(settings, option) for option in words if hasattr(study.recipe, option)}
        recipe = replace(study.recipe, radii=radii, **changes)
        is_theorem = isinstance(subject, Theorem)
        default = paper.default_theorem(recipe.schedule) if paper.default_theorem else paper.theorems[0]
        method = TheoremBound(
            paper, subject if is_theorem else default, edition, study.settings.mixing, settings.error
        )
        run = method.run_of(recipe, study.model)
        return method.values(run, *(() if is_theorem else paper.theorems))


def _place(passage: Passage, part: Any) -> str:
    return (
        passage.name if len(passage.parts) == 1 else f"{passage.name}, part {passage.parts.index(part) + 1}"
    )


@command
def evaluate(
    name: Any, set: Any = None, *, problem: Any = None, **options: Unpack[CalculatorOptions]
) -> Evaluation:
    """Compute any constant or theorem from named inputs.

    Parameters
    ----------
    name : str, Constant or Theorem
        Such as "C5", "theorem2" or "Lemma 19".
    set : mapping
        From names, or the paper's symbols, to numbers, arrays or sympy expressions.
        To set a constant that has a formula asks what if. `mixing_time` stands for 1/(1 − ρ). An option
        such as `alpha` sets the input that it names.
    problem : optional
        Whatever `algorithms.load` takes. The inputs that are not set are measured on it.

    Returns
    -------
    Evaluation
        The `value`, the `inputs` that it took, and which of them were `assumed` to be at their worst.

    Examples
    --------
    >>> evaluate("K_g1", {"gamma": 0.9, "rho_max": 2, "R_w": 10}).value
    36.0
    """
    return SheetRequest(name, set, problem, **options).evaluation()


@command
def sensitivity(
    name: Any, set: Any = None, *, problem: Any = None, **options: Unpack[CalculatorOptions]
) -> Sensitivity:
    """Rank what drives a constant or a theorem, and find how it scales at each input's extremes.

    Parameters
    ----------
    name : str, Constant or Theorem
        Such as "C5", "theorem2" or "Lemma 19".
    set : mapping
        From names, or the paper's symbols, to numbers.
        To set a constant that has a formula asks what if. `mixing_time` stands for 1/(1 − ρ). An option
        such as `alpha` sets the input that it names.
    problem : optional
        Whatever `algorithms.load` takes. The inputs that are not set are measured on it.

    Returns
    -------
    Sensitivity
        The `elasticities` of the inputs and the intermediate constants, and the inputs' `exponents`.

    Examples
    --------
    >>> sensitivity("C5", problem="two-state").exponents["lambda_cm"]
    {'to_zero': -5.0, 'to_infinity': None}
    """
    request = SheetRequest(name, set, problem, **options)
    if request.calculation.inputs.arrays or request.calculation.inputs.symbols:
        raise InputError(
            "`sensitivity` is taken at one point, so it needs numbers, and not arrays or symbols."
        )
    return sensitivity_of(request.calculation, request.evaluation())


def explain(
    name: Any,
    algorithm: str | type | None = None,
    *,
    paper: Any = None,
    tree: bool = False,
    set: Any = None,
    problem: Any = None,
    edition: str | None = None,
    quantity: str | None = None,
) -> Explanation:
    """Show a constant's, a theorem's or a lemma's meaning, formula, source and inputs.

    Parameters
    ----------
    name : str, Constant or Theorem
        Such as "K_f1", "τ_β", "theorem2", "Lemma 19" or "(70)".
    algorithm, paper : optional
        Look only in this paper, or in this algorithm's default one.
    tree : bool
        Give the whole derivation, down to the inputs. Each of the options below implies it.
    set, problem : optional
        Where the derivation's values come from, as for `evaluate`. Any inputs may be left out.
    edition, quantity : optional
        Whose formulas the derivation follows, and which of a theorem's bounds.

    Returns
    -------
    Explanation
        One of its `entries` for each paper that uses the name. Its `plot` draws the first one's derivation.

    Examples
    --------
    >>> explain("K_f1").entries[0].source
    'Lemma 12'
    >>> explain("K", "tdc", tree=True).entries[0].tree[0].parts
    ['K_f1', 'K_g1']
    """
    request = SheetRequest(
        name, set, problem, algorithm=algorithm, paper=paper, edition=edition, quantity=quantity
    )
    return request.explanation(tree or quantity is not None)
