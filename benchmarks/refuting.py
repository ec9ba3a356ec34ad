"""Try every shipped lemma and theorem on many small problems, and print the table of docs/benchmarks.md.

    python benchmarks/refuting.py [PROBLEMS [PAPER ...]]

A paper's editions take turns, with a new seed for each round, until so many problems have met the hypotheses
of some claim. That is 100,000 by default. The row is printed again after each round.
"""

import sys
import time
from itertools import count, cycle

import bounds

ROUND = 5000
TURNS = {
    "xu-zou-liang": [{"edition": "corrected"}, {"edition": "sharp"}],
    "wang-zou": [{"edition": "corrected"}, {"edition": "sharp"}],
    "bhandari-russo-singal": [{"continuing": True}],
    "srikant-ying": [{"algorithm": name} for name in ("tdc", "td", "gtd2", "tdrc", "tdc-weighted")],
}


def main(wanted: str = "100000", *papers: str) -> None:
    print("| Paper | Problems | Claims | Refuted | Worst ratio | CPU minutes |\n|---|--:|--:|--:|--:|--:|")
    for paper in papers or TURNS:
        problems, claims, began = 0, [], time.process_time()
        for seed, options in zip(count(1), cycle(TURNS[paper])):
            found = bounds.refute(paper, tries=ROUND, seed=seed, jobs=1, **options)
            problems, claims = problems + found.problems, claims + found.claims
            if found.refuted:
                print(found, file=sys.stderr)
            names, refuted = ({each.claim for each in claims if each.refuted >= only} for only in (0, 1))
            worst, minutes = max(each.worst_ratio for each in claims), (time.process_time() - began) / 60
            figures = f"{problems:,} | {len(names)} | {len(refuted)} | {worst:.3g} | {minutes:.0f}"
            print(f"| `{paper}` | {figures} |", flush=True)
            if problems >= int(wanted):
                break


if __name__ == "__main__":
    main(*sys.argv[1:])
