"""What a file of JSON or text needs beyond the formats themselves."""

import re
from base64 import b64decode, b64encode

from attrs import frozen

from dynproto import Descriptor

_ID_KEY = r'("(?:trace_?[iI]d|span_?[iI]d|parent_?[sS]pan_?[iI]d|profile_?[iI]d)"\s*:\s*)'
# In base64, an id of 8 or 16 bytes ends with padding, so it cannot be taken for hex.
_HEX_ID = re.compile(rb'%b"((?:[0-9a-fA-F]{2})+)"' % _ID_KEY.encode())
_BASE64_ID = re.compile(rf'{_ID_KEY}"([\w+/=]*)"')


@frozen
class JsonDialect:
    """How the JSON of a type differs from the standard mapping, by its own specification."""

    has_hex_ids: bool = False
    enums_as_numbers: bool = False

    def to_standard(self, text: bytes) -> bytes:
        """Respell JSON for `json_format`. Its length stays, but for ids of under four bytes."""
        return _HEX_ID.sub(_as_base64, text) if self.has_hex_ids else text

    def from_standard(self, text: str) -> str:
        """Respell what `json_format` printed."""
        if not self.has_hex_ids:
            return text
        return _BASE64_ID.sub(lambda found: f'{found[1]}"{b64decode(found[2]).hex()}"', text)


_STANDARD, _OPENTELEMETRY = JsonDialect(), JsonDialect(has_hex_ids=True, enums_as_numbers=True)


def json_dialect(descriptor: Descriptor) -> JsonDialect:
    """Return the dialect in which files of this type are read and written."""
    return _OPENTELEMETRY if descriptor.full_name.startswith("opentelemetry.proto.") else _STANDARD


def _as_base64(found: re.Match[bytes]) -> bytes:
    digits = b64encode(bytes.fromhex(found[2].decode()))
    return (b'%b"%b"' % (found[1], digits)).ljust(len(found[0]))
