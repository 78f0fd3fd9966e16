"""Telling from some bytes, or their start, what they hold."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from dynproto import DecodeError, default_pool, wire
from dynproto._support.compressions import form_suffix
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.records._compression import compression_of
from dynproto.records._errors import DamageError
from dynproto.records._framings import grpc_frames, mcap_files, prefixed
from dynproto.records._framings.scanning import scan
from dynproto.records._framings.spellings import DECODERS, START, spelling_of
from dynproto.records._pieces import SINGLE
from dynproto.records._source import CHUNK_SIZE, Source

_FORMS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".txtpb", ".textpb", ".textproto", ".pbtxt", ".prototxt", ".asciipb"), "text"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".b64", ".base64"), "base64"),
    ".hex": "hex",
}
_LEAST_PROOF = 256
_FRAMINGS = {".tfrecord": "tfrecord", ".tfrecords": "tfrecord", ".mcap": "mcap"}
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\0": "an Arrow file",
    b"\x04\x22\x4d\x18": "compressed with LZ4, which must be undone first",
    b"version https://git-lfs": "a Git LFS pointer, not the file that it stands for",
}
DESCRIPTIONS = {
    "mcap": "an MCAP file",
    "tfrecord": "a TFRecord file",
    "grpc": "a gRPC frame, or several",
    "fixed32-be": "a stream of messages, each after a big-endian length of four bytes",
    "fixed32-le": "a stream of messages, each after a little-endian length of four bytes",
    "varint": "a stream of length-prefixed messages",
}
_RECORDS_SAMPLED = 8
LINES_SAMPLED = 8
_TEXT_SAMPLED = 4096
_NARROWEST_WRAP = 60
# Trailers come last, so telling a body by them takes as much memory as the body.
_LONGEST_WEB_BODY = 1 << 25
_LINE_END = re.compile(rb"\r\n?|\n")
_EXTENSION_NAME = rb"\[\s*[A-Za-z_][\w./ -]*\]\s*[:{<]"
_JSON_START = re.compile(START + rb"(?!" + _EXTENSION_NAME + rb")\x1e?[{\[]")
_TEXT_START = re.compile(START + rb"(?:#|[A-Za-z_]\w*+\s*+[:{<]|" + _EXTENSION_NAME + rb")")
# Without a marker, YAML cannot be told from text format.
_YAML_START = re.compile(START + rb"(?:#[^\r\n]*+\s++)*+(?:---\s|%YAML )")
# A bracket alone is not enough in a stream: it is also the length 123 or 91.
JSON_STREAM_START = re.compile(START + rb'(?:\[\s*\]\s*\Z|\[?\s*\{\s*(?:\}|"[^"\n]+"\s*:))')


class Recognized(NamedTuple):
    """What some bytes are, in place of one binary message, and the way to read them if any.

    `first` is the first message in them, or empty.
    """

    cause: str
    framing: str | None = None
    form: str | None = None
    first: bytes = b""
    has_confluent_header: bool = False


def recognize(data: bytes) -> Recognized | None:
    """Say what bytes that failed to parse seem to be: a stream, text, an archive and so on."""
    if foreign := foreign_format(data):
        return Recognized(f"it is {foreign}")
    if (form := spelling_of(data) or written_form(data)) is not None:
        return Recognized(f"it is {form}, not binary", form=form)
    head = data[:CHUNK_SIZE]
    framing = likely_framing(head, is_whole=len(data) == len(head))
    first = b"".join(sample(head, framing)[0][:1]) if framing in prefixed.HEADER_SIZES else b""
    if (header := _confluent_header(data if framing is None else first)) is not None:
        what = f"with Confluent's header, which names schema {header.schema} in a registry"
        if framing is None:
            cause = f"it is a Kafka value {what}; the message starts at byte {header.size}"
            return Recognized(cause, None, None, data[header.size :], True)
        cause = f"it is {DESCRIPTIONS[framing]}, {what}"
        return Recognized(cause, framing, None, first[header.size :], True)
    if framing is None:
        return None
    return Recognized(f"it is {DESCRIPTIONS[framing]}", framing, None, first)


def form_by_name(path: str) -> str | None:
    """Return the form that an extension promises. `.pb` and `.txt` are used for any of them."""
    return _FORMS.get(form_suffix(path))


def framing_by_name(path: str) -> str | None:
    """Return the framing that an extension promises, for a file of many messages."""
    return form_by_name(path) or _FRAMINGS.get(form_suffix(path))


def form_of_text(data: bytes) -> str:
    return "json" if _JSON_START.match(data) else "yaml" if _YAML_START.match(data) else "text"


def written_form(data: bytes) -> str | None:
    """Return "json", "text" or "yaml" if the data starts as that form does."""
    if wire.CONTROL_BYTE.search(data, 0, _TEXT_SAMPLED):
        return None
    form = form_of_text(data)
    return form if form != "text" or _TEXT_START.match(data) else None


def foreign_format(data: bytes) -> str | None:
    """Describe data that starts with the signature of something other than a message."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        text = data[:_TEXT_SAMPLED].decode("utf-16", errors="ignore").encode()
        if written_form(text) or spelling_of(text):
            return "UTF-16 text; save it as UTF-8"
        return (
            "binary that was saved as UTF-16 text, as PowerShell's > does, which loses bytes; "
            'make it again with the program\'s own -o, or with cmd /c "program > file"'
        )
    if name := compression_of(data):
        return f"compressed with {name}"
    return next((name for start, name in _SIGNATURES.items() if data.startswith(start)), None)


