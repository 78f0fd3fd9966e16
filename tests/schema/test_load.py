import gzip
from itertools import permutations

import pytest
from google.protobuf import type_pb2

import dynproto
from dynproto import SchemaError
from tests.schema.samples import (
    ORDER,
    SOURCES,
    first_item,
    generate_python,
    serialized_files,
    write,
)
from tests.support.wire import delimited, nested

ITEM = (7, "a")


def test_descriptors_in_any_order_alone_or_as_a_set(tmp_path):
    for files in permutations(serialized_files().values()):
        file_set = b"".join(delimited(1, file) for file in files)
        (tmp_path / "no-extension").write_bytes(file_set)
        for sources in (files, [file_set], [tmp_path / "no-extension"], [gzip.compress(file_set)]):
            assert first_item(dynproto.load(*sources)) == ITEM


def test_source_as_a_mapping_a_folder_or_a_file(tmp_path):
    write(tmp_path)
    order = tmp_path / "shop" / "order.proto"
    for pool in (
        dynproto.load(SOURCES),
        dynproto.load(tmp_path),
        dynproto.load(tmp_path / "shop"),
        dynproto.load(order, include=[tmp_path]),
        dynproto.load(str(order)),
        dynproto.load(order, serialized_files()["shop/item.proto"]),
    ):
        assert first_item(pool) == ITEM


def test_the_same_file_in_several_forms(tmp_path):
    generate_python(write(tmp_path), tmp_path)
    (tmp_path / "notes.txt").write_text("not a schema")
    pool = dynproto.load(tmp_path, *serialized_files().values())
    assert pool.FindMessageTypeByName("shop.Item").leading_comments == " Something for sale.\n"
    assert pool.FindFieldByName("shop.Item.unit_price").leading_comments == " In cents.\n"


def test_a_conflict_names_both_origins(tmp_path):
    changed = {"shop/item.proto": SOURCES["shop/item.proto"].replace("int64", "sint64")}
    with pytest.raises(SchemaError, match=r"conflict: .*one.*item\.proto and .*two.*item\.proto"):
        dynproto.load(write(tmp_path / "one"), write(tmp_path / "two", changed))


@pytest.mark.parametrize("source", [type_pb2, type_pb2.Type, type_pb2.DESCRIPTOR, type_pb2.Type()])
def test_objects_of_googles_library_come_with_their_imports(source):
    names = [file.name for file in dynproto.load(source).files]
    assert names[-1] == "google/protobuf/type.proto"
    assert "google/protobuf/any.proto" in names


@pytest.mark.parametrize(
    "source",
    [
        lambda: serialized_files()["shop/order.proto"],
        lambda: {"o.proto": SOURCES["shop/order.proto"]},
    ],
)
def test_a_missing_import(source):
    with pytest.raises(SchemaError, match=r"missing imports: shop/item\.proto.*allow_unresolved"):
        dynproto.load(source())
    order = dynproto.load(source(), allow_unresolved=True).message_class("shop.Order")
    assert order.FromString(ORDER).SerializeToString() == ORDER


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("  ", "\t"),
    ],
)
def test_source_as_people_save_it(tmp_path, save):
    pool = dynproto.load(write(tmp_path, {name: save(text) for name, text in SOURCES.items()}))
    assert first_item(pool) == ITEM
    assert pool.FindFieldByName("shop.Item.unit_price").leading_comments.strip() == "In cents."


def test_a_field_may_be_named_as_a_package():
    pool = dynproto.load(
        {
            "d.proto": 'syntax = "proto3"; package dock; message Pier {}',
            "s.proto": 'syntax = "proto3"; package ship; import "d.proto";'
            "message Trip { dock.Pier dock = 1; }",
        }
    )
    assert pool.FindFieldByName("ship.Trip.dock").message_type.full_name == "dock.Pier"


@pytest.mark.parametrize(
    "name", ["../secret.proto", "in/../../secret.proto", "{root}/secret.proto"]
)
def test_an_import_cannot_leave_its_folder(tmp_path, name):
    importer = f'syntax = "proto3"; import "{name.format(root=tmp_path.as_posix())}";'
    write(tmp_path, {"secret.proto": 'syntax = "proto3";', "in/in/x": "", "in/a.proto": importer})
    with pytest.raises(SchemaError, match=r"secret\.proto"):
        dynproto.load(tmp_path / "in" / "a.proto", include=[tmp_path / "in"])


def _bomb():
    return gzip.compress(delimited(1, "a.proto") + b"\x22\xff\xff\xff\x7f" + bytes(2**26), 1)


def _deep_option():
    return (
        'import "google/protobuf/descriptor.proto"; message R { optional R r = 1; }'
        "extend google.protobuf.FileOptions { optional R r = 5000; }"
        f"option (r) = {'{r' * 5000}{{}}{'}' * 5000};"
    )


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (lambda: b"", "empty"),
        (lambda: b"hello", "found no schema"),
        (lambda: SOURCES["shop/item.proto"], "a str is a path"),
        (lambda: SOURCES["shop/item.proto"].encode("utf-16"), "UTF-16"),
        (lambda: serialized_files()["shop/item.proto"][:-3], "damaged"),
        (lambda: b"\x7fELF" + bytes(999), "lite runtime"),
        (_bomb, "found no|MiB|damaged"),
        (lambda: {"a.proto": "message A {" * 50_000}, "31 levels"),
        (lambda: {"a.proto": _deep_option()}, "depth"),
        (lambda: delimited(1, "a.proto") + delimited(4, nested(delimited, 3, 999)), "31|damaged"),
        (lambda: {"a.proto": 'import "b.proto";', "b.proto": 'import "a.proto";'}, "import cycle"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(source, reason):
    with pytest.raises(SchemaError, match=reason):
        dynproto.load(source())
