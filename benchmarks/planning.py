"""The time of the default `plan`, and its best row beside the constant one and the yardstick.

    python benchmarks/planning.py

Each command runs in a new process, after a short one that compiles the simulator for its problem.
"""

import json
import subprocess
import sys
import time

SMALL = ["random-walk", "boyan", "garnet"]
PLANS = [f"{name} --error 0.01{algorithm}" for algorithm in (" --algorithm td", "") for name in SMALL]
PLANS += ["gym:FrozenLake-v1 --error 0.05", "garnet:500,20,50,20 --error 0.03", "gym:Taxi-v4 --error 1"]


def timed(command: str) -> tuple[dict, float]:
    began = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-m", "bounds", *command.split(), "--json"])
    return json.loads(printed), time.perf_counter() - began


def main() -> None:
    print("| `tdbounds plan …` | Seconds | Constant | Best | Its schedule | K/ε | Confirmed |")
    print("|---|--:|--:|--:|---|--:|---|")
    for words in PLANS:
        timed(f"simulate {words.split()[0]} --steps 10")
        plan, seconds = timed(f"plan {words}")
        best = next(iter(plan["ranking"]), {})
        constant, fewest, yardstick = (
            f"{steps:,.0f}" if steps else "none"
            for steps in (plan["steps"], best.get("steps"), plan["yardstick"])
        )
        cells = [constant, fewest, best.get("schedule", ""), yardstick, best.get("method", "")]
        print(f"| `{words}` | {seconds:.1f} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
