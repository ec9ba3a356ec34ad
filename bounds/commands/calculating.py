"""The commands that take a paper's formulas on named inputs, with or without a problem."""

from typing import TYPE_CHECKING, Any

from algorithms.base.errors import InputError
from bounds.settings import checking_keywords
from bounds.words import Numeric

if TYPE_CHECKING:
    from bounds.questions.evaluate import Evaluation
    from bounds.questions.sensitivity import Sensitivity


@checking_keywords
def evaluate(
    name: Any,
    set: Any = None,
    *,
    problem: Any = None,
    algorithm: str | type | None = None,
    paper: Any = None,
    edition: str | None = None,
    quantity: str | None = None,
    gamma: Numeric | None = None,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    softmax: Numeric | None = None,
    regularisation: Numeric | None = None,
    mixing: tuple[float, float] | None = None,
    steps: Numeric | None = None,
    alpha: Numeric | None = None,
    beta: Numeric | None = None,
    alpha_decay: Numeric | None = None,
    beta_decay: Numeric | None = None,
    blocks: int | None = None,
    error: Numeric | None = None,
    r_theta: Numeric | None = None,
    r_w: Numeric | None = None,
) -> "Evaluation":
    """Compute any constant or theorem from named inputs.

    Parameters
    ----------
    name : str, Constant or Theorem
        Such as "C5", "theorem2" or "Lemma 19".
    set : mapping
        From names, or the paper's symbols, to numbers, arrays, sympy symbols or expressions. To set a
        constant that has a formula asks what if. `mixing_time` stands for 1/(1 − ρ).
    problem : optional
        Whatever `algorithms.load` takes. The inputs that are not set are measured on it.
    algorithm, paper, edition, quantity : optional
        Whose formula to use, in which edition, and which of a theorem's bounds.
    gamma, start, terminal, terminal_reward, behaviour, target, features, softmax, regularisation, mixing
        As for `bound`: they change the problem before it is measured. With no problem, `gamma`, `softmax`
        and `mixing` set their inputs.
    steps, alpha, beta, alpha_decay, beta_decay, blocks, error, r_theta, r_w : optional
        The same as setting those inputs by name.

    Returns
    -------
    Evaluation
        The `value`, the `inputs` that it took, and which of them were `assumed` to be at their worst.

    Examples
    --------
    >>> evaluate("K_g1", {"gamma": 0.9, "rho_max": 2, "R_w": 10}).value
    36.0
    """
    options = dict(locals())
    from bounds.commands.sheet_request import SheetRequest

    return SheetRequest(**options).evaluation()


@checking_keywords
def sensitivity(
    name: Any,
    set: Any = None,
    *,
    problem: Any = None,
    algorithm: str | type | None = None,
    paper: Any = None,
    edition: str | None = None,
    quantity: str | None = None,
    gamma: Numeric | None = None,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    softmax: Numeric | None = None,
    regularisation: Numeric | None = None,
    mixing: tuple[float, float] | None = None,
    steps: Numeric | None = None,
    alpha: Numeric | None = None,
    beta: Numeric | None = None,
    alpha_decay: Numeric | None = None,
    beta_decay: Numeric | None = None,
    blocks: int | None = None,
    error: Numeric | None = None,
    r_theta: Numeric | None = None,
    r_w: Numeric | None = None,
) -> "Sensitivity":
    """Rank what drives a constant or a theorem, and find how it scales at each input's extremes.

    Parameters
    ----------
    name : str, Constant or Theorem
        As for `evaluate`.
    set : mapping
        As for `evaluate`, but for one point: with no arrays, and no open symbols.
    problem : optional
        Whatever `algorithms.load` takes. The inputs that are not set are measured on it.
    algorithm, paper, edition, quantity : optional
        Whose formula to use, in which edition, and which of a theorem's bounds.
    gamma, start, terminal, terminal_reward, behaviour, target, features, softmax, regularisation, mixing
        As for `bound`: they change the problem before it is measured. With no problem, `gamma`, `softmax`
        and `mixing` set their inputs.
    steps, alpha, beta, alpha_decay, beta_decay, blocks, error, r_theta, r_w : optional
        The same as setting those inputs by name.

    Returns
    -------
    Sensitivity
        The `elasticities` of the inputs and the intermediate constants, and the inputs' `exponents`.

    Examples
    --------
    >>> sensitivity("C5", problem="two-state").exponents["lambda_cm"]
    {'to_zero': -5.0, 'to_infinity': None}
    """
    options = dict(locals())
    from bounds.commands.sheet_request import SheetRequest
    from bounds.questions.sensitivity import sensitivity_of

    request = SheetRequest(**options)
    if request.calculation.inputs.arrays or request.calculation.inputs.symbols:
        raise InputError(
            "`sensitivity` is taken at one point, so it needs numbers, and not arrays or symbols."
        )
    return sensitivity_of(request.calculation, request.evaluation())
