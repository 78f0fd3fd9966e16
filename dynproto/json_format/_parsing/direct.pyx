"""Reads JSON objects straight into messages, with no dicts between.

Every other value is the parser's to judge. On any fault this gives up, and the usual way, which
sees the whole text first, words the error.
"""

from libc.stdint cimport uint64_t

from dynproto.json_format._parsing.scanner cimport Scanner, scanner_over
from dynproto.json_format._tables cimport Member, Table
from dynproto.reflection._storage.store cimport ContainerStore, new_message

from dynproto.json_format._errors import ParseError
from dynproto.json_format._tables import table_of


cpdef bint parse_directly(str text, Parser parser, MessageStore target) except -1:
    cdef Scanner scanner
    if not target._is_blank_():
        return False
    parser._root = table_of(target._layout_)
    try:
        scanner = scanner_over(text)
        if not is_plain_object(scanner, parser._root, parser._limit):
            return False
        parsed = read_message(scanner, parser, parser._root, parser._limit)
        scanner.expect_end()
    except (ValueError, ParseError):
        return False
    target._touch_()
    target._exchange_(parsed)
    return True


cdef inline bint is_plain_object(Scanner scanner, Table table, int room) noexcept:
    return table is not None and table.is_object and room > 0 and scanner.peek() == b"{"


cdef MessageStore read_message(Scanner scanner, Parser parser, Table table, int room):
    cdef Member member
    cdef uint64_t seen = 0
    cdef set seen_others = None
    table.update()
    cdef MessageStore message = new_message(table.layout)
    cdef bint has_more = scanner.opens(b"}")
    while has_more:
        key = scanner.key()
        member = table.by_json_name.get(key)
        if member is None:
            member = table.by_other_name.get(key)
        if member is not None and member.field.slot < 64:
            if seen >> member.field.slot & 1:
                raise ValueError
            seen |= <uint64_t>1 << member.field.slot
        else:
            seen_others = with_new(seen_others, key if member is None else member)
        if member is not None:
            read_member(scanner, parser, member, message, room)
        elif parser._ignore_unknown:
            parser._skip(scanner.value(2 * room), room - 1)
        else:
            raise ValueError
        has_more = scanner.has_more(b"}")
    return message


cdef set with_new(set seen, object key):
    if seen is None:
        return {key}
    if key in seen:
        raise ValueError
    seen.add(key)
    return seen


cdef inline int read_member(
    Scanner scanner, Parser parser, Member member, MessageStore message, int room
) except -1:
    cdef ContainerStore elements
    if member.field.is_list and scanner.peek() == b"[":
        elements = message._get_(member.field)
        if scanner.opens(b"]"):
            read_elements(scanner, parser, member, elements, room)
    elif not member.field.is_container and is_plain_object(scanner, member.child, room - 1):
        if member.field.rivals:
            parser._check_oneof(member, None, message)
        message._put_(member.field, read_message(scanner, parser, member.child, room - 1))
    else:
        parser._member(member, scanner.value(2 * room), message, room)
    return 0


cdef int read_elements(
    Scanner scanner, Parser parser, Member member, ContainerStore elements, int room
) except -1:
    while True:
        if is_plain_object(scanner, member.child, room - 1):
            item = read_message(scanner, parser, member.child, room - 1)
        else:
            item = parser._item(member, scanner.value(2 * room - 1), room)
        if item is not None:
            elements._push_(item)
        if not scanner.has_more(b"]"):
            return 0
