"""Messages as text, JSON or YAML: complete for a pipe, short and coloured for a terminal."""

import io
import json
import re
from base64 import b64encode
from functools import lru_cache
from math import isfinite
from typing import Any

import click

import dynproto
from dynproto import (
    DynamicMessage,
    EncodeError,
    FieldDescriptor,
    GetMessageClass,
    json_format,
    text_format,
    wire,
)
from dynproto._support.floats import format_double, format_float32
from dynproto._support.limits import (
    DEPTH_CEILING,
    LIST_START,
    LONG_LIST,
    LONG_STRING,
    STRING_START,
)
from dynproto._support.quoting import escape_bytes, escape_text
from dynproto._support.unknown import OnWriting
from dynproto.cli._output import Output, check_name, promised_form, report
from dynproto.cli._shortening import cut_json, cut_text, shorten_json
from dynproto.records import OddNanError, check_carried, heading, json_dialect

_NAN = re.compile(r"[ \[]nan\b")
_TOKENS = re.compile(
    r"""(?P<comment> \#.* )
      | (?P<name> ^\ *+ [\w\[][^\s:]*+ (?=:|\ \{) | "(?:[^"\\\n]|\\.)*+" (?=:) )
      | (?P<string> "(?:[^"\\\n]|\\.)*+" )
      | (?P<number> -?\b(?:\d[\w.+-]*|inf|nan)\b )
      | (?P<word> \b[A-Za-z_]\w* )""",
    re.MULTILINE | re.VERBOSE,
)
_STYLES: dict[str | None, dict[str, Any]] = {
    "comment": {"dim": True},
    "name": {"fg": "blue", "bold": True},
    "string": {"fg": "green"},
    "number": {"fg": "cyan"},
    "word": {"fg": "magenta"},
}


def highlight(text: str) -> str:
    return _TOKENS.sub(lambda match: click.style(match[0], **_STYLES[match.lastgroup]), text)


def bar(share: float, width: int) -> str:
    whole, part = divmod(round(share * width * 8), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[part])[:width].ljust(width)


def output_form(to: str | None, path: str | None, *others: str) -> str:
    """Return "json", "yaml" or "text", and refuse a name that promises another form."""
    promised = promised_form(path)
    form = to or (promised if promised in ("json", "yaml") else "text")
    check_name(path, form, *others * (form == "text"))
    return form


def respelt(text: str, form: str, *, is_first: bool = True) -> str:
    """Return a JSON text as it is or, for "yaml", as a document."""
    if form != "yaml":
        return text
    return ("" if is_first else heading(0, form)) + dynproto.yaml_format.from_json(text)


class _Pieces:
    """Passes text on, and keeps a piece that has a NaN, for `check_carried`."""

    def __init__(self, out: Output) -> None:
        self._out = out
        self.with_nan = ""

    def write(self, text: str) -> None:
        self._out.write_text(text, highlight)
        if "nan" in text and not self.with_nan and _NAN.search(text):
            self.with_nan = text


