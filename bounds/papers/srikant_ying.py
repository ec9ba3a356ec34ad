"""Theorem 7: a recursion x′ = x + ε·(H(X)·x + h(X)) with Markovian X, no projection and any start.

Here X is the transition, x = (θ − θ*, w), and the rows of H and h that move w are multiplied by β/α. The
paper needs ‖H‖ ≤ 1, so both are divided by the largest ‖H‖ if that is above 1, and ε is α times it.
The bound on E‖x‖² is also one on E‖θ − θ*‖².

A transition's H moves nothing but the plane of φ and γφ′ in each block, apart from a constant decay. So its
norm is that of a matrix with two rows and two columns for each block, however many features there are.
"""

from functools import partial

import numpy as np
from scipy import linalg
from sympy import Rational, sqrt

from algorithms.base.arrays import Floats
from algorithms.base.linalg import length
from algorithms.updates.linear import LinearAlgorithm
from bounds.analysis.measuring import Measurements
from bounds.analysis.paper import Paper
from bounds.core.assumption import Assumption, NotApplicableError, mixes
from bounds.core.editions import Origin
from bounds.core.functions import Decay, Max, MixingTime
from bounds.core.sheet import Sheet
from bounds.core.theorem import Claim, Theorem

sheet = Sheet("srikant-ying")
PLACE = "Theorem 7"

problem = sheet.section("The problem", origin=Origin.OURS)
m, rho = problem.standard("m rho", PLACE)
run = sheet.section("The run")
alpha = run.standard("alpha", PLACE)[0]
k = run.given("k", "k", "Number of steps.", PLACE, role="steps")

fitting = sheet.section("From the algorithm to the paper's recursion", listed=False, origin=Origin.OURS)
beta, norm_e0, norm_w0 = fitting.standard("beta norm_e0 norm_w0", PLACE)
xi = fitting.define(
    "xi", "Ratio β/α, which multiplies the rows that move w.", PLACE, beta / alpha, is_bound=False
)
largest_H, largest_h, abscissa, largest_P, smallest_P = (
    fitting.given(name, latex, f"{meaning}, before H and h are divided.", PLACE, sign=sign, measured_at=(xi,))
    for name, latex, meaning, sign in (
        ("largest_H", r"\max\|H\|", "Largest ‖H‖ of any transition", "nonnegative"),
        ("largest_h", r"\max\|h\|", "Largest ‖h‖ of any transition", "nonnegative"),
        ("abscissa", r"\max\mathrm{Re}\,\lambda", "Largest real part of an eigenvalue of the mean H̄", "real"),
        ("largest_P", r"\lambda_{\max}(P_0)", "Largest eigenvalue of P", "positive"),
        ("smallest_P", r"\lambda_{\min}(P_0)", "Smallest eigenvalue of P", "positive"),
    )
)
drift = fitting.given(
    "drift", r"d_h", "Length of the mean of h, as a share of the terms that it sums.", PLACE
)
divisor = fitting.constant("divisor", "s", "What H and h are divided by.", PLACE, Max(1, largest_H))

hurwitz = Assumption(
    "a mean update that is stable, so that H̄ is Hurwitz",
    abscissa < 0,
    "The algorithm does not converge here.",
)
section = sheet.section("Theorem 7")
epsilon = section.define(
    "epsilon",
    "The stepsize of the recursion.",
    PLACE,
    alpha * divisor,
    origin=Origin.OURS,
    restates=True,
    is_bound=False,
)
_restated = partial(section.constant, place=PLACE, origin=Origin.NAMED, restates=True)
h_max = _restated("h_max", r"h_{\max}", "Largest ‖h‖.", formula=largest_h / divisor)
_of_P = partial(_restated, requires=(hurwitz,))
p_max = _of_P("p_max", "p_+", "Largest eigenvalue of the P with H̄ᵀP + PH̄ = −I.", formula=largest_P * divisor)
p_min = _of_P("p_min", "p_-", "Smallest eigenvalue of that P.", formula=smallest_P * divisor, is_bound=False)
tau = section.define(
    "tau",
    "Steps after which the means of H and h are within ε of their limits, from any start.",
    PLACE,
    1 + MixingTime(epsilon / (2 * Max(1, h_max)), m, rho),
    integer=True,
    origin=Origin.OURS,
)
kappa_1 = section.define(
    "kappa_1", "Weight of the bias that grows with ‖x‖².", PLACE, 62 * p_max * (1 + h_max)
)
kappa_2 = section.define("kappa_2", "Weight of the rest of the bias.", PLACE, 55 * p_max * (1 + h_max) ** 3)
kappa_2_tilde = section.constant(
    "kappa_2_tilde",
    r"\tilde\kappa_2",
    "Weight of the bias and the variance together.",
    PLACE,
    2 * (kappa_2 + p_max * h_max**2),
)
norm_x0 = _restated(
    "norm_x0", r"\|x_0\|", "Length of the first x.", formula=sqrt(norm_e0**2 + norm_w0**2), degree=1
)

