"""`validate`, beside protovalidate on Google's own messages, and `locate`."""

import json
import sys

import protovalidate
import pytest

import dynproto
from dynproto import fuzz, json_format, records, text_format, tools, yaml_format
from tests.cli.running import call, saved
from tests.fuzz.test_constraints import FIELDS, POOL, THEIRS
from tests.support.oracle import google_class

SHOP = """
    syntax = "proto2"; import "buf/validate/validate.proto";
    message Order {
      required string id = 1;
      repeated Item line_items = 2;
      map<int32, Item> by_shelf = 3 [(buf.validate.field).map.keys.int32.gt = 0];
      oneof pay { option (buf.validate.oneof).required = true; bool cash = 4; string card = 5; }
    }
    message Item {
      optional int32 count = 1 [(buf.validate.field).cel = {
        id: "even", message: "must be even", expression: "this % 2 == 0"
      }];
      required string sku = 2;
    }
"""
OPTIONS = ["--schema", "shop.proto", "--type", "Order"]


@pytest.fixture
def Order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return dynproto.load(saved(SHOP, "shop.proto")).message_class("Order")


@pytest.mark.parametrize("name", ["Choices", "Span", *(f"M{n}" for n in range(len(FIELDS)))])
def test_the_verdict_is_that_on_googles_message(name):
    mutator = fuzz.Mutator(POOL.message_class(name), rules="ignore", max_size=200)
    for message in (mutator.generate() for _ in range(4)):
        theirs = google_class(THEIRS, name).FromString(message.SerializeToString())
        try:
            expected = [each.proto for each in protovalidate.collect_violations(theirs)]
        except protovalidate.EvaluationError:
            with pytest.raises(tools.RuleError):
                tools.validate(message)
            continue
        found = tools.validate(message)
        assert sorted(each[1:] for each in found) == sorted(
            (each.rule_id, each.message, each.for_key) for each in expected
        )
        for each in found:
            assert not each.path.endswith("]") or len(tools.select(message, each.path)) == 1


def test_required_fields_come_first(Order):
    order = Order(by_shelf={-1: {"count": 1}})
    assert [(each.path, each.rule, each.for_key) for each in tools.validate(order)] == [
        ("id", "missing", False),
        ("by_shelf[-1].sku", "missing", False),
        ("pay", "required", False),
        ("by_shelf[-1]", "int32.gt", True),
        ("by_shelf[-1].count", "even", False),
    ]


def test_a_schema_without_rules_needs_no_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "protovalidate", None)
    A = dynproto.load({"a.proto": "message A { required int32 b = 1; }"}).message_class("A")
    assert [len(tools.validate(each)) for each in (A(), A(b=1))] == [1, 0]


OLDER = """
    package validate; import "google/protobuf/descriptor.proto";
    extend google.protobuf.MessageOptions { optional bool disabled = 1071; }
    extend google.protobuf.OneofOptions { optional bool required = 1071; }
    extend google.protobuf.FieldOptions { optional Rules rules = 1071; }
    message Rules {
      optional Some int32 = 3; optional Some string = 14; optional Some message = 17;
      optional Some repeated = 18;
    }
    message Some {
      optional int32 gt = 1; optional int32 min_len = 2; optional bool ignore_empty = 3;
      optional bool required = 4; optional bool skip = 5; optional Rules items = 6;
      optional int32 well_known_regex = 7; optional bool strict = 8; optional bool novel = 9;
    }
"""


def with_older_rules(body):
    source = f"""syntax = "proto3"; import "validate/validate.proto"; message A {{ {body} }}
        message B {{ int32 n = 1 [R.int32.gt = 0]; }}""".replace("R.", "(validate.rules).")
    return dynproto.load({"a.proto": source, "validate/validate.proto": OLDER}).message_class("A")


@pytest.mark.parametrize(
    ("body", "valid", "invalid", "path"),
    [
        ("B v = 1;", {}, {"v": {}}, "v.n"),
        ("B v = 1 [R.message = {required: true, skip: true}];", {"v": {}}, {}, "v"),
        ("oneof o { B v = 1 [R.message.required = true]; }", {}, {"v": {}}, "v.n"),
        ("oneof o { option (validate.required) = true; int32 v = 1; }", {"v": 0}, {}, "o"),
        ("string v = 1 [R.string = {min_len: 2, ignore_empty: true}];", {}, {"v": "a"}, "v"),
        ("oneof o { string v = 1 [R.string = {min_len: 2, ignore_empty: true}]; }",
         {"v": ""}, {"v": "a"}, "v"),
        ("string v = 1 [R.string = {well_known_regex: 1, strict: false}];", {}, {"v": "\n"}, "v"),
        ("repeated int32 v = 1 [R.repeated.items.int32.gt = 0];", {"v": [1]}, {"v": [0]}, "v[0]"),
        ("message C { option (validate.disabled) = true; B b = 1; } C v = 1; B w = 2;",
         {"v": {"b": {}}}, {"w": {}}, "w.n"),
    ],
)  # fmt: skip
def test_the_rules_of_protoc_gen_validate(body, valid, invalid, path):
    A = with_older_rules(body)
    assert tools.validate(A(**valid)) == []
    assert [each.path for each in tools.validate(A(**invalid))] == [path]


