"""What an edit leaves of JSON."""

import pytest

import dynproto
from dynproto import json_format, tools
from tests.tools.rewriting.test_text import appending, deleting, setting

CONFIG = """\
{
    "serial": 40213,
    "made": "2031-03-04T05:06:07+01:00",

    "max_size": "0",
    "name": null,
    "dims": [3, "4"],
    "kind": 1,
    "parts": {"01": {"gain": 1e0}},
    "notes": {"a": [1, true], "b": 0.50},
    "extra": {"gain": 1.50, "@type": "x.org/Model", "tags": ["a"]}
}
"""


def edited(Message, text, edit, **options):
    message = json_format.Parse(text, Message(), unknown="keep")
    edit(message)
    return tools.rewrite(text, message, **options)


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (setting("serial", 5), "40213", "5"),
        (setting("serial", 2**60), "40213", f'"{2**60}"'),
        (setting("max_size", 5), '"0"', '"5"'),
        (setting("name", "é"), "null", '"é"'),
        (setting("kind", "GPU"), '"kind": 1', '"kind": 2'),
        (setting("parts[1].max_size", 2), '{"gain": 1e0', '{"max_size": 2, "gain": 1e0'),
        (setting("notes.fields['a'].list_value.values[0].bool_value", True), "[1, t", "[true, t"),
        (setting("extra.tags[0]", "b"), '["a"]', '["b"]'),
        (setting("base.gain", 2), '["a"]}\n', '["a"]},\n    "base": {"gain": 2.0}\n'),
        (deleting("serial"), '    "serial": 40213,\n', ""),
        (deleting("extra"), CONFIG[CONFIG.index(',\n    "extra') : -3], ""),
        (deleting("dims[1]"), '3, "4"', "3"),
        (deleting("notes.fields['a']"), '"a": [1, true], ', ""),
        (appending("dims", 5), '"4"]', '"4", "5"]'),
    ],
)
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_edit_shows(Model, edit, old, new, start, line_end):
    assert CONFIG.count(old) == 1
    before, after = (
        start + each.replace("\n", line_end) for each in (CONFIG, CONFIG.replace(old, new))
    )
    assert edited(Model, before, edit) == after


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("{}", setting("max_size", 1), '{"maxSize": 1}'),
        ('{"name":"a"}', setting("base.dims", [1, 2]), '{"name":"a","base":{"dims":["1","2"]}}'),
        (
            '{\n\t"base": {}\n}',
            setting("base.name", "a"),
            '{\n\t"base": {\n\t\t"name": "a"\n\t}\n}',
        ),
        ('{"file": "a"}', setting("inline", {}), '{"inline": {}}'),
        ('{"tags": ["\\u00e9"]}', appending("tags", "è"), '{"tags": ["\\u00e9", "\\u00e8"]}'),
        ('{"(unknown)": "mAYB", "gain": 1}', deleting("gain"), '{"(unknown)": "mAYB"}'),
    ],
)
def test_other_layouts(Model, before, edit, after):
    assert edited(Model, before, edit) == after


def test_a_zero_is_removed_or_written(Model):
    assert edited(Model, '{"serial": 1}', setting("serial", 0)) == "{}"
    assert edited(Model, '{"serial": 1}', setting("serial", 0), write_zeros=True) == '{"serial": 0}'


def test_what_the_schema_lacks_stays(Model):
    text = '{"later": 1, "kinds": ["TPU", "CPU"]}'
    assert tools.rewrite(text, Model(kinds=[2]), ignore_unknown=True) == text.replace("CPU", "GPU")


def test_a_well_known_type_alone():
    Duration = dynproto.default_pool.message_class("google.protobuf.Duration")
    assert tools.rewrite(' "1.0s"\n', Duration(seconds=2)) == ' "2s"\n'


def test_the_ids_of_opentelemetry_stay_hex():
    source = """syntax = "proto3"; package opentelemetry.proto.trace.v1;
        message Span { bytes trace_id = 1; bytes span_id = 2; }"""
    Span = dynproto.load({"t.proto": source}).message_class("opentelemetry.proto.trace.v1.Span")
    text = f'{{"traceId": "{"AB" * 16}"}}'
    assert tools.rewrite(text, Span(trace_id=b"\xab" * 16, span_id=b"\1" * 8)) == (
        f'{text[:-1]}, "spanId": "{"01" * 8}"}}'
    )
