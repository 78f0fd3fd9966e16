"""Says why a file gave no schema, in words that fit its kind."""

import re

from dynproto._support.errors import SchemaError
from dynproto.schema._sources.embedded.java_classes import is_class
from dynproto.schema._sources.embedded.programs import is_program
from dynproto.wire import CONTROL_BYTE

_LITE = "builds for the lite runtime (optimize_for = LITE_RUNTIME) embed none"
_USE_SOURCE = "give the .proto files that it was made from"
_PACKED = re.compile(rb"(?s)\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd|BZh\d|7z\xbc\xaf|.{257}ustar")
_LOOKED_AT = 2**16
# The first pattern that the text has gives the hint.
_TEXTS = (
    (rb"\Aversion https://git-lfs", "it is a Git LFS pointer, so run git lfs pull"),
    (rb"(?i)\A\s*<(?:!doctype html|html)", "it is a web page, so download the raw file instead"),
    (
        rb'\A\W{0,9}[{\[]\s*["{]',
        'as JSON it must be a descriptor set or buf image, {"file": [...]}',
    ),
    (rb"\Aversion: *v[12]", "for buf's configuration, give its folder"),
    (rb"gRPC Python protocol compiler", "this is the gRPC stub; give the _pb2.py beside it"),
    (rb"protoc-gen-go-grpc", "this is the gRPC stub; give the .pb.go beside it"),
    (rb"\A\W{0,3}[A-Za-z0-9+/_\r\n-]{16,}=*\s*\Z", "it looks like base64, but not of a descriptor"),
    (
        rb"#include <google/protobuf/message\.h>|#include \"google/protobuf/message\.h\"",
        "this is the header; give the .pb.cc beside it",
    ),
    (rb"GeneratedMessageLite|::MessageLite|message_lite\.h", _LITE),
    (rb"(?s)\A<\?php.*?Google\\Protobuf", "PHP keeps the descriptors in the folder GPBMetadata"),
    (rb"generated_pool\.build do", f"Ruby code before protoc 23 embeds none, so {_USE_SOURCE}"),
    (rb"protoc-gen-es v[01]\.", f"protobuf-es before version 2 embeds none, so {_USE_SOURCE}"),
    (rb"protoc-gen-es v", "give the generated .js or .ts file, which a .d.ts only declares"),
    (rb"com\.google\.protobuf\.", "Java keeps the descriptor in the outer class; give the folder"),
    (rb"DO NOT EDIT|@generated", f"this generated code has none, so {_USE_SOURCE}"),
)


def why_nothing(data: bytes) -> SchemaError:
    if not data:
        return SchemaError("it is empty")
    if is_program(data):
        hint = f"{_LITE}, and packed programs hide them"
        return SchemaError("found no descriptors in this program", hint=hint)
    if is_class(data):
        hint = "only a file's outer class has one, so give the jar or folder"
        return SchemaError(
            "found no descriptor in this class",
            hint=_LITE if b"GeneratedMessageLite" in data else hint,
        )
    if _PACKED.match(data):
        return SchemaError("found no descriptors in this compressed file", hint="unpack it first")
    reason = (
        "found no schema: this is not .proto source or a descriptor set, and it embeds no "
        "descriptors"
    )
    head = data[:_LOOKED_AT]
    hint = next((hint for pattern, hint in _TEXTS if re.search(pattern, head)), "")
    if not hint and CONTROL_BYTE.search(head):
        hint = "if it is a message, it does not hold its own schema"
    return SchemaError(reason, hint=hint)
