"""Wang and Zou's analysis of Greedy-GQ.

Lemmas and displays are numbered as in the supplement of the UAI 2020 paper.
"""
