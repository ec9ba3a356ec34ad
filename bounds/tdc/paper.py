"""The record of Xu, Zou and Liang's paper."""

from algorithms.stepsizes import Schedule
from algorithms.tdc import TDC
from bounds.analysis.balls import default_radii
from bounds.analysis.paper import Paper
from bounds.core.theorem import Theorem
from bounds.tdc.audit import INEQUALITIES, LEMMAS
from bounds.tdc.constants import trivial_error, trivial_tracking
from bounds.tdc.displays import theorem_1_displays
from bounds.tdc.errata import ERRATA
from bounds.tdc.measure import MEASUREMENTS, WORST_CASES
from bounds.tdc.passages import PASSAGES
from bounds.tdc.recursion import recursion
from bounds.tdc.symbols import sheet
from bounds.tdc.theorem1 import theorem_1
from bounds.tdc.theorem2 import theorem_2
from bounds.tdc.theorem3 import theorem_3

sheet.passages.extend(PASSAGES)
sheet.worst_cases.update(WORST_CASES)


def _theorem_for(schedule: Schedule) -> Theorem:
    if schedule.switches:
        return recursion
    return theorem_2 if schedule.is_constant else theorem_1


XU_ZOU_LIANG = Paper(
    name="xu-zou-liang",
    authors="Xu, Zou and Liang (2019)",
    reference='Tengyu Xu, Shaofeng Zou and Yingbin Liang, "Two Time-scale Off-Policy TD Learning: '
    'Non-asymptotic Analysis over Markovian Samples", NeurIPS 2019',
    algorithms=(TDC,),
    sheet=sheet,
    theorems=(theorem_1, theorem_1_displays, theorem_2, theorem_3, recursion),
    measurements=MEASUREMENTS,
    unit_features=True,
    radii=default_radii,
    default_theorem=_theorem_for,
    trivial={"error": trivial_error, "tracking": trivial_tracking},
    has_editions=True,
    errata=ERRATA,
    lemmas=LEMMAS,
    inequalities=INEQUALITIES,
)
