import pytest

import dynproto
from tests.json_format.schemas import classes


@pytest.mark.parametrize("prefix", [(), ("x",), ("x/",), ("",)])
def test_pack_agrees_with_google(prefix):
    packed = []
    for Lamp, Bulb in zip(classes("z.Lamp"), classes("z.Bulb"), strict=True):
        lamp = Lamp()
        lamp.extra.Pack(Bulb(watts=4), *prefix)
        packed.append(lamp.SerializeToString())
    assert packed[0] == packed[1]


def test_unpack():
    Lamp, Bulb = classes("z.Lamp")[0], classes("z.Bulb")[0]
    extra, bulb, lamp = Lamp().extra, Bulb(tags=["old"]), Lamp(gain=1)
    extra.Pack(Bulb(watts=4))
    assert extra.TypeName() == "z.Bulb"
    assert extra.Is(Bulb.DESCRIPTOR)
    assert (extra.Unpack(bulb), extra.Unpack(lamp)) == (True, False)
    assert (bulb, lamp) == (Bulb(watts=4), Lamp(gain=1))


def test_deterministic():
    Any, Sink = classes("google.protobuf.Any")[0], classes("three.Sink")[0]
    first, second = Any(), Any()
    first.Pack(Sink(counts={"a": 1, "b": 2}), deterministic=True)
    second.Pack(Sink(counts={"b": 2, "a": 1}), deterministic=True)
    assert first.value == second.value


def test_a_failed_pack_changes_nothing():
    lamp = classes("z.Lamp")[0]()
    with pytest.raises(dynproto.EncodeError):
        lamp.extra.Pack(classes("y.Seal")[0]())
    assert not lamp.HasField("extra")
