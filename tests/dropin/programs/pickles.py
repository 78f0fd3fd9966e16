"""Writes the samples as a pickle, or checks that a pickle holds them."""

import pickle
import sys
from pathlib import Path

import backend
from google.protobuf import message

two, *_ = backend.generated()
path = Path(sys.argv[2])
messages = [*backend.samples(), two.Sink.Leaf(size=3), two.Strict(), two.Sink]
if path.exists():
    *loaded, error = pickle.loads(path.read_bytes())
    assert type(error) is message.DecodeError
    assert list(map(type, loaded)) == list(map(type, messages))
    print(
        sum(
            not backend.is_equal(first, second)
            for first, second in zip(loaded, messages, strict=True)
        ),
        "differ",
    )
else:
    try:
        two.Sink.FromString(b"\xff")
    except message.DecodeError as error:
        path.write_bytes(pickle.dumps([*messages, error]))
    print("written")
