"""One verdict for each field, from all its values.

A reading is allowed only if every value would be written back as it came; among those allowed,
the likeliest wins. The weights are rough odds in bits, and know no particular format.
"""

from collections.abc import Iterator
from math import inf, log2
from statistics import fmean

from dynproto import wire
from dynproto.raw._inference import numbers
from dynproto.raw._inference.evidence import Shape, Values, Verdict

RESERVED_NUMBERS = range(19000, 20000)
TIMESTAMP, ANY = "google.protobuf.Timestamp", "google.protobuf.Any"
_BYTES, _STRING, _MESSAGE = Verdict("bytes"), Verdict("string"), Verdict("message")

# The weight that a message needs, by what else its bytes could be.
_OVER_TEXT = 14.0
_OVER_PACKED = -3.0
_OVER_BYTES = -8.0
# Fields out of order would be written back in order, which is a loss unless they are fields.
_TO_REORDER = 12.0
_TO_SHOW_REORDERED = 3.0
_ENOUGH_FOR_BOOL = 3
_MOST_CONTROLS = 0.05
# 1990 to 2100
_EPOCH_SECONDS = range(631_152_000, 4_102_444_800)


class Judge:
    """With `is_plain`, there are no bools, maps or well-known types, so any value can be set.

    With `keeps_order`, messages whose fields are out of order stay bytes. Without `is_lossless`,
    the likeliest reading wins even if it could not be written back.
    """

    def __init__(self, *, is_plain: bool, is_lossless: bool, keeps_order: bool = False) -> None:
        self.is_plain, self._is_lossless = is_plain, is_lossless
        self._to_reorder = (
            inf if keeps_order else _TO_REORDER if is_lossless else _TO_SHOW_REORDERED
        )
        self._writes_zeros = False

    def judge(self, shapes: list[Shape]) -> None:
        """Take the shapes with those inside first. A message that is judged stays a message."""
        # A writer that leaves out zeros leaves out empty strings too, but never an empty message.
        self._writes_zeros = any(map(_has_written_zero, shapes))
        for shape in shapes:
            for _, values in shape.all_values():
                values.verdict = self._verdict(shape, values)
            shape.weight = _weigh(shape)

    def _verdict(self, holder: Shape, values: Values) -> Verdict:
        if values.wire_type == wire.START_GROUP:
            return Verdict("group")
        if values.wire_type == wire.VARINT:
            return self._varint(values)
        if width := wire.FIXED_WIDTHS.get(values.wire_type):
            kind = numbers.fixed_kind(values.numbers, width)
            kinds = ("float", "fixed32") if width == 4 else ("double", "fixed64")
            return _first_of([Verdict(kind), *map(Verdict, kinds)])
        if not values.size:
            is_text = values.child is None or (self._writes_zeros and not _is_choice(holder))
            return _first_of([*[_STRING] * is_text, _MESSAGE, _STRING, _BYTES])
        return _first_of(list(self._payload_readings(values)))

    def _varint(self, values: Values) -> Verdict:
        kinds = [numbers.varint_kind(values.numbers)]
        if values.largest <= 1:
            is_bool = values.count >= _ENOUGH_FOR_BOOL and values.most == 1 and not self.is_plain
            kinds.insert(0 if is_bool and values.largest else 1, "bool")
        else:
            kinds += ["int64", "uint64" if values.largest >> 63 else "sint64"]
        return _first_of(list(map(Verdict, kinds)))

    def _payload_readings(self, values: Values) -> Iterator[Verdict]:
        """Yield the readings that are allowed, the likeliest first."""
        child = values.child if values.child and is_sound(values.child) else None
        is_text = values.is_utf8 and values.controls <= _MOST_CONTROLS * values.size
        is_whole = not self._is_lossless or (values.most == 1 and not values.zeros)
        is_text = is_text and not _are_short_decimals(values)
        packings = [] if is_text and values.is_text else list(_packings(values))
        likely = [each for each, is_likely in packings if is_likely and is_whole]
        was_message = values.verdict is not None and values.verdict.kind not in _SCALARS
        if child and (was_message or self._is_message(values, child, is_text, likely)):
            yield from self._messages(values, child)
        if is_text:
            yield _STRING
        yield from likely
        yield _BYTES
        yield from (each for each, _ in packings)
        yield from [_MESSAGE] * bool(child)
        yield from [_STRING] * values.is_utf8 * (values.controls < values.size / 2)

    def _is_message(
        self, values: Values, child: Shape, is_text: bool, packings: list[Verdict]
    ) -> bool:
        # Each further value that parses, with no new field, would be a further coincidence.
        repetitions = min(max(len(values.samples) - len(child.fields), 0), 12)
        weight = child.weight + repetitions * (0.5 if values.is_text else 2)
        if child.inexact and weight < self._to_reorder:
            return False
        if values.is_text:
            # Text seldom starts with a line end, which is the tag of a payload in field 1.
            return weight >= (
                0 if all(each[0] == ord("\n") for each in values.samples) else _OVER_TEXT
            )
        if any(each.kind in ("float", "double") for each in packings):
            return weight >= _OVER_PACKED + 5
        return weight >= (_OVER_PACKED if packings or is_text else _OVER_BYTES)

    def _messages(self, values: Values, child: Shape) -> Iterator[Verdict]:
        if not self.is_plain and not child.inexact:
            if _is_any(child):
                yield Verdict(ANY)
            elif _is_timestamp(child):
                yield Verdict(TIMESTAMP)
            elif _may_be_map(values, child):
                # Pairs of plain numbers are more often points than entries.
                parts = (each.wire_type for _, each in child.all_values())
                yield from [_MESSAGE] * (wire.LENGTH_DELIMITED not in parts)
                yield Verdict("map")
        yield _MESSAGE


