"""Chooses the way to write text, and hands it over whole or in pieces."""

from collections.abc import Callable, Iterable
from typing import Any

from dynproto.text_format._printing.from_bytes import text_from_bytes
from dynproto.text_format._printing.from_values import Printer
from dynproto.text_format._printing.style import PIECE_SIZE, Style

Write = Callable[[str], object]


def to_text(message: Any, style: Style) -> str:
    printed = text_from_bytes(message, style, None)
    return "".join(Printer(style).message(message)) if printed is None else printed[0]


def stream(message: Any, style: Style, write: Write) -> bool:
    """Write text as it is made. Return whether anything was left out."""
    printed = text_from_bytes(message, style, write)
    if printed is not None:
        write(printed[0])
        return printed[1]
    printer = Printer(style)
    write_gathered(printer.message(message), write)
    return printer.was_cut


def write_gathered(pieces: Iterable[str], write: Write) -> None:
    gathered, size = [], 0
    for piece in pieces:
        gathered.append(piece)
        size += len(piece)
        if size >= PIECE_SIZE and (piece.endswith("\n") or size >= 2 * PIECE_SIZE):
            write("".join(gathered))
            gathered, size = [], 0
    write("".join(gathered))
