"""Sum sensor readings over shards of delimited records, on a local Dask cluster.

    pip install "dask[distributed]"
    python examples/dask_shards.py

Only this process loads the schema. The workers get it with the message class, and the messages
that they return arrive as instances of that same class.
"""

import tempfile
from pathlib import Path

from dask.distributed import Client, LocalCluster

import dynproto

SCHEMA = """
    syntax = "proto3";
    package weather;
    message Reading { string station = 1; int32 rain_mm = 2; }
    message Totals { map<string, int64> rain_mm = 1; }
"""
STATIONS = ["Bergen", "Cairo", "Lima"]


def write_shard(path, reading_class, first, count):
    readings = (
        reading_class(station=STATIONS[index % 3], rain_mm=index % 7)
        for index in range(first, first + count)
    )
    with path.open("wb") as stream:
        dynproto.write_delimited(stream, readings)
    return path


def sum_shard(path, reading_class, totals_class):
    totals = totals_class()
    with path.open("rb") as stream:
        for reading in dynproto.read_delimited(reading_class, stream):
            totals.rain_mm[reading.station] += reading.rain_mm
    return totals


def main():
    pool = dynproto.load({"weather.proto": SCHEMA})
    Reading, Totals = pool.message_class("weather.Reading"), pool.message_class("weather.Totals")
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        shards = [write_shard(Path(folder, f"{n}.bin"), Reading, 500 * n, 500) for n in range(4)]
        parts = client.gather(client.map(lambda path: sum_shard(path, Reading, Totals), shards))

    overall = Totals()
    for part in parts:
        assert isinstance(part, Totals)
        for station, rain_mm in part.rain_mm.items():
            overall.rain_mm[station] += rain_mm
    print(overall, end="")


if __name__ == "__main__":
    main()
