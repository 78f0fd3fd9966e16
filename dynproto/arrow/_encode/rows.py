"""Writes planned columns row by row. Its native twin reads their buffers."""

from array import array
from typing import Any

from dynproto.reflection._core.writer import Writer, new_writer


class Column:
    """`count` values of one field. `present` is a bool array, or None if all are.

    | `kind`     | `values`                                | `children`              |
    | number     | bools, or numbers of the field's width  |                         |
    | bytes      | large binary: a string or bytes         |                         |
    | serialized | large binary: a message                 |                         |
    | records    | large binary: unknown fields; no field |                         |
    | list       | int64: where each row's items end       | the items               |
    | message    | None; at the root, no field either     | its fields, in order    |
    """

    def __init__(
        self,
        kind: str,
        field: Any,
        count: int,
        present: Any,
        values: Any,
        children: tuple["Column", ...],
    ) -> None:
        self.kind = kind
        self.field = field
        self.count = count
        self.present = None if present is None else present.to_pylist()
        self.values: Any = None if values is None else values.to_pylist()
        self.children = children


def write_rows(root: Column, first: int, enough: int) -> tuple[bytes, bytes]:
    """Write rows from `first` on until there are `enough` bytes. Return them and int64 offsets."""
    data, offsets = bytearray(), array("q", [0])
    for row in range(first, root.count):
        out = new_writer(False)
        for child in root.children:
            _write(out, child, row)
        data += out.content()
        offsets.append(len(data))
        if len(data) >= enough:
            break
    return bytes(data), offsets.tobytes()


def _write(out: Writer, column: Column, index: int) -> None:
    if column.present is not None and not column.present[index]:
        return
    kind, depth = column.kind, out.depth
    if kind in ("number", "bytes"):
        out.value(column.field, column.values[index])
        return
    if kind in ("message", "serialized") or (kind == "list" and column.field.is_packed):
        out.open(column.field)
    if kind == "message":
        for child in column.children:
            _write(out, child, index)
    elif kind == "list":
        for item in range(column.values[index - 1] if index else 0, column.values[index]):
            _write(out, column.children[0], item)
    else:
        out.records(column.values[index])
    out.close_to(depth)
