"""Runs programs that use `google.protobuf` on dynproto, unchanged."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.dropin._install import InstallError as InstallError
    from dynproto.dropin._install import install as install
    from dynproto.dropin._launch import environment as environment
    from dynproto.dropin._launch import run as run

offer(
    __name__,
    {
        "_install": "InstallError install",
        "_launch": "environment run",
    },
    uses_core=False,
)
