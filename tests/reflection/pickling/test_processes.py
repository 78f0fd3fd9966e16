"""Pickles that cross to processes that have never seen the schema."""

import multiprocessing

from tests.reflection.pickling import worker
from tests.reflection.pickling.schemas import SAMPLE_TEXT, new_pool, sample_parcel


def test_a_spawned_process_takes_messages_and_classes():
    parcel = sample_parcel(new_pool())
    with multiprocessing.get_context("spawn").Pool(1) as workers:
        shown = workers.map(worker.show, [parcel] * 20, chunksize=1)
        parsed = workers.apply(worker.parse_and_show, (type(parcel), parcel.SerializeToString()))
        returned = workers.apply(worker.add_postage, (parcel,))
    assert set(shown) == {(SAMPLE_TEXT, shown[0][1])}
    assert parsed == SAMPLE_TEXT
    assert (type(returned), returned.stamp.pence) == (type(parcel), 95)
