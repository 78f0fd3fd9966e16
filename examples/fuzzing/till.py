"""A till with one bug, as a function, a command and a gRPC server to fuzz.

dynproto fuzz -s till.proto -t Order --function till.py:total --reject till.py:BadOrderError

dynproto fuzz -s till.proto -t Order --runs 500 -- python till.py {}

python till.py --serve 50051 &
dynproto fuzz -s till.proto --runs 1000 grpc://localhost:50051
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dynproto

POOL = dynproto.load(Path(__file__).with_name("till.proto"))
Order, Receipt = POOL.message_class("shop.Order"), POOL.message_class("shop.Receipt")


class BadOrderError(Exception):
    pass


def total(order):
    if any(item.cents < 0 or item.count < 0 for item in order.items):
        raise BadOrderError("a price or a count is negative")
    sums = {item.name: item.cents * item.count for item in order.items}
    cents = sum(sums.values())
    if order.coupon:
        if order.coupon not in sums:
            raise BadOrderError(f"the coupon {order.coupon!r} is for no item")
        count = sum(item.count for item in order.items if item.name == order.coupon)
        cents -= sums[order.coupon] // count  # The count may be zero.
    return cents


def serve(port):
    import grpc  # noqa: PLC0415 - only the server needs it

    def handle(order, context):
        try:
            return Receipt(cents=min(total(order), 2**63 - 1))
        except BadOrderError as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))

    method = grpc.unary_unary_rpc_method_handler(
        handle, Order.FromString, Receipt.SerializeToString
    )
    handler = grpc.method_handlers_generic_handler("shop.Till", {"Total": method})
    server = grpc.server(ThreadPoolExecutor(2), [handler])
    port = server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        serve(sys.argv[2])
    else:
        try:
            print(total(Order.FromString(Path(sys.argv[1]).read_bytes())))
        except BadOrderError as error:
            sys.exit(str(error))
