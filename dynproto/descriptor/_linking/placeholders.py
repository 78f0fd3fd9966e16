"""Stand-ins for the files and types that a pool with `allow_unresolved` does not have."""

from typing import TYPE_CHECKING

from dynproto.descriptor._base import Symbol
from dynproto.descriptor._collections import DescriptorSequence
from dynproto.descriptor._constants import EDITION_2023
from dynproto.descriptor._descriptors import EnumDescriptor, FileDescriptor
from dynproto.descriptor._linking.declaring import Declarations
from dynproto.descriptor._linking.features import Features
from dynproto.descriptor._linking.tables import Draft, Tables
from dynproto.descriptor._serialized.records import (
    EnumRecord,
    FileOptions,
    FileRecord,
    MessageRecord,
    RangeRecord,
)
from dynproto.descriptor._serialized.writer import write
from dynproto.descriptor._stored import freeze
from dynproto.wire import MAX_FIELD_NUMBER

if TYPE_CHECKING:
    from dynproto.descriptor._pool import DescriptorPool


def placeholder_file(pool: "DescriptorPool", name: str) -> FileDescriptor:
    record = FileRecord()
    record.name = name
    return _file(pool, record)


def placeholder_type(pool: "DescriptorPool", kind: type[Symbol], full_name: str) -> Symbol:
    """Return an open enum without values, or a message without fields that takes any extension."""
    home = FileRecord()
    home.name = f"{full_name}.placeholder.proto"
    home.package, _, name = full_name.rpartition(".")
    if kind is EnumDescriptor:
        enum = EnumRecord()
        enum.name = name
        home.enum_type = [enum]
    else:
        numbers = RangeRecord()
        numbers.start, numbers.end = 1, MAX_FIELD_NUMBER + 1
        message = MessageRecord()
        message.name, message.extension_range = name, [numbers]
        home.message_type = [message]
    symbols = Declarations(_file(pool, home), Draft(Tables())).symbols
    freeze(symbols.values())
    return symbols[full_name]


def _file(pool: "DescriptorPool", record: FileRecord) -> FileDescriptor:
    imports: DescriptorSequence[FileDescriptor] = DescriptorSequence()
    return FileDescriptor(
        record.name,
        record.package,
        pool,
        write(record),
        imports,
        imports,
        record,
        FileOptions(),
        EDITION_2023,
        Features(),
        is_placeholder=True,
    )
