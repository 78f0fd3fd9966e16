"""Each library behind one face, so that a row's statement is the same for all of them."""

import io
import pickle
from collections import deque
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory, proto
from google.protobuf import text_format as google_text_format
from protobuf import wkt

import dynproto
from benchmarks.workloads import Workload


def _files_of(workload: Workload) -> list[bytes]:
    file_set = descriptor_pb2.FileDescriptorSet.FromString(workload.descriptor_set)
    return [file.SerializeToString() for file in file_set.file]


def ours(workload: Workload) -> dict[str, Any]:
    files = _files_of(workload)

    def load() -> Any:
        pool = dynproto.DescriptorPool()
        for file in files:
            pool.AddSerializedFile(file)
        return pool.message_class(workload.type)

    names = _google_style(load, dynproto.json_format, dynproto.text_format)
    return names | {
        "to_python": dynproto.tools.to_python,
        "sizes": dynproto.tools.sizes,
        "walk": lambda message: deque(dynproto.tools.walk(message), 0),
        "read_stream": lambda data: deque(
            dynproto.read_delimited(names["cls"], io.BytesIO(data)), 0
        ),
        "pickled": lambda message, data: pickle.dumps(message),
    }


def google(workload: Workload) -> dict[str, Any]:
    files = _files_of(workload)

    def load() -> Any:
        pool = descriptor_pool.DescriptorPool()
        for file in files:
            pool.AddSerializedFile(file)
        return message_factory.GetMessageClass(pool.FindMessageTypeByName(workload.type))

    names = _google_style(load, json_format, google_text_format)
    # Extensions are parsed only once their files' classes have been made.
    file_names = [descriptor_pb2.FileDescriptorProto.FromString(file).name for file in files]
    pool = names["cls"].DESCRIPTOR.file.pool
    names["classes"] = message_factory.GetMessageClassesForFiles(file_names, pool)

    def read_stream(data: bytes) -> None:
        stream = io.BytesIO(data)
        while proto.parse_length_prefixed(names["cls"], stream) is not None:
            pass

    # It has no tools, so each of ours is set against its one way through a whole message.
    return names | {
        **dict.fromkeys(("to_python", "sizes", "walk"), json_format.MessageToDict),
        "read_stream": read_stream,
        "pickled": lambda message, data: pickle.dumps(data),
    }


def _google_style(load: Any, json_module: Any, text_module: Any) -> dict[str, Any]:
    cls = load()
    pool = {"descriptor_pool": cls.DESCRIPTOR.file.pool}
    return {
        "load": load,
        "cls": cls,
        "parse": cls.FromString,
        "to_json": lambda message: json_module.MessageToJson(message, indent=None, **pool),
        "from_json": lambda text: json_module.Parse(text, cls()),
        "to_dict": json_module.MessageToDict,
        "from_dict": lambda values: json_module.ParseDict(values, cls()),
        "serialize": cls.SerializeToString,
        "to_text": text_module.MessageToString,
        "from_text": lambda text: text_module.Parse(text, cls()),
    }


def protobuf_py(workload: Workload) -> dict[str, Any]:
    schema = _with_json_names(workload.descriptor_set)

    def load() -> Any:
        return wkt.FileDescriptorSet.from_binary(schema).to_registry().message(workload.type).type

    registry = wkt.FileDescriptorSet.from_binary(schema).to_registry()
    cls = registry.message(workload.type).type
    return {
        "load": load,
        "cls": cls,
        "parse": cls.from_binary,
        "serialize": cls.to_binary,
        "to_json": lambda message: message.to_json(registry=registry),
        "from_json": lambda text: cls.from_json(text, registry=registry),
    }


def _with_json_names(schema: bytes) -> bytes:
    """protobuf-py needs the names that protoc leaves out of embedded descriptors."""
    pool, file_set = dynproto.load(schema), descriptor_pb2.FileDescriptorSet.FromString(schema)
    pending = [(file.package, each) for file in file_set.file for each in file.message_type]
    for scope, message in pending:
        name = f"{scope}.{message.name}".lstrip(".")
        for field in message.field:
            field.json_name = pool.FindFieldByName(f"{name}.{field.name}").json_name
        pending += [(name, each) for each in message.nested_type]
    return file_set.SerializeToString()
