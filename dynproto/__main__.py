"""The `dynproto` command, which is also `python -m dynproto`."""

import sys
from contextlib import suppress
from importlib import import_module


def main() -> None:
    """`run` only starts another program, so it does without the parser unless that fails."""
    words = sys.argv[2:]
    if sys.argv[1:2] == ["run"] and words and not words[0].startswith("-"):
        with suppress(OSError):
            import_module("dynproto.dropin._launch").run(words)
    import_module("dynproto.cli").main(prog_name="dynproto")


if __name__ == "__main__":
    main()
