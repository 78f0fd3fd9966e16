"""Checks of the arguments that reading and writing share."""

from dynproto._support.limits import DEPTH_CEILING, depth_limit
from dynproto.descriptor import DescriptorPool
from dynproto.reflection._core.store import MessageStore


def check_arguments(message: object, pool: object, max_recursion_depth: int | None) -> int:
    """Return the depth limit. None, which Google's library takes for no limit, is the highest."""
    if not isinstance(message, MessageStore):
        raise TypeError(f"expected a dynproto message, got {_named(message)}")
    if pool is not None and not isinstance(pool, DescriptorPool):
        raise TypeError(f"descriptor_pool must be a dynproto.DescriptorPool, got {_named(pool)}")
    return DEPTH_CEILING if max_recursion_depth is None else depth_limit(max_recursion_depth)


def _named(value: object) -> str:
    return f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
