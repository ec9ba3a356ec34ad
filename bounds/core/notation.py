"""Formulas as text or LaTeX, the way a mathematician writes them: (1 − |λ_θ|·α)^t·(‖θ_0 − θ*‖² + C_1).

A symbol's letter is read off its LaTeX. sympy forgets the order in which a formula was typed, so terms and
factors are put in the order in which the paper introduces their symbols, with stepsizes and functions last.
A constant whose paper departs from that names its leading symbols in `order`.
"""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import sympy
from sympy import Expr
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.str import StrPrinter

from algorithms.base.numbers import text
from bounds.core.constant import Constant
from bounds.core.functions import Decay, Growth, Special

_SIGNS = {"|": "‖", "infty": "∞", "top": "ᵀ", "sum": "Σ", "nabla": "∇", "ell": "ℓ", ",": " ", "textstyle": ""}
_SIGNS |= {"langle": "⟨", "rangle": "⟩", "le": "≤"}
_ACCENTS = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303"}
_RAISED = str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
WIDE = 44  # characters of text: about half of a page's line, once typeset
_FRAMES = {"Min": r"\min\Bigl\{%s\Bigr\}", "Max": r"\max\Bigl\{%s\Bigr\}", "UpToAFactor": r"O\Bigl(%s\Bigr)"}
_FRAMES |= {"exp": r"\exp\Bigl(%s\Bigr)", "log": r"\ln\Bigl(%s\Bigr)", "Abs": r"\Bigl|%s\Bigr|"}
_FRAMES |= {"floor": r"\Bigl\lfloor %s\Bigr\rfloor", "ceiling": r"\Bigl\lceil %s\Bigr\rceil"}


@cache
def from_latex(latex: str) -> str:
    r"""A symbol or a short phrase: `L_{f_1,\theta}` becomes L_f1,θ."""
    written = re.sub(r"\\(?:math\w+|text|operatorname)\{([^{}]*)\}", r"{\1}", latex)
    written = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1/(\2))", written)
    written = re.sub(r"\\sum_\{(\w)=([^{}]*)\}\^\{(\w)\}", r"Σ[\1=\2..\3]", written)
    written = re.sub(r"/\((\w)\)", r"/\1", written)
    written = re.sub(r"\\(?!bar|hat|tilde)([A-Za-z]+|.)", lambda found: _sign(found[1]), written)
    written = re.sub(r"\\(bar|hat|tilde) ?(\w)", lambda found: found[2] + _ACCENTS[found[1]], written)
    written = re.sub(r"\{\{([^{}]*)\}\}", r"{\1}", written).replace("-", "−")
    written = re.sub(r"\^\{?(−?\d)\}?", lambda found: found[1].translate(_RAISED), written)
    written = re.sub(r"([_^])\{([^{}]*)\}", _script, written)
    return re.sub(r"[{}]|\^(?=[*ᵀ])|(?<=[∇⟨]) | (?=⟩)", "", written).replace("'", "′")


def _sign(command: str) -> str:
    case = "CAPITAL" if command[0].isupper() else "SMALL"
    with suppress(KeyError):
        return unicodedata.lookup(f"GREEK {case} LETTER {command.upper().replace('LAMBDA', 'LAMDA')}")
    return _SIGNS.get(command, command)


def _script(found: re.Match[str]) -> str:
    mark, script = found.groups()
    return f"{mark}({script})" if re.search(r"[+−=].", script) else mark + script.replace("_", "")


def letter(constant: Constant) -> str:
    return from_latex(constant.definition.latex)


@cache
def as_text(expression: sympy.Basic, order: tuple[Constant, ...] = ()) -> str:
    """`order` holds the symbols that come first."""
    return _Printer(order).doprint(expression)


def as_latex(expression: sympy.Basic, order: tuple[Constant, ...] = ()) -> str:
    return _LatexPrinter(order).doprint(expression)


def as_flowing(expression: sympy.Basic, order: tuple[Constant, ...] = ()) -> str:
    """LaTeX that TeX can break across lines of any width, if it is set inline."""
    return _FlowingPrinter(order).doprint(expression)


class UpToAFactor(sympy.Function):
    """O(·), for display."""

    def _latex(self, printer: Any) -> str:
        return rf"O\left({printer._print(self.args[0])}\right)"

    def _notation(self, printer: Any) -> str:
        return f"O({printer._print(self.args[0])})"


