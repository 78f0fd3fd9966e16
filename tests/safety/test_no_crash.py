"""No Python program crashes the engine."""

import os
import subprocess
import sys
import sysconfig

import pytest

from dynproto._engine import STANDS_FOR
from dynproto.reflection._fields.assigning import message_from
from tests.safety import apart, interruptions, sharing, small_stacks, subject, wrong_objects
from tests.safety.apart import failures_of, native_only, needs_fork

pytestmark = needs_fork
HAS_GIL = not sysconfig.get_config_var("Py_GIL_DISABLED")


@native_only
@pytest.mark.slow
def test_everything_that_python_can_reach_checks_what_it_is_given():
    failures, count = failures_of(wrong_objects)
    assert failures == []
    assert count > 300


@native_only
def test_compiled_python_cannot_hand_none_to_pointer_level_code():
    without_a_child = subject.new_class()._layout_.by_name["i"]
    with pytest.raises(TypeError, match="layout cannot be None"):
        message_from(without_a_child, {})


@native_only
@pytest.mark.exhaustive
@pytest.mark.parametrize("group", interruptions.OPERATIONS)
def test_other_code_may_meddle_wherever_python_runs(group):
    failures, count = failures_of(interruptions, group)
    assert failures == []
    assert count > 50


@pytest.mark.parametrize("kilobytes", [0, 32, 64, 512])
@pytest.mark.slow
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


@pytest.mark.parametrize(
    "work",
    [
        "readers_agree",
        pytest.param("writers_of_separate_parts_lose_nothing", marks=native_only),
        pytest.param("anything_at_once", marks=native_only),
    ],
)
def test_threads_share_messages_classes_and_pools(work):
    rounds = 3 if HAS_GIL else 40
    assert failures_of(sharing, rounds, work) == [[], rounds]


@native_only
@pytest.mark.skipif(HAS_GIL, reason="it needs free-threaded CPython")
def test_no_extension_turns_the_gil_on():
    # The drop-in's extension can be imported only once it is installed, and then it is.
    names = ["dropin", *(f"_native.{name}" for name in STANDS_FOR if name != "dropin")]
    script = f"""
import sys, {", ".join(f"dynproto.{name}" for name in names)}
dynproto.dropin.install()
import google.protobuf.any_pb2
print(sys._is_gil_enabled(), "dynproto._native.dropin" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False True\n"
