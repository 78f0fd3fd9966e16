"""What an edit leaves of text format."""

import pytest

import dynproto
from dynproto import text_format, tools

CONFIG = """\
# Copyright 2031 Acme
name: 'fig'   # as deployed

# Keep it small.
max_size: 0x10
dims: [ 3, 4 ]
gain: 0
input [
    {
        name: "a"  # first
        kind: 1
    },
    # The mask.
    {
        name: "b"
    }
]
tags: "x"  # one
           # and more of it
tags: "y"
base { serial: 7 }
"""


def edited(Message, text, edit, **options):
    message = text_format.Parse(text, Message(), unknown="keep")
    edit(message)
    return tools.rewrite(text, message, **options)


def setting(path, value):
    return lambda message: tools.update(message, path, value)


def deleting(path):
    return lambda message: tools.delete(message, path)


def appending(path, value):
    return lambda message: tools.append(message, path, value)


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (setting("name", "yam"), "'fig'", "'yam'"),
        (setting("max_size", 255), "0x10", "0xff"),
        (setting("dims[1]", 3), "3, 4", "3, 3"),
        (setting("input[0].kind", "GPU"), "kind: 1", "kind: 2"),
        (setting("gain", 0.5), "gain: 0", "gain: 0.5"),
        (setting("base.name", "c"), "{ serial", "{ name: 'c' serial"),
        (setting("input[1].dims", [1, 2]), '"b"\n', '"b"\n        dims: [1, 2]\n'),
        (setting("limits.cpu", 0), "7 }\n", "7 }\nlimits { key: 'cpu' value: 0 }\n"),
        (deleting("name"), "name: 'fig'   # as deployed\n", ""),
        (deleting("max_size"), "# Keep it small.\nmax_size: 0x10\n", ""),
        (deleting("dims[0]"), "3, 4", "4"),
        (deleting("dims[1]"), "3, 4", "3"),
        (deleting("dims"), "dims: [ 3, 4 ]\n", ""),
        (deleting("input[1]"), '},\n    # The mask.\n    {\n        name: "b"\n    }', "}"),
        (deleting("tags[1]"), 'tags: "y"\n', ""),
        (deleting("tags[0]"), 'tags: "x"  # one\n           # and more of it\n', ""),
        (deleting("base.serial"), "{ serial: 7 }", "{ }"),
        (appending("dims", -1), "3, 4", "3, 4, -1"),
        (appending("tags", "z"), '"y"\n', '"y"\ntags: "z"\n'),
        (
            appending("input", {"serial": 1}),
            "    }\n]",
            "    },\n    {\n        serial: 1\n    }\n]",
        ),
    ],
)
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_only_the_edit_shows(Model, edit, old, new, start, line_end):
    assert CONFIG.count(old) == 1
    before, after = (
        start + each.replace("\n", line_end) for each in (CONFIG, CONFIG.replace(old, new))
    )
    assert edited(Model, before, edit) == after


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("", setting("base.name", "a"), 'base {\n  name: "a"\n}\n'),
        ("# c", setting("serial", 1), "# c\nserial: 1"),
        ("# why\nserial: 1\ngain: 2\n", deleting("serial"), "gain: 2\n"),
        (
            "# proto-message: Model\n# why\nserial: 1\n",
            deleting("serial"),
            "# proto-message: Model\n",
        ),
        ("serial: 1, gain: 2", setting("kind", 1), "serial: 1, kind: CPU, gain: 2"),
        ("serial:1;\n", setting("gain", 2), "serial:1;\ngain:2.0;\n"),
        (
            "base: <\n\tserial: 1\n>\n",
            setting("inline.serial", 2),
            "base: <\n\tserial: 1\n>\ninline: <\n\tserial: 2\n>\n",
        ),
        ("file: 'a'\nname: 'b'\n", setting("inline", {}), "inline {}\nname: 'b'\n"),
        ("dims: 1 name: 'a' dims: [2, 3]", deleting("dims[1]"), "dims: 1 name: 'a' dims: [3]"),
        ("dims: []  # none\n", appending("dims", 1), "dims: [1]  # none\n"),
        ("name: 'a' # b\n 'c' serial: - 1", setting("serial", 2), "name: 'a' # b\n 'c' serial: 2"),
        ("99: 1  # new\n98 { 1: 2 }\n", deleting("98"), "99: 1  # new\n"),
        (
            "limits {key:'a' value:1} limits {value:2 key:'a'}",
            setting("limits.a", 3),
            "limits {key:'a' value:1} limits {value:3 key:'a'}",
        ),
        ("limits {key:'a'} serial: 1 limits {key:'a'}", deleting("limits.a"), "serial: 1"),
        (
            "extra { [x.org/Model] { serial: 01 # c\n name: 'a' } }",
            setting("extra.name", "b"),
            "extra { [x.org/Model] { serial: 01 # c\n name: 'b' } }",
        ),
        (
            "# a\ntags: 'z'  # last\n# b\ntags: 'y'\n",
            lambda message: message.tags.sort(),
            "# b\ntags: 'y'\n# a\ntags: 'z'  # last\n",
        ),
    ],
)
def test_other_layouts(Model, before, edit, after):
    assert edited(Model, before, edit) == after


def test_a_zero_is_removed_or_written(Model):
    assert edited(Model, "serial: 1  # c\n", setting("serial", 0)) == ""
    assert (
        edited(Model, "serial: 1  # c\n", setting("serial", 0), write_zeros=True)
        == "serial: 0  # c\n"
    )


def test_groups_and_message_sets(pool):
    text = "Lid { n: 0x1 }\nbag { [Toy] { name: 'a' } }\n"
    result = edited(pool.message_class("Old"), text, setting("..name", "b"))
    assert edited(pool.message_class("Old"), result, setting("lid.m", 2)) == (
        "Lid { n: 0x1 m: 2 }\nbag { [Toy] { name: 'b' } }\n"
    )


def test_names_that_the_schema_lacks_stay(Model):
    text = "later { a: [1] }\nserial: 1\n"
    assert tools.rewrite(text, Model(serial=2), ignore_unknown=True) == text.replace(": 1", ": 2")
    with pytest.raises(text_format.ParseError, match="later"):
        tools.rewrite(text, Model(serial=2))


def test_a_result_that_would_not_read_back_is_refused(Model):
    with pytest.raises(dynproto.EncodeError, match=r"would not read back.*depth"):
        tools.rewrite("serial: 1", Model(base={"base": {"base": {}}}), max_recursion_depth=2)
