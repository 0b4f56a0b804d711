"""Commands for users to paste, and options named as the user would write them."""

import contextlib
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=-]+")
_commands: list[bool] = []


@contextlib.contextmanager
def running_a_command() -> Iterator[None]:
    """Within this, in every thread, messages speak of flags and not of Python's arguments."""
    _commands.append(True)
    try:
        yield
    finally:
        _commands.pop()


def is_running_a_command() -> bool:
    return bool(_commands)


def option(name: str, value: object = None) -> str:
    """An option as a flag, such as "--trust-code", or in Python, such as "trust_code=True"."""
    if not is_running_a_command():
        return f"the argument {name}" if value is None else f"{name}={value!r}"
    flag = f"--{name.replace('_', '-')}"
    return flag if value in (None, True) else f"{flag} {_quoted(str(value))}"


def command(*arguments: str | Path) -> str:
    """A `lostcities` command, quoted for this platform."""
    return " ".join(["lostcities", *map(_quoted, arguments)])


def _quoted(argument: str | Path) -> str:
    text = str(argument)
    if isinstance(argument, Path) and text.startswith("-"):
        text = f"./{text}"  # or it would be read as a flag
    if sys.platform != "win32":
        return shlex.quote(text)
    if _PLAIN_ON_WINDOWS.fullmatch(text):
        return text
    # Double quotes are the only kind that both cmd and PowerShell understand.
    escaped = text.replace('"', '""')
    return f'"{escaped}"'
