"""Where JSON goes: to text, laid out as `json.dumps` lays it out, or to dicts and lists.

The caller opens a container, announces each item with `next_item` or `key`, and closes it.
"""

from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Any

from dynproto._support.recursion import Steps

Scalar = str | int | float | bool | None


class TextOutput:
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
        self.next_item()
        self._parts.append(f"{self._quote(name)}: ")

    def close(self, bracket: str) -> None:
        self._level -= 1
        if self._indent is not None and not self._is_empty:
            self._parts.append("\n" + self._indent * self._level)
        self._parts.append(bracket)
        self._is_empty = False

    def scalar(self, value: Scalar) -> None:
        if isinstance(value, str):
            self._parts.append(self._quote(value))
        elif value is None or isinstance(value, bool):
            self._parts.append("null" if value is None else "true" if value else "false")
        else:
            self._parts.append(repr(value))

    def sorted(self, value: Any) -> Steps[None]:
        """Write the result of a `ValueOutput`, with its keys in order."""
        if isinstance(value, dict):
            self.open("{")
            for key in sorted(value):
                self.key(key)
                yield self.sorted(value[key])
            self.close("}")
        elif isinstance(value, list):
            self.open("[")
            for item in value:
                self.next_item()
                yield self.sorted(item)
            self.close("]")
        else:
            self.scalar(value)

    def result(self) -> str:
        return "".join(self._parts)


class ValueOutput:
    def __init__(self) -> None:
        self._open: list[Any] = [[]]
        self._key = ""

    def open(self, bracket: str) -> None:
        container: Any = {} if bracket == "{" else []
        self.scalar(container)
        self._open.append(container)

    def next_item(self) -> None:
        pass

    def key(self, name: str) -> None:
        self._key = name

    def close(self, bracket: str) -> None:
        self._open.pop()

    def scalar(self, value: Scalar) -> None:
        container = self._open[-1]
        if isinstance(container, dict):
            container[self._key] = value
        else:
            container.append(value)

    def result(self) -> Any:
        return self._open[0][0]
