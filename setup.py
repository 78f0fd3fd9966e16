"""Builds the native engine: every module that has a .pxd beside it, or none of them."""

import os
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,
    "auto_pickle": False,
    # CPython's own method descriptors check `self`, and Cython's functions do not.
    "binding": False,
    "embedsignature": True,
    "embedsignature.format": "clinic",
    # None is no instance of a C type, as an argument or in an object that skipped `__init__`.
    "allow_none_for_extension_args": False,
    "nonecheck": True,
}
# At -O2 GCC declines most `inline` functions, which costs pointer-level code a sixth of its speed.
INLINING = ["--param=max-inline-insns-single=400", "--param=inline-unit-growth=300"]


def native_modules():
    for declarations in sorted(Path("dynproto").rglob("*.pxd")):
        twin = declarations.with_suffix(".pyx")
        source = twin if twin.exists() else declarations.with_suffix(".py")
        yield Extension(".".join(source.with_suffix("").parts), [source.as_posix()])


class BuildEngine(build_ext):
    """Falls back to the pure engine where C cannot be compiled, unless DYNPROTO_ENGINE=native."""

    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def run(self):
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError, OSError) as error:
            if os.environ.get("DYNPROTO_ENGINE") == "native":
                raise
            self.warn(f"installing only the pure engine, since the native one failed: {error}")
            for extension in self.extensions:
                built = Path(self.build_lib, self.get_ext_filename(extension.name))
                built.unlink(missing_ok=True)
            self.extensions = []

    def build_extensions(self):
        from Cython.Build import cythonize  # noqa: PLC0415 - only a native build needs it

        self.check_compiler()
        translated = cythonize(
            self.extensions,
            build_dir=self.build_temp,
            compiler_directives=DIRECTIVES,
            cache=os.environ.get("CYTHON_CACHE_DIR"),
            nthreads=self.parallel,
            quiet=True,
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            if self.compiler.compiler_type == "unix" and "CFLAGS" not in os.environ:
                is_twin = extension.sources[0].endswith(".pyx")
                extension.extra_compile_args = ["-O2", "-g0", *INLINING * is_twin]
            extension.sources = sources[extension.name]
        super().build_extensions()

    def check_compiler(self):
        """Fail now, rather than after a minute of translating to C."""
        if sys.byteorder != "little" or sys.implementation.name != "cpython":
            raise PlatformError("it needs CPython on a little-endian machine")
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <Python.h>\n")
            self.compiler.compile([str(probe)], output_dir=folder)


if __name__ == "__main__":
    setup(ext_modules=list(native_modules()), cmdclass={"build_ext": BuildEngine})
