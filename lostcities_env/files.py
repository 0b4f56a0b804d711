"""Reading files of a bounded size, and writing files whole or not at all."""

import os
from pathlib import Path

from .errors import InputError

PARTIAL_SUFFIX = ".partial"


def read_limited(path: Path, max_bytes: int) -> bytes:
    """The caller adds the file's name to the error."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    if len(data) > max_bytes:
        raise InputError(f"the file is larger than the limit of {max_bytes:,} bytes")
    return data


def write_atomically(path: Path, data: bytes) -> None:
    """After a crash at any moment, `path` holds either its old content or all of the new."""
    partial = path.with_name(f".{path.name}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
