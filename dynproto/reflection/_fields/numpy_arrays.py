"""Repeated numbers to and from NumPy, which is used only when the caller has imported it."""

from __future__ import annotations

import sys
from array import array
from typing import Any

from dynproto.descriptor import FieldDescriptor
from dynproto.reflection._core.layout import Field
from dynproto.reflection._core.scalar_checks import check_scalar

# A smaller array is cheaper to copy twice than to view.
_LEAST_VIEWED = 4096


def numbers_from_array(field: Field, values: Any) -> array[Any] | list[bool] | None:
    """Convert a flat NumPy array as a whole; None means that it must go element by element."""
    numpy = sys.modules.get("numpy")
    if numpy is None or type(values) is not numpy.ndarray or values.ndim != 1:
        return None
    if field.kind == FieldDescriptor.TYPE_BOOL and values.dtype.kind == "b":
        return list(values.tolist())
    if field.empty_array is None:
        return None
    typecode = field.empty_array.typecode
    if values.dtype == typecode and field.closed_numbers is None and values.size < _LEAST_VIEWED:
        return array(typecode, values.tobytes())
    if values.dtype.kind not in ("biuf" if typecode in "fd" else "iu"):
        return None
    if typecode not in "fd" and values.size:
        is_open = field.closed_numbers is None
        for value in (values.min(), values.max()) if is_open else numpy.unique(values):
            check_scalar(field, value)
    numbers = array(typecode)
    with numpy.errstate(over="ignore", invalid="ignore"):
        numbers.frombytes(numpy.ascontiguousarray(values, typecode).view("B"))
    return numbers


def to_array(field: Field, items: Any, dtype: Any, copy: bool | None) -> Any:
    """Return a NumPy copy of a container's items, for `__array__`."""
    if copy is False:
        raise ValueError("a repeated field cannot be viewed without a copy")
    if field.kind == FieldDescriptor.TYPE_BOOL and dtype is None:
        dtype = bool
    return sys.modules["numpy"].array(items, dtype)
