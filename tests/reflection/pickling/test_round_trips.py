"""Pickles that are read in the process that wrote them."""

import copy
import gc
import pickle
import weakref

import cloudpickle
import pytest
from google.protobuf import descriptor_pb2

import dynproto
from tests.reflection.pickling.schemas import new_pool, packed, sample_parcel, unique_pool
from tests.support.wire import delimited, nested, varint

Model = dynproto.default_pool.message_class("onnx.ModelProto")


class NotedModel(Model):
    pass


def round_trip(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture(scope="module")
def pool():
    return new_pool()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_message_comes_back_as_a_copy_of_the_same_class(pool, protocol):
    parcel = sample_parcel(pool)
    loaded = pickle.loads(pickle.dumps(parcel, protocol))
    assert loaded == parcel
    assert loaded is not parcel
    assert type(loaded) is type(parcel)


def test_each_of_two_equal_pools_gets_its_own_messages_back():
    pools = [new_pool(), new_pool()]
    for pool in pools:
        assert round_trip(sample_parcel(pool)).DESCRIPTOR.file.pool is pool


def test_missing_required_fields_unknown_fields_and_depth_survive(pool):
    data = nested(delimited, 2, 300, varint(77, 1))
    stamp = pool.message_class("post.Stamp").FromString(data, max_recursion_depth=300)
    assert round_trip(stamp).SerializePartialToString(max_recursion_depth=300) == data


def test_pickling_does_not_change_a_message(pool):
    parcel = pool.message_class("post.Parcel")()
    assert round_trip(parcel.stamp) == parcel.stamp
    assert round_trip(parcel).ListFields() == parcel.ListFields() == []


@pytest.mark.parametrize("dumps", [pickle.dumps, cloudpickle.dumps])
def test_pools_classes_and_descriptors_come_back_as_themselves(pool, dumps):
    stamp = pool.FindMessageTypeByName("post.Stamp")
    office = pool.FindServiceByName("post.Office")
    entry = pool.message_class("post.Parcel").PocketsEntry
    values = [pool, dynproto.default_pool, dynproto.DynamicMessage, Model, entry, stamp.file]
    values += [stamp, stamp.fields[0], stamp.oneofs[0], stamp.enum_types[0], office]
    values += [stamp.enum_types[0].values[1], *office.methods, *pool.FindAllExtensions(stamp)]
    for value in values:
        assert pickle.loads(dumps(value)) is value


def test_class_methods_and_enums_pickle(pool):
    Stamp = pool.message_class("post.Stamp")
    assert round_trip(Stamp.FromString)(varint(1, 5)) == Stamp(pence=5)
    assert round_trip(Stamp.Rate).Name(1) == "FIRST"


def test_a_subclass_goes_by_name_and_keeps_its_attributes():
    model = NotedModel(ir_version=8)
    model.note = "mine"
    loaded = round_trip(model)
    assert (type(loaded), loaded.ir_version, loaded.note) == (NotedModel, 8, "mine")


def test_placeholders_pickle():
    file = descriptor_pb2.FileDescriptorProto(name="lone.proto", dependency=["gone.proto"])
    file.message_type.add(name="Lone").field.add(name="part", number=1, type=11, type_name=".Gone")
    pool = dynproto.DescriptorPool(allow_unresolved=True)
    missing_file = pool.Add(file).dependencies[0]
    part = pool.message_class("Lone").FromString(delimited(1, varint(4, 2))).part
    assert round_trip(part).SerializeToString() == varint(4, 2)
    for value in (missing_file, type(part), part.DESCRIPTOR.file):
        assert round_trip(value) is value


def test_a_list_carries_its_schema_once(pool):
    Stamp = pool.message_class("post.Stamp")
    stamps = [Stamp(pence=index % 100) for index in range(10_000)]
    data = pickle.dumps(stamps)
    assert data.count(Stamp.DESCRIPTOR.file.serialized_pb) == 1
    assert len(data) < 20 * len(stamps)


def test_messages_with_different_any_types_share_their_files(pool):
    Parcel = pool.message_class("post.Parcel")
    contents = [pool.message_class(f"post.{name}")() for name in ("Book", "Box", "Unrelated")]
    parcels = [Parcel(content=packed(content)) for content in contents * 200]
    data = pickle.dumps(parcels)
    assert [data.count(file.serialized_pb) for file in pool.files] == [1] * len(pool.files)
    assert len(data) < 20 * len(parcels) + sum(parcel.ByteSize() for parcel in parcels) + 3000


def carried_files(value, pool):
    data = pickle.dumps(value)
    return {file.name.removesuffix(".proto") for file in pool.files if file.serialized_pb in data}


def test_a_message_carries_the_files_that_it_needs_and_no_others(pool):
    Parcel = pool.message_class("post.Parcel")
    book = packed(pool.message_class("post.Book")())
    enclosing = Parcel()
    enclosing.SetField(pool.FindExtensionByName("post.enclosure"), book)
    basic = {"google/protobuf/any", "parcel", "extras"}
    assert carried_files(Parcel(), pool) == basic
    assert carried_files(sample_parcel(pool), pool) == {*basic, "box", "book"}
    for holder in (Parcel(pockets={"k": book}), Parcel(inner=[{}, {"content": book}]), enclosing):
        assert carried_files(holder, pool) == {*basic, "book"}
    assert carried_files(Model(), dynproto.default_pool) == {"onnx"}


def test_a_class_that_can_hold_an_any_carries_every_type(pool):
    assert len(carried_files(pool.message_class("post.Parcel"), pool)) == len(pool.files)
    assert carried_files(pool.message_class("post.Book"), pool) == {"book"}


def test_an_any_that_cannot_be_opened_still_pickles(pool):
    Parcel = pool.message_class("post.Parcel")
    for url in ("", "x/post.Missing", "x/post.Box", "x/google.protobuf.Duration"):
        parcel = Parcel(content={"type_url": url, "value": b"\xff"})
        assert round_trip(parcel) == parcel


def test_any_nested_past_the_depth_limit_carries_the_whole_pool(pool):
    box = pool.message_class("post.Box")()
    for _ in range(150):
        box = type(box)(content=packed(box))
    assert len(carried_files(box, pool)) == len(pool.files)


def test_an_extension_that_joins_the_pool_later_is_carried():
    pool, package = unique_pool()
    stamp = pool.message_class(f"{package}.Stamp")()
    before = carried_files(stamp, pool)
    file = descriptor_pb2.FileDescriptorProto(name="late.proto", dependency=["parcel.proto"])
    file.extension.add(name="late", number=150, label=1, type=5, extendee=f".{package}.Stamp")
    pool.Add(file)
    assert carried_files(stamp, pool) == {*before, "late"}


def test_equal_pools_give_equal_pickles():
    assert pickle.dumps(sample_parcel(new_pool())) == pickle.dumps(sample_parcel(new_pool()))


def test_pickling_does_not_keep_a_pool_alive():
    pool, package = unique_pool()
    round_trip([sample_parcel(pool, package), pool, copy.deepcopy(pool.files)])
    reference = weakref.ref(pool)
    del pool
    gc.collect()
    assert reference() is None
