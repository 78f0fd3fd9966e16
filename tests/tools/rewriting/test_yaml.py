import copy
import re
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dynproto import EncodeError, json_format, load, tools, yaml_format
from tests.tools.rewriting.test_properties import any_class, quickly, versions

DELETE = object()


def edited(Model, text, path, value, **options):
    ignores = options.get("ignore_unknown", False)
    message = yaml_format.Parse(text, Model(), ignore_unknown_fields=ignores)
    if value is DELETE:
        tools.delete(message, path)
        return tools.rewrite(text, message, form="yaml", deleted=path, **options)
    if path.endswith("+"):
        tools.append(message, path[:-1], value, from_text=True)
    else:
        tools.update(message, path, value, from_text=True)
    return tools.rewrite(text, message, form="yaml", write_zeros=True, **options)


SHARED = "base: &b\n  name: a  # Its name.\n  gain: 1\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "path", "value", "result"),
    [
        ("# Top.\nname:   a  # Why.\n", "name", "b", "# Top.\nname:   b  # Why.\n"),
        ("name: a", "name", "NO", 'name: "NO"'),
        ("name: 'a'\n", "name", "it's", "name: 'it''s'\n"),
        ("name: !!str &n a\n", "name", "b", "name: !!str &n b\n"),
        ("name:  # Unset.\n", "name", "b", "name: b  # Unset.\n"),
        ("name: |  # Lua.\n    a\n\ngain: 1\n", "name", "b\nc",
         "name: |-  # Lua.\n    b\n    c\n\ngain: 1\n"),
        ("name: >-\n  a\n  b\ngain: 1\n", "name", "c", "name: >-\n  c\ngain: 1\n"),
        ("gain: 1\nname: |\n  a", "gain", "2", "gain: 2\nname: |\n  a"),
        ("name: |\n  # a\ngain: 1\n", "gain", DELETE, "name: |\n  # a\n"),
        ("max_size: 0x0A\nserial: 1\n", "max_size", "255", "max_size: 0xFF\nserial: 1\n"),
        ("max_size: 1\n", "max_size", "0", "max_size: 0\n"),
        ("name: a\ngain: 1\n", "serial", "7", "name: a\nserial: 7\ngain: 1\n"),
        ("max_size: 1\n", "base.max_size", "2", "max_size: 1\nbase:\n  max_size: 2\n"),
        ("base:\n    tags:\n      - a\n", "inline.dims+", "1",
         'base:\n    tags:\n      - a\ninline:\n    dims:\n      - "1"\n'),
        ("base: {}  # Empty.\n", "base.name", "a", "base:  # Empty.\n  name: a\n"),
        ("base: {name: a}\n", "base.file", "b, c", 'base: {name: a, file: "b, c"}\n'),
        ("tags: ['a', 'b']\n", "tags+", "c", "tags: ['a', 'b', 'c']\n"),
        ("input:\n- {name: a}\n", "input+", '{"name": "b"}', "input:\n- {name: a}\n- {name: b}\n"),
        ("input:\n- name: a\n", "input[0].gain", "1", "input:\n- name: a\n  gain: 1\n"),
        ("input:\n- gain: 1\n", "input[0].name", "a", "input:\n- name: a\n  gain: 1\n"),
        ("input:\n  name: a  # Lone.\n", "input[0].name", "b", "input:\n  name: b  # Lone.\n"),
        ("input:\n- name: a  # A.\n  gain: 1\n", "input[0].name", DELETE, "input:\n- gain: 1\n"),
        ("input:\n- name: a\n", "input[0].name", DELETE, "input:\n- {}\n"),
        ("base:  # B.\n  # N.\n  name: a\n", "base.name", DELETE, "base: {}  # B.\n"),
        ("name: a\n\n# G.\ngain: 1  # H.\n# T.\ntags: [a]\n", "gain", DELETE,
         "name: a\n\n# T.\ntags: [a]\n"),
        ("tags:\n- a  # 0\n- a  # 1\n", "tags[0]", DELETE, "tags:\n- a  # 1\n"),
        ("---\nname: a\n...\n", "name", DELETE, "---\n{}\n...\n"),
        ("# Nothing.\n", "name", "a", "# Nothing.\nname: a\n"),
        ("extra:\n  '@type': x/Model\n  name: a  # A.\n", "extra.(Model).name", "b",
         "extra:\n  '@type': x/Model\n  name: b  # A.\n"),
        ("input:\n  name: a  # Lone.\n  gain: 1\n", "input+", "{}",
         "input:\n  - name: a  # Lone.\n    gain: 1\n  - {}\n"),
        ("notes:\n  a:  # A.\n    b: 1  # B.\n", 'notes.fields["a"]', '"c"',
         "notes:\n  a: c  # A.\n"),
        ("notes:\n  a:  # A.\n    b: 1\n", 'notes.fields["a"]', "[1]",
         "notes:\n  a:  # A.\n  - 1.0\n"),
        # Through an alias, under an anchor, and in all uses alike.
        (SHARED + "inline: *b  # I.\n", "inline.name", "c",
         SHARED + "inline:  # I.\n  name: c\n  gain: 1.0\n"),
        ("name: &n a\nfile: *n\n", "name", "b", "name: &n b\nfile: a\n"),
        (SHARED + "inline: *b\n", "..gain", "2", SHARED.replace("1", "2") + "inline: *b\n"),
        (SHARED + "inline: *b\n", "inline", DELETE, SHARED),
        # The same, by a merge key.
        (SHARED + "inline:\n  <<: *b\n", "inline.name", "c",
         SHARED + "inline:\n  <<: *b\n  name: c\n"),
        (SHARED + "inline: {<<: *b}\n", "base.name", "c",
         SHARED.replace(" a ", " c ") + "inline: {<<: *b, name: a}\n"),
        (SHARED + "inline: {<<: *b}\n", "inline.gain", DELETE,
         SHARED + "inline: {<<: *b, gain: null}\n"),
        (SHARED + "inline: {<<: *b, gain: 2}\n", "inline.gain", DELETE,
         SHARED + "inline: {<<: *b, gain: null}\n"),
    ],
)  # fmt: skip
def test_an_edit_changes_no_more(Model, text, path, value, result, line_end):
    if "\n" in text:
        text, result = text.replace("\n", line_end), result.replace("\n", line_end)
    assert edited(Model, text, path, value) == result


