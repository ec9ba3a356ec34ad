"""From a problem to the symbols of the Greedy-GQ analysis."""

from functools import cache, lru_cache, partial

from algorithms.greedy_gq import GreedyGQ
from bounds.core.values import Measurements
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.trivial import largest_norm


@lru_cache(maxsize=1)  # so that the searches are not repeated for every edition and horizon
def measure(model: GreedyGQ) -> Measurements:
    largest = cache(partial(largest_norm, model))
    return {
        s.n_A: lambda _: model.available.sum(axis=1).max(),
        s.sigma: lambda _: model.softmax,
        s.lambda_: lambda _: model.regression.smallest_eigenvalue,
        s.J0: lambda _: model.objective(model.theta0),
        s.trivial_error: lambda values: largest(model.gradient, float(values[s.R])) ** 2,
        s.max_w_star: lambda values: largest(model.w_star, float(values[s.R])),
    }
