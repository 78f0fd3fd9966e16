"""Streams and Kafka values, from input to messages, against the libraries that people use."""

import io
import random
import tempfile
import time
from collections import deque
from functools import partial
from pathlib import Path
from timeit import Timer

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import proto
from tfrecord.reader import tfrecord_iterator

import dynproto
from benchmarks.timing import best_times, figure
from dynproto import kafka, records
from tests.support.oracle import both_pools, compile_with_protoc, google_class

_COUNT = 20_000
_SOURCE = """
    syntax = "proto3";
    import "google/protobuf/timestamp.proto";
    message Event {
      enum Kind { VIEW = 0; CLICK = 1; BUY = 2; }
      message Item { string sku = 1; int32 count = 2; double price = 3; }
      int64 id = 1; string user = 2; Kind kind = 3; google.protobuf.Timestamp at = 4;
      string url = 5; repeated Item items = 6; map<string, string> labels = 7;
      repeated int32 scores = 8;
    }
"""


def _event(generator):
    number = generator.randrange
    item = {"sku": f"sku-{number(10**5)}", "count": number(1, 9), "price": generator.random()}
    return {
        "id": number(10**12),
        "user": f"user-{number(10**6)}",
        "kind": number(3),
        "at": {"seconds": 1_700_000_000 + number(10**7), "nanos": number(10**9)},
        "url": f"https://shop.example/items/{number(10**6)}",
        "items": [item] * number(1, 4),
        "labels": {"region": "eu-west", "device": "phone"},
        "scores": [number(1000) for _ in range(4)],
    }


def _drain(messages):
    deque(messages, maxlen=0)


def _touch(messages):
    for message in messages:
        _ = message.id, message.user


def _from_file(path, read, consume):
    with path.open("rb") as stream:
        consume(read(stream))


def _stream_rows(ours, theirs, events, folder):
    def by_google(stream):
        while (message := proto.parse_length_prefixed(theirs, stream)) is not None:
            yield message

    path = folder / "events"
    records.write(path, events)
    peer = "`proto.parse_length_prefixed`"
    for name, read in (("read_delimited", dynproto.read_delimited), ("records.read", records.read)):
        for suffix, consume in (("", _drain), (", and two fields read", _touch)):
            jobs = (
                partial(_from_file, path, each, consume)
                for each in (partial(read, ours), by_google)
            )
            yield f"`{name}`{suffix}", peer, *jobs
    data = path.read_bytes()
    yield (
        "`read_delimited`, from memory",
        peer,
        lambda: _drain(dynproto.read_delimited(ours, io.BytesIO(data))),
        lambda: _drain(by_google(io.BytesIO(data))),
    )
    tfrecord = folder / "events.tfrecord"
    records.write(tfrecord, events, "tfrecord")
    yield (
        "`records.read`, TFRecord",
        "`tfrecord` and upb, with no checksums",
        lambda: _drain(records.read(ours, tfrecord, "tfrecord")),
        lambda: _drain(map(theirs.FromString, tfrecord_iterator(str(tfrecord)))),
    )
    twins = [theirs.FromString(each.SerializeToString()) for each in events]
    yield (
        "`records.write`",
        "`proto.serialize_length_prefixed`",
        lambda: records.write(io.BytesIO(), events),
        lambda: _drain(map(proto.serialize_length_prefixed, twins, [io.BytesIO()] * _COUNT)),
    )


def _kafka_rows(theirs, events):
    client = SchemaRegistryClient.new_client({"url": "mock://"})
    events = events[: _COUNT // 10]
    contexts = [SerializationContext("events", "value")] * len(events)
    twins = [theirs.FromString(each.SerializeToString()) for each in events]
    serializers = kafka.Serializer(client), ProtobufSerializer(theirs, client)
    values = list(map(serializers[1], twins, contexts))
    deserializers = kafka.Deserializer(client), ProtobufDeserializer(theirs, None, client)

    def run(consume, function, inputs):
        consume(map(function, inputs, contexts))

    for suffix, consume in (("", _drain), (", and two fields read", _touch)):
        jobs = (partial(run, consume, each, values) for each in deserializers)
        yield f"`kafka.Deserializer`{suffix}", "`ProtobufDeserializer`", *jobs
    jobs = (partial(run, _drain, *each) for each in zip(serializers, (events, twins), strict=True))
    yield "`kafka.Serializer`", "`ProtobufSerializer`", *jobs


def main():
    our_pool, their_pool = both_pools(compile_with_protoc({"event.proto": _SOURCE}))
    ours, theirs = our_pool.message_class("Event"), google_class(their_pool, "Event")
    generator = random.Random(0)
    events = [ours(**_event(generator)) for _ in range(_COUNT)]
    print(f"Events of {sum(each.ByteSize() for each in events) // _COUNT} bytes\n")
    print("| Job | Peer | Times as fast |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        rows = [*_stream_rows(ours, theirs, events, Path(folder)), *_kafka_rows(theirs, events)]
        for label, peer, *jobs in rows:
            timers = (Timer(job, "import gc; gc.enable()", time.process_time) for job in jobs)
            our_time, their_time = best_times(*(each.timeit for each in timers))
            print(f"| {label} | {peer} | {figure(their_time / our_time)} |", flush=True)


if __name__ == "__main__":
    main()
