"""Runs programs written for `google.protobuf` on dynproto, unchanged."""

from dynproto.dropin._install import InstallError, environment, install

__all__ = ["InstallError", "environment", "install"]
