"""Writing a file whole or not at all."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterable


def replace_file(path: str | os.PathLike[str], pieces: Iterable[bytes | bytearray | memoryview]) -> None:
    """Writes a file beside the path and renames it, so that nobody ever sees a part of it."""
    path = os.path.realpath(path)
    old = os.stat(path) if os.path.exists(path) else None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = os.path.join(os.path.dirname(path), f".melstream-{os.urandom(8).hex()}.part")
    try:
        with open(draft, "xb") as file:
            if old:
                with contextlib.suppress(OSError):  # Some file systems have no permissions.
                    os.chmod(draft, stat.S_IMODE(old.st_mode))
            file.writelines(pieces)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)
