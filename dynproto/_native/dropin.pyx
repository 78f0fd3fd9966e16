"""The drop-in's containers, and the twins of dropin/_backend/naming.py and presence.py."""

cimport cython  # no-cython-lint: the included modules are given its decorators

from dynproto.dropin._google import UPB


cdef extern from "Python.h":
    ctypedef PyObject* (*PyCFunction)(PyObject*, PyObject*) noexcept
    ctypedef struct PyMethodDef:
        const char* ml_name
        PyCFunction ml_meth
        int ml_flags
        const char* ml_doc
    enum: METH_O
    PyObject* PyExc_ValueError
    void PyErr_SetObject(PyObject* kind, PyObject* value)
    object PyDescr_NewMethod(TypeObject* owner, PyMethodDef* method)


def name_as_upb(type cls not None):
    if cls.__module__ != __name__:
        raise TypeError(f"{cls} is no class of the drop-in")
    cdef bytes name = f"{UPB}.{cls.__name__}".encode()
    Py_INCREF(<PyObject*>name)  # The type points into it for ever.
    (<TypeObject*><PyObject*>cls).tp_name = name


cdef object presence_of(object owner, object name):
    """Return a bool, or the complaint about a field that has no presence."""
    cdef Message message = owner
    cdef Field field = message._layout_.by_name.get(name) if type(name) is str else None
    if field is None:
        return Message.HasField(message, name)
    if field.has_presence:
        return message._present_(field) is not None
    return f"Field {field.descriptor.full_name} does not have presence."


cdef PyObject* has_field(PyObject* message, PyObject* name) noexcept:
    """A plain C method, since one of Cython's makes a frame for the traceback at each failure."""
    # The cast lets an error pass through as NULL.
    cdef PyObject* answer = (<PyCFunction>presence_of)(message, name)
    if answer == NULL or not PyUnicode_CheckExact(answer):
        return answer
    PyErr_SetObject(PyExc_ValueError, answer)
    Py_XDECREF(answer)
    return NULL


cdef PyMethodDef definition = PyMethodDef("HasField", has_field, METH_O, NULL)
HasField = PyDescr_NewMethod(<TypeObject*><PyObject*>Message, &definition)

include "dropin/_backend/containers.py"
