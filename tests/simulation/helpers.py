"""The plain updates, run along the path that the simulator gives a run."""

import numpy as np

from algorithms.simulation import sample_path
from algorithms.sources import from_outcomes, load


def plain_run(model, schedule, steps, run, *, seed=0, radii=None):
    """θ_0, …, θ_steps and the w's, in the model's coordinates. The arguments are in the user's.

    For a range of runs, each is [run, step, feature].
    """
    schedule = schedule.times(model.scale**2)
    projection = () if radii is None else (radii.times(model.scale),)
    paths = np.transpose([sample_path(model.chain, steps, seed, int(each)) for each in np.ravel(run)])
    iterates = [[np.tile(each, (*np.shape(run), 1)) for each in (model.theta0, model.w0)]]
    for t, o in enumerate(paths.reshape(steps, *np.shape(run))):
        iterates.append(model.update(o, *iterates[-1], *schedule.at(t), *projection))
    return np.moveaxis(iterates, 0, -2)


def narrow_garnet():
    """With four features, so that it runs on the kernels that the smallest problems have compiled."""
    return load("garnet", features="random:4")


def squares(vectors):
    return np.sum(vectors**2, axis=-1)


def tile_code(states, tilings=3, width=3):
    """Tilings of a line of states, each shifted by one. They are dependent, and some tiles are empty."""
    tiles = states // width + 3
    features = np.zeros((states, tilings * tiles))
    for tiling in range(tilings):
        features[np.arange(states), tiling * tiles + (np.arange(states) + tiling) // width] = 1
    return features


def one_state(probabilities, **settings):
    """Independent draws: outcome i has reward i."""
    count = len(probabilities)
    zeros = np.zeros(count)
    outcomes = np.column_stack([zeros, zeros, zeros, probabilities, np.arange(count), zeros])
    return from_outcomes(outcomes, gamma=0, **settings)


def assert_identical(left, right):
    assert (left.steps, left.edge_share, left.diverged_at) == (
        right.steps,
        right.edge_share,
        right.diverged_at,
    )
    assert left.projected_step_share == right.projected_step_share
    np.testing.assert_array_equal(left.theta, right.theta)
    for name, curve in left.curves.items():
        np.testing.assert_array_equal(curve.mean, right.curves[name].mean)
        np.testing.assert_array_equal(curve.stderr, right.curves[name].stderr)
