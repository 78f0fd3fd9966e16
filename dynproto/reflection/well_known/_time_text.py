"""The ranges and the JSON strings of Timestamp and Duration. Every refusal is a ValueError."""

import re
from datetime import date
from reprlib import Repr

NANOS_PER_SECOND = 10**9
_SECONDS_PER_DAY = 86_400
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_FIRST_SECOND = -62_135_596_800
_LAST_SECOND = 253_402_300_799
_LONGEST_DURATION = 315_576_000_000

# They are compiled at their first use, which most programs never reach.
_TIMESTAMP = r"(\d{4}-\d\d-\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(?:(Z)|([+-])(\d\d):(\d\d))?"
_DURATION = r"(-?)(\d+)(?:\.(\d+))?s"

_brief = Repr()
_brief.maxstring = 60


def check_timestamp(seconds: int, nanos: int) -> None:
    if not _FIRST_SECOND <= seconds <= _LAST_SECOND:
        raise ValueError(
            f"Timestamp seconds must be from {_FIRST_SECOND} to {_LAST_SECOND} "
            f"(0001-01-01T00:00:00Z to 9999-12-31T23:59:59Z), got {seconds}"
        )
    if not 0 <= nanos < NANOS_PER_SECOND:
        raise ValueError(f"Timestamp nanos must be from 0 to 999999999, got {nanos}")


def format_timestamp(seconds: int, nanos: int) -> str:
    check_timestamp(seconds, nanos)
    days, second = divmod(seconds, _SECONDS_PER_DAY)
    clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
    return f"{date.fromordinal(_EPOCH_DAY + days).isoformat()}T{clock}{_format_fraction(nanos)}Z"


def parse_timestamp(text: str) -> tuple[int, int]:
    """Return the seconds and nanos of an RFC 3339 date and time."""
    match = re.fullmatch(_TIMESTAMP, text, re.ASCII)
    if match is None:
        raise ValueError(
            f"expected a timestamp like '2031-03-04T05:06:07Z', got {_brief.repr(text)}"
        )
    day, hour, minute, second, fraction, utc, sign, zone_hour, zone_minute = match.groups()
    if not (utc or sign):
        raise ValueError(
            f"the time zone is missing from {_brief.repr(text)}; "
            "end it with 'Z' or an offset like '+01:00'"
        )
    try:
        seconds = (date.fromisoformat(day).toordinal() - _EPOCH_DAY) * _SECONDS_PER_DAY
        seconds += _clock_seconds(hour, minute, second)
        if sign:
            offset = _clock_seconds(zone_hour, zone_minute, "0")
            seconds += offset if sign == "-" else -offset
    except ValueError as error:
        raise ValueError(f"{_brief.repr(text)} is not a real time: {error}") from None
    nanos = _parse_fraction(fraction)
    check_timestamp(seconds, nanos)
    return seconds, nanos


def format_duration(seconds: int, nanos: int) -> str:
    if abs(seconds) > _LONGEST_DURATION:
        raise _duration_out_of_range(str(seconds))
    if abs(nanos) >= NANOS_PER_SECOND:
        raise ValueError(f"Duration nanos must be from -999999999 to 999999999, got {nanos}")
    if seconds * nanos < 0:
        raise ValueError(
            f"Duration seconds and nanos must have the same sign, got {seconds} and {nanos}"
        )
    sign = "-" if seconds < 0 or nanos < 0 else ""
    return f"{sign}{abs(seconds)}{_format_fraction(abs(nanos))}s"


def parse_duration(text: str) -> tuple[int, int]:
    """Return the seconds and nanos of a string like "-1.5s"."""
    match = re.fullmatch(_DURATION, text, re.ASCII)
    if match is None:
        raise ValueError(f"expected a duration in seconds like '1.5s', got {_brief.repr(text)}")
    sign, whole, fraction = match.groups()
    whole = whole.lstrip("0") or "0"
    if len(whole) > len(str(_LONGEST_DURATION)) or int(whole) > _LONGEST_DURATION:
        raise _duration_out_of_range(_brief.repr(text))
    seconds, nanos = int(whole), _parse_fraction(fraction)
    return (-seconds, -nanos) if sign else (seconds, nanos)


def _duration_out_of_range(found: str) -> ValueError:
    return ValueError(
        f"Duration seconds must be from {-_LONGEST_DURATION} to {_LONGEST_DURATION}, got {found}"
    )


def _clock_seconds(hour: str, minute: str, second: str) -> int:
    hours, minutes, seconds = int(hour), int(minute), int(second)
    if hours > 23 or minutes > 59 or seconds > 59:
        raise ValueError("hours go up to 23, minutes and seconds to 59")
    return hours * 3600 + minutes * 60 + seconds


def _format_fraction(nanos: int) -> str:
    """Return 0, 3, 6 or 9 digits, the fewest that lose nothing."""
    return f".{nanos:09}".removesuffix("000").removesuffix("000") if nanos else ""


def _parse_fraction(digits: str | None) -> int:
    if digits is None:
        return 0
    if len(digits) > 9:
        raise ValueError(f"expected at most 9 digits after the point, got {len(digits)}")
    return int(digits.ljust(9, "0"))
