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
    message Batch { repeated Event events = 1; map<string, string> labels = 2; }
"""
# For each type, a nested message and a field of it, for the rows that get or set one.
_PLACES = {
    "onnx.ModelProto": ("graph.node[0]", "name", "edited"),
    "transit_realtime.FeedMessage": ("entity[0].trip_update.trip", "trip_id", "edited"),
    "sentencepiece.ModelProto": ("trainer_spec", "vocab_size", 1234),
    "google.protobuf.FileDescriptorSet": ("file[0].message_type[0]", "name", "Edited"),
    "Event": ("origin", "port", 8081),
    "Batch": ("events[0].origin", "port", 8081),
    "google.protobuf.Struct": ("", "", None),
    "Wide": ("", "", None),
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


_EVENT = {
    "id": 1_700_000_000_123,
    "name": "checkout.completed",
    "origin": {"host": "web-17.internal", "port": 8080},
    "labels": {"region": "eu-west-1", "tier": "premium"},
    "seconds": 0.25,
}


def _of_our_schema(
    name: str, full_name: str, source: str = SCHEMA, /, **values: object
) -> Workload:
    pool = dynproto.load({"benchmark.proto": source})
    data = pool.message_class(full_name)(**values).SerializeToString()
    return Workload(name, descriptor_set(*pool.files), full_name, data)


def _made_here() -> list[Workload]:
    random = Random(0)
    series = _of_our_schema(
        "packed numbers",
        "Series",
        unit={"name": "requests"},
        counts=[random.getrandbits(random.choice((6, 13, 20, 40))) for _ in range(100_000)],
        levels=[random.gauss(0, 1) for _ in range(100_000)],
    )
    keys = {f"key-{random.getrandbits(40):x}": f"value {index}" for index in range(3000)}
    every_file = descriptor_set(*dynproto.default_pool.files)
    return [
        _embedded("descriptor set", "google.protobuf.FileDescriptorSet", every_file),
        _of_our_schema("one event", "Event", **_EVENT),
        series,
        _of_our_schema("3,000 keys", "Batch", events=[_EVENT], labels=keys),
    ]


def canonical() -> list[Workload]:
    real = _from_corpus("onnx", "gtfs-realtime", "sentencepiece") or _from_onnx_wheel()
    return real + _made_here()


def not_canonical() -> list[Workload]:
    return _from_corpus("pprof", "tf-savedmodel")


def sentencepiece() -> list[Workload]:
    return _from_corpus("sentencepiece")


def with_long_map() -> list[Workload]:
    labels = {f"label-{index}": "value" for index in range(65)}
    return [_of_our_schema("1,000 events", "Batch", events=[_EVENT] * 1000, labels=labels)]


def record() -> list[Workload]:
    labels = {
        "region": "eu-west-1",
        "tier": "premium",
        "browser": "Firefox 140",
        "path": "/cart/items",
    }
    values = {**_EVENT, "labels": labels, "name": "checkout.completed.by.returning.customer.abroad"}
    return [_of_our_schema("170 bytes", "Event", **values)]


def structs() -> list[Workload]:
    struct = dynproto.default_pool.message_class("google.protobuf.Struct")
    made = []
    for name, values in (("one event", _EVENT), ("100 events", {"events": [_EVENT] * 100})):
        message = struct()
        message.update(values)
        made.append(_embedded(name, "google.protobuf.Struct", message.SerializeToString()))
    return made


def wide() -> Workload:
    fields = " ".join(f"int32 f{number} = {number};" for number in range(1, 501))
    source = f'syntax = "proto3"; message Wide {{ {fields} }}'
    return _of_our_schema("500 fields, one set", "Wide", source, f250=1)


def large_model_path() -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def large() -> list[Workload]:
    return [_embedded("all-MiniLM-L6-v2", "onnx.ModelProto", large_model_path().read_bytes())]
