"""What each of Greedy-GQ's constants claims to bound. Nothing is affine in θ, so every value is searched for.

z is ω − ω*(θ) for θ and ω in their balls. The proofs take ζ_f2's slope in θ with z held at another iterate's
value, so there z has a θ of its own. A step has the first stepsizes, and counts if it stays inside the balls.
"""

from functools import partial

from bounds.analysis.lemma import Lemma, Over, Pointwise
from bounds.analysis.mixing_lemmas import EnvelopeHolds
from bounds.analysis.rounded import Rounded
from bounds.core.assumption import Assumption
from bounds.greedy_gq import constants as c
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.probe import GreedyDomain, GreedyProbe

lemma = partial(Pointwise, GreedyDomain)
local = partial(lemma, local=True)
S_THETA = Over.STATE | Over.THETA
O_THETA = Over.TRANSITION | Over.THETA
O_THETA_W = O_THETA | Over.W
SLOPE = Over.DIRECTION

slow_below_fast = Assumption("α_t ≤ β_t", (s.alpha <= s.beta) & (s.alpha_decay >= s.beta_decay))


# Lemmas that name the same function share one search.
def _f2(at: GreedyProbe) -> Rounded:
    return at.f[1]


def _zeta_g2(at: GreedyProbe) -> Rounded:
    return at.zeta_g2


def _f2_step(at: GreedyProbe) -> Rounded:
    return at.step.within_balls(at.step.zeta_f2)


def _g2_step(at: GreedyProbe) -> Rounded:
    return at.step.within_balls(at.step.zeta_g2)


LEMMAS: tuple[Lemma, ...] = (
    EnvelopeHolds(GreedyDomain, s.m),
    local(c.k1, "‖∇π‖", S_THETA, lambda at: at.steepest_action(at.policy_gradient_at(at.theta), 1)),
    local(c.k2, "‖∇²π‖", S_THETA | SLOPE, lambda at: at.steepest_action(at.slope(at.policy_gradient_at), 2)),
    local(c.Phi, "‖φ̂‖", S_THETA, lambda at: at.phi_hat),
    local(c.H, "‖∇φ̂‖", S_THETA | SLOPE, lambda at: at.phi_hat_slope),
    local(c.Delta, "|δ|", O_THETA, lambda at: at.delta[0]),
    local(c.L, "‖∇δ‖", O_THETA, lambda at: at.delta[1]),
    lemma(c.W, "‖ω*‖", Over.THETA, lambda at: at.w_star),
    lemma(c.L_omega, "‖∇ω*‖", Over.THETA | SLOPE, lambda at: at.w_star_slope),
    lemma(c.g, "‖∇J‖", Over.THETA, lambda at: at.gradient),
    lemma(c.K, "‖∇²J‖", Over.THETA | SLOPE, lambda at: at.gradient_slope),
    lemma(c.Z, "‖z‖", Over.THETA | Over.W, lambda at: at.z),
    lemma(c.c_f1, "‖f₁‖", O_THETA, lambda at: at.f[0]),
    lemma(c.c_g1, "‖g₁‖", O_THETA_W, lambda at: at.g[0]),
    lemma(c.c_f2, "‖f₂‖", O_THETA, _f2),
    lemma(c.c_g2, "‖g₂‖", O_THETA_W, lambda at: at.g[1]),
    lemma(c.G, "‖f₁ + g₁‖", O_THETA_W, lambda at: at.updates[0]),
    lemma(c.U, "‖f₂ + g₂‖", O_THETA_W, lambda at: at.updates[1]),
    lemma(c.k3, "‖∇f₁‖", O_THETA | SLOPE, lambda at: at.f1_slope),
    lemma(c.k_zeta, "2|ζ|", O_THETA, lambda at: at.zeta * 2),
    lemma(c.c_zeta, "‖∇ζ‖", O_THETA | SLOPE, lambda at: at.zeta_slope),
    lemma(c.k_f2, "‖∇_θ ζ_f2‖", O_THETA_W | SLOPE | Over.OTHER_THETA, lambda at: at.f2_slope @ at.other_z),
    lemma(c.k_f2_prime, "‖∇_z ζ_f2‖", O_THETA, _f2),
    lemma(c.B_g, "|ζ_g2|", O_THETA_W, _zeta_g2),
    lemma(c.k_g, "‖∇_z ζ_g2‖", O_THETA_W, lambda at: at.centred_g2(at.z) * 2),
    lemma(c.B_z, "|ζ_f2 + ζ_g2|", O_THETA_W, lambda at: at.zeta_f2 + at.zeta_g2),
    lemma(c.a_f2, "|Δζ_f2|", O_THETA_W, _f2_step, factor=lambda domain: domain.beta),
    lemma(c.b_f2, "|Δζ_f2|/β", O_THETA_W, _f2_step, requires=(slow_below_fast,)),
    lemma(c.a_g2, "|Δζ_g2|", O_THETA_W, _g2_step, factor=lambda domain: domain.beta),
    lemma(c.b_g2, "2|ζ_g2|", O_THETA_W, _zeta_g2, factor=lambda _: 2),
    lemma(c.b_g2_prime, "|Δζ_g2|/β", O_THETA_W, _g2_step, requires=(slow_below_fast,)),
)