def may_start_message(data: bytes) -> bool:
    """Tell whether the bytes are sound records as far as they go."""
    position = wire.walk_to(data, len(data), [wire.OpenRecord(None, len(data))])
    return position == len(data) or wire.runs_out(data, position)


def fault_in_start(data: bytes) -> DecodeError | None:
    """Return the error of any message that starts with these bytes, however it goes on."""
    try:
        default_pool.message_class("google.protobuf.Empty").FromString(data)
    except DecodeError as found:
        if not may_start_message(data[found.offset : found.offset + CHUNK_SIZE]):
            # The parser finds the place quickly, but its error would name that type.
            try:
                wire.read_record(data, found.offset, len(data), DEFAULT_DEPTH)
            except DecodeError as error:
                return error
    return None


def proven_framing(head: bytes) -> str | None:
    if head.startswith(mcap_files.MAGIC):
        return "mcap"
    return "tfrecord" if prefixed.is_tfrecord(head) else None


def is_grpc_web(source: Source) -> bool:
    """Tell whether a source is whole frames, of which the last has a status in its trailers."""
    position = last = 0
    data = source.peek(CHUNK_SIZE)
    while position + 5 <= len(data) and data[position] in grpc_frames.FLAGS:
        last, position = position, position + 5 + int.from_bytes(data[position + 1 : position + 5])
        if position > _LONGEST_WEB_BODY:
            return False
        if position + 64 > len(data):
            data = source.peek(2 * position + 64)
        if position == last + 5 and not any(data[position : position + 64]):
            return False  # A run of zeros is more likely padding.
    has_trailers = position == len(data) > 0 and data[last] & grpc_frames.TRAILERS
    return bool(has_trailers) and b"grpc-status" in data[last:].lower()


def sample(head: bytes, framing: str) -> tuple[list[bytes], int]:
    """Return the first plain records, and how many bytes all the whole ones take."""
    starts, ends, _, used = scan(head, framing, 0, len(head))
    bounds = zip(starts[:_RECORDS_SAMPLED], ends, strict=False)
    return [head[start:end] for start, end in bounds], used


