"""What the papers claim, and how that compares with what happens.

Each command of `tdbounds` is a function here, with the same options under the same words.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
