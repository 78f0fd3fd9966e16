"""The readers behind `load`. Only a SchemaError may refuse what they are given."""

import base64
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress

import dynproto
from tests.schema import samples
from tests.schema.sources.helpers import java_class, zipped
from tests.support.wire import delimited

_NEXT_FILE = b"\n@@"
_NAMES = ["buf.yaml", "a.proto", "a/a.proto", "a/b.proto", "b/a.proto", "a/buf.yaml", "b/b.py"]


def _load(source: object, **options: object) -> dynproto.DescriptorPool | None:
    with warnings.catch_warnings(), suppress(dynproto.SchemaError):
        warnings.simplefilter("ignore", dynproto.SchemaWarning)
        return dynproto.load(source, **options)
    return None


def schema_file(data: bytes) -> None:
    """An archive, a class, generated code or a written descriptor set, as its content says."""
    _load(data)
    _load(data, skip_invalid=True, allow_unresolved=True, types="Order")


def _file_seeds() -> Iterator[bytes]:
    pool = dynproto.load(samples.SOURCES)
    whole = dynproto.schema.to_descriptor_set(pool)
    files = dynproto.default_pool.message_class("google.protobuf.FileDescriptorSet").FromString(
        whole
    )
    yield dynproto.json_format.MessageToJson(files).encode()
    yield dynproto.text_format.MessageToString(files).encode()
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        yield zipped(samples.SOURCES | {"buf.yaml": "version: v2"}, method)
    for file in pool.files:
        data = file.serialized_pb
        compiled = java_class(data, b"internalBuildGeneratedFileFrom")
        yield compiled
        yield zipped({"A.class": compiled, "a.dist-info/WHEEL": ""}, zipfile.ZIP_STORED)
        yield data[len(delimited(1, file.name)) :]
        yield b'fileDesc("%b");' % base64.b64encode(data).rstrip(b"=")
        yield b"<?php $pool->internalAddGeneratedFile('%b', true);" % delimited(1, data)


def schema_tree(data: bytes) -> None:
    """The parts of the input are the files of a tree. What is kept of it must load by itself."""
    files = dict(zip(_NAMES, data.split(_NEXT_FILE), strict=False))
    strict = _load(zipped(files))
    pool = _load(zipped(files), skip_invalid=True)
    assert strict is None or pool is not None
    if pool is not None:
        assert strict is None or len(strict.files) == len(pool.files)
        assert not pool.files or _load(pool) is not None


def _tree_seeds() -> Iterator[bytes]:
    nut = b"package n; message Nut { optional int32 a = 1; extensions 5; }"
    user = b'package u; import public "%b"; message U { optional n.Nut n = 1; }'
    code = b"AddSerializedFile(%r)" % dynproto.load({"a.proto": nut}).files[0].serialized_pb
    for settings in (
        b"",
        b"version: v2\nmodules:\n  - path: a\n    excludes: [a/c]\n  - {path: b, includes: [b]}",
        b"version: v1beta1\nbuild:\n  roots: [a]",
    ):
        for imported in (b"a.proto", b"a/a.proto", b"b/a.proto"):
            parts = [settings, nut, nut, user % imported, nut.replace(b"n;", b"m;"), b"", code]
            yield _NEXT_FILE.join(parts)


TARGETS = {"schema_file": (schema_file, _file_seeds), "schema_tree": (schema_tree, _tree_seeds)}
