"""Which paper's constant or theorem a name means, and its calculation on the inputs that come with it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sympy import Expr

from algorithms.base.errors import InputError
from bounds.analysis.paper import Paper
from bounds.calculator.inputs import Inputs, is_known
from bounds.calculator.names import claims_citing, find, named_in
from bounds.core.constant import Constant, dependencies
from bounds.core.editions import Edition
from bounds.core.sheet import Part, Passage, Sheet
from bounds.core.theorem import Theorem

Pairs = Sequence[tuple[Any, Any]]


def choose(name: Any, papers: Sequence[Paper], pairs: Pairs) -> tuple[Paper, Any, list[str]]:
    """The paper, its subject, and the other papers that use the name.

    The paper that knows the most of the inputs is meant. The first of `papers` is the default in a tie.
    """
    found = find(name, papers)
    strangers = {paper: sum(not is_known(each, paper) for each, _ in pairs) for paper, _ in found}
    best = [(paper, each) for paper, each in found if strangers[paper] == min(strangers.values())]
    best = [(paper, each) for paper, each in best if paper is papers[0]] or best
    if len({paper for paper, _ in best}) > 1:
        choices = " or ".join(dict.fromkeys(f"--paper {paper.name}" for paper, _ in best))
        raise InputError(f"Several papers use the name {name}. Choose with {choices}.")
    best = [(paper, each) for paper, each in best if each.name == name] or best
    if len(best) > 1:
        raise InputError(
            f"{name} may be {' or '.join(each.name for _, each in best)}. Use one of those names."
        )
    paper, subject = best[0]
    return paper, subject, [each.name for each in strangers if each is not paper]


def calculable(subject: Any, paper: Paper, quantity: str | None) -> tuple[Constant | Theorem, str]:
    """With the quantity to bound. A lemma stands for its right side, and a display for its theorem."""
    if isinstance(subject, Passage) and not subject.parts and (claims := claims_citing(subject.name, paper)):
        subject, quantity = claims[0][0], quantity or claims[0][1].quantity
    if isinstance(subject, Passage):
        subject = _right_side(subject, paper)
    if isinstance(subject, Constant):
        if quantity is not None:
            raise InputError(f"--quantity chooses among a theorem's bounds, and {subject} is a constant.")
        return subject, ""
    bounded = list(dict.fromkeys(claim.quantity for claim in subject.claims))
    if quantity not in (None, *bounded):
        more = " `bound` converts the error to msve and mspbe on a problem." * (quantity in ("msve", "mspbe"))
        raise InputError(f"--quantity must be one of {', '.join(bounded)} for {subject.title}.{more}")
    return subject, quantity or ("error" if "error" in bounded else bounded[0])


def edition_of(edition: str | None, paper: Paper) -> Edition:
    if edition and not paper.has_editions:
        raise InputError(f"--edition does not apply to {paper.name}, which has one form.")
    return Edition(edition or Edition.CORRECTED)


def inputs_for(subject: Constant | Theorem, paper: Paper, edition: Edition, pairs: Pairs) -> Inputs:
    expressions = [each.expression for each in subject.claims] if isinstance(subject, Theorem) else [subject]
    named = {each for expression in expressions for each in expression.free_symbols}
    return Inputs.read(pairs, paper, edition, named.union(*(dependencies(each, edition) for each in named)))


def _right_side(passage: Passage, paper: Paper) -> Constant:
    if len(passage.parts) == 1:
        return side_of(passage.parts[0], passage.name, paper)
    if len(passage.defines) == 1 and not passage.parts:
        return passage.defines[0]
    choices = [f'"{part.display}"' for part in passage.parts if part.display]
    choices += [each.name for each in passage.defines or named_in(passage) if each.definition.formulas]
    advice = f" Choose one of {', '.join(dict.fromkeys(choices))}." if choices else ""
    raise InputError(f"{passage.name} is not one number.{advice}")


@cache
def side_of(part: Part, place: str, paper: Paper) -> Constant:
    """A right side as a constant, whether or not the paper gives it a name."""
    if isinstance(part.right, Constant) and not part.is_order:
        return part.right
    right: Expr = part.right
    name = f"{'order' if part.is_order else 'right side'} of {place}"
    meaning = (
        "It holds only up to an unknown factor, so its value is no bound" if part.is_order else "The bound"
    )
    section = Sheet(paper.sheet.paper).section(place)
    return section.unnamed(name, f"{meaning}, {part.when}.", place, right, sign="real")
