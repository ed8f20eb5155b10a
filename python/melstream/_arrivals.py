"""Reading a pipe's or a socket's file object as the bytes arrive, where `read` would wait for all that it asks for."""

import io
import os
import select
import socket
from collections.abc import Callable
from typing import Any, Literal

# How long to wait before the library may look at `cancel` again.
_WAIT_MS = 20


class _PipeOrSocket:
    """Python's own file object of a blocking pipe or socket, whose descriptor shows when there is something to read."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._is_buffered = isinstance(file, io.BufferedReader)
        self._may_hold_bytes = self._is_buffered
        self._poll = select.poll()
        self._poll.register(file, select.POLLIN)

    def read(self, size: int) -> bytes | Literal[False] | None:
        if not self._poll.poll(0) and not self._holds_bytes() and not self._poll.poll(_WAIT_MS):
            return False
        data: bytes | None = self._file.read1(size) if self._is_buffered else self._file.read(size)
        # read1 empties the buffer, and never fills it.
        self._may_hold_bytes = self._may_hold_bytes and len(data or b"") == size
        return data

    def _holds_bytes(self) -> bool:
        """The buffer may have bytes from the user's own reads. Only a look that cannot block shows that."""
        if self._may_hold_bytes:
            os.set_blocking(self._file.fileno(), False)
            try:
                self._may_hold_bytes = bool(self._file.peek(1))
            finally:
                os.set_blocking(self._file.fileno(), True)
        return self._may_hold_bytes


def reader_of_arrivals(file: Any) -> Callable[[int], bytes | Literal[False] | None]:
    """A `read` that returns what has come. Where a wait can be broken off, it returns False for "nothing yet"."""
    raw = file.raw if type(file) is io.BufferedReader else file
    is_plain = type(raw) is io.FileIO or type(getattr(raw, "_sock", None)) is socket.socket
    if type(raw) in (io.FileIO, socket.SocketIO) and is_plain and hasattr(select, "poll") and not raw.closed:
        if os.get_blocking(raw.fileno()):
            return _PipeOrSocket(file).read
        if type(raw) is io.FileIO:  # Its read1 would take "nothing yet" for the end.
            return file.read  # type: ignore[no-any-return]
    # A class that changes `read` alone would be passed by with an inherited read1.
    owner = next((base for base in type(file).__mro__ if "read" in vars(base)), object)
    return file.read1 if "read1" in vars(owner) else file.read  # type: ignore[no-any-return]
