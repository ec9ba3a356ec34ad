"""A problem as the theorems see it: scaled features, A, b and C, and the way back to the user's."""

from algorithms.model.model import Radii

__all__ = ["Radii"]
