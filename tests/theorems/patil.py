"""Patil, Prashanth, Nagaraj and Precup (AISTATS 2023), as printed and as repaired."""

import numpy as np
from numpy.linalg import eigvalsh, norm

import algorithms

SETTING = {"algorithm": "td", "sampling": "iid", "target": "behaviour"}


class RegularisedTD(algorithms.LinearAlgorithm):
    has_own_fixed_point = True
    parameters = (algorithms.Parameter("kappa", "The regularisation.", default=0.1, low=0),)

    def theta_direction(self, x, theta, w):
        return x.td_error(theta) * x.phi - self.kappa * theta


def _tail(p, rate, centre, reward, alpha, steps, average_from):
    k, N = average_from - 1, steps - average_from
    sigma = reward + (1 + p.gamma) * p.phi_max**2 * norm(centre)
    start = np.exp(-k * alpha * rate) * (norm(p.theta0 - centre) / alpha) ** 2 / N
    return 10 * (start + sigma**2) / (rate**2 * N)


def theorem_1(p, alpha, steps, average_from, repaired=False):
    if alpha > (1 - p.gamma) / ((1 + p.gamma) * p.phi_max) ** 2:
        return None
    rate, reward = (1 - p.gamma) * eigvalsh(-p.C)[0], p.r_max * (p.phi_max if repaired else 1)
    return _tail(p, rate, p.theta_star, reward, alpha, steps, average_from)


def theorem_3(p, alpha, steps, average_from, kappa):
    if alpha > kappa / (kappa + (1 + p.gamma) * p.phi_max**2) ** 2:
        return None
    rate = eigvalsh(-(p.A + p.A.T) / 2)[0] + kappa
    return _tail(p, rate, p.fixed_point, p.r_max, alpha, steps, average_from)


def corollary_1(p, alpha, steps, average_from, kappa, power=1):
    if (bound := theorem_3(p, alpha, steps, average_from, kappa)) is None:
        return None
    nu = eigvalsh(-(p.A + p.A.T) / 2)[0]
    return 2 * bound + 2 * (kappa * p.phi_max * p.r_max) ** 2 / (nu * (nu + kappa)) ** power
