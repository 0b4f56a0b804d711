"""Games as checkpoints and pickles store them: rows of bytes, with the version of their layout."""

from typing import Any

import numpy as np

from .. import checks
from .._core.state import STATE, Array
from . import codec, migrations
from .rules import Rules

# Each version of a game's record has the fields of the one before it, and then some more.
LAST_FIELDS = {1: "decks", 2: "is_sampled"}
VERSION = max(LAST_FIELDS)


def stored(games: Array) -> dict[str, Any]:
    """A copy of the games, as plain data."""
    return {"version": VERSION, "rows": codec.raw(games).copy()}


def restored(content: Any, rules: Rules) -> Array:
    """The games that were stored. A field that their version lacks is filled in from the rules."""
    content = migrations.with_version(content)
    checks.version("the stored games' version", content["version"], VERSION)
    rows = np.asarray(content["rows"])
    # The bytes after the last field are padding, and hold nothing.
    used = _end_of(LAST_FIELDS[content["version"]])
    games = codec.blank_games(rules, len(rows))
    codec.raw(games)[:, :used] = rows[:, :used]
    return games


def _end_of(field: str) -> int:
    field_type, offset = STATE.fields[field]  # type: ignore[index, misc]
    return offset + field_type.itemsize
