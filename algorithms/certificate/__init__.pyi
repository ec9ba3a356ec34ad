from .certification import Certification as Certification
from .certification import Measured as Measured
from .certification import SmallerStepsizes as SmallerStepsizes
from .certifying import certify as certify
from .search import estimated_seconds as estimated_seconds
from .search import require_within_reach as require_within_reach
