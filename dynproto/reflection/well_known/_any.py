"""The methods of google.protobuf.Any."""

from __future__ import annotations

import typing

if typing.TYPE_CHECKING:
    from dynproto.descriptor import Descriptor


class Any:
    """A serialized message and the URL of its type."""

    __slots__ = ()

    def Pack(
        self: typing.Any,
        msg: typing.Any,
        type_url_prefix: str = "type.googleapis.com/",
        deterministic: bool | None = None,
    ) -> None:
        """Hold `msg`. If it cannot be serialized, this Any is unchanged."""
        value = msg.SerializeToString(deterministic=bool(deterministic))
        self.type_url = f"{type_url_prefix.removesuffix('/')}/{msg.DESCRIPTOR.full_name}"
        self.value = value

    def Unpack(self: typing.Any, msg: typing.Any) -> bool:
        """Parse the held message into `msg`. Return False, changing nothing, for another type."""
        if not self.Is(msg.DESCRIPTOR):
            return False
        msg.ParseFromString(self.value)
        return True

    def TypeName(self: typing.Any) -> str:
        """Return the full name of the held message's type."""
        name: str = self.type_url.rpartition("/")[2]
        return name

    def Is(self: typing.Any, descriptor: Descriptor) -> bool:
        """Return whether the held message is of the given type."""
        return bool(self.type_url.endswith(f"/{descriptor.full_name}"))
