"""A Protocol Buffers runtime in which the schema is data."""

# It must choose the engine before any module that has a native form is imported.
from dynproto._engine import ENGINE as ENGINE
from dynproto._support.facade import TYPE_CHECKING, offer

__version__ = "0.2.0"

if TYPE_CHECKING:
    from dynproto import arrow as arrow
    from dynproto import dropin as dropin
    from dynproto import fuzz as fuzz
    from dynproto import json_format as json_format
    from dynproto import kafka as kafka
    from dynproto import raw as raw
    from dynproto import records as records
    from dynproto import rpc as rpc
    from dynproto import schema as schema
    from dynproto import text_format as text_format
    from dynproto import tools as tools
    from dynproto import typed as typed
    from dynproto import yaml_format as yaml_format
    from dynproto._support.errors import DecodeError as DecodeError
    from dynproto._support.errors import EncodeError as EncodeError
    from dynproto._support.errors import Error as Error
    from dynproto._support.errors import NotFoundError as NotFoundError
    from dynproto._support.errors import SchemaError as SchemaError
    from dynproto._support.errors import SchemaWarning as SchemaWarning
    from dynproto.descriptor import Descriptor as Descriptor
    from dynproto.descriptor import DescriptorPool as DescriptorPool
    from dynproto.descriptor import EnumDescriptor as EnumDescriptor
    from dynproto.descriptor import EnumValueDescriptor as EnumValueDescriptor
    from dynproto.descriptor import FieldDescriptor as FieldDescriptor
    from dynproto.descriptor import FileDescriptor as FileDescriptor
    from dynproto.descriptor import MethodDescriptor as MethodDescriptor
    from dynproto.descriptor import OneofDescriptor as OneofDescriptor
    from dynproto.descriptor import ServiceDescriptor as ServiceDescriptor
    from dynproto.descriptor import default_pool as default_pool
    from dynproto.records._delimited import read_delimited as read_delimited
    from dynproto.records._delimited import write_delimited as write_delimited
    from dynproto.reflection import DynamicMessage as DynamicMessage
    from dynproto.reflection import GetMessageClass as GetMessageClass
    from dynproto.reflection import UnknownFieldSet as UnknownFieldSet
    from dynproto.schema import load as load

offer(
    __name__,
    {
        "": """
            ENGINE arrow dropin fuzz json_format kafka raw records rpc schema text_format tools
            typed yaml_format
        """,
        "_support.errors": "DecodeError EncodeError Error NotFoundError SchemaError SchemaWarning",
        "descriptor": """
            Descriptor DescriptorPool EnumDescriptor EnumValueDescriptor FieldDescriptor
            FileDescriptor MethodDescriptor OneofDescriptor ServiceDescriptor default_pool
        """,
        "records._delimited": "read_delimited write_delimited",
        "reflection": "DynamicMessage GetMessageClass UnknownFieldSet",
        "schema": "load",
    },
)
