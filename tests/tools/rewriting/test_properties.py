"""Over random schemas, messages, encodings and layouts, an edit reads back and changes no more."""

import copy
import json
import os
import re

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from dynproto import GetMessageClass, fuzz, json_format, text_format, tools

TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|\[[A-Za-z_][\w./]*[./][\w./]*\]|[\w.+-]+|\S""")
quickly = settings(
    max_examples=int(os.environ.get("DYNPROTO_EXAMPLES", "15")),
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def versions(message_class, random, count=6):
    """Yield messages, each with an edited copy."""
    mutator = fuzz.Mutator(message_class, seed=random.getrandbits(32), max_size=1500, max_depth=5)
    message = message_class()
    for _ in range(count):
        for _ in range(12):
            message = mutator.mutate(message)
        edited = copy.copy(message)
        for _ in range(random.randint(1, 6)):
            edited = mutator.mutate(edited)
        yield message, edited


def any_class(data, Model):
    if data.draw(st.booleans()):
        return Model
    types = [*data.draw(fuzz.schemas()).files[-1].message_types_by_name.values()]
    return GetMessageClass(max(types, key=lambda each: len(each.fields)))


def scattered(text, random, gaps):
    """Put other white space, and comments, between some of the tokens."""
    rate = random.choice([0, 0.1, 0.5])
    text = TOKEN.sub(lambda found: found[0] + random.choice(gaps) * (random.random() < rate), text)
    return random.choice(["", "\ufeff"]) + text.replace("\n", random.choice(["\n", "\r\n"]))


def check(original, message, edited, parse, random):
    assert tools.rewrite(original, message) is original
    result = tools.rewrite(original, edited, write_zeros=random.random() < 0.3)
    assert tools.diff(parse(result), edited) == []
    if isinstance(original, str) and "\r\n" in original:
        assert "\n" not in result.replace("\r\n", "")


@quickly
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_binary(Model, data, random):
    Message = any_class(data, Model)
    for message, edited in versions(Message, random):
        original = data.draw(fuzz.encodings(message))
        check(original, Message.FromString(original), edited, Message.FromString, random)


@quickly
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_text(Model, data, random):
    Message = any_class(data, Model)

    def parse(text):
        return text_format.Parse(text, Message(), unknown="keep")

    options = ("as_one_line", "use_short_repeated_primitives", "pointy_brackets", "force_colon")
    for message, edited in versions(Message, random):
        style = {name: random.random() < 0.4 for name in options}
        text = text_format.MessageToString(message, unknown="keep", **style)
        if random.random() < 0.3:
            text = re.sub(r"(?<![{<])\n", random.choice([",\n", ";\n"]), text)
        text = scattered(text, random, [" ", "\n", "\n\n\t", "  # a { 'b\n", "\n# c ]\n"])
        check(text, parse(text), edited, parse, random)


@quickly
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_json(Model, data, random):
    Message = any_class(data, Model)

    def parse(text):
        return json_format.Parse(text, Message(), unknown="keep")

    options = ("always_print_fields_with_no_presence", "preserving_proto_field_name")
    for message, edited in versions(Message, random):
        style = {name: random.random() < 0.4 for name in (*options, "use_integers_for_enums")}
        printed = json_format.MessageToDict(message, unknown="keep", **style)
        text = json.dumps(
            printed, indent=random.choice([None, 2, "\t"]), sort_keys=style[options[0]]
        )
        text = scattered(text, random, [" ", "\n", "\n\n\t"])
        check(text, parse(text), edited, parse, random)


@quickly
@given(random=st.randoms(use_true_random=True))
def test_setting_one_value_of_text_changes_its_line_alone(Model, random):
    for message, _ in versions(Model, random, 3):
        lines = text_format.MessageToString(message, as_utf8=False).splitlines()
        lines = [f"{line}  # {number}\n" for number, line in enumerate(lines)]
        for path, field, value in tools.walk(message):
            if field.name in ("name", "tags", "file") and value.isascii() and "(" not in path:
                edited = copy.copy(message)
                tools.update(edited, path, value + "~")
                result = tools.rewrite("".join(lines), edited).splitlines(keepends=True)
                (changed,) = [(a, b) for a, b in zip(lines, result, strict=True) if a != b]
                assert changed[1].replace('~"  #', '"  #') == changed[0]
