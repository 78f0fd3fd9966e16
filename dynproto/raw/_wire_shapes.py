"""Moved to `wire`."""

from dynproto.wire import CONTROL_BYTE, is_well_formed

__all__ = ["CONTROL_BYTE", "is_well_formed"]
