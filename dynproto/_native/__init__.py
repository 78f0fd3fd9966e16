"""The native engine. `dynproto._engine` lists the Python modules that each part stands for.

The folders are in the order that a message passes through them. docs/architecture.md lists what
their unchecked code relies on.
"""

import sys
from importlib import import_module

# A pickle of a method or a container's class names an extension, which cannot be the first import.
if "dynproto.descriptor" not in sys.modules:
    import_module("dynproto.reflection")
