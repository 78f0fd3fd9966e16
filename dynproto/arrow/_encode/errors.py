"""The exception for a table that does not fit a message type."""

from dynproto import EncodeError


class ColumnError(EncodeError):
    """`column` is the path of the column at fault, or "" for a whole row.

    `row` counts from 0, and is None if the fault is in the column's name or type.
    """

    __module__ = "dynproto.arrow"

    def __init__(self, reason: str, column: str = "", row: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.column = column
        self.row = row

    def __str__(self) -> str:
        row = "" if self.row is None else f"row {self.row}"
        place = ", ".join(filter(None, [row, self.column and f"column {self.column!r}"]))
        return f"{place}: {self.reason}" if place else self.reason
