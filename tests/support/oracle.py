"""protoc and Google's runtime, which the tests compare dynproto with."""

import os
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_tools import protoc

import dynproto

PROTOC_INCLUDE = Path(str(files("grpc_tools") / "_proto"))
# Where the test extra's wheels put their .proto files.
SITE = PROTOC_INCLUDE.parents[1]
# npm's protoc 36.2, which has edition 2026. That of grpcio-tools does not.
NEWEST_PROTOC = os.environ.get("DYNPROTO_TEST_PROTOC")


class ProtocRefusedError(Exception):
    """protoc refused the sources; its reasons are on stderr."""


def needs_newest_protoc(sources):
    return any('edition = "2026"' in text for text in sources.values())


def compile_with_protoc(sources, *flags):
    """Return the FileDescriptorSet, imports included, of a mapping from file name to text."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in sources.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        output = Path(folder, "set.binpb")
        arguments = [f"-I{folder}", f"-o{output}", "--include_imports", *flags, *sources]
        if needs_newest_protoc(sources):
            failed = subprocess.call([NEWEST_PROTOC, *arguments])
        else:
            failed = protoc.main(["protoc", *arguments, f"-I{PROTOC_INCLUDE}"])
        if failed:
            raise ProtocRefusedError(list(sources))
        return output.read_bytes()


def both_pools(descriptor_set):
    """Return a new dynproto pool and a new Google pool that hold the set's files."""
    ours, theirs = dynproto.DescriptorPool(), descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file:
        ours.AddSerializedFile(file.SerializeToString())
        theirs.Add(file)
    return ours, theirs


def google_class(pool, full_name):
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(full_name))
