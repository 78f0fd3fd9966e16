"""protovalidate's rules, with its own library as the judge."""

import json
import sys

import protovalidate
import pytest
from google.protobuf import descriptor_pool
from hypothesis import given

import dynproto
from dynproto import fuzz, tools
from dynproto.tools import _validating
from tests.support.oracle import google_class

FORMATS = """email hostname ip ipv4 ipv6 uri uri_ref address uuid tuuid ulid host_and_port
    ip_with_prefixlen ipv6_with_prefixlen ipv4_prefix ip_prefix protobuf_fqn protobuf_dot_fqn"""
PATTERNS = [
    r"^\s+$",
    r"^[\w-.]+$",
    r"^(?i)abc$",
    r"\p{M}",
    r"^\p{Greek}{2}\Q.*\E[^\x00-\x{10000}]$",
    r"^(?P<name>[]a]|(?i:[^a-y\W])){2,}?\b\x41{$",
]
FIELDS = [
    ("int32", "int32: {gt: 1000, lte: 1003, not_in: [1002]}"),
    ("uint64", "uint64: {lt: 5, gt: 1000000}"),
    ("float", "float: {gt: 0.25, lt: 0.26}"),
    ("double", "required: true, double: {finite: true}"),
    ("bool", "bool: {const: true}"),
    ("Size", "enum: {defined_only: true, not_in: [0]}"),
    ("string", 'string: {prefix: "a-", suffix: "-z", contains: "é", min_len: 9, max_bytes: 12}'),
    ("string", r'string: {pattern: "^[[:upper:]]{2}-\\d{3,}(x|yz)?$", max_len: 8}'),
    ("string", 'string: {in: ["fig", "yam"]}'),
    ("string", "string: {well_known_regex: KNOWN_REGEX_HTTP_HEADER_NAME}"),
    ("string", "ignore: IGNORE_IF_ZERO_VALUE, string: {len: 30}"),
    *(("string", f"string: {{{name}: true}}") for name in FORMATS.split()),
    *(("string", f"string: {{pattern: {json.dumps(each)}}}") for each in PATTERNS),
    ("string", "string: {max_len: 100000}"),
    (
        "repeated int32",
        "repeated: {min_items: 20, unique: true, items: {int32: {gte: 1, lte: 20}}}",
    ),
    ("int32", 'cel_expression: "this % 1000 == 377"'),
    ("int32", 'cel_expression: "100 / this == 20"'),
    ("string", "cel_expression: \"this.startsWith('sku-') && size(this) == 12\""),
    ("string", "cel_expression: \"this.matches('^[A-Z]{3}[0-9]{4}$')\", string: {prefix: 'A'}"),
    ("repeated Part", 'cel_expression: "size(this) == 3 && this.all(p, p.count > 9)"'),
    ("bytes", "bytes: {ip: true}"),
    ("optional int32", "required: true"),
    (
        "repeated int32",
        "repeated: {min_items: 3, max_items: 4, unique: true, items: {int32: {gt: 7}}}",
    ),
    ("map<string, Part>", "map: {min_pairs: 2, keys: {string: {uuid: true}}}"),
    ("google.protobuf.Duration", "required: true, duration: {gte: {seconds: 5}, lt: {seconds: 6}}"),
    ("google.protobuf.Timestamp", "required: true, timestamp: {gt_now: true}"),
    ("google.protobuf.StringValue", "required: true, string: {email: true}"),
    ("google.protobuf.Any", 'required: true, any: {in: ["x/Part"]}'),
    ("google.protobuf.FieldMask", 'required: true, field_mask: {in: ["a", "b.c"]}'),
]
IMPORTS = ["any", "duration", "field_mask", "timestamp", "wrappers"]
SOURCE = f"""
    syntax = "proto3"; import "buf/validate/validate.proto";
    {" ".join(f'import "google/protobuf/{name}.proto";' for name in IMPORTS)}
    enum Size {{ NONE = 0; SMALL = 1; }}
    message Part {{ int32 count = 1 [(buf.validate.field).int32.gt = 0]; }}
    message Free {{ int32 count = 1; }}
    message Span {{
      option (buf.validate.message).cel = {{
        id: "span.adds_up", expression: "this.start + this.length == this.end && this.length > 5"
      }};
      int32 start = 1;
      int32 length = 2;
      int32 end = 3;
      map<string, Part> parts = 4;
    }}
    message Choices {{
      option (buf.validate.message).oneof = {{fields: ["name", "part"], required: true}};
      string name = 1 [(buf.validate.field).string.min_len = 20];
      Part part = 2;
      oneof way {{ option (buf.validate.oneof).required = true; bool post = 3; Part van = 4; }}
      Part unchecked = 5 [(buf.validate.field).ignore = IGNORE_ALWAYS];
    }}
""" + "".join(
    f"message M{index} {{ {kind} value = 1 [(buf.validate.field) = {{{rules}}}]; }}"
    for index, (kind, rules) in enumerate(FIELDS)
)
POOL, THEIRS = dynproto.load({"rules.proto": SOURCE}), descriptor_pool.DescriptorPool()
for file in POOL.files:
    THEIRS.AddSerializedFile(file.serialized_pb)
