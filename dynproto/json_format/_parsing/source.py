"""Hands the reader a JSON document, value by value. This file specifies the native twin.

That one also streams from text. It words no error: it gives up on text that is not well formed with
a bare ValueError, and may leave out what only an error needs.
"""

import re
from collections.abc import Iterator
from typing import Any

from dynproto.json_format._parsing.scalars import kind_of, read_array, read_object
from dynproto.json_format._parsing.syntax import read_json
from dynproto.json_format._parsing.tables import JsonField, JsonTable
from dynproto.reflection._core.writer import Writer

_END = object()
_PLAIN_INTEGER = re.compile(r"-?[0-9]{1,20}").fullmatch


class JsonPlace:
    """A position in an object or an array. `holder` is that dict or list, unless it is text."""

    holder: Any
    key: Any
    count: int
    _rest: Iterator[Any]


class JsonSource:
    """It is always at one value, which one of the methods below passes."""

    _value: Any

    def start_value(self, value: object) -> None:
        """Be at a value like those of `json.loads`. The document goes on at the next `advance`."""
        self._value = value

    def start_text(self, text: str, limit: int) -> bool:
        """Be at the start of a text, or return False if this engine does not stream."""
        return False

    def finish(self) -> None:
        """Check that a text has ended."""

    def take(self) -> Any:
        return self._value

    def takes_null(self) -> bool:
        """Pass the value if it is null."""
        return self._value is None

    def kind(self) -> int:
        """Return `kind_of` the value, without passing it."""
        return kind_of(self._value)

    def write_usual(self, member: JsonField, out: Writer) -> bool:
        """A short cut for `read_scalar`. On False, nothing is passed or written."""
        return self.write_given(self._value, member, out)

    def write_given(self, value: object, member: JsonField, out: Writer) -> bool:
        """`write_usual` for a value that is at hand."""
        if type(value) is str and member.field.is_integer and _PLAIN_INTEGER(value):
            value = int(value)
        if type(value) is str:
            if member.field.is_enum:
                value = member.names.by_name.get(value)
            elif not (member.field.is_string and value.isascii()):
                return False
        elif type(value) is int:
            if not (member.field.is_integer and value in member.field.integer_range):
                return False
        elif type(value) is float:
            if not (member.field.is_real and -1e38 < value < 1e38):
                return False
        elif not (type(value) is bool and member.field.is_bool):
            return False
        if value is not None:
            out.value(member.field, value)
        return value is not None

    def write_usual_time(self, table: JsonTable, out: Writer) -> bool:
        """A short cut for a Timestamp or a Duration, which only the native engine has."""
        return False

    def skip_usual(self, room: int) -> bool:
        """Pass the value if it plainly nests no more than `room` deep, or else return False."""
        return type(self._value) in (str, int, float, bool)

    def open_object(self, place: JsonPlace) -> None:
        value = self._value
        place.holder = value if type(value) is dict else read_object(value)
        place.count, place._rest = 0, iter(place.holder.items())

    def open_array(self, place: JsonPlace) -> None:
        value = self._value
        place.holder = value if type(value) is list else read_array(value)
        place.count, place._rest = 0, iter(place.holder)

    def advance(self, place: JsonPlace) -> bool:
        """Move to the next item and count it, or return False at the end.

        In an object, the key must be read next.
        """
        item: Any = next(place._rest, _END)
        if item is _END:
            return False
        place.count += 1
        if type(place.holder) is dict:
            place.key, item = item
        self._value = item
        return True

    def member(self, place: JsonPlace, table: JsonTable) -> JsonField | None:
        """Return the member whose JSON name is the key. Otherwise `place.key` is the key."""
        return table.by_json_name.get(place.key)

    def key(self, place: JsonPlace) -> Any:
        return place.key

    def write_usual_key(self, place: JsonPlace, member: JsonField, out: Writer) -> bool:
        """`write_usual` for a map's key. On False, `key` must be called."""
        return self.write_given(place.key, member, out)

    def vouches_for_key(self, place: JsonPlace, out: Writer) -> bool:
        """Return True if the key in the open entry is sure to be new, as a stream makes it."""
        return False


def load(text: str, limit: int) -> Any:
    """Return what `read_json` does."""
    return read_json(text, limit)
