"""Between serialized messages and Arrow's tables. It needs the `arrow` extra."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.arrow._datasets.dataset import Dataset as Dataset
    from dynproto.arrow._datasets.scanning import read as read
    from dynproto.arrow._datasets.scanning import scan as scan
    from dynproto.arrow._datasets.table_files import read_file as read_file
    from dynproto.arrow._datasets.table_files import write_file as write_file
    from dynproto.arrow._datasets.table_files import write_folder as write_folder
    from dynproto.arrow._decoding import Decoder as Decoder
    from dynproto.arrow._decoding import decode as decode
    from dynproto.arrow._decoding import schema as schema
    from dynproto.arrow._encode.errors import ColumnError as ColumnError
    from dynproto.arrow._encode.function import encode as encode

offer(
    __name__,
    {
        "_datasets.dataset": "Dataset",
        "_datasets.scanning": "read scan",
        "_datasets.table_files": "read_file write_file write_folder",
        "_decoding": "Decoder decode schema",
        "_encode.errors": "ColumnError",
        "_encode.function": "encode",
    },
    needs={"": ("pyarrow", "the arrow extra: pip install pyarrow")},
)
