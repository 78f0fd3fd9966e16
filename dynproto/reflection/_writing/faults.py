"""What both writers refuse."""

from dynproto._support.errors import EncodeError
from dynproto._support.limits import MAX_MESSAGE_SIZE


def too_large() -> EncodeError:
    """A writer stops on passing the limit, so it does not know the whole size."""
    return EncodeError(f"the message would take more than the limit of {MAX_MESSAGE_SIZE:,} bytes")
