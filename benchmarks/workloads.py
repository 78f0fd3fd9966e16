"""The inputs: real files where there are any, and a few made here."""

import json
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import NamedTuple

from huggingface_hub import hf_hub_download

import dynproto

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"

SCHEMA = """
    syntax = "proto3";
    message Event {
      message Origin { string host = 1; int32 port = 2; }
      int64 id = 1; string name = 2; Origin origin = 3; map<string, string> labels = 4;
      oneof outcome { double seconds = 5; string error = 6; }
    }
    message Series {
      message Unit { string name = 1; }
      Unit unit = 1; repeated int64 counts = 2; repeated float levels = 3;
    }
"""
# For each type, a nested message and a field of it, for the rows that get or set one.
_PLACES = {
    "onnx.ModelProto": ("graph.node[0]", "name", "edited"),
    "transit_realtime.FeedMessage": ("entity[0].trip_update.trip", "trip_id", "edited"),
    "sentencepiece.ModelProto": ("trainer_spec", "vocab_size", 1234),
    "google.protobuf.FileDescriptorSet": ("file[0].message_type[0]", "name", "Edited"),
    "Event": ("origin", "port", 8081),
    "Series": ("unit", "name", "edited"),
    "perftools.profiles.Profile": ("period_type", "unit", 3),
    "tensorflow.SavedModel": ("meta_graphs[0].graph_def.node[0]", "name", "edited"),
}


class Workload(NamedTuple):
    name: str
    descriptor_set: bytes
    type: str
    data: bytes

    @property
    def place(self) -> tuple[str, str, object]:
        return _PLACES[self.type]


def descriptor_set(*roots: dynproto.FileDescriptor) -> bytes:
    """Return a FileDescriptorSet of the files and their imports, imports first."""
    ordered: dict[str, bytes] = {}

    def visit(file: dynproto.FileDescriptor) -> None:
        for dependency in file.dependencies:
            visit(dependency)
        ordered[file.name] = file.serialized_pb

    for root in roots:
        visit(root)
    file_set = dynproto.default_pool.message_class("google.protobuf.FileDescriptorSet")()
    for data in ordered.values():
        file_set.file.add().ParseFromString(data)
    return file_set.SerializeToString()


def _embedded(name: str, full_name: str, data: bytes) -> Workload:
    file = dynproto.default_pool.FindFileContainingSymbol(full_name)
    return Workload(name, descriptor_set(file), full_name, data)


def _from_corpus(*folders: str) -> list[Workload]:
    rows = json.loads((CORPUS / "manifest.json").read_text()) if CORPUS.is_dir() else []
    return [
        Workload(
            row["file"],
            (CORPUS / row["schema"]).read_bytes(),
            row["type"],
            (CORPUS / row["file"]).read_bytes(),
        )
        for row in rows
        if row["file"].startswith(folders)
        and row["encoding"] == "binary"
        and row["type"] in _PLACES
    ]


def _from_onnx_wheel() -> list[Workload]:
    folder = files("onnx") / "backend" / "test" / "data" / "light"
    names = [f"light_{model}.onnx" for model in ("squeezenet", "resnet50", "densenet121")]
    return [_embedded(name, "onnx.ModelProto", (folder / name).read_bytes()) for name in names]


def _made_here() -> list[Workload]:
    pool = dynproto.load({"benchmark.proto": SCHEMA})
    schema, random = descriptor_set(*pool.files), Random(0)
    event = pool.message_class("Event")(
        id=1_700_000_000_123,
        name="checkout.completed",
        origin={"host": "web-17.internal", "port": 8080},
        labels={"region": "eu-west-1", "tier": "premium"},
        seconds=0.25,
    )
    series = pool.message_class("Series")(
        unit={"name": "requests"},
        counts=[random.getrandbits(random.choice((6, 13, 20, 40))) for _ in range(100_000)],
        levels=[random.gauss(0, 1) for _ in range(100_000)],
    )
    every_file = descriptor_set(*dynproto.default_pool.files)
    return [
        _embedded("descriptor set", "google.protobuf.FileDescriptorSet", every_file),
        Workload("map and oneof", schema, "Event", event.SerializeToString()),
        Workload("packed numbers", schema, "Series", series.SerializeToString()),
    ]


def canonical() -> list[Workload]:
    real = _from_corpus("onnx", "gtfs-realtime", "sentencepiece") or _from_onnx_wheel()
    return real + _made_here()


def not_canonical() -> list[Workload]:
    return _from_corpus("pprof", "tf-savedmodel")


def large_model_path() -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def large() -> list[Workload]:
    return [_embedded("all-MiniLM-L6-v2", "onnx.ModelProto", large_model_path().read_bytes())]
