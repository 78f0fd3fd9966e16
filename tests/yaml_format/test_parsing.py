import pickle

import pytest
import yaml

import dynproto
from dynproto import json_format, yaml_format
from dynproto.yaml_format import _nodes


@pytest.fixture(autouse=True, params=["BaseLoader", "CBaseLoader"])
def with_and_without_libyaml(request, monkeypatch):
    monkeypatch.setattr(_nodes, "_LOADER", getattr(yaml, request.param, yaml.BaseLoader))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("tags: [NO, 1.10, 010, true, 2001-12-14, 1:30, .inf]",
         {"tags": ["NO", "1.10", "010", "true", "2001-12-14", "1:30", ".inf"]}),
        ("labels: {NO: off, 1.10: 0x10, null: '~', '<<': =}",
         {"labels": {"NO": "off", "1.10": "0x10", "null": "~", "<<": "="}}),
        ("alias: 1.10\nport: 0x1F90", {"alias": "1.10", "port": 8080}),
        ("name: null\nbase:\ntags: ~", {}),
        ("name: !!str null", {"name": "null"}),
        ("name: >\n  a\n  b\n", {"name": "a b\n"}),
        ("maxSize: 1_000\nserial: 9223372036854775807",
         {"maxSize": 1000, "serial": str(2**63 - 1)}),
        ("max_size: 0o17\nserial: '010'", {"maxSize": 15, "serial": "10"}),
        ("max_size: 1e3\ngain: -.inf", {"maxSize": 1000, "gain": "-Infinity"}),
        ("open: Yes\nmode: NULL", {"open": True, "mode": "NULL"}),
        ("mode: auto", {"mode": "AUTO"}),
        ("mode: 1\nseal: 1234", {"mode": "AUTO", "seal": "1234"}),
        ("seal: !!binary |\n  aGVs\n  bG8=\n", {"seal": "aGVsbG8="}),
        ("slots: {0x10: on}\nvotes: {yes: 1}", {"slots": {"16": True}, "votes": {"true": 1}}),
        ("made: 2001-12-14T21:59:43Z\nwait: 0.25s",
         {"made": "2001-12-14T21:59:43Z", "wait": "0.250s"}),
        ("notes: {a: [NO, 1.10, '2', TRUE, ~, 0x10, 1_0, 2001-12-14, {1: -0}]}",
         {"notes": {"a": ["NO", 1.1, "2", True, None, 16, "1_0", "2001-12-14", {"1": 0}]}}),
        ("extra: {name: 1.10, '@type': x/Site}", {"extra": {"@type": "x/Site", "name": "1.10"}}),
        ("extra: {'@type': x/google.protobuf.StringValue, value: 1}",
         {"extra": {"@type": "x/google.protobuf.StringValue", "value": "1"}}),
        ("parts: {name: a}", {"parts": [{"name": "a"}]}),
        ("name: &n 80\nport: *n", {"name": "80", "port": 80}),
        ("parts: [&a {name: a, gain: 1}, &b {name: b, open: y}, {gain: 2, <<: [*a, *b]}]",
         {"parts": [{"name": "a", "gain": 1}, {"name": "b", "open": True},
                    {"name": "a", "gain": 2, "open": True}]}),
        ("!ignore shared: &s {name: a}\nbase: *s", {"base": {"name": "a"}}),
        ("type: Site\nname: a", {"name": "a"}),
        ("\ufeff%YAML 1.1\r\n---\r\nname: |\r\n  a\r\n...\r\n---\r\n# No more.", {"name": "a\n"}),
        ("# Nothing.\n", {}),
    ],
)  # fmt: skip
def test_the_schema_decides(Site, text, value):
    assert json_format.MessageToDict(yaml_format.Parse(text, Site())) == value


