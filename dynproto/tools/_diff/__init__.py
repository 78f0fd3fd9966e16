"""The differences between two messages."""

# Stored pickles name these here.
from dynproto.tools._diff.comparing import Difference, diff

__all__ = ["Difference", "diff"]
