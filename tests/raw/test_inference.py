"""raw.infer and raw.decode."""

import struct
from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import dynproto
from dynproto import fuzz, raw, schema, tools, wire
from dynproto.raw._inference.scanning import scan_level
from tests.support import corpus
from tests.support.oracle import both_pools, compile_with_protoc, google_class
from tests.support.wire import delimited, fixed32, fixed64, group, nested, packed, varint

F = dynproto.FieldDescriptor
TYPE_NAMES = {getattr(F, name): name[5:].lower() for name in dir(F) if name.startswith("TYPE_")}
RANDOM = Random(0)


def floats(code, *values):
    return struct.pack(f"<{len(values)}{code}", *values)


def declared(field):
    if field.is_map:
        return f"map<{declared(field.map_key)}, {declared(field.map_value)}>"
    name = (field.message_type and field.message_type.well_known_name) or TYPE_NAMES[field.type]
    return f"{'packed' if field.is_packed else 'repeated'} {name}" if field.is_repeated else name


def inferred(*samples, **options):
    """Infer, and check what always holds: nothing is unknown, and the bytes come back."""
    cls = raw.infer(samples, **options)
    for sample in samples:
        message = cls.FromString(sample)
        message.DiscardUnknownFields()
        assert message.SerializeToString() == sample
    return cls.DESCRIPTOR


