"""How a run is told to stop: by signals, held back until it can save, or by its parent."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Child = subprocess.Popen[bytes]

# Cluster schedulers warn with these. We take each only if the user's program has no handler for it.
_IF_UNCLAIMED = ("SIGUSR1", "SIGUSR2", "SIGXCPU")
_replaced: list[dict[signal.Signals, Any]] = []  # the handlers from before each of ours


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run, after it had saved."""

    def __init__(self, message: str, signal_name: str) -> None:
        super().__init__(message)
        self.exit_code = 128 + signal.Signals[signal_name]


def raise_if_received(received: list[str], how_to_go_on: str) -> None:
    if received:
        raise Interrupted(f"Stopped by {received[0]}, and saved. {how_to_go_on}", received[0])


def start_child(module: str, *arguments: object, env: Mapping[str, str], **options: Any) -> Child:
    """Run a module in a new Python process, which a terminal's Ctrl-C reaches only through us.

    We hold its standard input open. It stops when that closes: see `when_parent_lets_go`.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        env={**env, "PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        **options,
    )


def when_parent_lets_go(action: Callable[[], object]) -> None:
    """Call `action` once the parent closes our standard input, as it also does by dying."""
    # On Windows, loading a BLAS library deadlocks while a thread is reading the standard input.
    # So the pipe moves to another descriptor first.
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        os.read(pipe, 1)
        action()

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def deferred() -> Iterator[list[str]]:
    """Collects the names of the signals received. A second Ctrl-C stops at once."""
    received: list[str] = []

    def note(number: int, _frame: object) -> None:
        if number == signal.SIGINT and "SIGINT" in received:
            raise KeyboardInterrupt
        received.append(signal.Signals(number).name)

    with _handled_by(note):
        yield received


@contextlib.contextmanager
def as_ctrl_c() -> Iterator[None]:
    """Within this, every signal to stop raises `KeyboardInterrupt`."""
    with _handled_by(signal.default_int_handler):
        yield


@contextlib.contextmanager
def _handled_by(handler: Callable[[int, Any], object]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup, a hang-up stays ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    offered = (getattr(signal, name) for name in _IF_UNCLAIMED if hasattr(signal, name))
    numbers += [number for number in offered if signal.getsignal(number) == signal.SIG_DFL]
    before = {number: signal.signal(number, handler) for number in numbers}
    _replaced.append(before)
    try:
        yield
    finally:
        _give_back(keep=len(_replaced) - 1)


def _give_back(keep: int = 0) -> None:
    while len(_replaced) > max(keep, 0):
        for number, handler in _replaced.pop().items():
            signal.signal(number, handler)


if hasattr(os, "register_at_fork"):  # with our handlers, a user's process could not be terminated
    os.register_at_fork(after_in_child=_give_back)
