"""The path syntax that every tool shares.

    graph.node[3].name      fields by name, elements by index (negative counts from the end)
    environment["cuda"]     map values by key
    graph.node[*].name      every element or value; `graph.node.name` means the same
    (pkg.ext).size          an extension
    extra.(z.Bulb).watts    the payload of an Any; `(*)`, or no type at all, takes any payload
    graph.17                a field by number, which is how unknown fields are named

A path that cannot be read raises ValueError; one that names nothing in the schema, KeyError.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeAlias, TypeVar

from dynproto._support.suggestions import did_you_mean
from dynproto.tools._types import is_any, map_entry_fields, message_types, value_field

if TYPE_CHECKING:
    from dynproto import Descriptor, FieldDescriptor


class Wildcard(Enum):
    EVERY = "*"


EVERY = Wildcard.EVERY
ANY_PAYLOAD = "(*)"

Key: TypeAlias = int | str | bytes
_Value = TypeVar("_Value")

_STEP = re.compile(
    r"""(?P<name> [A-Za-z_]\w* | [1-9]\d{0,8} | \( (?: \* | \.?[A-Za-z_][\w.]* ) \) )
        (?: \[ \s* (?P<key> "(?:[^"\\]|\\.)*" | '[^']*' | [^\]\s"']+ ) \s* \] )?""",
    re.VERBOSE | re.ASCII,
)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")
_BARE_KEYS: dict[str, Key | Wildcard] = {"*": EVERY, "true": True, "false": False}


class Step(NamedTuple):
    """A name with its subscript, if it has one. `resolve_path` fills in `field`.

    `field` stays None for an unknown field, an Any's payload and whatever follows `(*)`.
    """

    name: str
    key: Key | Wildcard | None = None
    field: FieldDescriptor | None = None


def field_name(field: FieldDescriptor) -> str:
    return f"({field.full_name})" if field.is_extension else field.name


def payload_name(descriptor: Descriptor) -> str:
    """Return the step from an Any to a payload of this type."""
    return f"({descriptor.full_name})"


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def subscript(key: Key | Wildcard) -> str:
    """Return `[key]`, spelt so that `parse_path` reads the same key back."""
    if isinstance(key, Wildcard):
        return "[*]"
    if isinstance(key, bool):
        return "[true]" if key else "[false]"
    if isinstance(key, int):
        return f"[{key}]"
    text = key.decode(errors="surrogateescape") if isinstance(key, bytes) else key
    return f"[{json.dumps(text, ensure_ascii=not text.isprintable())}]"


def parse_path(path: str) -> tuple[Step, ...]:
    """Split a path into steps. The empty path, or ".", is the message itself."""
    if not isinstance(path, str):
        raise TypeError(f"a path is a str, not {type(path).__name__}")
    steps: list[Step] = []
    position = 1 if path.startswith(".") else 0
    while position < len(path):
        if steps:
            if path[position] != ".":
                raise _malformed(path, position, "'.' or a subscript such as [0], [*] or [\"key\"]")
            position += 1
        match = _STEP.match(path, position)
        if match is None:
            raise _malformed(path, position, "a field name or an (extension)")
        try:
            key = None if match["key"] is None else _parse_key(match["key"])
        except ValueError:
            raise _malformed(path, match.start("key"), "a string with JSON's escapes") from None
        steps.append(Step(match["name"].replace("(.", "("), key))
        position = match.end()
    return tuple(steps)


def _malformed(path: str, position: int, expected: str) -> ValueError:
    return ValueError(f"path {path!r}: expected {expected} at column {position + 1}")


def _parse_key(text: str) -> Key | Wildcard:
    if text.startswith("'"):
        return text[1:-1]
    if not text.startswith('"'):
        return int(text) if _INTEGER.fullmatch(text) else _BARE_KEYS.get(text, text)
    # A proto2 key that is not UTF-8 reads as bytes, and is written with lone surrogates.
    key: str = json.loads(text, strict=False)
    encoded = key.encode(errors="surrogateescape")
    return key if encoded.decode(errors="replace") == key else encoded


def find_field(descriptor: Descriptor, name: str) -> FieldDescriptor | None:
    """Return the field or extension that a step names: by name, JSON name or number."""
    field = descriptor.fields_by_name.get(name)
    if field is not None:
        return field
    extensions = descriptor.file.pool.FindAllExtensions(descriptor)
    for field in (*descriptor.fields, *extensions):
        json_name = None if field.is_extension else field.json_name
        if name in (field_name(field), json_name, str(field.number)):
            return field
    return None


