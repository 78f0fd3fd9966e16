"""The native twin of naming.py."""

from cpython.object cimport PyTypeObject
from cpython.ref cimport Py_INCREF

from dynproto.dropin._google import UPB


def name_as_upb(type cls not None):
    if not cls.__module__.startswith("dynproto.dropin."):
        raise TypeError(f"{cls} is no class of the drop-in")
    cdef bytes name = f"{UPB}.{cls.__name__}".encode()
    # The type points into it for ever.
    Py_INCREF(name)
    (<PyTypeObject*>cls).tp_name = name
