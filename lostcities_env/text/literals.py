"""Values as people type them, in a config or in the options of a spec."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
WHOLE_NUMBER = re.compile(rf"[-+]?{_DIGITS}")
NUMBER = re.compile(
    rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,3}})?"
)
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOT_FINITE = {".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}
_NAMED_VALUES = _WORDS | _NOT_FINITE | dict.fromkeys(("null", "~"))
_IN_ANOTHER_BASE = re.compile(r"0x[0-9a-fA-F]{1,32}|0o[0-7]{1,32}")
# A quoted value that begins after a separator, or else any one character.
_PIECE = re.compile(r"""(?<![^\s,=\[{])(?:"[^"]*"|'[^']*')|.""", re.DOTALL)


def typed(text: str) -> Any:
    """A number, a boolean or None if the text spells one. 3e-4 is a number, and 010 is ten."""
    if len(text) <= 64 and NUMBER.fullmatch(text):
        return int(text) if WHOLE_NUMBER.fullmatch(text) else float(text)
    if _IN_ANOTHER_BASE.fullmatch(text):
        return int(text, base=0)
    return _NAMED_VALUES.get(text.lower(), str(text))


def key_and_value(text: str) -> tuple[str, str]:
    """The two sides of KEY=VALUE, without spaces around them. A missing side is empty."""
    key, _, value = text.partition("=")
    return key.strip(), value.strip()


def pieces(text: str) -> list[str]:
    """Split text into its characters, but keep each quoted value in one piece."""
    return _PIECE.findall(text)


def split_commas(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    parts = [""]
    depth = 0
    for piece in pieces(text):
        if piece in ("[", "{"):
            depth += 1
        elif piece in ("]", "}"):
            depth -= 1
        if piece == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts]


def plain_data(value: Any) -> Any:
    """The same value, or nest of them, with Python's numbers for NumPy's, and text for paths."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray):
        return plain_data(list(value) if value.ndim else value[()])
    if isinstance(value, np.generic):
        # Going through text keeps a float32 of 0.1 from becoming 0.10000000149.
        return float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, Mapping):
        return {key: plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    return value
