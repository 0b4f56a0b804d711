"""What a run logs about its games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.state import Array
from ..evaluation.result import Result
from ..game.vector import Finished

Row = dict[str, Any]


def game_metrics(
    finished: Sequence[Finished], own_seats: Sequence[Array], rounds: int
) -> dict[str, float]:
    """Means for one round, over the learner's seats, which `own_seats` marks as [games, 2]."""
    if not sum(len(part.rows) for part in finished):
        return {}
    games, own = Finished(*map(np.concatenate, zip(*finished, strict=True))), np.vstack(own_seats)
    totals = {
        "score": games.scores[own],
        "expeditions": games.expeditions[own],
        "wagers": games.wagers[own],
        "length": games.turns,
        "piles_closed": games.closed_rounds,
    }
    return {name: float(values.mean()) / rounds for name, values in totals.items()}


def evaluation_metrics(result: Result) -> dict[str, float]:
    low, high = result.win_rate_ci
    return {
        "win_rate": result.win_rate,
        "win_rate_low": low,
        "win_rate_high": high,
        "margin": result.margin,
    }


def win_rate_text(row: Row) -> str:
    return f"{row['win_rate']:.1%} ({row['win_rate_low']:.1%} to {row['win_rate_high']:.1%})"
