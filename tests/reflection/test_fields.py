"""Getting, setting and clearing one field."""

import math

import pytest

import dynproto
from tests.support.memory import traced
from tests.support.wire import delimited, varint

SAMPLES = {
    "double": 0.1, "float": 0.5, "int64": -(2**63), "uint64": 2**64 - 1, "int32": -(2**31),
    "fixed64": 2**64 - 1, "fixed32": 2**32 - 1, "bool": True, "string": "é😀", "bytes": b"\xff\0",
    "uint32": 2**32 - 1, "sfixed32": -(2**31), "sfixed64": 2**63 - 1, "sint32": 2**31 - 1,
    "sint64": -(2**63), "color": -1,
}  # fmt: skip


@pytest.mark.parametrize(("kind", "value"), SAMPLES.items())
def test_every_scalar_by_attribute_name_number_and_descriptor(Two, kind, value):
    field = Two.DESCRIPTOR.fields_by_name[f"one_{kind}"]
    for key in (field.name, field.number, field):
        message = Two()
        assert not message.HasField(key)
        message.SetField(key, value)
        copy = Two.FromString(message.SerializeToString())
        assert (copy.GetField(key), getattr(copy, field.name)) == (value, value)
        assert type(copy.GetField(key)) is type(value)
        assert copy.ListFields() == [(field, value)]
        copy.ClearField(key)
        assert copy == Two()


def test_declared_defaults_are_read_but_not_present(Two):
    message = Two()
    assert (message.seven, message.hello, message.blue) == (7, "hello", Two.BLUE)
    assert message.tenth == 0.10000000149011612
    assert message.SerializeToString() == b""


def test_presence_decides_whether_a_zero_is_written(Two, Three, Edition):
    assert Two(one_int32=0).SerializeToString() == varint(5, 0)
    assert Three(one_int32=0, one_string="").SerializeToString() == b""
    assert Three(maybe=0).SerializeToString() == varint(75, 0)
    assert Edition(explicit=0, implicit=0).SerializeToString() == varint(1, 0)
    assert (
        math.copysign(1, Three.FromString(Three(one_double=-0.0).SerializeToString()).one_double)
        < 0
    )
    with pytest.raises(ValueError, match="does not have presence"):
        Three().HasField("one_int32")


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("one_int32", 2**31, ValueError),
        ("one_uint64", -1, ValueError),
        ("one_int64", 10**5000, ValueError),
        ("one_int32", 1.5, TypeError),
        ("one_int32", True, TypeError),
        ("one_int32", None, TypeError),
        ("one_double", "1", TypeError),
        ("one_string", b"\xff", ValueError),
        ("one_string", "\ud800", ValueError),
        ("one_bytes", "text", TypeError),
        ("one_color", 9, ValueError),
        ("one_color", "GREEN", ValueError),
        ("one_sink", 1, TypeError),
        ("one_sink", {"one_int32": 1, "one_bytes": 2}, TypeError),
        ("many_int32", [1, "2"], TypeError),
        ("many_string", "abc", TypeError),
        ("counts", [None], TypeError),
        ("counts", {"a": 1, 2: 2}, TypeError),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_a_wrong_value_names_the_field_and_changes_nothing(Two, name, value, error):
    root = Two(many_int32=[5])
    for target in (root, root.inner):
        with pytest.raises(error, match=r"two\.Sink\."):
            setattr(target, name, value)
    with pytest.raises(error, match=r"two\.Sink\."):
        Two(many_sink=[{"one_int32": 1}, {"inner": {name: object() if value is None else value}}])
    assert root == Two(many_int32=[5])


def test_a_misspelt_name_gets_the_nearest(Two):
    with pytest.raises(KeyError, match="did you mean 'hello'"):
        Two().GetField("helo")
    with pytest.raises(KeyError, match="did you mean 'hello'"):
        Two(one_sink={"helo": "x"})
    with pytest.raises(AttributeError):
        Two().helo = "x"


