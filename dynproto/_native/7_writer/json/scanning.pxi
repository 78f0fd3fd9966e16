# Reads well-formed JSON text. It gives up on anything else with a bare ValueError.
#
# Every read is in bounds for one reason: the text ends in a NUL, no rule accepts a NUL, and the
# cursor moves only over bytes that a rule has accepted. It rests at the first byte of a value.

cdef inline uint8_t peek(JsonSource source) noexcept:
    """Pass white space, and return the byte after it."""
    cdef const uint8_t* at = source.at
    while at[0] <= c" ":
        if at[0] == c"\n":
            at = pass_spaces(at + 1, source.end)
        elif at[0] == c" " or at[0] == c"\r" or at[0] == c"\t":
            at += 1
        else:
            break
    source.at = at
    return at[0]


cdef inline bint passes_word(JsonSource source, const char* word, Py_ssize_t size) noexcept:
    if source.end - source.at < size or memcmp(source.at, word, size):
        return False
    source.at += size
    return True


cdef inline int open_text(
    JsonSource source, JsonPlace place, uint8_t opener, uint8_t closer
) except -1:
    if source.at[0] != opener:
        raise ValueError
    source.at += 1
    place.holder, place.closer = None, closer
    return 0


cdef inline bint has_more(JsonSource source, uint8_t closer, Py_ssize_t count) except -1:
    """Move to the item that follows `count` others, or else past the closing bracket."""
    cdef uint8_t mark = peek(source)
    if mark == closer:
        source.at += 1
        return False
    if count:
        if mark != c",":
            raise ValueError
        source.at += 1
        peek(source)
    return True


cdef inline int pass_colon(JsonSource source) except -1:
    if peek(source) != c":":
        raise ValueError
    source.at += 1
    peek(source)
    return 0


cdef inline JsonField scan_member(JsonSource source, JsonPlace place, JsonTable table):
    """Read a key that the object has not had yet, and its colon."""
    cdef JsonField member = None
    cdef const uint8_t* close
    if source.at[0] == c'"':
        close = pass_plain(source.at + 1, source.end, c'"')
        if close[0] == c'"':
            member = find_name(table.index, source.at + 1, close - source.at - 1)
    if member is not None:
        source.at = close + 1
        pass_colon(source)
    else:
        place.key = scan_key(source)
        member = table.index.by_name.get(place.key)
    if member is None or member.field.slot >= 64:
        note_key(place, place.key if member is None else member)
    elif place.seen >> member.field.slot & 1:
        raise ValueError
    else:
        place.seen |= <uint64_t>1 << member.field.slot
    return member


cdef int note_key(JsonPlace place, object key) except -1:
    if place.seen_others is None:
        place.seen_others = set()
    cdef Py_ssize_t count = len(place.seen_others)
    place.seen_others.add(key)
    if len(place.seen_others) == count:
        raise ValueError
    return 0


cdef inline bint write_usual_text(JsonSource source, JsonField member, Writer out) except -1:
    cdef const uint8_t* start = source.at
    cdef const uint8_t* close
    cdef Numeral numeral
    cdef bint is_negative = start[0] == c"-"
    rule_of(<Field><PyObject*>member.field)  # The cast spares a count that threads would share.
    if start[0] == c'"':
        close = pass_plain(start + 1, source.end, c'"')
        if close[0] == c'"':
            if not write_quoted(out, member, start + 1, close - start - 1):
                return False
        elif member.field.is_string:
            close = closing_quote(close, source.end)
            out.open(member.field)
            out.at = unescape(start + 1, close, room_for(out, close - start))
            out.close_to(out.depth - 1)
        else:
            return False
        source.at = close + 1
    elif member.field.is_bool:
        if not (passes_word(source, "true", 4) or passes_word(source, "false", 5)):
            return False
        write_bits(out, member.field.rule, start[0] == c"t")
    elif read_numeral(start + is_negative, &numeral):
        if not write_numeral(out, member.field.rule, &numeral, is_negative):
            return False
        source.at = numeral.end
    elif member.takes_null and member.field.is_enum and passes_word(source, "null", 4):
        write_bits(out, member.field.rule, 0)
    else:
        return False
    return True


# What follows makes the objects that `read_json` would.

cdef object scan_value(JsonSource source, int room):
    cdef uint8_t first = source.at[0]
    if first == c'"':
        return scan_string(source)
    if first == c"{" or first == c"[":
        # Where the stack is short, `read_json` needs none.
        if room <= 0 or is_stack_low():
            raise ValueError
        source.at += 1
        return scan_members(source, room - 1) if first == c"{" else scan_items(source, room - 1)
    if passes_word(source, "true", 4) or passes_word(source, "false", 5):
        return first == c"t"
    return None if passes_word(source, "null", 4) else scan_number(source)


cdef dict scan_members(JsonSource source, int room):
    cdef dict members = {}
    while has_more(source, c"}", len(members)):
        key = scan_key(source)
        if key in members:
            raise ValueError
        members[key] = scan_value(source, room)
    return members


cdef list scan_items(JsonSource source, int room):
    cdef list items = []
    while has_more(source, c"]", len(items)):
        items.append(scan_value(source, room))
    return items


cdef str scan_key(JsonSource source):
    if source.at[0] != c'"':
        raise ValueError
    key = scan_string(source)
    pass_colon(source)
    return key


cdef str scan_string(JsonSource source):
    cdef const uint8_t* start = source.at + 1
    cdef const uint8_t* plain_end = pass_plain(start, source.end, c'"')
    cdef const uint8_t* close = closing_quote(plain_end, source.end)
    cdef uint8_t* to
    source.at = close + 1
    if close == plain_end:
        return own(PyUnicode_DecodeUTF8(<const char*>start, close - start, NULL))
    cdef bytearray room = bytearray(close - start)
    to = room
    return own(PyUnicode_DecodeUTF8(<const char*>to, unescape(start, close, to) - to, NULL))


cdef object scan_number(JsonSource source):
    cdef const uint8_t* start = source.at
    cdef bint is_negative = start[0] == c"-"
    cdef Numeral numeral
    cdef double size
    if not read_numeral(start + is_negative, &numeral):
        raise ValueError
    source.at = numeral.end
    if numeral.is_integer:
        if numeral.digit_count >= EXACT_INTEGER_DIGITS or (is_negative and not numeral.digits):
            return read_integer(start[:numeral.end - start].decode("ascii"))
        return -<int64_t>numeral.digits if is_negative else <int64_t>numeral.digits
    size = real_value(&numeral)
    if size == floor(size):
        return read_real(start[:numeral.end - start].decode("ascii"))
    return -size if is_negative else size
