"""Between serialized messages and Arrow's tables. It needs the `arrow` extra."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.arrow._decoding import decode as decode
    from dynproto.arrow._decoding import read as read
    from dynproto.arrow._decoding import schema as schema
    from dynproto.arrow._encode.errors import ColumnError as ColumnError
    from dynproto.arrow._encode.function import encode as encode
    from dynproto.arrow._files import read_file as read_file
    from dynproto.arrow._files import write_file as write_file
    from dynproto.arrow._versions import read_versions as read_versions

offer(
    __name__,
    {
        "_decoding": "decode read schema",
        "_encode.errors": "ColumnError",
        "_encode.function": "encode",
        "_files": "read_file write_file",
        "_versions": "read_versions",
    },
    needs={"": ("pyarrow", "the arrow extra: pip install pyarrow")},
)
