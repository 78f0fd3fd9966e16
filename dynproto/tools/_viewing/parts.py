"""A message as a tree that opens lazily."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from dynproto import DynamicMessage, FieldDescriptor
from dynproto._support.quoting import printable
from dynproto.tools._messages import require_message, serialize, unknown_fields
from dynproto.tools._paths import field_name, payload_name, subscript
from dynproto.tools._paths.following import Match
from dynproto.tools._types import is_any
from dynproto.tools._viewing.declarations import comment_of, declaration
from dynproto.tools._viewing.spans import Piece, by_field, joined, of_elements, whole
from dynproto.tools._viewing.values import counted, preview, scalar_text

_PAGE = 100


class Part:
    """A message as the root of a tree, each part of which is worked out when it is asked for.

    A part is a field, an element, an Any's payload, or a page of a long list. `data` is what the
    message was parsed from; by default it is serialized if need be. `by_numbers` names fields by
    their numbers, for a type that was inferred. Text is printable, and on one line.
    """

    def __init__(
        self, message: DynamicMessage, data: bytes | None = None, *, by_numbers: bool = False
    ) -> None:
        require_message(message)
        self._match, self._given, self._by_numbers = Match(message), data, by_numbers
        self._root = self
        # The message that this is in, or the list or map of an element or a page.
        self._holder: Part | None = None
        # The places in its list of an element or a page.
        self._places: range | None = None

    @property
    def value(self) -> Any:
        """A scalar, a message, a list or a map. That of a page is the whole list."""
        return self._match.value

    @property
    def field(self) -> FieldDescriptor | None:
        """The field that this is, or is an element of. None for a root, a payload or an unknown."""
        via = self._match._via
        return via if isinstance(via, FieldDescriptor) else None

    @property
    def name(self) -> str:
        """Its last step, or the type of the root."""
        match, places = self._match, self._places
        if self._holder is None:
            return "message" if self._by_numbers else str(self.value.DESCRIPTOR.full_name)
        if places is not None:
            return f"[{places.start}:{places.stop}]" if match.key is None else subscript(match.key)
        if self.field is not None:
            return str(self.field.number) if self._by_numbers else field_name(self.field)
        return payload_name(self.value.DESCRIPTOR) if match._via is None else str(match._via)

    @property
    def path(self) -> str:
        """The path that `select` takes. That of a page of a map is the map's."""
        steps, part = [], self
        while part._holder is not None:
            if part._places is None:
                steps.append(f".{part.name}")
            elif not (part._match.is_container and part._is_map):
                steps.append(part.name)
            part = part._holder
        return "".join(reversed(steps)).removeprefix(".")

    @property
    def summary(self) -> str:
        """A short form of its value."""
        if self._match.is_container:
            unit = "key" if self._is_map else "item" if self.field else "unknown value"
            return counted(len(self._range), unit)
        if isinstance(self.value, DynamicMessage):
            return preview(self.value, is_numbered=self._by_numbers)
        return scalar_text(self.value, self._match.field)

    @property
    def declaration(self) -> str:
        """Its field, as a .proto file has it, or ""."""
        return "" if self.field is None or self._by_numbers else declaration(self.field)

    @property
    def comment(self) -> str:
        """What the schema says of its field or, failing that, of its type."""
        own = comment_of(self.field) if self.field else ""
        held = getattr(self.value, "DESCRIPTOR", None)
        return "" if self._by_numbers else printable(own or (comment_of(held) if held else ""))

    @property
    def is_leaf(self) -> bool:
        """Whether it is a scalar."""
        return not (self._match.is_container or isinstance(self.value, DynamicMessage))

    @cached_property
    def children(self) -> list[Part]:
        """The fields that are set, or at most 100 elements or pages."""
        match = self._match
        if match.is_container:
            places, step = self._range, 1
            while len(places) > step * _PAGE:
                step *= _PAGE
            if step == 1:
                return [self._element(place) for place in places]
            pages = (places[start : start + step] for start in range(0, len(places), step))
            return [self._container._inner(match, page) for page in pages]
        if self.is_leaf:
            return []
        inside = [Match(value, match, field) for field, value in self.value.ListFields()]
        if is_any(self.value.DESCRIPTOR) and (payload := match._payload()):
            inside = [*(each for each in inside if each._via is not self._packed), payload]
        for number, found in unknown_fields(self.value).items():
            inside.append(Match([value for _, value in found], match, number))
        return [self._inner(each) for each in inside]

    @cached_property
    def data(self) -> bytes:
        """The bytes of the root, into which `spans` point."""
        if self._root is not self:
            return self._root.data
        return serialize(self.value) if self._given is None else self._given

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The start and end of each run of its bytes, with their tags and lengths."""
        return joined(self._pieces)

    @cached_property
    def size(self) -> int:
        """How many bytes it takes in `data`."""
        return sum(piece.end - piece.start for piece in self._pieces)

    def trail(self, match: Match) -> list[Part]:
        """Return the parts from this root down to what `Path.find` found in its message.

        If that is in no part, as a field that is not set, they end at the nearest that holds it.
        """
        links = []
        while match.parent is not None:
            links.append(match)
            match = match.parent
        trail = [self]
        for link in reversed(links):
            part = next((e for e in trail[-1].children if e._match._via == link._via), None)
            if part is None:
                break
            trail.append(part)
            if link.key is not None:
                place = part._keys.index(link.key)
                while part._match.is_container:
                    part = next(each for each in part.children if place in each._range)
                    trail.append(part)
        return trail

    def __repr__(self) -> str:
        return f"<Part {self.path or self.name}>"

    def _inner(self, match: Match, places: range | None = None) -> Part:
        part = Part.__new__(Part)
        part._match, part._holder, part._places = match, self, places
        part._root, part._by_numbers = self._root, self._by_numbers
        return part

    def _element(self, place: int) -> Part:
        match, key = self._match, self._container._keys[place]
        element = Match(self.value[key], match.parent, match._via, key)
        return self._container._inner(element, range(place, place + 1))

    @property
    def _packed(self) -> Any:
        """The field of an Any for which its payload stands."""
        return self.value.DESCRIPTOR.fields_by_name["value"]

    @property
    def _is_map(self) -> bool:
        return self.field is not None and self.field.is_map

    @property
    def _container(self) -> Part:
        return self if self._places is None or self._holder is None else self._holder

    @property
    def _range(self) -> range:
        return self._places or range(len(self.value))

    @cached_property
    def _keys(self) -> Any:
        return list(self.value) if self._is_map else range(len(self.value))

    @property
    def _pieces(self) -> list[Piece]:
        """Those of the parts above are found first, from the top, so that depth takes no stack."""
        waiting, part = [], self
        while part._holder is not None and "_own_pieces" not in vars(part):
            waiting.append(part)
            part = part._holder
        pieces = part._own_pieces
        for part in reversed(waiting):
            pieces = part._own_pieces
        return pieces

    @cached_property
    def _own_pieces(self) -> list[Piece]:
        holder, via, places = self._holder, self._match._via, self._places
        if holder is None:
            return [whole(self.data)]
        if places is not None:
            return list(holder._element_pieces[places.start : places.stop])
        return holder._by_field.get(via or holder._packed, [])

    @cached_property
    def _by_field(self) -> dict[FieldDescriptor | int, list[Piece]]:
        pieces = self._pieces
        if self.field is not None and self.field.is_map:
            entry = by_field(self.data, pieces, self.field.message_type)
            pieces = entry.get(self.field.map_value or 0, [])
        return by_field(self.data, pieces, self.value.DESCRIPTOR)

    @cached_property
    def _element_pieces(self) -> Any:
        return of_elements(self.data, self._pieces, self.field, self._keys)
