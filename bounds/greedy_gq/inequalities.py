"""The tracking step (90) and the descent step (59), for a step that starts and ends inside the balls."""

from algorithms.base.arrays import Floats
from algorithms.base.linalg import length
from bounds.analysis.paths import Inequality, Steps
from bounds.analysis.rounded import Rounded
from bounds.core.values import Values
from bounds.greedy_gq.constants import G, K, L_omega, Phi, U
from bounds.greedy_gq.probe import GreedyDomain, GreedyProbe
from bounds.greedy_gq.symbols import gamma, lambda_


def _tracking(steps: Steps[GreedyProbe], values: Values) -> tuple[Rounded, Floats]:
    now, z, beta = steps.before, steps.before.z, steps.beta
    explained = z @ z * (1 - 2 * float(values[lambda_]) * beta) + (now.zeta_f2 + now.zeta_g2) * (2 * beta)
    drift = steps.alpha * float(values[L_omega * G])
    allowance = 2 * drift * length(z.value) + (beta * float(values[U]) + drift) ** 2
    return steps.after.z @ steps.after.z - explained, allowance


def _descent(steps: Steps[GreedyProbe], values: Values) -> tuple[Rounded, Floats]:
    now, gradient, alpha = steps.before, steps.before.gradient, steps.alpha
    explained = now.objective - gradient @ gradient * (alpha / 2) + now.zeta * alpha
    coupling = float(values[gamma * Phi]) * length(gradient.value) * length(now.z.value)
    return steps.after.objective - explained, alpha * coupling + alpha**2 * float(values[K * G**2 / 2])


INEQUALITIES = (
    Inequality(
        GreedyDomain,
        "tracking",
        "(90)",
        "‖z′‖² − (1 − 2βλ)‖z‖² − 2β(ζ_f2 + ζ_g2) ≤ 2α·L_ω·G‖z‖ + (β·U + α·L_ω·G)²",
        _tracking,
    ),
    Inequality(
        GreedyDomain, "descent", "(59)", "J(θ′) − J(θ) + α‖∇J‖²/2 − αζ ≤ αγΦ‖∇J‖‖z‖ + α²·K·G²/2", _descent
    ),
)