TYPES = [
    "Choices",
    "Span",
    *(pytest.param(f"M{index}", id=rules) for index, (_, rules) in enumerate(FIELDS)),
]


def violations(message):
    judged = google_class(THEIRS, message.DESCRIPTOR.full_name)
    return len(protovalidate.collect_violations(judged.FromString(message.SerializeToString())))


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize(("rules", "expected"), [("obey", 0), ("break", 1)])
def test_generation_and_mutation(name, rules, expected):
    mutator = fuzz.Mutator(POOL.message_class(name), rules=rules)
    made = [mutator.generate() for _ in range(6)]
    made += [mutator.mutate(message) for message in made]
    assert [message for message in made if violations(message) != expected] == []


@given(fuzz.messages(google_class(THEIRS, "Choices")))
def test_a_strategy_for_a_class_of_googles_obeys(message):
    assert violations(message) == 0


def test_rules_can_be_ignored():
    mutator = fuzz.Mutator(POOL.message_class("M0"), rules="ignore")
    assert sum(violations(mutator.generate()) > 0 for _ in range(20)) > 15


def test_there_must_be_a_rule_to_break():
    with pytest.raises(ValueError, match="Free has no protovalidate rule to break"):
        fuzz.Mutator(POOL.message_class("Free"), rules="break")


def class_with(rules):
    source = f"""syntax = "proto3"; import "buf/validate/validate.proto";
        message Jar {{ string label = 1 [(buf.validate.field) = {{{rules}}}]; }}"""
    return dynproto.load({"jar.proto": source}).message_class("Jar")


@pytest.mark.parametrize(
    ("rules", "options", "complaint"),
    [
        ('string: {pattern: "a(?=b)"}', {}, r"RE2 cannot read the pattern of Jar.label .*\(\?="),
        ("string: {min_len: 3, max_len: 2}", {}, "meets this rule: Jar.label .*min_len: 3"),
        ('cel: {id: "never", expression: "this < \'\'"}', {}, r"label: .*\[never\]"),
        ('cel_expression: "this >"', {}, "a rule in Jar is faulty"),
        ("string: {min_len: 50}", {"max_size": 20}, "max_size of 20 .*min_len: 50"),
        ("string: {max_len: 50}", {"max_size": 20, "rules": "break"}, "breaks .*max_len: 50"),
    ],
)
def test_a_rule_that_cannot_be_met_is_named(rules, options, complaint):
    with pytest.raises(tools.RuleError, match=complaint):
        fuzz.Mutator(class_with(rules), **options).generate()


def test_a_finding_is_shrunk_within_the_rules():
    (finding,) = fuzz.run(class_with("string: {min_len: 4}"), lambda jar: 1 / 0, runs=1).findings
    assert len(finding.message.label) == 4


def test_cel_without_protovalidate_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "protovalidate", None)
    with pytest.raises(ModuleNotFoundError, match=r"size.this. > 2.*pip install protovalidate"):
        fuzz.Mutator(class_with('cel_expression: "size(this) > 2"'))
    assert len(fuzz.Mutator(class_with("string: {len: 7}")).generate().label) == 7


def test_violations_have_our_paths():
    span = POOL.message_class("Span")(length=6, end=6, parts={'a"b': {}})
    (violation,) = _validating.violations(span)
    assert (violation.path, violation.rule) == (r'parts["a\"b"].count', "int32.gt")
