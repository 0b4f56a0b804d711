"""Reading files of a bounded size, and writing files whole or not at all."""

import contextlib
import os
import secrets
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from .errors import InputError

PARTIAL_SUFFIX = ".partial"
_TRIES_ON_WINDOWS = 100
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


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
    """Write a file so that, after a crash at any moment, it holds the old content or all the new.

    A link is followed, a file keeps its permissions, and a stream is written to as it is.
    """
    if is_stream(path):
        with path.open("ab") as stream:
            stream.write(data)
        return
    target = Path(os.path.realpath(path))
    with _written_beside(target, lambda file: file.write(data), shown_as=path) as partial:
        if target.is_file():
            shutil.copymode(target, partial)
        _replace(partial, target)


def write_new(path: Path, write: Callable[[BinaryIO], object]) -> Path:
    """Write a whole file that replaces none, not even one that appears while `write` works.

    Returns its name: `path`, or else the first of path-2, path-3 ... that is free.
    """
    with _written_beside(path, write, shown_as=path) as partial:
        while True:
            target = unused(path)
            with contextlib.suppress(FileExistsError):
                target.touch(exist_ok=False)  # of two writers, only one gets the name
                break
        _replace(partial, target)
    return target


@contextlib.contextmanager
def _written_beside(
    target: Path, write: Callable[[BinaryIO], object], shown_as: Path
) -> Iterator[Path]:
    """Yield a hidden file that holds all that `write` wrote. Errors name the file `shown_as`."""
    try:
        with partial_beside(target) as partial:
            with partial.open("xb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
            yield partial
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(shown_as)) from error


@contextlib.contextmanager
def partial_beside(target: Path) -> Iterator[Path]:
    """Yield a hidden name for a file or a folder that will be renamed to `target`.

    Whatever still has that name at the end is removed, even if a signal ends the process.
    """
    partial = target.with_name(f".{target.name[-50:]}.{secrets.token_hex(8)}{PARTIAL_SUFFIX}")

    def remove() -> None:
        if os.path.isdir(partial):
            shutil.rmtree(partial, ignore_errors=True)
        elif os.path.lexists(partial):
            partial.unlink()

    with _before_dying(remove):
        try:
            yield partial
        finally:
            remove()


@contextlib.contextmanager
def _before_dying(tidy: Callable[[], None]) -> Iterator[None]:
    """Call `tidy` if a signal that the program does not handle comes to end the process."""
    own_process = os.getpid()

    def tidy_and_die(number: int, _frame: object) -> None:
        if os.getpid() == own_process:  # a forked child inherits this handler
            tidy()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    taken = []
    if threading.current_thread() is threading.main_thread():  # no other may set a handler
        taken = [number for number in _STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, tidy_and_die)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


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
