"""Reading the values that a path names."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from dynproto import Descriptor, DynamicMessage, FieldDescriptor
from dynproto.tools._messages import require_descriptor, require_message
from dynproto.tools._paths.following import Follower, Match, Unset
from dynproto.tools._paths.resolving import Resolver, types_of
from dynproto.tools._paths.steps import Root, Step, field_name, spell
from dynproto.tools._paths.syntax import parse_filter, parse_path
from dynproto.tools._types import reachable_types


class Path:
    """A path that is checked against a message type once, to be used on many messages.

    One that the schema rules out raises KeyError, and one that cannot be read, ValueError.
    `field` gives the type of the values at its end, where that does not depend on the data.
    `ends` has every field that they may be of, or their type where they are no field's, or None.
    """

    def __init__(self, message_type: type[DynamicMessage] | Descriptor, text: str) -> None:
        self.descriptor = require_descriptor(message_type)
        self.text = text
        resolver = Resolver(self.descriptor, f"path {text!r}")
        self.steps, ends = resolver.resolve([self.descriptor], parse_path(text))
        self.field = ends[0] if len(ends) == 1 and isinstance(ends[0], FieldDescriptor) else None
        self.ends = tuple(dict.fromkeys(ends))
        self.may_end_in_message = bool(types_of(ends))
        self._follower = Follower(self.steps)

    @staticmethod
    def parse(text: str) -> tuple[Step, ...]:
        """Return the steps as they are written, with no schema."""
        return parse_path(text)

    def find(self, message: DynamicMessage) -> list[Match]:
        """Return the places that the path names, in order. The message is left as it is."""
        require_message(message, self.descriptor)
        return self._follower.find(message)

    @cached_property
    def _writer(self) -> Follower:
        """It finds the places that are not set, too."""
        return Follower(self.steps, Unset.ROOM)

    def __reduce__(self) -> Any:
        return Path, (self.descriptor, self.text)

    def __repr__(self) -> str:
        return f"Path({self.descriptor.full_name}, {self.text!r})"


class Filter:
    """A condition on messages of one type, such as `score < -9`. Call it with a message."""

    def __init__(self, message_type: type[DynamicMessage] | Descriptor, text: str) -> None:
        self.descriptor = require_descriptor(message_type)
        self.text = text
        resolver = Resolver(self.descriptor, f"filter {text!r}")
        self._condition = resolver.bind(parse_filter(text), [self.descriptor])

    def __call__(self, message: DynamicMessage) -> bool:
        require_message(message, self.descriptor)
        return self._condition.holds(message, None, Root(message))

    def __reduce__(self) -> Any:
        return Filter, (self.descriptor, self.text)

    def __repr__(self) -> str:
        return f"Filter({self.descriptor.full_name}, {self.text!r})"


def as_path(message: DynamicMessage, path: str | Path) -> Path:
    if not isinstance(path, Path):
        require_message(message)
        return Path(message.DESCRIPTOR, path)
    require_message(message, path.descriptor)
    return path


def select(message: DynamicMessage, path: str | Path) -> list[Any]:
    """Return the values at a path, in order. The message is left as it is.

    An unset field, a missing key and an index past the end give no value. A path that the
    schema rules out raises KeyError, and one that cannot be read, ValueError.
    """
    return [match.value for match in as_path(message, path).find(message)]


class Row(NamedTuple):
    """One element, and its values by the rest of each path.

    A cell is a Match or None where that rest names one value, and otherwise a list of them.
    """

    element: Match
    cells: dict[str, Match | list[Match] | None]


def rows(message: DynamicMessage, paths: Sequence[str | Path]) -> Iterator[Row]:
    """Yield a row for each element of the innermost list or map that all the paths go through.

    Where they share none, the one row is the message's.
    """
    if isinstance(paths, str | Path):
        paths = [paths]
    routes = [as_path(message, path).steps for path in paths]
    shared = 0
    for count, steps in enumerate(zip(*(route[:-1] for route in routes), strict=False), 1):
        if len({spell([step]) for step in steps}) > 1:
            break
        if not steps[0].is_definite or steps[0].key is not None:
            shared = count
    columns = {spell(route[shared:]): route[shared:] for route in routes}
    followers = {name: Follower(steps) for name, steps in columns.items()}
    stem = Follower(routes[0][:shared] if routes else ())
    root = Root(message)
    for element in (each for found in stem.follow(Match(message), root) for each in found.each()):
        cells: dict[str, Match | list[Match] | None] = {}
        for name, steps in columns.items():
            matches = followers[name].follow(element, root)
            if not all(step.is_definite for step in steps):
                cells[name] = matches
            else:
                cells[name] = matches[0] if matches else None
        yield Row(element, cells)


def path_completions(message_type: type[DynamicMessage] | Descriptor, prefix: str) -> list[str]:
    """Return the paths that start with `prefix` and finish its last name. Nothing is an error."""
    descriptor = require_descriptor(message_type)
    # The dots of an extension's name do not end a step.
    is_in_name = prefix.count("(") > prefix.count(")")
    cut = prefix.rfind("(") if is_in_name else prefix.rfind(".") + 1
    stem, started = prefix[:cut], prefix[cut:]
    try:
        ends = Resolver(descriptor, "").resolve([descriptor], parse_path(stem.rstrip(".")))[1]
    except (KeyError, ValueError):
        return []
    holders = reachable_types(*types_of(ends)) if stem.endswith("..") else types_of(ends)
    names = {
        field_name(field) for each in holders if not each.is_map_entry for field in each.all_fields
    }
    return sorted(stem + name for name in names if name.startswith(started))
