"""What happens: finite MDPs, and the algorithms that learn on them. Nothing here knows the theorems."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
