"""Pickles that cross to processes that have never seen the schema."""

import multiprocessing
import subprocess
import sys
from pathlib import Path

from tests.reflection.pickling import worker
from tests.reflection.pickling.schemas import SAMPLE_TEXT, new_pool, sample_parcel

EXAMPLE = Path(__file__).parents[3] / "examples" / "dask_shards.py"


def test_a_spawned_process_takes_messages_and_classes():
    parcel = sample_parcel(new_pool())
    with multiprocessing.get_context("spawn").Pool(1) as workers:
        shown = workers.map(worker.show, [parcel] * 20, chunksize=1)
        parsed = workers.apply(worker.parse_and_show, (type(parcel), parcel.SerializeToString()))
        returned = workers.apply(worker.add_postage, (parcel,))
    assert set(shown) == {(SAMPLE_TEXT, shown[0][1])}
    assert parsed == SAMPLE_TEXT
    assert (type(returned), returned.stamp.pence) == (type(parcel), 95)


def test_the_dask_example_turns_shards_into_parquet_on_a_local_cluster():
    result = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert result.stdout == "2000 rows in 4 files\n" + "".join(
        f"{name}: {sum(n % 7 for n in range(first, 2000, 3))} mm\n"
        for first, name in enumerate(["Bergen", "Cairo", "Lima"])
    )
