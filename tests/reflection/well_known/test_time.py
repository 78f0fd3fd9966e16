import operator
import time
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from tests.json_format.schemas import classes

UNITS = ["Seconds", "Milliseconds", "Microseconds", "Nanoseconds"]
EAST = timezone(timedelta(hours=5, minutes=30))


def both(name, **values):
    return [Type(**values) for Type in classes(f"google.protobuf.{name}")]


def parts(message):
    return message.seconds, message.nanos


@pytest.mark.parametrize("name", ["Timestamp", "Duration"])
@pytest.mark.parametrize("unit", UNITS)
def test_units_agree_with_google(name, unit):
    for amount in (0, 1, -1, 999, -1500, 1_000_001, -1_999_999_999, 50_000_000_000):
        ours, theirs = both(name, seconds=3, nanos=4)
        getattr(ours, f"From{unit}")(amount)
        getattr(theirs, f"From{unit}")(amount)
        assert parts(ours) == parts(theirs)
        for method in [*UNITS, "JsonString", "Datetime" if name == "Timestamp" else "Timedelta"]:
            assert getattr(ours, f"To{method}")() == getattr(theirs, f"To{method}")()


@pytest.mark.parametrize(
    ("name", "method", "value"),
    [
        ("Timestamp", "FromSeconds", -1.5),
        ("Timestamp", "FromDatetime", datetime.min),
        ("Timestamp", "FromDatetime", datetime.max),
        ("Timestamp", "FromDatetime", datetime(1969, 12, 31, 1, 2, 3, 4, EAST)),
        ("Timestamp", "FromJsonString", "2024-02-29T23:59:59.12+05:30"),
        ("Timestamp", "FromJsonString", "0001-01-01T00:00:00-00:01"),
        ("Duration", "FromTimedelta", timedelta(microseconds=-1)),
        ("Duration", "FromTimedelta", timedelta(days=-400, microseconds=7)),
        ("Duration", "FromJsonString", "-0.000000001s"),
        ("Duration", "FromJsonString", "-315576000000.999999999s"),
    ],
)
def test_setters_agree_with_google(name, method, value):
    ours, theirs = both(name)
    getattr(ours, method)(value)
    getattr(theirs, method)(value)
    assert parts(ours) == parts(theirs)
    assert ours.ToJsonString() == theirs.ToJsonString()


@pytest.mark.parametrize(
    ("name", "method", "value", "reason"),
    [
        ("Timestamp", "FromSeconds", 10**12, "must be from"),
        ("Timestamp", "FromDatetime", datetime.min.replace(tzinfo=EAST), "must be from"),
        ("Timestamp", "FromDatetime", date(2020, 1, 1), "expected a datetime"),
        ("Timestamp", "FromJsonString", "2031-03-04T05:06:07", "zone is missing"),
        ("Timestamp", "FromJsonString", "2031-03-04 05:06:07Z", "expected a timestamp"),
        ("Timestamp", "FromJsonString", "2031-03-04T05:06:07Z\n", "expected a timestamp"),
        ("Timestamp", "FromJsonString", "2031-02-29T05:06:07Z", "not a real time"),
        ("Timestamp", "FromJsonString", "2031-03-04T05:06:60Z", "not a real time"),
        ("Timestamp", "FromJsonString", "2031-03-04T05:06:07+24:00", "not a real time"),
        ("Timestamp", "FromJsonString", "0001-01-01T00:00:00+00:01", "must be from"),
        ("Timestamp", "FromJsonString", "2031-03-04T05:06:07.0123456789Z", "at most 9 digits"),
        ("Timestamp", "FromJsonString", 5, "expected a string"),
        ("Duration", "FromSeconds", 2**63, "range"),
        ("Duration", "FromTimedelta", 5, "expected a timedelta"),
        ("Duration", "FromJsonString", "1", "expected a duration"),
        ("Duration", "FromJsonString", "315576000001s", "must be from"),
        pytest.param("Duration", "FromJsonString", "9" * 100_000 + "s", "must be from", id="long"),
    ],
)
def test_a_refused_value_changes_nothing(name, method, value, reason):
    message, _ = both(name, seconds=3, nanos=4)
    with pytest.raises((TypeError, ValueError), match=reason):
        getattr(message, method)(value)
    assert parts(message) == (3, 4)


def test_to_datetime_in_a_zone():
    ours, theirs = both("Timestamp", seconds=-5, nanos=999_999_999)
    assert repr(ours.ToDatetime(tzinfo=EAST)) == repr(theirs.ToDatetime(tzinfo=EAST))


def test_current_time():
    now, _ = both("Timestamp")
    before = time.time_ns()
    now.GetCurrentTime()
    assert before <= now.ToNanoseconds() <= time.time_ns()


@pytest.mark.parametrize("operation", [operator.add, operator.sub])
def test_arithmetic_agrees_with_google(operation):
    def result(left, right):
        try:
            return operation(left, right)
        except TypeError:
            return TypeError

    operands = [
        both("Timestamp", seconds=100, nanos=5000),
        both("Duration", seconds=-7, nanos=-3000),
        [datetime(2020, 1, 2)] * 2,
        [timedelta(hours=1)] * 2,
        [1, 1],
    ]
    for left in operands:
        for right in operands:
            assert result(left[0], right[0]) == result(left[1], right[1]), (left, right)


def test_subtracting_an_aware_datetime():
    stamp, _ = both("Timestamp", seconds=60)
    assert stamp - datetime(1970, 1, 1, tzinfo=UTC) == timedelta(minutes=1)
    assert datetime(1970, 1, 1, 5, 30, tzinfo=EAST) - stamp == timedelta(minutes=-1)


def test_assignment():
    Known, _ = classes("j.Known")
    moment = datetime(1970, 1, 1, 0, 0, 9)
    message = Known(time=moment, times=[moment])
    message.span = timedelta(0)
    message.times.append(moment)
    assert message == Known(time={"seconds": 9}, times=[{"seconds": 9}] * 2, span={})
    with pytest.raises(TypeError):
        message.time = timedelta(0)
