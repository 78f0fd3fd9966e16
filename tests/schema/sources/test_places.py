"""Archives, installed packages and revisions in git."""

import shutil
import subprocess
import sys
import zipfile

import pytest

import dynproto
from dynproto import SchemaError
from tests.schema.samples import SOURCES, first_item, generate_python, serialized_files, write
from tests.schema.sources.helpers import load_skipping, names, proto, type_of, zipped

ITEM = (7, "a")
NAMES = {*SOURCES, "google/protobuf/timestamp.proto"}


@pytest.mark.parametrize(
    "rename",
    [
        lambda name: name,
        lambda name: f"repo-main/proto/{name}",
        lambda name: name.replace("/", "\\"),
        lambda name: f"./{name}",
    ],
)
def test_source_in_a_zip_file(tmp_path, rename):
    files = {rename(name): text for name, text in SOURCES.items()}
    files |= {"__MACOSX/shop/._item.proto": b"\0\5", "../up.proto": "{", "shop/": ""}
    (tmp_path / "any.name").write_bytes(zipped(files))
    assert first_item(dynproto.load(tmp_path / "any.name")) == ITEM
    assert first_item(dynproto.load(zipped(files))) == ITEM
    assert [path.name for path in tmp_path.iterdir()] == ["any.name"]


def test_a_wheel_goes_by_its_generated_code(tmp_path):
    generated = generate_python(write(tmp_path / "in"), tmp_path / "out")
    files = {f"shop/{path.name}": path.read_bytes() for path in generated.rglob("*.py")}
    files["shop/item.proto"] = SOURCES["shop/item.proto"].replace("int64", "string")
    files |= {"shop/item.in.proto": "package {NAME};", "shop-1.dist-info/WHEEL": ""}
    pool, (warning,) = load_skipping(zipped(files), skip_invalid=False)
    assert first_item(pool) == ITEM
    assert "argument 1/shop/item.in.proto:1:9" in warning


def test_a_program_in_an_archive_is_the_last_resort():
    program = b"\x7fELF\0" + b"\0".join(serialized_files().values()) + b"\0"
    assert first_item(dynproto.load(zipped({"lib.so": program}))) == ITEM
    assert names(dynproto.load(zipped({"lib.so": program, "a.proto": ""}))) == {"a.proto"}


def _flipped(data, position):
    return data[:position] + bytes([data[position] ^ 0xFF]) + data[position + 1 :]


def _encrypted():
    data = bytearray(zipped(SOURCES))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("archive", "fault"),
    [
        (lambda: zipped(SOURCES)[:-30], "the archive is damaged"),
        (lambda: _flipped(zipped(SOURCES), 70), "item.proto: the archive is damaged"),
        (lambda: zipped({}), "the archive has no"),
        (lambda: zipped({"lib/a.jar": zipped(SOURCES)}), "lib/a.jar is, must be given itself"),
        (lambda: zipped({"a.proto": bytes(2**25)}), "at most 100 times"),
        (lambda: zipped(SOURCES, zipfile.ZIP_BZIP2), "not compressed by deflate"),
        (_encrypted, "encrypted"),
    ],
)
def test_a_bad_archive(archive, fault):
    with pytest.raises(SchemaError, match=fault):
        dynproto.load(archive())


def test_no_damage_to_an_archive_gives_another_exception_or_another_schema():
    data = zipped({"a.proto": proto("a", "message A {}")})
    for position in range(len(data)):
        try:
            pool = dynproto.load(_flipped(data, position))
        except SchemaError:
            continue
        assert pool.FindMessageTypeByName("a.A")


@pytest.fixture
def installed(tmp_path, monkeypatch):
    site = generate_python(write(tmp_path / "in"), tmp_path / "site")
    write(site, {"shop/__init__.py": "raise SystemExit"})
    monkeypatch.syspath_prepend(site)


@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("name", ["shop", "shop.order_pb2"])
def test_a_package_is_not_imported(name):
    pool = dynproto.load(f"package:{name}")
    assert (first_item(pool), names(pool)) == (ITEM, NAMES)
    assert "shop" not in sys.modules


def test_real_packages():
    onnx, _ = load_skipping("package:onnx", skip_invalid=False)
    assert "configuration" in onnx.FindMessageTypeByName("onnx.ModelProto").fields_by_name
    assert "google/rpc/status.proto" in names(dynproto.load("package:google.rpc"))
    by_distribution = dynproto.load("package:googleapis-common-protos")
    assert by_distribution.FindServiceByName("google.longrunning.Operations")


@pytest.mark.parametrize(
    ("name", "fault"),
    [("no_such", "no such package"), ("", "no such"), ("json.no", "no such"), ("json", "has no")],
)
def test_a_package_with_nothing(name, fault):
    with pytest.raises(SchemaError, match=fault):
        dynproto.load(f"package:{name}")


def git(*arguments):
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.test", "-c", "commit.gpgsign=no"]
    return subprocess.check_output(["git", *settings, *arguments])


@pytest.fixture
def repository(tmp_path, monkeypatch):
    if not shutil.which("git"):
        pytest.skip("no git")
    monkeypatch.chdir(tmp_path)
    git("init", "-q", "-b", "main")
    write(tmp_path / "my protos")
    write(tmp_path, {"buf.yaml": "version: v2\nmodules: [{path: my protos}]", "x/bad.proto": "{"})
    git("add", ".")
    git("commit", "-qm", "One")
    changed = SOURCES["shop/item.proto"].replace("int64", "string")
    write(tmp_path, {"my protos/shop/item.proto": changed, "buf.yaml": "version: v9"})
    return tmp_path


@pytest.mark.parametrize(
    "path", ["", ":", ":my protos", ":./my protos/", ":my protos/shop/order.proto"]
)
def test_a_revision_is_read_and_the_work_tree_is_not(repository, path):
    before = git("status", "--porcelain")
    for include in ([], ["my protos"]):
        assert first_item(dynproto.load(f"git:main{path}", include=include)) == ITEM
    assert git("status", "--porcelain") == before


def test_a_revision_from_a_folder_below_the_top(repository, monkeypatch):
    monkeypatch.chdir(repository / "my protos")
    for path in ("my protos", ".", "shop", "../my protos"):
        assert names(dynproto.load(f"git:HEAD:{path}")) == NAMES


def test_links_in_a_revision(repository):
    write(repository, {"real/nut.txt": proto("nut", "message Nut {}")})
    write(repository, {"l/a.proto": proto("a", "message A { nut.Nut n = 1; }", "nut.proto")})
    (repository / "l" / "nut.proto").symlink_to("../real/nut.txt")
    (repository / "l" / "out.proto").symlink_to("../../outside.proto")
    git("add", "l", "real")
    git("commit", "-qm", "Two")
    pool, (warning,) = load_skipping("git:HEAD:l")
    assert type_of(pool, "a.A.n") == "nut.Nut"
    assert "git:HEAD:l/out.proto: it is a link to no file" in warning


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        ("nope", "no revision 'nope'"),
        ("main; touch made", "no revision"),
        ("--output=made", "expected git:REVISION"),
        ("", "expected git:REVISION"),
        ("main:gone", "no file or folder 'gone'"),
        ("main:../..", "no file or folder"),
        ("main:x", r"bad\.proto:1:1"),
    ],
)
def test_a_bad_revision(repository, spec, fault):
    with pytest.raises(SchemaError, match=fault):
        dynproto.load(f"git:{spec}")
    assert not (repository / "made").exists()


def test_a_path_that_exists_is_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "git:main")
    assert first_item(dynproto.load("git:main")) == ITEM