def test_the_payload_of_an_any_is_checked(Order):
    source = """syntax = "proto3"; import "google/protobuf/any.proto"; import "shop.proto";
        import "buf/validate/validate.proto";
        message Box {
          map<string, google.protobuf.Any> things = 1;
          google.protobuf.Any loose = 2 [(buf.validate.field).ignore = IGNORE_ALWAYS];
        }"""
    item = '{"@type": x/Item, sku: a, count: 1}'
    saved(f"loose: {item}\nthings:\n  a: {item}\n", "box.yaml")
    given = ["box.yaml", "--schema", saved(source, "box.proto"), "--type", "Box"]
    done = call("validate", *given)
    assert done[:2] == (1, b'box.yaml:3:32: things["a"].(Item).count: must be even [even]\n')
    assert call("validate", *given, "--skip-any") == (0, b"", "")
    Box = dynproto.load("box.proto").message_class("Box")
    with pytest.raises(tools.RuleError, match="damaged"):
        tools.validate(Box(things={"a": {"type_url": "x/Item", "value": b"\xff"}}))


def test_rules_that_cannot_be_checked_give_no_verdict():
    with pytest.raises(tools.RuleError, match="novel"):
        tools.validate(with_older_rules("string v = 1 [R.string.novel = true];")())
    pool = dynproto.DescriptorPool(allow_unresolved=True)
    pool.AddSerializedFile(POOL.FindFileByName("rules.proto").serialized_pb)
    with pytest.raises(tools.RuleError, match="is missing"):
        tools.validate(pool.message_class("Part")())


def test_what_protovalidate_cannot_read_is_no_verdict(Order):
    with pytest.raises(tools.RuleError, match="cannot read the message"):
        tools.validate(Order.FromString(b"\x0a\x01\xff"))


@pytest.mark.parametrize(
    ("name", "text", "places"),
    [
        ("a.yaml", "# An order.\nid: a\ncash: yes\nline_items:\n- {sku: é, count: 1}\n- count: 2\n",
         ["5:12", "6:3"]),
        ("a.yaml", "id: a\ncash: y\n---\nid: b\ncash: y\nlineItems:\n- sku: é\n  count: 1\n- {}",
         ["8:3", "9:3"]),
        ("a.json", '\ufeff{"id": "a", "cash": true, "lineItems": [\r\n'
         '{"sku": "é", "count": 1},\r\n {}]}',
         ["2:14", "3:2"]),
        ("a.jsonl", '{"id": "a", "cash": true}\n'
         ' {"lineItems": [{"count": 1, "sku": ""}, {}], "id": "a", "cash": true}',
         ["2:18", "2:42"]),
        ("a.txtpb", 'id: "a"\nline_items {\n  sku: "{"  # }\n  count: 1\n}\n'
         'cash: true\nline_items: [{}]',
         ["4:3", "7:14"]),
    ],
)  # fmt: skip
def test_each_violation_has_its_file_and_line(Order, name, text, places):
    done = call("validate", saved(text, name), *OPTIONS)
    assert done.status == 1
    assert done.text == (
        f"{name}:{places[0]}: line_items[0].count: must be even [even]\n"
        f"{name}:{places[1]}: line_items[1].sku: the required field is not set [missing]\n"
    )


def test_a_binary_stream_and_the_status(Order):
    records.write("orders.bin", [Order(id="a", cash=True), Order(cash=True)], partial=True)
    done = call("validate", "orders.bin", "--delimited", *OPTIONS, "--to", "json")
    assert done.status == 1
    assert json.loads(done.text).items() >= {("record", 2), ("line", None), ("path", "id")}
    saved("id: a\ncash: true", "good.yaml"), saved("id: [", "bad.yaml"), saved("id: a", "c.yaml")
    assert call("validate", "good.yaml", *OPTIONS) == (0, b"", "")
    done = call("validate", "bad.yaml", "c.yaml", *OPTIONS)
    assert (done.status, done.text[:16], done.remarks[:16]) == (
        2,
        "c.yaml:1:1: pay:",
        "error: bad.yaml:",
    )


@pytest.mark.parametrize(
    "write", [text_format.MessageToString, json_format.MessageToJson, yaml_format.MessageToYaml]
)
def test_every_value_is_found_on_its_line(write):
    source = """syntax = "proto3"; import "google/protobuf/any.proto";
        message T { string leaf_name = 1; repeated T kids = 2; map<sint64, T> by_id = 3;
          map<bool, T> by_flag = 4; repeated string tags = 5; google.protobuf.Any any = 6; }"""
    T = dynproto.load({"t.proto": source}).message_class("T")
    inner = T(leaf_name="v1", tags=["v2", "v3"], by_flag={True: {"leaf_name": "v4"}})
    tree = T(kids=[{}, inner], by_id={-5: {"tags": ["v5"]}, 6: inner})
    tree.any.Pack(inner)
    leaves = {path: each for path, _, each in tools.walk(tree) if str(each)[:1] == "v"}
    lines = write(tree).split("\n")
    places = tools.locate(write(tree), T, leaves)
    assert len(leaves) == 13
    assert len(set(places)) == 13
    assert all(
        each in lines[line - 1] for each, (line, _) in zip(leaves.values(), places, strict=True)
    )
