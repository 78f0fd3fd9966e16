"""Arrow's columns: the cursor's sink for them, and their source for the writer."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer

from dynproto._native.messages cimport *

from dynproto import DecodeError, Descriptor, EncodeError
from dynproto._support.limits import DEPTH_CEILING, OUT_OF_STACK
from dynproto.reflection._core.layout import layout_of

include "6_cursor/columns/stores.pxi"
include "6_cursor/columns/filling.pxi"
include "6_cursor/columns/scan_sink.pxi"
include "2_scan/short_way.pxi"
include "6_cursor/columns/handing_over.pxi"
include "6_cursor/columns/building.pxi"
include "7_writer/rows.pxi"
