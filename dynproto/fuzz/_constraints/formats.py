"""The named formats of strings, such as email and UUID."""

import ipaddress
import re
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from dynproto.fuzz._constraints.patterns import Sampler
from dynproto.fuzz._generation.choices import Choices

_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_NAME = "[A-Za-z_][A-Za-z0-9_]*"
_HEX = "[0-9a-fA-F]"
_URI_CHARACTER = rf"(?:[\w.~!$&'()*+,;=:@-]|%{_HEX}{{2}})"
_URI_REST = rf"(?:{_URI_CHARACTER}|[/?])*(?:#(?:{_URI_CHARACTER}|[/?])*)?"
_AUTHORITY = r"//(?:[\w.~:-]*@)?[\w.~-]*(?::\d*)?(?=[/?#]|\Z)"
_URI = rf"[A-Za-z][A-Za-z0-9+.-]*:(?:{_AUTHORITY}|(?!//)){_URI_REST}"
_HOST = r"(?:[a-z][a-z0-9]{0,7}\.){0,2}[a-z]{2,6}"
_PATH = r"(?:/[a-z0-9._-]{1,8}){0,3}(?:\?[a-z]{1,4}=[a-z0-9]{0,4})?(?:#[a-z]{1,4})?"
_LONGEST_HOST = 253
_HIGHEST_PORT = 65535


class Format(NamedTuple):
    holds: Callable[[str], object]
    sample: Callable[[Choices], str]


@cache
def _sampler(pattern: str) -> Sampler:
    return Sampler(pattern)


def _matches(pattern: str, text: str) -> object:
    return re.fullmatch(pattern, text, re.ASCII)


def _by_pattern(pattern: str, usual: str = "") -> Format:
    """`usual` is the part of the format that new values come from."""
    return Format(
        partial(_matches, pattern), lambda choices: _sampler(usual or pattern).sample(choices, 8)
    )


def _either(*formats: Format) -> Format:
    return Format(
        lambda text: any(each.holds(text) for each in formats),
        lambda choices: choices.pick(formats).sample(choices),
    )


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True


def _ip(address: type[ipaddress.IPv4Address | ipaddress.IPv6Address], bits: int) -> Format:
    def sample(choices: Choices) -> str:
        return str(address(choices.below(1 << choices.pick((4, bits, bits)))))

    return Format(partial(_parses, address), sample)


def _with_length(ip: Format, bits: int, *, is_network: bool) -> Format:
    def holds(text: str) -> bool:
        address, _, length = text.partition("/")
        is_plain = ip.holds(address) and "%" not in address and _matches(r"0|[1-9]\d*", length)
        return bool(is_plain) and _parses(partial(ipaddress.ip_network, strict=is_network), text)

    def sample(choices: Choices) -> str:
        text = f"{ip.sample(choices)}/{choices.below(bits + 1)}"
        return str(ipaddress.ip_network(text, strict=False)) if is_network else text

    return Format(holds, sample)


def _is_hostname(text: str) -> bool:
    name = text.removesuffix(".")
    has_labels = _matches(rf"(?:{_LABEL}\.)*{_LABEL}", name) if len(name) <= _LONGEST_HOST else None
    return bool(has_labels) and not name.rpartition(".")[2].isdigit()


def _is_host_and_port(text: str) -> bool:
    host, _, port = text.rpartition(":")
    if not _matches(r"0|[1-9]\d{0,4}", port) or int(port) > _HIGHEST_PORT:
        return False
    if host.startswith("[") and host.endswith("]"):
        return bool(_IPV6.holds(host[1:-1]))
    return _is_hostname(host) or bool(_IPV4.holds(host))


def _host_and_port(choices: Choices) -> str:
    host = choices.pick((_HOSTNAME, _IPV4, _IPV6)).sample(choices)
    return f"{f'[{host}]' if ':' in host else host}:{choices.below(_HIGHEST_PORT + 1)}"


_IPV4, _IPV6 = _ip(ipaddress.IPv4Address, 32), _ip(ipaddress.IPv6Address, 128)
_HOSTNAME = _by_pattern(_HOST)._replace(holds=_is_hostname)
_WITH_LENGTHS = [_with_length(*each, is_network=False) for each in ((_IPV4, 32), (_IPV6, 128))]
_NETWORKS = [_with_length(*each, is_network=True) for each in ((_IPV4, 32), (_IPV6, 128))]
_ABSOLUTE_URI = _by_pattern(_URI, rf"(?:https?|ftp|urn)://{_HOST}(?::\d{{1,4}})?{_PATH}")

FORMATS = {
    "email": _by_pattern(
        rf"[\w.!#$%&'*+/=?^`{{|}}~-]+@{_LABEL}(?:\.{_LABEL})*", rf"[a-z][a-z0-9.+_]{{0,9}}@{_HOST}"
    ),
    "hostname": _HOSTNAME,
    "ip": _either(_IPV4, _IPV6),
    "ipv4": _IPV4,
    "ipv6": _IPV6,
    "address": _either(_HOSTNAME, _IPV4, _IPV6),
    "host_and_port": Format(_is_host_and_port, _host_and_port),
    "ip_with_prefixlen": _either(*_WITH_LENGTHS),
    "ipv4_with_prefixlen": _WITH_LENGTHS[0],
    "ipv6_with_prefixlen": _WITH_LENGTHS[1],
    "ip_prefix": _either(*_NETWORKS),
    "ipv4_prefix": _NETWORKS[0],
    "ipv6_prefix": _NETWORKS[1],
    "uri": _ABSOLUTE_URI,
    "uri_ref": _either(
        _ABSOLUTE_URI, _by_pattern(rf"(?:{_AUTHORITY}|(?!//|[^/?#]*:)){_URI_REST}", _PATH)
    ),
    "uuid": _by_pattern(rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"),
    "tuuid": _by_pattern(rf"{_HEX}{{32}}"),
    "ulid": _by_pattern("[0-7][0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{25}"),
    "protobuf_fqn": _by_pattern(rf"{_NAME}(?:\.{_NAME})*"),
    "protobuf_dot_fqn": _by_pattern(rf"(?:\.{_NAME})+"),
}
# By the number of a KnownRegex, which is a header's name or its value, and whether it is strict.
HEADER_FORMATS = {
    (1, True): _by_pattern(r":?[\w!#$%&'*+,.^`|~-]+", "[A-Za-z][A-Za-z0-9-]*"),
    (2, True): _by_pattern(r"[^\x00-\x08\x0a-\x1f\x7f]*", "[ -~]*"),
    (1, False): _by_pattern(r"[^\x00\n\r]+"),
    (2, False): _by_pattern(r"[^\x00\n\r]*"),
}
# The lengths that `bytes` of each format may have.
BINARY_FORMATS = {"ip": (4, 16), "ipv4": (4,), "ipv6": (16,), "uuid": (16,)}
