"""Calls to a model that run side by side, and that stop together."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Self, TypeVar

T = TypeVar("T")


class Calls:
    """A context in which up to `concurrency` jobs run at a time, in the order that they came.

    Once one has failed, or the context is left, no other begins. Those under way are waited for,
    so that their replies reach the log.
    """

    def __init__(self, concurrency: int) -> None:
        # With one at a time there is no thread, since a user's function may be tied to its own.
        self._pool = ThreadPoolExecutor(concurrency) if concurrency > 1 else None
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._failure = self._failure or CancelledError()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def begin(self, job: Callable[[], T]) -> Callable[[], T]:
        """Queue a job. The function that is returned waits for its result."""
        return self._pool.submit(self._run, job).result if self._pool else job

    def raise_if_stopped(self) -> None:
        if self._failure:
            raise self._failure

    def _run(self, job: Callable[[], T]) -> T:
        try:
            return job()
        except BaseException as error:
            self._failure = self._failure or error
            raise
