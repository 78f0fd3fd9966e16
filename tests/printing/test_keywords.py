"""The rarer functions and keywords of Google's printers."""

import inspect
import io
import pickle
from random import Random

import pytest
from google.protobuf import json_format as google_json
from google.protobuf import text_format as google_text

import dynproto
from dynproto import json_format, text_format
from tests.differential import everything
from tests.differential.libraries import Type
from tests.printing.samples import pool
from tests.text_format.samples import TYPES, random_message
from tests.text_format.schemas import ours, pools


def pairs(count=4):
    random = Random(0)
    for name in TYPES * count:
        theirs = random_message(random, name)
        yield ours(name).FromString(theirs.SerializeToString()), theirs


@pytest.mark.parametrize(
    ("module", "google", "name"),
    [
        (json_format, google_json, "MessageToJson"),
        (json_format, google_json, "MessageToDict"),
        (text_format, google_text, "MessageToString"),
        (text_format, google_text, "PrintMessage"),
        (text_format, google_text, "PrintField"),
        (text_format, google_text, "PrintFieldValue"),
    ],
)
def test_every_keyword_is_taken(module, google, name):
    taken = inspect.signature(getattr(module, name)).parameters
    for keyword, parameter in inspect.signature(getattr(google, name)).parameters.items():
        assert taken[keyword].default == parameter.default


@pytest.mark.parametrize("options", [{}, {"as_one_line": True}, {"indent": 3}])
def test_message_formatter(options):
    def formatter(message, indent, as_one_line):
        name = message.DESCRIPTOR.name
        return f"<{name} {indent} {as_one_line}>" if len(message.ListFields()) in (1, 2) else None

    for message, theirs in pairs():
        expected = google_text.MessageToString(
            theirs, descriptor_pool=pools()[1], message_formatter=formatter, **options
        )
        text = text_format.MessageToString(message, message_formatter=formatter, **options)
        assert text == expected


@pytest.mark.parametrize("function", ["PrintField", "PrintFieldValue"])
@pytest.mark.parametrize(
    "options", [{"indent": 2, "as_utf8": False}, {"as_one_line": True, "pointy_brackets": True}]
)
def test_one_field(function, options):
    values = {
        "one_string": "é\n",
        "one_bytes": b"\xff'",
        "one_float": 0.1,
        "one_bool": True,
        "one_all": {"one_all": {"one_int32": 1}, "map0": {"a": "b"}},
        "many_color": [1, 7],
        "many_double": [1e-7, float("inf")],
        "many_uint64": [2**64 - 1],
    }

    def printed(module, cls):
        out = io.StringIO()
        for field, held in cls(**values).ListFields():
            for value in held if field.name.startswith("many") else [held]:
                getattr(module, function)(field, value, out, **options)
        return out.getvalue()

    All = Type(everything.descriptor_set(), "three.All")
    assert printed(text_format, All.ours()) == printed(google_text, All.theirs())


def test_one_field_refuses_what_it_cannot_print():
    fields = pool().message_class("three.All").DESCRIPTOR.fields_by_name
    for field in ("one_all", fields["one_all"], fields["one_bytes"], fields["one_float"]):
        with pytest.raises(TypeError):
            text_format.PrintField(field, None, io.StringIO())


def test_float_formats():
    message = pool().message_class("three.All")(one_double=2 / 3, one_float=1 / 3)

    def printed(**options):
        return text_format.MessageToString(message, as_one_line=True, **options)

    assert printed(float_format=".2f") == "one_double: 0.67 one_float: 0.33"
    assert printed(double_format=".3g") == "one_double: 0.667 one_float: 0.33333334"
    assert printed(float_format=".1e", double_format=".1f") == "one_double: 0.7 one_float: 3.3e-01"
    rounded = {"oneDouble": 0.667, "oneFloat": 0.333}
    assert json_format.MessageToDict(message, float_precision=3) == rounded
    text = json_format.MessageToJson(message, indent=None, float_precision=3)
    assert text == '{"oneDouble": 0.667, "oneFloat": 0.333}'


@pytest.mark.parametrize("write", [json_format.MessageToJson, json_format.MessageToDict])
def test_an_any_of_unknown_type_is_a_type_error_too(write):
    with pytest.raises(TypeError, match=r"anys\[0\]: the pool has no message type 'No'") as caught:
        write(pool().message_class("three.Known")(anys=[{"type_url": "x/No"}]))
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, json_format.SerializeToJsonError)
    assert (type(error), error.path) == (json_format.UnknownAnyTypeError, "anys[0]")


def test_custom_json_names_of_enum_values():
    source = r"""
        edition = "2026";
        import option "google/protobuf/json_enumvalue_options.proto";
        enum E {
          E_NONE = 0 [(pb.enumvalue.json).string = ""];
          E_BAR = 1 [(pb.enumvalue.json).string = "custom"];
          E_ODD = 2 [(pb.enumvalue.json).string = "\"é"];
          E_PLAIN = 3;
        }
        message M { repeated E all = 1; }
    """
    message = dynproto.load({"m.proto": source}).message_class("M")(all=range(5))
    assert json_format.MessageToDict(message) == {"all": ["", "custom", '"é', "E_PLAIN", 4]}
    text = json_format.MessageToJson(message, indent=None)
    assert text == r'{"all": ["", "custom", "\"\u00e9", "E_PLAIN", 4]}'
    assert json_format.Parse(text, type(message)()) == message
    assert "all: E_BAR\n" in str(message)


@pytest.mark.parametrize("show", [str, repr])
def test_an_option_that_is_marked_for_redaction_hides_its_field(show):
    source = """
        import "google/protobuf/descriptor.proto";
        enum K { OPEN = 0; SECRET = 1 [debug_redact = true]; }
        extend google.protobuf.FieldOptions { optional K kind = 50000; }
        message M {
          optional string pin = 1 [(kind) = SECRET];
          optional string name = 2 [(kind) = OPEN];
          repeated M others = 3;
        }
    """
    M = dynproto.load({"m.proto": source}).message_class("M")
    built = M(pin="hush", name="seen", others=[{"pin": "hush"}])
    for message in (built, M.FromString(built.SerializeToString())):
        shown = show(message)
        assert ("hush" in shown, "seen" in shown, shown.count("REDACTED")) == (False, True, 2)
