"""Connecting to a gRPC server, for reflection and for calls."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from importlib import import_module
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote, urlsplit

from dynproto._support.errors import Error

Metadata = Mapping[str, str | bytes] | Iterable[tuple[str, str | bytes]]
Headers = tuple[tuple[str, str | bytes], ...]

# gRPC's clock overflows far beyond this.
LONGEST_WAIT = 10**8
REFLECTION_METHODS = [
    f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
    for version in ("v1", "v1alpha")
]

_DEFAULT_PORTS = {"grpc": 80, "grpcs": 443}
_HEADER_NAME = re.compile(r"[0-9a-z_.-]+")
_SHORTEST_SECRET = 6
_LARGEST_PEM = 2**22
# A status travels as metadata, of which gRPC by default refuses more than 8 KiB.
_LARGEST_METADATA = 2**24
_LONGEST_SOCKET_PATH = 103  # on macOS; Linux takes 107
_FORMS = "grpc://host:port, grpcs://host:port with TLS, unix:PATH or unix-abstract:NAME"


class CannotConnectError(Error):
    """An address or an option is of no use. Its text never repeats a secret."""


def is_address(text: str) -> bool:
    return text.lower().startswith(("grpc://", "grpcs://", "unix:", "unix-abstract:"))


def is_loopback_host(host: str) -> bool:
    """Judge by its spelling alone: a name that is looked up may lead anywhere."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def is_channel(source: object) -> bool:
    grpc = sys.modules.get("grpc")
    return grpc is not None and isinstance(source, grpc.Channel)


def import_grpc() -> Any:
    try:
        return import_module("grpc")
    except ImportError:
        raise CannotConnectError("gRPC needs grpcio, which the `grpc` extra installs") from None


def checked_headers(metadata: Metadata | None) -> Headers:
    """Return metadata as gRPC takes it. Its own complaints would quote the values."""
    pairs = metadata.items() if isinstance(metadata, Mapping) else metadata or ()
    headers: list[tuple[str, str | bytes]] = []
    for pair in pairs:
        name, value = pair if isinstance(pair, tuple | list) and len(pair) == 2 else (None, None)
        if not isinstance(name, str) or not isinstance(value, str | bytes):
            raise TypeError("metadata must be a mapping, or pairs, of str names and str or bytes")
        name = name.lower()
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError("a header's name may have only letters, digits, '-', '_' and '.'")
        if name.endswith("-bin"):
            headers.append((name, value.encode() if isinstance(value, str) else value))
            continue
        # A token that was read from a file ends with a line break.
        text = (value if isinstance(value, str) else value.decode("latin-1")).strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError(f"the header {name} must be printable ASCII, or be named {name}-bin")
        headers.append((name, text))
    return tuple(headers)


def without_secrets(text: str, headers: Headers) -> str:
    """Hide the values of headers, which a server may quote in its complaint."""
    values = [v if isinstance(v, str) else v.decode(errors="replace") for _, v in headers]
    # The last word of "Bearer TOKEN" is the secret.
    for secret in (*values, *(value.rpartition(" ")[2] for value in values)):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return text


class ServerOptions:
    """What to send to a server, and whom to trust."""

    def __init__(
        self,
        metadata: Metadata | None,
        ca_file: str | os.PathLike[str] | None,
        cert_file: str | os.PathLike[str] | None,
        key_file: str | os.PathLike[str] | None,
        authority: str | None,
    ) -> None:
        self.headers = checked_headers(metadata)
        self._ca_file, self._cert_file, self._key_file = ca_file, cert_file, key_file
        self._authority = authority
        self._has_tls_files = any(each is not None for each in (ca_file, cert_file, key_file))

    def open_channel(self, address: str, largest_reply: int) -> Any:
        target = _target(address)
        grpc = import_grpc()
        options: list[tuple[str, object]] = [("grpc.max_receive_message_length", largest_reply)]
        options.append(("grpc.max_metadata_size", _LARGEST_METADATA))
        options.append(("grpc.absolute_max_metadata_size", _LARGEST_METADATA))
        # Otherwise a new channel would inherit the back-off of one that failed.
        options.append(("grpc.use_local_subchannel_pool", 1))
        if self._authority is not None:
            if not re.fullmatch(r"[!-~]+", self._authority):
                raise CannotConnectError("the authority must be a host name")
            options.append(("grpc.default_authority", self._authority))
        if self._uses_tls(address):
            return grpc.secure_channel(target, self._credentials(grpc), options)
        if self._has_tls_files:
            raise CannotConnectError("certificates are for TLS, so the address must be grpcs://")
        return grpc.insecure_channel(target, options)

    def _uses_tls(self, address: str) -> bool:
        scheme = address.lower().partition(":")[0]
        return scheme == "grpcs" or (scheme.startswith("unix") and self._has_tls_files)

    def _credentials(self, grpc: Any) -> Any:
        if self._key_file is not None and self._cert_file is None:
            raise CannotConnectError("a client key needs its certificate: cert_file, or --cert")
        return grpc.ssl_channel_credentials(
            _pem(self._ca_file, "CERTIFICATE"),
            # One file may hold both.
            _pem(self._key_file or self._cert_file, "PRIVATE KEY"),
            _pem(self._cert_file, "CERTIFICATE"),
        )

    def how_to_connect(self, address: str, details: str) -> str:
        """Advise on a connection that failed. gRPC gives the cause only as text."""
        details = details.lower()
        if not any(sign in details for sign in ("failed to connect", "resolving", "dns res")):
            return ""  # The server itself said that it is unavailable.
        for signs, advice in (
            (("connection refused", "no such file"), "nothing is listening there"),
            (("resolving", "dns res"), "check the name of the host"),
            (
                ("hostname verification", "not in peer certificate"),
                "if its certificate has another name, give that as authority, or --authority",
            ),
            (
                ("certificate_verify_failed",),
                "give the CA that signed the server's certificate as ca_file, or --cacert",
            ),
            (("wrong_version_number",), "for a server without TLS, use grpc://"),
        ):
            if any(sign in details for sign in signs):
                return advice
        if not self._uses_tls(address):
            return "for a server with TLS, use grpcs://"
        if self._cert_file is not None:
            return "the server may not accept this client certificate"
        return (
            "for a server without TLS, use grpc://; if it asks for a client certificate, give "
            "cert_file and key_file, or --cert and --client-key"
        )


