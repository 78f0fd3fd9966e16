"""`str` and `repr`."""

from random import Random

import pytest

import dynproto
from dynproto.text_format import MessageToString
from tests.support.wire import varint
from tests.text_format.samples import TYPES, random_message
from tests.text_format.schemas import ours, pools


def test_a_float_is_printed_as_a_float():
    assert str(ours("z.Lamp").FromString(bytes.fromhex("0d3333333f"))) == "gain: 0.7\n"


@pytest.mark.parametrize("show", [str, repr])
def test_redacted_values_are_hidden(show):
    inner = ours("t.Old")(secret="hush", vault={"hush": "hush"}, secrets=[{"text": "hush"}])
    inner.Extensions[pools()[0].FindExtensionByName("t.pin")] = 4242
    message = ours("t.Old")(by_id={1: inner}, text="seen")
    message.any.Pack(inner)
    assert ("seen" in show(message), "hush" in show(message)) == (True, False)
    assert "4242" not in show(message)
    assert "hush" in MessageToString(message)


def test_repr_is_an_expression_for_an_equal_message():
    files, rng = pools()[0].files, Random(1)
    scope = {
        name: dynproto.GetMessageClass(descriptor)
        for file in files
        for name, descriptor in file.message_types_by_name.items()
    }
    checked = 0
    for name in TYPES * 40:
        data = random_message(rng, name).SerializeToString() + varint(999, 1) * rng.randrange(2)
        message = ours(name).FromString(data)
        if "REDACTED" not in repr(message):
            assert eval(repr(message), scope) == message
            checked += 1
    assert checked > 60


def test_printing_any_inside_any_is_limited():
    message = ours("t.Old")()
    for _ in range(300):
        outer = ours("t.Old")()
        outer.any.Pack(message)
        message = outer
    assert "..." in str(message)
    with pytest.raises(dynproto.EncodeError, match="depth"):
        MessageToString(message)
