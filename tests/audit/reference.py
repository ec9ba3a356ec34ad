"""Each lemma's quantity, written out from its definition with matrices, real steps and central differences.

It shares nothing with the audit. Each function takes one transition and rows of points in the model's
coordinates, and gives each quantity at each point.
"""

import numpy as np

from algorithms.base.linalg import project


def norm(rows):
    return np.linalg.norm(rows, axis=-1)


def inner(left, right):
    return np.sum(left * right, axis=-1)


def unit(rows):
    return rows / np.maximum(norm(rows), 1e-300)[..., None]


def slope(function, x, direction, h=1e-5):
    return (function(x + h * direction) - function(x - h * direction)) / (2 * h)


def gradient(function, x):
    return np.stack([slope(function, x, axis, 1e-3) for axis in np.eye(x.shape[-1])], axis=-1)


def scaled(study):
    scale = study.model.scale
    return study.radii.times(scale), *(each * scale**2 for each in study.stepsizes)


def tdc(study, o, theta, w, direction, other_theta):
    model, (radii, alpha, beta) = study.model, scaled(study)
    A, B, C, b, (A_t, B_t, C_t, b_t) = model.A, model.B, model.C, model.b, model.sample_matrices(o)
    solution, xi, u = -np.linalg.solve(A, b), beta / alpha, unit(direction)

    def w_star(theta):
        return -np.linalg.solve(C, (theta @ A.T + b).T).T

    def f(theta, A, M, b):
        return theta @ A.T + b + w_star(theta) @ M.T

    def zeta_f1(theta):
        return inner(f(theta, A_t, B_t, b_t) - f(theta, A, B, b), theta - solution)

    def zeta_f2(theta, z):
        return inner(f(theta, A_t, C_t, b_t), z)

    def zeta_g2(z):
        return inner(z @ (C_t - C).T, z)

    G_t, G = np.block([[A_t, B_t], [xi * A_t, xi * C_t]]), np.block([[A, B], [xi * A, xi * C]])
    g_t, g, x = np.r_[b_t, xi * b_t], np.r_[b, xi * b], np.hstack([theta, w])

    def zeta_h(x):
        return inner(x @ (G_t - G).T + g_t - g, x - np.r_[solution, 0 * solution])

    z = w - w_star(theta)
    f1, g1, f2, g2 = f(theta, A_t, B_t, b_t), z @ B_t.T, f(theta, A_t, C_t, b_t), z @ C_t.T
    next_theta = project(theta + alpha * (f1 + g1), radii.theta)
    next_z = project(w + beta * (f2 + g2), radii.w) - w_star(next_theta)
    f2_step, drift = zeta_f2(next_theta, next_z) - zeta_f2(theta, z), w_star(next_theta) - w_star(theta)
    return {
        "R_e": norm(theta - solution),
        "R_z": norm(z),
        "N_B": norm(u @ B_t.T),
        "K_f1": norm(f1),
        "K_g1": norm(g1),
        "K_f2": norm(f2),
        "K_g2": norm(g2),
        "K": norm(f1 + g1),
        "V_theta": norm(f1) ** 2 + norm(g1) ** 2,
        "V_z": norm(f2) ** 2 + norm(g2) ** 2,
        "Z_theta": abs(zeta_f1(theta)),
        "Z_z": abs(zeta_f2(theta, z) + zeta_g2(z)),
        "L_f1theta": norm(gradient(zeta_f1, theta)),
        "L_f2theta": norm(gradient(lambda theta: zeta_f2(theta, z), theta)),
        "L_f2z": norm(gradient(lambda z: zeta_f2(theta, z), z)),
        "L_g2z": norm(gradient(zeta_g2, z)),
        "K_r1": norm(drift) / alpha,
        "K_d": norm(drift) / alpha,
        "K_r2": norm(next_z - z) / beta,
        "K_r3": abs(f2_step) / beta,
        "Lambda": abs(f2_step + zeta_g2(next_z) - zeta_g2(z)) / beta,
        "C_G": norm(unit(x) @ G_t.T),
        "C_g": norm(g_t + 0 * x),
        "K_h": norm(x @ G_t.T + g_t),
        "L_h": norm(gradient(zeta_h, x)),
    }


