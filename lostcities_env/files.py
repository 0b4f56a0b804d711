"""Reading files of a bounded size, and writing files whole or not at all."""

import contextlib
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .errors import InputError

PARTIAL_SUFFIX = ".partial"
_TRIES_ON_WINDOWS = 100


def read_limited(path: Path, max_bytes: int) -> bytes:
    """Read a file, and refuse one that is too large. The caller adds its name to the error."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    if len(data) > max_bytes:
        raise InputError(f"the file is larger than the limit of {max_bytes:,} bytes")
    return data


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device, or a name for an open file, such as /dev/stdout."""
    names_open_file = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return names_open_file or (path.exists() and not path.is_file() and not path.is_dir())


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_file(path) as file:
        file.write(data)


@contextlib.contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file so that, after a crash at any moment, it holds the old content or all the new.

    A link is followed, a file keeps its permissions, and a stream is written to as it is.
    """
    if is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    partial = partial_beside(target)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, partial)
        _replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def partial_beside(target: Path) -> Path:
    """A hidden name under which to write what will then be renamed to `target`."""
    return target.with_name(f".{target.name[-50:]}.{secrets.token_hex(8)}{PARTIAL_SUFFIX}")


def _replace(source: Path, target: Path) -> None:
    """Windows refuses to replace a file that a reader has open, so there this waits a little."""
    if sys.platform == "win32":
        for _ in range(_TRIES_ON_WINDOWS):
            with contextlib.suppress(PermissionError):
                source.replace(target)
                return
            time.sleep(0.1)
    source.replace(target)


def unused(path: Path) -> Path:
    """`path`, or the first of path-2, path-3 ... that does not exist."""
    candidate = path
    number = 1
    while os.path.lexists(candidate):
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate
