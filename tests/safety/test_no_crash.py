"""No Python program crashes the engine."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dynproto import json_format, text_format
from tests.safety import apart, interruptions, small_stacks, subject, wrong_objects
from tests.safety.apart import failures_of, native_only, needs_fork

pytestmark = needs_fork


@native_only
def test_everything_that_python_can_reach_checks_what_it_is_given():
    failures, count = failures_of(wrong_objects)
    assert failures == []
    assert count > 300


@native_only
@pytest.mark.exhaustive
@pytest.mark.parametrize("group", interruptions.OPERATIONS)
def test_other_code_may_meddle_wherever_python_runs(group):
    failures, count = failures_of(interruptions, group)
    assert failures == []
    assert count > 50


@pytest.mark.parametrize("kilobytes", [0, 32, 64, 512])
def test_depth_ends_in_a_result_or_an_error_on_any_stack(kilobytes):
    if 0 < kilobytes < 128 and (apart.IS_SANITIZED or sys.version_info >= (3, 14)):
        kilobytes += 128  # CPython itself needs that much there.
    failures, count = failures_of(small_stacks, kilobytes)
    assert failures == []
    assert count == 2 * len(small_stacks.OPERATIONS)


def test_the_harness_sees_a_crash_and_a_failure(capfd):
    cases = {"crash": lambda: os.kill(os.getpid(), 9), "wrong": lambda: 1 / 0, "right": int}
    apart.report(cases.items())
    assert capfd.readouterr().out == '[["crash: SIGKILL", "wrong: failed"], 3]\n'


def test_threads_that_only_read_agree():
    def read(message):
        subject.messages_in(message)
        return json_format.MessageToDict(message), text_format.MessageToString(message)

    expected = read(subject.new_class().FromString(subject.DATA))
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as threads:
            for _ in range(15):
                message = subject.new_class().FromString(subject.DATA)
                assert list(threads.map(read, [message] * 8)) == [expected] * 8
    finally:
        sys.setswitchinterval(usual)
