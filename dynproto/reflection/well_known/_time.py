"""The methods of google.protobuf.Timestamp and google.protobuf.Duration."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, tzinfo
from time import time_ns
from typing import TYPE_CHECKING, Any

from dynproto.reflection.well_known._time_text import (
    NANOS_PER_SECOND,
    check_timestamp,
    format_duration,
    format_timestamp,
    parse_duration,
    parse_timestamp,
)

_NANOS_PER_MILLISECOND = 10**6
_NANOS_PER_MICROSECOND = 10**3
_MICROSECOND = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _SecondsAndNanos:
    """The conversions that both types share. A refused value leaves the message unchanged."""

    if TYPE_CHECKING:
        seconds: int
        nanos: int
    else:
        __slots__ = ()

    def _count(self, unit: int) -> int:
        raise NotImplementedError

    def _split(self, total: int) -> tuple[int, int]:
        raise NotImplementedError

    def _set(self, amount: float, unit: int) -> None:
        whole, fraction = divmod(amount, 1)
        self.seconds, self.nanos = self._split(int(whole) * unit + round(fraction * unit))

    def ToNanoseconds(self) -> int:
        return self._count(1)

    def ToMicroseconds(self) -> int:
        return self._count(_NANOS_PER_MICROSECOND)

    def ToMilliseconds(self) -> int:
        return self._count(_NANOS_PER_MILLISECOND)

    def ToSeconds(self) -> int:
        return self._count(NANOS_PER_SECOND)

    def FromNanoseconds(self, nanos: int) -> None:
        self._set(nanos, 1)

    def FromMicroseconds(self, micros: float) -> None:
        self._set(micros, _NANOS_PER_MICROSECOND)

    def FromMilliseconds(self, millis: float) -> None:
        self._set(millis, _NANOS_PER_MILLISECOND)

    def FromSeconds(self, seconds: float) -> None:
        self._set(seconds, NANOS_PER_SECOND)


class Timestamp(_SecondsAndNanos):
    """A point in time, counted from 1970-01-01T00:00:00Z. Coarser units round down."""

    __slots__ = ()

    def _count(self, unit: int) -> int:
        check_timestamp(self.seconds, self.nanos)
        return (self.seconds * NANOS_PER_SECOND + self.nanos) // unit

    def _split(self, total: int) -> tuple[int, int]:
        seconds, nanos = divmod(total, NANOS_PER_SECOND)
        check_timestamp(seconds, nanos)
        return seconds, nanos

    def _assign_python(self, value: object) -> bool:
        if not isinstance(value, datetime):
            return False
        self.FromDatetime(value)
        return True

    def ToJsonString(self) -> str:
        """Return the time in RFC 3339 form, like "2031-03-04T05:06:07.500Z"."""
        return format_timestamp(self.seconds, self.nanos)

    def FromJsonString(self, value: str) -> None:
        """Set the time from RFC 3339 form, which must name its zone."""
        self.seconds, self.nanos = parse_timestamp(_checked_text(value))

    def GetCurrentTime(self) -> None:
        """Set the time to now."""
        self.FromNanoseconds(time_ns())

    def ToDatetime(self, tzinfo: tzinfo | None = None) -> datetime:
        """Return the time in the given zone or, with none, as a naive datetime in UTC."""
        moment = _EPOCH + self.ToMicroseconds() * _MICROSECOND
        return moment.replace(tzinfo=None) if tzinfo is None else moment.astimezone(tzinfo)

    def FromDatetime(self, dt: datetime) -> None:
        """Set the time. A naive datetime is taken to be in UTC."""
        if not isinstance(dt, datetime):
            raise TypeError(f"expected a datetime, got {type(dt).__name__}")
        self.FromMicroseconds((_aware(dt) - _EPOCH) // _MICROSECOND)

    def __add__(self, other: timedelta | Duration) -> datetime:
        if not isinstance(other, timedelta | Duration):
            return NotImplemented
        return self.ToDatetime() + _as_timedelta(other)

    __radd__ = __add__

    def __sub__(self, other: timedelta | Duration | datetime | Timestamp) -> Any:
        if isinstance(other, timedelta | Duration):
            return self.ToDatetime() - _as_timedelta(other)
        if isinstance(other, Timestamp):
            return self.ToDatetime() - other.ToDatetime()
        if isinstance(other, datetime):
            return self.ToDatetime(UTC) - _aware(other)
        return NotImplemented

    def __rsub__(self, other: datetime) -> timedelta:
        if not isinstance(other, datetime):
            return NotImplemented
        return _aware(other) - self.ToDatetime(UTC)


class Duration(_SecondsAndNanos):
    """A signed span of time. Coarser units round toward zero."""

    __slots__ = ()

    def _count(self, unit: int) -> int:
        total = self.seconds * NANOS_PER_SECOND + self.nanos
        return total // unit if total >= 0 else -(-total // unit)

    def _split(self, total: int) -> tuple[int, int]:
        seconds, nanos = divmod(abs(total), NANOS_PER_SECOND)
        return (seconds, nanos) if total >= 0 else (-seconds, -nanos)

    def _assign_python(self, value: object) -> bool:
        if not isinstance(value, timedelta):
            return False
        self.FromTimedelta(value)
        return True

    def ToJsonString(self) -> str:
        """Return the span in seconds, like "-1.500s"."""
        return format_duration(self.seconds, self.nanos)

    def FromJsonString(self, value: str) -> None:
        """Set the span from a string like "-1.5s"."""
        self.seconds, self.nanos = parse_duration(_checked_text(value))

    def ToTimedelta(self) -> timedelta:
        return self.ToMicroseconds() * _MICROSECOND

    def FromTimedelta(self, td: timedelta) -> None:
        if not isinstance(td, timedelta):
            raise TypeError(f"expected a timedelta, got {type(td).__name__}")
        self.FromMicroseconds(td // _MICROSECOND)

    # The other operand, be it a timedelta, a datetime or a message, knows what a timedelta means.
    def __add__(self, other: Any) -> Any:
        return self.ToTimedelta() + other

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self.ToTimedelta() - other

    def __rsub__(self, other: Any) -> Any:
        return other - self.ToTimedelta()


def _aware(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC) if moment.utcoffset() is None else moment


def _as_timedelta(span: timedelta | Duration) -> timedelta:
    return span.ToTimedelta() if isinstance(span, Duration) else span


def _checked_text(value: object) -> str:
    # Google's library raises ValueError here, and its callers catch that.
    if not isinstance(value, str):
        raise ValueError(f"expected a string, got {type(value).__name__}")
    return value
