"""Finding the field that a user's key names."""

from dynproto._support.suggestions import did_you_mean
from dynproto.descriptor import FieldDescriptor
from dynproto.reflection._core.layout import Field, Layout

FieldKey = str | int | FieldDescriptor


class NoSuchFieldError(KeyError, ValueError):
    """A KeyError like every failed look-up, and the ValueError that Google's library raises."""

    def __str__(self) -> str:
        return str(self.args[0])


def no_such_field(layout: Layout, name: object) -> NoSuchFieldError:
    hint = did_you_mean(str(name), [*layout.by_name, *layout.oneofs])
    return _refusal(layout, name, f"{layout.descriptor.full_name} has no field {name!r}{hint}")


def _refusal(layout: Layout, name: object, reason: str) -> NoSuchFieldError:
    error = NoSuchFieldError(reason)
    layout.policy.refused_name(layout.descriptor, name, error)
    return error


def find_field(layout: Layout, key: object) -> Field:
    """Return the field for a name, a number, or a field's or extension's descriptor."""
    if isinstance(key, str):
        if key not in layout.by_name:
            raise no_such_field(layout, key)
        return layout.by_name[key]
    layout.update()
    if isinstance(key, FieldDescriptor):
        field = layout.by_number.get(key.number)
        if field is None or field.descriptor is not key:
            raise _foreign_field(layout, key)
        return field
    if not isinstance(key, int) or isinstance(key, bool):
        raise TypeError(f"a field is a name, a number or a descriptor, not {type(key).__name__}")
    if key not in layout.by_number:
        raise NoSuchFieldError(f"{layout.descriptor.full_name} has no field number {key}")
    return layout.by_number[key]


def find_extension(layout: Layout, key: object) -> Field:
    if not isinstance(key, FieldDescriptor) or not key.is_extension:
        raise NoSuchFieldError(f"{key!r} is not the descriptor of an extension")
    return find_field(layout, key)


def find_bracketed(layout: Layout, name: str) -> Field:
    """Return the extension that a constructor's keyword names as "[pkg.name]"."""
    layout.update()
    if name not in layout.by_bracketed_name:
        raise no_such_field(layout, name)
    return layout.by_bracketed_name[name]


def find_oneof(layout: Layout, name: str) -> tuple[Field, ...]:
    if name not in layout.oneofs:
        hint = did_you_mean(str(name), layout.oneofs)
        raise _refusal(layout, name, f"{layout.descriptor.full_name} has no oneof {name!r}{hint}")
    return layout.oneofs[name]


def _foreign_field(layout: Layout, key: FieldDescriptor) -> NoSuchFieldError:
    name = layout.descriptor.full_name
    if key.file.pool is not layout.descriptor.file.pool:
        return NoSuchFieldError(f"{key.full_name} is from another pool than this {name}")
    return NoSuchFieldError(f"{key.full_name} does not belong to {name}")
