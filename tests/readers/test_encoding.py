"""The bytes that the readers write, against Google's library."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from google.protobuf import json_format as google_json
from google.protobuf import text_format as google_text

import dynproto
from dynproto import json_format, text_format
from tests.json_format.schemas import classes
from tests.text_format.schemas import ours, pools, theirs

READERS = {
    "json": (google_json.MessageToJson, json_format.Parse),
    "dict": (google_json.MessageToDict, json_format.ParseDict),
    "text": (google_text.MessageToString, text_format.Parse),
}
readers = pytest.mark.parametrize("reader", READERS)


@readers
@pytest.mark.parametrize("around", [0x80, 1024, 0x4000])
def test_lengths_where_they_take_another_byte(reader, around):
    write, read = READERS[reader]
    for size in range(around - 24, around + 3):
        message = theirs("t.Old")(i32=1, last=2)
        inner = message.child.children.add(text="\n" * size, floats=[1] * min(size // 4, 300))
        inner.by_id[-3].blob = b"\xff" * size
        message.child.children.add().any.Pack(theirs("t.Old")(child={"text": "a" * size}))
        item = pools()[1].FindExtensionByName("t.Loose.loose")
        message.bag.Extensions[item].n = size
        message.row.add(size=size)
        copy = read(write(message, descriptor_pool=pools()[1]), ours("t.Old")())
        assert copy.SerializeToString() == message.SerializeToString()


@readers
def test_a_long_value_deep_inside(reader):
    write, read = READERS[reader]
    root = message = theirs("t.New")()
    for level in range(60):
        message.flag = True
        message = message.child
        message.text = "é" * level
    message.blob = random.Random(0).randbytes(2**21 - 3000)
    assert read(write(root), ours("t.New")()).SerializeToString() == root.SerializeToString()


def test_timestamps_through_the_calendar():
    Timestamp = classes("google.protobuf.Timestamp")[0]
    rng, epoch = random.Random(0), datetime(1970, 1, 1, tzinfo=UTC)
    first = datetime(1, 1, 1, tzinfo=UTC)
    moments = [first + timedelta(seconds=rng.randrange(315_537_897_600)) for _ in range(500)]
    moments += [datetime(2000, 1, 1, tzinfo=UTC) + timedelta(days) for days in range(731)]
    for moment in [first, *moments]:
        text = f"{moment.replace(tzinfo=None).isoformat()}.012Z"
        wanted = Timestamp(seconds=(moment - epoch) // timedelta(seconds=1), nanos=12_000_000)
        assert json_format.ParseDict(text, Timestamp()) == wanted
        assert json_format.Parse(f'"{text}"', Timestamp()) == wanted


@pytest.mark.parametrize(
    "text",
    [
        *(f"{day}T00:00:00Z" for day in ("1900-02-29", "2031-02-29", "2031-04-31", "0000-12-31")),
        *(f"{day}T00:00:00Z" for day in ("2031-00-01", "2031-13-01", "2031-01-00", "2031-1-1")),
        *(f"2031-01-01T{time}" for time in ("24:00:00Z", "00:60:00Z", "00:00:60Z", "00:00:00.Z")),
        *(f"2031-01-01T00:00:00{end}" for end in ("", "z", "ZZ", "s", ".1234567891Z", "Z\\u0000")),
        "",
    ],
)
def test_times_that_do_not_exist(text):
    with pytest.raises(json_format.ParseError):
        json_format.Parse(f'"{text}"', classes("google.protobuf.Timestamp")[0]())


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("0s", (0, 0)),
        ("-0.000000001s", (0, -1)),
        ("-007.25s", (-7, -250_000_000)),
        ("99999999999.999999999s", (99_999_999_999, 999_999_999)),
        ("315576000000s", (315_576_000_000, 0)),
        *((text, None) for text in ("315576000001s", "s", "-s", ".5s", "1.s", "1", "1Z", "1ss")),
    ],
)
def test_durations(text, parts):
    Duration = classes("google.protobuf.Duration")[0]
    if parts is None:
        with pytest.raises(json_format.ParseError):
            json_format.ParseDict(text, Duration())
    else:
        span = json_format.Parse(f'"{text}"', Duration())
        assert (span.seconds, span.nanos) == parts


@pytest.mark.parametrize("count", [0, 7, 8, 40, 300])
@pytest.mark.parametrize(
    ("field", "first", "again"),
    [
        ("counts", "é", r"\u00e9"),
        ("counts", "", ""),
        ("counts", "/" * 200, r"\/" * 200),
        ("counts", "/" * 2000, r"\/" * 2000),
        ("bySize", "1000", "1e3"),
    ],
    ids=["escaped", "empty", "long", "longer", "number"],
)
def test_a_map_notices_a_key_that_is_given_twice(count, field, first, again):
    Old, value = ours("t.Old"), "1" if field == "counts" else '""'

    def text(*keys):
        entries = ", ".join(f'"{key}": {value}' for key in keys)
        return f'{{"{field}": {{{entries}}}}}'

    sound = text(first, *range(count))
    parsed = json_format.Parse(f'{{"children": [{sound}, {text(again)}, {sound}]}}', Old())
    assert [len(each.counts or each.by_size) for each in parsed.children] == [
        count + 1,
        1,
        count + 1,
    ]
    with pytest.raises(json_format.ParseError, match="duplicate key"):
        json_format.Parse(text(first, *range(count), again), Old())


def test_a_wide_type_notices_a_field_that_is_given_twice():
    fields = "".join(f"int32 f_{number} = {number};" for number in range(1, 200))
    Wide = dynproto.load({"a.proto": f'syntax = "proto3"; message W {{ {fields} }}'}).message_class(
        "W"
    )
    every = Wide(**{f"f_{number}": number for number in range(1, 200)})
    assert json_format.Parse(json_format.MessageToJson(every), Wide()) == every
    assert text_format.Parse(str(every), Wide()) == every
    for number in (1, 64, 65, 199):
        with pytest.raises(json_format.ParseError, match="name the same field"):
            json_format.Parse(f'{{"f_{number}": 1, "f{number}": 1}}', Wide())
        with pytest.raises(json_format.ParseError, match="duplicate key"):
            json_format.Parse(f'{{"f_{number}": 1, "f\\u005f{number}": 1}}', Wide())
        with pytest.raises(text_format.ParseError, match="already set"):
            text_format.Parse(f"f_{number}: 1 f_{number}: 1", Wide())
        assert text_format.Parse(f"f_{number}: 0 f_{number}: 1", Wide()).GetField(number) == 1
