"""Wang and Zou's analysis of Greedy-GQ.

Lemmas and displays are numbered as in the supplement of the UAI 2020 paper.
"""

# Importing a module defines its constants, so this is the order in which they are listed.
from bounds.greedy_gq import symbols, constants, averaged, recursion, theorem1  # isort: skip

__all__ = ["averaged", "constants", "recursion", "symbols", "theorem1"]