class Connection:
    """A channel to a server. One that the caller gave is the caller's to close."""

    def __init__(self, server: Any, options: ServerOptions, largest_reply: int) -> None:
        self.address = server if isinstance(server, str) else None
        self.options = options
        self.channel = (
            server if self.address is None else options.open_channel(server, largest_reply)
        )
        self.is_closed = False
        # The services that the server lists, once reflection has asked.
        self.services: list[str] | None = None

    def advice(self, code: str, details: str, sent: Headers) -> str:
        """Say what to try after a failure."""
        if code in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
            if sent:
                return "check the credentials that were sent"
            return "send credentials with metadata, or -H"
        if code == "UNAVAILABLE" and self.address is not None:
            return self.options.how_to_connect(self.address, details)
        return ""

    def close(self) -> None:
        self.is_closed = True
        if self.address is not None:
            self.channel.close()


def _target(address: str) -> str:
    """Return a target that gRPC cannot take for another kind of address."""
    scheme, _, rest = address.partition(":")
    if scheme.lower() == "unix" and rest and rest.isprintable():
        return "unix:" + quote(_socket_path(rest[2:] if rest.startswith("///") else rest))
    if scheme.lower() == "unix-abstract" and rest and rest.isprintable():
        return "unix-abstract:" + quote(rest, safe="")
    try:
        parts = urlsplit(address)
        port = _DEFAULT_PORTS[parts.scheme] if parts.port is None else parts.port
        host = parts.hostname if parts.scheme in _DEFAULT_PORTS else None
        is_plain = parts.path in ("", "/") and not (
            parts.query or parts.fragment or "@" in parts.netloc
        )
    except (KeyError, ValueError):
        host, is_plain = None, False
    if not host or not is_plain:
        # The address is not repeated, since it may hold a password.
        raise CannotConnectError(f"a server's address is {_FORMS}, and no more")
    return f"dns:///[{host}]:{port}" if ":" in host else f"dns:///{host}:{port}"


def _socket_path(path: str) -> str:
    """A channel connects late, perhaps from another folder, so a whole path is used if it fits."""
    whole = os.path.join(os.getcwd(), path) if not os.path.isabs(path) else "/" + path.lstrip("/")
    if len(os.fsencode(whole)) <= _LONGEST_SOCKET_PATH:
        return whole
    return os.path.relpath(whole) if os.path.isabs(path) else path


def _pem(path: str | os.PathLike[str] | None, kind: str) -> bytes | None:
    if path is None:
        return None
    if "-----BEGIN" in os.fsdecode(path):
        raise CannotConnectError("give the path of a certificate or key, not its content")
    with open(path, "rb") as stream:
        data = stream.read(_LARGEST_PEM)
    name = repr(os.fsdecode(path))
    if f"{kind}-----".encode() not in data:
        raise CannotConnectError(f"{name} has no {kind.lower()} in PEM form")
    if kind == "PRIVATE KEY" and re.search(rb"ENCRYPTED PRIVATE KEY|4,ENCRYPTED", data):
        raise CannotConnectError(f"the key in {name} has a passphrase, which gRPC cannot take")
    return data.removeprefix(b"\xef\xbb\xbf")
