import subprocess
import sys
from pathlib import Path

import pytest
from dask.distributed import Client, LocalCluster

from dynproto import arrow, records
from tests.datasets.events import Event, save, two_large_files


@pytest.fixture(scope="module", autouse=True)
def cluster():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as local, Client(local):
        yield


def test_each_record_is_read_once_and_comes_back(logs):
    frame = arrow.scan(Event, "logs", progress=lambda *_: None).to_dask(size=50_000)
    assert frame.npartitions > 4
    assert frame.groupby("kind").n.count().compute().to_dict() == {
        "VIEW": 1500,
        "CART": 1499,
        "7": 1,
    }
    assert frame.user.max().compute() == 2**60 + 2999
    payloads = arrow.encode(Event, frame.drop(columns="day").compute())
    assert list(map(Event.FromString, payloads.to_pylist())) == logs


def test_only_the_columns_of_a_query_are_built(logs):
    save("logs/day=3/d", [Event(n=-1, at={"nanos": -1})])
    frame = arrow.scan(Event, "logs").to_dask()
    assert frame.n.min().compute() == -1
    with pytest.raises(records.RecordError, match=r"logs/day=3/d: record 1: Event\.at"):
        frame.compute()


def test_the_workers_find_where_to_cut_large_files(logs):
    frame = arrow.scan(Event, two_large_files()).to_dask(size=20_000)
    assert (frame.npartitions > 4, list(frame.n.compute())) == (True, list(range(2000)))


def test_the_dask_example_turns_shards_into_parquet_on_a_local_cluster():
    example = Path(__file__).parents[2] / "examples" / "dask_shards.py"
    result = subprocess.run([sys.executable, example], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert result.stdout == "2000 rows in 4 files\n" + "".join(
        f"{name}: {sum(n % 7 for n in range(first, 2000, 3))} mm\n"
        for first, name in enumerate(["Bergen", "Cairo", "Lima"])
    )
