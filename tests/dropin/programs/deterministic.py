"""Prints the deterministic bytes of each sample, as it was parsed and after it was read."""

import backend
from google.protobuf import struct_pb2


def read(message):
    for field, held in message.ListFields():
        if field.message_type is not None and hasattr(held, "ListFields"):
            read(held)
    return message


prefixes = struct_pb2.Struct()
prefixes.update(dict.fromkeys(["b", "", "ab", "a", "abc", "aa", "é", "a" * 9, "a" * 10], 1))
for message in [*backend.samples(), prefixes]:
    print(message.SerializePartialToString(deterministic=True).hex())
    print(read(message).SerializePartialToString(deterministic=True).hex())
