"""What is timed. A row's `setup` and `statement` run in the names that a library supplies."""

from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks import libraries
from benchmarks.workloads import Workload


class Row(NamedTuple):
    label: str
    target: float | None
    statement: str
    setup: str = ""
    peer: Callable[[Workload], dict[str, Any]] = libraries.google
    peer_name: str = "upb"


def read_all(message: Any) -> Any:
    for field, value in message.ListFields():
        if field.message_type is None:
            for _ in value if field.is_repeated else ():
                pass
        elif not field.is_repeated:
            read_all(value)
        elif hasattr(value, "values"):
            for child in value.values():
                if hasattr(child, "ListFields"):
                    read_all(child)
        else:
            for child in value:
                read_all(child)
    return message


def plain(message: Any) -> Any:
    """Return a message's declared fields as dicts and lists."""
    if hasattr(message, "ListFields"):
        return {f.name: plain(value) for f, value in message.ListFields() if not f.is_extension}
    if hasattr(message, "items"):
        return {key: plain(value) for key, value in message.items()}
    return list(map(plain, message)) if hasattr(message, "append") else message


def fill(message: Any, values: dict[str, Any]) -> Any:
    """Build as most programs do, with `add`, `extend` and assignment."""
    for name, value in values.items():
        if type(value) is dict:
            held = getattr(message, name)
            fill(held, value) if hasattr(held, "ListFields") else held.update(value)
        elif type(value) is not list:
            setattr(message, name, value)
        elif type(value[0]) is dict:
            held = getattr(message, name)
            for each in value:
                fill(held.add(), each)
        else:
            getattr(message, name).extend(value)
    return message


HELPERS = {"read_all": read_all, "plain": plain, "fill": fill}

_HELD = "m = parse(data); held = m.{holder}"
_VALUES = "values = plain(parse(data))"
_JSON = "text = to_json(parse(data))"

PARSE = Row("Parse", 3, "parse(data)")
READ = Row("Parse, read every field", 1.5, "read_all(parse(data))")
EDIT = Row(
    "Parse, change a field, serialize",
    3,
    "m = parse(data); m.{holder}.{field} = {value!r}; m.SerializeToString()",
)


def _whole_messages(make: str, suffix: str) -> list[Row]:
    return [
        Row(f"Serialize{suffix}", 1, "m.SerializeToString()", f"m = {make}"),
        Row(f"CopyFrom{suffix}", 1, "cls().CopyFrom(m)", f"m = {make}"),
        Row(f"MergeFrom{suffix}", 1, "t = cls(); t.MergeFrom(m); t.MergeFrom(m)", f"m = {make}"),
        Row(f"=={suffix}", 1, "m == other", f"m = {make}; other = {make}"),
    ]


WHOLE_MESSAGES = _whole_messages("read_all(parse(bytes(bytearray(data))))", ", after reading")
# Reading keeps a message's bytes. These have none, so they measure the encoder itself.
BUILT_MESSAGES = _whole_messages("fill(cls(), plain(parse(data)))", ", after building")
BINARY = [
    PARSE,
    READ,
    EDIT,
    *WHOLE_MESSAGES,
    *BUILT_MESSAGES,
    Row("Build by constructor, serialize", 1.5, "cls(**values).SerializeToString()", _VALUES),
    Row("Build field by field, serialize", 1.5, "fill(cls(), values).SerializeToString()", _VALUES),
    Row("Get a field", 1.5, "held.{field}", _HELD),
    Row("Set a field", 1.5, "held.{field} = {value!r}", _HELD),
]
_PY = {"peer": libraries.protobuf_py, "peer_name": "protobuf-py"}
FORMATS = [
    Row("JSON out", 15, "to_json(m)", "m = parse(data)", peer_name="json_format"),
    Row("JSON in", 15, "from_json(text)", _JSON, peer_name="json_format"),
    Row("JSON out", 1, "to_json(m)", "m = parse(data)", **_PY),
    Row("JSON in", 1, "from_json(text)", _JSON, **_PY),
    Row("Text out", 10, "to_text(m)", "m = parse(data)", peer_name="text_format"),
    Row("Text in", 10, "from_text(text)", "text = to_text(parse(data))", peer_name="text_format"),
    Row("Load a schema, make a message", 1.5, "load()()", **_PY),
]
NOT_CANONICAL = [PARSE._replace(target=None), READ._replace(target=None), EDIT._replace(target=0.7)]
LARGE = [row._replace(target=None) for row in (PARSE, READ, EDIT, *BUILT_MESSAGES)]
PURE = [
    row._replace(label=f"Pure engine: {row.label.lower()}", target=1.5, peer_name="pure Python")
    for row in (PARSE, WHOLE_MESSAGES[0]._replace(label="Serialize"))
]
