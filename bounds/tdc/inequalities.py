"""The one-step inequalities (11) and (19), before expectations are taken. Both hold with projection."""

from algorithms.base.arrays import Floats
from algorithms.base.linalg import length
from bounds.analysis.paths import Inequality, Steps
from bounds.analysis.rounded import Rounded
from bounds.core.values import Values
from bounds.tdc.constants import N_B, K_r1, V_theta, V_z
from bounds.tdc.probe import TDCDomain, TDCProbe
from bounds.tdc.symbols import theta_bar, w_bar


def _tracking(steps: Steps[TDCProbe], values: Values) -> tuple[Rounded, Floats]:
    now, z, beta = steps.before, steps.before.z, steps.beta
    explained = z @ z * (1 - float(values[w_bar]) * beta) + (now.zeta_f2 + now.zeta_g2) * (2 * beta)
    drift = steps.alpha * float(values[K_r1])
    allowance = 2 * drift * length(z.value) + 3 * beta**2 * float(values[V_z]) + 3 * drift**2
    return steps.after.z @ steps.after.z - explained, allowance


def _error(steps: Steps[TDCProbe], values: Values) -> tuple[Rounded, Floats]:
    now, error, alpha = steps.before, steps.before.error, steps.alpha
    explained = error @ error * (1 - float(values[theta_bar]) * alpha) + now.zeta_f1 * (2 * alpha)
    coupling = float(values[N_B]) * length(error.value) * length(now.z.value)
    allowance = 2 * alpha * coupling + 2 * alpha**2 * float(values[V_theta])
    return steps.after.error @ steps.after.error - explained, allowance


INEQUALITIES = (
    Inequality(
        TDCDomain,
        "tracking",
        "(11)",
        "‖z′‖² − (1 − β|λ_w|)‖z‖² − 2β(ζ_f2 + ζ_g2) ≤ 2α·K_r1‖z‖ + 3β²·V_z + 3α²·K_r1²",
        _tracking,
    ),
    Inequality(
        TDCDomain,
        "error",
        "(19)",
        "‖θ′ − θ*‖² − (1 − α|λ_θ|)‖θ − θ*‖² − 2α·ζ_f1 ≤ 2α·N_B‖θ − θ*‖‖z‖ + 2α²·V_θ",
        _error,
    ),
)
