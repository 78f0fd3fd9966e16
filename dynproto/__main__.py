"""`python -m dynproto` is the `dynproto` command."""

from dynproto.cli import main

if __name__ == "__main__":
    main(prog_name="dynproto")