_SCALARS = ("string", "bytes", "float", "double", "int64", "uint64", "sint64", "fixed32", "fixed64")


def _first_of(readings: list[Verdict]) -> Verdict:
    first, *others = dict.fromkeys(readings)
    return first._replace(others=tuple(others))


def _is_choice(shape: Shape) -> bool:
    """Tell whether the fields are never seen together, as in a oneof."""
    return (
        sum(each.instances for _, each in shape.all_values()) <= shape.instances
        and len(shape.fields) > 1
    )


def _has_written_zero(shape: Shape) -> bool:
    """Every writer keeps a zero in a list, a oneof or a map's entry, so those do not count."""
    if _is_choice(shape) or len(shape.fields) == 1 or shape.fields.keys() == {1, 2}:
        return False
    return any(
        each.zeros and each.most == 1
        for _, each in shape.all_values()
        if each.wire_type != wire.LENGTH_DELIMITED
    )


def unpacked_twin(field: dict[int, Values]) -> Values | None:
    """Return the plain numbers of a field whose other records can be the same numbers, packed."""
    packed = field.get(wire.LENGTH_DELIMITED)
    others = [each for each in field.values() if each is not packed]
    if packed is None or len(others) != 1 or others[0].wire_type == wire.START_GROUP:
        return None
    width = wire.FIXED_WIDTHS.get(others[0].wire_type)
    return others[0] if (packed.width % width == 0 if width else packed.are_varints) else None


def is_sound(shape: Shape) -> bool:
    """Tell whether one type can declare all of the records."""
    return all(
        number not in RESERVED_NUMBERS and (len(field) == 1 or unpacked_twin(field))
        for number, field in shape.fields.items()
    )


def _weigh(shape: Shape) -> float:
    weight, previous = 0.0, 0
    for number, values in shape.all_values():
        # Schemas number their fields closely.
        weight -= min(1.5 * log2(max(number - previous, 1)), 8)
        previous = number
        assert values.verdict is not None
        if values.verdict.kind == "string":
            weight += min(4 + values.size / values.count, 10) if values.size else 1
        elif values.child is not None and values.verdict.kind not in _SCALARS:
            weight += max(5 + values.child.weight, 2) if values.child.fields else 1
        elif values.wire_type == wire.LENGTH_DELIMITED:
            weight += 4 + 2 * values.verdict.is_packed
        else:
            weight += {"float": 4, "double": 6}.get(
                values.verdict.kind, 3 * (values.wire_type == wire.VARINT)
            )
        weight += 2 * (values.most > 1)
    if any(len(field) > 1 for field in shape.fields.values()):
        shape.inexact += 1
    return weight


