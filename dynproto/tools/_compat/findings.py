"""What a comparison of two types reports."""

from typing import Any, NamedTuple


class Finding(NamedTuple):
    """`records` show the break, once the message's other required fields are added.

    `field` is None where it concerns the type as a whole, and `records` where no data can show it.
    `element` is what to point at in the new schema, if that is not the field's successor.
    """

    rule: str
    field: Any
    reason: str
    records: bytes | None
    element: Any = None
