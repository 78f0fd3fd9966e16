# The C names that this engine uses and Cython does not declare in the form needed.

cdef extern from "Python.h":
    bint likely(bint condition)
    bint unlikely(bint condition)

    ctypedef int (*Visit "visitproc")(PyObject*, void*) noexcept

    ctypedef void* New "newfunc"
    ctypedef void* Vectorcall "vectorcallfunc"

    ctypedef struct TypeObject "PyTypeObject":
        object (*tp_call)(object, object, PyObject*)
        New tp_new
        TypeObject* tp_base
        Vectorcall tp_vectorcall
        int (*tp_init)(PyObject*, PyObject*, PyObject*) except -1
        Py_ssize_t tp_basicsize
        Py_ssize_t tp_dictoffset
        int (*tp_traverse)(PyObject*, Visit, void*) noexcept
        unsigned long tp_flags
        Py_ssize_t tp_weaklistoffset
        void (*tp_free)(void*) noexcept
        void (*tp_dealloc)(PyObject*) noexcept

    unsigned long Py_TPFLAGS_HAVE_GC
    unsigned long Py_TPFLAGS_HEAPTYPE
    unsigned long Py_TPFLAGS_HAVE_VECTORCALL
    Py_ssize_t PyVectorcall_NARGS(size_t count_and_flag)

    bint PyType_Check(object value)
    bint PyType_IsSubtype(TypeObject* cls, TypeObject* base)
    TypeObject* Py_TYPE(PyObject* value)
    Py_ssize_t Py_REFCNT(PyObject* value)
    Py_ssize_t Py_SIZE(PyObject* value)
    void Py_INCREF(PyObject* value)
    void Py_XINCREF(PyObject* value)
    void Py_XDECREF(PyObject* value)
    bint PyObject_GC_IsTracked(PyObject* value)
    void PyObject_GC_Track(PyObject* value)
    void PyObject_ClearWeakRefs(PyObject* value)
    void PyObject_GC_UnTrack(PyObject* value)
    PyObject* _PyType_Lookup(TypeObject* cls, object name)

    bint PyList_CheckExact(PyObject* value)
    bint PyDict_CheckExact(PyObject* value)
    PyObject* PyDict_GetItem(PyObject* entries, PyObject* key)
    bint PyLong_CheckExact(PyObject* value)
    long long PyLong_AsLongLongAndOverflow(PyObject* value, int* overflow)

    bint PyFloat_CheckExact(PyObject* value)
    double PyFloat_AS_DOUBLE(PyObject* value)

    bint PyBytes_CheckExact(PyObject* value)
    char* PyBytes_AS_STRING(PyObject* value)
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
    object PyUnicode_New(Py_ssize_t size, uint32_t largest)
    object PyUnicode_DecodeUTF8(const char* data, Py_ssize_t size, const char* errors)

    PyObject* PyList_GET_ITEM(PyObject* items, Py_ssize_t index)
    void PyList_SET_ITEM(PyObject* items, Py_ssize_t index, PyObject* value)
    PyObject* PyTuple_GET_ITEM(PyObject* items, Py_ssize_t index)
    bint PyDict_Next(PyObject* entries, Py_ssize_t* position, PyObject** key, PyObject** value)
    Py_ssize_t PyDict_Size(PyObject* entries)


cdef extern from *:
    const uint64_t HIGH_BITS "UINT64_C(0x8080808080808080)"
    const uint64_t GOLDEN "UINT64_C(0x9E3779B97F4A7C15)"
    const uint64_t LOW_BITS "UINT64_C(0x0101010101010101)"


cdef extern from *:
    """
    /* Most ints have one digit, and reading it here saves a call. */
    #define low_bits_of(integer) (likely(__Pyx_PyLong_IsCompact(integer)) \\
        ? (uint64_t)(int64_t)__Pyx_PyLong_CompactValue(integer) \\
        : PyLong_AsUnsignedLongLongMask(integer))
    """
    uint64_t low_bits_of(PyObject* integer)


cdef extern from *:
    """
    /* Call the `__new__` of `base`. */
    #define instantiate(base, cls, arguments) \\
        ((PyTypeObject*)(base))->tp_new((PyTypeObject*)(cls), (arguments), NULL)
    """
    object instantiate(object base, object cls, tuple arguments)


cdef extern from *:
    """
    /* Cython keeps the table of an object's C methods just after its head. */
    #define methods_of(instance) (*(void**)((PyObject*)(instance) + 1))

    static inline PyObject* allocate_untracked(PyObject* cls, size_t size, void* methods) {
        PyObject* instance = PyObject_GC_New(PyObject, (PyTypeObject*)cls);
        if (instance != NULL) {
            memset(instance + 1, 0, size - sizeof(PyObject));
            methods_of(instance) = methods;
        }
        return instance;
    }
    """
    void* methods_of(PyObject* instance)
    object allocate_untracked(object cls, size_t size, void* methods)


cdef extern from *:
    """
    #if defined(__GNUC__)
    /* Without the asm, GCC drops a function that only prefetches as having no effect. */
    #define prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
    #else
    #define prefetch(address) ((void)(address))
    #endif
    """
    void prefetch(const void* address)


cdef extern from *:
    """
    #if defined(__GNUC__)
    #define bit_length(word) (64 - __builtin_clzll(word))
    #else
    static inline int bit_length(uint64_t word) {
        int length = 0;
        for (; word; word >>= 1) length++;
        return length;
    }
    #endif
    """
    int bit_length(uint64_t nonzero)