def likely_framing(head: bytes, *, is_whole: bool) -> str | None:
    """Return the binary framing under which the start of a stream holds sound messages."""
    if proven := proven_framing(head):
        return proven
    candidates = ("grpc", "fixed32-be", "fixed32-le", "varint")
    return next((each for each in candidates if _fits(head, each, is_whole)), None)


def may_be_record(payload: bytes) -> bool:
    return wire.is_well_formed(payload) or _confluent_header(payload) is not None


def _fits(head: bytes, framing: str, is_whole: bool) -> bool:
    payloads, used = sample(head, framing)
    if not all(map(may_be_record, payloads)):
        return False
    rest = head[used:]
    if framing == "grpc" and rest[:1] and rest[0] in grpc_frames.FLAGS[1:]:
        return bool(compression_of(rest[5:])) or b"grpc-" in rest[5:].lower()
    if not rest:
        return any(payloads) or head == bytes(5) * (framing == "grpc") != b""
    try:
        _, start = prefixed.read_length(Source(iter([rest])), framing)
    except DamageError:
        start = len(rest) if len(rest) < 5 else 0
    if not start or not may_start_message(rest[start:]):
        return False
    # No message starts with a zero, so that is evidence enough.
    is_long_frame = not is_whole and not used and not head[0] and framing != "varint"
    return is_long_frame or sum(map(bool, payloads)) >= (3 if framing == "varint" else 2)


def _confluent_header(data: bytes) -> wire.ConfluentHeader | None:
    with suppress(DecodeError):
        header = wire.read_confluent_header(data)
        if header.schema and wire.is_well_formed(data, header.size):
            return header
    return None


def judge_lines(data: bytes, spelling: str) -> str:
    """Say if lines of hex or base64 are "one" message or "many", or only "likely" one or many."""
    lines = [line.strip() for line in _LINE_END.split(data.strip(), LINES_SAMPLED + 1)]
    widths = [len(line) for line in lines[: LINES_SAMPLED + 1]]
    lines = lines[:LINES_SAMPLED]
    if len(lines) < 2:
        return "one"
    if spelling == "base64" and any(line.endswith(b"=") for line in lines[: len(widths) - 1]):
        return "many"
    try:
        decoded = [DECODERS[spelling](line) for line in lines]
        numbers = [[each.number for each in wire.read_records(line)] for line in decoded if line]
    except (DamageError, DecodeError):
        return "one"
    is_wrapped = {*widths[:-1]} == {max(widths)} and widths[0] >= _NARROWEST_WRAP
    if is_wrapped:
        return "likely many"
    if spelling == "base64":
        return "many"
    # People break hex after a field, and then the numbers rise from line to line.
    is_spaced = any(b" " in line for line in lines)
    if all(max(above) < min(below) for above, below in pairwise(numbers)):
        return "one" if is_spaced else "likely one"
    return "likely many" if is_spaced else "many"


def likely_alternative(head: bytes, framing: str) -> str | None:
    """Return another framing that suits the start of a stream in which `framing` met a fault."""
    is_whole = len(head) < CHUNK_SIZE
    if framing in prefixed.HEADER_SIZES and framing != "varint" and _fits(head, framing, is_whole):
        return None
    likely = likely_framing(head, is_whole=is_whole)
    if wire.as_text(head, 0, min(len(head), _TEXT_SAMPLED)) is not None and likely != framing:
        # Bad hex is often good base64, which proves nothing.
        likely = written_form(head) or (spelling_of(head) if framing != "hex" else None)
    elif likely is None and framing == "varint" and _is_one_message(head):
        likely = SINGLE
    return None if likely == framing else likely


def _is_one_message(head: bytes) -> bool:
    """It is sound as one, too long to be so by chance, and from the start unsound as a stream."""
    if all(map(wire.is_well_formed, sample(head, "varint")[0][:3])):
        return False
    is_sound = wire.is_well_formed if len(head) < CHUNK_SIZE else may_start_message
    return len(head) >= _LEAST_PROOF and is_sound(head)
