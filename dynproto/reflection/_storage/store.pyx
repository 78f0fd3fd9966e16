# cython: boundscheck=False, wraparound=False, cdivision=True, nonecheck=False
"""What messages and containers are stored in, on the native engine. store.py specifies it.

The includes come in six groups. Each uses those before it, and of a later one only what its
heading names. docs/architecture.md lists what the unchecked code relies on.
"""

cimport cython
from cpython cimport array
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.object cimport PyObject
from libc.stdint cimport (
    INT32_MAX,
    UINT32_MAX,
    UINT64_MAX,
    int32_t,
    int64_t,
    uint8_t,
    uint32_t,
    uint64_t,
)
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy, memmove, memset

from dynproto._support.stack cimport Reserve, is_stack_low, is_within, stack_reserve
from dynproto.reflection._storage.layout cimport Field, Layout

import gc

from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.limits import DEPTH_CEILING, OUT_OF_STACK
from dynproto.reflection._storage.faults import (
    decode_error,
    too_deep_to_encode,
    too_large_to_encode,
)
from dynproto.reflection._storage.scalar_checks import check_scalar, sorted_keys
from dynproto.reflection._storage.unknown_fields import same_unknown

# 1. Bytes in memory.
include "native/basics/cpython.pxi"
include "native/basics/stack.pxi"
include "native/basics/wire.pxi"
include "native/basics/utf8.pxi"

# 2. Checking bytes against a type.
include "native/scanning/tables.pxi"
include "native/scanning/packed.pxi"
include "native/scanning/flaws.pxi"
include "native/scanning/scan.pxi"

# 3. Nodes and their values. A change calls `open_message`.
include "native/holding/scalars.pxi"
include "native/holding/prefetch.pxi"
include "native/holding/node.pxi"
include "native/holding/slots.pxi"
include "native/holding/collection.pxi"
include "native/holding/lifetime.pxi"
include "native/holding/changes.pxi"
include "native/holding/items.pxi"

# 4. From spans to nodes. Runs and messages hold each other.
include "native/opening/spans.pxi"
include "native/opening/elements.pxi"
include "native/opening/runs.pxi"
include "native/opening/open.pxi"

# 5. From nodes to bytes.
include "native/encoding/writer.pxi"
include "native/encoding/encode.pxi"
include "native/encoding/rewrite.pxi"
include "native/encoding/values.pxi"
include "native/encoding/copies.pxi"

# 6. What store.py specifies.
include "native/types/compare.pxi"
include "native/types/containers.pxi"
include "native/types/messages.pxi"
include "native/types/accessor.pxi"
include "native/types/classes.pxi"
