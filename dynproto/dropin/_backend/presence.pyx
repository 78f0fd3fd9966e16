"""The native twin of presence.py.

It is a plain C method, since one of Cython's makes a frame for the traceback at each failure.
"""

from cpython.object cimport PyObject

from dynproto.reflection._message cimport Message
from dynproto.reflection._storage.layout cimport Field


cdef extern from "Python.h":
    ctypedef PyObject* (*PyCFunction)(PyObject*, PyObject*) noexcept
    ctypedef struct PyTypeObject
    ctypedef struct PyMethodDef:
        const char* ml_name
        PyCFunction ml_meth
        int ml_flags
        const char* ml_doc
    enum: METH_O
    PyObject* PyExc_ValueError
    void PyErr_SetObject(PyObject* kind, PyObject* value)
    object PyDescr_NewMethod(PyTypeObject* owner, PyMethodDef* method)
    bint PyBool_Check(PyObject* value)
    void Py_DECREF(PyObject* value)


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
    # The cast lets an error pass through as NULL.
    cdef PyObject* answer = (<PyCFunction>presence_of)(message, name)
    if answer == NULL or PyBool_Check(answer):
        return answer
    PyErr_SetObject(PyExc_ValueError, answer)
    Py_DECREF(answer)
    return NULL


cdef PyMethodDef definition = PyMethodDef("HasField", has_field, METH_O, NULL)
HasField = PyDescr_NewMethod(<PyTypeObject*>Message, &definition)
