"""The door for the games and environments that earlier releases stored."""

import sys
from typing import Any

import numpy as np

from .._core.state import Array
from . import codec

_VERSION_BY_SIZE = {464: 1, 472: 2}  # of the only two records that were stored without a version


def with_version(content: Any) -> dict[str, Any]:
    """Stored games with their version. Before 0.5.0 they were a bare array or tensor."""
    if isinstance(content, dict):
        return content
    games = np.asarray(content)
    rows = games if games.ndim == 2 else codec.raw(games)
    return {"version": _VERSION_BY_SIZE[rows.shape[1]], "rows": rows}


def with_private_seats(state: dict[str, Any]) -> dict[str, Any]:
    """An environment's attributes, of which two had public names before 0.5.0."""
    renamed = {"opponent": "_opponent", "seat": "_seat"}
    return {renamed.get(name, name): value for name, value in state.items()}


class _Swapper:
    """Release 0.4.0 pickled one of these for an opponent without `new_game()`."""


sys.modules["lostcities_env.agents.variables"] = sys.modules[__name__]  # where pickles look for it


def without_swappers(memories: tuple[tuple[object, Array], ...]) -> tuple[Any, ...]:
    """A batch's memories without those of a `_Swapper`. The opponent itself holds their values."""
    return tuple(
        (owner, players)
        for owner, players in memories
        if not any(type(player) is tuple for player in players.flat)
    )
