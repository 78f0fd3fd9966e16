"""Every way in which one pool may behave unlike another.

`Policy` answers as dynproto does. The drop-in's pools have a subclass that answers as upb does.
Nothing here is asked on a hot path: a layout copies the facts, and the rest is for refusals and for
making classes.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from dynproto._support.limits import DEFAULT_DEPTH

if TYPE_CHECKING:
    from dynproto.descriptor import Descriptor, DescriptorPool, FieldDescriptor, FileDescriptor

_Class = TypeVar("_Class", bound=type)


class Policy:
    # Whether a file that ships with protoc is added when another file imports it.
    supplies_imports = True
    # Whether a file may have no name, and a field no type, which makes it a double.
    allows_omissions = False
    # Whether a custom option whose number another file has taken is only a warning.
    shares_option_numbers = True
    # Whether a message of the same full name, from any pool or library, is copied and compared.
    converts_by_name = True
    # Whether the cycle collector tracks messages. If not, a class that holds one is never freed.
    collects_messages = True
    # How many levels are serialized when the caller gives no limit.
    write_depth = DEFAULT_DEPTH
    # None, or how the keys of a map compare where `deterministic` is to give upb's bytes.
    upb_order: Literal["signed", "unsigned"] | None = None
    # Whether text names every item of a MessageSet by its type, or only one declared in that type.
    names_items_by_type = False
    # Whether text may give a proto2 string bytes that are not UTF-8.
    reads_any_bytes_as_text = True

    # Makes a type's class from the attributes that the schema asks for, none of them left out,
    # and those that the engine needs. None leaves it to `GetMessageClass`.
    make_class: "Callable[[Descriptor, dict[str, Any], dict[str, Any]], type[Any]] | None" = None
    # Runs for `message.name = value` on a message, list or map field. None copies the value in.
    assign_composite: Callable[[Any, Any, Any], None] | None = None

    def class_for(self, usual: _Class) -> _Class:
        """Return the class to instantiate for a kind of descriptor: `usual`, or a subclass."""
        return usual

    def container_class(self, field: "FieldDescriptor", usual: _Class) -> _Class:
        """Return the class of a list or map field: `usual`, or a subclass with no new state."""
        return usual

    def edition_defaults(self, pool: "DescriptorPool", edition: int, usual: Any) -> Any:
        """Return the features that a file of this edition starts from."""
        return usual

    def check_file(self, file: "FileDescriptor") -> None:
        """Raise SchemaError for a file that is linked and valid, to keep it out of its pool."""

    def options_pool(self, pool: "DescriptorPool") -> "DescriptorPool":
        """Return the pool whose `descriptor.proto` and extensions `GetOptions` reads with."""
        return pool

    def refused_value(self, field: "FieldDescriptor", value: object, error: Exception) -> Any:
        """Raise for a value that a field does not take, or return another to check in its place."""
        raise error

    def field_key(self, key: Any) -> Any:
        """Return what stands for a key that is no str, in HasField, ClearField and WhichOneof."""
        return key

    def refused_name(self, message_type: "Descriptor", name: object, error: Exception) -> None:
        """Raise for a name that is no field's."""
        raise error

    def refused_source(self, method: str, target: Any, source: object, error: Exception) -> None:
        """Raise for what CopyFrom or MergeFrom does not take."""
        raise error

    def codec_error(self, message_type: "Descriptor", error: Exception) -> Exception:
        """Return what a message's method raises for a DecodeError or an EncodeError."""
        return error


OWN_POLICY = Policy()
