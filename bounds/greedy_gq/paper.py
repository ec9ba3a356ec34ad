"""The record of Wang and Zou's paper."""

from algorithms.greedy_gq import GreedyGQ
from bounds.analysis.paper import Paper
from bounds.greedy_gq.audit import INEQUALITIES, LEMMAS
from bounds.greedy_gq.constants import Delta, W, Z, g
from bounds.greedy_gq.errata import ERRATA
from bounds.greedy_gq.measure import MEASUREMENTS, default_radii
from bounds.greedy_gq.passages import PASSAGES
from bounds.greedy_gq.recursion import recursion
from bounds.greedy_gq.symbols import J0, max_w_star, norm_z0, sheet, trivial_error, trivial_tracking
from bounds.greedy_gq.theorem1 import theorem_1

sheet.passages.extend(PASSAGES)
sheet.worst_cases.update({J0: Delta**2, norm_z0: Z, max_w_star: W, trivial_error: g**2})

WANG_ZOU = Paper(
    name="wang-zou",
    authors="Wang and Zou (2020)",
    reference='Yue Wang and Shaofeng Zou, "Finite-sample Analysis of Greedy-GQ with Linear Function '
    'Approximation under Markovian Noise", UAI 2020',
    algorithms=(GreedyGQ,),
    sheet=sheet,
    theorems=(theorem_1, recursion),
    measurements=MEASUREMENTS,
    radii=default_radii,
    default_theorem=lambda _: theorem_1,
    trivial={"error": trivial_error, "tracking": trivial_tracking, "pointwise-tracking": trivial_tracking},
    has_editions=True,
    errata=ERRATA,
    lemmas=LEMMAS,
    inequalities=INEQUALITIES,
)
