"""From a name, however it is typed, to a paper's constants, theorems and lemmas."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias

from algorithms.base.errors import InputError
from bounds.analysis.paper import Paper
from bounds.core.constant import Constant
from bounds.core.editions import Edition, Origin
from bounds.core.notation import letter
from bounds.core.sheet import Passage, cited_in
from bounds.core.theorem import Claim, Theorem

Subject: TypeAlias = Constant | Theorem | Passage
Found: TypeAlias = list[tuple[Paper, Any]]


@cache
def constants_of(paper: Paper) -> list[Constant]:
    """Those of the sheet, and those that only its lemmas have."""
    found = dict.fromkeys(paper.sheet)
    waiting = [each for passage in paper.sheet.passages for each in named_in(passage)]
    for each in waiting:
        if each not in found:
            found[each] = None
            waiting += [symbol for edition in Edition for symbol in each.inputs(edition)]
    return list(found)


def named_in(passage: Passage) -> list[Constant]:
    named = {each for part in passage.parts for each in part.right.free_symbols}
    return [*passage.defines, *sorted(named, key=str)]


def find(name: Any, papers: Sequence[Paper]) -> Found:
    """Everything that goes by the name. A name that is spelt just so hides one that is only like it."""
    if isinstance(name, str) and (number := _as_number(name)):
        found: Found = [(paper, each) for paper in papers if (each := passage_of(number, paper))]
        if not found:
            raise InputError(_no_such_number(number, papers))
        return found
    subjects: Found = [(paper, each) for paper in papers for each in (*paper.theorems, *constants_of(paper))]
    if found := _best_matches(name, subjects):
        return found
    raise InputError(
        f"No constant or theorem is called {name!r}. {nearest(name, (each for _, each in subjects))}"
    )


def constants_called(name: Any, paper: Paper) -> list[Constant]:
    return [each for _, each in _best_matches(name, [(paper, each) for each in constants_of(paper)])]


def nearest(name: Any, subjects: Iterable[Constant | Theorem]) -> str:
    names = {spelling(each.name).lower(): each.name for each in reversed(list(subjects))}
    close = difflib.get_close_matches(spelling(str(name)).lower(), names, n=3, cutoff=0.4)
    if not close:
        return "`tdbounds constants` lists the names."
    return f"Did you mean {' or '.join(names[each] for each in close)}?"


def _best_matches(name: Any, subjects: Found) -> Found:
    if isinstance(name, Constant | Theorem):
        return [(paper, each) for paper, each in subjects if each == name]
    wanted = spelling(str(name))
    tests = (
        lambda own, _: wanted in own,
        lambda _, other: wanted in other,
        lambda own, other: wanted.lower() in map(str.lower, own + other),
    )
    matches = ([pair for pair in subjects if test(*_spellings(pair[1]))] for test in tests)
    return next(filter(None, matches), [])


@cache
def _spellings(subject: Constant | Theorem) -> tuple[list[str], list[str]]:
    """Its own names, and then its letter and its role."""
    if isinstance(subject, Theorem):
        return [spelling(subject.name)], [spelling(subject.title)]
    about = subject.definition
    others = [letter(subject), *filter(None, [about.role])] + ["error"] * (about.role == "goal")
    return [spelling(each) for each in (subject.name, *about.aliases)], [spelling(each) for each in others]


def spelling(name: str) -> str:
    """One spelling for τ_β, tau_beta and \\tau_{\\beta}; and for "Theorem 2", "theorem2" and "2"."""
    letters = "".join(map(_spelt_out, unicodedata.normalize("NFKC", name)))
    letters = re.sub(r"^(‖|\|\|)", "norm", letters)
    for mark, word in (
        ("|", "abs"),
        ("*", "star"),
        ("\u0304", "bar"),
        ("\u0302", "hat"),
        ("\u0303", "tilde"),
    ):
        letters = letters.replace(mark, word, int(mark != "|" or letters.startswith("|")))
    primed = letters + "prime" if re.search("['′]", letters) else letters
    return re.sub(r"(?i)^theorem|[\W_]", "", primed)


def _spelt_out(letter: str) -> str:
    name = unicodedata.name(letter, "")
    if not name.startswith("GREEK"):
        return letter
    word = name.split()[-1].replace("LAMDA", "LAMBDA")
    return word.capitalize() if letter.isupper() else word.lower()


# Lemmas and displays


def _as_number(name: str) -> str | None:
    """Lemma 19 for `lemma19`, and (70) for `eq. 70`."""
    if found := re.fullmatch(r"(?i)\s*lemma[\s_.-]*(\d{1,4})\s*", name):
        return f"Lemma {int(found[1])}"
    word = r"(?:display|equation|eq)[\s_.-]*"
    found = re.fullmatch(rf"(?i)\s*(?:(?:{word})?\((\d{{1,4}})\)|{word}(\d{{1,4}}))\s*", name)
    return f"({int(found[1] or found[2])})" if found else None


@cache
def passage_of(number: str, paper: Paper) -> Passage | None:
    """What the paper has under a number. One that is not written out is whatever cites it."""
    passages = paper.sheet.passages
    for passage in passages:
        if passage.name == number:
            return passage
        if parts := [part for part in passage.parts if part.display == number]:
            named = set(named_in(Passage(number, "", parts)))
            defines = [each for each in passage.defines if each in named]
            return Passage(number, f"It belongs to {passage.name}. {passage.meaning}", parts, defines)
    citing = [each for each in constants_of(paper) if number in cited_in(each.definition.place)]
    # What this project builds on a display is shown only where the display has nothing of the paper's.
    defines = [each for each in citing if each.definition.origin is not Origin.OURS] or citing
    words = [
        f"It is a step in the proof of {each.name}." for each in passages if number in cited_in(each.proof)
    ]
    words += [f"It is the bound of {theorem.title}." for theorem in dict(claims_citing(number, paper))]
    words += [
        f"It is one step of the proof: {each.statement}."
        for each in paper.inequalities
        if each.source == number
    ]
    if defines or words or any(number in cited_in(each.where) for each in paper.errata):
        return Passage(
            number, " ".join(words) or "It is not written out here. This is what cites it.", (), defines
        )
    return None


def claims_citing(number: str, paper: Paper) -> list[tuple[Theorem, Claim]]:
    """The claims that are this display or, failing those, the ones that are built on it."""
    claims = [(theorem, claim) for theorem in paper.theorems for claim in theorem.claims]
    return [pair for pair in claims if pair[1].source == number] or [
        pair for pair in claims if number in cited_in(pair[1].source)
    ]


def _no_such_number(number: str, papers: Sequence[Paper]) -> str:
    known = [
        f"{paper.name} has {lemmas[0]} to {lemmas[-1]}"
        for paper in papers
        if (lemmas := [each.name for each in paper.sheet.passages if each.name.startswith("Lemma")])
    ]
    if number.startswith("Lemma"):
        return f"There is no {number} here." + (f" {', and '.join(known)}." if known else "")
    return f"No statement, constant or erratum here cites display {number}."