@pytest.mark.parametrize(
    ("text", "place", "reason"),
    [
        ("name: é😀\nparts:\n- {}\n- name: é\n  naem: b", (5, 3), r"parts\[1\]: .*mean 'name'"),
        ("base:\r\n  max_size: many", (2, 13), "base.max_size: expected an integer"),
        ("extra:\n  '@type': x/Site\n  gain: []", (3, 3), "extra.gain: expected a number"),
        ("extra:\n  '@type': x/Nothing", (2, 3), "no message type 'Nothing'"),
        ("extra:\n  @type: x/Site", (2, 3), "put it in quotes"),
        ("slots:\n  1: y\n  0x2: maybe", (3, 8), "true or false"),
        ("name: a\ngain: 1\nname: b", (3, 1), "duplicate key 'name'"),
        ("max_size: 1\nmaxSize: 1", (1, 1), "the same field"),
        ("labels: {1: a, '1': b}", (1, 16), "duplicate key"),
        ("slots: {16: y, 0x10: n}", (1, 16), "duplicate key"),
        ("base: &b {}\n<<: *b\n<<: *b", (3, 1), "to merge several"),
        ("<<: 1", (1, 5), "takes a mapping"),
        ("? [a]\n: b", (1, 3), "a key cannot be a list"),
        ("name: !Ref bucket", (1, 7), "no tag"),
        ("base: !!python/object:os.system {}", (1, 7), "no tag"),
        ("name: !ignore a", (1, 7), "no tag"),
        ("name: !!binary aGk=", (1, 7), "field of bytes"),
        ("max_size: 0755", (1, 11), "octal in YAML 1.1"),
        ("notes: {zip: 01234}", (1, 14), "put it in quotes"),
        ("notes: {a: .inf}", (1, 12), "finite"),
        ("base: *b", (1, 7), "an anchor above"),
        ("base: &b {base: *b}", (1, 17), "inside what it stands for"),
        ("base:\n\tname: a", (2, 1), "not tabs"),
        ("```yaml\nname: a", (1, 1), "fence"),
        ("name:\xa0a\ngain: 1", (2, 5), "no-break space"),
        ("name: 'a\ngain: 1\n", (3, 1), "starts on line 1"),
        ("name: a\n---\nname: b", (3, 1), "second document"),
        ("type: Other", (1, 1), "no field 'type'"),
        ("- a", (1, 1), "expected an object"),
        ("name: a\0", (1, 8), r"U\+0000"),
        (b"name: caf\xe9", (1, 10), "UTF-8"),
        ("name: a".encode("utf-16"), (1, 1), "UTF-16"),
        ("name: " + "[" * 300, (1, 208), "depth exceeds"),
    ],
    ids=lambda each: repr(each)[:30],
)
def test_a_fault_has_its_place_and_changes_nothing(Site, text, place, reason):
    site = Site(name="kept")
    with pytest.raises(yaml_format.ParseError, match=reason) as caught:
        yaml_format.Parse(text, site)
    assert (caught.value.line, caught.value.column) == place
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert site == Site(name="kept")


@pytest.mark.parametrize("use", ["[{}]", "{{<<: [{}]}}"])
def test_aliases_that_explode(Site, use):
    levels = [f"  a{n}: &a{n} " + use.format(f"*a{n - 1}, " * 9) for n in range(1, 30)]
    text = "\n".join(["notes:", "  a0: &a0 {x: y}", *levels])
    with pytest.raises(yaml_format.ParseError, match="times as large"):
        yaml_format.Parse(text, Site())


def test_a_long_string_may_not_be_multiplied(Site):
    with pytest.raises(yaml_format.ParseError, match="times as large"):
        yaml_format.Parse(f"name: &a {'x' * 100_000}\ntags: [{'*a, ' * 1000}]", Site())


@pytest.mark.parametrize(
    "value", ["hunter2", "*hunter2", "!hunter2 a", "[hunter2]", "{hunter2: a, hunter2: b}"]
)
def test_errors_hide_redacted_values(Site, value):
    with pytest.raises(yaml_format.ParseError) as caught:
        yaml_format.Parse(f"pin: {value}", Site())
    assert "hunter2" not in str(caught.value)


def test_unknown_names_and_fields(Site):
    assert yaml_format.Parse("x: [010]\ngain: 1", Site(), ignore_unknown_fields=True).gain == 1
    site = Site.FromString(b"\x52\x03\xf8\x07\x05")
    text = yaml_format.MessageToYaml(site, unknown="keep")
    assert text == 'base:\n  (unknown): "+AcF"\n'
    assert yaml_format.Parse(text, Site(), unknown="keep") == site
    with pytest.raises(yaml_format.ParseError, match="line 2, column 3"):
        yaml_format.Parse(text, Site())


def test_depth(Site):
    text = "{base: " * 900 + "{}" + "}" * 900
    with pytest.raises(dynproto.Error, match="max_recursion_depth"):
        yaml_format.Parse(text, Site())
    deep = yaml_format.Parse(text, Site(), max_recursion_depth=1000)
    assert yaml_format.MessageToYaml(deep, max_recursion_depth=1000).count("base:") == 900
