"""What all descriptors share: options, comments, and the way back to their serialized form."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Self

from dynproto._support.errors import EncodeError
from dynproto.descriptor import _hooks
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._serialized.records import ElementRecord, Options
from dynproto.wire import LENGTH_DELIMITED, read_records

if TYPE_CHECKING:
    from dynproto.descriptor._descriptors import FileDescriptor


class Element:
    """The base of every descriptor. Descriptors are immutable, and compare by identity."""

    # The record of this kind's options, which is named as in descriptor.proto.
    _OPTIONS: ClassVar[type[Options]]

    if TYPE_CHECKING:

        @property
        def name(self) -> str: ...
        @property
        def _record(self) -> ElementRecord: ...

    else:

        def __setattr__(self, name: str, value: object = None) -> None:
            raise AttributeError(f"a {type(self).__name__} cannot be changed", name=name)

        __delattr__ = __setattr__

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError(f"only a pool can make a {type(self).__name__}")

    @property
    def has_options(self) -> bool:
        return self._record.options is not None

    def GetOptions(self) -> Any:
        """Return the options message, with the custom options that this pool knows.

        As in Google's library it is the same message each time, and has no `features`: they show
        in facts such as `has_presence`. One that a caller has changed is replaced.
        """
        options_type = self._home._uncontested.pool._options_type(self._OPTIONS.__name__)
        known = (options_type, len(options_type.file.pool._extensions))
        options, state = vars(self).get("_last_options", (None, None))
        with suppress(EncodeError):
            if options is not None and state == (known, options.SerializePartialToString()):
                return options
        options = _hooks.message_class(options_type).FromString(self._record.options or b"")
        if self._record.options and "features" in options_type.fields_by_name:
            options.ClearField("features")
        vars(self)["_last_options"] = options, (known, options.SerializePartialToString())
        return options

    @property
    def leading_comments(self) -> str:
        """The comment just above the element in its source, or "" where the schema has none."""
        return self._home._comment_at(self._path)

    @property
    def _trailing_comments(self) -> str:
        location = self._home._locations.get(self._path)
        return "" if location is None else location.trailing_comments

    @property
    def line(self) -> int:
        """The element's line in its source, from 1; 0 where the schema does not say."""
        if self._record.line:
            return self._record.line
        location = self._home._locations.get(self._path)
        return location.span[0] + 1 if location is not None and location.span else 0

    @property
    def _home(self) -> "FileDescriptor":
        raise NotImplementedError

    @property
    def _path(self) -> tuple[int, ...]:
        """The field numbers and indexes that lead here from the FileDescriptorProto."""
        raise NotImplementedError

    _repr_html_ = _hooks.repr_html

    def __init_subclass__(cls) -> None:
        # IPython would prefer a subclass's `__repr__` to an inherited one of these.
        cls._repr_pretty_ = _hooks.repr_pretty  # type: ignore[attr-defined]

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Mapping[int, object]) -> Self:
        return self


class Symbol(Element):
    """A descriptor that has a full name: anything but a file."""

    _KIND: ClassVar[str]

    if TYPE_CHECKING:

        @property
        def full_name(self) -> str: ...
        @property
        def file(self) -> "FileDescriptor": ...

    @property
    def _home(self) -> "FileDescriptor":
        return self.file

    @property
    def _kind_with_article(self) -> str:
        return f"an {self._KIND}" if self._KIND.startswith("e") else f"a {self._KIND}"

    def _fault(
        self, reason: str, part: str = "name", *, hint: str = "", other_file: str = ""
    ) -> Fault:
        return Fault(reason, self.full_name, self._record, part, hint=hint, other_file=other_file)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.full_name}>"


def copy_to_proto(element: Element, proto: Any, proto_name: str) -> None:
    """Replace the content of `proto`, a dynproto or Google message, with the element's."""
    data = element._home.serialized_pb
    path = element._path
    for number, position in zip(path[::2], path[1::2], strict=True):
        records = read_records(data)
        matches = (r for r in records if r.number == number and r.wire_type == LENGTH_DELIMITED)
        found = next(islice(matches, position, None))
        data = data[found.payload_start : found.payload_end]
    expect_proto(proto, proto_name)
    proto.ParseFromString(data)


def expect_proto(proto: object, proto_name: str) -> None:
    found = getattr(getattr(proto, "DESCRIPTOR", None), "full_name", type(proto).__name__)
    if found != f"google.protobuf.{proto_name}":
        raise TypeError(f"expected a google.protobuf.{proto_name}, got {found}")


def complete(element: Element, **attributes: object) -> None:
    """Set attributes of a file, a service or a method that is not published yet.

    Descriptors refer to each other in cycles, so no constructor can take them all.
    """
    element.__dict__.update(attributes)
