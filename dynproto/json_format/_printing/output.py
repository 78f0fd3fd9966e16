"""Collects JSON text, laid out as `json.dumps` lays it out. It has a native twin."""

from json.encoder import encode_basestring, encode_basestring_ascii


class Output:
    """The caller opens a container, announces each item with `next_item`, and closes it."""

    def __init__(self, indent: str | None, ensure_ascii: bool) -> None:
        self._parts: list[str] = []
        self._indent = indent
        self._quote = encode_basestring_ascii if ensure_ascii else encode_basestring
        self._level = 0
        self._is_empty = True

    def open(self, bracket: str) -> None:
        self._parts.append(bracket)
        self._level += 1
        self._is_empty = True

    def next_item(self) -> None:
        if self._indent is not None:
            self._parts.append(("\n" if self._is_empty else ",\n") + self._indent * self._level)
        elif not self._is_empty:
            self._parts.append(", ")
        self._is_empty = False

    def key(self, name: str) -> None:
        """Announce the next member of an object."""
        self.next_item()
        self._parts.append(f"{self._quote(name)}: ")

    def close(self, bracket: str) -> None:
        self._level -= 1
        if self._indent is not None and not self._is_empty:
            self._parts.append("\n" + self._indent * self._level)
        self._parts.append(bracket)
        self._is_empty = False

    def literal(self, text: str) -> None:
        """Write ASCII text as it is."""
        self._parts.append(text)

    def string(self, text: str) -> None:
        self._parts.append(self._quote(text))

    def integer(self, number: int, quoted: bool) -> None:
        """Write a number that fits 64 bits, signed or not."""
        self._parts.append(f'"{number}"' if quoted else str(number))

    def text(self) -> str:
        return "".join(self._parts)
