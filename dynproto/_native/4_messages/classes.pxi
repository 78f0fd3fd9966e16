# Calling a message class. Scalar keywords are set straight from the call, with no dict between.

cdef tuple NO_ARGUMENTS = ()


def finish_class(Layout layout, cls):
    adapt_class(layout, cls)
    cdef TypeObject* message_type = <TypeObject*><PyObject*>cls
    cdef TypeObject* metaclass = Py_TYPE(<PyObject*>cls)
    if metaclass.tp_call == (<TypeObject*><PyObject*>type).tp_call:
        metaclass.tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL
        message_type.tp_vectorcall = <Vectorcall>construct
    with cython.critical_section(layout):
        layout.cls, layout.has_class = cls, True


cdef inline PyObject* usual_layout(PyObject* cls) noexcept:
    """Return a class's layout, or NULL if Python code has a part in making its instances."""
    cdef TypeObject* message_type = <TypeObject*>cls
    cdef TypeObject* compiled = message_type
    cdef PyObject* layout = _PyType_Lookup(message_type, "_layout_")
    while compiled.tp_flags & Py_TPFLAGS_HEAPTYPE:
        compiled = compiled.tp_base
    if (
        layout == NULL
        or type(<object>layout) is not Layout
        or <PyObject*>(<Layout>layout).cls != cls
        or message_type.tp_new != compiled.tp_new
        or message_type.tp_init != compiled.tp_init
        or Py_TYPE(cls).tp_call != (<TypeObject*><PyObject*>type).tp_call
    ):
        return NULL
    return layout


cdef object construct(PyObject* cls, PyObject** arguments, size_t count, PyObject* names):
    cdef Py_ssize_t index = 0, positional = PyVectorcall_NARGS(count)
    cdef Py_ssize_t named = 0 if names == NULL else Py_SIZE(names)
    cdef PyObject* found = usual_layout(cls)
    if unlikely(positional or found == NULL):
        given = tuple([<object>arguments[index] for index in range(positional)])
        rest = keywords_of(arguments + positional, names, 0, named)
        return Py_TYPE(cls).tp_call(<object>cls, given, <PyObject*>rest)
    cdef Layout layout = <Layout>found
    cdef MessageStore message = new_message(layout)
    while index < named:
        found = PyDict_GetItem(<PyObject*>layout.by_name, PyTuple_GET_ITEM(names, index))
        if not is_scalar_field(found, layout) or arguments[index] == <PyObject*>None:
            rest = keywords_of(arguments, names, index, named)
            (<TypeObject*>cls).tp_init(<PyObject*>message, <PyObject*>NO_ARGUMENTS, <PyObject*>rest)
            break
        set_scalar(message, <Field>found, <object>arguments[index])
        index += 1
    return message


cdef inline bint is_scalar_field(PyObject* field, Layout layout) noexcept:
    if field == NULL or type(<object>field) is not Field or (<Field>field).layout is not layout:
        return False
    return not (<Field>field).is_container and not (<Field>field).is_message


cdef dict keywords_of(PyObject** values, PyObject* names, Py_ssize_t start, Py_ssize_t stop):
    cdef Py_ssize_t index
    cdef dict keywords = {}
    for index in range(start, stop):
        keywords[<object>PyTuple_GET_ITEM(names, index)] = <object>values[index]
    return keywords


cdef void adapt_container(cls, unsigned long matched_as) noexcept:
    """Registering with an abstract class does not tell `match` what a compiled one is."""
    (<TypeObject*><PyObject*>cls).tp_flags |= matched_as
    (<TypeObject*><PyObject*>cls).tp_traverse = traverse_root
