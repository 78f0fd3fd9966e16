"""Messages: tables, the scan, nodes, the encoder, and what the cursor and the writer need of them.

reflection/_core/store.py specifies what they are stored in.
"""

cimport cython
from cpython cimport array as arrays

import gc
from importlib import import_module

from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.limits import DEPTH_CEILING, OUT_OF_STACK
from dynproto.reflection._core.faults import (
    decode_error,
    too_deep_to_encode,
    too_large_to_encode,
    too_large_to_write,
)
from dynproto.reflection._core.scalar_checks import check_scalar, sorted_keys
from dynproto.reflection._core.unknown_fields import same_unknown

include "reflection/_core/layout.py"

include "2_scan/tables.pxi"
include "2_scan/packed.pxi"
include "2_scan/flaws.pxi"
include "2_scan/scan.pxi"
include "2_scan/short_way.pxi"

include "3_nodes/scalars.pxi"
include "3_nodes/prefetch.pxi"
include "3_nodes/node.pxi"
include "3_nodes/slots.pxi"
include "3_nodes/locks.pxi"
include "3_nodes/collection.pxi"
include "3_nodes/lifetime.pxi"
include "3_nodes/changes.pxi"
include "3_nodes/items.pxi"

include "4_messages/spans.pxi"
include "4_messages/elements.pxi"
include "4_messages/runs.pxi"
include "4_messages/open.pxi"
include "4_messages/compare.pxi"
include "4_messages/containers.pxi"
include "4_messages/messages.pxi"
include "4_messages/accessor.pxi"
include "4_messages/classes.pxi"

include "5_encode/encoder.pxi"
include "5_encode/encode.pxi"
include "5_encode/rewrite.pxi"
include "5_encode/values.pxi"
include "5_encode/copies.pxi"
include "5_encode/folding.pxi"

include "6_cursor/reading.pxi"
include "7_writer/writer.pxi"
include "7_writer/names.pxi"

include "reflection/_copying.py"
include "reflection/_fields/assigning.py"
include "reflection/_fields/maps.py"
include "reflection/_fields/repeated.py"
include "reflection/_walking.py"
include "reflection/_message.py"
include "reflection/well_known/_struct_encoding.py"

adapt_container(Map, Py_TPFLAGS_MAPPING)
adapt_container(Repeated, Py_TPFLAGS_SEQUENCE)
adapt_container(RepeatedScalars, Py_TPFLAGS_SEQUENCE)
adapt_container(RepeatedMessages, Py_TPFLAGS_SEQUENCE)
