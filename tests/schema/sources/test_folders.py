"""Trees as they are really kept: several roots, copies, namesakes and broken files."""

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

import dynproto
from dynproto import SchemaError
from tests.cli.running import run
from tests.schema.samples import SOURCES, first_item, generate_python, write
from tests.schema.sources.helpers import load_skipping, names, proto, type_of, zipped

NUT = proto("nut", "message Nut { int32 size = 1; }")
BROKEN = {
    "good.proto": NUT,
    "bad.proto": proto("bad", "message Bad { strng a = 1; }"),
    "torn.proto": "message {",
    "needs_bad.proto": proto("x", "message X {}", "bad.proto"),
    "needs_that.proto": proto("y", "message Y {}", "needs_bad.proto", "good.proto"),
}


def user(package, imported, used="nut.Nut"):
    return proto(package, f"message User {{ {used} it = 1; }}", imported)


def test_one_file_imported_by_two_names(tmp_path):
    files = {"sub/nut.proto": NUT, "sub/a.proto": user("a", "nut.proto")}
    files["b.proto"] = user("b", "sub/nut.proto")
    files["sub/both.proto"] = proto("c", "", "nut.proto", "sub/nut.proto")
    pool = dynproto.load(write(tmp_path, files))
    assert names(pool) == set(files)
    assert type_of(pool, "a.User.it") == type_of(pool, "b.User.it") == "nut.Nut"
    # The renamed imports make a set that others can load.
    theirs = descriptor_pool.DescriptorPool()
    for file in pool.files:
        theirs.Add(descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb))


@pytest.mark.parametrize("folders", [["a", "b"], ["a", ""], ["", "b/c"]])
@pytest.mark.parametrize("packages", [["p", "q"], ["p", "p"]])
def test_namesakes_each_imported_by_its_neighbour(tmp_path, folders, packages):
    for folder, package, name in zip(folders, packages, "AB", strict=True):
        neighbour = proto(package, f"message Uses{name} {{ {name} it = 1; }}", "core.proto")
        files = {"core.proto": proto(package, f"message {name} {{}}"), f"{name}.proto": neighbour}
        write(tmp_path / folder, files)
    pool = dynproto.load(tmp_path)
    for package, name in zip(packages, "AB", strict=True):
        assert type_of(pool, f"{package}.Uses{name}.it") == f"{package}.{name}"


def test_namesakes_in_two_sources_and_in_generated_code(tmp_path):
    for package in "ab":
        files = {"core.proto": proto(package, "message Core {}")}
        files["user.proto"] = user(package, "core.proto", "Core")
        write(tmp_path / package, files)
        for file in dynproto.load(files).files:
            code = f"DESCRIPTOR = pool.AddSerializedFile({file.serialized_pb!r})"
            write(tmp_path / "gen" / package, {f"{file.name}_pb2.py": code})
    for sources in ([tmp_path / "a", tmp_path / "b"], [tmp_path / "gen"], [tmp_path]):
        pool = dynproto.load(*sources)
        assert [type_of(pool, f"{each}.User.it") for each in "ab"] == ["a.Core", "b.Core"]


@pytest.mark.parametrize("copy", [NUT, "// Vendored.\r\n" + NUT.replace("\n", "\r\n")])
def test_a_copy_is_no_conflict(tmp_path, copy):
    files = {"nut.proto": NUT, "vendor/x/kernel.proto": copy, "a.proto": user("a", "nut.proto")}
    files["b.proto"] = user("b", "vendor/x/kernel.proto")
    assert names(dynproto.load(write(tmp_path, files))) == {"nut.proto", "a.proto", "b.proto"}


@pytest.mark.parametrize("other", [NUT.replace("int32", "string"), NUT + "message More {}"])
def test_a_real_clash_names_both_files_and_a_way_out(tmp_path, other):
    write(tmp_path, {"nut.proto": NUT, "old/seed.proto": other, "a.proto": user("a", "nut.proto")})
    with pytest.raises(SchemaError, match="skip_invalid") as caught:
        dynproto.load(tmp_path)
    assert str(tmp_path / "nut.proto") in str(caught.value)
    assert str(tmp_path / "old" / "seed.proto") in str(caught.value)
    pool, (warning,) = load_skipping(tmp_path)
    assert names(pool) == {"nut.proto", "a.proto"}
    assert warning.startswith(f"left out {tmp_path / 'old' / 'seed.proto'}")


