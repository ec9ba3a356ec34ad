"""The errata of the supplement of Wang and Zou, wherever one changes a number."""

from bounds.core.erratum import loose, remark, unproved, unsafe, unstated
from bounds.greedy_gq import constants as c
from bounds.greedy_gq import counterexamples, recursion
from bounds.greedy_gq import passages as steps
from bounds.greedy_gq.averaged import F_early, F_late, Q, X, Y, Y_drift, e_z, e_zeta
from bounds.greedy_gq.recursion import Z_t, y_limit, y_next
from bounds.greedy_gq.symbols import R, R_w
from bounds.greedy_gq.theorem1 import a_best, b_best, order, rate_best, theorem_1

ERRATA = (  # in the order of their statuses
    unsafe(
        "missing-gradient-term",
        "(41) and (44)",
        "The gradient of δ lacks the term −φ",
        "Only the next state's value is differentiated, so ∇δ is γφ̂.",
        "δ also has −θᵀφ, so ∇δ is γφ̂ − φ. (47) has the right norm, which is L here.",
        affects=(c.g, c.K, theorem_1),
        formulas=(steps.slope_44, c.g),
        refuted_by=counterexamples.missing_gradient_term,
        shows="(44) fails, and so does the identity (41) that it rests on.",
    ),
    unsafe(
        "smoothness",
        "Lemma 2, (38) and (48)",
        "The smoothness constant K is too small",
        "K rests on (44), and so vanishes with γ, although J is still curved there.",
        "With the whole gradient of δ, K is larger by 2L/λ.",
        affects=(c.K, theorem_1),
        formulas=(c.K,),
        refuted_by=counterexamples.smoothness,
        shows="(38) fails with the printed K. J is smooth all the same, which is all that the rate needs.",
    ),
    unsafe(
        "noise-constants",
        "Lemma 6, (73) and (75)",
        "c_ζ and k_ζ are too small",
        "Both are built on the bound g on ‖∇J‖ that (44) gives, and c_ζ on the printed K too.",
        "Their form is right. They need the corrected g and K.",
        affects=(c.c_zeta, c.k_zeta, theorem_1),
        formulas=(c.c_zeta, c.k_zeta, c.g),
        refuted_by=counterexamples.noise_constants,
        shows="(72) fails with the c_ζ of (73). So does |ζ| ≤ k_ζ/2, which is inferred here as the ground of "
        "(75), and which the paper does not print. (75) itself and Lemma 6 are not refuted by this.",
    ),
    unsafe(
        "gradient-bound",
        "before (102)",
        "The first bound on ‖∇J‖ is too small",
        "It has a sum where (44) has a product, and lacks the factor 2 of (40) and the term −φ of ∇δ.",
        "The corrected g bounds ‖∇J‖. The paper needs only that some constant does.",
        affects=(c.g,),
        formulas=(steps.gradient_102, c.g),
        refuted_by=counterexamples.gradient_bound,
        shows="The constant does not bound ‖∇J‖ on the ball, and so not the root mean square over a short "
        "run that starts at θ = 1.",
    ),
    unsafe(
        "tracking-radius",
        "Lemmas 8 to 10, which use Lemmas 5 and 7",
        "The tracking error can exceed 2R",
        "Lemmas 5 and 7 assume ‖z‖ ≤ 2R, and the later ones take every z_t to obey it. That needs ω*(θ) "
        "inside the ball. (55) cannot give that, since its right side is never below R.",
        "Add the bound of (55) to the radius of ω, and use that wherever 2R bounds z.",
        affects=(c.Z, c.c_g1, c.c_g2, c.k_f2, c.B_g, c.k_g, c.b_g2, theorem_1),
        formulas=(c.Z,),
        refuted_by=counterexamples.tracking_radius,
        shows="‖z_t‖ ≤ 2R, which (98) uses, fails although R bounds both iterates. Lemmas 5 and 7 assume it, "
        "and stand.",
    ),
    unsafe(
        "extra-stepsize",
        "Lemma 9, (88)",
        "b′_g2 has the stepsizes in it once too often",
        "b′_g2 repeats a_g2, with β_0 and α_0 in it, and (88) multiplies it by a stepsize again.",
        "Leave both out, as b_f2 does in Lemma 8.",
        affects=(c.b_g2_prime, F_late, theorem_1),
        formulas=(c.b_g2_prime, steps.late_noise_88),
        refuted_by=counterexamples.extra_stepsize,
        shows="(88) fails with the printed b′_g2, even from a stationary start. The orders in (104) are "
        "those of the right one.",
    ),
    unsafe(
        "descent-variance",
        "(99)",
        "The variance term lacks K/2 and a square",
        "It is linear in G = c_f1 + c_g1, and does not involve the smoothness.",
        "(60), from which it comes, has the right term. The order in α is the same.",
        affects=(Q, X, theorem_1),
        formulas=(steps.variance_99,),
        refuted_by=counterexamples.descent_variance,
        shows="(99) fails, with J* = 0. So does the printed edition's X, which is this project's assembly "
        "and not a claim of the paper. (60) and the order (102) are not affected.",
    ),
    unproved(
        "bounded-iterates",
        "start of Appendix A",
        "No single radius is known to bound every run",
        "Earlier work shows that the iterates are bounded almost surely, and R is taken to be that bound.",
        "Such a bound may differ from run to run, and constant stepsizes are another regime. Fix the radii "
        "first, and count the steps after a run leaves them as zero. The rate holds for that average. For "
        "the runs that stay inside it gives X/(1 − q), where q is the probability of leaving, and nothing "
        "here bounds q.",
        affects=(R, R_w, theorem_1),
    ),
    unproved(
        "missing-bracket",
        "Lemma 9",
        "8R multiplies only half of a_g2 and b′_g2",
        "The slope 8R multiplies the part of a step of z that is due to ω, and not the part due to θ.",
        "It multiplies the whole step, (82). The bracket may have been lost in the copy that was read.",
        affects=(c.a_g2, c.b_g2_prime, theorem_1),
        formulas=(c.a_g2,),
    ),
    unproved(
        "repeated-substitution",
        "(108) to (118)",
        "Repeated substitution approaches the rate, but does not reach it",
        "(103) and (107) give only the square root of the last term of (108). The rounds that follow leave "
        "their constants untracked, and at the best exponents no finite number of them is enough.",
        "Restore the bias and variance terms of (99) to (109), and solve it as a quadratic. That gives the "
        "paper's rate, with an explicit constant.",
        affects=(X, order, theorem_1),
        formulas=(X, order),
    ),
    unproved(
        "unrolled-recursion",
        "(91), (92), (104) and (105)",
        "Unrolling (90) needs 2βλ ≤ 1, and terms of one sign",
        "Products of 1 − 2β_kλ are replaced by exponentials, although they multiply terms of either sign. "
        "(104) and (105) also give z_t the terms of z_(t+1).",
        "For the average, sum (90) without unrolling it, which needs neither condition. For a single step, "
        "bound each term first, and clamp the factor at zero.",
        affects=(Y, F_early, F_late, y_next, y_limit, recursion.total, recursion.recursion, theorem_1),
    ),
    unstated(
        "dropped-first-noise",
        "(69), (76) and (100)",
        "The first steps' slow bias needs a stationary start",
        "(76) drops E ζ(θ_0, O_t), which is zero if the chain starts from its stationary law.",
        "From any other start, (75) bounds that term, and the bound stays in.",
        affects=(e_zeta, Q, theorem_1),
        formulas=(steps.slow_noise_69,),
        refuted_by=counterexamples.dropped_first_noise,
        shows="(69) fails at step 0 from a start that is not stationary. From a stationary one the dropped "
        "term is zero, and the step is right.",
    ),
    unstated(
        "early-mixing",
        "(80), (85) and (94)",
        "The early bound on ζ_f2 needs a stationary start",
        "(85) bounds E ζ_f2(θ_0, z_0, O_t) by 4R·c_f2·m·ρ^t, and then m·ρ^t by β_T, for t ≤ τ_β. By the "
        "definition of τ_β, the reverse holds before that step. But from a stationary start the term is "
        "zero, and the step is not needed.",
        "From any other start, keep m·ρ^t.",
        affects=(e_z, F_early, Y, y_next, theorem_1),
        formulas=(steps.fast_noise_80,),
        refuted_by=counterexamples.early_mixing,
        shows="(80) fails at step 0 from a start that is not stationary. From a stationary one this "
        "objection does not arise.",
    ),
    unstated(
        "missing-mixing-term",
        "(87) and (95)",
        "The early bound on ζ_g2 needs a stationary start",
        "It counts how far z has moved, but not how far the chain is from its stationary law. From a "
        "stationary start that distance is zero.",
        "From any other start, add the mixing term, as (84) does for ζ_f2.",
        affects=(e_z, F_early, Y, y_next, theorem_1),
        formulas=(steps.early_noise_87,),
        refuted_by=counterexamples.missing_mixing_term,
        shows="(87) fails at step 0 from a start that is not stationary. From a stationary one this "
        "objection does not arise.",
    ),
    loose(
        "doubled-g2-noise",
        "Lemma 7, parts 3 and 4",
        "The size and the slope of ζ_g2 are twice what is needed",
        "‖C − φφᵀ‖ is bounded by 2.",
        "Both matrices lie between 0 and the identity, so it is at most 1.",
        affects=(c.B_g, c.k_g),
        formulas=(c.B_g, c.k_g),
    ),
    loose(
        "crude-drift",
        "Lemma 10, (96) and (98)",
        "Bounding ‖z‖ by its radius costs some of the rate",
        "The drift of ω*(θ) is multiplied by the largest ‖z‖, and so adds a term of order α/β.",
        "Keeping ‖z‖ squares that ratio, and so moves the best exponents and improves the rate.",
        affects=(Y_drift, Z_t, order, a_best, b_best, rate_best, theorem_1),
        formulas=(Y_drift, rate_best),
    ),
    loose(
        "softmax-constants",
        "Lemma 11, (122) and (127)",
        "The softmax is smoother than stated",
        "Both constants hold. For k2, sum the last line but one of (126) over the actions, not the last.",
        "Keeping the factor π(1 − π) gives the best possible constants.",
        affects=(c.k1, c.k2),
        formulas=(c.k1, c.k2),
    ),
    loose(
        "crude-factors",
        "(46), (51), (52), (55) and (56)",
        "Factors of the number of actions and of 1/λ can be saved",
        "Sums over the actions are bounded term by term, and C⁻¹ by its norm.",
        "The sums are moments under the policy, which are bounded whatever R is. And φᵀω* is a projection "
        "of δ, which saves √λ in ω* and λ in the derivatives of J.",
        affects=(c.Phi, c.H, c.W, c.L_omega, c.g, c.K),
        formulas=(c.Phi, c.H, c.W, c.L_omega),
    ),
    remark(
        "projected-theta",
        "(59), if θ is projected",
        "Projecting θ cannot supply the radius R",
        "The paper analyses Greedy-GQ without projection, and claims nothing of a projected one. A reader "
        "may hope to secure its R by projecting θ. But (59) takes each step to be the whole update, which is "
        "not so at the edge of the ball.",
        "A projected run can rest at the edge with a large gradient. The bounds here leave the algorithm "
        "alone, and count the steps after a run leaves the ball as zero. Projecting ω alone, on a ball that "
        "holds ω*, does no harm.",
        affects=(R, X, theorem_1),
        refuted_by=counterexamples.projected_theta,
        shows="The bound does not carry over to an algorithm that projects θ. Nothing in the paper is "
        "refuted.",
    ),
    remark(
        "stepsize-order",
        "(86) and (92)",
        "The lemmas take α_t ≤ β_t",
        "α_t is replaced by β_t, as the paper says after (86). Its own stepsizes allow that.",
        "The corrected bounds keep the two stepsizes apart, and so cover α_t > β_t too.",
        affects=(c.b_f2, c.b_g2_prime, F_early, F_late, Y, theorem_1),
    ),
)
