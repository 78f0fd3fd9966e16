"""What is public: it is documented, even, and costs nothing until it is used."""

import ast
import inspect
import pickle
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import dynproto

ROOT = Path(__file__).parents[1]
PAGES = "\n".join(path.read_text("utf-8") for path in (ROOT / "docs").rglob("*.md"))
PACKAGES = [
    dynproto,
    *filter(inspect.ismodule, (getattr(dynproto, name) for name in dynproto.__all__)),
]
EXPORTS = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in PACKAGES
    for name in package.__all__
}
DEFINITIONS = {
    name: value
    for name, value in EXPORTS.items()
    if inspect.isclass(value) or inspect.isroutine(value)
}
FACADES = sorted(
    path for path in ROOT.glob("dynproto/**/__init__.py") if "offer(" in path.read_text()
)
# An option's other names, and where Google's signature or a released manual fixes one.
OTHER_NAMES = {
    "ignore_unknown_fields": ("dynproto.json_format.", "dynproto.yaml_format."),
    "max_depth": ("dynproto.fuzz.",),
}


def methods_of(cls):
    """Those that users call by name, and the constructor unless only a pool calls it."""
    for base in cls.__mro__:
        for name, member in vars(base).items() if base.__module__.startswith("dynproto") else ():
            is_constructor = name == "__init__" and not cls.__name__.endswith("Descriptor")
            if inspect.isfunction(member) and (is_constructor or not name.startswith("_")):
                yield name, member


def signatures():
    for name, value in DEFINITIONS.items():
        if not inspect.isclass(value):
            yield name, inspect.signature(value)
        # A message's keywords are its fields.
        elif value is not dynproto.DynamicMessage:
            yield from ((f"{name}.{each}", inspect.signature(f)) for each, f in methods_of(value))


def run(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def imported_by(code):
    report = "print(*set(sys.modules) - before)"
    return set(run(f"import sys; before = set(sys.modules)\n{code}\n{report}").split())


def test_the_manual_shows_every_export():
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", PAGES))
    words = set(re.findall(r"\w+", code))
    assert len(EXPORTS) > 100
    assert [name for name in EXPORTS if name.rpartition(".")[2] not in words] == []


def test_every_class_and_function_has_a_docstring_of_its_own():
    def is_written(value):
        # A named tuple that has none is given its signature.
        return value.__doc__ and not value.__doc__.startswith(f"{value.__name__}(")

    assert [name for name, value in DEFINITIONS.items() if not is_written(value)] == []


def test_every_class_and_function_reports_a_public_module_and_pickles_by_it():
    reported = {name: f"{each.__module__}.{each.__name__}" for name, each in DEFINITIONS.items()}
    assert {n: at for n, at in reported.items() if EXPORTS.get(at) is not EXPORTS[n]} == {}
    assert all(pickle.loads(pickle.dumps(each)) is each for each in DEFINITIONS.values())


def test_a_class_that_was_never_asked_for_reports_its_public_module_too():
    code = """
from dynproto.schema import load
from dynproto.tools import diff
A = load({"a.proto": 'syntax = "proto3"; message A { int32 b = 1; }'}).message_class("A")
print(type(A.DESCRIPTOR.fields[0]).__module__, type(diff(A(), A(b=1))[0]).__module__)
"""
    assert run(code) == "dynproto dynproto.tools\n"


def test_options_are_spelt_out():
    assert [
        name
        for name, signature in signatures()
        if any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    ] == []


@pytest.mark.parametrize("other", OTHER_NAMES)
def test_an_option_has_one_name(other):
    users = [name for name, signature in signatures() if other in signature.parameters]
    assert users
    assert [name for name in users if not name.startswith(OTHER_NAMES[other])] == []


@pytest.mark.parametrize("path", FACADES, ids=lambda path: path.parent.name)
def test_type_checkers_see_what_a_package_offers(path):
    package = import_module(".".join(path.parent.relative_to(ROOT).parts))
    seen = {
        alias.name: getattr(import_module(node.module), alias.name)
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname == alias.name
    }
    assert sorted(seen) == package.__all__ == dir(package)
    assert [name for name, value in seen.items() if getattr(package, name) is not value] == []


def test_a_name_that_is_not_offered_is_an_attribute_error():
    with pytest.raises(AttributeError, match=r"module 'dynproto\.tools' has no attribute 'dif'"):
        dynproto.tools.dif  # noqa: B018


def test_without_an_extra_help_works_and_a_name_says_what_to_install():
    code = """
import pydoc, sys
sys.modules.update(dict.fromkeys(["confluent_kafka", "hypothesis", "pyarrow"]))
from dynproto import arrow, fuzz, kafka
assert "class Mutator" in pydoc.plain(pydoc.render_doc(fuzz))
for package, name in (arrow, "read"), (fuzz, "messages"), (kafka, "Serializer"):
    try:
        getattr(package, name)
    except ModuleNotFoundError as error:
        print(str(error).partition(":")[0])
"""
    assert run(code).splitlines() == [
        "dynproto.arrow.read needs the arrow extra",
        "dynproto.fuzz.messages needs the fuzz extra",
        "dynproto.kafka.Serializer needs the kafka extra",
    ]


def test_starting_another_program_imports_neither_the_core_nor_the_parser():
    loaded = imported_by("import dynproto.__main__, dynproto.dropin._launch, dynproto.tools")
    assert {name for name in loaded if name.startswith("dynproto.")} == {
        "dynproto.__main__",
        "dynproto._engine",
        "dynproto._support",
        "dynproto._support.facade",
        "dynproto.dropin",
        "dynproto.dropin._launch",
        "dynproto.tools",
    }
    assert not loaded & {"click", "typing"}
    assert not imported_by("import dynproto._support.errors") & {"dynproto.descriptor", "click"}


def test_a_first_message_imports_only_the_core():
    loaded = imported_by(
        "import dynproto\n"
        "dynproto.default_pool.message_class('onnx.ModelProto')(ir_version=1).SerializeToString()"
    )
    packages = {name.split(".")[1] for name in loaded if name.startswith("dynproto.")}
    assert packages - {"_native"} == {"_engine", "_support", "descriptor", "reflection", "wire"}
    assert not loaded & {
        "attrs",
        "click",
        "datetime",
        "google",
        "json",
        "numpy",
        "pickle",
        "rich",
    }
    assert "inspect" not in loaded or dynproto.ENGINE == "pure"


def test_threads_may_be_the_first_to_use_any_names():
    code = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
import dynproto
names = '''load FieldDescriptor DynamicMessage json_format.Parse json_format.MessageToJson
    text_format.Parse text_format.MessageToString tools.walk tools.sizes raw.infer records.read
    read_delimited'''.split()
start = threading.Barrier(len(names))
sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(len(names)) as threads:
    print(len(set(threads.map(lambda name: (start.wait(), attrgetter(name)(dynproto)), names))))
"""
    assert run(code) == "12\n"
