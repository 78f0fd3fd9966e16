"""Runs programs that use `google.protobuf` on dynproto, unchanged."""

from dynproto.dropin._install import InstallError, install
from dynproto.dropin._launch import environment, run

__all__ = ["InstallError", "environment", "install", "run"]
