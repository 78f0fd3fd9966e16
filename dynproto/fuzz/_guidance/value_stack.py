"""Reads the operands of the instruction that a frame is about to run.

No Python offers this, so it is read from CPython's own record of the frame. That is done only in
a process that runs the target, and only once `is_readable` has seen it give the right addresses.
"""

import ctypes
import dis
import sys
from functools import cache
from types import CodeType, FrameType
from typing import Any

_WORD = ctypes.sizeof(ctypes.c_void_p)
# In a frame object, the pointer to that record follows `f_back`.
_RECORD_AT = object.__basicsize__ + _WORD
# In the record, the variables and then the stack follow this many words.
_HEADER_WORDS = 9 if sys.version_info < (3, 14) else 10
# Python 3.14 keeps flags in the low bits of a slot. With both set, it holds no address.
_TAGS = 3
_ENDINGS = ("RETURN_VALUE", "RETURN_CONST", "RERAISE", "RAISE_VARARGS")
_GOTOS = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_word_at = ctypes.c_size_t.from_address
_object_at = ctypes.py_object.from_address


def stack_tops(code: CodeType, instructions: list[dis.Instruction]) -> dict[int, int]:
    """Return, by offset, how many words of the record are in use before each instruction.

    It is empty if the ways to some instruction disagree, since nothing is then safe to read.
    """
    index_of = {each.offset: index for index, each in enumerate(instructions)}
    handlers = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    waiting = [(0, 0), *((each.target, each.depth + each.lasti + 1) for each in handlers)]
    depths: dict[int, int] = {}
    while waiting:
        offset, depth = waiting.pop()
        if depths.get(offset, depth) != depth or not 0 <= depth <= code.co_stacksize + 1:
            return {}
        if offset in depths:
            continue
        depths[offset] = depth
        step = instructions[index := index_of[offset]]
        if step.opcode in dis.hasjrel:
            waiting.append((step.argval, depth + _effect(step, jumps=True)))
        if step.opname not in _ENDINGS + _GOTOS and index + 1 < len(instructions):
            waiting.append((instructions[index + 1].offset, depth + _effect(step, jumps=False)))
    variables = len({*code.co_varnames, *code.co_cellvars}) + len(code.co_freevars)
    return {offset: _HEADER_WORDS + variables + depth for offset, depth in depths.items()}


def _effect(step: dis.Instruction, *, jumps: bool) -> int:
    # A generator starts with the value that it is sent, which `dis` leaves out before 3.13.
    if step.opname == "RETURN_GENERATOR":
        return 1
    return dis.stack_effect(step.opcode, step.arg, jump=jumps)


def _addresses(frame: FrameType, top: int, count: int) -> list[int]:
    record = _word_at(id(frame) + _RECORD_AT).value
    slots = (ctypes.c_size_t * count).from_address(record + (top - count) * _WORD)[:]
    return [slot & ~_TAGS for slot in slots if slot > _TAGS and slot & _TAGS != _TAGS]


def operands(frame: FrameType, top: int, count: int) -> list[Any]:
    """Return the objects in the last slots below `top`. Only for a frame paused at that depth."""
    # The stack keeps them alive until the instruction runs.
    held = (ctypes.c_size_t * count)(*(addresses := _addresses(frame, top, count)))
    start = ctypes.addressof(held)
    return [_object_at(start + index * _WORD).value for index in range(len(addresses))]


@cache
def is_readable() -> bool:
    """Whether this Python is laid out as expected. The test follows no address that it reads."""
    if sys.implementation.name != "cpython" or _WORD != 8 or sys.version_info >= (3, 15):
        return False

    def probe(first: object, second: object) -> list[int]:
        return _addresses(sys._getframe(), _HEADER_WORDS + 2, 2)

    return probe(probe, is_readable) == [id(probe), id(is_readable)]
