"""What the supplement states under each number: Lemmas 2 to 11, (106), and the steps that errata are about.

O_t is the transition at step t. Where the paper has 2R for the largest ‖z‖, Z stands. The right sides of
Lemmas 6, 8 and 9 are for constant stepsizes. No bound is built from them, so they stand on a sheet apart.
"""

from sympy import Expr, S, exp, sqrt

from bounds.core.constant import Constant, Iterated, Recursion
from bounds.core.editions import Origin
from bounds.core.sheet import Part, Passage, Sheet
from bounds.greedy_gq import constants as c
from bounds.greedy_gq.averaged import descent, printed_descent
from bounds.greedy_gq.recursion import t
from bounds.greedy_gq.symbols import J0, R, T, alpha, beta, gamma, lambda_, m, n_A, rho, sheet

steps = Sheet(sheet.paper).section("Steps of the proofs")


def _step(name: str, meaning: str, corrected: Expr, printed: Expr | None = None) -> Constant:
    return steps.unnamed(name, meaning, f"the {name}", corrected, printed)


slope_44 = _step("right side of (44)", "Bound on ‖∇E[δφ]‖.", c.L, printed=gamma * c.Phi)
gradient_102 = _step(
    "bound before (102)", "Bound on ‖∇J‖.", c.g, printed=gamma * (c.k1 + n_A * R + 1) * c.Delta / lambda_
)
_slow_moves = c.c_zeta * c.G * alpha * c.tau_alpha
slow_noise_69 = _step(
    "right side of (69)",
    "Bound on E ζ for t ≤ τ_α.",
    c.k_zeta * m * rho**t + _slow_moves,
    printed=_slow_moves,
)
fast_noise_80 = _step(
    "right side of (80)",
    "Bound on E ζ_f2 for t ≤ τ_β.",
    2 * c.Z * c.c_f2 * m * rho**t + c.a_f2 * c.tau_beta,
    printed=2 * c.Z * c.c_f2 * beta + c.a_f2 * c.tau_beta,
)
early_noise_87 = _step(
    "right side of (87)",
    "Bound on E ζ_g2 for t ≤ τ_β.",
    c.b_g2 * m * rho**t + c.a_g2 * c.tau_beta,
    printed=c.a_g2 * c.tau_beta,
)
late_noise_88 = _step(
    "right side of (88)", "Bound on E ζ_g2 for t > τ_β.", c.b_g2 * beta + c.b_g2_prime * c.tau_beta * beta
)
variance_99 = _step(
    "last term of (99)",
    "What the size of the steps adds to half the average of E‖∇J‖².",
    descent["variance"] / 2,
    printed=printed_descent["variance"] / 2,
)

sums = Sheet(sheet.paper).section("The sums in the lemmas", origin=Origin.NAMED)
J_end = sums.given("J_end", r"J(\theta_{T+1})", "The mean of the objective after the last step.", "(57)")
S_gradient = sums.given("S_gradient", r"S_{\nabla}", "Σ E‖∇J(θ_t)‖² over t = 0, …, T.", "(57)")
S_tracking = sums.given("S_tracking", "S_z", "Σ E‖z_t‖² over the same steps.", "(57)")
S_noise = sums.given("S_noise", r"S_\zeta", "Σ E ζ(θ_t, O_t) over the same steps.", "(57)", sign="real")
S_update = sums.given("S_update", "S_G", "Σ E‖f₁ + g₁‖² over the same steps.", "(57)")
_running = sums.given("s_t", "s_t", "The sum so far.", "(96)", local=True)
_next = exp(-2 * lambda_ * c.beta_at(t)) * _running + c.alpha_at(t)
S_alpha = sums.define(
    "S_alpha",
    "Σ α_i·exp(−2λ(β_(i+1) + … + β_T)) over i = 0, …, T.",
    "(96)",
    Iterated(Recursion(t, {_running: S.Zero}, {_running: _next}), _running, T + 1),
)

THETA, BOTH = "for ‖θ‖ ≤ R", "for ‖θ‖ ≤ R and ‖z‖ ≤ Z"
ZETA, ZETA_F2, ZETA_G2 = (
    rf"\mathbb{{E}}\,\zeta{name}({iterates}, O_t)"
    for name, iterates in (("", r"\theta_t"), ("_{f_2}", r"\theta_t, z_t"), ("_{g_2}", "z_t"))
)
EARLY = "for t ≤ τ_β and constant stepsizes"

