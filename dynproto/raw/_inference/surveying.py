"""Gathering the evidence: every record of every sample is looked at once, a level at a time."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TypeAlias

from dynproto import DecodeError, Descriptor, Error, FieldDescriptor, wire
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.raw._inference.evidence import Shape, Values
from dynproto.raw._inference.scanning import Level, TagColumn, has_distinct_keys, scan_level

_MOST_BYTES = 2**32 - 1
_MOST_TAGS = 5000
# A tree has a place for each of its nodes. Past the first limit, a place that looks like one
# above it is taken for the same; past the second, a new place stays bytes.
_SHAPES_KEPT_APART = 1000
_MOST_SHAPES = 5000

_URL_TAG, _PAYLOAD_TAG = 1 << 3 | wire.LENGTH_DELIMITED, 2 << 3 | wire.LENGTH_DELIMITED
_TYPE_URL = re.compile(rb"(?:type\.[\w./-]+/|[\w./-]*/(?=\w+\.))((?:[A-Za-z_]\w*\.)*[A-Z]\w*)")

_Spans: TypeAlias = tuple["array[int]", "array[int]"]


class Survey:
    """`shapes` come before those found in them. `payloads` are what Anys hold, by type name.

    With a `known` type, `enum_numbers` has the values met in each field of a closed enum.
    """

    def __init__(
        self, samples: Sequence[bytes], known: Descriptor | None, max_depth: int, *, opens_any: bool
    ) -> None:
        if sum(map(len, samples)) > _MOST_BYTES:
            raise Error("the samples have more than 4 GiB together; give fewer")
        self._data = b"".join(samples)
        self._max_depth, self._opens_any = max_depth, opens_any
        self._pending: dict[Values, _Spans] = {}
        self._holders: dict[Values, tuple[Shape | None, int]] = {}
        self._known: dict[Descriptor, Values] = {}
        self.shapes: list[Shape] = []
        self.payloads: dict[str, Values] = {}
        self.enum_numbers: dict[FieldDescriptor, set[int]] = defaultdict(set)
        self.root = self._values_of(known).child or Shape() if known else self._new_shape(None, 0)
        bounds = [0, *accumulate(map(len, samples))]
        level = scan_level(self._data, bounds[:-1], bounds[1:], max_depth, _MOST_BYTES)
        if level is None:
            raise _first_fault(samples, max_depth)
        self._absorb(self.root, level)
        depth = 0
        while self._pending:
            depth += 1
            pending, self._pending = self._pending, {}
            while pending:
                self._open(*pending.popitem(), depth)

    def _new_shape(self, parent: Shape | None, step: int, known: Descriptor | None = None) -> Shape:
        self.shapes.append(Shape(parent, step, known))
        return self.shapes[-1]

    def _values_of(self, known: Descriptor) -> Values:
        if known not in self._known:
            self._known[known] = Values(wire.START_GROUP, child=self._new_shape(None, 0, known))
        return self._known[known]

    def _queue(self, values: Values, starts: Iterable[int], ends: Iterable[int]) -> None:
        if values.may_be_message:
            spans = self._pending.setdefault(values, (array("I"), array("I")))
            spans[0].extend(starts)
            spans[1].extend(ends)

    def _open(self, values: Values, spans: _Spans, depth: int) -> None:
        """Read payloads as messages, or find that they are not."""
        is_sure = values.wire_type == wire.START_GROUP
        level = None
        if depth <= DEFAULT_DEPTH and values.may_be_message:
            most_tags = _MOST_BYTES if is_sure else _MOST_TAGS
            level = scan_level(self._data, *spans, self._max_depth - depth, most_tags)
        if level is not None and values.child is None:
            values.child = self._shape_for(values, level)
        shape = values.child
        if (
            level is not None
            and shape is not None
            and (is_sure or self._fits(values, shape, level))
        ):
            self._absorb(shape, level)
        elif shape is None or shape.known is None:
            values.may_be_message, values.child = False, None

    def _shape_for(self, values: Values, level: Level) -> Shape | None:
        holder, number = self._holders[values]
        if values.wire_type == wire.START_GROUP or len(self.shapes) < _SHAPES_KEPT_APART:
            return self._new_shape(holder, number)
        if holder is not None and level.columns and not values.is_text:
            above = (each for each in (holder, *holder.ancestors()) if self._is_message(each))
            for shape in above:
                if all(tag & 7 in shape.fields.get(tag >> 3, ()) for tag in level.columns):
                    return shape
        return self._new_shape(holder, number) if len(self.shapes) < _MOST_SHAPES else None

    def _is_message(self, shape: Shape) -> bool:
        siblings = shape.parent.fields[shape.step] if shape.parent else {}
        return shape.known is None and wire.START_GROUP not in siblings

    def _fits(self, values: Values, shape: Shape, level: Level) -> bool:
        """A place must not spoil a shape that it shares, by giving a field a second wire type."""
        if (shape.parent, shape.step) == self._holders[values]:
            return True
        wire_types = {number: set(each) for number, each in shape.fields.items()}
        return all(tag & 7 in wire_types.setdefault(tag >> 3, {tag & 7}) for tag in level.columns)

    def _absorb(self, shape: Shape, level: Level) -> None:
        shape.instances += level.instances
        shape.inexact += level.inexact
        known = shape.known
        may_be_any = shape is not self.root if known is None else known.well_known_name == "Any"
        is_any = may_be_any and self._opens_any and self._queue_payloads(level, known)
        shape.is_any &= is_any
        declared = {field.number: field for field in known.all_fields} if known else {}
        for tag, column in level.columns.items():
            number, wire_type = tag >> 3, tag & 7
            if number in declared:
                self._follow(declared[number], wire_type, column)
                continue
            values = shape.fields.setdefault(number, {}).setdefault(wire_type, Values(wire_type))
            values.add(self._data, column)
            if is_any:
                values.may_be_message, values.child = False, None
            elif column.starts:
                self._holders[values] = shape, number
                self._queue(values, column.starts, column.ends)
                if column.most > 1 and values.has_distinct_keys:
                    bounds = column.starts, column.ends, column.owners
                    values.has_distinct_keys = has_distinct_keys(self._data, *bounds)

    def _follow(self, field: FieldDescriptor, wire_type: int, column: TagColumn) -> None:
        if field.message_type is not None and wire_type == field.wire_type:
            self._queue(self._values_of(field.message_type), column.starts, column.ends)
        elif field.enum_type is not None and field.enum_type.is_closed:
            numbers = self.enum_numbers[field]
            numbers |= column.numbers if wire_type == wire.VARINT else set()
            if wire_type == wire.LENGTH_DELIMITED and field.is_repeated:
                for position, end in zip(column.starts, column.ends, strict=True):
                    while position < end:
                        number, position = wire.read_varint(self._data, position, end)
                        numbers.add(number)

    def _queue_payloads(self, level: Level, known: Descriptor | None) -> bool:
        """If the messages are Anys, sort their payloads by the type that each one names."""
        urls, held = level.columns.get(_URL_TAG), level.columns.get(_PAYLOAD_TAG, TagColumn())
        if urls is None or level.columns.keys() - {_URL_TAG, _PAYLOAD_TAG} or level.inexact:
            return False
        if urls.most > 1 or held.most > 1 or not set(held.owners) <= set(urls.owners):
            return False
        names: dict[bytes, str] = {}
        by_owner = {}
        for owner, start, end in zip(urls.owners, urls.starts, urls.ends, strict=True):
            url = self._data[start:end]
            if url not in names:
                if not (found := _TYPE_URL.fullmatch(url)):
                    return False
                names[url] = found[1].decode()
            by_owner[owner] = names[url]
        by_name: dict[str, _Spans] = {name: (array("I"), array("I")) for name in names.values()}
        for owner, start, end in zip(held.owners, held.starts, held.ends, strict=True):
            spans = by_name[by_owner[owner]]
            spans[0].append(start)
            spans[1].append(end)
        for name, spans in by_name.items():
            self._queue(self._payload_values(name), *spans)
        return True

    def _payload_values(self, name: str) -> Values:
        if self.root.known and (known := self.root.known.file.pool.type_for_url(name)):
            return self._values_of(known)
        values = self.payloads.setdefault(name, Values(wire.LENGTH_DELIMITED))
        self._holders[values] = None, 0
        return values


def _first_fault(samples: Sequence[bytes], max_depth: int) -> DecodeError:
    for number, sample in enumerate(samples, 1):
        try:
            for _ in wire.read_records(sample, max_depth=max_depth):
                pass
        except DecodeError as error:
            if len(samples) > 1:
                error.add_note(f"in sample {number} of {len(samples)}")
            return error
    raise AssertionError("the scan refused what `wire` reads")
