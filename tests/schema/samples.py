"""A small schema in two files, in each form that `load` takes."""

from functools import cache

from google.protobuf import descriptor_pb2
from grpc_tools import protoc

from tests.support.oracle import PROTOC_INCLUDE, compile_with_protoc

SOURCES = {
    "shop/item.proto": """syntax = "proto3";
package shop;
option go_package = "example.test/shop";
// Something for sale.
message Item {
  // In cents.
  int64 unit_price = 1;
  string name = 2 [json_name = "a?b??/\\\\\\"é"];
}
""",
    "shop/order.proto": """syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
import "shop/item.proto";
option go_package = "example.test/shop";
message Order { repeated Item items = 1; google.protobuf.Timestamp placed = 2; }
service Till { rpc Total(Order) returns (Item); }
""",
}
ORDER = bytes.fromhex("0a050807120161")


@cache
def serialized_files():
    file_set = descriptor_pb2.FileDescriptorSet.FromString(compile_with_protoc(SOURCES))
    return {file.name: file.SerializeToString() for file in file_set.file}


def write(folder, sources=SOURCES):
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def generate_python(source_folder, output):
    output.mkdir(exist_ok=True)
    flags = [f"-I{source_folder}", f"-I{PROTOC_INCLUDE}", f"--python_out={output}"]
    assert protoc.main(["protoc", *flags, *SOURCES]) == 0
    return output


def first_item(pool):
    item = pool.message_class("shop.Order").FromString(ORDER).items[0]
    return item.unit_price, item.name