def test_a_oneof_holds_the_last_member_set(Three):
    message = Three(number=1)
    assert message.inner.one_int32 == 0
    assert message.WhichOneof("choice") == "number"
    inner = message.inner
    message.ClearField("inner")
    assert message.number == 1
    inner = message.inner
    inner.one_int32 = 2
    assert (message.WhichOneof("choice"), message.number) == ("inner", 0)
    message.word = ""
    assert (message.WhichOneof("choice"), inner.one_int32) == ("word", 2)
    assert Three(one_sink={"word": "a", "number": 3}).one_sink.WhichOneof("choice") == "number"
    message.ClearField("choice")
    assert message == Three()


def test_an_unset_child_becomes_present_when_written_to(Two):
    message = Two()
    deep = message.one_sink.pack.sink
    assert (len(deep.many_int32), message.ListFields()) == (0, [])
    deep.many_int32.append(1)
    assert message == Two(one_sink={"pack": {"sink": {"many_int32": [1]}}})


def test_what_is_held_keeps_its_values_when_its_parent_is_cleared(Two):
    message = Two(one_sink={"one_int32": 1}, many_int32=[2], counts={"a": 3})
    child, numbers, counts = message.one_sink, message.many_int32, message.counts
    message.Clear()
    child.one_bool = True
    numbers.append(4)
    assert (child.one_int32, numbers, counts, message) == (1, [2, 4], {"a": 3}, Two())


def test_assignment_copies(Two):
    source, message = Two(one_int32=1), Two()
    message.one_sink, message.many_sink, message.sinks = source, [source], {7: source}
    built = Two(one_sink={"many_sink": [source]})
    source.one_int32 = 2
    copies = message.one_sink, message.many_sink[0], message.sinks[7], built.one_sink.many_sink[0]
    assert [each.one_int32 for each in copies] == [1, 1, 1, 1]


def test_names_that_clash_with_python(Lamp):
    lamp = Lamp()
    lamp.SetField("from", "a")
    assert lamp.SerializeToString().hex() == "520161"
    lamp.SetField("Clear", "b")
    lamp.Clear()
    assert lamp == Lamp()
    Odd = dynproto.load({"o.proto": 'syntax = "proto3"; message Odd { int32 self = 1; }'})
    assert Odd.message_class("Odd")(self=1).GetField("self") == 1


def test_extensions(pool, Two):
    extra, extras, spare = (
        pool.FindExtensionByName(f"two.{n}") for n in ("extra", "extras", "spare")
    )
    message = Two(after=1)
    message.Extensions[extra] = 2
    message.Extensions[extras].append(3)
    message.Extensions[spare].SetInParent()
    expected = varint(100, 2) + varint(101, 3) + delimited(102) + varint(200, 1)
    assert message.SerializeToString() == expected
    assert list(Two.FromString(expected).Extensions) == [extra, extras, spare]
    del message.Extensions[extra]
    assert not message.HasExtension(extra)
    with pytest.raises(KeyError, match="does not belong"):
        message.Extensions[pool.FindExtensionByName("y.weight")]


def test_the_class(Two):
    assert type(dynproto.DynamicMessage(Two.DESCRIPTOR, seven=1)) is Two
    assert (Two.SEVEN_FIELD_NUMBER, Two.Color.Name(1), Two.Color.Value("BLUE")) == (83, "RED", 2)
    assert isinstance(Two().leaf, Two.Leaf)
    assert {"seven", "many_sink", "MergeFrom"} <= set(dir(Two()))
    with pytest.raises(TypeError, match="unhashable"):
        hash(Two())


def test_setting_a_string_again_and_again_keeps_memory_flat(Three):
    def set_often():
        message = Three()
        for count in range(200_000):
            message.one_string = f"value {count}"

    assert min(traced(set_often).peak for _ in range(2)) < 50_000
