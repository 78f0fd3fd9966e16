"""Makes Google's DecodeError and EncodeError dynproto's too, for the handlers of both."""

from types import ModuleType

from dynproto._support.errors import DecodeError, EncodeError

_ATTRIBUTES: dict[type, dict[str, object]] = {
    DecodeError: {"offset": 0, "path": ""},
    EncodeError: {"missing": ()},
}


def join_errors(message_module: ModuleType) -> None:
    """Put a subclass of both in the place of each, before anything has seen the original."""
    for ours, data in _ATTRIBUTES.items():
        theirs = getattr(message_module, ours.__name__)
        namespace = {
            "__module__": theirs.__module__,
            "__doc__": theirs.__doc__,
            "__init__": Exception.__init__,
            "__str__": Exception.__str__,
            "__reduce__": lambda error: (type(error), error.args),
            "reason": "",
            "hint": "",
        }
        setattr(
            message_module, ours.__name__, type(ours.__name__, (theirs, ours), namespace | data)
        )
