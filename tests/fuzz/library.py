"""A server that keeps state, with bugs to choose from. As a program, it serves on a socket."""

import os
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

import grpc
from google.protobuf import descriptor_pool
from grpc_reflection.v1alpha import reflection

import dynproto

SOURCE = """
syntax = "proto3";
package library;
import "buf/validate/validate.proto";

message Nothing {}
message Shelf { int64 id = 1; string theme = 2 [(buf.validate.field).string.max_len = 20]; }
message Book { string id = 1; string title = 2; int32 pages = 3; }
message NewBook { int64 shelf_id = 1; Book book = 2; }
message Which { string book_id = 1; }
message Note { string key = 1; string text = 2; }
message Query { string text = 1; int32 page = 2; }

service Library {
  rpc CreateShelf(Shelf) returns (Shelf);
  rpc CreateBook(NewBook) returns (Book);
  rpc GetBook(Which) returns (Book);
  rpc DeleteBook(Which) returns (Nothing);
  rpc ListBooks(Query) returns (stream Book);
  rpc Import(stream Book) returns (Nothing);
  rpc PutNote(Note) returns (Nothing);
  rpc GetNote(Note) returns (Note);
  rpc Search(Query) returns (Nothing);
  rpc Watch(Nothing) returns (stream Book);
  rpc Burn(Nothing) returns (Nothing);
}
"""
POOL = dynproto.load({"library.proto": SOURCE})
Nothing, Shelf, Book, Note, Query = (
    POOL.message_class(f"library.{name}") for name in ("Nothing", "Shelf", "Book", "Note", "Query")
)
Code = grpc.StatusCode


class Library:
    """Ids are random, unless they are "counted". `Burn` is not implemented."""

    def __init__(self, *bugs, seed=0):
        self.random = Random(seed)
        self.bugs, self.calls, self.made = bugs, [], 0
        self.shelves, self.books, self.index, self.notes = set(), {}, set(), {}
        self.is_jammed, self.closing = False, threading.Event()

    def before(self, name, request, context):
        self.calls.append((name, request))
        if self.is_jammed:
            self.closing.wait()
        if "expiry" in self.bugs and len(self.calls) > 5:
            context.abort(Code.UNAUTHENTICATED, "the token has expired")
        if "closed" in self.bugs:
            context.abort(Code.FAILED_PRECONDITION, "the library is closed")

    def CreateShelf(self, shelf, context):
        if len(shelf.theme) > 20 and "unchecked" in self.bugs:
            raise OverflowError("the column is too narrow")
        if len(shelf.theme) > 20:
            context.abort(Code.INVALID_ARGUMENT, "the theme is too long")
        number = len(self.shelves) + 1 if "counted" in self.bugs else self.random.getrandbits(40)
        self.shelves.add(number)
        return Shelf(id=number, theme=shelf.theme)

    def CreateBook(self, new, context):
        if new.shelf_id not in self.shelves:
            context.abort(Code.NOT_FOUND, f"there is no shelf {new.shelf_id}")
        self.made += 1
        name = str(
            self.made if "counted" in self.bugs else uuid.UUID(int=self.random.getrandbits(128))
        )
        book = Book(id=name, title=new.book.title, pages=new.book.pages)
        self.books[book.id] = book
        self.index.add(book.id)
        return book

    def GetBook(self, which, context):
        if which.book_id not in self.index:
            context.abort(Code.NOT_FOUND, f"there is no book {which.book_id!r}")
        return self.books[which.book_id]

    def DeleteBook(self, which, context):
        if self.books.pop(which.book_id, None) is None:
            context.abort(Code.NOT_FOUND, f"there is no book {which.book_id!r}")
        if "stale index" not in self.bugs:
            self.index.remove(which.book_id)
        return Nothing()

    def ListBooks(self, query, context):
        yield from list(self.books.values())[-3:]

    def Watch(self, nothing, context):
        if "silence" in self.bugs:
            self.closing.wait()
        yield Book()

    def Import(self, books, context):
        if len(list(books)) >= 3 and "stream" in self.bugs:
            raise IndexError("the batch is full")
        return Nothing()

    def PutNote(self, note, context):
        self.notes.setdefault(note.key, []).append(note.text)
        return Nothing()

    def GetNote(self, note, context):
        if note.key not in self.notes:
            context.abort(Code.NOT_FOUND, "there is no such note")
        if len(self.notes[note.key]) > 1 and "rewritten note" in self.bugs:
            raise ValueError("too many values to unpack")
        return Note(key=note.key, text=self.notes[note.key][-1])

    def Search(self, query, context):
        if "keys" in self.bugs and query.page:
            raise KeyError("cursor" if query.page > 0 else "shard")
        if "any note" in self.bugs and self.notes and query.page > 0:
            raise TypeError("a note is no book")
        if "echo" in self.bugs and query.text:
            raise LookupError(f"Input {query.text} is undefined")
        if "poison" in query.text:
            self.is_jammed = "jam" in self.bugs
            if "death" in self.bugs:
                os._exit(1)
        return Nothing()


def _handler(library, method):
    def handle(request, context):
        library.before(method.name, request, context)
        return getattr(library, method.name)(request, context)

    kinds = (
        "stream" if each else "unary" for each in (method.client_streaming, method.server_streaming)
    )
    return getattr(grpc, f"{'_'.join(kinds)}_rpc_method_handler")(
        handle,
        dynproto.GetMessageClass(method.input_type).FromString,
        lambda reply: reply.SerializeToString(),
    )


@contextmanager
def serving(library, socket="127.0.0.1:0"):
    """Yield its address."""
    methods = POOL.FindServiceByName("library.Library").methods
    handlers = {each.name: _handler(library, each) for each in methods if each.name != "Burn"}
    server = grpc.server(
        ThreadPoolExecutor(16), [grpc.method_handlers_generic_handler("library.Library", handlers)]
    )
    theirs = descriptor_pool.DescriptorPool()
    for file in POOL.files:
        theirs.AddSerializedFile(file.serialized_pb)
    reflection.enable_server_reflection(["library.Library"], server, theirs)
    port = server.add_insecure_port(socket)
    server.start()
    try:
        yield f"grpc://127.0.0.1:{port}"
    finally:
        library.closing.set()
        server.stop(0).wait()


if __name__ == "__main__":
    with serving(Library(*sys.argv[2:]), sys.argv[1]) as address:
        print(address, flush=True)
        sys.stdin.read()
