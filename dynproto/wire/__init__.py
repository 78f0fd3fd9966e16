"""Varints, tags and records. Knows no schema, and is not part of the public API."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.wire._confluent import ConfluentHeader as ConfluentHeader
    from dynproto.wire._confluent import encode_confluent_header as encode_confluent_header
    from dynproto.wire._confluent import read_confluent_header as read_confluent_header
    from dynproto.wire._message_set import MESSAGE_SET_ITEM as MESSAGE_SET_ITEM
    from dynproto.wire._message_set import item_framing as item_framing
    from dynproto.wire._message_set import read_item as read_item
    from dynproto.wire._records import END_GROUP as END_GROUP
    from dynproto.wire._records import FIXED32 as FIXED32
    from dynproto.wire._records import FIXED64 as FIXED64
    from dynproto.wire._records import LENGTH_DELIMITED as LENGTH_DELIMITED
    from dynproto.wire._records import MAX_FIELD_NUMBER as MAX_FIELD_NUMBER
    from dynproto.wire._records import START_GROUP as START_GROUP
    from dynproto.wire._records import VARINT as VARINT
    from dynproto.wire._records import Record as Record
    from dynproto.wire._records import encode_record as encode_record
    from dynproto.wire._records import encode_tag as encode_tag
    from dynproto.wire._records import read_record as read_record
    from dynproto.wire._records import read_records as read_records
    from dynproto.wire._records import read_token as read_token
    from dynproto.wire._shapes import CONTROL_BYTE as CONTROL_BYTE
    from dynproto.wire._shapes import FIXED_WIDTHS as FIXED_WIDTHS
    from dynproto.wire._shapes import OpenRecord as OpenRecord
    from dynproto.wire._shapes import as_text as as_text
    from dynproto.wire._shapes import cut_off_record as cut_off_record
    from dynproto.wire._shapes import is_everyday_float as is_everyday_float
    from dynproto.wire._shapes import is_well_formed as is_well_formed
    from dynproto.wire._shapes import runs_out as runs_out
    from dynproto.wire._shapes import walk_to as walk_to
    from dynproto.wire._varints import encode_varint as encode_varint
    from dynproto.wire._varints import read_varint as read_varint
    from dynproto.wire._varints import zigzag_decode as zigzag_decode
    from dynproto.wire._varints import zigzag_encode as zigzag_encode

offer(
    __name__,
    {
        "_confluent": "ConfluentHeader encode_confluent_header read_confluent_header",
        "_message_set": "MESSAGE_SET_ITEM item_framing read_item",
        "_records": """
            END_GROUP FIXED32 FIXED64 LENGTH_DELIMITED MAX_FIELD_NUMBER START_GROUP VARINT Record
            encode_record encode_tag read_record read_records read_token
        """,
        "_shapes": """
            CONTROL_BYTE FIXED_WIDTHS OpenRecord as_text cut_off_record is_everyday_float
            is_well_formed runs_out walk_to
        """,
        "_varints": "encode_varint read_varint zigzag_decode zigzag_encode",
    },
    uses_core=False,
)