def greedy_gq(study, o, theta, w, direction, other_theta):
    model, (radii, alpha, beta) = study.model, scaled(study)
    chain, u, sigma = model.chain, unit(direction), model.softmax
    state, phi, gamma = chain.state[o], model.features[chain.state[o], chain.action[o]], chain.discount[o]

    def policy(theta, s):
        logits = sigma * theta @ model.features[s][model.available[s]].T
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def value(theta, s):
        return inner(policy(theta, s), theta @ model.features[s][model.available[s]].T)

    def phi_hat(theta, s):
        return gradient(lambda theta: value(theta, s), theta)

    def policy_gradient(theta):
        return gradient(lambda theta: policy(theta, state), theta)

    def delta(theta):
        return chain.reward[o] + gamma * value(theta, chain.next_state[o]) - theta @ phi

    def slow(theta, w):
        return delta(theta)[:, None] * phi - gamma * (w @ phi)[:, None] * phi_hat(theta, chain.next_state[o])

    def fast(theta, w):
        return (delta(theta) - w @ phi)[:, None] * phi

    def f1(theta):
        return slow(theta, model.w_star(theta))

    def grad_J(theta):
        return gradient(model.objective, theta)

    def zeta(theta):
        return inner(grad_J(theta), grad_J(theta) / 2 + f1(theta))

    def zeta_f2(theta, z):
        return inner(z, fast(theta, model.w_star(theta)))

    def zeta_g2(z):
        return inner(z @ (model.C - np.outer(phi, phi)), z)

    w_star = model.w_star(theta)
    z, other_z = w - w_star, w - model.w_star(other_theta)
    next_theta, next_w = theta + alpha * slow(theta, w), w + beta * fast(theta, w)
    next_z = next_w - model.w_star(next_theta)
    inside = (norm(next_theta) <= radii.theta * (1 + 1e-9)) & (norm(next_w) <= radii.w * (1 + 1e-9))
    f2_step = inside * abs(zeta_f2(next_theta, next_z) - zeta_f2(theta, z))
    g2_step = inside * abs(zeta_g2(next_z) - zeta_g2(z))
    return {
        "k1": norm(policy_gradient(theta)).max(axis=1),
        "k2": norm(slope(policy_gradient, theta, u)).max(axis=1),
        "Phi": norm(phi_hat(theta, state)),
        "H": norm(slope(lambda theta: phi_hat(theta, state), theta, u)),
        "Delta": abs(delta(theta)),
        "L": norm(gradient(delta, theta)),
        "W": norm(w_star),
        "L_omega": norm(slope(model.w_star, theta, u)),
        "g": norm(grad_J(theta)),
        "K": norm(slope(grad_J, theta, u)),
        "Z": norm(z),
        "c_f1": norm(f1(theta)),
        "c_g1": norm(slow(theta, w) - f1(theta)),
        "c_f2": norm(fast(theta, w_star)),
        "c_g2": norm(fast(theta, w) - fast(theta, w_star)),
        "G": norm(slow(theta, w)),
        "U": norm(fast(theta, w)),
        "k3": norm(slope(f1, theta, u)),
        "k_zeta": 2 * abs(zeta(theta)),
        "c_zeta": abs(slope(zeta, theta, u)),
        "k_f2": abs(slope(lambda theta: zeta_f2(theta, other_z), theta, u)),
        "k_f2_prime": norm(gradient(lambda z: zeta_f2(theta, z), z)),
        "B_g": abs(zeta_g2(z)),
        "k_g": norm(gradient(zeta_g2, z)),
        "B_z": abs(zeta_f2(theta, z) + zeta_g2(z)),
        "a_f2": f2_step,
        "b_f2": f2_step / beta,
        "a_g2": g2_step,
        "b_g2": 2 * abs(zeta_g2(z)),
        "b_g2_prime": g2_step / beta,
    }


def mixing(study, lag):
    """The quantities of m and κ at a lag. Pᵗ − μ = (I − μ)(P − μ)ᵗ keeps its digits as it decays."""
    chain = study.model.chain
    power = np.linalg.matrix_power(chain.matrix.toarray() - chain.stationary, lag)
    distance = abs(power - chain.stationary @ power).sum(axis=1).max() / 2
    return {"m": distance / study.envelope.rho**lag, "kappa": (lag + 1) / max(1, -np.log(distance))}


QUANTITIES = {"tdc": tdc, "greedy-gq": greedy_gq}


def largest(study, *vectors):
    """Each quantity's largest value over all transitions and these points."""
    quantities = QUANTITIES[study.settings.algorithm]
    found = [quantities(study, o, *vectors) for o in range(len(study.model.chain.state))]
    return {name: max(each[name].max() for each in found) for name in found[0]}


def largest_at_random(study, count=400):
    random, (radii, _, _) = np.random.RandomState(0), scaled(study)
    draws = unit(random.standard_normal((4, count, study.model.dimension)))
    draws *= np.minimum(1, 3 * random.uniform(size=(4, count, 1)))
    sizes = np.array([radii.theta, radii.w, 1, radii.theta])[:, None, None]
    lags = [mixing(study, lag) for lag in range(20)]
    return largest(study, *(draws * sizes)) | {name: max(each[name] for each in lags) for name in lags[0]}
