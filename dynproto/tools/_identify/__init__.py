"""Which of a pool's types a payload is."""

# Stored pickles name these here.
from dynproto.tools._identify.ranking import Candidate, identify

__all__ = ["Candidate", "identify"]
