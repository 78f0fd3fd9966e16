"""Calls the methods of a gRPC server, with a schema that is loaded at run time."""

from dynproto.rpc._calls import Call
from dynproto.rpc._client import Client
from dynproto.rpc._status import RpcError

__all__ = ["Call", "Client", "RpcError"]
