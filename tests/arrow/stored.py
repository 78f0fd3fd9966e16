"""The stored tables. `python stored.py VERSION` writes them with the installed release."""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import dynproto
from dynproto import arrow

FOLDER = Path(__file__).with_name("tables")
SOURCE = """
    syntax = "proto3";
    import "google/protobuf/empty.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    enum Size { SMALL = 0; LARGE = 1; }
    message Lid { string color = 1; }
    message Jar {
      int64 id = 1; Size size = 2; Lid lid = 3; repeated Lid spares = 4; map<int32, Lid> named = 5;
      Jar inner = 6; google.protobuf.Timestamp at = 7; google.protobuf.Value note = 8;
      google.protobuf.Empty flag = 9;
    }
"""
# The second has the unknown field 15 in itself, and in each of its lids and its flag.
PAYLOADS = [
    bytes.fromhex("0807 1001 1a050a03726564 2200 3202 0801 3a04 0805 1006 4202 2001 4a00"),
    bytes.fromhex("1005 1a027801 2200 22027802 2a06 0803 12027803 4a027804 7805"),
    b"",
]


def jar_class():
    return dynproto.load({"jar.proto": SOURCE}).message_class("Jar")


if __name__ == "__main__":
    table = arrow.decode(jar_class(), PAYLOADS, unknown="keep")
    pq.write_table(table, FOLDER / f"mapping_{sys.argv[1]}.parquet")
    with pa.ipc.new_file(FOLDER / f"mapping_{sys.argv[1]}.arrow", table.schema) as writer:
        writer.write_table(table)
