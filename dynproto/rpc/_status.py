"""A call's failure, with the details of its `google.rpc.Status` decoded."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import dynproto
from dynproto import DecodeError, DescriptorPool, DynamicMessage, Error, GetMessageClass
from dynproto._support.grpc_channels import Connection, Headers, without_secrets

_STATUS_TRAILER = "grpc-status-details-bin"


class RpcError(Error):
    """A call ended with a status other than OK.

    `code` is its name, such as "NOT_FOUND", and `number` its number. `details` has a message for
    each detail, which stays an Any if its type is unknown. `trailers` are pairs of name and value.
    All are as the server gave them; `str` and `repr` hide the values of headers that were sent.
    """

    __module__ = "dynproto.rpc"

    def __init__(
        self,
        code: str,
        number: int,
        message: str,
        details: Sequence[DynamicMessage] = (),
        trailers: Headers = (),
        hint: str = "",
    ) -> None:
        super().__init__(code, number, message)
        self.code = code
        self.number = number
        self.message = message
        self.details = list(details)
        self.trailers = trailers
        self.hint = hint
        self._shown_details = ""

    def __str__(self) -> str:
        shown = self.args[2]
        headline = f"{self.code}: {shown}" if shown else self.code
        return headline + (f"; {self.hint}" if self.hint else "") + self._shown_details


def pairs(metadata: Any) -> Headers:
    return tuple((name, value) for name, value in metadata or ())


def failure_of(call: Any, connection: Connection, pool: DescriptorPool, sent: Headers) -> RpcError:
    """Return the error for one of gRPC's finished calls. `sent` is kept out of its text."""
    code, trailers = call.code(), pairs(call.trailing_metadata())
    message = call.details() or ""
    details = list(_details(trailers, pool))
    hint = connection.advice(code.name, message, sent)
    error = RpcError(
        code.name, code.value[0], without_secrets(message, sent), details, trailers, hint
    )
    error.message = message
    error._shown_details = without_secrets("".join(map(_shown, details)), sent)
    return error


def trailers_for(error: RpcError) -> Headers:
    """Return the trailers with which a server gives this error."""
    own = tuple(each for each in error.trailers if each[0] != _STATUS_TRAILER)
    if not error.details:
        return own
    Status = _standard_pool().message_class("google.rpc.Status")
    status = Status(code=error.number, message=error.message)
    for detail in error.details:
        name, data = detail.DESCRIPTOR.full_name, detail.SerializeToString()
        if name == "google.protobuf.Any":
            status.details.add().MergeFromString(data)
        else:
            status.details.add(type_url=f"type.googleapis.com/{name}", value=data)
    return (*own, (_STATUS_TRAILER, status.SerializeToString()))


def _shown(detail: DynamicMessage) -> str:
    fields = "".join(f"    {line}\n" for line in str(detail).splitlines())
    return f"\n  {detail.DESCRIPTOR.full_name} {{\n{fields}  }}"


@cache
def _standard_pool() -> DescriptorPool:
    return dynproto.load("bundled:all", types=".google.rpc.Status")


def _details(trailers: Headers, pool: DescriptorPool) -> Iterator[DynamicMessage]:
    for value in (value for name, value in trailers if name == _STATUS_TRAILER):
        try:
            status = _standard_pool().message_class("google.rpc.Status").FromString(value)
        except DecodeError:  # The code and the message are still worth having.
            continue
        yield from (_unpacked(detail, pool) for detail in status.details)


def _unpacked(detail: Any, pool: DescriptorPool) -> Any:
    descriptor = pool.type_for_url(detail.type_url) or _standard_pool().type_for_url(
        detail.type_url
    )
    try:
        return GetMessageClass(descriptor).FromString(detail.value) if descriptor else detail
    except DecodeError:
        return detail
