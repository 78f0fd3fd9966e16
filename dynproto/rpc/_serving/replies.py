"""What a stand-in is told to reply, read and checked before it starts."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from attrs import frozen

from dynproto import (
    Descriptor,
    DescriptorPool,
    DynamicMessage,
    Error,
    GetMessageClass,
    MethodDescriptor,
    json_format,
    records,
    tools,
)
from dynproto._support.grpc_channels import import_grpc
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto._support.suggestions import did_you_mean
from dynproto.json_format._parsing.source import load
from dynproto.json_format._parsing.syntax import decode
from dynproto.rpc._calls import is_one_message, message_bytes
from dynproto.rpc._naming import find_method
from dynproto.rpc._status import RpcError
from dynproto.yaml_format._nodes import LIST, MAPPING, SCALAR, Node, Tree
from dynproto.yaml_format._reading import Document

# A serialized message, or the status that ends the call.
Reply: TypeAlias = bytes | RpcError

_KEY = re.compile(r"(?s)\s*(\S+?)(?:\s+where\s+(.+))?\s*")


class RepliesError(Error, ValueError):
    """The replies for a stand-in name a method or a field that its schema lacks, or are amiss."""

    __module__ = "dynproto.rpc"


class Rule(NamedTuple):
    """What a method replies to the requests that pass `where`, or to all."""

    method: MethodDescriptor
    where: tools.Filter | None
    replies: list[Reply] | Callable[[Any], Any]


@frozen
class _Written:
    """A message of a file, which can be read once its type is known."""

    merge_into: Callable[[DynamicMessage], object]


def read_rules(pool: DescriptorPool, replies: Any) -> list[Rule]:
    if isinstance(replies, Mapping):
        return _rules(pool, replies.items(), Path())
    if not isinstance(replies, str | os.PathLike):
        given = type(replies).__name__
        raise TypeError(f"replies must be a mapping, a function or a file's path, got {given}")
    path = Path(replies)
    text = path.read_bytes()
    with _blaming(str(path)):
        is_json = records.form_by_name(str(path)) == "json"
        return _rules(pool, _json_entries(text) if is_json else _yaml_entries(text), path.parent)


def _rules(pool: DescriptorPool, entries: Iterable[tuple[Any, Any]], folder: Path) -> list[Rule]:
    rules: list[Rule] = []
    settled = set()
    for key, given in entries:
        with _blaming(str(key)):
            if not (parts := _KEY.fullmatch(getattr(key, "full_name", key))):
                raise ValueError("expected METHOD, or METHOD where FILTER")
            method = find_method(pool, parts[1])
            if method in settled:
                raise ValueError("it is never used, since an entry above takes every request")
            where = tools.Filter(method.input_type, parts[2]) if parts[2] else None
            if callable(given):
                rules.append(Rule(method, where, given))
            else:
                replies = list(replies_in(given, method.output_type, folder))
                if not replies and not method.server_streaming:
                    raise ValueError("it has no reply; {} is an empty one")
                rules.append(Rule(method, where, replies))
            if where is None:
                settled.add(method)
    return rules


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (Error, KeyError, ValueError, TypeError, AttributeError) as error:
        raise RepliesError(f"{place}: {error}") from None


def replies_in(given: Any, output: Descriptor, folder: Path | None = None) -> Iterator[Reply]:
    """Yield what a value stands for, or each of several. With no `folder`, no text names a file."""
    is_one = is_one_message(given) or not isinstance(given, Iterable)
    for each in [given] if is_one else given:
        if isinstance(each, import_grpc().StatusCode):
            each = each.name
        if folder is not None and isinstance(each, str) and each.startswith("@"):
            each = folder / each[1:]
        if isinstance(each, os.PathLike):
            yield from _stored(each, output)
        elif isinstance(each, RpcError):
            yield _status(each.code) and each
        elif isinstance(each, str):
            yield _status(each)
        elif isinstance(each, _Written):
            each.merge_into(message := GetMessageClass(output)())
            yield message.SerializeToString()
        elif each is None:
            raise ValueError("it has no reply; {} is an empty one")
        else:
            data = message_bytes(output, each, "reply")
            GetMessageClass(output).FromString(data)
            yield data


def _status(text: str) -> RpcError:
    name, _, message = text.partition(":")
    codes = {code.name: code.value[0] for code in import_grpc().StatusCode if code.name != "OK"}
    if name not in codes:
        hint = did_you_mean(name.upper(), codes)
        raise ValueError(f'a string is a failure, such as "NOT_FOUND: why", or "@FILE"{hint}')
    return RpcError(name, codes[name], message.strip())


def _stored(path: os.PathLike[str], output: Descriptor) -> Iterator[bytes]:
    message_class = GetMessageClass(output)
    framing = "auto" if records.framing_by_name(os.fspath(path)) in records.FRAMINGS else None
    with records.Reader(path, framing, message_class=message_class) as reader:
        yield from (each.SerializeToString() for each in reader.messages(message_class))


_NOT_A_MAPPING = "expected a mapping from methods to their replies"


def _json_entries(text: bytes) -> Iterator[tuple[str, Any]]:
    def written(value: Any) -> Any:
        if isinstance(value, str | None):
            return value
        return _Written(lambda message: json_format.ParseDict(value, message, unknown="keep"))

    entries = load(decode(text), DEFAULT_DEPTH)
    if not isinstance(entries, dict):
        raise ValueError(_NOT_A_MAPPING)
    for key, value in entries.items():
        yield key, list(map(written, value)) if isinstance(value, list) else written(value)


def _yaml_entries(text: bytes) -> Iterator[tuple[str, Any]]:
    def written(node: Node) -> Any:
        def merge_into(message: DynamicMessage) -> None:
            part = Document(tree.at(node), message.DESCRIPTOR, max_recursion_depth=DEFAULT_DEPTH)
            part.merge_into(message, False, "keep")

        if node.target.kind != SCALAR:
            return _Written(merge_into)
        return None if node.target.is_blank else node.target.text

    tree = Tree(decode(text), DEFAULT_DEPTH)
    if tree.root.is_blank:
        return
    if tree.root.kind != MAPPING:
        raise ValueError(_NOT_A_MAPPING)
    for key, (_, node) in tree.root.entries.items():
        value = node.target
        yield key, list(map(written, value.items)) if value.kind == LIST else written(node)
