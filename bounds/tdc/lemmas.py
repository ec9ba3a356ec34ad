"""What each of TDC's constants claims to bound.

z is w − w*(θ) for θ and w in their balls. The proofs take ζ_f2's slope in θ with z held at another iterate's
value; that slope does not depend on θ, so the same z's serve. Steps are projected, with the first stepsizes.
"""

from functools import partial

from algorithms.base.linalg import unit
from bounds.analysis.lemma import Lemma, Over, Pointwise
from bounds.analysis.mixing_lemmas import EnvelopeHolds, MixingTimeHolds
from bounds.analysis.rounded import Rounded
from bounds.tdc import constants as c
from bounds.tdc import maximisers, symbols, theorem3
from bounds.tdc.probe import TDCDomain, TDCProbe

lemma = partial(Pointwise, TDCDomain)
O_THETA = Over.TRANSITION | Over.THETA
O_THETA_W = O_THETA | Over.W


def _drift(at: TDCProbe) -> Rounded:
    return at.step.drift


LEMMAS: tuple[Lemma, ...] = (
    EnvelopeHolds(TDCDomain, symbols.m),
    MixingTimeHolds(TDCDomain, c.kappa),
    lemma(c.R_e, "‖θ − θ*‖", Over.THETA, lambda at: at.error, maximisers.farthest_error),
    lemma(c.R_z, "‖z‖", Over.THETA | Over.W, lambda at: at.z, maximisers.farthest_tracking),
    lemma(
        c.N_B,
        "‖B_t‖",
        Over.TRANSITION | Over.DIRECTION,
        lambda at: at.response(Rounded.of(unit(at.direction)))[0],
        maximisers.along_phi,
    ),
    lemma(c.K_f1, "‖f₁‖", O_THETA, lambda at: at.f[0], maximisers.farthest_f1),
    lemma(c.K_g1, "‖g₁‖", O_THETA_W, lambda at: at.g[0], maximisers.largest_phi_z),
    lemma(c.K_f2, "‖f₂‖", O_THETA, lambda at: at.f[1], maximisers.ends_of_f2),
    lemma(c.K_g2, "‖g₂‖", O_THETA_W, lambda at: at.g[1], maximisers.largest_phi_z),
    lemma(c.K, "‖f₁ + g₁‖", O_THETA_W, lambda at: at.updates[0], maximisers.corners),
    lemma(c.V_theta, "‖f₁‖² + ‖g₁‖²", O_THETA_W, lambda at: at.f[0] @ at.f[0] + at.g[0] @ at.g[0]),
    lemma(c.V_z, "‖f₂‖² + ‖g₂‖²", O_THETA_W, lambda at: at.f[1] @ at.f[1] + at.g[1] @ at.g[1]),
    lemma(c.Z_theta, "|ζ_f1|", O_THETA, lambda at: at.zeta_f1),
    lemma(c.Z_z, "|ζ_f2 + ζ_g2|", O_THETA_W, lambda at: at.zeta_f2 + at.zeta_g2),
    lemma(
        c.L_f1theta,
        "‖∇_θ ζ_f1‖",
        O_THETA | Over.DIRECTION,
        lambda at: at.zeta_f1_slope,
        maximisers.steepest_zeta_f1,
    ),
    lemma(
        c.L_f2theta,
        "‖∇_θ ζ_f2‖",
        O_THETA_W | Over.DIRECTION,
        lambda at: at.f2_slope @ at.z,
        maximisers.largest_phi_z,
    ),
    lemma(c.L_f2z, "‖∇_z ζ_f2‖", O_THETA, lambda at: at.f[1], maximisers.ends_of_f2),
    lemma(c.L_g2z, "‖∇_z ζ_g2‖", O_THETA_W, lambda at: at.centred_g2(at.z) * 2),
    lemma(c.K_r1, "‖Δw*‖/α", O_THETA_W, _drift),
    lemma(c.K_d, "‖Δw*‖/α", O_THETA_W, _drift),
    lemma(c.K_r2, "‖Δz‖/β", O_THETA_W, lambda at: at.step.z),
    lemma(c.K_r3, "|Δζ_f2|/β", O_THETA_W, lambda at: at.step.zeta_f2),
    lemma(c.Lambda, "|Δ(ζ_f2 + ζ_g2)|/β", O_THETA_W, lambda at: at.step.zeta_f2 + at.step.zeta_g2),
    lemma(theorem3.C_G, "‖G_t x‖/‖x‖", O_THETA_W, lambda at: at.joint_gain, maximisers.most_stretched),
    lemma(theorem3.C_g, "‖g_t‖", Over.TRANSITION, lambda at: at.joint_update, maximisers.at_zero),
    lemma(theorem3.K_h, "‖G_t x + g_t‖", O_THETA_W, lambda at: at.joint_update, maximisers.corners),
    lemma(theorem3.L_h, "‖∇ζ_h‖", O_THETA_W, lambda at: at.zeta_h_gradient),
)
