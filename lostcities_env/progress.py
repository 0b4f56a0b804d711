"""One progress bar, in a terminal or in a notebook."""

import contextlib
import math
import sys
import time
from collections.abc import Callable, Iterator
from html import escape
from typing import Any, Protocol

from .text import shell

_LEAST_SECONDS_BETWEEN_LINES = 3
_MOST_SECONDS_BETWEEN_LINES = 60
_SHARE_BETWEEN_LINES = 0.05
_SECONDS_BETWEEN_REDRAWS = 0.25


class ShowProgress(Protocol):
    """How all work inside the package reports its progress."""

    def __call__(self, done: float, total: float, status: str = "") -> None: ...


def show_nothing(done: float, total: float, status: str = "") -> None:
    pass


def with_total(on_progress: Callable[[Any], object] | None) -> ShowProgress:
    """A user's callback that takes only the work done, as a `ShowProgress`."""

    def show(done: float, total: float, status: str = "") -> None:
        if on_progress:
            on_progress(done)

    return show


def as_part(show_progress: ShowProgress, begin: float, size: float, whole: float) -> ShowProgress:
    """Show the progress of one piece of work, which has this beginning and size within a whole."""

    def show(done: float, total: float, status: str = "") -> None:
        show_progress(begin + size * done / total, whole)

    return show


def note(message: object) -> None:
    with contextlib.suppress(OSError):  # the terminal may have gone, and the work should go on
        print(message, file=sys.stderr, flush=True)


@contextlib.contextmanager
def progress_bar(unit: str, shown: bool = True) -> Iterator[ShowProgress]:
    """Yield `show(done, total)`. Where no bar can be drawn, a command prints a few lines."""
    # These are imported late, so that the environments start sooner.
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if shown and console.is_jupyter:
        yield _NotebookBar(unit)
    # Rich takes any file for a terminal under FORCE_COLOR, which a notebook's kernel sets.
    elif shown and console.is_terminal and console.file.isatty():
        bar = progress.Progress(
            progress.BarColumn(20),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            redirect_stdout=False,
        )
        task = bar.add_task(unit, total=None)

        def show(done: float, total: float, status: str = "") -> None:
            bar.update(task, completed=done, total=total, description=status or unit)
            bar.live.transient = not status  # a status is worth keeping on the screen

        bar.start()
        try:
            yield show
        finally:
            with contextlib.suppress(OSError):  # a run saves itself when its terminal closes
                bar.stop()
    elif shown and shell.is_running_a_command():
        yield _Lines(unit)
    else:
        yield show_nothing


class _NotebookBar:
    """One output that is redrawn in place, and that needs no widgets."""

    def __init__(self, unit: str) -> None:
        from IPython.display import DisplayHandle

        self._unit = unit
        self._output = DisplayHandle()
        self._due = -math.inf

    def __call__(self, done: float, total: float, status: str = "") -> None:
        if done < total and time.monotonic() < self._due:
            return
        text = _text(done, total, self._unit, status)
        html = f'<progress value="{done}" max="{total}"></progress> {escape(text)}'
        draw = self._output.display if self._due == -math.inf else self._output.update
        draw({"text/html": html, "text/plain": text}, raw=True)
        self._due = time.monotonic() + _SECONDS_BETWEEN_REDRAWS


class _Lines:
    """For a log file: a line for each twentieth of the work, or else each minute."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._share = -math.inf
        self._printed_at = time.monotonic()

    def __call__(self, done: float, total: float, status: str = "") -> None:
        has_moved = done / total >= self._share + _SHARE_BETWEEN_LINES
        wait = _LEAST_SECONDS_BETWEEN_LINES if has_moved else _MOST_SECONDS_BETWEEN_LINES
        if time.monotonic() > self._printed_at + wait or (status and done >= total):
            self._printed_at = time.monotonic()
            self._share = done / total
            note(_text(done, total, self._unit, status))


def _text(done: float, total: float, unit: str, status: str) -> str:
    share = f"{min(done / total, 1):.0%}"
    return f"{share}: {status}" if status else f"{share} of {total:,.0f} {unit}"
