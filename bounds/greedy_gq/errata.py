"""The errata of the paper."""

from bounds.core.erratum import Erratum

ERRATA: tuple[Erratum, ...] = ()
