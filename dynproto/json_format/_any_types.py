"""Finds the type that an Any's URL names."""

from dynproto._support.errors import NotFoundError
from dynproto.descriptor import Descriptor, DescriptorPool, default_pool
from dynproto.json_format._errors import describe


def any_type(pool: DescriptorPool, url: object) -> Descriptor:
    """Return the type for a URL, or raise a worded ValueError."""
    if not isinstance(pool, DescriptorPool):
        found = type(pool).__name__
        raise TypeError(f"descriptor_pool must be a dynproto.DescriptorPool, got {found}")
    if not isinstance(url, str) or not url:
        raise ValueError(f"expected a type URL, got {describe(url)}")
    descriptor = pool.type_for_url(url)
    if descriptor is not None:
        return descriptor
    name = url.rpartition("/")[2]
    try:
        searched = default_pool if name.startswith("google.protobuf.") else pool
        return searched.FindMessageTypeByName(name)
    except NotFoundError as error:
        hint = error.hint or "add its file to the pool, or pass a descriptor_pool"
    raise ValueError(f"the pool has no message type {describe(name)}; {hint}")
