"""Xu, Zou and Liang's analysis of TDC.

Lemmas and displays are numbered as in the supplement of the NeurIPS 2019 paper.
"""

# Importing a module defines its constants, so this is the order in which they are listed.
from bounds.tdc import symbols, constants, recursion, theorem1, displays, theorem2, theorem3  # isort: skip

__all__ = ["constants", "displays", "recursion", "symbols", "theorem1", "theorem2", "theorem3"]