def test_what_needs_the_loser_of_a_clash_is_not_given_the_winner(tmp_path):
    files = {"new/nut.proto": NUT, "old/nut.proto": NUT.replace("int32", "string")}
    files |= {
        f"{p}.proto": user(p, f"{age}/nut.proto")
        for p, age in zip("abc", ["new", "new", "old"], strict=True)
    }
    pool, _ = load_skipping(write(tmp_path, files))
    assert names(pool) == {"new/nut.proto", "a.proto", "b.proto"}


def test_a_merged_copy_of_many_files_yields_to_them(tmp_path):
    files = {
        "nut.proto": NUT,
        "tree.proto": proto("nut", "message Tree { Nut it = 1; }", "nut.proto"),
    }
    write(tmp_path, files | {"all.proto": NUT + "message Tree { Nut it = 1; }"})
    for types in (None, "Tree"):
        assert names(load_skipping(tmp_path, types=types)[0]) == set(files)


def test_a_file_that_fails_is_left_out_with_what_needs_it(tmp_path):
    with pytest.raises(SchemaError):
        dynproto.load(write(tmp_path, BROKEN))
    for source in (tmp_path, BROKEN):
        pool, warnings = load_skipping(source)
        assert (names(pool), len(warnings)) == ({"good.proto"}, 4)
        assert any("it needs needs_bad.proto, which was left out" in each for each in warnings)
        assert all(sum(name in each for each in warnings) for name in set(BROKEN) - names(pool))


def test_cycles_missing_imports_and_damaged_code_are_left_out_too(tmp_path):
    files = {"a.proto": 'import "b.proto";', "b.proto": 'import "a.proto";', "good.proto": NUT}
    files |= {
        "c.proto": 'import "gone.proto";',
        "d_pb2.py": r"AddSerializedFile(b'\n\x07d.proto\x12",
    }
    pool, warnings = load_skipping(write(tmp_path, files))
    assert (names(pool), len(warnings)) == ({"good.proto"}, 4)


def test_when_nothing_is_left_the_first_fault_is_raised(tmp_path):
    with pytest.raises(SchemaError, match="strng"):
        dynproto.load(write(tmp_path, {"bad.proto": BROKEN["bad.proto"]}), skip_invalid=True)


def test_the_command_skips_in_a_folder_but_not_a_file_that_is_named(tmp_path):
    listing = run("schema", write(tmp_path, BROKEN))
    assert (listing.status, listing.text) == (0, "good.proto\n  message nut.Nut\n")
    assert listing.remarks.count("warning: left out") == 4
    assert run("schema", tmp_path / "good.proto", tmp_path / "torn.proto").status == 2


def test_stale_generated_code_yields_to_its_source(tmp_path):
    generate_python(write(tmp_path), tmp_path / "gen")
    write(tmp_path, {"shop/item.proto": SOURCES["shop/item.proto"].replace("int64", "uint64")})
    pool, (warning,) = load_skipping(tmp_path)
    assert first_item(pool) == (7, "a")
    assert "item_pb2.py" in warning
    assert "Item.unit_price.type" in warning


MODULES = {
    "apis/farm/v1/barn.proto": user("farm.v1", "nut/nut.proto"),
    "apis/old/barn.proto": "not even protobuf {",
    "third/party/nut/nut.proto": NUT,
    "node_modules/other.proto": "nor this {",
}
V2 = "version: v2\nmodules:\n  - path: apis\n    excludes: [apis/old]\n  - path: ./third/party/\n"


