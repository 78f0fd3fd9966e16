"""What `dropin.environment` has every Python run as it starts.

That Python may be any version, and may never use protobuf, so dynproto is not imported until then.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


class _InstallOnFirstUse:
    is_done = False

    @classmethod
    def find_spec(cls, name, path=None, target=None):  # type: ignore[no-untyped-def]
        if cls.is_done or not name.startswith(("google.protobuf.", "google._upb")):
            return None
        if find_spec("dynproto") is None:
            cls.is_done = True
            sys.stderr.write(f"dynproto run: {sys.executable} has no dynproto, and uses upb\n")
            return None
        from dynproto import dropin  # noqa: PLC0415

        # If this raises, so does every later import: the program must not go on without it.
        dropin.install()
        cls.is_done = True
        return find_spec(name)


def _run_the_one_that_this_hides() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    spec = PathFinder.find_spec(__name__)
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


sys.meta_path.insert(0, _InstallOnFirstUse)
_run_the_one_that_this_hides()
