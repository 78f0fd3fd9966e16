# cython: boundscheck=False, wraparound=False, cdivision=True, nonecheck=False
"""What messages and containers are stored in, on the native engine. store.py specifies it.

docs/architecture.md lists what the unchecked code here relies on.
"""

cimport cython
from cpython cimport array
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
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
from libc.string cimport memcmp, memcpy, memset

from dynproto.reflection._storage.layout cimport Field, Layout

from dynproto._support.errors import EncodeError
from dynproto._support.limits import DEPTH_CEILING
from dynproto.reflection._storage.faults import decode_error, too_deep_to_encode, too_large_to_encode
from dynproto.reflection._storage.unknown_fields import same_unknown
from dynproto.reflection._storage.scalar_checks import check_scalar, sorted_keys

include "native/basics/cpython.pxi"


@cython.no_gc
cdef class Node:
    cdef object _parent_(self):
        return <object>self._owner_ if is_alive(self._owner_) else None

    cdef void _adopt_(self, Node child) noexcept:
        child._owner_ = <PyObject*>self

    cdef void _disown_(self, Node child) noexcept:
        disown(<PyObject*>self, <PyObject*>child)

    cdef object _check_(self, Field field, object value):
        return checked(field, value)


include "native/basics/wire.pxi"
include "native/basics/utf8.pxi"
include "native/scanning/tables.pxi"
include "native/scanning/packed.pxi"
include "native/scanning/scan.pxi"
include "native/holding/scalars.pxi"
include "native/holding/slots.pxi"
include "native/holding/prefetch.pxi"
include "native/holding/lifetime.pxi"
include "native/holding/changes.pxi"
include "native/opening/open.pxi"
include "native/encoding/writer.pxi"
include "native/encoding/encode.pxi"
include "native/encoding/rewrite.pxi"
include "native/encoding/values.pxi"
include "native/types/compare.pxi"
include "native/types/containers.pxi"
include "native/types/messages.pxi"
include "native/types/accessor.pxi"
