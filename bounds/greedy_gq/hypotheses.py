"""What the theorem assumes. That the iterates stay inside the balls cannot be checked beforehand."""

from sympy import Eq, Gt

from bounds.core.assumption import Assumption
from bounds.core.constant import Edition
from bounds.greedy_gq.symbols import alpha_decay, beta_decay, lambda_, roles

common = (Assumption("a nonsingular C", Gt(lambda_, 0, evaluate=False)), roles.mixing, *roles.start_inside)

ratio_never_rises = Assumption(
    "a ratio α_t/β_t that never rises",
    alpha_decay >= beta_decay,
    "Raise --alpha-decay, or lower --beta-decay.",
)
no_decay = Eq(alpha_decay, 0) & Eq(beta_decay, 0)
lemma_4 = Assumption(
    "constant stepsizes, as the printed Lemma 4 does",
    no_decay,
    "The corrected and sharp editions cover decay.",
    editions=(Edition.PRINTED,),
)
