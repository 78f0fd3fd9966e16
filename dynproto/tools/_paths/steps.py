"""The steps of a path, and how each is spelt."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

from attrs import frozen

from dynproto import Descriptor, FieldDescriptor


class Wildcard(Enum):
    EVERY = "*"


EVERY = Wildcard.EVERY
EVERY_FIELD = "*"
ANY_PAYLOAD = "(*)"

Key: TypeAlias = int | str | bytes


class Root:
    """The message where a whole path starts, and what its filters have worked out so far."""

    __slots__ = ("known", "message")

    def __init__(self, message: Any) -> None:
        self.message = message
        self.known: dict[object, Any] = {}


# Takes a value, and the field that gives its type.
Test: TypeAlias = Callable[[Any, "FieldDescriptor | None", Root], bool]


@frozen(eq=False)
class Condition:
    """What follows `?` in a subscript. It has a `test` once it is checked against a type."""

    text: str
    tree: Any
    test: Test | None = None

    def holds(self, value: Any, field: FieldDescriptor | None, root: Root) -> bool:
        assert self.test is not None
        return self.test(value, field, root)


Selector: TypeAlias = Key | Wildcard | slice | Condition


class Step(NamedTuple):
    """A name with its subscript, if it has one. Several subscripts, as in `[0,2]`, are a tuple.

    `field` is None where only the data can tell: for an unknown field, an Any's payload, and
    whatever follows `(*)`, `*` or `..`. The name is "" for a subscript that follows no name. It
    is "*" for `['a','b']` too, and then `among` has the names.
    """

    name: str
    key: Selector | tuple[Selector, ...] | None = None
    field: FieldDescriptor | None = None
    descends: bool = False
    among: tuple[Selector, ...] = ()

    @property
    def selectors(self) -> tuple[Selector, ...]:
        key = self.key
        return () if key is None else key if isinstance(key, tuple) else (key,)

    @property
    def is_definite(self) -> bool:
        """Whether it names at most one place, with no wildcard, slice, filter or descent."""
        is_one = self.key is None or isinstance(self.key, int | str | bytes)
        return is_one and not self.descends and self.name != EVERY_FIELD


def field_name(field: FieldDescriptor) -> str:
    return f"({field.full_name})" if field.is_extension else field.name


def payload_name(descriptor: Descriptor) -> str:
    """Return the step from an Any to a payload of this type."""
    return f"({descriptor.full_name})"


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def subscript(key: Selector | tuple[Selector, ...]) -> str:
    """Return `[key]`, spelt so that `parse_path` reads the same key back."""
    if type(key) is str and key.isprintable() and '"' not in key and "\\" not in key:
        return f'["{key}"]'
    return f"[{','.join(map(spell_selector, key if isinstance(key, tuple) else (key,)))}]"


def spell_selector(key: Selector) -> str:
    if isinstance(key, bool):
        return "true" if key else "false"
    if isinstance(key, int):
        return str(key)
    if isinstance(key, Wildcard):
        return "*"
    if isinstance(key, Condition):
        return f"?{key.text}"
    if isinstance(key, slice):
        bounds = (key.start, key.stop) if key.step is None else (key.start, key.stop, key.step)
        return ":".join("" if bound is None else str(bound) for bound in bounds)
    text = key.decode(errors="surrogateescape") if isinstance(key, bytes) else key
    return json.dumps(text, ensure_ascii=not text.isprintable())


def spell(steps: Iterable[Step]) -> str:
    path = ""
    for step in steps:
        if step.among:
            path += ".." * step.descends + subscript(step.among)
        else:
            path = f"{path}..{step.name}" if step.descends else join(path, step.name)
        path += "" if step.key is None else subscript(step.key)
    return path


def find_field(descriptor: Descriptor, name: str) -> FieldDescriptor | None:
    """Return the field or extension that a step names: by name, JSON name or number."""
    field = descriptor.fields_by_name.get(name)
    if field is not None:
        return field
    for field in descriptor.all_fields:
        json_name = None if field.is_extension else field.json_name
        if name in (field_name(field), json_name, str(field.number)):
            return field
    return None


def members(descriptor: Descriptor, among: Iterable[Selector]) -> list[FieldDescriptor]:
    """Return the fields that a subscript such as `['a','b']` names, in its order."""
    fields: list[FieldDescriptor] = []
    for name in among:
        if name is EVERY:
            fields += descriptor.all_fields
        elif field := find_field(descriptor, str(name)):
            fields.append(field)
    return fields
