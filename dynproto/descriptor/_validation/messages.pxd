cimport cython

from dynproto.descriptor._serialized.records cimport MessageRecord
from dynproto.descriptor._stored cimport StoredField, StoredMessage, StoredOneof
from dynproto.descriptor._validation.fields cimport check_field
from dynproto.descriptor._validation.json_names cimport check_derived_names
from dynproto.descriptor._validation.ranges cimport Span, check_reservations


@cython.locals(record=MessageRecord, edition=int, field=StoredField)
cpdef check_message(StoredMessage message)


@cython.locals(record=MessageRecord, span=Span)
cdef _check_ranges(StoredMessage message)


@cython.locals(oneof=StoredOneof, first=StoredField, members=list)
cdef _check_oneofs(StoredMessage message)
