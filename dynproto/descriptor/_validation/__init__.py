"""The rules for a file that can be linked: those of meaning, and in a strict pool protoc's too."""

from dynproto.descriptor._linking.declaring import Declarations
from dynproto.descriptor._validation.enums import check_enum
from dynproto.descriptor._validation.extensions import check_extensions
from dynproto.descriptor._validation.files import check_file
from dynproto.descriptor._validation.meaning import check_meaning
from dynproto.descriptor._validation.messages import check_message
from dynproto.descriptor._validation.options import check_options


def validate(declared: Declarations, is_strict: bool) -> None:
    """Raise Fault for the first rule that the file breaks."""
    check_options(declared, is_strict)
    check_meaning(declared)
    if not is_strict:
        return
    check_file(declared)
    for enum in declared.enums:
        check_enum(enum)
    for message in declared.messages:
        check_message(message)
    check_extensions(declared)
