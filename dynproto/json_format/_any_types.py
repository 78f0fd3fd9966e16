"""Finds the type that an Any's URL names."""

from dynproto.descriptor import Descriptor, DescriptorPool, default_pool
from dynproto.json_format._errors import describe
from dynproto.json_format._tables import Table, table_of
from dynproto.reflection._storage.layout import layout_of

_HINT = "; did you mean"


class AnyTypes:
    """The types met in one call. It is dropped afterwards, since the pool may grow."""

    def __init__(self, pool: DescriptorPool) -> None:
        self._pool = pool
        self._tables: dict[str, Table] = {}

    def table(self, url: object) -> Table:
        """Return the table for a type URL, or raise ValueError."""
        if not isinstance(url, str) or not url:
            raise ValueError(f"expected a type URL, got {describe(url)}")
        name = url.rpartition("/")[2]
        if name not in self._tables:
            self._tables[name] = table_of(layout_of(self._find(name)))
        return self._tables[name]

    def _find(self, name: str) -> Descriptor:
        # A schema need not import a standard type for an Any to hold one.
        pools = [self._pool, default_pool] if name.startswith("google.protobuf.") else [self._pool]
        for pool in pools:
            try:
                return pool.FindMessageTypeByName(name)
            except KeyError as error:
                _, lead_in, nearest = str(error.args[0]).partition(_HINT)
        hint = lead_in + nearest or "; add its file to the pool, or pass a descriptor_pool"
        raise ValueError(f"the pool has no message type {describe(name)}{hint}")
