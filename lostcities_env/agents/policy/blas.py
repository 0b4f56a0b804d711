"""One BLAS thread for our small products. Others gain nothing, and spin beside a busy core."""

import contextlib
import functools
import threading
from typing import Any

from threadpoolctl import ThreadpoolController


@functools.cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


class _OneThread(contextlib.ContextDecorator):
    """The count is the whole process's, so the first to enter sets it and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entered = 0
        self._before: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._entered:
                counts = [(library, library.num_threads) for library in _libraries()]
                self._before = [(library, count) for library, count in counts if count != 1]
                for library, _ in self._before:
                    library.set_num_threads(1)
            self._entered += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._entered -= 1
            if not self._entered:
                for library, count in self._before:
                    library.set_num_threads(count)


one_thread = _OneThread()
