"""The loops of `tools.sizes` and `tools.walk`."""

cimport cython  # no-cython-lint: the included modules are given its decorators

include "tools/_measuring.py"
include "tools/_visiting.py"
