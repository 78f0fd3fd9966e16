"""A module in the manner of protoc 3.x's output, cut down to one of each kind of statement."""

import pickle

import backend  # noqa: F401
from google.protobuf import descriptor as _descriptor
from google.protobuf import descriptor_pb2, message, reflection, symbol_database

_FIELD = {"type": 5, "label": 1}
_FILE = descriptor_pb2.FileDescriptorProto(
    name="jar.proto",
    message_type=[
        {
            "name": "Jar",
            "field": [{"name": "size", "number": 1, "oneof_index": 0, **_FIELD}],
            "oneof_decl": [{"name": "measure"}],
            "nested_type": [{"name": "Lid"}],
            "extension_range": [{"start": 100, "end": 200}],
            "options": {"deprecated": True},
        }
    ],
    extension=[{"name": "year", "number": 100, "extendee": ".Jar", **_FIELD}],
)
_UNUSED = dict.fromkeys(["default_value", "message_type", "enum_type", "containing_type"])
_UNUSED |= {"index": 0, "cpp_type": 1, "extension_scope": None, **_FIELD}

DESCRIPTOR = _descriptor.FileDescriptor("jar.proto", "", serialized_pb=_FILE.SerializeToString())
year = _descriptor.FieldDescriptor("year", "year", number=100, is_extension=True, **_UNUSED)
size = _descriptor.FieldDescriptor("size", "Jar.size", number=1, is_extension=False, **_UNUSED)
_JAR_LID = _descriptor.Descriptor("Lid", "Jar.Lid", None, None, [], [], [], [])
_JAR = _descriptor.Descriptor("Jar", "Jar", None, None, [size], [_JAR_LID], [], [])

_JAR_LID.containing_type = _JAR
_JAR.oneofs_by_name["measure"].fields.append(_JAR.fields_by_name["size"])
_JAR.fields_by_name["size"].containing_oneof = _JAR.oneofs_by_name["measure"]
DESCRIPTOR.message_types_by_name["Jar"] = _JAR
DESCRIPTOR.extensions_by_name["year"] = year
symbol_database.Default().RegisterFileDescriptor(DESCRIPTOR)


def _class(name, descriptor, **nested):
    namespace = {"DESCRIPTOR": descriptor, "__module__": __name__, **nested}
    cls = reflection.GeneratedProtocolMessageType(name, (message.Message,), namespace)
    return symbol_database.Default().RegisterMessage(cls)


Jar = _class("Jar", _JAR, Lid=_class("Lid", _JAR_LID))
Jar.RegisterExtension(year)
_JAR.has_options = True
_JAR._options = _descriptor._ParseOptions(descriptor_pb2.MessageOptions(), b"\x18\x01")
DESCRIPTOR._options = None

jar = Jar(size=2)
jar.Extensions[year] = 1999
print(jar.SerializeToString().hex(), jar.WhichOneof("measure"), _JAR.GetOptions().deprecated)
print(pickle.loads(pickle.dumps([jar, Jar.Lid(), Jar])) == [jar, Jar.Lid(), Jar])
try:
    _JAR_LID.containing_type = None
except AttributeError:
    print("a change is refused")
