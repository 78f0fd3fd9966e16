"""`dynproto validate`."""

import json
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import click

from dynproto import tools
from dynproto.cli._display import highlight, output_form, respelt
from dynproto.cli._input import DamageError, Input, message_files, open_input
from dynproto.cli._options import output_option, to_option
from dynproto.cli._output import FINDING, TROUBLE, open_output, report
from dynproto.cli._reading import Reading, input_options
from dynproto.tools import Violation


class _Finding(NamedTuple):
    """`record` is None in a file of one message, and `line` and `column` are in binary."""

    file: str
    record: int | None
    line: int | None
    column: int | None
    violation: Violation

    def as_text(self) -> str:
        if self.line:
            return f"{self.file}:{self.line}:{self.column}: {self.violation}\n"
        return f"{_place(self.file, self.record)}: {self.violation}\n"

    def as_json(self) -> str:
        members = self._asdict()
        members |= members.pop("violation")._asdict()
        return json.dumps(members, ensure_ascii=False) + "\n"


@click.command("validate")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(readable=False))
@input_options
@click.option(
    "--skip-any", is_flag=True, help="Leave the payload of an Any unchecked, as protovalidate does."
)
@to_option
@output_option
def command(
    files: tuple[str, ...], skip_any: bool, to: str | None, output: str | None, **options: Any
) -> None:
    """Check messages against their schema's rules, and for missing required fields.

    The rules are protovalidate's or protoc-gen-validate's. FILE may be a folder, a glob or a URL,
    and - is stdin. The exit status is 0 if all is valid, 1 on a violation, and 2 on trouble. A
    file that does not parse is trouble, but the others are still checked.

    \b
    Examples:
      dynproto validate config.yaml --schema protos --type Config
      dynproto validate events.bin --delimited --schema protos --type Event --to json
    """
    form, reading = output_form(to, output), Reading(**options)
    count, has_trouble = 0, False
    with open_output(output) as out:
        for file in message_files(files, reading):
            try:
                with open_input(file, reading) as source:
                    for finding in _findings(source, skip_any=skip_any):
                        if form == "text":
                            out.write_text(finding.as_text())
                        else:
                            text = respelt(finding.as_json(), form, is_first=not count)
                            out.write_text(text, highlight)
                        count += 1
                        if source.is_live:
                            out.stream.flush()
            except DamageError as error:
                out.stream.flush()
                report("error", str(error))
                has_trouble = True
        if has_trouble:
            sys.exit(TROUBLE)
    if count:
        sys.exit(FINDING)


def _findings(source: Input, *, skip_any: bool) -> Iterator[_Finding]:
    descriptor = source.find_type() if source.has_own_types else source.require_type()
    form: Any = source.form
    for message, record in source.typed_records(descriptor):
        number = record.number or None
        try:
            found = tools.validate(message, skip_any=skip_any)
        except tools.RuleError as error:
            raise DamageError(f"{_place(source.name, number)}: {error}") from None
        if form == "binary":
            yield from (_Finding(source.name, number, None, None, each) for each in found)
        elif found:
            paths = [each.path for each in found]
            places = tools.locate(record.data, message.DESCRIPTOR, paths, form=form)
            for (line, column), each in sorted(zip(places, found, strict=True)):
                column += record.column - 1 if line == 1 else 0
                yield _Finding(source.name, number, record.line + line - 1, column, each)


def _place(file: str, number: int | None) -> str:
    return f"{file}: message {number}" if number else file
