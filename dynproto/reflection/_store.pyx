# cython: boundscheck=False, wraparound=False, cdivision=True
"""What messages and containers are stored in, on the native engine. _store.py specifies it.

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

from dynproto.reflection._layout cimport Field, Layout

from dynproto._errors import EncodeError
from dynproto._limits import DEPTH_CEILING
from dynproto.reflection._faults import decode_error, too_deep_to_encode, too_large_to_encode
from dynproto.reflection._unknown import same_unknown
from dynproto.reflection._values import check_scalar, sorted_keys

include "_native/cpython.pxi"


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


include "_native/wire.pxi"
include "_native/utf8.pxi"
include "_native/tables.pxi"
include "_native/packed.pxi"
include "_native/scan.pxi"
include "_native/scalars.pxi"
include "_native/slots.pxi"
include "_native/prefetch.pxi"
include "_native/lifetime.pxi"
include "_native/open.pxi"
include "_native/writer.pxi"
include "_native/encode.pxi"
include "_native/rewrite.pxi"
include "_native/values.pxi"
include "_native/compare.pxi"
include "_native/changes.pxi"
include "_native/containers.pxi"
include "_native/messages.pxi"
include "_native/accessor.pxi"
