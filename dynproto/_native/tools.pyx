"""The loops of `tools.sizes` and `tools.walk`."""

cimport cython

include "tools/_measuring.py"
include "tools/_visiting.py"
