"""Calls the methods of a gRPC server, with a schema that is loaded at run time."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.rpc._calls import Call as Call
    from dynproto.rpc._client import Client as Client
    from dynproto.rpc._status import RpcError as RpcError

offer(
    __name__,
    {
        "_calls": "Call",
        "_client": "Client",
        "_status": "RpcError",
    },
)
