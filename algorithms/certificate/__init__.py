"""A proved bound on the error of a projected linear algorithm, computed for one problem and its stepsizes.

A certificate shows that projection almost never acts, so the projected algorithm's error is at most the exact
error of the plain one plus a small remainder. `search` tunes the candidates of `march` and `steady`, which
`draft` completes. Soundness rests only on `verify`, with the transitions of `dynamics` in `interval` numbers.
`rigorous` runs it again on a problem's own `tables`, in the ball arithmetic of `enclosure`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