def checked_key(field: FieldDescriptor, key: Key | Wildcard) -> Key | Wildcard:
    """Return the subscript as the field needs it, or raise ValueError if it cannot be one."""
    name = field_name(field)
    if not field.is_repeated:
        raise ValueError(f"{name} is neither repeated nor a map, so it takes no {subscript(key)}")
    if isinstance(key, Wildcard):
        return key
    key_type = map_entry_fields(field)[0].type if field.is_map else field.TYPE_INT64
    if key_type == field.TYPE_STRING:
        # Shells eat quotes, so a bare key is taken as text.
        return subscript(key)[1:-1] if isinstance(key, int) else key
    if type(key) is not (bool if key_type == field.TYPE_BOOL else int):
        wanted = "true or false" if key_type == field.TYPE_BOOL else "an integer"
        raise ValueError(f"the subscript of {name} is {wanted}, not {subscript(key)}")
    return key


def resolve_path(descriptor: Descriptor, path: str) -> tuple[Step, ...]:
    """Check a path against a message type and return its steps under their proper names.

    Every repeated field or map before the last step has a key: EVERY where none was written.
    """
    steps = parse_path(path)
    try:
        return tuple(_resolve(descriptor, steps))
    except (KeyError, ValueError) as error:
        raise type(error)(f"path {path!r}: {error.args[0]}") from None


def _resolve(root: Descriptor, steps: tuple[Step, ...]) -> Iterator[Step]:
    descriptor: Descriptor | None = root
    for index, step in enumerate(steps):
        if descriptor is None:
            raise KeyError(f"{steps[index - 1].name} is not a message, so it has no {step.name}")
        field = find_field(descriptor, step.name)
        if field is not None:
            key = None if step.key is None else checked_key(field, step.key)
            if key is None and field.is_repeated and index + 1 < len(steps):
                key = EVERY
            yield Step(field_name(field), key, field)
            descriptor = value_field(field).message_type
        elif step.name.isdigit():
            yield step
            descriptor = None
        elif not is_any(descriptor):
            raise _no_such_field(descriptor, step.name)
        elif step.name.startswith("(") and step.name != ANY_PAYLOAD:
            descriptor = descriptor.file.pool.FindMessageTypeByName(step.name[1:-1])
            yield Step(step.name)
        else:
            yield from _into_any_payload(descriptor, steps[index + (step.name == ANY_PAYLOAD) :])
            return


def _into_any_payload(holder: Descriptor, rest: tuple[Step, ...]) -> tuple[Step, ...]:
    """The payload's type is in the data, so only a name that no type has is a sure mistake."""
    if rest and rest[0].name.isidentifier():
        types = list(message_types(holder.file.pool))
        if not any(find_field(candidate, rest[0].name) for candidate in types):
            names = {field.name for candidate in types for field in candidate.fields}
            hint = did_you_mean(rest[0].name, sorted(names))
            raise KeyError(f"no type that an Any could hold has a field {rest[0].name!r}{hint}")
    return (Step(ANY_PAYLOAD), *rest)


def _no_such_field(descriptor: Descriptor, name: str) -> KeyError:
    extensions = descriptor.file.pool.FindAllExtensions(descriptor)
    hint = did_you_mean(name, map(field_name, (*descriptor.fields, *extensions)))
    return KeyError(f"{descriptor.full_name} has no field {name!r}{hint}")


class Matcher(Generic[_Value]):
    """Follows a descent through a message and tells which paths name the place reached.

    Immutable. It is false once no path can match at or below that place, which lets a caller
    stop asking.
    """

    __slots__ = ("_pending",)

    def __init__(self, pending: Iterable[tuple[tuple[Step, ...], _Value]] = ()) -> None:
        """Take pairs of steps from `resolve_path` and the value to report where they end."""
        self._pending = tuple(pending)

    def __bool__(self) -> bool:
        return bool(self._pending)

    def matches(self) -> list[_Value]:
        """Return the values of the paths that end exactly here."""
        return [value for steps, value in self._pending if not steps]

    def field(self, name: str) -> Matcher[_Value]:
        """Go into a field (see `field_name`), an unknown field or an Any's payload."""
        if not self._pending:
            return self
        names = (name, ANY_PAYLOAD) if name.startswith("(") else (name,)
        return Matcher(
            (steps[1:] if steps[0].key is None else (Step("", steps[0].key), *steps[1:]), value)
            for steps, value in self._pending
            if steps and steps[0].name in names
        )

    def element(self, key: Key, length: int | None = None) -> Matcher[_Value]:
        """Go from a list or map into one element. Give a list's length for negative indexes."""
        if not self._pending:
            return self
        keys = [EVERY, key]
        if length is not None and isinstance(key, int):
            keys.append(key - length)
        return Matcher(
            (steps if steps[0].name else steps[1:], value)
            for steps, value in self._pending
            if steps and (steps[0].name or steps[0].key in keys)
        )
