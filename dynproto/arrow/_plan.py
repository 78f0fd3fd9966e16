"""Which columns a call asks for, and the tree that has to be read for them."""

import re
from collections.abc import Collection, Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from dynproto import Descriptor, FieldDescriptor
from dynproto.arrow._columns import (
    DEEPEST,
    UNKNOWN_COLUMN,
    Column,
    Kind,
    Planner,
    Wanted,
    column_name,
    is_read_whole,
)
from dynproto.arrow._options import EVERY_COLUMN, Options
from dynproto.arrow._searching import Search
from dynproto.tools import EVERY, Path, Step

Route = tuple[FieldDescriptor, ...]
_HAS_TEXT = re.compile(r'\s*(?:@\.)?(\w+)\s*==\s*"([^"\\]*)"\s*')
_ONLY_VALUE = re.compile(r"\s*value\((.*)\)\s*", re.DOTALL)


class Hop(NamedTuple):
    """A step into a field. In a map it goes on to the value of `key`, or to EVERY value."""

    name: str
    key: Any = None


class Lookup(NamedTuple):
    """The elements of a list whose string field has a value, as OpenTelemetry's attributes go.

    `route` leads to that field. The column has what `hops` lead to in each of those elements.
    """

    route: Route
    value: str
    hops: tuple[Hop, ...]


class Pick(NamedTuple):
    """A column of the result. The first `level` fields of its `route` also lead to the rows.

    From there `hops` lead through the arrays to it, or to the list of a `lookup`. Otherwise it
    takes a `search` of the messages, or is the column of unknown fields. A lookup or search finds
    lists, of which the column has the only value if `only_value_of` has its path.
    """

    route: Route
    level: int
    hops: tuple[Hop, ...] | None = None
    lookup: Lookup | None = None
    search: Search | None = None
    only_value_of: str | None = None