class _PapersOrder:
    """The order of terms and of factors, for both printers."""

    def __init__(self, leading: Sequence[Constant], *settings: dict[str, Any]) -> None:
        super().__init__(*settings)
        self.leading = leading

    def _lead(self, part: Expr) -> int:
        return next((place for place, each in enumerate(self.leading) if part.has(each)), len(self.leading))

    def _term_key(self, term: Expr) -> tuple[Any, ...]:
        derived = [each.definition.rank for each in term.atoms(Constant) if each.definition.formulas]
        is_unit = term is sympy.S.One or term == 2
        return (
            term.could_extract_minus_sign(),
            not is_unit,
            self._lead(term),
            term.is_number,
            max(derived, default=-1),
            -len(sympy.Mul.make_args(term)),
            sorted(each.definition.rank for each in term.atoms(Constant)),
            str(term),
        )

    def _factor_key(self, factor: Expr) -> tuple[Any, ...]:
        base, constants = factor.as_base_exp()[0], factor.atoms(Constant)
        is_small_sum = base.is_Add and len(constants) == 1
        if factor.is_number or isinstance(factor, Decay):
            kind = 0
        elif isinstance(base, Constant) and base.definition.role in ("alpha", "beta"):
            kind = 2
        else:
            kind = 1 if base.is_Symbol or is_small_sum else 3 if base.is_Add else 4
        ranks = sorted(each.definition.rank for each in constants)
        return kind > 0, self._lead(factor), kind, ranks, str(factor)

    def _fraction(self, product: Expr) -> tuple[list[Expr], list[Expr]]:
        """The factors above and below the line, without the sign."""
        coefficient, factors = product.as_coeff_mul()
        above, below = ([each] for each in abs(coefficient).as_numer_denom())
        for factor in sorted(factors, key=self._factor_key):
            if factor.is_Pow and factor.exp.could_extract_minus_sign():
                below.append(factor.base**-factor.exp)
            else:
                above.append(factor)
        return [each for each in above if each != 1], [each for each in below if each != 1]


class _LatexPrinter(_PapersOrder, LatexPrinter):
    def __init__(self, order: Sequence[Constant]) -> None:
        super().__init__(order, {"ln_notation": True, "parenthesize_super": False})

    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        if not expr.has(Constant):
            return super()._as_ordered_terms(expr, order)
        return sorted(expr.args, key=self._term_key)

    def _print_Mul(self, expr: Expr) -> str:
        if not expr.has(Constant):
            return super()._print_Mul(expr)
        above, below = self._fraction(expr)
        sign = "- " if expr.as_coeff_mul()[0] < 0 else ""
        if not below:
            return sign + " ".join(map(self._factor, above))
        return rf"{sign}\frac{{{self._product(above)}}}{{{self._product(below)}}}"

    def _product(self, factors: list[Expr]) -> str:
        return self._print(factors[0]) if len(factors) == 1 else " ".join(map(self._factor, factors)) or "1"

    def _factor(self, factor: Expr) -> str:
        written = self._print(factor)
        is_loose = isinstance(factor, sympy.Add | sympy.Sum | sympy.Piecewise)
        runs_on = is_loose or (factor.is_Pow and written[0].isdigit())
        return rf"\left({written}\right)" if runs_on else written

    def _print_Equality(self, expr: Any) -> str:
        self.leading = expr.lhs.definition.order if isinstance(expr.lhs, Constant) else self.leading
        return self._print_Relational(expr)


class _FlowingPrinter(_LatexPrinter):
    """A fraction, a root or a pair of growing brackets is one box to TeX, so no wide part is put in one."""

    def _print(self, expr: Any, **options: Any) -> str:
        if options or not _is_wide(expr):
            return super()._print(expr, **options)
        if isinstance(expr, sympy.Piecewise):
            cases = (
                rf"{self._print(value)} \mbox{{ otherwise}}"
                if case is sympy.true
                else rf"{self._print(value)} \allowbreak \mbox{{ if }} {self._print(case)}"
                for value, case in expr.args
            )
            return r"\Bigl\{" + r";\ \allowbreak ".join(cases) + r"\Bigr\}"
        if frame := _FRAMES.get(type(expr).__name__):
            return frame % r", \allowbreak ".join(map(self._print, expr.args))
        if isinstance(expr, Decay | Growth) and _is_wide(expr.args[1]):
            return rf"\Bigl({self._print(expr.plain(*expr.args))}\Bigr)"
        if isinstance(expr, Special) and any(map(_is_wide, expr.args)):
            frame = expr.latex.replace(r"\left", r"\Bigl").replace(r"\right", r"\Bigr")
            return frame.format(*map(self._factor, expr.args))
        if expr.is_Pow and _is_wide(expr.exp):
            return _FRAMES["exp"] % rf"{self._factor(expr.exp)} {_FRAMES['log'] % self._print(expr.base)}"
        if expr.is_Pow and _is_wide(expr.base):
            power = expr.exp if expr.exp.is_Rational else self._print(expr.exp)
            return rf"\Bigl({self._print(expr.base)}\Bigr)^{{{power}}}"
        return self._wide_product(expr) if expr.is_Mul else super()._print(expr)

    def _print_Float(self, expr: Expr) -> str:
        return re.sub(r"e(.*)", r" \\times 10^{\1}", text(expr._mpf_, 6))

    def _wide_product(self, expr: Expr) -> str:
        above, below = self._fraction(expr)
        factors, divisor = list(map(self._factor, above)), sympy.Mul(*below, evaluate=False)
        if _is_wide(divisor):
            factors = [*(factors or ["1"]), rf"\Big/ \Bigl({self._print(divisor)}\Bigr)"]
        elif below and _is_wide(sympy.Mul(*above, evaluate=False)):
            coefficient = factors.pop(0) if above[0].is_Number else "1"
            factors.insert(0, rf"\frac{{{coefficient}}}{{{self._product(below)}}}")
        elif below:
            factors = [rf"\frac{{{self._product(above)}}}{{{self._product(below)}}}"]
        return ("- " if expr.as_coeff_mul()[0] < 0 else "") + r" \penalty900 ".join(factors)

    def _factor(self, factor: Expr) -> str:
        if not _is_wide(factor):
            return super()._factor(factor)
        written = self._print(factor)
        return rf"\Bigl({written}\Bigr)" if isinstance(factor, sympy.Add | sympy.Sum) else written


