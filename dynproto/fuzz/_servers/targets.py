"""Servers and methods as targets, and the guard on their addresses."""

from __future__ import annotations

import os
from contextlib import closing, suppress
from copy import copy
from typing import Any, TypeAlias
from urllib.parse import urlsplit

import dynproto
from dynproto import DescriptorPool, GetMessageClass
from dynproto._support.grpc_channels import Metadata, is_loopback_host

_Path: TypeAlias = str | os.PathLike[str]
DEFAULT_RATE = 100
DEFAULT_RESTART_WAIT = 10


def is_loopback(address: object) -> bool:
    if not isinstance(address, str):
        return False
    if address.lower().startswith(("unix:", "unix-abstract:")):
        return True
    with suppress(ValueError):
        host = urlsplit(address if "//" in address else f"//{address}").hostname or ""
        return is_loopback_host(host)
    return False


class Server:
    """A gRPC server to fuzz, at most `rate` calls a second. The rest is as for `rpc.Client`.

    A run calls its methods with whatever it likes, those that delete too. So any address but
    loopback or a Unix socket raises ValueError, unless `is_mine` says that the server is yours.
    One that has died or is stuck gets `restart_wait` seconds to come back.
    """

    def __init__(
        self,
        address: str,
        pool: DescriptorPool | None = None,
        *,
        rate: float = DEFAULT_RATE,
        restart_wait: float = DEFAULT_RESTART_WAIT,
        is_mine: bool = False,
        metadata: Metadata | None = (),
        ca_file: _Path | None = None,
        cert_file: _Path | None = None,
        key_file: _Path | None = None,
        authority: str | None = None,
        timeout: float = 10.0,
    ) -> None:
        if not (is_mine is True or is_loopback(address)):
            raise ValueError(
                "that address is not loopback, and fuzzing calls every method, those that delete "
                "too; if the server is yours, say so with --my-server or fuzz.Server(is_mine=True)"
            )
        self.address, self.pool, self.restart_wait = address, pool, restart_wait
        self.rate = _checked(rate)
        self._metadata, self._timeout = metadata, timeout
        self._ca_file, self._cert_file, self._key_file = ca_file, cert_file, key_file
        self._authority = authority

    def _with(self, pool: DescriptorPool | None, rate: float | None) -> Server:
        other = copy(self)
        other.pool, other.rate = pool or self.pool, self.rate if rate is None else _checked(rate)
        return other

    def _connect(self, pool: DescriptorPool | None = None) -> Any:
        return dynproto.rpc.Client(
            self.address,
            pool or self.pool,
            metadata=self._metadata,
            ca_file=self._ca_file,
            cert_file=self._cert_file,
            key_file=self._key_file,
            authority=self._authority,
            timeout=self._timeout,
        )

    def _replay_arguments(self) -> list[str] | None:
        """Metadata is left out, since it is often secret."""
        options = {
            "rate": self.rate if self.rate != DEFAULT_RATE else None,
            "cacert": self._ca_file,
            "cert": self._cert_file,
            "client-key": self._key_file,
            "authority": self._authority,
        }
        given = [f"--{name}={value}" for name, value in options.items() if value is not None]
        given += [] if is_loopback(self.address) else ["--my-server"]
        return [*given, self.address] if isinstance(self.address, str) else None


def _checked(rate: float) -> float:
    if not rate > 0:
        raise ValueError(f"rate must be positive, got {rate}")
    return rate


class Method:
    """One method of a gRPC server, as a target for `run`. The options are those of Server."""

    def __init__(
        self,
        address: str,
        name: str,
        pool: DescriptorPool | None = None,
        *,
        rate: float = DEFAULT_RATE,
        restart_wait: float = DEFAULT_RESTART_WAIT,
        is_mine: bool = False,
        metadata: Metadata | None = (),
        ca_file: _Path | None = None,
        cert_file: _Path | None = None,
        key_file: _Path | None = None,
        authority: str | None = None,
        timeout: float = 10.0,
    ) -> None:
        self.server = Server(
            address,
            pool,
            rate=rate,
            restart_wait=restart_wait,
            is_mine=is_mine,
            metadata=metadata,
            ca_file=ca_file,
            cert_file=cert_file,
            key_file=key_file,
            authority=authority,
            timeout=timeout,
        )
        with closing(self.server._connect()) as client:
            self.descriptor = client.method(name)

    @property
    def request_class(self) -> type[Any]:
        return GetMessageClass(self.descriptor.input_type)
