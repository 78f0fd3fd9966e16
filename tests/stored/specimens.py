"""One of each kind of object that may be stored. Run with a release to write its fixture:

python tests/stored/specimens.py tests/stored/pickles_COMMIT.json
"""

import base64
import json
import pickle
import sys
import zlib
from pathlib import Path

import dynproto

SOURCE = """
    syntax = "proto2"; package stored; import "google/protobuf/struct.proto";
    message Jar {
      enum Lid { SCREW = 0; CORK = 1; }
      optional %s size = 1; optional string label = 2; repeated Jar inner = 3;
      map<string, int32> counts = 4; optional Lid lid = 5; repeated int32 marks = 6;
      extensions 100 to 199;
    }
    message Crate { optional google.protobuf.Struct notes = 1; }
    extend Jar { optional int32 year = 100; }
"""
UNKNOWN = bytes.fromhex("f80101 fb01 0802 fc01")


def load_pool(size_type="int32"):
    return dynproto.load({"jar.proto": SOURCE % size_type})


def specimens():
    pool = load_pool()
    Jar, Crate = map(pool.message_class, ("stored.Jar", "stored.Crate"))
    jar = Jar(size=3, label="fig", inner=[{"size": 1}], counts={"a": 1}, marks=[4, 5])
    jar.Extensions[pool.FindExtensionByName("stored.year")] = 1999
    unknown = dynproto.UnknownFieldSet(Jar.FromString(UNKNOWN))
    return {
        "message": jar,
        "messages": [jar, Crate(notes={"a": [1, None]}), Jar()],
        "class": Jar,
        "fields": Jar.DESCRIPTOR.fields,
        "pool": pool,
        "enum": Jar.Lid,
        "list": jar.marks,
        "children": jar.inner,
        "map": jar.counts,
        "extensions": jar.Extensions,
        "unknown set": unknown,
        "unknown fields": list(unknown),
    }


def read(path):
    return {
        name: zlib.decompress(base64.b85decode(text))
        for name, text in json.loads(path.read_text()).items()
    }


if __name__ == "__main__":
    written = {
        name: base64.b85encode(zlib.compress(pickle.dumps(value, 4), 9)).decode()
        for name, value in specimens().items()
    }
    Path(sys.argv[1]).write_text(json.dumps(written, indent=0) + "\n")
