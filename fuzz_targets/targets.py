"""Each target takes any bytes. Only a dynproto.Error may refuse them, and the rest round-trip."""

import gzip
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import dynproto
from dynproto import fuzz, json_format, schema, text_format
from tests.differential import everything
from tests.differential.libraries import Type
from tests.differential.parsing import check_against_upb, observe
from tests.schema import samples
from tests.schema.compiler import cases
from tests.support.oracle import compile_with_protoc

LIBRARY = Path(cases.__file__).with_name("library")


@cache
def _types() -> list[Type]:
    return [Type(everything.descriptor_set(), name) for name in everything.TYPES]


def _split(data: bytes) -> tuple[Type, bytes]:
    """The first byte chooses the type."""
    return _types()[sum(data[:1]) % len(_types())], data[1:]


def _message_seeds(write: Callable[[Any], bytes | str]) -> Iterator[bytes]:
    for index, message_type in enumerate(_types()):
        mutator = fuzz.Mutator(message_type.ours(), max_size=400)
        for _ in range(20):
            written = write(mutator.generate())
            yield bytes([index]) + (written.encode() if isinstance(written, str) else written)


def binary(data: bytes) -> None:
    message_type, payload = _split(data)
    check_against_upb(message_type, payload, observe(message_type, payload))


def building(data: bytes) -> None:
    """A list that grows turns its elements into bytes, which must not show."""
    message_type, payload = _split(data)
    try:
        parsed = message_type.ours().FromString(payload)
    except dynproto.DecodeError:
        return
    built, expected = type(parsed)(), type(parsed)()
    for field, elements in parsed.ListFields():
        if field.message_type is not None and field.is_repeated and not field.is_map:
            for element in islice(cycle(elements), 20):
                _fill(built.GetField(field).add(), element)
            expected.SetField(field, islice(cycle(elements), 20))
    assert built.SerializePartialToString() == expected.SerializePartialToString()
    assert (built, built.IsInitialized()) == (expected, expected.IsInitialized())


def _fill(target: Any, source: Any) -> None:
    target.CopyFrom(source)
    for field, value in source.ListFields():
        target.SetField(field, value)


def _written(parse: Any, write: Any, data: bytes) -> None:
    message_type, payload = _split(data)
    message_class = message_type.ours()
    try:
        text = write(parse(payload, message_class()))
    except dynproto.Error:
        return
    assert write(parse(text, message_class())) == text


def json(data: bytes) -> None:
    _written(json_format.Parse, json_format.MessageToJson, data)
    # An empty target is read into directly, and any other by way of dicts.
    message_type, payload = _split(data)
    results = []
    for unknown in (b"", b"\xf8\xff\xff\x7f\x01"):
        message = message_type.ours().FromString(unknown)
        try:
            json_format.Parse(payload, message, ignore_unknown_fields=True).DiscardUnknownFields()
            results.append(message.SerializePartialToString(max_recursion_depth=1000))
        except json_format.ParseError as error:
            results.append(str(error))
    assert results[0] == results[1]


def text(data: bytes) -> None:
    _written(
        partial(text_format.Merge, allow_unknown_field=True), text_format.MessageToString, data
    )


def _use(file: dynproto.FileDescriptor) -> None:
    for descriptor in file.message_types_by_name.values():
        message = dynproto.GetMessageClass(descriptor)()
        for field in descriptor.fields:
            message.GetField(field)
        message.ParseFromString(b"\xf8\xff\xff\x7f\x01")
        with suppress(dynproto.Error):
            json_format.MessageToJson(message, always_print_fields_with_no_presence=True)


def descriptor(data: bytes) -> None:
    try:
        file = dynproto.DescriptorPool(allow_unresolved=True).AddSerializedFile(data)
    except dynproto.SchemaError:
        return
    _use(file)
    with suppress(dynproto.SchemaError):
        schema.to_source(file)


def _descriptor_seeds() -> Iterator[bytes]:
    for source in cases.SOURCES:
        with suppress(dynproto.SchemaError):
            yield dynproto.load({"a.proto": source}, include=LIBRARY).files[-1].serialized_pb
    for file in dynproto.load(compile_with_protoc(everything.SOURCES)).files:
        yield file.serialized_pb


def proto(data: bytes) -> None:
    try:
        file = dynproto.load({"a.proto": data}, allow_unresolved=True).FindFileByName("a.proto")
    except dynproto.SchemaError:
        return
    _use(file)
    dynproto.load({"a.proto": schema.to_source(file)}, allow_unresolved=True)


def _proto_seeds() -> Iterator[bytes]:
    yield from (source.encode() for source in cases.SOURCES)
    options = (LIBRARY / "options.proto").read_bytes()
    for source in cases.SOURCES:
        if source.startswith('syntax = "proto2"; import "options.proto"'):
            yield options + source.split("\n", 1)[1].encode()


def extractor(data: bytes) -> None:
    with suppress(dynproto.SchemaError):
        schema.extract(data)
    with suppress(dynproto.SchemaError):
        dynproto.load(data, allow_unresolved=True)


def _extractor_seeds() -> Iterator[bytes]:
    for data in samples.serialized_files().values():
        octal = "".join(f"\\{byte:03o}" for byte in data)
        characters = ", ".join(f"'\\{byte:03o}'" for byte in data)
        yield b"\x7fELF\0" + data + b"\0" + gzip.compress(data, mtime=0)
        yield f"DESCRIPTOR = pool.AddSerializedFile({data!r})".encode()
        yield f'const char descriptor_table_protodef_a[] =\n  "{octal}"\n  ;'.encode()
        yield f"const char descriptor_table_protodef_a[] = {{ {characters} }};".encode()
        numbers = ", ".join(map(hex, gzip.compress(data, mtime=0)))
        yield f"var file_a_rawDesc = []byte{{ {numbers}, }}".encode()
        yield f'String[] descriptorData = {{ "{octal[:40]}" +\n "{octal[40:]}" }};'.encode()


TARGETS = {
    "binary": (binary, partial(_message_seeds, lambda message: message.SerializeToString())),
    "building": (building, partial(_message_seeds, lambda message: message.SerializeToString())),
    "descriptor": (descriptor, _descriptor_seeds),
    "json": (json, partial(_message_seeds, json_format.MessageToJson)),
    "text": (text, partial(_message_seeds, text_format.MessageToString)),
    "proto": (proto, _proto_seeds),
    "extractor": (extractor, _extractor_seeds),
}
