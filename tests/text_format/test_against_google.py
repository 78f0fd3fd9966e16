from random import Random

import pytest
from google.protobuf import text_format as google
from hypothesis import settings

from dynproto import text_format
from tests.differential.libraries import content
from tests.support import corpus
from tests.text_format.samples import TYPES, random_message
from tests.text_format.schemas import ours, pools

FLAGS = [
    "as_one_line",
    "force_colon",
    "pointy_brackets",
    "print_unknown_fields",
    "use_field_number",
    "use_index_order",
    "use_short_repeated_primitives",
]
OPTIONS = [{}, {"as_utf8": False}, {"indent": 3}, *({flag: True} for flag in FLAGS)]
OPTIONS += [dict.fromkeys(FLAGS, True)]


def pairs():
    rng = Random(0)
    for _ in range(settings().max_examples):
        for name in TYPES:
            theirs = random_message(rng, name)
            yield ours(name).FromString(theirs.SerializeToString()), theirs


@pytest.mark.parametrize("options", OPTIONS, ids=" ".join)
def test_output_is_googles(options):
    for message, theirs in pairs():
        expected = google.MessageToString(theirs, descriptor_pool=pools()[1], **options)
        assert text_format.MessageToString(message, **options) == expected


@pytest.mark.parametrize("options", OPTIONS, ids=" ".join)
def test_output_reads_back(options):
    for message, _ in pairs():
        text = text_format.MessageToString(message, **options)
        parsed = text_format.Parse(text, type(message)(), allow_field_number=True)
        assert text_format.MessageToString(parsed, **options) == text


@pytest.mark.parametrize("entry", corpus.entries("text"))
def test_real_files_read_and_print_as_in_googles_library(entry):
    our_class, their_class = entry.classes()
    pool, text = their_class.DESCRIPTOR.file.pool, entry.path.read_bytes()
    message = text_format.Parse(text, our_class())
    expected = google.Parse(text, their_class(), descriptor_pool=pool)
    assert content(message) == content(expected)
    assert text_format.MessageToString(message) == google.MessageToString(
        expected, descriptor_pool=pool
    )