@pytest.mark.parametrize(
    ("text", "path", "value", "reason"),
    [
        (SHARED + "inline: *b\n", "base", DELETE, r"line 1 would go.*\*b on line 4"),
        ("limits: {<<: {a: 1}, b: 2}\n", 'limits["a"]', DELETE, "has that key by <<"),
        ("name: &n 1\ngain: *n\n", "name", "b", "is shared, and would not suit gain"),
        ("name: &n a\nother: *n\n", "name", "b", "unknown field"),
        ("base: &b {x: 1}\ninline: *b\n", "inline.name", "b", "fields that the schema lacks"),
    ],
)
def test_what_would_change_more_is_refused(Model, text, path, value, reason):
    with pytest.raises(EncodeError, match=reason):
        edited(Model, text, path, value, ignore_unknown=True)


def test_what_the_schema_lacks_stays(Model):
    text = "x: 1\nkinds: [TPU, cpu, 2]\n"
    result = edited(Model, text, "kinds[0]", "GPU", ignore_unknown=True)
    assert result == "x: 1\nkinds: [TPU, GPU, 2]\n"


def test_a_moved_element_takes_its_comments(Model):
    text = "tags:\n  # First.\n  - a\n  - 'b'  # Second.\n"
    result = tools.rewrite(text, Model(tags=["b", "a"]))
    assert result == "tags:\n  - 'b'  # Second.\n  # First.\n  - a\n"


def test_a_text_that_is_only_yaml_needs_no_form(Model):
    assert tools.rewrite("name: a\n", Model(name="b")) == "name: b\n"
    assert tools.rewrite("{name: a}", Model(name="b")) == "{name: b}"
    with pytest.raises(yaml_format.ParseError, match="line 3"):
        tools.rewrite("name: a\ngain: 1\nnaem: b\n", Model())


def shared(value, seen, random):
    """Make equal parts one object, for which PyYAML writes aliases, and repeat some elements."""
    if isinstance(value, dict):
        value = {key: shared(each, seen, random) for key, each in value.items()}
    elif isinstance(value, list):
        value = [shared(each, seen, random) for each in value + value[: random.randrange(3)]]
    return seen.setdefault(repr(value), value)


