import bz2
import gzip
import lzma
import random
import sys
from importlib import import_module

import pytest

from dynproto import records
from tests.records.samples import JARS, Jar, read, stream_of, trickle, until_fault, written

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
