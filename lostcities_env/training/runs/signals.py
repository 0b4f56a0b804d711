"""The signals that end a run, held back until it can save."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator

# Schedulers warn with these. One that the program ignores or handles itself is left to it.
_IF_UNCLAIMED = ("SIGUSR1", "SIGUSR2", "SIGXCPU")


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run, after it had saved."""

    def __init__(self, message: str, signal_name: str) -> None:
        super().__init__(message)
        self.exit_code = 128 + signal.Signals[signal_name]


def raise_if_received(received: list[str], how_to_go_on: str) -> None:
    if received:
        raise Interrupted(f"Stopped by {received[0]}, and saved. {how_to_go_on}", received[0])


def when_parent_dies(action: Callable[[], object]) -> None:
    """The parent holds the other end of our standard input, and never writes to it."""

    def watch() -> None:
        os.read(0, 1)
        action()

    threading.Thread(target=watch, daemon=True).start()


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
    offered = (getattr(signal, name) for name in _IF_UNCLAIMED if hasattr(signal, name))
    numbers += [number for number in offered if signal.getsignal(number) == signal.SIG_DFL]
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
