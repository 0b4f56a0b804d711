"""A file of a model's replies, so that no call is paid for twice.

It has a line of JSON for its header, and then one for each call.
"""

import hashlib
import json
import os
import threading
from pathlib import Path
from typing import Any

from .. import checks
from ..errors import InputError

FORMAT = "lostcities-calls"
VERSION = 1
_CALL_KEYS = ("turn", "prompt", "reply")
_ONE_WRITER = threading.Lock()


class CallLog:
    """The calls of one model. Making it reads the file, or else begins a new one."""

    def __init__(self, path: Path, model: str) -> None:
        self._path = path.expanduser().absolute()
        self._replies: dict[bytes, str] = {}
        try:
            self._open(model)
        except OSError as error:
            raise InputError(f"cannot use {path} as a log: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def reply_to(self, turn: str, prompt: str) -> str | None:
        """The reply that this prompt got in this turn of this game, if it has been asked."""
        return self._replies.get(_key(turn, prompt))

    def add(self, turn: str, prompt: str, reply: str) -> None:
        self._append(_line({"turn": turn, "prompt": prompt, "reply": reply}))
        self._replies.setdefault(_key(turn, prompt), reply)

    def _open(self, model: str) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b") as file:
            file.seek(0)
            header = file.readline()
            if not header:
                file.write(_line({"format": FORMAT, "version": VERSION, "model": model}))
                return
            _require_header(_parsed(header), model)

            last_line = header
            for number, line in enumerate(file, start=2):
                if line.strip() and not self._remember(_parsed(line)):
                    if line.endswith(b"\n"):
                        raise InputError(f"line {number} is not a call; delete it to go on")
                    file.truncate(file.tell() - len(line))  # the write of the last call was cut off
                    break
                last_line = line
            if not last_line.endswith(b"\n"):
                file.write(b"\n")

    def _remember(self, call: dict[str, Any]) -> bool:
        """Take in a line of the file, and return whether it was a call."""
        if not all(isinstance(call.get(key), str) for key in _CALL_KEYS):
            return False
        self._replies.setdefault(_key(call["turn"], call["prompt"]), call["reply"])
        return True

    def _append(self, line: bytes) -> None:
        with _ONE_WRITER, self._path.open("ab") as file:
            file.write(line)
            file.flush()
            os.fsync(file.fileno())


def _require_header(header: dict[str, Any], model: str) -> None:
    if header.get("format") != FORMAT:
        raise InputError("it is not a log of a model's calls; name a new file")
    checks.version("its version", header.get("version"), VERSION)
    if header.get("model") != model:
        raise InputError(
            f"it is the log of {header.get('model')!r}, and not of {model!r}. "
            "Give each model a log of its own"
        )


def _key(turn: str, prompt: str) -> bytes:
    """A digest, so that the prompts of a long log need not stay in memory."""
    return hashlib.sha256(_line({turn: prompt})).digest()


def _line(content: dict[str, Any]) -> bytes:
    return f"{json.dumps(content)}\n".encode()


def _parsed(line: bytes) -> dict[str, Any]:
    """A line's object, which is empty if it holds none."""
    try:
        content = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
