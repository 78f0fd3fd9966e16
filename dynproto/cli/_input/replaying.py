"""A stream whose start is read twice: once to find its type, and once for its records."""

import io
from collections import deque
from typing import Any


class Replay(io.RawIOBase):
    """It keeps what is read until `rewind`, since a pipe cannot go back."""

    def __init__(self, stream: Any, name: str) -> None:
        self.name, self._stream = name, stream
        self._kept: deque[bytes] = deque()
        self._is_rewound = False

    def rewind(self) -> None:
        self._is_rewound = True

    def read(self, size: int = -1) -> bytes:
        if self._is_rewound and self._kept:
            return self._kept.popleft()
        data: bytes = getattr(self._stream, "read1", self._stream.read)(size)
        if data and not self._is_rewound:
            self._kept.append(data)
        return data
