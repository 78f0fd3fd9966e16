"""The protobuf text format, with the functions and keywords of `google.protobuf.text_format`."""

from dynproto._support.facade import TYPE_CHECKING, enter, offer

enter("dynproto.text_format._printing.style")

if TYPE_CHECKING:
    from dynproto.text_format._errors import Error as Error
    from dynproto.text_format._errors import ParseError as ParseError
    from dynproto.text_format._parsing.functions import Merge as Merge
    from dynproto.text_format._parsing.functions import MergeLines as MergeLines
    from dynproto.text_format._parsing.functions import Parse as Parse
    from dynproto.text_format._parsing.functions import ParseLines as ParseLines
    from dynproto.text_format._printing.functions import MessageToBytes as MessageToBytes
    from dynproto.text_format._printing.functions import MessageToString as MessageToString
    from dynproto.text_format._printing.functions import PrintField as PrintField
    from dynproto.text_format._printing.functions import PrintFieldValue as PrintFieldValue
    from dynproto.text_format._printing.functions import PrintMessage as PrintMessage
    from dynproto.text_format._printing.functions import write_listing as write_listing

offer(
    __name__,
    {
        "_errors": "Error ParseError",
        "_parsing.functions": "Merge MergeLines Parse ParseLines",
        "_printing.functions": """
            MessageToBytes MessageToString PrintField PrintFieldValue PrintMessage write_listing
        """,
    },
)
