"""Whole files: small samples of our own, and the real ones in `../shared`, if that is there."""

import io
import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest
from google.protobuf import json_format, proto, text_format

import dynproto
from tests.support.oracle import both_pools, google_class

SHARED = Path(__file__).resolve().parents[3] / "shared"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(not CORPUS.is_dir(), reason="no shared folder")

# Each is kept as text in `samples/`, with its bundled schema and its type. Google's runtime writes
# its other encodings.
_SAMPLES = {
    "model": ("onnx", "onnx.ModelProto"),
    "profile": ("pprof", "perftools.profiles.Profile"),
    "saved_model": ("tensorflow", "tensorflow.SavedModel"),
}


class Entry(NamedTuple):
    path: Path
    schema: Path
    type: str
    encoding: str
    canonical: bool

    def classes(self):
        """Return the entry's message class in dynproto and in Google's library."""
        ours, theirs = _pools(self.schema)
        return ours.message_class(self.type), google_class(theirs, self.type)


@cache
def _pools(schema):
    return both_pools(schema.read_bytes())


@cache
def _scratch():
    return TemporaryDirectory(prefix="dynproto-samples-")


def _last_field_first(message):
    """The same message, in bytes that the encoder would not write."""
    parts = [type(message)(**{field.name: value}) for field, value in message.ListFields()]
    return b"".join(part.SerializeToString() for part in reversed(parts))


def _delimited(*messages):
    stream = io.BytesIO()
    for message in messages:
        proto.serialize_length_prefixed(message, stream)
    return stream.getvalue()


def _encodings(name, group, type_name):
    folder = Path(_scratch().name)
    schema = folder / f"{group}.desc"
    schema.write_bytes(dynproto.schema.to_descriptor_set(dynproto.load(f"bundled:{group}")))
    pool = _pools(schema)[1]
    text = (Path(__file__).with_name("samples") / f"{name}.txtpb").read_bytes()
    message = text_format.Parse(text, google_class(pool, type_name)(), descriptor_pool=pool)
    suffix = "onnx" if group == "onnx" else "pb"
    for file, encoding, content in (
        (f"{name}.{suffix}", "binary", message.SerializeToString()),
        (f"{name}-reordered.{suffix}", "binary", _last_field_first(message)),
        (f"{name}.txtpb", "text", text),
        (f"{name}.json", "json", json_format.MessageToJson(message, descriptor_pool=pool).encode()),
        (f"{name}.stream", "delimited", _delimited(message, type(message)(), message)),
    ):
        (folder / file).write_bytes(content)
        canonical = content == message.SerializeToString()
        yield f"samples/{file}", Entry(folder / file, schema, type_name, encoding, canonical)


@cache
def _files():
    """Return every entry by its name."""
    found = dict(each for name, of in _SAMPLES.items() for each in _encodings(name, *of))
    for row in json.loads((CORPUS / "manifest.json").read_text()) if CORPUS.is_dir() else ():
        path, schema = CORPUS / row["file"], CORPUS / row["schema"]
        canonical = row.get("canonical", False)
        found[row["file"]] = Entry(path, schema, row["type"], row["encoding"], canonical)
    return found


def entries(*encodings):
    """Return the files of the given encodings as pytest parameters."""
    chosen = {name: entry for name, entry in _files().items() if entry.encoding in encodings}
    return [pytest.param(entry, id=name) for name, entry in chosen.items()]