_rate = Rational(9, 10)
terms = {
    "start": p_max / p_min * Decay(_rate * epsilon / p_max, k - tau) * (3 * norm_x0 / 2 + h_max / 2) ** 2,
    "bias and variance": kappa_2_tilde * p_max * epsilon * tau / (_rate * p_min),
}
SMALLER = "Lower the stepsizes."
theorem_7 = Theorem(
    "7",
    "Theorem 7",
    "With constant stepsizes and no projection, the error falls to a floor of order ε·log(1/ε).",
    PLACE,
    [Claim("error", PLACE, terms)],
    (
        mixes(rho),
        Assumption("an update whose mean is zero at θ*", drift <= 1e-9, "The algorithm converges elsewhere."),
        hurwitz,
        Assumption("ετ ≤ 1/4", epsilon * tau <= Rational(1, 4), SMALLER),
        Assumption(
            "κ_1·ετ + ε·p_+ ≤ 0.05", kappa_1 * epsilon * tau + epsilon * p_max <= Rational(1, 20), SMALLER
        ),
        Assumption("at least τ steps", k >= tau, "Raise --steps."),
    ),
)

BATCH = 256  # transitions whose norms are computed at once
SMALL_BLOCK = 48


class PlanarUpdates:
    """Every H and h in its own plane, as [transition, block, axis, …]."""

    def __init__(self, model: LinearAlgorithm) -> None:
        self.system, self.axes = model.system, min(2, model.dimension)
        self.H, h = map(np.concatenate, zip(*map(self._in_their_planes, self.system.chunks()), strict=True))
        self.squares_of_H, self.squares_of_h = np.sum(self.H**2, axis=(2, 3)), np.sum(h**2, axis=2)

    def largest_H(self, ratio: float) -> float:
        """Frobenius norms bound the spectral ones, so only the first few of those are computed."""
        system, rows = self.system, _by_block(self.system.blocks, ratio)
        # Across its plane a transition only decays.
        found = float(np.linalg.norm(rows[:, None] * system.decay, 2)) if system.dimension > 2 else 0.0
        ceilings = np.sqrt(self.squares_of_H @ rows**2)
        while count := min(BATCH, int(np.count_nonzero(ceilings > found))):
            chosen = np.argpartition(-ceilings, count - 1)[:count]
            matrices = (rows[:, None, None] * self.H[chosen]).reshape(len(chosen), -1, self.H.shape[-1])
            found, ceilings[chosen] = max(found, np.linalg.norm(matrices, 2, axis=(1, 2)).max()), 0
        return found

    def largest_h(self, ratio: float) -> float:
        return float(np.sqrt(self.squares_of_h @ _by_block(self.system.blocks, ratio) ** 2).max())

    def _in_their_planes(self, o: np.ndarray) -> tuple[Floats, Floats]:
        system, chain = self.system, self.system.chain
        sides = np.stack([system.features[chain.state[o]], system.features[chain.next_state[o]]], axis=-1)
        plane = np.linalg.qr(sides)[0].mT[:, None]
        U, V = system.factors(o)
        shape = len(o), system.blocks, system.dimension, -1
        moved, read = (
            (plane @ each[:, :-1].reshape(shape)).reshape(len(o), system.blocks * self.axes, -1)
            for each in (U, V)
        )
        H = moved @ read.mT + np.kron(system.decay, np.eye(self.axes))
        h = (U @ V[:, -1, :, None])[:, :-1, 0] + system.constant[:-1, -1]
        return H.reshape(len(o), system.blocks, self.axes, -1), length(h.reshape(shape[:-1]))


