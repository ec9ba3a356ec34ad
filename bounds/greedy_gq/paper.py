"""The record of Wang and Zou's paper."""

from algorithms.greedy_gq import GreedyGQ
from bounds.analysis.paper import Paper
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.audit import INEQUALITIES, LEMMAS
from bounds.greedy_gq.constants import Delta, W, Z, g
from bounds.greedy_gq.errata import ERRATA
from bounds.greedy_gq.measure import MEASUREMENTS, default_radii
from bounds.greedy_gq.passages import PASSAGES
from bounds.greedy_gq.recursion import recursion
from bounds.greedy_gq.theorem1 import theorem_1

s.sheet.passages.extend(PASSAGES)
s.sheet.worst_cases.update({s.J0: Delta**2, s.norm_z0: Z, s.max_w_star: W, s.trivial_error: g**2})

WANG_ZOU = Paper(
    name="wang-zou",
    authors="Wang and Zou (2020)",
    reference='Yue Wang and Shaofeng Zou, "Finite-sample Analysis of Greedy-GQ with Linear Function '
    'Approximation under Markovian Noise", UAI 2020',
    algorithms=(GreedyGQ,),
    sheet=s.sheet,
    theorems=(theorem_1, recursion),
    measurements=MEASUREMENTS,
    unit_features=True,
    radii=default_radii,
    default_theorem=lambda _: theorem_1,
    trivial={"error": s.trivial_error}
    | dict.fromkeys(("tracking", "pointwise-tracking"), s.trivial_tracking),
    attained={s.trivial_error: s.found_error, s.trivial_tracking: s.found_tracking},
    has_editions=True,
    errata=ERRATA,
    lemmas=LEMMAS,
    inequalities=INEQUALITIES,
)
