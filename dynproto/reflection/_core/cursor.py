"""Reading a message one level at a time, without changing it or leaving anything attached to it.

The native engine's printers read a message's bytes instead: see `_native/6_cursor`.
"""

from typing import Any

from dynproto.reflection._core.layout import Field


def read_level(message: Any) -> tuple[list[tuple[Field, Any]], bytes]:
    """Return the present fields in order of number, with their values, and the unknown bytes.

    Lists and maps come as new lists and dicts, so a later change to the message does not disturb
    the caller. A message among the values is only for reading: it may be a copy.
    """
    by_number, fields = message._layout_.by_number, []
    for number, held in sorted(message._values_.copy().items()):
        field = by_number[number]
        if field.is_container:
            if items := held._all_():
                fields.append((field, items.copy() if field.is_map else list(items)))
        elif not (field.is_message and held._unset_):
            fields.append((field, held))
    return fields, message._unknown_()