def _is_wide(part: Any) -> bool:
    return isinstance(part, Expr) and len(as_text(part)) > WIDE


class _Printer(_PapersOrder, StrPrinter):
    printmethod = "_notation"

    def _print_Constant(self, constant: Constant) -> str:
        return letter(constant)

    def _print_Add(self, expr: Expr, order: Any = None) -> str:
        first, *rest = sorted(expr.args, key=self._term_key)
        return self._print(first) + "".join(
            f" − {self._factor(-term)}" if term.could_extract_minus_sign() else f" + {self._print(term)}"
            for term in rest
        )

    def _print_Mul(self, expr: Expr) -> str:
        above, below = self._fraction(expr)
        written = ("−" if expr.as_coeff_mul()[0] < 0 else "") + ("·".join(map(self._factor, above)) or "1")
        divisor = "·".join(map(self._factor, below))
        return written + (f"/({divisor})" if len(below) > 1 else f"/{divisor}" if below else "")

    def _factor(self, factor: Expr) -> str:
        return f"({self._print(factor)})" if factor.is_Add else self._print(factor)

    def _atom(self, part: Expr) -> str:
        is_bare = precedence(part) > PRECEDENCE["Pow"] and not isinstance(part, Decay)
        is_fraction = part.is_Rational and not part.is_Integer
        return self._print(part) if is_bare and not is_fraction else f"({self._print(part)})"

    def _print_Pow(self, expr: Expr, rational: bool = False) -> str:
        base, power = expr.args
        if power.is_Number and power < 0:
            return f"1/{self._factor(base**-power)}"
        if power is sympy.S.Half:
            return f"√{self._atom(base)}"
        raised = str(power).translate(_RAISED) if power.is_Integer else f"^{self._atom(power)}"
        return self._atom(base) + raised

    def _print_Special(self, expr: Special) -> str:
        wrapped = {f"atom{place}": self._atom(each) for place, each in enumerate(expr.args)}
        return expr.notation.format(*map(self._print, expr.args), **wrapped)

    def _print_Function(self, expr: Expr) -> str:
        if isinstance(expr, Special):
            return self._print_Special(expr)
        name = type(expr).__name__
        frame = {"log": "ln({})", "Abs": "|{}|", "floor": "⌊{}⌋", "ceiling": "⌈{}⌉"}.get(name, name + "({})")
        return frame.format(", ".join(map(self._print, expr.args)))

    def _print_MinMaxBase(self, expr: Expr) -> str:
        parts = sorted(expr.args, key=lambda each: (not each.is_number, self._term_key(each)))
        return f"{type(expr).__name__.lower()}{{{', '.join(map(self._print, parts))}}}"

    def _print_Piecewise(self, expr: Expr) -> str:
        cases = (
            f"{self._print(value)} {'otherwise' if case is sympy.true else f'if {self._print(case)}'}"
            for value, case in expr.args
        )
        return f"{{{'; '.join(cases)}}}"

    def _print_Sum(self, expr: Expr) -> str:
        summand, index, first, last = map(self._print, (expr.args[0], *expr.args[1]))
        return f"Σ[{summand}, for {index} = {first}, …, {last}]"

    def _print_Relational(self, expr: Any) -> str:
        return f"{self._print(expr.lhs)} {_RELATIONS.get(expr.rel_op, expr.rel_op)} {self._print(expr.rhs)}"

    def _print_And(self, expr: Any) -> str:
        return " and ".join(sorted(map(self._print, expr.args)))

    def _print_Or(self, expr: Any) -> str:
        return f"({' or '.join(sorted(map(self._print, expr.args)))})"

    def _print_Rational(self, expr: Expr) -> str:
        return str(expr).replace("-", "−")

    _print_Integer = _print_Rational

    def _print_Float(self, expr: Expr) -> str:
        return text(expr._mpf_, 6).replace("-", "−", int(bool(expr < 0)))
