"""Fields that the schema does not declare, in tables."""

from random import Random

import pytest
from google.protobuf import descriptor_pb2
from hypothesis import given, settings
from hypothesis import strategies as st

import dynproto
from dynproto import arrow, fuzz, records
from tests.arrow.test_decoding import STAGES, Job, job, rows_of
from tests.arrow.test_round_trips import TRIPS, fit_times, trips
from tests.arrow.twins import decoded_alike
from tests.differential import strategies
from tests.support.wire import delimited, varint

NEW = varint(99, 1)
PLACES = {
    "the record": NEW,
    "a struct": delimited(13, NEW),
    "an element": job(stages=STAGES) + delimited(5, delimited(2, b"") + delimited(2, NEW)),
    "a map's value": job(named={"j": {}}) + delimited(6, delimited(1, b"k") + delimited(2, NEW)),
    "a map's entry": delimited(6, delimited(1, b"k") + NEW),
    "a time": delimited(8, varint(1, 5) + NEW),
    "a wrapper": delimited(10, NEW),
    "JSON": delimited(11, delimited(6, delimited(1, varint(4, 1) + NEW))),
    "an empty message": delimited(12, NEW),
    "another wire type": delimited(1, b"text"),
}


def messages(payloads):
    return [Job().FromString(each) for each in payloads]


@trips
def test_they_come_back_from_every_place(trip):
    payloads = [job(id=1), *PLACES.values(), b"".join(PLACES.values())]
    table = decoded_alike(Job(), payloads)
    assert table.column_names[-1] == "(unknown)"
    assert str(table.schema).count("(unknown)") == 1
    assert table["(unknown)"].is_null().to_pylist() == [True] + [False] * (len(PLACES) + 1)
    assert messages(arrow.encode(Job(), TRIPS[trip](table)).to_pylist()) == messages(payloads)


def test_dropping():
    payloads = [PLACES["a struct"], PLACES["JSON"]]
    table = decoded_alike(Job(), payloads, unknown="drop")
    assert "(unknown)" not in table.column_names
    for payload in payloads:
        with pytest.warns(UserWarning, match="unknown fields"):
            assert arrow.decode(Job(), [payload], unknown="warn").schema == table.schema


def test_the_column_can_be_picked_and_belongs_to_the_row():
    assert rows_of([job(id=1) + NEW], columns=["id", "(unknown)"]) == [{"id": 1, "(unknown)": NEW}]
    assert rows_of([job(id=1) + NEW], columns=["id"]) == [{"id": 1}]
    found = rows_of([PLACES["an element"] + varint(98, 1)], rows="stages.steps")
    assert [row["(unknown)"] for row in found] == [None, None, None, NEW]


def test_an_edited_table():
    table = arrow.decode(Job(), [PLACES["an element"] + PLACES["a struct"] + NEW])
    (kept,) = arrow.encode(Job(), table.select(["last", "(unknown)"])).to_pylist()
    assert kept == PLACES["a struct"] + NEW
    with pytest.raises(arrow.ColumnError, match=r"row 0.*3 elements that Job\.stages had"):
        arrow.encode(Job(), {"stages": [STAGES], "(unknown)": table["(unknown)"]})
    with pytest.raises(arrow.ColumnError, match=r"row 1.*not valid"):
        arrow.encode(Job(), {"(unknown)": [None, b"\0\x0a\x01\xff"]})


@pytest.mark.parametrize(
    ("payload", "options"),
    [
        (delimited(1, b"text"), {"columns": ["id"]}),
        (delimited(13, varint(1, 1)), {"columns": ["last.host"]}),
        (delimited(13, varint(1, 1)), {"columns": ["last"]}),
        (varint(13, 1), {"columns": ["last.host"]}),
        (delimited(8, delimited(1, b"")), {"columns": ["at"]}),
        (varint(5, 1), {"rows": "stages"}),
    ],
)
def test_a_value_that_would_be_lost_makes_a_bad_record(payload, options):
    with pytest.raises(records.RecordError, match=r"record 2.*cannot read"):
        arrow.decode(Job(), [NEW, payload], **options)
    assert rows_of([NEW, payload], errors="null", **options)[-1]["(error)"]
    arrow.decode(Job(), [payload], unknown="drop", **options)
    assert rows_of([payload], columns=["done"]) == [{"done": False}]


def older(message_type, random):
    """Return the class as it was before some of its schema's fields were added."""
    files = descriptor_pb2.FileDescriptorSet.FromString(message_type.descriptor_set)
    ours = [file for file in files.file if not file.name.startswith("google/")]
    pending = [each for file in ours for each in file.message_type]
    for message in pending:
        pending += message.nested_type
        for field in list(message.field):
            is_free = not message.options.map_entry and not field.HasField("oneof_index")
            is_map = field.type_name.endswith("Entry")
            if is_free and not is_map and random.random() < 0.4:
                message.field.remove(field)
    return dynproto.load(files.SerializeToString()).message_class(message_type.name)


@settings(max_examples=max(settings().max_examples // 2, 1))
@given(st.data(), strategies.random_types(), strategies.seeds)
def test_a_round_trip_under_an_older_schema(data, message_type, seed):
    New, Old = message_type.ours(), older(message_type, Random(seed))
    written = data.draw(st.lists(fuzz.messages(New), min_size=1, max_size=4))
    for message in written:
        fit_times(message, 1)
    table = decoded_alike(Old, [each.SerializeToString() for each in written])
    again = [
        New.FromString(each) for each in arrow.encode(Old, TRIPS["Parquet"](table)).to_pylist()
    ]
    assert [each.SerializeToString(deterministic=True) for each in again] == [
        each.SerializeToString(deterministic=True) for each in written
    ]
