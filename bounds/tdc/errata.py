"""The errata of the supplement of Xu, Zou and Liang, wherever one changes a number."""

from bounds.core.erratum import loose, remark, unproved, unsafe, unstated
from bounds.tdc import constants as c
from bounds.tdc import counterexamples
from bounds.tdc import displays as d
from bounds.tdc import passages as steps
from bounds.tdc.displays import Gamma, Gamma_closed, Gamma_iterated, theorem_1_displays
from bounds.tdc.recursion import X_t, Y_next, Y_t, e_theta, e_z, recursion
from bounds.tdc.symbols import R_w
from bounds.tdc.theorem1 import epsilon, epsilon_prime, h, order, theorem_1
from bounds.tdc.theorem2 import C1, C2, C3, C4, C5, C6, T, floor_70, floor_refined, theorem_2
from bounds.tdc.theorem3 import C7, C_G, C_g, epsilon_0, lambda_G_printed, lambda_x, theorem_3

ERRATA = (  # in the order of their statuses
    unsafe(
        "missing-radius",
        "Lemma 12",
        "K_f1 lacks a factor R_θ",
        "The lemma says that a bound exists, and its value is read from the end of the proof. That step "
        "drops ‖θ‖, so K_f1 stays the same however large the θ-ball is.",
        "The part of f₁ that is linear in θ carries R_θ, as the same part of f₂ does in Lemma 2. Most later "
        "constants are built on K_f1, and grow with it.",
        affects=(c.K_f1, theorem_1_displays, theorem_2),
        formulas=(c.K_f1,),
        refuted_by=counterexamples.missing_radius,
        shows="The last step of the lemma's proof fails, and so does (70) with K_f1 read from that step. The "
        "lemma itself, that some bound exists, is true.",
    ),
    unsafe(
        "inverted-burn-in",
        "before (61), and (62)",
        "The fraction in the burn-in T is upside down",
        "T is negative just when a burn-in is needed, and (62) is stated for every t > 0.",
        "Invert the fraction, and take T = 0 where no burn-in is needed. Then (62) holds from step T on.",
        affects=(T, C1, theorem_2),
        formulas=(T, steps.tracking_62),
        refuted_by=counterexamples.inverted_burn_in,
        shows="(62) fails at a step before the true T, and (70) fails with the printed T. The floor of (70) "
        "does not involve T.",
    ),
    unsafe(
        "joint-contraction",
        "after (72)",
        "λ_x need not be negative",
        "λ_x, the largest eigenvalue of G + Gᵀ, is taken to be negative, with a reference to earlier work.",
        "A stable G can have λ_x > 0, so λ_x < 0 is a hypothesis, and is tested on each problem. It holds "
        "for one bounded range of β/α or for none, so a lower limit on that ratio cannot secure it.",
        affects=(lambda_x, C7, theorem_3),
        refuted_by=counterexamples.joint_contraction,
        shows="λ_x < 0 fails at one ratio β/α, even with the right G. TDC converges there in the mean, and "
        "the conclusion of Theorem 3 is not refuted.",
    ),
    unsafe(
        "joint-matrix",
        "before (71)",
        "The joint matrix G has B in place of C",
        "The lower right block of G is ξB, and that of G_t is ξB_t, where ξ = β/α. The two block rows are "
        "then proportional, so λ_x is never negative.",
        "The update of w has C_t, so the blocks are ξC and ξC_t.",
        affects=(lambda_x, lambda_G_printed, theorem_3),
        refuted_by=counterexamples.joint_matrix,
        shows="(71) with the printed G is not the update of TDC. The proof goes on in terms of G, and reads "
        "the same with the right one.",
    ),
    unsafe(
        "discount-exponent",
        "(31), (37) and (49), and so (18) and (25)",
        "A discount has the power ν in place of 1 − ν",
        "The sum of the stepsizes from τ_β to t is taken to grow as t^ν, and on the slow scale as t^σ.",
        "It grows as t^(1−ν), or t^(1−σ). The term still vanishes faster than any power of t.",
        affects=(d.F_beta, d.F_alpha, theorem_1_displays),
        formulas=(d.F_beta, d.F_alpha),
        refuted_by=counterexamples.discount_exponent,
        shows="(31) fails. (18) and (25) inherit the term, but have others beside it, and are not refuted.",
    ),
    unsafe(
        "dropped-early-term",
        "(34), (36) and (51); Lemmas 5, 9 and 16",
        "The term with D1 is dropped too soon",
        "Once τ_β + 1 is past i_d1, the sequence in (34) is taken to rise throughout, and the term goes.",
        "The lag moves the turning point, so the sequence can still fall first. Keep the term always, with "
        "D1 taken at step τ_β + 1. Likewise for the D4 of Lemma 16, which is D4_prime here.",
        affects=(d.D1, d.D4_prime, d.i_d1, d.i_alpha, theorem_1_displays),
        formulas=(steps.bias_18, d.D1, d.D4_prime),
        refuted_by=counterexamples.dropped_early_term,
        shows="(34) and (36) fail. Lemmas 5, 9 and 16 have other terms beside this one, and are not refuted.",
    ),
    unsafe(
        "harmonic-sum",
        "Lemma 19, and so (28)",
        "A sum of stepsizes loses its factor 1/|λ_θ|",
        "The stepsizes 1/(|λ_θ|·(1+i)) are summed as if they were 1/(1+i).",
        "The third term of (28) needs one more factor c_α = 1/|λ_θ|.",
        affects=(theorem_1_displays,),
        formulas=(steps.bias_28,),
        refuted_by=counterexamples.harmonic_sum,
        shows="The step of the lemma's proof that sums the stepsizes fails. The lemma and (28) have other "
        "terms beside this one, and are not refuted. Their order in t is right.",
    ),
    unsafe(
        "mixing-offset",
        "(59), (67) and (75)",
        "Factoring the mixing time into C2, C5 and C7 fails for m < ρ",
        "The paper bounds τ_β by (ln(m/ρ) + ln(1/β))/ln(1/ρ), which holds for every β < m/ρ. To reach C5 it "
        "takes max{1, ln(1/β)} out of both parts, which gives an upper bound only if ln(m/ρ) is not "
        "negative. C2 and C7 do the same with α.",
        "Clamp ln(m/ρ) at zero. Nothing changes for m ≥ ρ.",
        affects=(c.kappa, C2, C5, C7, theorem_2, theorem_3),
        formulas=(c.kappa,),
        refuted_by=counterexamples.mixing_offset,
        shows="Only the factoring fails, in the step from (58) to (59). The paper's bound on τ_β holds, and "
        "Theorems 2 and 3 are not refuted.",
    ),
    unsafe(
        "number-of-rounds",
        "after (53), in Lemma 18, and so Lemma 21",
        "The number of rounds has 1 − ε′ in place of ε′",
        "N rounds of substitution give the exponent 1 − 2^(−N), and N is taken to be ⌈log₂(1/(1 − ε′))⌉. "
        "That is 1 for every ε′ allowed, so it reaches 1 − ε′ only for ε′ = 1/2. Lemma 21 refers to the same "
        "proof.",
        "Take N = ⌈log₂(1/ε′)⌉. The order is not affected, and the closed forms need no rounds.",
        affects=(epsilon_prime, order, theorem_1_displays),
        formulas=(steps.rounds,),
        refuted_by=counterexamples.number_of_rounds,
        shows="The printed number of rounds falls short of the exponent 1 − ε′. Both lemmas are true, since "
        "more rounds reach it.",
    ),
    unproved(
        "variance-factor",
        "(18) and (25)",
        "The variance terms have one factor c_β, or c_α, too many",
        "c_β multiplies the whole bracket, although β_t, inside it, has that factor already.",
        "Lemma 1, from which the term comes, puts the factor only on the part with D3. In (25) the same goes "
        "for c_α and D4.",
        affects=(theorem_1_displays,),
        formulas=(steps.variance_18,),
        refuted_by=counterexamples.variance_factor,
        shows="The last term of (18) does not bound the sum in (17) that it stands for. That inequality is "
        "inferred here by matching terms, and the paper does not print it. (18) as a whole is not refuted.",
    ),
    unproved(
        "drift-constant",
        "(18)",
        "The drift term has R_θ in place of K_f1 + K_g1",
        "The term bounds the slow update by R_θ, which takes no account of the rewards.",
        "Lemma 10, from which the term comes, has the right factor.",
        affects=(c.K_d, theorem_1_displays),
        formulas=(steps.drift_18,),
        refuted_by=counterexamples.drift_constant,
        shows="One step's drift exceeds 2(1+γ)·ρ_max·R_θ·R_w/λ_cm, which is what the term would need of "
        "Lemma 10's argument. That inequality is inferred here, and the paper does not print it. Lemma 10 is "
        "right, and (18) is not refuted.",
    ),
    unproved(
        "halved-drift",
        "(57), (58) and (60)",
        "C6 lacks a factor 2",
        "(54) has twice the sum that (57) bounds, and (58) has it once. (57) also has a stray c_β.",
        "C6 doubles, and C4 with it.",
        affects=(C6, C4, theorem_2),
        formulas=(C6,),
    ),
    unproved(
        "stepsize-ratio",
        "(59)",
        "C5 lacks a factor η²",
        "The last term of C5 follows from (58), which has the factor, only for η = α/β ≤ 1.",
        "Keep the factor q² = max{1, η}².",
        affects=(C5, C3, theorem_2),
        formulas=(C5,),
    ),
    unproved(
        "repeated-stepsize",
        "after (18) and (25)",
        "D3 and D4 count the first stepsize twice",
        "The exponent has c_β times a sum of the β_k, which hold c_β already. For c_β < 1 that makes D3 "
        "smaller than Lemma 1 gives. Likewise c_α in D4.",
        "Count it once. The first term of the sum is then enough.",
        affects=(d.D3, d.D4, theorem_1_displays),
        formulas=(d.D3, d.D4),
    ),
    unproved(
        "block-halving",
        "after (75)",
        "A block halves the error only on average",
        "The halving is stated given the earlier blocks, and ε_0 is not defined.",
        "It holds in total expectation, and ε_0 must cover the first w as well as the first θ.",
        affects=(epsilon_0, theorem_3),
        formulas=(epsilon_0,),
    ),
    unproved(
        "redefined-constant",
        "(25) and Lemma 16",
        "The bias term of (25) has another D4 than its lemma",
        "The term comes from Lemma 16, which defines a D4. But (25) defines D4 anew, for its variance term, "
        "and the new one can be the smaller. The index i_α is not defined, and is read here as the i_d4 of "
        "Lemma 16.",
        "They are two constants. The bias term needs that of Lemma 16, which is D4_prime here.",
        affects=(d.D4, d.D4_prime, d.i_alpha, theorem_1_displays),
        formulas=(steps.bias_25, d.D4, d.D4_prime),
    ),
    unstated(
        "stationary-start",
        "Lemmas 4, 8 and 15; (55), (56), (65); item (e) of Appendix C",
        "The first steps' bias needs a stationary start",
        "Until the chain has mixed, the noise at the first iterates is taken to have mean zero. That is so "
        "if the first state is drawn from the stationary law, which the supplement does not say.",
        "From any other start, bound those steps by the size of the noise. That puts a maximum into C2 and "
        "C7. In Theorem 3 a stationary start serves only the first block, since each later one conditions on "
        "the one before.",
        affects=(C2, C7, e_theta, e_z, theorem_1_displays, theorem_2, theorem_3),
        formulas=(steps.first_slow_noise, steps.first_fast_noise, C2, C7),
        refuted_by=counterexamples.stationary_start,
        shows="(55) and (65) fail at step 0 from a start that is not stationary. From a stationary one this "
        "objection does not arise, and neither theorem is refuted.",
    ),
    unstated(
        "ideal-w-outside",
        "Step 2 of Theorem 1",
        "‖z‖ ≤ 2R_w needs the ideal w inside its ball",
        "The proof takes w*(θ) to lie in the w-ball. The supplement states no condition on the radii; the "
        "main text may well have one that secures this.",
        "Make it a hypothesis for every θ in the θ-ball, and test it.",
        affects=(R_w, c.R_z, theorem_1, theorem_1_displays, theorem_2, recursion),
        refuted_by=counterexamples.ideal_w_outside,
        shows="‖z‖ ≤ 2R_w fails where R_w is too small to hold w*(θ). With a radius that holds it, the "
        "paper's step is right.",
    ),
    loose(
        "turning-points",
        "Lemmas 1 and 10; after (18) and (25)",
        "The indices i_d are not needed, and two are inverted",
        "i_d3 and i_d4 are the reciprocals of the turning points, and D2 is a maximum up to i_d2.",
        "Each sequence falls and then rises, so its maximum is at an end, and any index will do.",
        affects=(d.i_d2, d.i_d3, d.i_d4, d.D2, theorem_1_displays),
        formulas=(d.i_d3, d.i_d4, d.D2),
    ),
    loose(
        "variance-coefficient",
        "(11), (12) and (17)",
        "The coefficient of α²K_r1² is larger than needed",
        "It is 6 in (11) and (12), 9 in (17), and 3 in (18) and (54).",
        "3 is enough throughout, and the recursion uses it.",
        affects=(Y_next, Y_t, X_t, recursion),
    ),
    loose(
        "growing-exponential",
        "Lemma 5 and (38)",
        "The factor of D1 grows where it should decay",
        "The exponent has −λ_w, which is positive.",
        "It has λ_w, as in (36) and (18). Every edition follows (18).",
        affects=(d.D1, d.E_beta),
    ),
    loose(
        "doubled-noise",
        "Lemma 3",
        "Two bounds on ζ_f2 are twice what is needed",
        "The lemma states 4·R_w·K_f2 for the size of ζ_f2, and its proof takes 2·K_f2 for the slope in z.",
        "The same proof gives half of each. Z_z has the smaller size, and the sharp edition the smaller "
        "slope.",
        affects=(c.L_f2z, c.Z_z),
        formulas=(c.L_f2z,),
    ),
    loose(
        "rate-losses",
        "Step 3 of Theorem 1; Lemmas 11, 18 and 21",
        "The rate holds without the losses ε and ε′",
        "A bound is substituted into itself finitely often, which comes close to the rate.",
        "Young's inequality on the cross terms reaches the rate in one step.",
        affects=(order, h, epsilon, epsilon_prime, theorem_1),
        formulas=(order,),
    ),
    loose(
        "square-root-floor",
        "(57) and (66)",
        "The floor of Theorem 2 need not have a square root",
        "The cross terms bound ‖z‖ and ‖θ − θ*‖ by the radii, so the floor has the order √(ℓ(β) + η).",
        "Keeping both norms gives a limit of order ℓ(α) + ℓ(β) + η². It is the better one at small "
        "stepsizes, and the worse at large ones.",
        affects=(floor_70, floor_refined, theorem_2),
        formulas=(floor_70, floor_refined),
    ),
    remark(
        "hidden-constants",
        "Lemmas 11, 17 and 20",
        "The constants inside O(·) cannot be read off the proofs",
        "The lemmas claim only orders, and those stand. Their proofs do not track the constants: ‖θ − θ*‖² "
        "is bounded by R_θ² where 4R_θ² is needed, (47) lacks a square root on its constant, and Lemma 17 "
        "repeats a factor.",
        "Bound the tracking term Γ of (25) and (28) explicitly, from bounds on both errors. Without Γ, the "
        "explicit terms of those displays do not add up to a bound.",
        affects=(Gamma, Gamma_iterated, Gamma_closed, theorem_1, theorem_1_displays),
    ),
    remark(
        "unstated-constants",
        "item (a) of Appendix C",
        "C_G and C_g are given no values",
        "They are said to exist. That is true, and enough for the rate, but gives no schedule.",
        "The norms of the blocks of G_t and g_t give values.",
        affects=(C_G, C_g, theorem_3),
        formulas=(C_G, C_g),
    ),
)
