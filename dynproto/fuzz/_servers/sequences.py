"""A sequence of calls, in which a request takes values from the calls before it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from random import Random
from string import ascii_lowercase
from typing import Any, NamedTuple, TypeAlias

from dynproto import Descriptor, FieldDescriptor, MethodDescriptor, tools
from dynproto.fuzz._generation.bounds import DEFAULT_MAX_DEPTH, Bounds
from dynproto.fuzz._generation.message_classes import serialize
from dynproto.fuzz._generation.path_values import Target, existing_spots
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._running.findings import from_text, to_text

# The label of a call, and "reply." or "request." with a path. One that names no value, because its
# call has gone or because it has the label NEW, stands for a value that the server has never seen.
Source: TypeAlias = tuple[int, str]
NEW = 0

_MOST_VALUES = 200
_MOST_PATHS = 1 << 14
_LEAF = re.compile(r"\b(\w+)(?:\[[^\[]*\])?$")
_IDENTIFIER = re.compile(r"(?i)(?:^|_)(?:id|name|key|token|handle|parent|uuid|cursor|ref|path)s?$")
_NEW_LENGTH = 8
_ALPHABETS = ("0123456789", "abcdef", "ABCDEF", ascii_lowercase[6:], ascii_lowercase[6:].upper())


class Link(NamedTuple):
    path: str
    source: Source


class Request(NamedTuple):
    data: bytes
    links: tuple[Link, ...] = ()


class Step(NamedTuple):
    """One call. It has one request unless the client streams."""

    method: MethodDescriptor
    requests: tuple[Request, ...]
    label: int = 1

    def having(self, index: int, request: Request) -> "Step":
        return self._replace(
            requests=(*self.requests[:index], request, *self.requests[index + 1 :])
        )


Case: TypeAlias = tuple[Step, ...]


def method_name(method: MethodDescriptor) -> str:
    return f"{method.containing_service.full_name}/{method.name}"


def kind_of(field: FieldDescriptor) -> type | None:
    """Return the type of the values that may be passed on to or from a field, if any may."""
    if field.enum_type is None and field.integer_range is not None:
        return int
    return {FieldDescriptor.TYPE_STRING: str, FieldDescriptor.TYPE_BYTES: bytes}.get(field.type)


def values_in(message: Any) -> dict[str, Any]:
    """Return by path the values that might name something. A zero may, though it is not sent."""
    unsent = (f for f in message.DESCRIPTOR.fields if not (f.has_presence or f.is_repeated))
    values = {field.name: field.default_value for field in unsent if kind_of(field)}
    for path, field, value in islice(tools.walk(message), _MOST_VALUES):
        if type(value) is kind_of(field.map_value or field) and "(" not in path:
            values[path] = value
    return values


@lru_cache(maxsize=_MOST_PATHS)
def leaf(path: str) -> str:
    return match[1] if (match := _LEAF.search(path)) else path


@lru_cache(maxsize=_MOST_PATHS)
def is_identifier(path: str) -> bool:
    return _IDENTIFIER.search(leaf(path)) is not None


def likeness(path: str, other: str) -> int:
    """Return 2 for names such as `id` and `book_ids`, 1 for two that identify things, or 0."""
    ours, theirs = f"_{leaf(path).removesuffix('s')}", f"_{leaf(other).removesuffix('s')}"
    if ours.endswith(theirs) or theirs.endswith(ours):
        return 2
    return int(is_identifier(path) and is_identifier(other))


@lru_cache(maxsize=1024)
def bounds_of(descriptor: Descriptor) -> Bounds:
    return Bounds(Plan(descriptor), DEFAULT_MAX_DEPTH)


@lru_cache(maxsize=1 << 12)
def _target(descriptor: Descriptor, path: str) -> Target:
    return Target(bounds_of(descriptor).plan, path, DEFAULT_MAX_DEPTH)


def with_value(descriptor: Descriptor, data: bytes, path: str, value: Any) -> bytes:
    """Return a request with a value at a path, or with none if it is None."""
    bounds, target = bounds_of(descriptor), _target(descriptor, path)
    root = bounds.root(data)
    target.write(root, lambda: value, existing_spots)
    bounds.minimal.require(root)
    return serialize(root.message)


class Values:
    """What the calls of one sequence have sent and been told so far."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self.known: dict[Source, Any] = {}

    def note(self, label: int, side: str, values: dict[str, Any]) -> None:
        for path, value in values.items():
            self.known[label, f"{side}.{path}"] = value

    def filled(self, step: Step) -> Step:
        """Return the call as it is to be sent."""
        descriptor, requests = step.method.input_type, []
        for data, links in step.requests:
            for path, source in links:
                field = _target(descriptor, path).members[-1].field
                field = field.map_value or field
                if type(self.known.get(source)) is not kind_of(field):
                    like = values_in(bounds_of(descriptor).root(data).message).get(path)
                    self.known[source] = self._new_value(kind_of(field), like)
                value = self.known[source]
                if type(value) is not int or value in (field.integer_range or ()):
                    data = with_value(descriptor, data, path, value)
            requests.append(Request(data, links))
        return step._replace(requests=tuple(requests))

    def _new_value(self, kind: type | None, like: Any) -> Any:
        """A long text keeps its form, which the server may insist on."""
        random = self._random
        if kind is int:
            return random.randrange(10**6, 10**9)
        if kind is bytes:
            return random.randbytes(max(len(like or b""), _NEW_LENGTH))
        places = [at for at, each in enumerate(like or "") if each in "".join(_ALPHABETS)]
        if len(places) < _NEW_LENGTH // 2:
            return "".join(random.choices(ascii_lowercase, k=_NEW_LENGTH))
        letters = list(like)
        for at in places[-_NEW_LENGTH:]:
            letters[at] = random.choice(next(each for each in _ALPHABETS if like[at] in each))
        return "".join(letters)


def record_of(steps: Sequence[Step]) -> Iterator[dict[str, Any]]:
    for method, requests, label in steps:
        written = [
            {"data": to_text(data), "links": {path: list(source) for path, source in links}}
            for data, links in requests
        ]
        yield {"label": label, "method": method_name(method), "requests": written}


def steps_from_record(
    calls: list[dict[str, Any]], find: Callable[[str], MethodDescriptor]
) -> tuple[Step, ...]:
    def request(written: dict[str, Any]) -> Request:
        links = (Link(path, (label, at)) for path, (label, at) in written["links"].items())
        return Request(from_text(written["data"]), tuple(links))

    try:
        read = [(str(c["method"]), tuple(map(request, c["requests"])), c["label"]) for c in calls]
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"the finding's calls are damaged: {error!r}") from None
    return tuple(Step(find(name), requests, label) for name, requests, label in read)
