"""Ctrl-C, SIGTERM and a hang-up, held back until the run can save."""

import contextlib
import signal
import threading
from collections.abc import Iterator


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run, after it had saved."""

    def __init__(self, message: str, signal_name: str) -> None:
        super().__init__(message)
        self.exit_code = 128 + signal.Signals[signal_name]


def raise_if_signal(reason: str, how_to_go_on: str) -> None:
    if reason in signal.Signals.__members__:
        raise Interrupted(f"Stopped by {reason}, and saved. {how_to_go_on}", reason)


@contextlib.contextmanager
def deferred() -> Iterator[list[str]]:
    """Collects the names of the signals received. A second Ctrl-C stops at once."""
    received: list[str] = []
    if threading.current_thread() is not threading.main_thread():
        yield received
        return

    def note(number: int, _frame: object) -> None:
        if number == signal.SIGINT and "SIGINT" in received:
            raise KeyboardInterrupt
        received.append(signal.Signals(number).name)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
