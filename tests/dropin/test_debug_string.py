"""The two writers of upb's `str` agree with each other and with upb. They take any message."""

import threading
from random import Random

import pytest

import dynproto
from dynproto import fuzz
from dynproto.dropin._debug_string import _STYLE, debug_string
from dynproto.text_format._printing.from_values import Printer
from tests.differential import everything
from tests.differential.libraries import Type


def check(message_type, data):
    """Return the text of the bytes, or None if they are no message."""
    cls = message_type.ours()
    try:
        text = debug_string(cls.FromString(data))
    except dynproto.DecodeError:
        return None
    assert text == "".join(Printer(_STYLE).message(cls.FromString(data)))
    return text


@pytest.mark.parametrize("name", everything.TYPES)
def test_random_messages(name):
    message_type = Type(everything.descriptor_set(), name)
    mutator = fuzz.Mutator(message_type.ours(), seed=0, max_size=600)
    samples = [mutator.generate().SerializeToString() for _ in range(30)]
    for data in samples:
        # upb has extensions in the order that it met them, and here that is by number.
        assert check(message_type, data) == str(message_type.theirs().FromString(data))
        assert check(message_type, data + Random(data).choice(samples)) is not None


def test_deep_nesting_on_a_small_stack():
    pool = dynproto.load({"a.proto": 'edition = "2023"; message Link { Link next = 1; }'})
    inner = outer = pool.message_class("Link")()
    for _ in range(1000):
        inner = inner.next
    inner.SetInParent()
    outer = type(outer).FromString(
        outer.SerializeToString(max_recursion_depth=1000), max_recursion_depth=1000
    )
    texts = []
    usual = threading.stack_size(128 * 1024)
    try:
        thread = threading.Thread(target=lambda: texts.append(debug_string(outer)))
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert texts == [debug_string(outer)]
    assert texts[0].count("next {") == 1000
