"""Edition 2026. If DYNPROTO_TEST_PROTOC names npm's protoc 36.2, that checks each verdict."""

import os
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

import dynproto
from dynproto.schema import to_source
from tests.schema.compiler.test_against_protoc import LIBRARY, without_source_info

PROTOC = os.environ.get("DYNPROTO_TEST_PROTOC")
needs_protoc = pytest.mark.skipif(not PROTOC, reason="DYNPROTO_TEST_PROTOC is not set")

JSON = 'import "google/protobuf/json_options.proto";'
NO_LIMITS = "option features.enforce_proto_limits = LEGACY_NO_EXPLICIT_LIMITS;"


def fields(count):
    return " ".join(f"int32 f{number} = {number};" for number in range(1, count + 1))


def oneofs(count):
    return " ".join(f"oneof o{n} {{ int32 f{n} = {n}; }}" for n in range(1, count + 1))


def values(count):
    return " ".join(f"V{number} = {number};" for number in range(count))


def named(*members, options=""):
    """An enum whose values are (name, number, custom JSON name or None)."""
    lines = [
        f"{name} = {number}" + ("" if json is None else f' [(pb.enumvalue.json).string = "{json}"]')
        for name, number, json in members
    ]
    return f"{JSON} enum E {{ {options} {'; '.join(lines)}; }}"


ALIASES = "option allow_alias = true;"
VALID = [
    "message A { int32 a = 1; repeated A b = 2; map<string, A> c = 3; }",
    "message A { int32 has_a = 1; int32 b_value = 2; int32 get_descriptor = 3; }",
    "message A { int32 a = 1; int32 has_a = 2 [features.enforce_naming_style = STYLE2024]; }",
    "option features.enforce_naming_style = STYLE2024; message A { int32 descriptor = 1; }",
    "option features.enforce_naming_style = STYLE_LEGACY; message a { int32 descriptor = 1; }",
    "message A { map<int32, int32> key_value = 1; }",
    f"message A {{ {fields(1500)} }}",
    f"message A {{ {NO_LIMITS} {fields(1501)} }}",
    f"message A {{ {NO_LIMITS} message B {{ {fields(1501)} }} }}",
    f"message A {{ {oneofs(1000)} }}",
    f"message A {{ oneof o {{ {fields(1200)} }} }}",
    f"message A {{ oneof o {{ {NO_LIMITS} {fields(1201)} }} }}",
    f"enum E {{ {values(1700)} }}",
    f"enum E {{ {NO_LIMITS} {values(1701)} }}",
    'import "strict.proto"; message A { strict.Shown a = 1; strict.Space.Kind b = 2; }',
    'import "visible.proto"; message A { lib.Top a = 1; }',
    "option features.default_symbol_visibility = EXPORT_ALL; message A { export message B {} }",
    "option features.default_symbol_visibility = LOCAL_ALL; message A { export enum B { X = 0; } }",
    named(("A", 0, "a"), ("B", 1, None), ("C", 2, "C"), ("D", 3, "3"), ("F", 4, "")),
    named(("A", 0, r"é \"\n"), ("B", 1, "4294967296"), ("C", 2, "1.0"), ("D", 3, "0x1")),
    named(("A", 0, "x"), ("B", 0, "x"), options=ALIASES),
    'import option "google/protobuf/json_enumvalue_options.proto"; '
    "enum E { A = 0 [(pb.enumvalue.json) = {}]; }",
    'import option "google/protobuf/cpp_options.proto"; option (pb.file.cpp).namespace = "a::b";',
    'import option "google/protobuf/c_sharp_features.proto"; '
    "option features.(pb.csharp).nullable_reference_types = true;",
    'package strict; import option "strict.proto"; option (strict.Hidden.level) = 1;',
    'package strict; import "strict.proto"; option (Hidden.level) = 1;',
]
INVALID = [
    'package strict; import option "strict.proto"; option (Hidden.level) = 1;',
    *(f"message A {{ int32 a = 1; int32 {name} = 2; }}" for name in ("has_a", "get_a", "a_value")),
    "message A { oneof a { int32 set_a = 1; } }",
    "message A { int32 a = 1; oneof clear_a { int32 b = 2; } }",
    "message A { int32 descriptor = 1; }",
    "message A { int32 a = 1; extensions 2; } extend A { int32 has_a = 2; }",
    "message lower {}",
    f"message A {{ {fields(1501)} }}",
    f"message A {{ {oneofs(1001)} }}",
    f"message A {{ oneof o {{ {fields(1201)} }} }}",
    f"enum E {{ {values(1701)} }}",
    NO_LIMITS,
    "message A { option features.enforce_proto_limits = PROTO_LIMITS_UNKNOWN; }",
    'import "strict.proto"; message A { strict.Hidden a = 1; }',
    'import "strict.proto"; message A { strict.Shown.Inner a = 1; }',
    'import "strict.proto"; service S { rpc M(strict.Hidden) returns (strict.Shown); }',
    f"{JSON} message A {{ pb.enumvalue.JsonEnumValueOptions a = 1; }}",
    "message A { export message B {} }",
    "message A { export enum B { X = 0; } }",
    "option cc_enable_arenas = true;",
    named(("A", 0, "x"), ("B", 1, "x")),
    named(("A", 0, "B"), ("B", 1, "b")),
    named(("A", 0, None), ("B", 1, "A")),
    named(("A", 0, "1"), ("B", 1, None)),
    named(("A", 0, " +007 ")),
    named(("A", 0, "a\\0")),
    named(("A", 0, "\\xff")),
    named(("A", 0, "x"), ("B", 0, "y"), options=ALIASES),
    named(("A", 0, None), ("B", 0, "y"), options=ALIASES),
]
# The same rules are optional, or unknown, in the edition before.
EARLIER = [
    ("message A { int32 a = 1; int32 has_a = 2; }", True),
    (f"enum E {{ {values(1701)} }}", True),
    ("option cc_enable_arenas = true;", True),
    ('import "strict.proto"; message A { strict.Hidden a = 1; }', False),
    (
        "option features.enforce_naming_style = STYLE2026; message A { int32 descriptor = 1; }",
        False,
    ),
    (f"message A {{ {NO_LIMITS} }}", False),
    (named(("A", 0, "a")), False),
]
CASES = [
    *((f'edition = "2026";\n{text}\n', text in VALID) for text in (*VALID, *INVALID)),
    *((f'edition = "2024";\n{text}\n', is_valid) for text, is_valid in EARLIER),
]


