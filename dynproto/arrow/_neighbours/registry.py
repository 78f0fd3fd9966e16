"""Values with Confluent's header, which names the schema that wrote each."""

from collections.abc import Mapping
from threading import Lock
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve

from dynproto import DecodeError, Descriptor, SchemaError, records, wire
from dynproto.arrow._arrays import from_arrow, to_arrow
from dynproto.arrow._runs import Run

# A header can be spelt in endless ways, so a hostile topic could otherwise fill the memory.
_MOST_HEADERS = 10_000


class Registry:
    """`client` is confluent_kafka's SchemaRegistryClient, its configuration, or a URL."""

    def __init__(self, client: Any) -> None:
        from dynproto import kafka  # noqa: PLC0415 - an extra

        self._given = client
        if isinstance(client, str | Mapping):
            client = _new_client({"url": client} if isinstance(client, str) else dict(client))
        self._deserializer = kafka.Deserializer(client)
        self._lock = Lock()
        self._places: dict[bytes, int] = {}
        # By the place of a header. Of the headers of one size, none is the start of another.
        self._writers: list[Descriptor] = []
        self._by_size: dict[int, tuple[pa.Array, pa.Array]] = {}

    def __reduce__(self) -> Any:
        """A client holds connections, so another process makes its own."""
        given = self._given
        return Registry, (given if isinstance(given, str | Mapping) else given.config(),)

    def unwrapped(self, run: Run) -> Run:
        """Take off the headers, and note each record's type. An empty value is a tombstone."""
        batch = run.batch
        starts, ends = to_arrow(batch.starts), to_arrow(batch.ends)
        bounds = pa.py_buffer(batch.starts + batch.ends[-1:])
        # Each runs on to the start of the next, so a match has to be checked against its end.
        values = pa.Array.from_buffers(
            pa.large_binary(), len(batch), [None, bounds, pa.py_buffer(batch.data)]
        )
        nulls = dict(run.nulls)
        with self._lock:
            which, after = self._matched(values, starts, ends)
            if which.null_count:
                self._learn(run, pc.indices_nonzero(which.is_null()), nulls)
                which, after = self._matched(values, starts, ends)
            writers = tuple(self._writers)
        own = evolve(batch, starts=from_arrow(after))
        return evolve(run, batch=own, nulls=nulls, writers=writers, which=which)

    def _matched(self, values: pa.Array, starts: pa.Array, ends: pa.Array) -> tuple[Any, Any]:
        which, after = pa.nulls(len(values), pa.int32()), ends
        for size, (headers, places) in self._by_size.items():
            found = places.take(pc.index_in(pc.binary_slice(values, 0, size), headers))
            moved = pc.add(starts, size)
            is_match = pc.and_(found.is_valid(), pc.less_equal(moved, ends))
            which, after = pc.if_else(is_match, found, which), pc.if_else(is_match, moved, after)
        return which, after

    def _learn(self, run: Run, unmatched: pa.Array, nulls: dict[int, Any]) -> None:
        batch, count = run.batch, len(self._places)
        # A schema that the registry lacks is asked for once in a batch, not for each value.
        refused: dict[int | str, str] = {}
        for record in unmatched.to_pylist():
            value = batch.data[batch.starts[record] : batch.ends[record]]
            if not value or record in nulls:
                nulls.setdefault(record, None)
                continue
            try:
                if (schema := wire.read_confluent_header(value).schema) in refused:
                    raise DecodeError(refused[schema])
                message_class, payload = self._deserializer.resolve(value)
                header = value[: len(value) - len(payload)]
                if header not in self._places and len(self._places) >= _MOST_HEADERS:
                    raise DecodeError(f"the values have over {_MOST_HEADERS:,} different headers")
            except DecodeError as error:
                nulls[record] = run.error(record, error)
            except SchemaError as error:
                refused[schema] = str(error)
                nulls[record] = run.error(record, DecodeError(str(error)))
            else:
                if self._places.setdefault(header, len(self._writers)) == len(self._writers):
                    self._writers.append(message_class.DESCRIPTOR)
        for size in set(map(len, list(self._places)[count:])):
            own = {header: place for header, place in self._places.items() if len(header) == size}
            headers = pa.array(list(own), pa.large_binary())
            self._by_size[size] = headers, pa.array(list(own.values()), pa.int32())


def _new_client(configuration: dict[str, Any]) -> Any:
    from confluent_kafka import schema_registry  # noqa: PLC0415 - an extra

    if not str(configuration.get("url")).startswith(("http", "mock")):
        # The client's own message would repeat the URL, which may hold a password.
        raise ValueError("a registry's URL starts with http or https")
    return schema_registry.SchemaRegistryClient.new_client(configuration)


def read_as(reader: Descriptor, run: Run) -> Run:
    """Make a fault of each record that `reader` would read otherwise than its writer."""
    for place, writer in run.written_by():
        is_other = writer.full_name != reader.full_name
        if not is_other and records.reads_alike(writer, reader):
            continue
        for record in run.records_of(place):
            if is_other:
                reason = f"expected a {reader.full_name}, but the value is a {writer.full_name}"
            elif name := records.misread_field(run.batch.record(record).data, writer, reader):
                reason = f"the schema that wrote it declares {name} otherwise, so it is misread"
            else:
                continue
            run.nulls.setdefault(record, run.error(record, DecodeError(reason)))
    return evolve(run, writers=(), which=None)