def dumped(value, random):
    """Return YAML as PyYAML writes it in some style, with comments and merge keys."""
    text = yaml.safe_dump(
        value,
        default_flow_style=random.choice([False, False, None, True]),
        default_style=random.choice([None, None, None, "'", "|", ">"]),
        canonical=random.random() < 0.1,
        indent=random.choice([2, 4]),
        width=random.choice([20, 1000]),
        explicit_start=random.random() < 0.2,
        sort_keys=random.random() < 0.5,
    )
    for anchor in re.findall(r"&(id\d+)\n *[^- ]", text):
        if random.random() < 0.5:
            text = re.sub(rf"\*{anchor}\b", f"{{<<: *{anchor}}}", text)
    tails = ["", "", "  # a: { 'b", "\n# c ]", "\n"]
    commented = re.sub(r"(?=\n)", lambda _: random.choice(tails), text)
    with suppress(yaml.YAMLError):  # A comment may fall inside a scalar.
        before, after = (yaml.load(each, yaml.CBaseLoader) for each in (text, commented))
        text = commented if before == after else text
    text = text.replace("\n", random.choice(["\n", "\r\n"]))
    return random.choice(["", "\ufeff"]) + text.rstrip(random.choice(["", "\r\n"]))


@quickly
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_any_edit_reads_back_or_is_refused_for_sharing(Model, data, random):
    Message = any_class(data, Model)

    def parse(text):
        return yaml_format.Parse(text, Message(), unknown="keep")

    options = ("always_print_fields_with_no_presence", "preserving_proto_field_name")
    for message, wanted in versions(Message, random, 4):
        style = {name: random.random() < 0.4 for name in (*options, "use_integers_for_enums")}
        value = json_format.MessageToDict(message, unknown="keep", **style)
        text = dumped(shared(value, {}, random) if random.random() < 0.4 else value, random)
        assert tools.rewrite(text, parse(text), form="yaml") is text
        try:
            result = tools.rewrite(text, wanted, form="yaml", write_zeros=random.random() < 0.3)
        except EncodeError as error:
            assert "*id" in text, text
            assert re.search("write that out first|has that key by <<", str(error)), text  # noqa: PT017
            continue
        assert tools.diff(parse(result), wanted) == []
        assert "\r\n" not in text or "\n" not in result.replace("\r\n", "")


@quickly
@given(random=st.randoms(use_true_random=True))
def test_setting_one_value_changes_its_line_alone(Model, random):
    for message, _ in versions(Model, random, 2):
        lines = yaml.safe_dump(json_format.MessageToDict(message), default_style='"', width=2**20)
        lines = [f"{line}  # {number}\n" for number, line in enumerate(lines.splitlines())]
        for path, field, value in tools.walk(message):
            if field.name in ("name", "tags", "file") and value.isascii() and value.isprintable():
                wanted = copy.copy(message)
                tools.update(wanted, path, value + "~")
                result = tools.rewrite("".join(lines), wanted, form="yaml").splitlines(True)
                (changed,) = [(a, b) for a, b in zip(lines, result, strict=True) if a != b]
                assert changed[1].replace('~"  #', '"  #') == changed[0]


@quickly
@given(random=st.randoms(use_true_random=True))
def test_adding_values_keeps_every_comment(Model, random):
    for message, _ in versions(Model, random, 2):
        text = dumped(json_format.MessageToDict(message, unknown="keep"), random)
        wanted = copy.copy(message)
        wanted.tags.append("new")
        for part in (wanted.base, *wanted.input):
            part.limits["new"] = 1
        result = tools.rewrite(text, wanted, form="yaml")
        assert re.findall("# [ac].{2}", result) == re.findall("# [ac].{2}", text)


def test_an_edit_parses_the_text_once_before_and_once_after(monkeypatch):
    A = load({"a.proto": "message A { optional int32 size = 1; }"}).message_class("A")
    parse, texts = yaml.parse, []
    monkeypatch.setattr(
        yaml, "parse", lambda text, loader: texts.append(text) or parse(text, loader)
    )
    assert tools.rewrite("size: 1\n", A(size=2), form="yaml") == "size: 2\n"
    assert texts == ["size: 1\n", "size: 2\n"]
