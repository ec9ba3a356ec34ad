"""The certified bound, its radii and its cost, at 100,000 steps.

    python benchmarks/certificate.py [PROBLEM[,ALGORITHM]]... [SCHEDULE]... [default]
    python benchmarks/certificate.py rigorous

With no words it takes eleven problems with five schedules each, and then the larger problems. The multiple is
R_θ over the larger of ‖θ*‖ and ‖θ_0‖. The word `default` adds a search at the theorems' default radii, which
says yes if the bound is within 10% there too. Times are wall seconds of the search and the check, without the
exact error. The word `rigorous` times what ball arithmetic adds, on four runs.
"""

import sys
import time
from dataclasses import replace

import numpy as np

from algorithms import GTD2, TD, TDC, TDRC, Blockwise, Polynomial, Run, load
from algorithms.base.numbers import above, premise, text
from algorithms.certificate import certify, estimated_seconds
from algorithms.moments import estimated_seconds as exact_seconds
from algorithms.moments import exact_error
from bounds.analysis.balls import default_radii

STEPS = 100_000
ALGORITHMS = {each.name: each for each in (TDC, TD, GTD2, TDRC)}
SCHEDULES = {
    "constant": Polynomial(0.01, 0.1),
    "blocks": Blockwise.halving(0.01, 0.1, 3, STEPS),
    "decay": Polynomial(0.1, 0.2, 0.6, 0.4),
    "slow": Polynomial(0.05, 0.2, 0.3, 0.2),
    "offset": Polynomial(0.02, 0.1, 0.6, 0.4, offset=1000),
}
WALKS = [f"random-walk{algorithm}" for algorithm in ("", ",td", ",gtd2", ",tdrc")]
SMALL = ["coin", "two-state", *WALKS, "boyan", "garnet", "collision", "theta-2theta", "baird"]
OTHERS = ["random-walk-inverted", "random-walk-dependent", "gym:FrozenLake-v1"]
OTHERS += ["gym:CliffWalking-v1", "gym:FrozenLake8x8-v1"]
COLUMNS = "Problem|Schedule|Exact|Bound|R_θ|Multiple|R_w|p|Knots|Seconds|Estimate|Default radii"


def row(name: str, schedule: str, at_default: bool) -> list[str]:
    problem, _, algorithm = name.partition(",")
    model = ALGORITHMS[algorithm or "tdc"](load(problem))
    run = Run(model, SCHEDULES[schedule], STEPS)
    exact, began = exact_error(model, run.schedule, STEPS), time.perf_counter()
    found = certify(run, exact=exact, suggest_stepsizes=False)
    seconds = time.perf_counter() - began, estimated_seconds(run) - exact_seconds(model, run.schedule, STEPS)
    cells, verdict = ["none found", *[""] * 5], ""
    if found.certified:
        size = max(np.linalg.norm(model.theta_star), np.linalg.norm(model.theta0)) / model.scale
        cells = [above(found.bound), premise(found.r_theta), text(found.r_theta / size, 3)]
        cells += [premise(found.r_w) if found.r_w else "", f"{found.p:.1f}", str(found.measured.panels + 1)]
    if at_default and found.certified:
        radii, verdict = default_radii(run), "no"
        if found.r_theta < 2 * radii.theta:  # a search for a ball half as large has no chance
            given = certify(replace(run, radii=radii), exact=exact, suggest_stepsizes=False)
            verdict = "yes" if given.certified and given.bound <= 1.1 * given.exact else "no"
    return [f"`{name}`", schedule, text(found.exact), *cells, *(f"{each:.1f}" for each in seconds), verdict]


def rigorous_row(name: str, schedule: Polynomial) -> list[str]:
    from algorithms.certificate.rigorous import confirm

    run = Run(TDC(load(name)), schedule, STEPS)
    found, began = certify(run, suggest_stepsizes=False), time.perf_counter()
    widths = dict(zip(found.steps, 1e-12 * found.curve, strict=True))
    sure = confirm(replace(run, radii=found.radii), "error", found.certificate, widths)
    seconds, margin = time.perf_counter() - began, found.bound / sure.curve[-1] - 1
    return [f"`{name}`", schedule.words, text(sure.high[-1], 15), text(margin, 2), f"{seconds:.0f}"]


if __name__ == "__main__" and sys.argv[1:] == ["rigorous"]:
    print("| Problem | Stepsizes | Exact error | Margin of float64 | Seconds |\n|---|---|--:|--:|--:|")
    constant = [(name, SCHEDULES["constant"]) for name in ("random-walk", "boyan", "garnet")]
    for case in [*constant, ("random-walk", Polynomial(0.1, 0.3, 0.6, 0.4))]:
        print("|", " | ".join(rigorous_row(*case)), "|", flush=True)
elif __name__ == "__main__":
    words = sys.argv[1:] or ["default"]
    problems = [word for word in words if word not in (*SCHEDULES, "default")]
    schedules = [word for word in words if word in SCHEDULES]
    cases = [(problem, schedule) for problem in problems or SMALL for schedule in schedules or SCHEDULES]
    if not problems and not schedules:
        cases += [(problem, "constant") for problem in OTHERS]
        cases += [("gym:FrozenLake-v1", "decay"), ("gym:CliffWalking-v1", "offset")]
    print("|", COLUMNS.replace("|", " | "), "|")
    print("|---|---" + "|--:" * (COLUMNS.count("|") - 1) + "|")
    for case in cases:
        print("|", " | ".join(row(*case, "default" in words)), "|", flush=True)
