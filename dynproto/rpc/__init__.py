"""Calls a gRPC server, or stands in for one, with a schema that is loaded at run time."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.rpc._calls import Call as Call
    from dynproto.rpc._client import Client as Client
    from dynproto.rpc._serving.replies import RepliesError as RepliesError
    from dynproto.rpc._serving.server import ServedCall as ServedCall
    from dynproto.rpc._serving.server import Server as Server
    from dynproto.rpc._serving.server import serve as serve
    from dynproto.rpc._status import RpcError as RpcError

offer(
    __name__,
    {
        "_calls": "Call",
        "_client": "Client",
        "_serving.replies": "RepliesError",
        "_serving.server": "ServedCall Server serve",
        "_status": "RpcError",
    },
)
