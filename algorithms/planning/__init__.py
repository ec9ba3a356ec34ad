"""Stepsizes chosen by simulation, for the problems and the algorithms that the exact search cannot serve."""

from algorithms.planning.confirming import PracticalPlan
from algorithms.planning.plans import simulated_plan
from algorithms.planning.survey import SimulatedMap, simulated_map

__all__ = ["PracticalPlan", "SimulatedMap", "simulated_map", "simulated_plan"]
