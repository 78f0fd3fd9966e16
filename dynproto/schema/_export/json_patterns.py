"""Regular expressions for a JSON Schema, which are in the dialect of ECMAScript."""

import re

BASE64 = r"^(?:[A-Za-z0-9+/_-]{4})*(?:[A-Za-z0-9+/_-]{2}(?:==)?|[A-Za-z0-9+/_-]{3}=?)?$"
DURATION = r"^-?[0-9]{1,12}(?:\.[0-9]{1,9})?s$"
TIMESTAMP = (
    r"^[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])T(?:[01][0-9]|2[0-3])"
    r"(?::[0-5][0-9]){2}(?:\.[0-9]{1,9})?(?:Z|[+-][0-9]{2}:[0-9]{2})$"
)
FIELD_MASK = "^[^_]*$"

_SYNTAX = re.compile(r"[][\\^$.*+?(){}|/]")
# What RE2 and ECMAScript, with its flag u, both take and read alike.
_ESCAPE = r"\\(?:[][\\^$.*+?(){}|/dDwWsSfnrtv]|x[0-9a-fA-F]{2})"
_CLASS = rf"\[\^?+(?:(?!\\[dDwWsS]-[^]]|-\\[dDwWsS])(?:[^][\\]|\\-|{_ESCAPE}))++\]"
_SHARED = re.compile(
    rf"(?:[^][\\({{}}]|\((?!\?)|\(\?:|\{{\d++(?:,\d*+)?\}}|\\[bB]|{_ESCAPE}|{_CLASS})*+"
)


def is_portable(pattern: str) -> bool:
    """Tell whether a pattern for RE2 can stand in a JSON Schema as it is."""
    return _SHARED.fullmatch(pattern) is not None


def literal(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)


def integers(low: int, high: int) -> str:
    """Match the decimal integers from `low` to `high`."""
    choices = _naturals(max(low, 0), high)
    if negative := _naturals(max(-high, 1), -low):
        choices.append(f"-(?:{'|'.join(negative)})")
    return f"^(?:{'|'.join(choices)})$" if choices else "(?!)"


def _naturals(low: int, high: int) -> list[str]:
    """Each choice is a prefix, a range for one digit, and free digits."""
    choices = []
    if low <= 1 and high >= 99:
        free = len(str(high + 1)) - 2
        choices += ["0"] * (1 - low) + [f"[1-9][0-9]{{0,{free}}}"]
        low = 10 ** (free + 1)
    while low <= high:
        free = 0
        while low and low % 10 ** (free + 1) == 0 and low + 10 ** (free + 1) - 1 <= high:
            free += 1
        prefix, first = divmod(low // 10**free, 10)
        last = min(9, first + (high - low + 1) // 10**free - 1)
        digit = f"[{first}-{last}]" if last > first else str(first)
        choices.append(f"{prefix or ''}{digit}" + (f"[0-9]{{{free}}}" if free else ""))
        low += (last - first + 1) * 10**free
    return choices
