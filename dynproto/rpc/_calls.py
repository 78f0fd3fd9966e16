"""One call in flight: turning requests into bytes, and bytes into replies."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from threading import Event
from typing import Any, Self
from weakref import WeakMethod

from dynproto import (
    Descriptor,
    DynamicMessage,
    Error,
    GetMessageClass,
    MethodDescriptor,
    json_format,
)
from dynproto._support.grpc_channels import Headers, import_grpc
from dynproto.rpc._status import RpcError, pairs


def wrong_count(count: int) -> RpcError:
    """Return the error for a method that must reply once, and did not."""
    return RpcError("INTERNAL", 13, f"the server sent {'more than one' if count else 'no'} reply")


def is_one_message(given: object) -> bool:
    is_message = hasattr(given, "DESCRIPTOR")
    return is_message or isinstance(given, Mapping | bytes | bytearray | memoryview | str)


def message_bytes(descriptor: Descriptor, message: Any, role: str = "request") -> bytes:
    """Serialize a message of any pool or library, a dict, bytes, or None for an empty message."""
    if isinstance(message, bytes | bytearray | memoryview):
        return bytes(message)
    if message is None or isinstance(message, Mapping):
        message = _from_dict(descriptor, message or {})
    given = getattr(getattr(message, "DESCRIPTOR", None), "full_name", type(message).__name__)
    if given != descriptor.full_name or isinstance(message, type):
        raise TypeError(f"the {role} must be a {descriptor.full_name} or a dict, got {given}")
    return bytes(message.SerializeToString())


def _from_dict(descriptor: Descriptor, fields: Mapping[str, Any]) -> DynamicMessage:
    """Take the keywords of a constructor or, failing that, JSON's names and spellings."""
    message_class = GetMessageClass(descriptor)
    try:
        message: DynamicMessage = message_class(**fields)
    except (TypeError, ValueError, AttributeError) as error:
        try:
            message = json_format.ParseDict(dict(fields), message_class())
        except (Error, TypeError) as as_json:
            error.add_note(f"Read as JSON: {as_json}")
            raise error from None
    return message


class Call:
    """Iterates over the replies as they arrive, and raises RpcError if the call fails.

    Leaving a `with` block cancels what is left of it.
    """

    __module__ = "dynproto.rpc"

    def __init__(
        self,
        method: MethodDescriptor,
        requests: Iterable[Any],
        begin: Callable[[Iterator[bytes]], Any],
        explain: Callable[[Any], RpcError],
    ) -> None:
        self._method = method
        self._reply_class = GetMessageClass(method.output_type)
        self._explain = explain
        self._replies = 0
        self._sender = _Sender(method.input_type, requests)
        self._call = begin(self._sender.payloads())
        self._sender.attach(self._call)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            data = next(self._call, None)
        except import_grpc().RpcError as error:
            raise self._sender.fault or self._explain(error) from None
        if data is None and self._sender.fault is not None:
            raise self._sender.fault
        self._replies += data is not None
        if not self._method.server_streaming and self._replies != 1:
            self.cancel()
            raise wrong_count(self._replies)
        if data is None:
            raise StopIteration
        try:
            return self._reply_class.FromString(data)
        except Error:
            self.cancel()
            raise

    @property
    def headers(self) -> Headers:
        """The server's first metadata. Reading this waits for it."""
        return pairs(self._call.initial_metadata())

    @property
    def trailers(self) -> Headers:
        """The server's last metadata. Reading this waits for the end, so take the replies first."""
        return pairs(self._call.trailing_metadata())

    def cancel(self) -> None:
        self._call.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()


class _Sender:
    """gRPC reads the requests on a thread of its own, where an exception would only be logged."""

    def __init__(self, descriptor: Descriptor, requests: Iterable[Any]) -> None:
        self.fault: BaseException | None = None
        self._payloads: Iterable[bytes] = (message_bytes(descriptor, each) for each in requests)
        if isinstance(requests, list | tuple):
            # Nothing is sent if one of them is wrong.
            self._payloads = list(self._payloads)
        self._is_attached = Event()
        self._cancel: Callable[[], Any] = lambda: None

    def attach(self, call: Any) -> None:
        # gRPC cancels a call that is dropped, so its thread must not hold the call.
        self._cancel = WeakMethod(call.cancel)
        self._is_attached.set()

    def payloads(self) -> Iterator[bytes]:
        try:
            yield from self._payloads
        except Exception as error:  # noqa: BLE001 - it is raised again in the caller's thread
            self.fault = error
            self._is_attached.wait()
            # Ending the stream would tell the server that it has all the requests.
            if cancel := self._cancel():
                cancel()