def entry(key, value):
    return delimited(1, delimited(1, key), value)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ([varint(1, 5), varint(1, -5)], "int64"),
        ([varint(1, RANDOM.getrandbits(64)) for _ in range(20)], "uint64"),
        ([varint(1, 2 * RANDOM.randrange(999) + (n < 2)) for n in range(40)], "sint64"),
        ([varint(1, 2**n) for n in range(4, 30)], "int64"),
        ([varint(1, n % 2) for n in range(5)], "bool"),
        ([varint(1, 1), varint(1, 2) * 2], "repeated int64"),
        ([b"\x0d" + floats("f", value) for value in (0.5, -3.25, 1e-20)], "float"),
        ([b"\x09" + floats("d", value) for value in (0.1, float("inf"))], "double"),
        ([fixed64(1, 1_700_000_000_123_456_789)], "fixed64"),
        ([fixed32(1, 7), fixed32(1, 2**32 - 7)], "sfixed32"),
        ([delimited(1, "hi"), delimited(1, "")], "string"),
        ([delimited(1, "\x1b[1ma bold word in a longer line of a log")], "string"),
        ([delimited(1, RANDOM.randbytes(16)) for _ in range(9)], "bytes"),
        ([packed(1, 3, 224, 224)], "packed int64"),
        ([packed(1, 8, 1), packed(1, 1, 2, 3)], "packed int64"),
        (
            [delimited(1, "stem"), delimited(1, varint(2, 1), delimited(1, "a longer message"))],
            "bytes",
        ),
        ([delimited(1, floats("f", 0.02))], "packed float"),
        ([delimited(1, floats("d", 1, 2.5))], "packed double"),
        ([delimited(1, floats("d", 0.1, 1 / 3))], "packed double"),
        ([delimited(1, varint(1, 8), delimited(2, "name"))], "message"),
        (
            [
                delimited(
                    1, delimited(1, "a text long enough for its length to be a letter too: ......")
                )
            ],
            "message",
        ),
        ([group(1, varint(2, 1)) * 2], "repeated group"),
        ([entry("a", varint(2, 5)) + entry("b", varint(2, 0))], "map<string, int64>"),
        ([delimited(1, varint(1, 1_700_000_000), varint(2, 5))], "Timestamp"),
        (
            [delimited(1, delimited(1, "type.googleapis.com/a.B"), delimited(2, varint(1, 1)))],
            "Any",
        ),
        # The likelier reading of each of these would lose something.
        ([packed(1, 1, 2) + packed(1, 3)], "repeated bytes"),
        ([packed(1, 1, 2), packed(1)], "bytes"),
        ([delimited(1, b"\x01\x80\x00")], "bytes"),
        ([delimited(1, varint(2, 1), varint(1, 1))], "packed int64"),
        ([entry("a", varint(2, 5)) + entry("a", varint(2, 6))], "repeated message"),
        ([entry("a", varint(2, 5)) + entry("b", b"")], "repeated message"),
        ([delimited(1, varint(1, 1_700_000_000), varint(2, 0))], "message"),
        ([delimited(1, delimited(19000, b"\xff\xff"))], "bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_decision_for_a_field(samples, expected):
    assert declared(inferred(*samples).fields[0]) == expected


def test_a_field_that_is_packed_in_some_samples():
    cls = raw.infer([packed(1, 1, 2), varint(1, 3)])
    assert cls.FromString(varint(1, 3) + packed(1, 1, 2)).field1 == [3, 1, 2]


def test_records_that_no_declaration_fits_are_named_and_kept():
    samples = [varint(1, 3), varint(1, 4), fixed32(1, 5) + varint(19000, 1)]
    cls = raw.infer(samples)
    assert "every record of: 1, 19000." in schema.to_source(cls.DESCRIPTOR.file)
    assert cls.FromString(samples[2]).SerializeToString() == samples[2]


def test_fields_out_of_order_take_strong_evidence():
    sample = b"".join(delimited(1, delimited(2, f"name {n}"), varint(1, n)) for n in range(9))
    assert (
        declared(raw.infer([sample], keep_order=False).DESCRIPTOR.fields[0]) == "repeated message"
    )
    assert declared(inferred(sample).fields[0]) == "repeated bytes"


def tree(depth):
    children = delimited(2, tree(depth - 1)) + delimited(3, tree(depth - 1)) if depth else b""
    return delimited(1, "node") + children


@pytest.mark.parametrize("depth", [2, 12])
def test_a_type_inside_itself(depth):
    root = inferred(tree(depth))
    assert [field.message_type for field in root.fields] == [None, root, root]


def test_a_type_in_two_places():
    point = b"\x0d" + floats("f", 1.5) + b"\x15" + floats("f", 2.5)
    pair = varint(1, 1) + varint(2, 2)
    first, second, third, fourth = inferred(
        *map(delimited, (1, 2, 3, 4), (point, point, pair, pair))
    ).fields
    assert first.message_type is second.message_type
    assert third.message_type is not fourth.message_type


def test_the_payloads_of_any_get_their_own_types():
    def holding(name, payload):
        return delimited(1, delimited(1, f"type.googleapis.com/{name}"), delimited(2, payload))

    sample = holding("shop.v1.Pot", varint(1, 3)) + holding("shop.v1.Lid", delimited(1, "tin"))
    message = raw.infer([sample]).FromString(sample)
    assert tools.select(message, "field1.(*).field1") == [3, "tin"]
    compile_with_protoc({"a.proto": schema.to_source(message.DESCRIPTOR.file)})


@pytest.mark.parametrize("wrap", [delimited, group])
def test_deep_samples(wrap):
    sample = nested(wrap, 1, 300 if wrap is delimited else 100, varint(2, 1))
    assert inferred(sample).fields[0].message_type is not None


def test_the_text_of_samples_stays_in_comments():
    sample = delimited(1, "*/ \n} message X {") + delimited(2, "a\\")
    source = schema.to_source(raw.infer([sample], "acme.Note").DESCRIPTOR.file)
    assert '"*/ \\n} message X {"' in source
    _, theirs = both_pools(compile_with_protoc({"a.proto": source}))
    assert google_class(theirs, "acme.Note").FromString(sample).field2 == "a\\"


def test_bad_arguments():
    with pytest.raises(dynproto.DecodeError, match="at byte 2") as raised:
        raw.infer([b"", b"\x08\x01\x0a"])
    assert raised.value.__notes__ == ["in sample 2 of 2"]
    with pytest.raises(ValueError, match="no samples"):
        raw.infer([])
    with pytest.raises(ValueError, match="not a name"):
        raw.infer([b""], "a b")
    with pytest.raises(TypeError, match="expected bytes"):
        raw.infer(["0801"])


@pytest.mark.parametrize(
    "source",
    [
        'syntax = "proto2"; message In { optional int32 field2 = 1; reserved 2 to 9; }'
        "message A { repeated In in = 1; extensions 2 to 9; }",
        'syntax = "proto3"; message In { int32 field2 = 1; } message A { repeated In in = 1; }',
        'edition = "2023"; option features.field_presence = IMPLICIT;'
        "option features.message_encoding = DELIMITED; message In { int32 field2 = 1; }"
        "message A { repeated In in = 1 [features.message_encoding = LENGTH_PREFIXED]; }",
    ],
    ids=["proto2", "proto3", "editions"],
)
def test_an_old_schema_gains_only_what_it_lacks(source):
    Old = dynproto.load({"a.proto": source}).message_class("A")
    sample = delimited(1, varint(1, 4), varint(2, 0), varint(3, 7) * 2) + delimited(
        5, delimited(1, "new")
    )
    new = inferred(sample, known=Old)
    assert [field.name for field in new.fields] == ["in", "field5"]
    inner = {field.name: declared(field) for field in new.fields[0].message_type.fields}
    assert inner == {"field2": "int32", "field2x": "int64", "field3": "repeated int64"}
    assert (
        raw.infer([Old.FromString(sample)]).DESCRIPTOR.file.serialized_pb == new.file.serialized_pb
    )
    compile_with_protoc({"a.proto": schema.to_source(new.file)})


def test_an_old_closed_enum_gains_values():
    source = 'syntax = "proto2"; enum Kind { ONE = 1; } message A { repeated Kind kinds = 1; }'
    new = inferred(
        varint(1, 1) + varint(1, 7), known=dynproto.load({"a.proto": source}).message_class("A")
    )
    assert list(new.fields[0].enum_type.values_by_name) == ["ONE", "KIND_VALUE7"]


@settings(max_examples=40, phases=[Phase.generate])
@given(st.data())
def test_nothing_is_lost_with_random_schemas(data):
    pool = data.draw(fuzz.schemas())
    true_class = dynproto.GetMessageClass(next(iter(pool.files[-1].message_types_by_name.values())))
    mutator = fuzz.Mutator(true_class, seed=data.draw(st.integers(0, 2**32)), max_size=2000)
    messages = [mutator.generate() for _ in range(data.draw(st.integers(1, 12)))]
    cls = raw.infer([each.SerializeToString() for each in messages])
    for message in messages:
        read = cls.FromString(message.SerializeToString())
        read.DiscardUnknownFields()
        assert (
            true_class.FromString(read.SerializeToString()).SerializeToString()
            == message.SerializeToString()
        )
    compile_with_protoc({"a.proto": schema.to_source(cls.DESCRIPTOR.file)})


@pytest.mark.parametrize("entry", corpus.entries("binary"))
def test_real_files_come_back_as_google_reads_them(entry):
    data, theirs = entry.path.read_bytes(), entry.classes()[1]
    cls = raw.infer([data])
    message = cls.FromString(data)
    message.DiscardUnknownFields()
    assert theirs.FromString(message.SerializeToString()) == theirs.FromString(data)


@given(
    st.lists(
        st.sampled_from(b"\0\1\2\x08\x09\x0a\x0b\x0c\x0d\x0e\x13\x14\x7f\x80\xff"), max_size=14
    ).map(bytes)
)
@settings(max_examples=600)
def test_the_scan_reads_what_wire_reads(data):
    level = scan_level(data, [0], [len(data)], 100, 100)
    assert (level is not None) == wire.is_well_formed(data)
    for record in wire.read_records(data) if level else ():
        column = level.columns[record.number << 3 | record.wire_type]
        assert record.value in column.numbers or record.payload_end in column.ends


def test_the_scan_checks_its_bounds():
    with pytest.raises(IndexError):
        scan_level(b"\x08\x01", [0], [99], 100, 100)


def test_decode_gives_a_path_one_reading():
    first, second, real = raw.decode(
        delimited(1, "hi") + delimited(1, "hello") + fixed32(2, 0x3F333333)
    )
    assert (first.likeliest, first.others) == (raw.Reading("text", "hi"), [])
    assert second.likeliest == raw.Reading("text", "hello")
    assert (real.likeliest, real.others) == (
        raw.Reading("float", 0.7),
        [raw.Reading("fixed32", 0x3F333333)],
    )


def test_decode_goes_as_deep_as_it_is_allowed():
    data = nested(group, 1, 900)
    with pytest.raises(dynproto.DecodeError, match="depth"):
        raw.decode(data)
    (field,), levels = raw.decode(data, max_recursion_depth=1000), 0
    while field.likeliest.kind == "group":
        (field,), levels = field.likeliest.value, levels + 1
    assert (levels, field.likeliest.value) == (100, nested(group, 1, 799))
