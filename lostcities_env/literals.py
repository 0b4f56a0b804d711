"""Values as people type them, in a config or in the options of a spec."""

import re
from typing import Any

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
WHOLE_NUMBER = re.compile(rf"[-+]?{_DIGITS}")
NUMBER = re.compile(
    rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,3}})?"
)
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WORDS_AND_NULLS = _WORDS | dict.fromkeys(("null", "~"))
_PIECE = re.compile(r"""(?<![^\s,=\[{])(?:"[^"]*"|'[^']*')|.""", re.DOTALL)


def typed(text: str) -> Any:
    """A number, a boolean or None if the text spells one. 3e-4 is a number, and 010 is ten."""
    if len(text) <= 64 and NUMBER.fullmatch(text):
        return int(text) if WHOLE_NUMBER.fullmatch(text) else float(text)
    return _WORDS_AND_NULLS.get(text.lower(), str(text))


def pieces(text: str) -> list[str]:
    """The text's characters, but that a quoted value stays in one piece."""
    return _PIECE.findall(text)


def split_commas(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    parts, depth = [""], 0
    for piece in pieces(text):
        depth += (piece in ("[", "{")) - (piece in ("]", "}"))
        if piece == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts]
