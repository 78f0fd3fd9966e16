# The C names that the engine uses and Cython does not declare in the form needed.
#
# `nogil` here only lets a function that may run without the GIL name them. What makes, changes or
# frees an object is still called with the GIL alone.

from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.object cimport PyObject
from libc.math cimport fabs, isfinite
from libc.stdint cimport *
from libc.stdlib cimport calloc, free, malloc, qsort, realloc
from libc.string cimport memchr, memcmp, memcpy, memmove, memset


# What a `nogil` function returns on an exception, if NULL is a usual result. After `except? NULL`
# the caller would take the GIL to look.
cdef enum:
    RAISED = 1


cdef extern from "Python.h":
    ctypedef int (*Visit "visitproc")(PyObject*, void*) noexcept
    ctypedef void* New "newfunc"
    ctypedef void* Vectorcall "vectorcallfunc"

    ctypedef struct TypeObject "PyTypeObject":
        const char* tp_name
        object (*tp_call)(object, object, PyObject*)
        New tp_new
        TypeObject* tp_base
        Vectorcall tp_vectorcall
        int (*tp_init)(PyObject*, PyObject*, PyObject*) except -1
        Py_ssize_t tp_basicsize, tp_dictoffset, tp_weaklistoffset
        int (*tp_traverse)(PyObject*, Visit, void*) noexcept
        unsigned long tp_flags
        void (*tp_free)(void*) noexcept
        void (*tp_dealloc)(PyObject*) noexcept

    unsigned long Py_TPFLAGS_HAVE_GC, Py_TPFLAGS_HEAPTYPE, Py_TPFLAGS_HAVE_VECTORCALL
    unsigned long Py_TPFLAGS_MAPPING, Py_TPFLAGS_SEQUENCE

    object own "(PyObject*)"(PyObject* new_reference)
    bint PyType_Check(object value)
    PyObject* _PyType_Lookup(TypeObject* cls, object name)
    object PyUnicode_AsUTF8String(object text)


