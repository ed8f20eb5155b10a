"""Reading a pipe's or a socket's file object as the bytes arrive, where `read` would wait for all that it asks for."""

import io
import os
import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

# How long to wait before the library may look at `cancel` again.
_WAIT_MS = 20


class _PipeOrSocket:
    """Python's own file object of a pipe or a plain socket, whose descriptor shows when there is something to read."""

    def __init__(self, file: Any, connection: socket.socket | None) -> None:
        self._file, self._connection = file, connection
        self._is_buffered = self._may_hold_bytes = isinstance(file, io.BufferedReader)
        self._waiting_since: float | None = None
        self._poll = select.poll()
        self._poll.register(file, select.POLLIN)

    def read(self, size: int) -> bytes | Literal[False] | None:
        if not self._poll.poll(0) and not self._holds_bytes() and not self._wait():
            return False
        self._waiting_since = None
        data: bytes | None = self._file.read1(size) if self._is_buffered else self._file.read(size)
        # read1 empties the buffer, and never fills it.
        self._may_hold_bytes = self._may_hold_bytes and len(data or b"") == size
        return data

    def _wait(self) -> bool:
        """Whether bytes have come. The socket's time-out applies as if this were its own wait."""
        self._waiting_since = self._waiting_since or time.monotonic()
        if self._poll.poll(_WAIT_MS):
            return True
        patience = self._connection and self._connection.gettimeout()
        if patience and time.monotonic() - self._waiting_since >= patience:
            raise TimeoutError("timed out")
        return False

    def _holds_bytes(self) -> bool:
        """The buffer may have bytes from the user's own reads. Only a look that cannot block shows that."""
        if not self._may_hold_bytes:
            return False
        with _not_blocking(self._file.fileno(), self._connection):
            self._may_hold_bytes = bool(self._file.peek(1))
        return self._may_hold_bytes


@contextmanager
def _not_blocking(descriptor: int, connection: socket.socket | None) -> Iterator[None]:
    with ExitStack() as stack:
        if connection:
            stack.callback(connection.settimeout, connection.gettimeout())
            connection.settimeout(0)
        else:
            stack.callback(os.set_blocking, descriptor, os.get_blocking(descriptor))
            os.set_blocking(descriptor, False)
        yield


def reader_of_arrivals(file: Any) -> Callable[[int], bytes | Literal[False] | None]:
    """A `read` that returns what has come. Where a wait can be broken off, it returns False for "nothing yet"."""
    raw = file.raw if type(file) is io.BufferedReader else file
    connection = getattr(raw, "_sock", None) if type(raw) is socket.SocketIO else None
    if (type(raw) is io.FileIO or type(connection) is socket.socket) and hasattr(select, "poll") and not raw.closed:
        return _PipeOrSocket(file, connection).read
    # A class that changes `read` alone would be passed by with an inherited read1. And on a socket that does not
    # block, read1 takes "nothing yet" for the end.
    owner = next((base for base in type(file).__mro__ if "read" in vars(base)), object)
    has_read1 = "read1" in vars(owner) and (connection is None or connection.gettimeout() != 0)
    return file.read1 if has_read1 else file.read  # type: ignore[no-any-return]
