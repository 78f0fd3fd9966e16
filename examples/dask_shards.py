"""Turn shards of delimited records into Parquet files, on a local Dask cluster.

    pip install pyarrow "dask[distributed]"
    python examples/dask_shards.py

Only this process loads the schema. The workers get it with the message class, and the messages
that they return arrive as instances of that same class.
"""

import tempfile
from pathlib import Path

from dask.distributed import Client, LocalCluster
from pyarrow import parquet

import dynproto
from dynproto import arrow, records

SCHEMA = """
    syntax = "proto3";
    package weather;
    message Reading { string station = 1; int32 rain_mm = 2; }
    message Shard { string path = 1; int64 rows = 2; }
"""
STATIONS = ["Bergen", "Cairo", "Lima"]


def write_shard(path, reading_class, first, count):
    readings = (
        reading_class(station=STATIONS[index % 3], rain_mm=index % 7)
        for index in range(first, first + count)
    )
    records.write(path, readings)
    return path


def to_parquet(path, reading_class, shard_class):
    """Convert a batch at a time, so that a shard may be larger than the worker's memory."""
    shard = shard_class(path=str(path.with_suffix(".parquet")))
    table = arrow.read(reading_class, path)
    with parquet.ParquetWriter(shard.path, table.schema) as writer:
        for batch in table:
            writer.write_batch(batch)
            shard.rows += len(batch)
    return shard


def main():
    pool = dynproto.load({"weather.proto": SCHEMA})
    Reading, Shard = pool.message_class("weather.Reading"), pool.message_class("weather.Shard")
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        paths = [write_shard(Path(folder, f"{n}.zst"), Reading, 500 * n, 500) for n in range(4)]
        shards = client.gather(client.map(lambda path: to_parquet(path, Reading, Shard), paths))
        assert all(isinstance(shard, Shard) for shard in shards)
        table = parquet.read_table([shard.path for shard in shards])

    print(f"{sum(shard.rows for shard in shards)} rows in {len(shards)} files")
    totals = table.group_by("station").aggregate([("rain_mm", "sum")]).sort_by("station")
    for row in totals.to_pylist():
        print(f"{row['station']}: {row['rain_mm_sum']} mm")


if __name__ == "__main__":
    main()
