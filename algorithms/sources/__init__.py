"""The ways a problem gets in, and out again.

Every source is first put into the keys of the problem file, so `keys.from_keys` is the one place that
checks a problem. Each layout of arrays has its own converter, since shapes cannot tell the layouts apart
when there are as many states as actions.
"""

from algorithms.sources.catalogue import CATALOGUE
from algorithms.sources.converters import (
    from_arrays,
    from_gymnasium,
    from_mdptoolbox,
    from_outcomes,
    from_quantecon,
    from_samples,
    from_sparse,
)
from algorithms.sources.files import save
from algorithms.sources.loading import load

__all__ = [
    "CATALOGUE",
    "from_arrays",
    "from_gymnasium",
    "from_mdptoolbox",
    "from_outcomes",
    "from_quantecon",
    "from_samples",
    "from_sparse",
    "load",
    "save",
]
