"""Counting the bytes of each field path, exactly as they are encoded. It is compiled."""

from __future__ import annotations

from dynproto import Descriptor, FieldDescriptor, wire
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto.tools._messages import parse_or_none
from dynproto.tools._paths import field_name, payload_name
from dynproto.tools._types import accepts, is_any, value_field
from dynproto.wire._checked_reader import CheckedReader

_DEEPEST = DEPTH_CEILING
_KEY_NUMBER, _VALUE_NUMBER = 1, 2
_ITEM_TAG = wire.MESSAGE_SET_ITEM[0] << 3 | wire.MESSAGE_SET_ITEM[1]
_URL_TAG, _PAYLOAD_TAG = 1 << 3 | wire.LENGTH_DELIMITED, 2 << 3 | wire.LENGTH_DELIMITED


class Tally:
    """The records of one tag at one path. `total` includes the children's bytes.

    A path is open only once at a time, so its tally also holds where the reading of it stands.
    """

    def __init__(
        self,
        name: str,
        content: Descriptor | None,
        field: FieldDescriptor | None = None,
        anys: int = 0,
    ) -> None:
        self.name = name
        self.total = self.count = self._end = self._resume = self._key_tag = self._value_tag = 0
        self.children: dict[object, Tally] = {}
        self.is_unknown = False
        self.is_repeated = field is not None and field.is_repeated
        self._type, self._anys = content, anys
        self._is_any = content is not None and is_any(content) and anys < DEFAULT_DEPTH
        self._is_message_set = content is not None and content.is_message_set
        self._payload: Tally | None = None
        self._payload_start = -1
        enum = None if field is None else value_field(field).enum_type
        is_closed = enum is not None and enum.is_closed
        self._declared = (
            frozenset([number % 2**32 for number in enum.values_by_number])
            if enum and is_closed
            else None
        )
        if field is not None and field.map_key and field.map_value:
            self._key_tag = _KEY_NUMBER << 3 | field.map_key.wire_type
            self._value_tag = _VALUE_NUMBER << 3 | field.map_value.wire_type
        self._needs_look = is_closed or self._key_tag != 0

    def _child(self, tag: int) -> Tally:
        child = self.children.get(tag)
        if child is None:
            field = _find(self._type, tag >> 3)
            if field is None or not accepts(field, tag & 7):
                child = self._unknown(tag >> 3)
            else:
                child = Tally(field_name(field), value_field(field).message_type, field, self._anys)
            self.children[tag] = child
        return child

    def _unknown(self, number: int) -> Tally:
        child = self.children.get((number,))
        if child is None:
            child = self.children[number,] = Tally(str(number), None)
            child.is_unknown = True
        return child

    def _takes(self, reader: CheckedReader) -> bool:
        """Tell whether a parser gives the record to this map or closed enum.

        For a map, the reader's payload becomes that of the entry's value.
        """
        if not self._key_tag:
            return reader.has_content() or _is_among(self._declared, reader.value)
        is_known = True
        start = end = after = reader.position
        reader.position, reader.end = reader.payload, reader.payload_end
        while reader.position < reader.end and reader.record(_DEEPEST):
            if reader.tag == self._value_tag:
                start, end = reader.payload, reader.payload_end
                is_known = self._declared is None or _is_among(self._declared, reader.value)
        reader.position, reader.payload, reader.payload_end = after, start, end
        return is_known

    def _item(self, reader: CheckedReader, start: int) -> Tally:
        """Take a MessageSet's item as the extension that it stands for."""
        record = wire.read_record(reader.data, start, reader.position, _DEEPEST)
        number, content = wire.read_item(reader.data, record)
        if not number or content is None:
            return self._unknown(record.number)
        reader.payload, reader.payload_end = content.payload_start, content.payload_end
        return self._child(number * 8 + wire.LENGTH_DELIMITED)

    def _find_payload(self, reader: CheckedReader) -> int:
        """On entering an Any, note which record is a payload that can be read."""
        url = payload = b""
        start, self._payload_start, self._payload = reader.position, -1, None
        while reader.position < reader.end and reader.record(_DEEPEST):
            if reader.tag == _URL_TAG:
                url = reader.data[reader.payload : reader.payload_end]
            elif reader.tag == _PAYLOAD_TAG:
                payload, self._payload_start = (
                    reader.data[reader.payload : reader.payload_end],
                    reader.payload,
                )
        reader.position = start
        content = None if self._type is None else self._type.file.pool.type_for_url(url)
        if content is not None and parse_or_none(content, payload) is not None:
            if content not in self.children:
                self.children[content] = Tally(payload_name(content), content, None, self._anys + 1)
            self._payload = self.children[content]
        return 0


def _find(descriptor: Descriptor | None, number: int) -> FieldDescriptor | None:
    if descriptor is None:
        return None
    field = descriptor.fields_by_number.get(number)
    if field is None and descriptor.is_extendable:
        return {each.number: each for each in descriptor.all_fields}.get(number)
    return field


def _is_among(declared: frozenset[int] | None, varint: int) -> bool:
    return declared is not None and varint % 2**32 in declared


def measure(root: Tally, data: bytes) -> None:
    """Add a message's bytes. What does not suit its type stays in its holder's own figure."""
    reader, tally = CheckedReader(data), root
    above: list[Tally] = []
    root.total += len(data)
    root.count += 1
    root._end = reader.end = len(data)
    if root._is_any:
        root._find_payload(reader)
    while True:
        start, reader.end = reader.position, tally._end
        if start >= reader.end or not reader.record(_DEEPEST):
            if not above:
                return
            reader.position, tally = tally._resume, above.pop()
            continue
        tag = reader.tag
        if tally._is_message_set and tag == _ITEM_TAG:
            child = tally._item(reader, start)
        elif (
            tally._payload is not None
            and tag == _PAYLOAD_TAG
            and reader.payload == tally._payload_start
        ):
            child = tally._payload
        else:
            child = tally._child(tag)
            if child._needs_look and not child._takes(reader):
                child = tally._unknown(tag >> 3)
        child.total += reader.position - start
        child.count += 1
        if child._type is not None:
            above.append(tally)
            tally, child._resume = child, reader.position
            reader.position = reader.payload
            child._end = reader.end = reader.payload_end
            if child._is_any:
                child._find_payload(reader)
