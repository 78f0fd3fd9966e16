"""What text and JSON cannot carry back into binary."""

import struct
from collections import Counter
from math import isnan

from dynproto import Descriptor, DynamicMessage
from dynproto.tools._measuring import Tally, measure
from dynproto.tools._messages import require_message, serialize
from dynproto.tools._paths import join
from dynproto.tools._sizes import set_out
from dynproto.tools._walk import walk

_PLAIN_NAN = struct.pack(">Q", 0x7FF8 << 48)


class Losses:
    """Adds up over messages their unknown fields, and the NaNs that have a sign or payload."""

    def __init__(self) -> None:
        self.odd_nans = 0
        self._tallies: dict[Descriptor, Tally] = {}

    def add(
        self, message: DynamicMessage, written: str | None = None, *, data: bytes | None = None
    ) -> None:
        """Take note of a message.

        Its text or JSON, if given, spares a search for NaNs, and the `data` that it was parsed from
        spares encoding it.
        """
        require_message(message)
        descriptor = message.DESCRIPTOR
        if descriptor not in self._tallies:
            self._tallies[descriptor] = Tally("", descriptor)
        measure(self._tallies[descriptor], serialize(message) if data is None else data)
        if written is None or ": nan" in written or '"NaN"' in written:
            self.odd_nans += sum(_is_odd_nan(value) for _, _, value in walk(message))

    @property
    def unknown(self) -> Counter[str]:
        """The number of unknown fields, by a path such as `graph.node[*].9`."""
        counts: Counter[str] = Counter()
        pending = [("", tally) for tally in self._tallies.values()]
        for prefix, parent in pending:
            for child in set_out(parent):
                path = join(prefix, child.name)
                if child.is_unknown:
                    counts[path] += child.count
                pending.append((f"{path}[*]" if child.is_repeated else path, child))
        return counts


def _is_odd_nan(value: object) -> bool:
    return isinstance(value, float) and isnan(value) and struct.pack(">d", value) != _PLAIN_NAN
