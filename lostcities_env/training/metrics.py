"""What a run logs about its games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..evaluation.result import Result
from ..game.vector import Finished

Row = dict[str, Any]


def game_metrics(finished: Sequence[Finished], rounds: int) -> dict[str, float]:
    """Means for one player and one round. Empty if no game has ended."""
    if not sum(len(part.rows) for part in finished):
        return {}
    games = Finished(*map(np.concatenate, zip(*finished, strict=True)))
    totals = {
        "score": games.scores,
        "expeditions": games.expeditions,
        "wagers": games.wagers,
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
