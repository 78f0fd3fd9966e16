"""Targets for the code that reads bytes with no schema, and for the path language."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import dynproto
from dynproto import raw, tools, wire

MODEL = (Path(__file__).parents[1] / "examples" / "tiny.onnx").read_bytes()
Model = dynproto.default_pool.message_class("onnx.ModelProto")


def infer(data: bytes) -> None:
    """Whatever is well formed has a schema, which reads it and what it writes."""
    sound = raw.salvage(data).readable
    assert len(raw.decode(sound)) == len(list(wire.read_records(sound)))
    message = raw.infer([sound], keep_order=True).FromString(sound)
    assert type(message).FromString(message.SerializeToString()).ByteSize() == message.ByteSize()


def sizes(data: bytes) -> None:
    message = raw.salvage(data, Model).message
    assert sum(tools.sizes(message).values()) == message.ByteSize()


def path(data: bytes) -> None:
    model = Model.FromString(MODEL)
    with suppress(KeyError, ValueError):
        compiled = tools.Path(Model, data.decode(errors="replace"))
        for match in compiled.find(model):
            assert len(tools.select(model, match.path)) == 1
        tools.delete(model, compiled)


def _paths() -> Iterator[bytes]:
    yield b'graph.node[?op_type == "Add" && length(input) > 1 || !name].input[0:2]'
    yield b"$..[?count(@.dims[*]) >= 1].*"


TARGETS = {
    "infer": (infer, lambda: iter([MODEL])),
    "sizes": (sizes, lambda: iter([MODEL])),
    "path": (path, _paths),
}
