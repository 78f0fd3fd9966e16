"""Tells serialized descriptors from other bytes by their shape. The pool checks their meaning."""

import re
from typing import NamedTuple

from dynproto._support.errors import DecodeError, SchemaError
from dynproto.wire import LENGTH_DELIMITED, VARINT, Record, encode_record, read_record, read_records

MAX_FILE_SIZE = 64 * 2**20
MAX_FILE_RECORDS = 250_000
MAX_FILES = 100_000
LONGEST_NAME = 1023

# The field numbers of FileDescriptorProto.
NAME, PACKAGE, DEPENDENCY, OPTIONS, SOURCE_INFO = 1, 2, 3, 8, 9
SYNTAX, EDITION, OPTION_DEPENDENCY = 12, 14, 15
DEFINITIONS = range(4, 8)
IMPORT_INDEXES = (10, 11)
_REPEATED = {DEPENDENCY, *DEFINITIONS, *IMPORT_INDEXES, OPTION_DEPENDENCY}
_TEXTS_AND_MESSAGES = {*range(NAME, SOURCE_INFO + 1), SYNTAX, OPTION_DEPENDENCY}

# The FileOptions whose tags are one byte long, and so could be mimicked by text.
_SHORT_OPTIONS = {
    1: LENGTH_DELIMITED,
    8: LENGTH_DELIMITED,
    9: VARINT,
    10: VARINT,
    11: LENGTH_DELIMITED,
}
_FIRST_LONG_TAG = 16
_FIRST_SET_EXTENSION = 536_000_000
_EDITIONS = range(900, 100_000)
_SYNTAXES = (b"proto2", b"proto3", b"editions")

_SUFFIXES = (b".proto", b".protodevel")
_PRINTABLE = re.compile(rb"[^\x00-\x1f]+")
_IDENTIFIER = re.compile(rb"\w+")
_PACKAGE = re.compile(rb"[\w.]+")
# The beginning of a definition or of the options, where a descriptor is damaged or respelt.
_UNREAD_PART = re.compile(
    rb"""(?x) ["*2:] [\x80-\xff]{0,4}[\x01-\x7f] \n[\x01-\x7f][A-Za-z_]
           | B [\x80-\xff]{0,4}[\x01-\x7f] (?: [\nBZ][\x01-\x7f][\w./]{3} | [HP][\x01-\x03] )"""
)
# What is left of the next record when the data ends within a few bytes of its start.
_CUT_OFF_END = re.compile(rb"""(?sx) (?: [\x1a"*2:B] .{0,6} | b (?:[\x06\x08] [a-z]{0,7})? ) \Z""")
_FILE_START = re.compile(rb"\n([\x01-\x7f]|[\x80-\xff][\x01-\x07])")
_SET_START = re.compile(rb"\n[\x80-\xff]{0,4}[\x01-\x7f]")


def payload(data: bytes, record: Record) -> bytes:
    return data[record.payload_start : record.payload_end]


def declared_name(data: bytes, start: int = 0) -> bytes:
    """Return the printable name of the descriptor that seems to begin at `start`, or b""."""
    head = _FILE_START.match(data, start)
    if not head:
        return b""
    length = head[1]
    size = length[0] if len(length) == 1 else length[0] & 0x7F | length[1] << 7
    name = data[head.end() : head.end() + size]
    return name if len(name) == size and _PRINTABLE.fullmatch(name) else b""


def has_usual_name(data: bytes, start: int = 0) -> bool:
    return declared_name(data, start).endswith(_SUFFIXES)


def begins_like_descriptors(data: bytes) -> bool:
    """Say whether the first bytes are those of a serialized file or of a set of them."""
    head = _SET_START.match(data)
    return head is not None and (has_usual_name(data) or has_usual_name(data, head.end()))


def split(data: bytes) -> list[bytes] | None:
    """Return the files of a whole FileDescriptorSet or FileDescriptorProto, or else None.

    A set of one file also parses as a file with an unprintable name, so a set is tried first.
    """
    try:
        return _files_of_set(data) or ([data] if is_file(data) else None)
    except DecodeError:
        return None


def name_if_unnamed(data: bytes, name: str) -> bytes:
    """Give a name to a descriptor that has none, as a schema registry stores it."""
    if not data or data[0] >> 3 not in (PACKAGE, DEPENDENCY, *DEFINITIONS):
        return data
    # This name proves nothing, so the contents must be sound to the last byte.
    unusual = encode_record(NAME, b"-") + data
    extent = measure(unusual, 0)
    if extent.end < len(unusual) or not extent.is_descriptor or not is_file(unusual):
        return data
    return encode_record(NAME, name.encode(errors="replace")) + data


def is_placeholder(data: bytes) -> bool:
    """Say whether this is what Go's servers send for an import that they do not have."""
    return data.endswith(encode_record(SYNTAX, b"<unknown:0>"))


def _files_of_set(data: bytes) -> list[bytes]:
    files: list[bytes] = []
    for count, record in enumerate(read_records(data)):
        if count >= MAX_FILES:
            raise SchemaError(f"a descriptor set may have at most {MAX_FILES:,} files")
        if record.number >= _FIRST_SET_EXTENSION and files:
            continue
        file = payload(data, record)
        # A usual name is proof enough here, and a small file is within every limit.
        is_plain = len(file) < MAX_FILE_RECORDS and has_usual_name(file)
        if record.number != 1 or not (is_plain or is_file(file)):
            return []
        files.append(file)
    return files