@pytest.mark.parametrize(
    "settings",
    [
        {"buf.yaml": V2},
        {"buf.yaml": "\ufeff# Ours.\r\n" + V2.replace("\n", "\r\n")},
        {"buf.yaml": V2.replace("excludes: [apis/old]", "includes: [apis/farm]")},
        {
            "buf.work.yaml": "version: v1\ndirectories:\n- apis\n- third/party\n",
            "apis/buf.yaml": "version: v1\nbuild:\n  excludes:\n    - old\n",
        },
        {"buf.yaml": "version: v1beta1\nbuild: {roots: [apis, third/party], excludes: [apis/old]}"},
    ],
)
def test_a_buf_workspace(tmp_path, settings):
    root = write(tmp_path / "repo", MODULES | settings)
    for source in (tmp_path, root, root / "apis", root / "apis" / "farm"):
        assert names(dynproto.load(source)) == {"farm/v1/barn.proto", "nut/nut.proto"}
    assert type_of(dynproto.load(root / "apis/farm/v1/barn.proto"), "farm.v1.User.it") == "nut.Nut"


def test_in_a_workspace_generated_code_only_fills_gaps(tmp_path):
    generate_python(write(tmp_path / "in"), tmp_path / "gen")
    (tmp_path / "in" / "shop" / "item.proto").unlink()
    changed = SOURCES["shop/order.proto"].replace("example.test", "managed.test")
    write(
        tmp_path, {"buf.yaml": "version: v2\nmodules: [{path: in}]", "in/shop/order.proto": changed}
    )
    assert first_item(dynproto.load(tmp_path)) == (7, "a")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("version: v2\nmodules:\n\t- path: a", r"buf\.yaml:3:1: this is not valid YAML"),
        ("version: v9", "its version must be"),
        ("version: v2\nmodules: [{path: ../up}]", "leads out of the folder"),
        ("version: v2\nmodules: a", "modules must be a list"),
        ("[" * 5000, "nested too deeply"),
    ],
)
def test_a_bad_buf_yaml(tmp_path, text, fault):
    with pytest.raises(SchemaError, match=fault):
        dynproto.load(write(tmp_path, {"buf.yaml": text, "nut.proto": NUT}))
    assert names(load_skipping(tmp_path)[0]) == {"nut.proto"}


BIG = {
    "nut.proto": NUT,
    "box.proto": 'package box; import "google/protobuf/any.proto"; import "lid.proto";'
    "message /* the one */ Box { optional google.protobuf.Any any = 1; optional Lid lid = 2;"
    "message Inner {} }",
    "lid.proto": "package box; message Lid { extensions 9; }",
    "seal.proto": 'import "lid.proto"; extend box.Lid { optional int32 seal = 9; }',
    "torn.proto": "message {",
}


@pytest.mark.parametrize("name", ["Box", "box.Box", ".box.Box"])
def test_only_what_a_type_needs_is_compiled_and_the_rest_on_demand(tmp_path, name):
    pool = dynproto.load(write(tmp_path, BIG), types=name)
    assert names(pool) == {"box.proto", "lid.proto", "seal.proto", "google/protobuf/any.proto"}
    written = {"any": {"@type": "x/nut.Nut", "size": 3}, "lid": {"[seal]": 1}}
    message = dynproto.json_format.ParseDict(written, pool.message_class("box.Box")())
    assert dynproto.json_format.MessageToDict(message) == written
    assert pool.type_for_url("x/no.Such") is None


def test_nested_types_and_descriptors_on_demand(tmp_path):
    files = [f.serialized_pb for f in dynproto.load({n: BIG[n] for n in list(BIG)[:4]}).files]
    for sources in ([write(tmp_path, BIG)], files):
        assert "nut.proto" not in names(dynproto.load(*sources, types="Box.Inner"))
        assert names(dynproto.load(*sources, types="Lid")) == {"lid.proto", "seal.proto"}
        pool = dynproto.load(*sources, types="Nut")
        assert pool.FindExtensionByName("seal").containing_type.full_name == "box.Lid"
        assert pool.FindMessageTypeByName("box.Box.Inner").name == "Inner"


