"""Turns a document into JSON's values by the schema, and lets `json_format` do the rest."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from dynproto import json_format
from dynproto._support.limits import depth_limit
from dynproto._support.recursion import Steps, run_steps
from dynproto._support.unknown import UNKNOWN_KEY, OnReading
from dynproto.descriptor import Descriptor, DescriptorPool, FieldDescriptor
from dynproto.descriptor._facts.redaction import may_hold_redacted
from dynproto.json_format._any_types import any_type
from dynproto.json_format._names import field_at
from dynproto.json_format._parsing.syntax import decode
from dynproto.reflection import DynamicMessage
from dynproto.yaml_format import _scalars
from dynproto.yaml_format._errors import ParseError, error_at
from dynproto.yaml_format._nodes import LIST, MAPPING, SCALAR, Entry, Node, Tree

# What a node is of: a field or its element, a message, a Value (None), or what only text can be.
_Shape: TypeAlias = FieldDescriptor | Descriptor | type[str] | None


class Document:
    """`value` is the JSON of a text, and `skipped` has the nodes under keys that are no fields."""

    def __init__(
        self,
        source: str | bytes | bytearray | memoryview | Tree,
        descriptor: Descriptor,
        *,
        max_recursion_depth: int,
        pool: DescriptorPool | None = None,
    ) -> None:
        self._limit = depth_limit(max_recursion_depth)
        self._pool = pool or descriptor.file.pool
        self.skipped: set[Node] = set()
        self._known: dict[tuple[Node, _Shape], Any] = {}
        self._respelt: dict[Node, str] = {}
        with _collector_paused():
            self.tree = (
                source if isinstance(source, Tree) else _tree(source, self._limit, descriptor)
            )
            root = self.tree.root
            self.value = {} if root.is_blank else run_steps(self._value(root, descriptor))
        # A service config of Google's starts with `type: google.api.Service`.
        if root.kind == MAPPING and not descriptor.well_known_name:
            named = root.entries.get("type")
            is_label = named and named.value.target.text == descriptor.full_name
            if named and is_label and named.value in self.skipped:
                self.skipped.remove(named.value)
                del self.value["type"]

    def merge_into(self, message: DynamicMessage, ignore_unknown: bool, unknown: OnReading) -> None:
        if self.tree.root.is_blank:
            return
        try:
            json_format.ParseDict(
                self.value, message, ignore_unknown, self._pool, self._limit, unknown=unknown
            )
        except json_format.ParseError as error:
            placed = error_at(self.tree.text, self._position_of(error), error.reason)
            placed.keys, placed._steps = error.keys, error._steps
            raise placed from None

    def key(self, entry: Entry) -> str:
        """Return a key as `value` has it."""
        return self._respelt.get(entry.key, entry.key.target.text)

    def _position_of(self, error: json_format.ParseError) -> int:
        node = self.tree.root
        position = node.start
        for key in error.keys:
            node = node.target
            if node.kind == LIST and isinstance(key, int) and key < len(node.items):
                node = node.items[key]
                position = node.start
            elif entry := next(self._entries_at(node, key), None):
                node = entry.value
                position = node.start if node.kind == SCALAR else entry.key.start
        # What is wrong with an Any as a whole is its type.
        key = "@type" if error.bad_key is None else error.bad_key
        entry = next(self._entries_at(node.target, key), None)
        return position if entry is None else entry.key.start

    def _entries_at(self, node: Node, key: object) -> Iterator[Entry]:
        entries = node.entries.values() if node.kind == MAPPING else ()
        return (each for each in entries if self.key(each) == key)

    def _value(self, written: Node, shape: _Shape) -> Steps[Any]:
        node = written.target
        if node.kind == SCALAR:
            return self._scalar(written, shape)
        if (node, shape) in self._known:
            return self._known[node, shape]
        if node.kind == MAPPING and _is_list_of_objects(shape):
            # Envoy takes a lone message for a list of one.
            return [(yield self._value(node, _element(shape)))]
        value: Any = [] if node.kind == LIST else {}
        children = (
            ((None, each, _element(shape)) for each in node.items)
            if node.kind == LIST
            else self._members(node, shape)
        )
        for key, child, inner in children:
            is_scalar = child.kind == SCALAR
            made = self._scalar(child, inner) if is_scalar else (yield self._value(child, inner))
            if key is None:
                value.append(made)
            else:
                value[key] = made
        if self.tree.aliases:
            self._known[node, shape] = value
        return value

    def _scalar(self, written: Node, shape: _Shape) -> Any:
        node, held = written.target, _message_type(shape)
        if held is not None and held.well_known_name.endswith("Value"):
            shape = None if held.well_known_name == "Value" else held.fields[0]
        try:
            if shape is None:
                return _scalars.untyped(node)
            if isinstance(shape, FieldDescriptor) and shape.message_type is None:
                return _scalars.of_field(node, shape)
        except _scalars.ScalarError as error:
            raise error_at(self.tree.text, written.start, str(error)) from None
        return None if _scalars.is_null(node) else node.text

    def _members(self, node: Node, shape: _Shape) -> Iterator[tuple[str, Node, _Shape]]:
        if isinstance(shape, FieldDescriptor) and shape.map_key:
            yield from self._map_members(node, shape.map_key, shape.map_value)
            return
        held = _message_type(shape)
        is_any = held is not None and held.well_known_name == "Any"
        held = self._payload_type(node) if is_any else held
        if held is None or held.well_known_name:
            is_free = shape is None or (held and held.well_known_name in ("Struct", "Value"))
            for key, entry in node.entries.items():
                if is_any:
                    yield key, entry.value, held if held and key == "value" else str
                else:
                    yield key, entry.value, None if is_free else str
            return
        for key, entry in node.entries.items():
            field = field_at(held, key)
            if field is None and key != UNKNOWN_KEY and not (is_any and key == "@type"):
                self.skipped.add(entry.value)
            yield key, entry.value, field or str

    def _map_members(
        self, node: Node, of_keys: FieldDescriptor, of_values: _Shape
    ) -> Iterator[tuple[str, Node, _Shape]]:
        seen = set()
        for entry in node.entries.values():
            try:
                key = self._respelt[entry.key] = _scalars.key_of(entry.key.target, of_keys)
                if key in seen:
                    raise _scalars.ScalarError("duplicate key, in another spelling")
            except _scalars.ScalarError as error:
                raise error_at(self.tree.text, entry.key.start, str(error)) from None
            seen.add(key)
            yield key, entry.value, of_values

    def _payload_type(self, node: Node) -> Descriptor | None:
        """A type that is not found is for `json_format` to refuse."""
        with suppress(KeyError, ValueError):
            return any_type(self._pool, node.entries["@type"].value.target.text)
        return None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Nodes form no cycles, and searching them for one would take half the time of a parse."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _tree(source: Any, limit: int, descriptor: Descriptor) -> Tree:
    if not isinstance(source, str | bytes | bytearray | memoryview):
        raise TypeError(f"expected YAML text as str or bytes, got {type(source).__name__}")
    try:
        return Tree(decode(source), limit)
    except json_format.ParseError as error:
        # A secret that starts with * or ! is taken for an alias or a tag.
        is_hidden = error.wanted and may_hold_redacted(descriptor, through_any=False)
        reason = (error.without_values("") if is_hidden else error).reason
        raise ParseError(reason, error.line, error.column) from None


def _message_type(shape: _Shape) -> Descriptor | None:
    if isinstance(shape, FieldDescriptor):
        return None if shape.is_map else shape.message_type
    return shape if isinstance(shape, Descriptor) else None


def _is_list_of_objects(shape: _Shape) -> bool:
    held = _message_type(shape)
    is_list = isinstance(shape, FieldDescriptor) and shape.is_repeated
    return is_list and held is not None and held.well_known_name in ("", "Any")


def _element(shape: _Shape) -> _Shape:
    held = _message_type(shape)
    if isinstance(shape, FieldDescriptor) and shape.is_repeated:
        return held or shape
    return (
        None if shape is None or (held and held.well_known_name in ("ListValue", "Value")) else str
    )
