"""Commands that we print for users to paste into their shell."""

import re
import shlex
import sys
from pathlib import Path

_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=-]+")


def command(*arguments: str | Path) -> str:
    """A `lostcities` command, quoted for this platform."""
    return " ".join(["lostcities", *map(_quoted, arguments)])


def _quoted(argument: str | Path) -> str:
    text = str(argument)
    if isinstance(argument, Path) and text.startswith("-"):
        text = f"./{text}"  # or it would be read as a flag
    if sys.platform != "win32":
        return shlex.quote(text)
    # Double quotes are the only kind that both cmd and PowerShell understand.
    return text if _PLAIN_ON_WINDOWS.fullmatch(text) else '"{}"'.format(text.replace('"', '""'))