PASSAGES = (
    Passage(
        "Lemma 2",
        "The objective is smooth on the ball.",
        [Part(r"\|\nabla^2 J(\theta)\|", c.K, THETA, "(38)")],
        proof="(39) to (48)",
    ),
    Passage(
        "Lemma 3",
        "The slow update G(θ, ω) is Lipschitz in ω and, at the ideal ω, in θ.",
        [
            Part(r"\|\nabla_\omega\,G(\theta, \omega)\|", gamma * c.Phi, THETA, "(49)"),
            Part(r"\|\nabla_\theta\,G(\theta, \omega^*(\theta))\|", c.k3, THETA, "(50)"),
        ],
        proof="(51) to (56)",
    ),
    Passage(
        "Lemma 4",
        "The sum of the squared gradients is paid for by descent, tracking, bias and variance.",
        [
            Part(
                r"\frac{\alpha}{2} \sum_{t=0}^{T} \mathbb{E}\|\nabla J(\theta_t)\|^2",
                J0
                - J_end
                + gamma * alpha * c.Phi * sqrt(S_gradient * S_tracking)
                + alpha * S_noise
                + c.K * alpha**2 * S_update / 2,
                "for a constant α, and iterates that stay in the θ-ball",
                "(57)",
            )
        ],
        proof="(58) to (65)",
    ),
    Passage(
        "Lemma 5",
        "The four parts of the two updates are bounded.",
        [
            Part(rf"\|{name}\|", bound, BOTH)
            for name, bound in (("f_1", c.c_f1), ("g_1", c.c_g1), ("f_2", c.c_f2), ("g_2", c.c_g2))
        ],
    ),
    Passage(
        "Lemma 6",
        "The bias of the slow noise ζ is of the order of a stepsize times the mixing time.",
        [
            Part(ZETA, slow_noise_69, "for t ≤ τ_α", "(69)"),
            Part(
                ZETA,
                c.k_zeta * c.alpha_at(T) + c.c_zeta * c.G * c.tau_alpha * c.alpha_at(t - c.tau_alpha),
                "for τ_α < t ≤ T",
                "(70)",
            ),
        ],
        (c.tau_alpha, c.c_zeta, c.k_zeta),
        "(71) to (77)",
    ),
    Passage(
        "Lemma 7",
        "The noises ζ_f2 = ⟨z, f₂⟩ and ζ_g2 = zᵀ(C − φφᵀ)z are bounded and Lipschitz.",
        [
            Part(r"|\zeta_{f_2}|", c.Z * c.c_f2, BOTH),
            Part(r"\|\nabla_\theta\,\zeta_{f_2}\|", c.k_f2, BOTH),
            Part(r"\|\nabla_z\,\zeta_{f_2}\|", c.k_f2_prime, BOTH),
            Part(r"|\zeta_{g_2}|", c.B_g, BOTH),
            Part(r"\|\nabla_z\,\zeta_{g_2}\|", c.k_g, BOTH),
        ],
        proof="(78) and (79)",
    ),
    Passage(
        "Lemma 8",
        "The bias of ζ_f2 is of the order of a stepsize times the mixing time.",
        [
            Part(ZETA_F2, fast_noise_80, EARLY, "(80)"),
            Part(
                ZETA_F2,
                2 * c.Z * c.c_f2 * c.beta_at(T) + c.b_f2 * c.tau_beta * c.beta_at(t - c.tau_beta),
                "for τ_β < t ≤ T, if α_t ≤ β_t",
                "(81)",
            ),
        ],
        (c.tau_beta, c.a_f2, c.b_f2),
        "(82) to (86)",
    ),
    Passage(
        "Lemma 9",
        "The bias of ζ_g2 is of the order of a stepsize times the mixing time.",
        [
            Part(ZETA_G2, early_noise_87, EARLY, "(87)"),
            Part(ZETA_G2, late_noise_88, "for t > τ_β and constant stepsizes with α ≤ β", "(88)"),
        ],
        (c.a_g2, c.b_g2, c.b_g2_prime),
    ),
    Passage(
        "Lemma 10",
        "The drift of ω*(θ), summed with the discount of the fast iterate.",
        [
            Part(
                r"\sum_{i=0}^{T} e^{-2\lambda \sum_{k=i+1}^{T} \beta_k} "
                r"\mathbb{E}\langle z_i, \omega^*(\theta_i) - \omega^*(\theta_{i+1}) \rangle",
                c.Z * c.L_omega * c.G * S_alpha,
                "for iterates that stay in the balls",
                "(96)",
            )
        ],
        proof="(97)",
    ),
    Passage(
        "Lemma 11",
        "The softmax policy is Lipschitz and smooth.",
        [
            Part(r"\|\nabla \pi_\theta(a|s)\|", c.k1, "for every θ"),
            Part(r"\|\nabla^2 \pi_\theta(a|s)\|", c.k2, "for every θ"),
        ],
        proof="(121) to (127)",
    ),
    Passage(
        "(106)",
        "The sum of the tracking errors. The paper drops its constants, so it gives no number.",
        [
            Part(
                r"\sum_{t=0}^{T} \mathbb{E}\|z_t\|^2",
                1 / beta + c.tau_beta**2 + c.tau_beta + c.tau_beta * beta * T + (alpha + beta**2) * T / beta,
                "for constant stepsizes",
                is_order=True,
            )
        ],
    ),
)
