"""The commands that run or call another program."""