def _by_block(blocks: int, ratio: float) -> Floats:
    return np.array([1, ratio][:blocks], dtype=float)


def _mean_H(model: LinearAlgorithm, ratio: float) -> Floats:
    return (model.system.stepsizes(1, ratio)[:, None] * model.system.mean_field)[:-1, :-1]


class Spectrum:
    """What the theorem reads of H̄ and of the P with H̄ᵀP + PH̄ = −I, from one Schur form."""

    def __init__(self, model: LinearAlgorithm, ratio: float) -> None:
        H = _mean_H(model, ratio)
        T, axes = linalg.schur(H)
        real = np.diag(T)  # a complex pair has its real part twice on the diagonal
        imaginary = np.append(np.sqrt(np.abs(np.diag(T, -1))) * np.sqrt(np.abs(np.diag(T, 1))), 0)
        self._abscissa, self._radius = float(real.max()), float(np.hypot(real, imaginary).max())
        self._of_P: Floats | None = None
        if self._abscissa < 1e-12 * real.min():
            identity = np.eye(len(H))
            P = axes @ _sylvester(T, T, -identity) @ axes.T
            eigenvalues = np.linalg.eigvalsh(P + P.T) / 2
            if eigenvalues[0] > 1e-12 * eigenvalues[-1] and np.abs(H.T @ P + P @ H + identity).max() < 1e-6:
                self._of_P = eigenvalues

    @property
    def abscissa(self) -> float:
        if abs(self._abscissa) < 1e-13 * self._radius:
            raise NotApplicableError("The slowest mode of H̄ cannot be told from zero in float64.")
        return self._abscissa

    @property
    def of_P(self) -> Floats:
        if self._of_P is None:
            raise NotApplicableError("The equation H̄ᵀP + PH̄ = −I is too ill-conditioned to solve in float64.")
        return self._of_P


def _sylvester(S: Floats, T: Floats, C: Floats) -> Floats:
    """The X with SᵀX + XT = C, for Schur forms. LAPACK goes entry by entry, so it gets small blocks."""
    if len(S) < len(T):
        return _sylvester(T, S, C.T).T
    if len(S) <= SMALL_BLOCK:
        X, scale, _ = linalg.lapack.dtrsyl(S, T, C, trana="T")
        return X / scale
    half = len(S) // 2
    half += S[half, half - 1] != 0  # a complex pair stays together
    top = _sylvester(S[:half, :half], T, C[:half])
    return np.vstack([top, _sylvester(S[half:, half:], T, C[half:] - S[:half, half:].T @ top)])


def _drift(model: LinearAlgorithm) -> float:
    terms = model.r_max + float(np.linalg.norm(model.theta_star))
    return float(np.linalg.norm(model.system.mean_field[:, -1])) / (terms or 1)


MEASUREMENTS: Measurements = {
    largest_H: lambda model, ratio: model.remembered(PlanarUpdates).largest_H(ratio),
    largest_h: lambda model, ratio: model.remembered(PlanarUpdates).largest_h(ratio),
    abscissa: lambda model, ratio: model.remembered(Spectrum, ratio).abscissa,
    largest_P: lambda model, ratio: model.remembered(Spectrum, ratio).of_P[-1],
    smallest_P: lambda model, ratio: model.remembered(Spectrum, ratio).of_P[0],
    drift: _drift,
}

SRIKANT_YING = Paper(
    name="srikant-ying",
    authors="Srikant and Ying (2019)",
    reference='R. Srikant and Lei Ying, "Finite-Time Error Bounds For Linear Stochastic Approximation and TD '
    'Learning", COLT 2019',
    algorithms=(LinearAlgorithm,),
    sheet=sheet,
    theorems=(theorem_7,),
    measurements=MEASUREMENTS,
    unit_features=True,
    seconds_per_ratio=lambda model: 2e-9 * (len(model.blocks) * model.dimension) ** 3,  # a Schur form
)