class Display:
    """Renders what one command shows, and remembers what it had to leave out.

    A message that would not read back raises EncodeError, except on a terminal or with a `depth`.
    """

    def __init__(
        self,
        out: Output,
        form: str,
        *,
        full: bool,
        one_line: bool = False,
        depth: int | None = None,
        unknown: OnWriting = "keep",
        plain_nans: bool = False,
    ) -> None:
        self._out = out
        self.depth = depth
        self.form = form
        self.shortens = out.is_terminal and not full
        self.was_shortened = False
        self._indent = None if one_line else 2
        self._unknown: OnWriting = unknown
        self._plain_nans = plain_nans
        self._inexact = ""

    def message(self, message: DynamicMessage) -> str:
        text = self._text(message) if self.form == "text" else self._json(message)
        self._check(message, text)
        return respelt(text, self.form)

    def write(self, message: DynamicMessage) -> None:
        """Send a message to the output as its text is made."""
        if self.form != "text":
            self._out.write_text(self.message(message), highlight)
            return
        pieces = _Pieces(self._out)
        self._list(message, pieces)
        self._check(message, pieces.with_nan)

    def _check(self, message: DynamicMessage, text: str) -> None:
        if self._inexact or self.depth is not None:
            return
        try:
            check_carried(message, self.form, text, plain_nans=self._plain_nans)
        except EncodeError as error:
            is_nan = isinstance(error, OddNanError)
            if not self._out.is_terminal:
                error.hint = "--plain-nans writes it as a plain NaN" if is_nan else error.hint
                raise
            self._inexact = error.reason if isinstance(error, OddNanError) else str(error)

    def value(self, value: Any, field: FieldDescriptor | None) -> str:
        """Render one value for a script to read: a string is not quoted, except in JSON."""
        if isinstance(value, DynamicMessage):
            return self.message(value)
        if self.form == "json":
            return json.dumps(self.shortened(_json_value(value, field)), ensure_ascii=False) + "\n"
        return (value if isinstance(value, str) else self.literal(value, field)) + "\n"

    def entry(
        self, key: Any, key_field: FieldDescriptor, value: Any, field: FieldDescriptor
    ) -> str:
        """Render one entry of a map on one line."""
        if self.form == "text":
            return f"{self.literal(key, key_field)}: {self.literal(value, field)}\n"
        name = key if isinstance(key, str) else self.literal(key, key_field)
        return f"{{{json.dumps(name, ensure_ascii=False)}: {self.value(value, field)[:-1]}}}\n"

    def literal(self, value: Any, field: FieldDescriptor | None) -> str:
        """Render one value on one line, as the text format spells it."""
        if isinstance(value, DynamicMessage):
            fields = self._text(value, as_one_line=True)
            return f"{{ {fields}}}" if fields else "{}"
        if isinstance(value, list):
            return f"[{', '.join(self.literal(each, field) for each in value)}]"
        if isinstance(value, str | bytes):
            if self.shortens and len(value) > LONG_STRING:
                self.was_shortened = True
                unit = "bytes" if isinstance(value, bytes) else "characters"
                return f"{self.literal(value[:STRING_START], field)}... ({len(value)} {unit})"
            return (
                f'"{escape_bytes(value) if isinstance(value, bytes) else escape_text(value, True)}"'
            )
        if isinstance(value, float):
            is_single = field is not None and field.type == field.TYPE_FLOAT
            return format_float32(value) if is_single else format_double(value)
        return _enum_name(value, field) or json.dumps(value)

    def shortened(self, value: Any) -> Any:
        """Cut the long strings and long lists of scalars in a JSON value, if for a terminal."""
        if not self.shortens:
            return value
        if isinstance(value, dict):
            return {key: self.shortened(each) for key, each in value.items()}
        if isinstance(value, list):
            if len(value) > LONG_LIST and not isinstance(value[0], dict):
                self.was_shortened = True
                value = [*value[:LIST_START], f"... {len(value) - LIST_START} more"]
            return [self.shortened(each) for each in value]
        if isinstance(value, str) and len(value) > LONG_STRING:
            self.was_shortened = True
            return f"{value[:STRING_START]}... {len(value) - STRING_START} more characters"
        return value

    def report_omissions(self) -> None:
        if self._inexact:
            report("note", self._inexact)
        if self.was_shortened and self.depth is None:
            report("note", "long values are shortened; --full shows all")

    def _text(self, message: DynamicMessage, *, as_one_line: bool = False) -> str:
        text = io.StringIO()
        self._list(message, text, as_one_line=as_one_line)
        return text.getvalue()

    def _list(self, message: DynamicMessage, out: Any, *, as_one_line: bool = False) -> None:
        self.was_shortened |= text_format.write_listing(
            message,
            out,
            as_one_line=as_one_line,
            shorten=self.shortens,
            depth=self.depth,
            unknown=self._unknown,
        )

    def _json(self, message: DynamicMessage) -> str:
        dialect = json_dialect(message.DESCRIPTOR)
        text = json_format.MessageToJson(
            message,
            indent=self._indent,
            use_integers_for_enums=dialect.enums_as_numbers,
            ensure_ascii=False,
            unknown=self._unknown,
            max_recursion_depth=DEPTH_CEILING,
        )
        return self.fitted_json(dialect.from_standard(text)) + "\n"

    def fitted_raw(self, text: str) -> str:
        """Cut what was rendered with no schema to the depth."""
        if self.depth is None:
            return text
        return cut_text(text, self.depth) if self.form == "text" else cut_json(text, self.depth)

    def fitted_json(self, text: str) -> str:
        """Cut JSON to the depth and, for a terminal, shorten it."""
        shallow = text if self.depth is None else cut_json(text, self.depth)
        short = shorten_json(shallow) if self.shortens else shallow
        self.was_shortened |= short != shallow
        return short


def _enum_name(value: int, field: FieldDescriptor | None) -> str | None:
    member = field.enum_type.values_by_number.get(value) if field and field.enum_type else None
    return member.name if member else None


def _json_value(value: Any, field: FieldDescriptor | None) -> Any:
    """Return a scalar as the JSON of its message has it."""
    if field is not None and field.enum_type is not None:
        return _json_enum(value, field)
    if isinstance(value, bytes):
        digits = b64encode(value).decode()
        if field is None or not (dialect := json_dialect(field.containing_type)).has_hex_ids:
            return digits
        return json.loads(dialect.from_standard(json.dumps({field.name: digits})))[field.name]
    if isinstance(value, float):
        if not isfinite(value):
            return json.dumps(value)
        return float(format_float32(value)) if field and field.type == field.TYPE_FLOAT else value
    if field is not None and field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64):
        return str(value)
    return value


@lru_cache(maxsize=1024)
def _json_enum(value: int, field: FieldDescriptor) -> Any:
    """Ask the printer, since a value may have a JSON name of its own, or be null."""
    owner = field.containing_type
    record = wire.encode_tag(field.number, wire.VARINT) + wire.encode_varint(value % 2**64)
    printed: Any = json_format.MessageToDict(
        GetMessageClass(owner).FromString(record),
        always_print_fields_with_no_presence=True,
        use_integers_for_enums=json_dialect(owner).enums_as_numbers,
    )
    if owner.well_known_name == "Value":
        return printed
    own = printed.get(f"[{field.full_name}]" if field.is_extension else field.json_name, value)
    return own[0] if isinstance(own, list) else own
