"""Finds among a server's earlier calls those that others depend on, by the values they share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from dynproto import MethodDescriptor
from dynproto.fuzz._servers.calling import Exchange
from dynproto.fuzz._servers.sequences import NEW, Case, Link, Request, Source, Step, leaf, likeness

_MOST_MENTIONS = 6
_MOST_CALLS = 300
_SHORTEST_DISTINCT = 4
_LEAST_DISTINCT = 1000
_WORD = re.compile(r"[A-Za-z][a-z]+")


class Mention(NamedTuple):
    """A value in the call at some position. `request` is its index, or None for the reply."""

    at: int
    request: int | None
    path: str
    value: Any

    @property
    def is_distinct(self) -> bool:
        if type(self.value) is int:
            return self.value >= _LEAST_DISTINCT
        return len(self.value) >= _SHORTEST_DISTINCT

    def is_like(self, other: "Mention") -> bool:
        """A short value is in many fields by chance, so their names must be alike too."""
        is_equal = type(self.value) is type(other.value) and self.value == other.value
        return is_equal and (self.is_distinct or likeness(self.path, other.path) > 0)


class Past:
    """The calls since a server started. The last of them is one that failed."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._exchanges = exchanges
        self._positions = {id(each.step): at for at, each in enumerate(exchanges)}
        self._mentions: dict[Any, list[Mention]] = defaultdict(list)
        self._told: dict[tuple[MethodDescriptor, str], list[Any]] = defaultdict(list)
        for at, exchange in enumerate(exchanges):
            if exchange.answer.kind == "accepted":
                for mention in self._sent(at):
                    self._mentions[mention.value].append(mention)
                for path, value in exchange.reply_values.items():
                    self._mentions[value].append(Mention(at, None, path, value))
                    self._told[exchange.step.method, path].append(value)

    def uses(self, case: Case) -> list[Mention]:
        return [use for step in case for use in self._sent(self._positions[id(step)])]

    def is_linked(self, use: Mention) -> bool:
        request = self._exchanges[use.at].step.requests[use.request or 0]
        return any(link.path == use.path for link in request.links)

    def whole(self, case: Case) -> Case:
        """Return a case after all the latest calls that did not fail."""
        sound = [each.step for each in self._exchanges if not each.answer.is_finding]
        return self.story((*sound[-_MOST_CALLS:], *case), reach="origins")

    def story(
        self,
        case: Case,
        renews: Callable[[Mention], bool] = lambda use: False,
        *,
        reach: Literal["none", "origins", "mentions"] = "mentions",
    ) -> Case:
        """Return a case with the earlier calls that first had its values, or that mention them.

        A value that the server made up is taken from the call that makes it. Of the others, those
        that `renews` picks are new each time that the case is run, so that they name no leftover.
        """
        own = {self._positions[id(step)] for step in case}
        waiting, last = sorted(own), max(own)
        links: dict[tuple[int, int | None], list[Link]] = defaultdict(list)
        renewed: list[Mention] = []
        for at in waiting:
            for use in self._sent(at):
                if (origin := self._origin(use)) is not None:
                    source = origin.at + 1, f"reply.{origin.path}"
                    links[at, use.request].append(Link(use.path, source))
                elif not renews(use):
                    continue
                elif not any(map(use.is_like, renewed)):
                    renewed.append(use)
                earlier = [each for each in self._like(use) if each.request is not None]
                needed = [origin] if origin else earlier[:1]
                needed += self._latest(earlier) if at in own and reach == "mentions" else []
                if reach != "none":
                    waiting += sorted({each.at for each in needed if each.at < last} - {*waiting})
        return tuple(self._step(at, links, renewed) for at in sorted(waiting))

    def _step(self, at: int, links: dict[Any, list[Link]], renewed: list[Mention]) -> Step:
        step, requests = self._exchanges[at].step, []
        for index, request in enumerate(step.requests):
            sources: dict[str, Source] = {
                use.path: (NEW, str(number))
                for use in self._sent(at)
                for number, each in enumerate(renewed)
                if use.request == index and use.is_like(each)
            }
            sources.update(links[at, index])
            requests.append(Request(request.data, tuple(map(Link._make, sources.items()))))
        return Step(step.method, tuple(requests), at + 1)

    def _sent(self, at: int) -> Iterator[Mention]:
        for index, values in enumerate(self._exchanges[at].request_values):
            yield from (Mention(at, index, *each) for each in values.items())

    def _like(self, use: Mention) -> list[Mention]:
        return list(filter(use.is_like, self._mentions.get(use.value, ())))

    def _latest(self, mentions: Iterable[Mention]) -> list[Mention]:
        """Return a few of each method, so that many reads do not hide one change."""
        by_method = defaultdict(list)
        for each in mentions:
            by_method[self._method(each)].append(each)
        return [each for listed in by_method.values() for each in listed[-_MOST_MENTIONS:]]

    def _method(self, mention: Mention) -> MethodDescriptor:
        return self._exchanges[mention.at].step.method

    def _origin(self, use: Mention) -> Mention | None:
        """Return where the server made a value up, if it did."""
        earlier = [each for each in self._like(use) if each.at < use.at]
        if use.is_distinct:
            return earlier[0] if earlier and earlier[0].request is None else None
        # Things of several kinds are numbered from 1, and a request may guess a number too.
        counted = [each for each in earlier if each.request is None and self._counts(each)]
        return max(counted, key=lambda each: self._kinship(use, each), default=None)

    def _counts(self, told: Mention) -> bool:
        """Whether a reply has a different value there each time."""
        values = self._told[self._method(told), told.path]
        return len(set(values)) == len(values) and bool(told.value or len(values) > 1)

    def _kinship(self, use: Mention, told: Mention) -> tuple[int, int]:
        """`shelf_id` is likelier to be from CreateShelf, and so is the `id` of GetShelf."""
        method = self._method(told)
        theirs = _words(f"{method.name} {method.output_type.name} {told.path}") - {"id"}
        nouns = _WORD.sub("", self._method(use).name, count=1)
        return len(_words(leaf(use.path)) & theirs), len(_words(nouns) & theirs)


def _words(names: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(names)}
