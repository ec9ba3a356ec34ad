"""Each lemma costs a search, so a test that reads only a few of them audits only those."""

from dataclasses import replace

from bounds.greedy_gq.paper import WANG_ZOU
from bounds.tdc.paper import XU_ZOU_LIANG


def only(*names, algorithm="tdc"):
    """The options that choose an algorithm's paper, with no other lemmas."""
    paper = {"tdc": XU_ZOU_LIANG, "greedy-gq": WANG_ZOU}[algorithm]
    lemmas = [each for each in paper.lemmas if each.constant.name in names]
    assert len(lemmas) == len(names)
    return {"algorithm": algorithm, "paper": replace(paper, lemmas=lemmas)}
