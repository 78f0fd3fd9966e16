import bz2
import gzip
import io
import lzma
import random
import sys
import zlib
from importlib import import_module

import pytest

from dynproto import records
from tests.records.samples import JARS, Jar, read, stream_of, trickle, until_fault, written
from tests.support.memory import traced

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
LIBRARIES = {"gz": gzip, "zst": zstd, "bz2": bz2, "xz": lzma}
each_library = pytest.mark.parametrize("library", LIBRARIES.values(), ids=LIBRARIES)
DATA = stream_of("varint")


@pytest.mark.parametrize("extension", LIBRARIES)
def test_the_extension_chooses_how_to_write(extension, tmp_path):
    path = tmp_path / f"jars.{extension}"
    records.write(path, JARS)
    assert LIBRARIES[extension].decompress(path.read_bytes()) == DATA


@each_library
def test_the_content_chooses_how_to_read(library):
    joined = library.compress(DATA[:5]) + library.compress(DATA[5:]) + bytes(8)
    assert read(joined, "varint") == list(records.read(Jar, trickle(joined))) == JARS
    many = [Jar(label="x" * 1000)] * 500
    assert read(library.compress(written(many, "json")), "json") == many


@each_library
@pytest.mark.parametrize("framing", ["varint", "hex", "json"])
def test_a_cut_file_yields_only_whole_records(library, framing):
    generator = random.Random(0)
    jars = [Jar(size=size, label=generator.randbytes(50).hex()) for size in range(40)]
    first, second = (library.compress(written(part, framing)) for part in (jars[:20], jars[20:]))
    found, error = until_fault(first + second[: len(second) // 2], framing)
    assert (found, error.number) == (jars[: len(found)], len(found) + 1)
    assert len(found) >= 20
    assert "cut off" in error.reason


@each_library
def test_a_damaged_second_stream_is_not_taken_for_padding(library):
    whole = library.compress(DATA)
    found, error = until_fault(whole + b"?" + whole[1:], "varint")
    assert (found, error.offset, "damaged" in error.reason) == (JARS, len(DATA), True)


@pytest.mark.parametrize("framing", ["fixed32-le", "tfrecord"])
@pytest.mark.parametrize("size", [0x8B1F, 0x088B1F])
def test_a_length_that_starts_as_gzip_does(framing, size):
    jars = [Jar(label="x" * (size - 4))]
    data = written(jars, framing)
    assert (data[:2], read(data, framing)) == (b"\x1f\x8b", jars)


def skippable(variant, size):
    return bytes([0x50 + variant]) + b"\x2a\x4d\x18" + size.to_bytes(4, "little") + bytes(size)


@pytest.mark.parametrize(
    "start", [skippable(0, 0), skippable(15, 9), skippable(3, 200_000) * 2], ids=len
)
def test_zstd_may_start_with_skippable_frames(start):
    assert read(start + zstd.compress(DATA) + start, "varint") == JARS


def test_a_message_may_start_as_a_skippable_frame_does():
    data = b"\x50\x2a\x4d\x18\x01\x00\x00\x08\x01"
    assert [each.data for each in records.Reader(io.BytesIO(data))] == [data]


def test_a_long_window_of_zstd_is_read_within_the_limit():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 29})
    data = packer.compress(DATA) + packer.flush()
    assert read(data, "varint") == JARS
    with pytest.raises(records.RecordError, match="window"):
        read(data, "varint", max_record_size=1 << 20)


@pytest.mark.parametrize("level", [0, 1, 6, 9])
@pytest.mark.parametrize("framing", [None, "tfrecord"])
def test_the_zlib_option_of_tfrecord_is_recognized(level, framing):
    data = io.BytesIO(zlib.compress(stream_of("tfrecord"), level))
    assert list(records.Reader(data, framing).messages(Jar)) == JARS


@pytest.mark.parametrize("start", [b"", b"\x08\x01" * 1000], ids=len)
@pytest.mark.parametrize("expect", [None, "text"])
def test_a_compressed_run_of_zeros_is_refused_early(start, expect):
    data = zstd.compress(start) + zstd.compress(bytes(1 << 22)) * 64

    def refuse():
        with pytest.raises(records.RecordError):
            list(records.Reader(io.BytesIO(data), expect=expect))

    assert traced(refuse).peak < 8 << 20


@pytest.mark.parametrize("framing", sorted({*records.FRAMINGS} - {"mcap"}))
def test_the_size_of_a_record_can_be_limited(framing):
    jars, found = [Jar(size=1), Jar(label="x" * 300)], []
    with pytest.raises(records.RecordError, match="limit of 200 bytes"):
        found.extend(
            records.read(Jar, io.BytesIO(written(jars, framing)), framing, max_record_size=200)
        )
    assert found == jars[:1]


def test_the_limit_holds_inside_a_compressed_frame():
    data = written([Jar(label="x" * (1 << 24))], "grpc", frame_compression="gzip")

    def refuse():
        with pytest.raises(records.RecordError, match="limit of 100000 bytes"):
            read(data, "grpc", max_record_size=100_000)

    assert traced(refuse).peak < 1 << 20