class Plan:
    """`root` is the tree that is read, and `row` its column at the end of the route `rows`.

    With `only`, the other columns are left out, and those that stay are as they would have been.
    """

    def __init__(
        self, descriptor: Descriptor, options: Options, only: Collection[str] | None = None
    ) -> None:
        self.descriptor, self.options = descriptor, options
        self.rows = () if options.rows is None else _route_to_rows(descriptor, options.rows)
        named = self._named_picks()
        carries_unknown = UNKNOWN_COLUMN in options.columns.values()
        if carries_unknown and options.unknown != "keep":
            raise ValueError(f"the column {UNKNOWN_COLUMN} needs unknown='keep'")
        has_all = EVERY_COLUMN in options.columns.values()
        # In a whole row, a value that its field cannot take is one more unknown field.
        self.is_row_whole = has_all or carries_unknown
        planner = Planner(
            unroll=options.unroll,
            sees_unknown=options.unknown != "drop",
            takes_all=self.is_row_whole or options.unknown == "warn",
        )
        self.root = planner.root(descriptor, self._wanted(named.values()))
        self.row = self.messages_at(len(self.rows))
        self.picks = self._with_every_column(named) if has_all else named
        if only is not None:
            self.picks = {name: pick for name, pick in self.picks.items() if name in only}
            self.root.prune(self._wanted(self.picks.values()))
        self.columns = self.root.seal()
        self.of_unknown = [each for each in self.columns if each.kind is Kind.UNKNOWN]
        # Innermost first.
        self.lists_above: dict[Column, tuple[Column, ...]] = {self.root: ()}
        for column in self.columns:
            for child in column.children:
                own = () if column.kind is Kind.STRUCT else (column,)
                self.lists_above[child] = own + self.lists_above[column]

    def messages_at(self, level: int) -> Column:
        column = self.root
        for source in self.rows[:level]:
            column = next(child for child in column.children if child.source is source)
            column = column.children[0] if column.kind is Kind.LIST else column
        return column

    def _wanted(self, picks: Iterable[Pick]) -> Wanted:
        wanted = Wanted()
        # Even with no field of their own, the rows must be read.
        wanted.follow(self.rows)
        for pick in picks:
            wanted.follow(pick.route).is_whole |= pick.search is None
            if pick.lookup:
                wanted.follow(pick.lookup.route).is_whole = True
        return wanted

    def _named_picks(self) -> dict[str, Pick]:
        paths = self.options.columns
        picks = {name: self._pick(path) for name, path in paths.items()}
        routes = {pick.route for pick in picks.values() if pick.search is None}
        for name, pick in picks.items():
            # One column cannot be both a time and a struct of its seconds.
            inside = len(_before_whole(pick.route)) + 1
            is_both = any(pick.route[:count] in routes for count in range(inside + 1))
            if pick.hops and not pick.lookup and inside < len(pick.route) and is_both:
                picks[name] = self._searched(self._path(paths[name]), is_single=False)
        return picks

    def _with_every_column(self, named: dict[str, Pick]) -> dict[str, Pick]:
        rows, level = self.rows, len(self.rows)
        own = {
            child.name: Pick((*rows, child.source), level, (Hop(child.name),))
            for child in self.row.children
            if child.source
        }
        if self.row.kind is not Kind.STRUCT:
            own = {column_name(rows[-1]): Pick(rows, level, ())}
        picks: dict[str, Pick] = {}
        for name, pick in named.items():
            added = own if self.options.columns[name] == EVERY_COLUMN else {name: pick}
            for each, its in added.items():
                if picks.setdefault(each, its) != its:
                    raise ValueError(f"two columns are named {each!r}; give one another name")
        if self.options.unknown == "keep" and Pick(rows, level) not in picks.values():
            picks[UNKNOWN_COLUMN] = Pick(rows, level)
        return picks

    def _pick(self, text: str) -> Pick:
        if text in (UNKNOWN_COLUMN, EVERY_COLUMN):
            return Pick(self.rows, len(self.rows))
        if single := _ONLY_VALUE.fullmatch(text):
            path = self._path(single[1])
            return self._looked_up(path, is_single=True) or self._searched(path, is_single=True)
        path = self._path(text)
        steps = path.steps
        if not 0 < len(steps) <= DEEPEST or not all(map(_is_direct, steps)):
            return self._looked_up(path, is_single=False) or self._searched(path, is_single=False)
        route, level = _fields(steps), self._shared(steps)
        hops = (
            Hop(step.name, step.key if source.is_map else None)
            for step, source in zip(steps[level:], route[level:], strict=True)
        )
        return Pick(route, level, tuple(hops))

    def _looked_up(self, path: Path, *, is_single: bool) -> Pick | None:
        steps, route, level = path.steps, _fields(path.steps), self._shared(path.steps)
        several = [
            place
            for place, source in enumerate(route)
            if place >= level and (source.is_repeated or steps[place].key is not None)
        ]
        is_plain = len(route) == len(steps) <= DEEPEST and not any(map(is_read_whole, route[:-1]))
        if not is_plain or len(several) != 1:
            return None
        (place,) = several
        holder = route[place]
        test = _HAS_TEXT.fullmatch(getattr(steps[place].key, "text", ""))
        if not test or not holder.is_repeated or holder.is_map or is_read_whole(holder):
            return None
        tested = holder.message_type and holder.message_type.fields_by_name.get(test[1])
        if not tested or tested.type != tested.TYPE_STRING or tested.is_repeated:
            return None
        hops = tuple(Hop(step.name) for step in steps)
        lookup = Lookup((*route[: place + 1], tested), test[2], hops[place + 1 :])
        only = path.text if is_single else None
        return Pick(route, level, hops[level : place + 1], lookup=lookup, only_value_of=only)

    def _searched(self, path: Path, *, is_single: bool) -> Pick:
        steps = path.steps
        level = self._shared(steps)
        while level and steps[level - 1].key is not EVERY:
            level -= 1
        stem = Path(self.descriptor, _spelt(self.rows[:level])) if level else None
        # Its fields are read too, so that a value of another wire type makes a bad record.
        route = _before_whole(_fields(steps)[:DEEPEST])
        search = Search(path, stem, is_single=is_single)
        return Pick(
            route, level, search=search, only_value_of=path.text if search.is_single else None
        )

    def _shared(self, steps: tuple[Step, ...]) -> int:
        pairs = zip(steps, self.rows, strict=False)
        return len(list(takewhile(lambda pair: _is_all_of(*pair), pairs)))

    def _path(self, text: str) -> Path:
        """A path starts at a row if it can, and otherwise, or after `$`, at the record."""
        rest = text.lstrip().removeprefix("@")
        if not self.rows or rest.startswith("$"):
            return Path(self.descriptor, text)
        dot = "" if rest.startswith((".", "[")) else "."
        try:
            return Path(self.descriptor, _spelt(self.rows) + dot + rest)
        except KeyError as error:
            try:
                return Path(self.descriptor, text)
            except KeyError:
                raise error from None


def _is_all_of(step: Step, source: FieldDescriptor | None) -> bool:
    return step.field is source and not step.descends and (step.key is None or step.key is EVERY)


def _is_direct(step: Step) -> bool:
    """Tell whether a step can be taken in the arrays."""
    if step.field is None:
        return False
    is_short_key = isinstance(step.key, str) or (
        isinstance(step.key, int) and 0 <= step.key < 2**31
    )
    return _is_all_of(step, step.field) or (step.field.is_map and is_short_key)


def _fields(steps: tuple[Step, ...]) -> Route:
    """Return the fields of the first steps, as far as the schema settles them."""
    return tuple(filter(None, takewhile(bool, (step.field for step in steps))))


def _before_whole(route: Route) -> Route:
    return tuple(takewhile(lambda source: not is_read_whole(source), route))


def _spelt(route: Route) -> str:
    return ".".join(column_name(each) + ("[*]" if each.is_repeated else "") for each in route)


def _route_to_rows(descriptor: Descriptor, text: str) -> Route:
    steps = Path(descriptor, text).steps
    route = _fields(steps)
    is_plain = len(route) == len(steps) and all(map(_is_all_of, steps, route))
    if not is_plain or not 0 < len(route) <= DEEPEST or any(each.is_map for each in route):
        raise ValueError(f"rows must be from 1 to {DEEPEST} names, through no map; got {text!r}")
    if not route[-1].is_repeated or route[-1].message_type is None:
        raise ValueError(f"rows must name a repeated message field, and {text!r} is none")
    return route
