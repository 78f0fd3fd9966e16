"""The `dynproto` command: arguments and display, no logic."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.cli._group import main as main

offer(__name__, {"_group": "main"}, uses_core=False)
