"""Loads only the files that some types need, and others when they are first looked up."""

import re
from collections.abc import Callable, Iterable, Iterator

from dynproto.descriptor import Descriptor
from dynproto.schema._assembly.assembling import Assembly
from dynproto.schema._sources.found_files import Found, Source, Standing
from dynproto.schema._sources.omissions import Omissions
from dynproto.wire import encode_record

# Data chooses the names that are looked up, and each new one costs a search of the tree.
# After this many, all the rest is loaded, and a server is asked no more.
MAX_SEARCHES = 300

_GAP = rb"(?:\s|//[^\n]*+|/\*(?s:.*?)\*/)"
_PACKAGE = re.compile(rb"package%b++([\w.]++)%b*+;" % (_GAP, _GAP))
_EXTEND = re.compile(rb"extend%b*+([\w.\s]++)%b*+\{" % (_GAP, _GAP))
_DECLARES = rb"(?:message|group|enum|service|rpc)%b++%%b\b" % _GAP
_NAME = re.compile(r"\.?\w{1,512}(?:\.\w{1,512}){0,100}", re.ASCII)


class OnDemand:
    """Files are picked by a search of their bytes, which may pick too many but never too few."""

    def __init__(
        self,
        assembly: Assembly,
        files: list[Found],
        omissions: Omissions,
        ask_server: Callable[[str], list[Found]] | None = None,
    ) -> None:
        self._assembly = assembly
        self._unused = dict.fromkeys(files)
        self._ask_server = ask_server
        self._omissions = omissions
        self._searched: set[str] = set()
        self._extended: set[Descriptor] = set()
        self._is_busy = False
        self._may_pick = omissions.allows(Standing.FOUND)

    def start(self, names: Iterable[str]) -> None:
        """If a name is not found, all is loaded, so that the nearest names can be suggested."""
        names = list(names)
        self._add([file for name in names for file in self._declaring(name, is_full=False)])
        named = [list(self._types_named(name)) for name in names]
        self._add_extensions([each for types in named for each in types])
        if not all(named) and not self._omissions.errors:
            self._add_late(list(self._unused))
        self._assembly.pool._supply_symbol = self._supply

    def _supply(self, full_name: str) -> None:
        is_spent = not self._unused and (
            self._ask_server is None or len(self._searched) > MAX_SEARCHES
        )
        if self._is_busy or is_spent or full_name in self._searched:
            return
        self._searched.add(full_name)
        self._is_busy, known = True, len(self._omissions.errors)
        try:
            if len(self._searched) > MAX_SEARCHES:
                self._add_late(list(self._unused))
            elif files := self._declaring(full_name, is_full=True):
                self._add_late(files)
                self._add_extensions(list(self._types_named(f".{full_name}")))
            elif self._ask_server is not None and _NAME.fullmatch(full_name):
                self._add_late(self._ask_server(full_name))
        finally:
            self._is_busy = False
            self._omissions.warn(stacklevel=2)
        clash = next((each for each in self._omissions.errors[known:] if each.other_files), None)
        if clash is not None and not self._may_pick:
            raise clash

    def _add_late(self, files: list[Found]) -> None:
        """The search picks files that may not matter, so from now on one that fails is left out."""
        self._omissions.allow_all()
        self._add(files)

    def _add(self, files: list[Found]) -> None:
        for file in files:
            self._unused.pop(file, None)
        self._assembly.add(files)

    def _declaring(self, name: str, *, is_full: bool) -> list[Found]:
        if not _NAME.fullmatch(name):
            return []
        is_full = is_full or name.startswith(".")
        dotted = name.removeprefix(".").encode()
        scope, _, last = dotted.rpartition(b".")
        declares = re.compile(_DECLARES % last)
        # A full name may also be that of a field or an extension.
        assigns = re.compile(rb"%b%b*+=" % (last, _GAP))
        as_record = encode_record(1, last)

        def has_it(file: Found) -> bool:
            data = file.data
            if not isinstance(file, Source):
                packages = [file.package.encode(errors="replace")]
                return as_record in data and _may_hold(packages, scope, data, is_full)
            return (
                last in data
                and bool(declares.search(data) or (is_full and assigns.search(data)))
                and _may_hold(_PACKAGE.findall(data), scope, data, is_full)
            )

        return list(filter(has_it, self._unused))

    def _types_named(self, name: str) -> Iterator[Descriptor | None]:
        """Yield each symbol of this name, as a message type or else as None."""
        ending = name if name.startswith(".") else f".{name}"
        for full_name, symbol in list(self._assembly.pool._tables.symbols.items()):
            if f".{full_name}".endswith(ending):
                yield symbol if isinstance(symbol, Descriptor) else None

    def _add_extensions(self, roots: list[Descriptor | None]) -> None:
        """Add the files that extend any type that these can hold."""
        waiting = [each for each in roots if each is not None]
        while waiting:
            descriptor = waiting.pop()
            if descriptor in self._extended:
                continue
            self._extended.add(descriptor)
            if descriptor.is_extendable:
                self._add(list(self._extending(descriptor)))
            waiting += [field.message_type for field in descriptor.all_fields if field.message_type]

    def _extending(self, descriptor: Descriptor) -> Iterator[Found]:
        name = descriptor.name.encode()
        for file in [file for file in self._unused if name in file.data]:
            if isinstance(file, Source):
                extendees = _EXTEND.findall(file.data)
                if any(each.rpartition(b".")[2].strip() == name for each in extendees):
                    yield file
            elif re.search(rb"\x12[\x01-\xff]{1,2}[\w.]*%b\x18" % name, file.data):
                yield file


def _may_hold(packages: list[bytes], scope: bytes, data: bytes, is_full: bool) -> bool:
    """Say whether `scope` can be one of these packages, or its end, and then types of the file."""
    parts = scope.split(b".") if scope else []
    for cut in range(len(parts), -1, -1):
        head = b".".join(parts[:cut])
        ends_so = not is_full and any(each.endswith(b"." + head) for each in packages)
        fits = not head or head in packages or ends_so
        if fits and all(re.search(_type_called(part), data) for part in parts[cut:]):
            return True
    return False


def _type_called(name: bytes) -> bytes:
    return b"%b|%b" % (_DECLARES % name, re.escape(encode_record(1, name)))
