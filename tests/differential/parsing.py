"""What must hold for any bytes at all. The atheris target for the binary format uses it too."""

from dynproto import ENGINE, DecodeError, EncodeError
from tests.differential.libraries import DECODE_ERRORS, content, reaches_message_set


def observe(message_type, data):
    """Return all that dynproto makes of the bytes, checking that reading changes none of it."""
    message_class = message_type.ours()
    try:
        read = message_class.FromString(data)
    except DecodeError as error:
        return {"error": str(error)}
    values = content(read)
    if ENGINE == "native":  # It reads the first few scalars without opening the message.
        for field in message_class.DESCRIPTOR.fields:
            if not field.is_repeated and field.message_type is None:
                first = message_class.FromString(data).GetField(field)
                assert repr(first) == repr(read.GetField(field)), field.name
    results = {}
    for name, probe in _PROBES.items():
        results[name] = probe(message_class.FromString(data))
        assert probe(read) == results[name], f"reading first changed: {name}"
    assert results["size"] == len(results["bytes"])
    assert results["copy"] == results["bytes"]
    assert results["initialized"] == (not results["missing"])
    assert message_class.FromString(data) == read == message_class.FromString(results["bytes"])
    return {"values": values, **results}


def check_against_upb(message_type, data, observed, *, is_damaged=True):
    google_class = message_type.theirs()
    try:
        expected = google_class.FromString(data)
    except DECODE_ERRORS:
        assert "error" in observed, "upb refuses what dynproto accepts"
        return
    assert "error" not in observed, "upb accepts what dynproto refuses"
    if is_damaged and reaches_message_set(google_class.DESCRIPTOR):
        expected = google_class.FromString(observed["bytes"])
    assert observed["values"] == content(expected)
    assert observed["initialized"] == expected.IsInitialized()
    # The libraries order their output differently, so upb writes both.
    assert _sorted_bytes(google_class.FromString(observed["bytes"])) == _sorted_bytes(expected)


def _sorted_bytes(message):
    return message.SerializePartialToString(deterministic=True)


def _checked_bytes(message):
    try:
        return message.SerializeToString()
    except EncodeError as error:
        return str(error)


def _copied(message):
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def _doubled(message):
    copy = _copied(message)
    copy.MergeFrom(message)
    return copy.SerializePartialToString()


def _without_unknown(message):
    copy = _copied(message)
    copy.DiscardUnknownFields()
    return copy.SerializePartialToString()


_PROBES = {
    "bytes": lambda message: message.SerializePartialToString(),
    "sorted": _sorted_bytes,
    "checked": _checked_bytes,
    "size": lambda message: message.ByteSize(),
    "initialized": lambda message: message.IsInitialized(),
    "missing": lambda message: message.FindInitializationErrors(),
    "copy": lambda message: _copied(message).SerializePartialToString(),
    "doubled": _doubled,
    "known": _without_unknown,
}