def test_the_command_compiles_only_what_the_type_needs(tmp_path):
    write(tmp_path, BIG)
    decoded = run("decode", "-", "-s", tmp_path, "-t", "Nut", stdin=b"\x08\x07")
    assert (decoded.text, decoded.remarks) == ("size: 7\n", "")
    assert "did you mean 'Nut'" in run("decode", "-", "-s", tmp_path, "-t", "Nutt").remarks


def test_a_named_file_that_fails_is_not_excused_by_its_importer(tmp_path):
    write(
        tmp_path,
        {"z.proto": BROKEN["bad.proto"], "in/a.proto": 'import "z.proto";', "in/n.proto": NUT},
    )
    with pytest.raises(SchemaError, match="strng"):
        dynproto.load(tmp_path / "in", tmp_path / "z.proto", skip_invalid="found")


def test_only_a_missing_import_excuses_an_undefined_type():
    files = {"a.proto": user("a", "gone.proto"), "b.proto": user("b", "a.proto")}
    assert len(dynproto.load(files, allow_unresolved="imports").files) == 2
    with pytest.raises(SchemaError, match=r"bad\.proto:.*strng"):
        dynproto.load(files, {"bad.proto": BROKEN["bad.proto"]}, allow_unresolved="imports")


APIS = {"apis/farm/a.proto": user("farm", "nut/nut.proto"), "third/nut/nut.proto": NUT}
TWO_MODULES = {"buf.yaml": "version: v2\nmodules: [{path: apis}, {path: third}]"}
BOTH = {"farm/a.proto", "nut/nut.proto"}


# The names are those that `buf build` 1.75 gives.
@pytest.mark.parametrize(
    ("settings", "source", "expected"),
    [
        (TWO_MODULES, "apis/farm/a.proto", BOTH),
        ({"buf.work": "version: v1\ndirectories: [apis, third]"}, "apis/farm/a.proto", BOTH),
        ({"buf.yaml": "version: v2", "third/buf.yaml": "version: v2"}, "third", {"nut/nut.proto"}),
        (
            {"buf.yaml": "version: v2", "third/buf.yaml": "version: v1"},
            "third/nut/nut.proto",
            {"third/nut/nut.proto"},
        ),
        (
            {"buf.yaml": "version: v2\nmodules:\n- &a {path: apis}\n- {<<: *a, path: third}"},
            ".",
            BOTH,
        ),
        (
            {"buf.yaml": "version: v2\nmodules:\n- <<: [{path: third}, {path: x}]"},
            ".",
            {"nut/nut.proto"},
        ),
    ],
)
def test_files_have_the_names_that_buf_gives_them(tmp_path, settings, source, expected):
    assert names(dynproto.load(write(tmp_path, APIS | settings) / source)) == expected


@pytest.mark.parametrize("top", ["", "repo-main/"])
def test_an_archive_of_a_workspace_reads_as_its_folder(tmp_path, top):
    others = {"apis/.in/h.proto": "", "apis-old/o.proto": "", "apis0/o.proto": ""}
    files = {top + name: text for name, text in (APIS | TWO_MODULES | others).items()}
    for source in (write(tmp_path, files), zipped(files)):
        assert names(dynproto.load(source)) == BOTH | {".in/h.proto"}


def test_a_module_may_be_a_link_but_not_absent(tmp_path):
    root = write(tmp_path / "repo", APIS | TWO_MODULES)
    (root / "third").rename(tmp_path / "shared")
    with pytest.raises(SchemaError, match=r"third: this module .* has no"):
        dynproto.load(root)
    (root / "third").symlink_to("../shared")
    (root / "apis" / "circle").symlink_to(".")
    assert names(dynproto.load(root)) == names(dynproto.load(root / "apis")) == BOTH


def test_a_file_of_a_linked_module_has_its_name_there(tmp_path):
    write(tmp_path, {"repo/buf.yaml": "version: v2\nmodules: [{path: mod}]", "real/a/n.proto": NUT})
    (tmp_path / "repo" / "mod").symlink_to("../real")
    for source in ("repo/mod/a/n.proto", "repo/mod/a"):
        assert [file.name for file in dynproto.load(tmp_path / source).files] == ["a/n.proto"]
