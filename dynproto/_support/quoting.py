"""Strings and bytes as they stand between quotes, or on a line that a person reads."""

_NAMED = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "'": r"\'", "\\": r"\\"}
BYTE_ESCAPES = [
    _NAMED.get(chr(byte), chr(byte) if 0x20 <= byte < 0x7F else f"\\{byte:03o}")
    for byte in range(256)
]
_PLAIN_BYTES = bytes(byte for byte in range(256) if len(BYTE_ESCAPES[byte]) == 1)
# Plane n maps a byte to character n of its escape, or to NUL where the escape is shorter.
_PLANES = [bytes(ord(escape.ljust(4, "\0")[n]) for escape in BYTE_ESCAPES) for n in range(4)]
# Below this size, setting the planes up costs more than they save.
_SHORT = 24

# Bytes that are not UTF-8 arrive as the surrogates that `surrogateescape` makes of them.
_TEXT_ESCAPES = {
    **dict(enumerate(BYTE_ESCAPES[:0x80])),
    **dict(enumerate(BYTE_ESCAPES[0x80:], start=0xDC80)),
}


def escape_bytes(data: bytes) -> str:
    """Return ASCII text, with every other byte in octal."""
    if not data.translate(None, _PLAIN_BYTES):
        return data.decode()
    if len(data) < _SHORT:
        return data.decode("latin-1").translate(BYTE_ESCAPES)
    padded = bytearray(4 * len(data))
    for index, plane in enumerate(_PLANES):
        padded[index::4] = data.translate(plane)
    return padded.translate(None, b"\0").decode()


def escape_text(value: str | bytes, as_utf8: bool) -> str:
    """Escape a string field's value, which is bytes if it is not UTF-8."""
    if not as_utf8:
        data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
        return escape_bytes(data)
    text = value if isinstance(value, str) else value.decode("utf-8", "surrogateescape")
    return text.translate(_TEXT_ESCAPES)


def printable(text: str) -> str:
    """Spell out line breaks, and whatever a terminal would obey or a page would reorder."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
