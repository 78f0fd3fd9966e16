"""Serves and calls a generated stub on loopback, and finds it again through reflection."""

import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import backend  # noqa: F401
import grpc
from google.protobuf import descriptor_pool, message_factory
from grpc_reflection.v1alpha import proto_reflection_descriptor_database, reflection

sys.path.insert(0, sys.argv[1])
till, stubs = import_module("till_pb2"), import_module("till_pb2_grpc")


class Till(stubs.TillServicer):
    def Total(self, items, context):
        return till.Item(name="total", cents=sum(item.cents for item in items))

    def Forget(self, item, context):
        return None


server = grpc.server(ThreadPoolExecutor(2))
stubs.add_TillServicer_to_server(Till(), server)
reflection.enable_server_reflection(["shop.Till"], server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
    stub = stubs.TillStub(channel)
    print(stub.Total(till.Item(cents=cents) for cents in (150, 275)))
    try:
        stub.Forget(till.Item())
    except grpc.RpcError as error:
        print(error.code())
    database = proto_reflection_descriptor_database.ProtoReflectionDescriptorDatabase(channel)
    method = descriptor_pool.DescriptorPool(database).FindServiceByName("shop.Till").methods[0]
    print(method.full_name, message_factory.GetMessageClass(method.input_type)(name="fig"))
server.stop(None)
