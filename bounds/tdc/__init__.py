"""Xu, Zou and Liang's analysis of TDC.

Lemmas and displays are numbered as in the supplement of the NeurIPS 2019 paper.
"""
