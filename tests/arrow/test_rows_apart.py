"""No record's values reach another's row, whatever comes before or after it."""

import re
from functools import cache
from random import Random

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynproto
from dynproto import arrow, fuzz, records, tools
from dynproto.wire import read_records
from tests.arrow.twins import decoded_alike
from tests.differential import strategies
from tests.differential.damage import damage
from tests.support.wire import delimited, varint

SOURCE = """
    syntax = "proto3";
    message Jar { int32 size = 1; string label = 2; }
    message Post { string text = 1; Post quoted = 2; }
"""
# The native engine tries its one pass again only this long after an unusual record.
PAUSE = [b""] * 64


@cache
def small(name):
    return dynproto.load({"small.proto": SOURCE}).message_class(name)


def test_a_type_inside_itself():
    Post = small("Post")
    posts = [Post(quoted={"text": "alice"}), *[Post()] * 99, Post(quoted={"text": "bobby"})]
    table = decoded_alike(Post, [post.SerializeToString() for post in posts])
    assert table["quoted"].to_pylist() == [
        delimited(1, b"alice"),
        *[None] * 99,
        delimited(1, b"bobby"),
    ]


def test_a_bad_string_between_good_ones():
    payloads = [delimited(2, b"alice"), b"", b"\x12\x01\xff", delimited(2, b"bobby")]
    table = decoded_alike(small("Jar"), payloads, errors="null")
    assert table["label"].to_pylist() == ["alice", "", None, "bobby"]
    with pytest.raises(records.RecordError, match="record 3"):
        arrow.decode(small("Jar"), payloads)


def awkward(data, random):
    """Return a record whole, sparse, damaged, and with its fields shuffled and repeated."""
    parts = [data[each.start : each.end] for each in read_records(data)] or [varint(900, 1)]
    sparse = random.choice(parts)
    return [
        data,
        sparse,
        damage(data, random),
        sparse + damage(sparse, random),
        b"".join(random.choices(parts, k=4)),
    ]


def check(Type, payloads, *, is_thorough):
    """Each row must give back the message that its record parses to."""
    spaced = [each for payload in payloads for each in (payload, *PAUSE)]
    table = (decoded_alike if is_thorough else arrow.decode)(Type, spaced, errors="null")
    table.validate(full=True)
    table = table.take(list(range(0, len(spaced), 1 + len(PAUSE))))
    errors, encoded = table["(error)"].to_pylist(), arrow.encode(Type, table).to_pylist()
    for payload, error, again in zip(payloads, errors, encoded, strict=True):
        if error is None:
            assert _content(Type, again) == _content(Type, payload)
        elif not re.search("not a valid time|which Arrow's strings|JSON|cannot hold", error):
            with pytest.raises(dynproto.DecodeError):
                Type.FromString(payload)
    if is_thorough:
        alone = arrow.decode(Type, pa.chunked_array([[each] for each in payloads]), errors="null")
        assert _cells(table) == _cells(alone)


def _content(Type, data):
    return Type.FromString(data).SerializePartialToString(deterministic=True)


def _cells(table):
    """As text, since NaN is not equal to itself."""
    return repr(table.drop_columns("(error)").to_pylist())


def test_every_bundled_type():
    descriptors = list(tools.message_types(dynproto.load("bundled:all")))
    assert len(descriptors) > 400
    stride = 1 if settings().max_examples > 100 else 40
    for place, descriptor in enumerate(descriptors):
        Type, random = dynproto.GetMessageClass(descriptor), Random(descriptor.full_name)
        data = (
            fuzz.Mutator(Type, seed=1, max_size=300, rules="ignore").generate().SerializeToString()
        )
        check(Type, awkward(data, random), is_thorough=place % stride == 0)


@settings(max_examples=max(settings().max_examples // 2, 1))
@given(st.data(), strategies.random_types(), strategies.seeds)
def test_random_schemas(data, message_type, seed):
    encodings = data.draw(st.lists(strategies.valid_bytes(message_type), min_size=1, max_size=2))
    payloads = [each for one in encodings for each in awkward(one, Random(seed))]
    check(message_type.ours(), payloads, is_thorough=True)
