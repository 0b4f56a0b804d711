"""One BLAS thread for our small products. Others gain nothing, and spin beside a busy core."""

import contextlib
import functools
import threading
from typing import Any

from threadpoolctl import ThreadpoolController


@functools.cache
def loaded_libraries() -> ThreadpoolController:
    """The BLAS libraries that were loaded at the first call. Finding them takes milliseconds."""
    return ThreadpoolController().select(user_api="blas")


@functools.cache
def _no_libraries() -> ThreadpoolController:
    return loaded_libraries().select(user_api=[])


def _set_threads(counts: list[tuple[Any, int]]) -> None:
    """Set each library's count, and leave any thread free to change it.

    In threadpoolctl, a thread that sets a count becomes the only one that can, until it leaves a
    `limit` block. This block has no libraries, so it undoes nothing else.
    """
    if counts:
        with _no_libraries().limit():
            for library, count in counts:
                library.set_num_threads(count)


class _OneThread(contextlib.ContextDecorator):
    """The count is the whole process's, so the first to enter sets it and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entered = 0
        self._before: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._entered:
                libraries = loaded_libraries().lib_controllers
                counts = [(library, library.num_threads) for library in libraries]
                self._before = [(library, count) for library, count in counts if count != 1]
                _set_threads([(library, 1) for library, _ in self._before])
            self._entered += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._entered -= 1
            if not self._entered:
                _set_threads(self._before)


one_thread = _OneThread()