def is_file(data: bytes) -> bool:
    """Say whether all of `data` is one FileDescriptorProto, with its fields in any order.

    Many short payloads parse as one, so it needs a name ending in .proto, or sound contents.
    """
    names: list[bytes] = []
    is_usual = has_contents = False
    try:
        for count, record in enumerate(read_records(data)):
            if record.number in _TEXTS_AND_MESSAGES and record.wire_type != LENGTH_DELIMITED:
                return False
            if record.number == NAME:
                names.append(payload(data, record))
                is_usual = names[0].endswith(_SUFFIXES) and bool(_PRINTABLE.fullmatch(names[0]))
            elif not is_usual and (record.number in DEFINITIONS or record.number == SYNTAX):
                if not _is_sound(data, record):
                    return False
                has_contents = True
            if len(names) > 1 or (count > MAX_FILE_RECORDS and not (is_usual or has_contents)):
                return False
            if count > MAX_FILE_RECORDS:
                raise too_large()
    except DecodeError:
        return False
    is_named_file = is_usual or (has_contents and any(names))
    if is_named_file and len(data) > MAX_FILE_SIZE:
        raise too_large()
    return is_named_file


def too_large() -> SchemaError:
    return SchemaError(
        f"a file descriptor may have at most {MAX_FILE_SIZE >> 20} MiB "
        f"and {MAX_FILE_RECORDS:,} top-level declarations"
    )


class Extent(NamedTuple):
    """How far a descriptor reaches into the bytes around it, and how many records that is."""

    end: int
    records: int
    is_descriptor: bool


def measure(data: bytes, start: int) -> Extent:
    """Find the end of the descriptor at `start`, where nothing marks it.

    Generators write fields in order of number, so it ends before the first record that is out of
    order or could not be what its tag says.
    """
    limit = min(len(data), start + MAX_FILE_SIZE)
    counts: dict[int, int] = {}
    end, latest, records = start, 0, 0
    while end < limit and data[end] & 7 in (VARINT, LENGTH_DELIMITED):
        try:
            record = read_record(data, end, limit)
        except DecodeError:
            break
        if not _may_follow(record, latest, counts) or not _is_sound(data, record):
            break
        counts[record.number] = counts.get(record.number, 0) + 1
        # Rust's generator lists the import indexes right after the imports.
        if record.number not in IMPORT_INDEXES or latest > DEPENDENCY:
            latest = record.number
        end, records = record.end, records + 1
        if records > MAX_FILE_RECORDS:
            raise too_large()
    is_cut_short = (latest < OPTIONS and _UNREAD_PART.match(data, end) is not None) or (
        latest < SYNTAX and _CUT_OFF_END.match(data, end) is not None
    )
    # FileOptions with a java_package ending in .proto look like a name and options.
    has_contents = not counts.keys() <= {NAME, OPTIONS, SOURCE_INFO}
    return Extent(end, records, has_contents and not is_cut_short)


def _may_follow(record: Record, latest: int, counts: dict[int, int]) -> bool:
    number = record.number
    if number < latest or (number in counts and number not in _REPEATED):
        return False
    if number in IMPORT_INDEXES:
        return record.wire_type == VARINT and record.value < counts.get(DEPENDENCY, 0)
    if number == EDITION:
        return record.wire_type == VARINT and SYNTAX in counts and record.value in _EDITIONS
    if number == OPTION_DEPENDENCY and EDITION not in counts:
        return False
    return number in _TEXTS_AND_MESSAGES and record.wire_type == LENGTH_DELIMITED


def _is_sound(data: bytes, record: Record) -> bool:
    """Say whether a record's payload could be what its field number says."""
    start, end = record.payload_start, record.payload_end
    if record.number in (NAME, DEPENDENCY, OPTION_DEPENDENCY):
        return end - start <= LONGEST_NAME and bool(_PRINTABLE.fullmatch(data, start, end))
    if record.number == PACKAGE:
        return end - start <= LONGEST_NAME and bool(_PACKAGE.fullmatch(data, start, end))
    if record.number == SYNTAX:
        return end - start <= len(b"editions") and data[start:end] in _SYNTAXES
    if record.wire_type == VARINT:
        return True
    try:
        if record.number == OPTIONS:
            return _are_file_options(data, start, end)
        first = read_record(data, start, end)
    except DecodeError:
        return False
    if (first.number, first.wire_type) != (NAME, LENGTH_DELIMITED):
        return False
    if record.number == SOURCE_INFO:
        return not _PRINTABLE.fullmatch(data, start + 1, min(end, start + LONGEST_NAME))
    return bool(_IDENTIFIER.fullmatch(data, first.payload_start, first.payload_end))


def _are_file_options(data: bytes, start: int, end: int) -> bool:
    for option in read_records(data, start, end):
        if (
            option.number < _FIRST_LONG_TAG
            and _SHORT_OPTIONS.get(option.number) != option.wire_type
        ):
            return False
    return True
