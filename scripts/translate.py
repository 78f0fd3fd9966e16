"""Translates one extension of the native engine to C: `translate.py NAME BUILD_FOLDER`.

An extension includes Python modules that the pure engine runs too, and its .pxd gives them C types.
"""

import ast
import re
import sys
import sysconfig
from pathlib import Path

from Cython.Compiler import Main, Options, Pipeline
from Cython.Compiler.ParseTreeTransforms import AnalyseExpressionsTransform
from Cython.Compiler.TreeFragment import TreeFragment
from Cython.Compiler.TreePath import find_all
from Cython.Compiler.Visitor import CythonTransform

PACKAGE = Path("dynproto")
NATIVE = PACKAGE / "_native"
# As in 1_wire/threads.h. Python 3.13 lacks what the locks need, and turns its GIL on.
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED")) and sys.version_info >= (3, 14)
DIRECTIVES = {
    "freethreading_compatible": FREE_THREADED,
    "language_level": 3,
    "annotation_typing": False,
    "auto_pickle": False,
    "emit_code_comments": False,
    # CPython's own method descriptors check `self`, and Cython's functions do not.
    "binding": False,
    "embedsignature": True,
    "embedsignature.format": "clinic",
    # None is no instance of a C type.
    "allow_none_for_extension_args": False,
}
# What Python means. Pointer-level code has the opposite, and says why each read is safe.
AS_IN_PYTHON = {"boundscheck": True, "wraparound": True, "nonecheck": True, "cdivision": False}
# What other extensions reach through `wire.pxd` and `messages.pxd`.
CIMPORTED = {"CheckedReader", "Field", "Layout", "MessageStore", "NameIndex", "Writer", "Map"}
CIMPORTED |= {"Repeated", "RepeatedMessages", "RepeatedScalars"}
CIMPORTED |= {"is_stack_low", "new_message", "new_writer", "reading_key"}


class Locking(CythonTransform):
    """Gives `with lock_...():` the meaning that 3_nodes/locks.pxi describes."""

    def visit_WithStatNode(self, node):
        self.visitchildren(node)
        function = getattr(node.manager, "function", None)
        if not getattr(function, "name", "").startswith("lock_"):
            return node
        if not FREE_THREADED:
            return node.body
        outer = f"outer_{node.pos[1]}"
        form = TreeFragment(f"{outer} = TAKE\ntry:\n    BODY\nfinally:\n    return_to({outer})")
        return form.substitute({"TAKE": node.manager, "BODY": node.body}, pos=node.pos)


class RefusingNone(CythonTransform):
    """Checks what compiled Python passes to pointer-level code, which takes None on trust."""

    def visit_ModuleNode(self, node):
        functions = find_all(node, "//CFuncDefNode")
        self.in_python = {each.entry for each in functions if is_python(each)}
        return self.visit_Node(node)

    def visit_SimpleCallNode(self, node):
        self.visitchildren(node)
        entry = getattr(node.function, "entry", None)
        if is_python(node) and entry and entry.is_cfunction and entry not in self.in_python:
            for index, (formal, given) in enumerate(zip(entry.type.args, node.args, strict=False)):
                if formal.type.is_extension_type or formal.type.is_builtin_type:
                    node.args[index] = given.as_none_safe_node(f"{formal.name} cannot be None")
        return node


def is_python(node):
    return str(node.pos[0].filename).endswith(".py")


def pipeline(context, options, result, usual=Pipeline.create_pyx_pipeline):
    # Cython applies a .pxd to Python's functions and classes only where the main file is Python.
    parse, *rest = usual(context, options, result, py=True)
    typed = [type(stage) for stage in rest].index(AnalyseExpressionsTransform) + 1
    return [parse, Locking(context), *rest[:typed], RefusingNone(context), *rest[typed:]]


def modules_of(name):
    """Return the modules that an extension stands for, without importing the package."""
    for statement in ast.parse((PACKAGE / "_engine.py").read_text("utf-8")).body:
        if isinstance(statement, ast.Assign) and statement.targets[0].id == "STANDS_FOR":
            return {f"dynproto.{each}" for each in ast.literal_eval(statement.value)[name].split()}
    raise LookupError("_engine.py does not list the extensions")


def adapted(source, own_modules):
    """Leave out the imports of what the extension has in C, and keep Python's checks."""
    lines = source.splitlines()
    checks = [f"@cython.{name}({value})" for name, value in AS_IN_PYTHON.items()]
    for statement in reversed(ast.parse(source).body):
        first, last = statement.lineno - 1, statement.end_lineno
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            lines[first:first] = checks
        elif isinstance(statement, ast.ImportFrom):
            if statement.module == "__future__" or statement.module in own_modules:
                statement.names = []
            elif statement.module.startswith("dynproto."):
                statement.names = [each for each in statement.names if each.name not in CIMPORTED]
            lines[first:last] = [ast.unparse(statement) if statement.names else ""]
        elif isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING":
            lines[first:last] = []
    return "\n".join(lines) + "\n"


def write_if_changed(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")


def sources_of(path, folder):
    """Yield a source, and all that it includes or cimports."""
    yield path
    text = path.read_text("utf-8")
    for included in re.findall(r'(?m)^include "(.*)"', text):
        root = folder if included.endswith(".py") else NATIVE
        yield from sources_of(root / included, folder)
    for extension in re.findall(r"(?m)^from dynproto\._native\.(\w+) cimport", text):
        yield from sources_of(NATIVE / f"{extension}.pxd", folder)


def translate(name, folder):
    source, output = NATIVE / f"{name}.pyx", folder / f"{name}.c"
    for included in re.findall(r'include "(.*\.py)"', source.read_text("utf-8")):
        text = (PACKAGE / included).read_text("utf-8")
        write_if_changed(folder / included, adapted(text, modules_of(name)))
    inputs = [each for path in NATIVE.glob(f"{name}.p*") for each in sources_of(path, folder)]
    latest = max(each.stat().st_mtime for each in (Path(__file__), *inputs))
    if output.exists() and latest < output.stat().st_mtime:
        return
    Pipeline.create_pyx_pipeline = pipeline
    folder.mkdir(parents=True, exist_ok=True)
    options = Options.CompilationOptions(
        output_file=str(output),
        include_path=[".", str(NATIVE), str(folder)],
        compiler_directives=DIRECTIVES | {key: not value for key, value in AS_IN_PYTHON.items()},
    )
    if Main.compile_single(str(source), options, f"dynproto._native.{name}").num_errors:
        output.unlink(missing_ok=True)
        sys.exit(1)


if __name__ == "__main__":
    translate(sys.argv[1], Path(sys.argv[2], sys.argv[1]))
