"""Makes a failing sequence short, and whole: it must fail on a server that has just started.

The server at hand remembers all the earlier calls, so a sequence may fail only because of what they
left there. A value that names such a thing is found by putting a new one in its place.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import TypeAlias

from dynproto import MethodDescriptor
from dynproto.fuzz._minimize import Minimizer, shorten
from dynproto.fuzz._running.campaign import Check
from dynproto.fuzz._servers.calling import Exchange
from dynproto.fuzz._servers.past import Mention, Past
from dynproto.fuzz._servers.sequences import (
    NEW,
    Case,
    Link,
    Request,
    Source,
    Step,
    bounds_of,
    is_identifier,
    with_value,
)

# Whether a request is as the run's `rules` would have it.
Obeys: TypeAlias = Callable[[MethodDescriptor, bytes], bool]

_MOST_ROUNDS = 6
_WHOLE_PAST = "It needs what earlier calls left in the server, so they are kept."


def shrink(check: Check, obeys: Obeys) -> None:
    found, past = check.best, Past(check.best.past)
    # This stands if the server never answers again.
    check.best = found._replace(case=past.story(found.case, reach="origins"))
    # A server that keeps being ruined and restarted fails in ways that are no call's fault.
    check.notes_others = found.answer.kind not in ("hang", "crash")
    stories = (
        past.story(case, renews)
        for renews in (lambda use: is_identifier(use.path), past.is_linked, lambda use: False)
        for case in (found.case[-1:], found.case)
    )
    if any(map(check.recurs, dict.fromkeys([*stories, found.case]))):
        judged: list[Mention] = []
        for _ in range(_MOST_ROUNDS):
            _minimize(check, obeys)
            if not _renew_one(check, judged):
                break
        if not _is_ruined(check, found.past):
            return
    # With nothing that can undo it, no part of the past can be shown not to matter.
    check.best = found._replace(case=past.whole(found.case))
    check.remark(_WHOLE_PAST)


def _minimize(check: Check, obeys: Obeys) -> None:
    before = None
    while before != (before := [_outline(step) for step in check.best.case]):
        shorten(check.best.case, lambda fewer: bool(fewer) and check.fails(fewer))
        # A try may fail before its end, and the case is then shorter than it was.
        at = 0
        while at < len(check.best.case):
            _minimize_step(check, obeys, check.best.case, at)
            at += 1
        _merge_sources(check)


def _outline(step: Step) -> object:
    return step.label, [request.links for request in step.requests]


def _merge_sources(check: Check) -> None:
    """Where calls use two things of a kind, one may do."""
    requests = (request for step in check.best.case for request in step.requests)
    sources = sorted({link.source for request in requests for link in request.links})
    for first, second in combinations(sources, 2):
        if first[1] == second[1]:
            check.fails(tuple(_redirected(step, second, first) for step in check.best.case))


def _redirected(step: Step, old: Source, new: Source) -> Step:
    for index, (data, links) in enumerate(step.requests):
        moved = (Link(path, new if source == old else source) for path, source in links)
        step = step.having(index, Request(data, tuple(moved)))
    return step


def _minimize_step(check: Check, obeys: Obeys, case: Case, at: int) -> None:
    def having(step: Step) -> Case:
        return (*case[:at], step, *case[at + 1 :])

    def fails(index: int, links: tuple[Link, ...], data: bytes) -> bool:
        if not obeys(step.method, data) and obeys(step.method, step.requests[index].data):
            return False
        return check.fails(having(step.having(index, Request(data, links))))

    step = case[at]
    descriptor = step.method.input_type
    if step.method.client_streaming:
        whole = step
        fewest = shorten(
            step.requests, lambda few: check.fails(having(whole._replace(requests=few)))
        )
        step = step._replace(requests=fewest)
    for index, (data, links) in enumerate(step.requests):
        for link in links:
            others = tuple(each for each in links if each != link)
            # Without its link, a field might name some leftover by chance.
            new = Request(data, (*others, Link(link.path, (NEW, "other"))))
            if check.would_fail(having(step.having(index, new))):
                plain = (with_value(descriptor, data, link.path, None), data)
                if (kept := next(filter(partial(fails, index, others), plain), None)) is not None:
                    data, links = kept, others
        data = Minimizer(bounds_of(descriptor).plan, data, partial(fails, index, links)).run()
        step = step.having(index, Request(data, links))


def _renew_one(check: Check, judged: list[Mention]) -> bool:
    """Find a value that names a leftover. Make it new, and put in front the calls behind it."""
    case, past = check.best.case, Past(check.best.past)
    uses = past.uses(case)
    linked = list(filter(past.is_linked, uses))
    for use in uses:
        if use in linked or any(map(use.is_like, judged)):
            continue
        judged.append(use)
        renews = partial(_is_among, [use, *linked])
        if check.would_fail(past.story(case, renews, reach="none")):
            continue
        if check.fails(past.story(case, renews)):
            return True
    return False


def _is_among(uses: list[Mention], use: Mention) -> bool:
    return any(map(use.is_like, uses))


def _is_ruined(check: Check, past: Sequence[Exchange]) -> bool:
    """Whether a lone call fails only now: so does one that was accepted, and that names nothing."""
    step, *others = check.best.case
    accepted = (each.step for each in past if each.answer.kind == "accepted")
    plain = (each for each in accepted if each.method is step.method and not _has_links(each))
    earlier = None if others or _has_links(step) else next(plain, None)
    return earlier is not None and check.would_fail((earlier,)) is not None


def _has_links(step: Step) -> bool:
    return any(request.links for request in step.requests)
