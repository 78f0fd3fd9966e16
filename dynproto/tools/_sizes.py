"""Which fields make a message large."""

from collections.abc import Iterable, Iterator
from functools import cache

from attrs import Factory, define

from dynproto import DecodeError, Descriptor, DynamicMessage, FieldDescriptor, wire
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto.tools._messages import parse_or_none, require_message, serialize
from dynproto.tools._paths import field_name, join, payload_name
from dynproto.tools._types import fields_by_number, is_any, value_field

_MAP_VALUE = 2
_ANY_TYPE_URL, _ANY_VALUE = 1, 2


@define(eq=False, repr=False)
class SizeNode:
    """All the occurrences of one field. `total` includes the children's bytes."""

    name: str
    is_repeated: bool = False
    total: int = 0
    children: dict[str, "SizeNode"] = Factory(dict)

    def add(self, name: str, size: int, *, is_repeated: bool = False) -> "SizeNode":
        child = self.children.get(name)
        if child is None:
            child = self.children[name] = SizeNode(name, is_repeated)
        child.total += size
        return child


def sizes(message: DynamicMessage) -> dict[str, int]:
    """Return wire bytes by field path, largest first. They add up to `message.ByteSize()`.

    The elements of a list or map are counted together. A message field's own figure is only its
    tags and lengths (and a map's keys); its content is under the paths that continue it.
    """
    require_message(message)
    return own_sizes(size_tree(message.DESCRIPTOR, [serialize(message)]))


def own_sizes(root: SizeNode) -> dict[str, int]:
    figures: dict[str, int] = {}
    pending = [("", root)]
    while pending:
        prefix, parent = pending.pop()
        for node in parent.children.values():
            path = join(prefix, node.name)
            figures[path] = node.total - sum(child.total for child in node.children.values())
            pending.append((f"{path}[*]" if node.is_repeated else path, node))
    return dict(sorted(figures.items(), key=lambda item: (-item[1], item[0])))


def size_tree(descriptor: Descriptor, payloads: Iterable[bytes]) -> SizeNode:
    """Add up payloads that parse as the type, exactly as they are encoded."""
    root, measurer = SizeNode(""), _Measurer()
    for data in payloads:
        measurer.measure(root, descriptor, data)
    return root


def read_fields(data: bytes, start: int, end: int, *, message_set: bool) -> Iterator[wire.Record]:
    """Yield one level of records, with a MessageSet's items as the fields they stand for."""
    for record in wire.read_records(data, start, end, DEPTH_CEILING):
        if message_set and record[:2] == wire.MESSAGE_SET_ITEM:
            number, content = wire.read_item(data, record)
            if number and content:
                record = content._replace(number=number, start=record.start, end=record.end)
        yield record


class _Measurer:
    def __init__(self) -> None:
        self._data = b""
        self._pending: list[tuple[SizeNode, Descriptor, int, int, int]] = []
        self._fields = cache(fields_by_number)

    def measure(self, root: SizeNode, root_type: Descriptor, data: bytes) -> None:
        self._data = data
        root.total += len(data)
        self._pending.append((root, root_type, 0, len(data), 0))
        while self._pending:
            node, descriptor, start, end, anys = self._pending.pop()
            try:
                self._measure_level(node, descriptor, start, end, anys)
            except DecodeError:
                # Bytes kept as unknown need not suit an extension that joined the pool later.
                # They stay in their holder's own figure.
                continue

    def _measure_level(
        self, node: SizeNode, descriptor: Descriptor, start: int, end: int, anys: int
    ) -> None:
        fields = self._fields(descriptor)
        payload, content_type = None, None
        if is_any(descriptor) and anys < DEFAULT_DEPTH:
            payload, content_type = self._any_payload(descriptor, start, end)
        message_set = descriptor.is_message_set
        for record in read_fields(self._data, start, end, message_set=message_set):
            size = record.end - record.start
            field = fields.get(record.number)
            if content_type is not None and record == payload:
                child = node.add(payload_name(content_type), size)
                self._queue(child, content_type, record, anys + 1)
            elif field is None:
                node.add(str(record.number), size)
            else:
                child = node.add(field_name(field), size, is_repeated=field.is_repeated)
                if field.message_type is not None and record.wire_type == field.wire_type:
                    self._queue_content(child, field, record, anys)

    def _queue(self, node: SizeNode, descriptor: Descriptor, at: wire.Record, anys: int) -> None:
        self._pending.append((node, descriptor, at.payload_start, at.payload_end, anys))

    def _queue_content(
        self, node: SizeNode, field: FieldDescriptor, record: wire.Record, anys: int
    ) -> None:
        content_type = value_field(field).message_type
        if content_type is None:
            return
        if not field.is_map:
            self._queue(node, content_type, record, anys)
        elif value := self._last_records(record.payload_start, record.payload_end).get(_MAP_VALUE):
            self._queue(node, content_type, value, anys)

    def _any_payload(
        self, descriptor: Descriptor, start: int, end: int
    ) -> tuple[wire.Record | None, Descriptor | None]:
        parts = self._last_records(start, end)
        url, value = parts.get(_ANY_TYPE_URL), parts.get(_ANY_VALUE)
        if url and value:
            content_type = descriptor.file.pool.type_for_url(self._bytes(url))
            if content_type and parse_or_none(content_type, self._bytes(value)) is not None:
                return value, content_type
        return None, None

    def _last_records(self, start: int, end: int) -> dict[int, wire.Record]:
        records = read_fields(self._data, start, end, message_set=False)
        return {each.number: each for each in records if each.wire_type == wire.LENGTH_DELIMITED}

    def _bytes(self, record: wire.Record) -> bytes:
        return self._data[record.payload_start : record.payload_end]
