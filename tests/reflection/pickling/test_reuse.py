"""Which pool a pickle lands in once the pool that wrote it is gone."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

import dynproto
from tests.reflection.pickling.schemas import SAMPLE_TEXT, sample_parcel, unique_pool
from tests.support.wire import delimited, varint


class Sent:
    """Pickles from a pool that no longer exists."""

    def __init__(self):
        pool, self.package = unique_pool()
        self.files = [file.serialized_pb for file in pool.files]
        self.parcel = pickle.dumps(sample_parcel(pool, self.package))
        self.book = pickle.dumps(pool.message_class(f"{self.package}.Book")(title="Emma"))
        self.pool = pickle.dumps(pool)


@pytest.fixture
def sent():
    sent = Sent()
    gc.collect()
    return sent


def pool_of(data):
    return pickle.loads(data).DESCRIPTOR.file.pool


def built_from(files):
    pool = dynproto.DescriptorPool()
    for data in files:
        pool.AddSerializedFile(data)
    return pool


def test_the_schema_is_built_once_though_each_message_is_dropped(sent, monkeypatch):
    assert str(pickle.loads(sent.parcel)) == SAMPLE_TEXT.replace("post", sent.package)
    gc.collect()
    monkeypatch.delattr(dynproto.DescriptorPool, "AddSerializedFile")
    assert pickle.loads(sent.parcel).stamp.pence == 85


def test_pickles_from_one_pool_meet_in_one_pool(sent):
    pool = pool_of(sent.book)
    assert [file.name for file in pool.files] == ["book.proto"]
    assert pool_of(sent.parcel) is pool
    assert pickle.loads(sent.pool) is pool
    assert sorted(file.serialized_pb for file in pool.files) == sorted(sent.files)


def test_threads_build_one_pool(sent):
    with ThreadPoolExecutor(8) as executor:
        assert len(set(executor.map(pool_of, [sent.parcel, sent.book] * 8))) == 1


def test_a_pool_that_the_user_loads_wins_over_one_built_from_a_pickle(sent):
    replica = pool_of(sent.parcel)
    own = built_from(sent.files)
    assert pool_of(sent.parcel) is pickle.loads(sent.pool) is own is not replica


def test_a_larger_pool_serves_a_message_but_does_not_stand_for_the_pool(sent):
    larger = built_from([*sent.files, delimited(1, "more.proto")])
    assert pool_of(sent.parcel) is larger
    assert len(pickle.loads(sent.pool).files) == len(sent.files)


def test_a_users_pool_is_never_added_to(sent):
    smaller = built_from(sent.files[:2])
    assert pool_of(sent.parcel) is not smaller
    assert len(smaller.files) == 2


def test_another_version_of_a_file_is_not_the_same_schema(sent):
    other = built_from(data.replace(b"title", b"label") for data in sent.files)
    assert pool_of(sent.book) is not other
    assert pickle.loads(sent.book).title == "Emma"


def test_a_rebuilt_pool_that_the_user_adds_to_becomes_the_users(sent):
    replica = pool_of(sent.book)
    replica.AddSerializedFile(delimited(1, "parcel.proto"))
    assert pickle.loads(sent.parcel).stamp.pence == 85
    assert len(replica.files) == 2


def test_missing_imports_stay_missing():
    file = descriptor_pb2.FileDescriptorProto(name="early.proto", dependency=["later.proto"])
    file.message_type.add(name="Early").field.add(name="x", number=1, type=11, type_name=".Later")
    pool = dynproto.DescriptorPool(allow_unresolved=True)
    pool.Add(file)
    pool.AddSerializedFile(delimited(1, "later.proto") + delimited(4, delimited(1, "Later")))
    data = pickle.dumps(pool.message_class("Early").FromString(delimited(1, varint(3, 4))))
    del pool
    gc.collect()
    early = pickle.loads(data)
    assert early.x.SerializeToString() == varint(3, 4)
    assert early.x.DESCRIPTOR is not early.DESCRIPTOR.file.pool.FindMessageTypeByName("Later")


STORED = Path(__file__).with_name("version_1.pickle").read_bytes()


def test_a_pickle_of_version_1_is_still_read():
    stored = pickle.loads(STORED)
    parcel, pool = stored["message"], stored["pool"]
    assert str(parcel) == SAMPLE_TEXT.replace("post", "kept")
    assert type(parcel) is stored["class"] is pool.message_class("kept.Parcel")
    assert parcel.stamp.GetField(stored["extension"]) == "robin"
    assert stored["file"] is parcel.DESCRIPTOR.file
    assert stored["enum"].Name(1) == "FIRST"


def test_a_later_version_is_refused():
    data = pickle.dumps(dynproto.DescriptorPool(), 0)
    assert data.count(b"(I1\n") == 1
    with pytest.raises(dynproto.SchemaError, match="format 2; upgrade"):
        pickle.loads(data.replace(b"(I1\n", b"(I2\n"))
