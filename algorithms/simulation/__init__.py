"""Many seeded runs of the real algorithms. numba is imported only by the names that simulate."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
