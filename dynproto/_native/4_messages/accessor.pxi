# The class attribute that gets and sets one field. Threads share it and its Field, so the calls
# borrow that through a cast, and leave its count alone.

@cython.final
@cython.internal
cdef class Accessor:
    cdef Layout layout
    cdef Field field
    cdef object assign

    def __cinit__(self, Layout layout, Field field, assign):
        if field.layout is not layout:
            raise TypeError("the field belongs to another type")
        self.layout, self.field, self.assign = layout, field, assign
        defer_counting(<PyObject*>self)

    cdef inline int expect_own(self, object message) except -1:
        """Slots are read unchecked, so they have to be those of this field's type."""
        if likely(type(message) is self.layout.cls) or isinstance(message, MessageStore):
            if likely((<MessageStore>message)._layout_ is self.layout):
                return 0
        raise TypeError(f"{self.field.descriptor.full_name} is no field of {type(message)}")

    def __get__(self, message, cls):
        if unlikely(message is None):
            return self
        self.expect_own(message)
        return read_field(<MessageStore>message, <Field><PyObject*>self.field)

    def __set__(self, message, value):
        self.expect_own(message)
        if self.field.is_container or self.field.is_message:
            self.assign(message, self.field, value)
        else:
            set_scalar(<MessageStore>message, <Field><PyObject*>self.field, value)

    def __delete__(self, message):
        raise AttributeError(f"a field cannot be deleted; use ClearField({self.field.name!r})")


def make_accessor(layout, field, assign):
    return Accessor(layout, field, assign)
