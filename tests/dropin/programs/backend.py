"""Imported by each program: it prints the backend, and finds the generated code."""

import pickle
import sys
from importlib import import_module
from pathlib import Path

from google import protobuf
from google.protobuf import empty_pb2, symbol_database

_BASES = [base.__name__ for base in empty_pb2.Empty.__mro__]
print("dynproto" if "DynamicMessage" in _BASES else "upb" if _BASES.count("Message") == 2 else "")
sys.stdout.reconfigure(encoding="utf-8")


def generated():
    sys.path.insert(0, sys.argv[1])
    return [import_module(f"{name}_pb2") for name in ("two", "three", "edition", "known")]


def is_equal(one, other):
    """To upb 5.26 alone, a message with a NaN is not equal to its copy."""
    return one == other or (protobuf.__version__ < "5.27" and "nan" in str(one) == str(other))


def samples():
    generated()
    for name, data in pickle.loads(Path(sys.argv[1], "samples.pickle").read_bytes()):
        yield symbol_database.Default().GetSymbol(name).FromString(data)
