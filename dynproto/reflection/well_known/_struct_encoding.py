"""Plain Python values as the bytes of a Struct or a ListValue, with no message made for each."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from numbers import Real
from typing import Any

from dynproto._support.limits import DEPTH_CEILING
from dynproto.reflection._core.layout import Field
from dynproto.reflection._core.store import MessageStore
from dynproto.reflection._core.writer import Writer, new_writer

# Each level of dicts takes three levels of messages: the Struct, its map entry and the Value.
DEEPEST_NESTING = DEPTH_CEILING // 3
TOO_DEEP = f"the value holds itself or nests over {DEEPEST_NESTING} levels deep"


def type_name(value: object) -> str:
    """Return the full type name of a message of any pool or library, else ""."""
    return getattr(getattr(value, "DESCRIPTOR", None), "full_name", "")


def encode_plain(model: MessageStore, source: Any) -> bytes:
    """Return `source` as a message of the type of `model`, which is a Struct or a ListValue."""
    holder = model._layout_.declared[0]
    of_values = holder.value.child if holder.is_map else holder.child
    of_values.update()
    kinds = of_values.declared
    out, pairs, depth = new_writer(False), _pairs(source, holder.is_map), 0
    above: list[tuple[Field, Iterator[tuple[Any, Any]], int]] = []
    while True:
        for key, item in pairs:
            out.close_to(depth)
            out.open(holder)
            if holder.is_map:
                out.value(holder.key, model._check_(holder.key, key))
                out.open(holder.value)
            field = _write_leaf(out, kinds, item)
            if field is not None:
                above.append((holder, pairs, depth))
                if len(above) >= DEEPEST_NESTING:
                    raise ValueError(TOO_DEEP)
                out.open(field)
                field.child.update()
                holder, depth = field.child.declared[0], out.depth
                pairs = _pairs(item, holder.is_map)
                break
        else:
            if not above:
                out.close_to(0)
                return out.content()
            holder, pairs, depth = above.pop()


def _pairs(source: Any, is_struct: bool) -> Iterator[tuple[Any, Any]]:
    return iter(source.items()) if is_struct else zip(repeat(None), source)


def _write_leaf(out: Writer, kinds: tuple[Field, ...], item: Any) -> Field | None:
    """Write the content of an item's Value, or return the field that is to hold its items."""
    null, number, string, boolean, struct, items = kinds
    kind = type(item)
    if kind is str and item.isascii():
        out.value(string, item)
    elif kind is float or (kind is int and item.bit_length() < 64):
        out.value(number, item)
    elif item is None or kind is bool:
        out.value(null if item is None else boolean, item or 0)
    elif kind is dict or kind is list:
        return struct if kind is dict else items
    else:
        if isinstance(item, str | int | float | Real):
            field = string if isinstance(item, str) else number
        elif type_name(item) in ("google.protobuf.Struct", "google.protobuf.ListValue"):
            field = struct if type_name(item) == "google.protobuf.Struct" else items
        elif isinstance(item, Mapping | list | tuple):
            return struct if isinstance(item, Mapping) else items
        else:
            wanted = "None, a bool, a number, a str, a dict or a list"
            raise ValueError(f"expected {wanted}, got {kind.__name__}")
        # A real Value converts the item, and words a refusal.
        value: Any = field.layout.new_message()
        setattr(value, field.name, item)
        out.records(value.SerializePartialToString(max_recursion_depth=DEPTH_CEILING))
    return None
