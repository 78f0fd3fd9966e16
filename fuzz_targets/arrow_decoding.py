"""Any bytes give the same table, or the same error in it, from the native builder and its twin."""

from collections.abc import Iterator

from dynproto.wire import read_records
from tests.arrow.twins import decoded_alike
from tests.printing.samples import TYPES, encodings, pool


def arrow_decoding(data: bytes) -> None:
    """The first byte chooses the type, and the second the columns and options."""
    cls, choice = pool().message_class(TYPES[sum(data[:1]) % len(TYPES)]), sum(data[1:2])
    names = [field.name for field in cls.DESCRIPTOR.fields]
    columns = names[choice // 4 % 8 :: 8] if choice & 1 else []
    unknown = "keep" if choice & 2 else "drop"
    payloads = [b"", data[2:], data[2:]]
    decoded_alike(cls, payloads, columns=columns or None, unknown=unknown, errors="null")


def _seeds() -> Iterator[bytes]:
    for index, name in enumerate(TYPES):
        for data in encodings(name, 4):
            for number, record in enumerate(list(read_records(data))[:12]):
                yield bytes([index, number]) + data[record.start : record.end]


TARGETS = {"arrow_decoding": (arrow_decoding, _seeds)}