def compiled(source):
    return dynproto.load({"case.proto": source}, include=[LIBRARY]).FindFileByName("case.proto")


@pytest.mark.parametrize(("source", "is_valid"), CASES, ids=range(len(CASES)))
def test_the_rules(source, is_valid):
    if not is_valid:
        with pytest.raises(dynproto.SchemaError) as caught:
            compiled(source)
        assert (caught.value.file, caught.value.line) == ("case.proto", 2)
        return
    file = compiled(source)
    built = dynproto.DescriptorPool()
    for each in file.pool.files:
        stripped = built.AddSerializedFile(each.serialized_pb)
    assert without_source_info(compiled(to_source(stripped))) == without_source_info(file)


def by_protoc(source, folder):
    (folder / "case.proto").write_text(source, encoding="utf-8")
    command = [PROTOC, f"-I{folder}", f"-I{LIBRARY}", f"-I{shipped()}", f"-o{folder}/out"]
    if subprocess.run([*command, "case.proto"], capture_output=True).returncode:
        return None
    return descriptor_pb2.FileDescriptorSet.FromString((folder / "out").read_bytes()).file[0]


def shipped():
    return Path(PROTOC).resolve().parent.with_name("include")


@needs_protoc
@pytest.mark.parametrize(("source", "is_valid"), CASES, ids=range(len(CASES)))
def test_protoc_agrees(source, is_valid, tmp_path):
    expected = by_protoc(source, tmp_path)
    assert (expected is not None) == is_valid
    if is_valid:
        file = compiled(source)
        assert without_source_info(file) == expected
        assert by_protoc(to_source(file), tmp_path) == expected


@needs_protoc
def test_every_file_that_ships_with_protoc_is_supplied():
    paths = sorted(shipped().rglob("*.proto"))
    names = [path.relative_to(shipped()).as_posix() for path in paths]
    supplied = compiled("".join(f'import "{name}";' for name in names)).dependencies
    from_source = dynproto.load(*paths, include=shipped())
    assert len(names) >= 20
    for file in supplied:
        assert without_source_info(file) == without_source_info(
            from_source.FindFileByName(file.name)
        )


def test_a_value_has_its_custom_json_name():
    file = compiled('edition = "2026";' + named(("A", 0, None), ("B", 1, "custom"), ("C", 2, "")))
    names = [value.json_name for value in file.enum_types_by_name["E"].values]
    assert names == ["A", "custom", ""]


def test_printing_restores_the_visibility_that_an_importer_needs():
    sources = {
        "a.proto": 'edition = "2026"; option features.default_symbol_visibility = '
        "EXPORT_TOP_LEVEL; message A {}",
        "b.proto": 'edition = "2026"; import "a.proto"; message B { A a = 1; }',
    }
    printed = {file.name: to_source(file) for file in dynproto.load(sources).files}
    assert dynproto.load(printed).FindFieldByName("B.a").message_type.name == "A"
