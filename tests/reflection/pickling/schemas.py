"""A schema whose extensions and Any types live in files that its main type does not import."""

from functools import cache
from itertools import count

from tests.support.oracle import both_pools, compile_with_protoc

SOURCES = {
    "parcel.proto": """
        syntax = "proto2";
        package post;
        import "google/protobuf/any.proto";
        message Stamp {
          required int32 pence = 1; optional Stamp next = 2;
          enum Rate { SECOND = 0; FIRST = 1; }
          oneof mark { string town = 3; }
          extensions 100 to 199;
        }
        message Parcel {
          optional Stamp stamp = 1; optional google.protobuf.Any content = 2;
          repeated Parcel inner = 3; map<string, google.protobuf.Any> pockets = 4;
          extensions 100 to 199;
        }
        service Office { rpc Send(Parcel) returns (Stamp); }
    """,
    "extras.proto": """
        syntax = "proto2";
        package post;
        import "google/protobuf/any.proto";
        import "parcel.proto";
        extend Stamp { optional string motif = 100; }
        extend Parcel { optional google.protobuf.Any enclosure = 100; }
    """,
    "book.proto": 'syntax = "proto3"; package post; message Book { string title = 1; }',
    "box.proto": """
        syntax = "proto3"; package post; import "google/protobuf/any.proto";
        message Box { google.protobuf.Any content = 1; }
    """,
    "unrelated.proto": 'syntax = "proto3"; package post; message Unrelated { int32 n = 1; }',
}
_serials = count()


@cache
def _descriptor_set():
    return compile_with_protoc(SOURCES)


def new_pool():
    """Return a pool of the schema, equal to every other from this function."""
    return both_pools(_descriptor_set())[0]


def unique_pool():
    """Return a pool of the schema in a package, and so in files, that no other pool has."""
    package = b"p%03d" % next(_serials)
    return both_pools(_descriptor_set().replace(b"post", package))[0], package.decode()


def packed(message):
    url = f"type.googleapis.com/{message.DESCRIPTOR.full_name}"
    return {"type_url": url, "value": message.SerializeToString()}


def sample_parcel(pool, package="post"):
    """Return a message with an extension, and with a Book inside a Box inside an Any."""
    book = pool.message_class(f"{package}.Book")(title="Emma")
    box = pool.message_class(f"{package}.Box")(content=packed(book))
    parcel = pool.message_class(f"{package}.Parcel")(stamp={"pence": 85}, content=packed(box))
    parcel.stamp.SetField(pool.FindExtensionByName(f"{package}.motif"), "robin")
    return parcel


SAMPLE_TEXT = """\
stamp {
  pence: 85
  [post.motif]: "robin"
}
content {
  [type.googleapis.com/post.Box] {
    content {
      [type.googleapis.com/post.Book] {
        title: "Emma"
      }
    }
  }
}
"""
