"""What a constant or a theorem means, how it is defined, and where it comes from."""

import difflib
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from algorithms.errors import InputError
from bounds.core.constant import Constant
from bounds.core.erratum import Erratum
from bounds.core.paper import Paper
from bounds.core.theorem import Theorem
from bounds.questions.result import Typeset
from bounds.registry import papers
from bounds.statements import Statement, inputs_of, statements_of


@dataclass(frozen=True, eq=False)
class Entry:
    """One paper's use of a name. `subject` is the sympy constant, or the theorem."""

    algorithm: str
    name: str
    meaning: str
    source: str
    formulas: list[Statement]
    inputs: dict[str, str]
    assumptions: list[str]
    errata: list[str]
    subject: Constant | Theorem = field(repr=False)
    paper: Paper = field(repr=False)
    linked_errata: list[Erratum] = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Typeset):
    """One entry for each paper that uses the name."""

    entries: list[Entry]

    def latex(self) -> str:
        """The formulas, each under a comment that says which it is."""
        from bounds.show.latex import formulas

        return formulas(self)


def explain(name: Any, algorithm: str | None = None) -> Explanation:
    """`name` is a constant's, such as "K_f1" or "τ_β", or a theorem's, such as "theorem2" or "recursion"."""
    chosen = papers(algorithm)
    subjects = [(key, each) for key, paper in chosen.items() for each in (*paper.theorems, *paper.sheet)]
    wanted = _spelling(str(name))
    found = (
        [(key, each) for key, each in subjects if each is name]
        or [(key, each) for key, each in subjects if _spelling(each.name) == wanted]
        or [(key, each) for key, each in subjects if _spelling(each.name).lower() == wanted.lower()]
    )
    if not found:
        names = {_spelling(each.name).lower(): each.name for _, each in subjects}
        nearest = [names[each] for each in difflib.get_close_matches(wanted.lower(), names, n=3, cutoff=0.4)]
        hint = f"Did you mean {' or '.join(nearest)}?" if nearest else "`tdbounds constants` lists the names."
        raise InputError(f"No constant or theorem is called {name!r}. {hint}")
    return Explanation([entry_for(each, key, chosen[key]) for key, each in found])


def entry_for(subject: Constant | Theorem, algorithm: str, paper: Paper) -> Entry:
    if isinstance(subject, Theorem):
        name, meaning, source, assumptions = (
            subject.title,
            subject.meaning,
            subject.source,
            subject.assumptions,
        )
    else:
        about = subject.definition
        name, meaning, source, assumptions = subject.name, about.meaning, about.source, about.requires
    errata = [erratum for erratum in paper.errata if subject in erratum.affects]
    return Entry(
        algorithm,
        name,
        meaning,
        source,
        statements_of(subject, paper),
        {each.name: each.definition.meaning for each in inputs_of(subject)},
        [assumption.statement for assumption in assumptions],
        [erratum.key for erratum in errata],
        subject,
        paper,
        errata,
    )


def _spelling(name: str) -> str:
    """One spelling for τ_β, tau_beta and \\tau_{\\beta}; and for "Theorem 2", "theorem2" and "2"."""
    letters = "".join(map(_spelt_out, unicodedata.normalize("NFKC", name)))
    primed = letters + "prime" if re.search("['′]", letters) else letters
    return re.sub(r"(?i)^theorem|[\W_]", "", primed)


def _spelt_out(letter: str) -> str:
    name = unicodedata.name(letter, "")
    if not name.startswith("GREEK"):
        return letter
    word = name.split()[-1].replace("LAMDA", "LAMBDA")
    return word.capitalize() if letter.isupper() else word.lower()