def _packings(values: Values) -> Iterator[tuple[Verdict, bool]]:
    """Yield the ways to read the payloads as packed numbers, and whether each is likely."""
    words = {
        width: [each for sample in values.samples for each in numbers.fixed_numbers(sample, width)]
        for width in (4, 8)
        if values.width % width == 0
    }
    # Payloads of which only some are floats are an array's memory, of a type given elsewhere.
    shares = {
        width: fmean(
            numbers.float_share(numbers.fixed_numbers(sample, width), width) >= 0.8
            for sample in values.samples
        )
        for width, each in words.items()
        if any(each)
    }
    # A double with few digits is also two floats, of which the first is zero.
    if shares.get(8, 0) >= 0.9 and (shares[4] < 0.9 or not any(words[4][::2])):
        yield Verdict("double", True), True
    elif shares.get(4, 0) >= 0.9:
        yield Verdict("float", True), True
    # Integers of one width are more often an array's memory than a field of a fixed type.
    widths = [width for width, each in words.items() if _are_narrow(each, width)]
    if values.are_varints:
        found = [each for sample in values.samples for each in numbers.varints(sample)]
        is_likely = numbers.bits_saved_as_varints(found) > 2 and not widths
        is_likely &= not _has_other_content(values)
        yield Verdict(numbers.varint_kind(set(found)), True), is_likely
    if widths:
        yield Verdict(f"fixed{8 * widths[-1]}", True), False


def _has_other_content(values: Values) -> bool:
    """Text and messages pass for small numbers, but few lists of numbers pass for those."""
    longer = [each for each in values.samples if len(each) > 3]
    texts = {each for each in longer if wire.as_text(each, 0, len(each))}
    if 4 * sum(map(len, texts)) >= sum(map(len, values.samples)):
        return True
    return bool(texts) and all(
        each in texts or wire.is_well_formed(each, 0, len(each)) for each in longer
    )


def _are_short_decimals(values: Values) -> bool:
    """Some floats are also text, but text is hardly ever floats that have only a few digits."""
    words = (each for sample in values.samples for each in numbers.fixed_numbers(sample, 4))
    return values.width % 4 == 0 and all(numbers.is_short_decimal(each, 4) for each in words)


def _are_narrow(words: list[int], width: int) -> bool:
    """Tell whether some words, not all zero, leave their upper halves unused."""
    narrow = sum(abs(numbers.as_signed(each, width)) >> 4 * width == 0 for each in words)
    return any(words) and narrow >= 0.9 * len(words)


def _single(shape: Shape, number: int, wire_type: int) -> Values | None:
    values = shape.fields.get(number, {}).get(wire_type)
    return values if values is not None and values.most == 1 else None


def _is_any(shape: Shape) -> bool:
    """The well-known types leave out what is zero or empty, so the data must too."""
    return shape.is_any and not any(each.zeros for _, each in shape.all_values())


def _is_timestamp(shape: Shape) -> bool:
    seconds, nanos = _single(shape, 1, wire.VARINT), _single(shape, 2, wire.VARINT)
    if seconds is None or len(list(shape.all_values())) != 1 + (nanos is not None):
        return False
    if nanos is not None and (nanos.zeros or nanos.largest >= 10**9):
        return False
    is_recent = all(each in _EPOCH_SECONDS for each in (*seconds.numbers, seconds.largest))
    return is_recent and not seconds.zeros


def _may_be_map(values: Values, entry: Shape) -> bool:
    """A map keeps one value for a key, and writes both in every entry."""
    parts = list(entry.all_values())
    if [number for number, _ in parts] != [1, 2] or values.most < 2 or not values.has_distinct_keys:
        return False
    if not all(each.count == each.instances == entry.instances for _, each in parts):
        return False
    key, value = (each.verdict for _, each in parts)
    if key is None or value is None or key.is_packed or value.is_packed:
        return False
    return key.kind in ("string", "int64", "uint64", "sint64") and value.kind != "group"