cdef extern from "Python.h" nogil:
    bint likely(bint condition)
    bint unlikely(bint condition)

    void* PyEval_SaveThread()
    void PyEval_RestoreThread(void* state)
    Py_ssize_t PyVectorcall_NARGS(size_t count_and_flag)
    bint PyType_IsSubtype(TypeObject* cls, TypeObject* base)
    TypeObject* Py_TYPE(PyObject* value)
    Py_ssize_t Py_REFCNT(PyObject* value)
    Py_ssize_t Py_SIZE(PyObject* value)
    void Py_INCREF(PyObject* value)
    void Py_XINCREF(PyObject* value)
    void Py_XDECREF(PyObject* value)
    PyObject* Py_NewRef(PyObject* value)
    PyObject* Py_None
    bint PyObject_GC_IsTracked(PyObject* value)
    void PyObject_GC_Track(PyObject* value)
    void PyObject_GC_UnTrack(PyObject* value)
    void PyObject_ClearWeakRefs(PyObject* value)

    bint PyLong_CheckExact(PyObject* value)
    long long PyLong_AsLongLongAndOverflow(PyObject* value, int* overflow)
    unsigned long long PyLong_AsUnsignedLongLongMask(PyObject* value) except? -1
    PyObject* PyLong_FromLongLong(long long number) except NULL
    PyObject* PyLong_FromUnsignedLongLong(unsigned long long number) except NULL
    PyObject* PyBool_FromLong(long number)
    bint PyFloat_CheckExact(PyObject* value)
    double PyFloat_AS_DOUBLE(PyObject* value)
    PyObject* PyFloat_FromDouble(double number) except NULL

    bint PyBytes_CheckExact(PyObject* value)
    char* PyBytes_AS_STRING(PyObject* value)
    PyObject* PyBytes_FromStringAndSize(const char* data, Py_ssize_t size) except NULL
    char* PyByteArray_AS_STRING(PyObject* value)
    int PyByteArray_Resize(PyObject* value, Py_ssize_t size) except -1

    bint PyUnicode_CheckExact(PyObject* value)
    bint PyUnicode_IS_COMPACT_ASCII(PyObject* value)
    bint PyUnicode_IS_ASCII(PyObject* value)
    int PyUnicode_KIND(PyObject* value)
    void* PyUnicode_DATA(PyObject* value)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* value)
    uint32_t PyUnicode_READ_CHAR(PyObject* value, Py_ssize_t index)
    const char* PyUnicode_AsUTF8AndSize(PyObject* value, Py_ssize_t* size) except NULL
    PyObject* PyUnicode_New(Py_ssize_t size, uint32_t largest) except NULL
    PyObject* PyUnicode_DecodeUTF8(const char* at, Py_ssize_t size, const char* errors) except NULL
    int PyUnicode_Resize(PyObject** text, Py_ssize_t size) except -1

    bint PyList_CheckExact(PyObject* value)
    PyObject* PyList_New(Py_ssize_t size) except NULL
    int PyList_Append(PyObject* items, PyObject* value)
    Py_ssize_t PyList_GET_SIZE(PyObject* items)
    PyObject* PyList_GET_ITEM(PyObject* items, Py_ssize_t index)
    void PyList_SET_ITEM(PyObject* items, Py_ssize_t index, PyObject* value)
    PyObject* PyTuple_GET_ITEM(PyObject* items, Py_ssize_t index)
    bint PyDict_CheckExact(PyObject* value)
    PyObject* PyDict_New() except NULL
    PyObject* PyDict_GetItem(PyObject* entries, PyObject* key)
    int PyDict_SetItem(PyObject* entries, PyObject* key, PyObject* value)
    bint PyDict_Next(PyObject* entries, Py_ssize_t* position, PyObject** key, PyObject** value)
    Py_ssize_t PyDict_Size(PyObject* entries)


cdef extern from "1_wire/portable.h" nogil:
    const uint64_t HIGH_BITS "UINT64_C(0x8080808080808080)"
    const uint64_t LOW_BITS "UINT64_C(0x0101010101010101)"
    const uint64_t GOLDEN "UINT64_C(0x9E3779B97F4A7C15)"

    void prefetch(const void* address)
    int bit_length(uint64_t nonzero)
    bint has_crc_instruction()
    uint32_t crc_instruction(uint32_t crc, uint64_t word)
    uintptr_t stack_position()
    uint64_t low_bits_of(PyObject* integer)
    void* methods_of(PyObject* instance)
    # What was written before a `publish` is seen by whoever `acquire`s its value.
    void* acquire_pointer(const void* place)
    int32_t acquire_number(const int32_t* place)
    void publish_pointer(void* place, void* value)
    void publish_number(int32_t* place, int32_t value)


cdef extern from "1_wire/threads.h" nogil:
    const bint FREE_THREADED
    # Reading it acquires, and writing it publishes.
    ctypedef int AtomicInt
    ctypedef struct Mutex:
        pass

    # Each thread has its own.
    int held_lock, locks_set_aside, last_lock, levels_being_freed
    unsigned detours  # how often encoding has taken a way on which Python can run
    PyObject* waiting_to_be_freed

    void PyMutex_Lock(Mutex* mutex)
    void PyMutex_Unlock(Mutex* mutex)
    void allow_try_incref(PyObject* value)
    void defer_counting(PyObject* value)
    bint try_incref(PyObject* value)
    bint has_references(PyObject* value)
    bint has_one_reference(PyObject* value)


cdef extern from *:
    object allocate_untracked(object cls, size_t size, void* methods)
    object instantiate(object base, object cls, tuple arguments)


cdef inline object steady(object given):
    """Return a user's list or dict in a form that no thread changes while it is read unchecked."""
    return given.copy() if FREE_THREADED else given
