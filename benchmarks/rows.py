"""What is timed. A row's `setup` and `statement` run in the names that a library supplies."""

from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks import libraries, workloads
from benchmarks.workloads import Workload
from dynproto.wire import encode_varint


class Row(NamedTuple):
    label: str
    statement: str
    setup: str = ""
    peer: Callable[[Workload], dict[str, Any]] = libraries.google
    peer_name: str = "Google"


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


HELPERS = {"read_all": read_all, "plain": plain, "fill": fill, "encode_varint": encode_varint}

_HELD = "m = parse(data); held = m.{holder}"
_VALUES = "values = plain(parse(data))"

PARSE = Row("Parse", "parse(data)")
READ = Row("Parse, read every field", "read_all(parse(data))")
EDIT = Row(
    "Parse, change a field, serialize",
    "m = parse(data); m.{holder}.{field} = {value!r}; m.SerializeToString()",
)


_BUILT = "m = fill(cls(), plain(parse(data)))"
# A message that is built field by field has no bytes, so these measure the encoder itself.
BUILT_MESSAGES = [
    Row("Serialize, after building", "m.SerializeToString()", _BUILT),
    Row("CopyFrom, after building", "cls().CopyFrom(m)", _BUILT),
    Row("MergeFrom, after building", "t = cls(); t.MergeFrom(m); t.MergeFrom(m)", _BUILT),
    Row("==, after building", "m == other", f"{_BUILT}; other = m; {_BUILT}"),
]
BINARY = [
    PARSE,
    READ,
    EDIT,
    *BUILT_MESSAGES,
    Row("Build by constructor, serialize", "cls(**values).SerializeToString()", _VALUES),
    Row("Build field by field, serialize", "fill(cls(), values).SerializeToString()", _VALUES),
    Row("Get a field", "held.{field}", _HELD),
    Row("Set a field", "held.{field} = {value!r}", _HELD),
]
_PY = {"peer": libraries.protobuf_py, "peer_name": "protobuf-py"}
_JSON = "text = to_json(parse(data))"
_TEXT = "text = to_text(parse(data))"
_DICTS = "values = to_dict(parse(data))"
FORMATS = [
    Row("Bytes to JSON", "to_json(parse(data))"),
    Row("JSON to bytes", "serialize(from_json(text))", _JSON),
    Row("Bytes to JSON", "to_json(parse(data))", **_PY),
    Row("JSON to bytes", "serialize(from_json(text))", _JSON, **_PY),
    Row("Bytes to text", "to_text(parse(data))"),
    Row("Text to bytes", "serialize(from_text(text))", _TEXT),
    Row("Bytes to dicts, by MessageToDict", "to_dict(parse(data))"),
    Row("Bytes to dicts, by to_python", "to_python(parse(data))", peer_name="MessageToDict"),
    Row("Dicts to bytes", "serialize(from_dict(values))", _DICTS),
    Row("Bytes to sizes", "sizes(parse(data))", peer_name="MessageToDict"),
    Row("Parse, walk", "walk(parse(data))", peer_name="MessageToDict"),
]
SCHEMAS = [
    Row("Load a schema, make a message", "load()()"),
    Row("Load a schema, make a message", "load()()", **_PY),
]
NOT_CANONICAL = [PARSE, READ, FORMATS[0], EDIT]
LARGE = [PARSE, READ, EDIT, *BUILT_MESSAGES]
PURE = [
    row._replace(label=f"Pure engine: {row.label.lower()}", peer_name="pure Python")
    for row in (PARSE, BUILT_MESSAGES[0])
]

_EDIT_A_PIECE = "m = parse(data); m.pieces[100].score = 0.5; m.SerializeToString()"
_STREAM = "stream = (encode_varint(len(data)) + data) * 2000"
_STRUCT = "values = to_dict(parse(data))"
# Each has workloads of its own.
SINGLE_JOBS = [
    (Row("Change one piece of a SentencePiece model", _EDIT_A_PIECE), workloads.sentencepiece),
    (EDIT._replace(label="Change a field beside a map of 65"), workloads.with_long_map),
    (Row("Read 170-byte delimited records", "read_stream(stream)", _STREAM), workloads.record),
    (Row("Struct.update", "cls().update(values)", _STRUCT), workloads.structs),
    (
        Row(
            "Pickle a small message",
            "pickled(m, data)",
            "m = parse(data)",
            peer_name="its bytes",
        ),
        workloads.record,
    ),
]
