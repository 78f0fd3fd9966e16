"""Builds the native engine. Only where there is no C compiler is the pure one installed alone."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

NATIVE = Path("dynproto", "_native")
# The largest come first, so that the cores finish together.
HOT = ("messages", "json", "text", "columns", "wire")
COMPILED_PYTHON = ("descriptors", "tools", "dropin")
# At -O2 GCC declines most `inline` functions, which costs pointer-level code a sixth of its speed.
INLINING = ["--param=max-inline-insns-single=400", "--param=inline-unit-growth=300"]
DEPENDENCIES = [
    "attrs>=23.2",
    "backports.zstd>=1.0; python_version < '3.14'",
    "click>=8.2",
    "PyYAML>=6",
    "rich>=13.7",
]
# RE2 has no wheels for free-threaded CPython, and no marker names that.
if not sysconfig.get_config_var("Py_GIL_DISABLED"):
    DEPENDENCIES.append("google-re2>=1.1.20240702")


class BuildEngine(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self):
        obstacle = self.obstacle()
        if obstacle and os.environ.get("DYNPROTO_ENGINE") == "native":
            raise PlatformError(obstacle)
        if obstacle:
            self.warn(f"installing only the pure engine, which is many times slower: {obstacle}")
        if obstacle or os.environ.get("DYNPROTO_ENGINE") == "pure":
            self.extensions = []
        super().build_extensions()

    def obstacle(self):
        if sys.byteorder != "little" or sys.implementation.name != "cpython":
            return "the native engine needs CPython on a little-endian machine"
        if self.compiler.compiler_type != "msvc":
            compiler = self.compiler.compiler_so[0]
            return None if shutil.which(compiler) else f"there is no C compiler named {compiler}"
        try:
            self.compiler.initialize()
        except PlatformError as error:
            return str(error)
        return None

    def build_extension(self, extension):
        name = extension.name.rpartition(".")[2]
        translate = [sys.executable, str(Path("scripts", "translate.py")), name, self.build_temp]
        subprocess.run(translate, check=True)
        extension.sources = [str(Path(self.build_temp, name, f"{name}.c"))]
        if self.compiler.compiler_type == "unix" and "-O" not in os.environ.get("CFLAGS", ""):
            extension.extra_compile_args = [
                "-g0",
                *(["-O2", *INLINING] if name in HOT else ["-O1"]),
            ]
        super().build_extension(extension)


setup(
    install_requires=DEPENDENCIES,
    ext_modules=[
        Extension(
            f"dynproto._native.{name}",
            [(NATIVE / f"{name}.pyx").as_posix()],
            include_dirs=[NATIVE.as_posix()],
            depends=[path.as_posix() for path in NATIVE.rglob("*.h")],
        )
        for name in (*HOT[:3], *COMPILED_PYTHON[:1], *HOT[3:], *COMPILED_PYTHON[1:])
    ],
    cmdclass={"build_ext": BuildEngine},
)
