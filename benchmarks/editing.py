"""How long one edit of a large file takes, against parsing and writing it with Google's library.

Usage: python -m benchmarks.editing

Google's side keeps neither comments nor order, so it does less.
"""

import os
from timeit import Timer

from google.protobuf import descriptor_pb2, text_format

import dynproto
from benchmarks.timing import best_times, figure
from dynproto import tools

Theirs = descriptor_pb2.FileDescriptorSet
Ours = dynproto.default_pool.message_class(Theirs.DESCRIPTOR.full_name)


def ours(original):
    is_text = isinstance(original, str)
    message = dynproto.text_format.Parse(original, Ours()) if is_text else Ours.FromString(original)
    tools.update(message, "file[3].name", "edited.proto")
    return tools.rewrite(original, message)


def theirs(original):
    is_text = isinstance(original, str)
    message = text_format.Parse(original, Theirs()) if is_text else Theirs.FromString(original)
    message.file[3].name = "edited.proto"
    return text_format.MessageToString(message) if is_text else message.SerializeToString()


def originals():
    blob = {"uninterpreted_option": [{"string_value": os.urandom(500_000)}]}
    large = Ours(file=[{"name": "a.proto", "options": blob}] * 180).SerializeToString()
    yield "90 MB of binary", large
    yield "The same, with fields out of order", b"\x78\x01" + large
    files = [descriptor_pb2.FileDescriptorProto.FromString(descriptor_pb2.DESCRIPTOR.serialized_pb)]
    yield "Text", text_format.MessageToString(Theirs(file=files * 10))


def main():
    print("| File | Seconds | Times Google's speed |\n|---|---|---|")
    for name, original in originals():
        jobs = (
            Timer(lambda edit=edit, data=original: edit(data)).timeit for edit in (ours, theirs)
        )
        own, peer = best_times(*jobs, rounds=3)
        print(f"| {name} | {own:.2f} | {figure(peer / own)} |")


if __name__ == "__main__":
    main()
