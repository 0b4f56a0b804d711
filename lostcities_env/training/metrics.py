"""What a run logs about its games."""

import math
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.state import Array
from ..evaluation.result import Result
from ..game.vector import Finished

Row = dict[str, Any]
EVALUATION_METRICS = ("win_rate", "win_rate_low", "win_rate_high", "margin")
SCHEDULED_METRICS = ("learning_rate", "entropy_weight", "expedition_cost", "wager_bonus")
RUN_METRICS = (
    *("turns", "seconds", "turns_per_second", "progress"),
    *EVALUATION_METRICS,
    *SCHEDULED_METRICS,
)


def game_metrics(
    finished: Sequence[Finished], own_seats: Sequence[Array], rounds: int
) -> dict[str, float]:
    """Means for one round, over the learner's seats, which `own_seats` marks as [games, 2]."""
    if not sum(len(part.rows) for part in finished):
        return {"finished_rounds": 0}
    games, own = Finished(*map(np.concatenate, zip(*finished, strict=True))), np.vstack(own_seats)
    totals = {
        "score": games.scores[own],
        "expeditions": games.expeditions[own],
        "wagers": games.wagers[own],
        "length": games.turns,
        "piles_closed": games.closed_rounds,
    }
    means = {name: float(values.mean()) / rounds for name, values in totals.items()}
    return means | {"finished_rounds": len(games.rows) * rounds}


def evaluation_metrics(result: Result) -> dict[str, float]:
    values = result.win_rate, *result.win_rate_ci, result.margin
    return dict(zip(EVALUATION_METRICS, values, strict=True))


def win_rate_text(row: Row) -> str:
    return f"{row['win_rate']:.1%} ({row['win_rate_low']:.1%} to {row['win_rate_high']:.1%})"


def fault_in(row: Row) -> str | None:
    """Why a row that was read from a file cannot be one that a run logged."""
    for name, value in row.items():
        if type(value) not in (int, float) or not abs(value) < 1e300:
            return f"{name} is {reprlib.repr(value)}, which is not a finite number"
    rates = ("win_rate", "win_rate_low", "win_rate_high") if "win_rate" in row else ()
    for name in ("seconds", *rates):
        if not 0 <= row.get(name, -1) <= (1 if name in rates else math.inf):
            return f"{name} is missing, or out of range"
    return None
