"""Whether two versions of a schema read the same data alike."""

# Stored pickles name these here.
from dynproto.tools._compat.checking import Break, check_compatibility

__all__ = ["Break", "check_compatibility"]
