"""The numbers of an enum's values by their names, for the readers of JSON and text."""

from dynproto.descriptor import EnumDescriptor
from dynproto.reflection._core.names import NameIndex


def value_names(enum: EnumDescriptor, *, with_json_names: bool) -> NameIndex:
    """All the fields of an enum share the index."""
    tables: dict[object, object] = enum.file.pool._layouts  # type: ignore[assignment]
    index = tables.get((enum, with_json_names))
    if not isinstance(index, NameIndex):
        index = NameIndex()
        for value in enum.values:
            index.add(value.name, value.number)
            if with_json_names and value.json_name != value.name:
                index.add(value.json_name, value.number)
        tables[enum, with_json_names] = index
    return index
