"""`locate`: where the value at a path is written."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from dynproto import Descriptor, DynamicMessage, FieldDescriptor, GetMessageClass
from dynproto._support.limits import DEPTH_CEILING
from dynproto.json_format._names import field_at
from dynproto.records._readable import Parsed
from dynproto.tools._messages import require_descriptor
from dynproto.tools._paths import Step, find_field, parse_path
from dynproto.tools._rewriting.rewrite import read_written
from dynproto.tools._rewriting.scanning import Scanner
from dynproto.tools._rewriting.text import bare, entry_key, fields_by_name
from dynproto.tools._types import is_any, value_field
from dynproto.yaml_format._lines import Lines


class _Place(NamedTuple):
    """Where a field, an element or an entry starts, and its form's handle on the value."""

    position: int
    value: Any


# A message's fields, each with the places where it is written.
_Fields: TypeAlias = dict[FieldDescriptor | None, list[_Place]]


def locate(
    text: str | bytes,
    message_type: type[DynamicMessage] | Descriptor,
    paths: Iterable[str],
    *,
    form: Literal["text", "json", "yaml"] | None = None,
) -> list[tuple[int, int]]:
    """Return for each path the line and column, from 1, where a message's text has it.

    For what is not written there, it is the place of the nearest thing that holds it. A path has
    no wildcards. The form is told as by `rewrite`, and text that does not parse raises ParseError.
    """
    descriptor = require_descriptor(message_type)
    if form not in (None, *_FINDERS):
        raise ValueError(f"form must be one of 'text', 'json', 'yaml'; got {form!r}")
    if isinstance(paths, str):
        raise TypeError("expected several paths; for one, pass [path]")
    body = (text if isinstance(text, str) else text.decode(errors="replace")).removeprefix("\ufeff")
    body = body.replace("\r\n", "\n").replace("\r", "\n")
    options = {"ignore_unknown": True, "max_recursion_depth": DEPTH_CEILING}
    found, parse = read_written(body, GetMessageClass(descriptor), form, options)
    finder, lines = _FINDERS[found](body, descriptor, parse(body)), Lines(body)
    return [lines.place(finder.position(parse_path(path))) for path in paths]


class _Finder:
    root: _Place

    def __init__(self, text: str, descriptor: Descriptor, parsed: Parsed) -> None:
        self._text, self._descriptor = text, descriptor
        self._fields_of = cache(self._fields)
        self._elements_of = cache(self._elements)

    def position(self, steps: tuple[Step, ...]) -> int:
        if not all(step.is_definite for step in steps):
            raise ValueError("a path to locate names one place, with no wildcard, slice or filter")
        place, held = self.root, self._descriptor
        for step in steps:
            if is_any(held) and (inner := held.file.pool.type_for_url(step.name[1:-1])):
                place, held = self._payload(place), inner
                continue
            field = find_field(held, step.name)
            if field is None or not (places := self._fields_of(place, held).get(field)):
                break
            if field.is_repeated:
                elements = self._elements_of(place, field)
                key: Any = step.key
                if not field.is_map and isinstance(key, int) and key < 0:
                    key += len(elements)
                if key not in elements:
                    return places[0].position
                places = [elements[key]]
            place, inner = places[0], value_field(field).message_type
            if inner is None:
                break
            held = inner
        return place.position

    def _fields(self, place: _Place, descriptor: Descriptor) -> _Fields:
        if descriptor.well_known_name:
            return {}
        return {field_at(descriptor, key): [at] for key, at in self._children(place) if key}

    def _elements(self, holder: _Place, field: FieldDescriptor) -> dict[Any, _Place]:
        (place,) = self._fields_of(holder, field.containing_type)[field]
        children = list(self._children(place))
        if field.map_key is not None:
            return {_map_key(str(key), field.map_key): at for key, at in children}
        return dict(enumerate(at for key, at in children if key is None))

    def _payload(self, place: _Place) -> _Place:
        return place

    def _children(self, place: _Place) -> Iterator[tuple[str | None, _Place]]:
        """Yield an object's members by their keys, or an array's elements by None."""
        raise NotImplementedError


def _map_key(key: str, field: FieldDescriptor) -> Any:
    if field.type == field.TYPE_STRING:
        return key
    return key == "true" if field.type == field.TYPE_BOOL else int(Decimal(key))


class _JsonFinder(_Finder):
    def __init__(self, text: str, descriptor: Descriptor, parsed: Parsed) -> None:
        super().__init__(text, descriptor, parsed)
        self._scanner = Scanner(text, is_json=True)
        (whole,) = self._scanner.whole().items
        self.root = _Place(whole.value, whole)

    def _children(self, place: _Place) -> Iterator[tuple[str | None, _Place]]:
        if self._text[place.value.value] in "{[":
            for item in self._scanner.inside(place.value).items:
                yield json.loads(item.name) if item.name else None, _Place(item.start, item)


class _YamlFinder(_Finder):
    """What an alias or a merge key brings is found where its anchor is."""

    def __init__(self, text: str, descriptor: Descriptor, parsed: Parsed) -> None:
        super().__init__(text, descriptor, parsed)
        self._document = parsed.document
        root = self._document.tree.root
        self.root = _Place(0 if root.is_blank else root.start, root)

    def _elements(self, holder: _Place, field: FieldDescriptor) -> dict[Any, _Place]:
        (place,) = self._fields_of(holder, field.containing_type)[field]
        is_lone = not field.is_map and place.value.target.kind == "mapping"
        return {0: place} if is_lone else super()._elements(holder, field)

    def _children(self, place: _Place) -> Iterator[tuple[str | None, _Place]]:
        node = place.value.target
        if node.kind == "list":
            yield from ((None, _Place(each.start, each)) for each in node.items)
        elif node.kind == "mapping":
            for entry in node.entries.values():
                yield self._document.key(entry), _Place(entry.key.start, entry.value)


class _TextFinder(_Finder):
    def __init__(self, text: str, descriptor: Descriptor, parsed: Parsed) -> None:
        super().__init__(text, descriptor, parsed)
        self._scanner = Scanner(text, is_json=False)
        self._whole = self._scanner.whole().items
        self.root = _Place(self._whole[0].start if self._whole else 0, None)
        self._names_of = cache(fields_by_name)

    def _items(self, place: _Place) -> list[Any]:
        if place.value is None:
            return self._whole
        is_block = self._text[place.value.value] in "{<["
        return self._scanner.inside(place.value).items if is_block else []

    def _fields(self, place: _Place, descriptor: Descriptor) -> _Fields:
        fields: _Fields = {}
        for item in self._items(place):
            field = self._names_of(descriptor).get(bare(item.name))
            fields.setdefault(field, []).append(_Place(item.start, item))
        return fields

    def _elements(self, holder: _Place, field: FieldDescriptor) -> dict[Any, _Place]:
        places = []
        for place in self._fields_of(holder, field.containing_type)[field]:
            is_list = self._text[place.value.value] == "["
            places += [_Place(e.start, e) for e in self._items(place)] if is_list else [place]
        if not field.is_map:
            return dict(enumerate(places))
        entries = {}
        for place in places:
            items = self._items(place)
            value = next((each for each in items if each.name == "value"), place.value)
            entries[entry_key(self._text, field, items)] = _Place(place.position, value)
        return entries

    def _payload(self, place: _Place) -> _Place:
        return next((_Place(e.start, e) for e in self._items(place) if "/" in e.name), place)


_FINDERS: dict[str, type[_Finder]] = {"text": _TextFinder, "json": _JsonFinder, "yaml": _YamlFinder}
