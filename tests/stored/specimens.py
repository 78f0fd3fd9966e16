"""One of each kind of object that can be pickled. Run with a release to write its fixture:

python tests/stored/specimens.py tests/stored/pickles_COMMIT.json
"""

import base64
import json
import pickle
import sys
import zlib
from pathlib import Path

import dynproto
from dynproto import fuzz, json_format, schema, text_format, tools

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


def _error(function, *arguments):
    try:
        function(*arguments)
    except (dynproto.Error, KeyError) as error:
        return error
    raise AssertionError(f"{function} raised nothing")


def mutator(jar_class):
    values = {"label": ["fig"], "inner[*].size": [7]}
    made = fuzz.Mutator(jar_class, seed=5, max_size=90, max_depth=3, values=values, repair=repr)
    made.generate()
    return made


def specimens():
    pool, changed = (dynproto.load({"jar.proto": SOURCE % size}) for size in ("int32", "string"))
    Jar, Crate = map(pool.message_class, ("stored.Jar", "stored.Crate"))
    jar = Jar(size=3, label="fig", inner=[{"size": 1}], counts={"a": 1}, marks=[4, 5])
    jar.Extensions[pool.FindExtensionByName("stored.year")] = 1999
    data = jar.SerializeToString()
    unknown = dynproto.UnknownFieldSet(Jar.FromString(UNKNOWN))
    found = {
        "message": jar,
        "messages": [jar, Crate(notes={"a": [1, None]}), Jar()],
        "class": Jar,
        "fields": Jar.DESCRIPTOR.fields,
        "enum": Jar.Lid,
        "list": jar.marks,
        "children": jar.inner,
        "map": jar.counts,
        "extensions": jar.Extensions,
        "container classes": [type(jar.marks), type(jar.inner), type(jar.counts)],
        "unknown set": unknown,
        "unknown fields": list(unknown),
        "methods": [Jar.FromString, Jar.SerializeToString, jar.ByteSize],
        "diff": tools.diff(jar, Jar(size=4)),
        "sizes": tools.sizes(jar),
        "walk": list(tools.walk(jar)),
        "identify": tools.identify(data, pool)[:1],
        "compatibility": tools.check_compatibility(pool, changed),
        "mutator": mutator(Jar),
        "mutator with repairs": fuzz.Mutator(Jar, repair={Jar: repr}),
        "errors": [
            _error(jar.GetField, "sise"),
            _error(Crate().notes.__getitem__, "a"),
            _error(Jar.FromString, b"\x1a\x02\x08"),
            _error(_too_deep, Jar),
            _error(json_format.Parse, '{"size": []}', Jar()),
            _error(json_format.MessageToJson, Crate(notes={"a": float("nan")})),
            _error(text_format.Parse, "size: x", Jar()),
            _error(dynproto.load, {"bad.proto": "message {"}),
        ],
    }
    for module in (dynproto, fuzz, json_format, schema, text_format, tools):
        public = {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
        found |= {name: value for name, value in public.items() if callable(value)}
    return found


def _too_deep(jar_class):
    jar_class(inner=[{"inner": [{}]}]).SerializeToString(max_recursion_depth=1)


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
