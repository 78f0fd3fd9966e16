"""What other programs write, and the names that Google's library has."""

import inspect
import pickle

import pytest
from google.protobuf import json_format as google_json
from google.protobuf import text_format as google_text

import dynproto
from dynproto import json_format, text_format
from tests.json_format.schemas import classes
from tests.text_format.schemas import ours


@pytest.mark.parametrize(
    ("written", "value"),
    [("0x1", True), ("01", True), ("0X01", True), ("00", False), ("0x0", False)],
)
def test_a_bool_in_any_base(written, value):
    message = text_format.Parse(f"flag: {written}", ours("t.Old")())
    assert message.HasField("flag")
    assert message.flag is value


@pytest.mark.parametrize("written", ["2", "0x2", "-0", "1.0", "08", "TRUE"])
def test_what_is_no_bool(written):
    with pytest.raises(text_format.ParseError, match="expected true or false"):
        text_format.Parse(f"flag: {written}", ours("t.Old")())


@pytest.mark.parametrize(
    "marker", ["goo.gle/debugonly  \n", "goo.gle/debugstr ", "goo.gle/debugproto\n"]
)
@pytest.mark.parametrize("lenient", [False, True])
def test_the_debug_output_of_cpp_is_named(marker, lenient):
    with pytest.raises(text_format.ParseError, match=r"^2:1: goo.gle/.* debug output of C\+\+"):
        text_format.Parse(f"\n{marker}i32: 1", ours("t.Old")(), allow_unknown_field=lenient)


def test_an_empty_as_go_packs_it():
    Any = classes("google.protobuf.Any")[0]
    url = "x/google.protobuf.Empty"
    assert json_format.Parse(f'{{"@type": "{url}", "value": {{}}}}', Any()) == Any(type_url=url)
    for value in ({"a": 1}, [], None):
        with pytest.raises(json_format.ParseError, match="has no field 'value'"):
            json_format.ParseDict({"@type": url, "value": value}, Any())


def test_custom_json_names_of_enum_values():
    source = """
        edition = "2026";
        import "google/protobuf/json_enumvalue_options.proto";
        enum E {
          E_NONE = 0;
          E_BAR = 1 [(pb.enumvalue.json).string = "custom"];
          E_ODD = 2 [(pb.enumvalue.json).string = "\\"é\\""];
          E_BLANK = 3 [(pb.enumvalue.json).string = ""];
          E_REAL = 4 [(pb.enumvalue.json).string = "1.5"];
        }
        message M { repeated E e = 1; }
    """
    M = dynproto.load({"a.proto": source}).message_class("M")
    text = r'{"e": ["custom", "E_BAR", "\"é\"", "", "1.5", "\u0031.5", "4"]}'
    assert json_format.Parse(text, M()).e == [1, 1, 2, 3, 4, 4, 4]
    assert json_format.ParseDict({"e": ["custom", '"é"', "", "1.5"]}, M()).e == [1, 2, 3, 4]
    with pytest.raises(text_format.ParseError, match="no value named 'custom'"):
        text_format.Parse("e: custom", M())


def test_only_proto2_strings_take_bytes_that_are_not_utf8():
    assert text_format.Parse(r'text: "\303\303"', ours("t.Old")()).text == b"\xc3\xc3"
    with pytest.raises(text_format.ParseError, match=r"^1:7: .* byte 0 of the string"):
        text_format.Parse(r'text: "\303\303"', ours("t.New")())


def test_each_format_has_a_base_error():
    assert issubclass(json_format.ParseError, json_format.Error)
    assert issubclass(json_format.SerializeToJsonError, json_format.Error)
    assert issubclass(text_format.ParseError, text_format.Error)
    assert not issubclass(text_format.ParseError, json_format.Error)
    assert issubclass(json_format.Error, dynproto.Error)
    assert issubclass(text_format.Error, dynproto.Error)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("1: 1", "pass allow_field_number=True to name fields by number"),
        ("i32: 1 i32: 1", "Merge allows that"),
        ("child { child {} }", "raise max_recursion_depth to allow more"),
    ],
)
def test_advice_is_apart_from_the_reason(text, hint):
    with pytest.raises(text_format.ParseError) as caught:
        text_format.Parse(text, ours("t.Old")(), max_recursion_depth=2)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.hint == hint
    assert str(error) == f"1:{error.column}: {error.reason}; {hint}"


@pytest.mark.parametrize(
    ("module", "google_module", "name"),
    [
        *((json_format, google_json, name) for name in ("Parse", "ParseDict")),
        *((text_format, google_text, n) for n in ("Parse", "Merge", "ParseLines", "MergeLines")),
    ],
)
def test_the_parameters_are_googles(module, google_module, name):
    ours, theirs = (inspect.signature(getattr(each, name)) for each in (module, google_module))
    assert list(ours.parameters) == [*theirs.parameters, "unknown"]
    assert ours.parameters["unknown"].kind is inspect.Parameter.KEYWORD_ONLY
