"""What a run logs about its games."""

import math
import reprlib
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from .._core.state import Array
from ..evaluation.result import Result, mean_win_rate
from ..game.vector import Finished

Row = dict[str, Any]
EVALUATION_METRICS = ("win_rate", "win_rate_low", "win_rate_high", "margin")
PLAY_METRICS = ("score", "expeditions", "wagers")  # what the curriculum and the health follow
SCHEDULED_METRICS = ("learning_rate", "entropy_weight", "expedition_cost", "wager_bonus")
RUN_METRICS = (
    "turns",
    "seconds",
    "turns_per_second",
    "progress",
    *EVALUATION_METRICS,
    *SCHEDULED_METRICS,
)


class Ended(NamedTuple):
    """Training games that ended in one step."""

    games: Finished
    own_seats: Array  # [games, 2]: those that the learner played
    rounds: int  # in each game


def game_metrics(steps: Sequence[Ended]) -> dict[str, float]:
    """Means for one round, over the learner's seats."""
    by_field = zip(*(step.games for step in steps), strict=True)
    games = Finished(*(np.concatenate(parts) for parts in by_field))
    if not len(games.rows):
        return {"finished_rounds": 0}
    own = np.vstack([step.own_seats for step in steps])
    rounds = np.concatenate([np.full(len(step.games.rows), step.rounds) for step in steps])
    own_rounds = rounds @ own.sum(axis=1)
    return {
        "score": float(games.scores[own].sum() / own_rounds),
        "expeditions": float(games.expeditions[own].sum() / own_rounds),
        "wagers": float(games.wagers[own].sum() / own_rounds),
        "length": float(games.turns.sum() / rounds.sum()),
        "piles_closed": float(games.closed_rounds.sum() / rounds.sum()),
        "finished_rounds": int(rounds.sum()),
    }


def evaluation_metrics(results: Sequence[Result]) -> dict[str, float]:
    """The mean of some results that share their deals' seeds."""
    win_rate, (low, high) = mean_win_rate(results)
    margin = fmean(result.margin for result in results)
    return {"win_rate": win_rate, "win_rate_low": low, "win_rate_high": high, "margin": margin}


def suffixed(metrics: Row, suffix: str) -> Row:
    return {name + suffix: value for name, value in metrics.items()}


def win_rate_text(row: Row) -> str:
    return f"{row['win_rate']:.1%} ({row['win_rate_low']:.1%} to {row['win_rate_high']:.1%})"


def fault_in(row: Row) -> str | None:
    """Why a row that was read from a file cannot be one that a run logged."""
    for name, value in row.items():
        if type(value) not in (int, float) or not abs(value) < 1e300:
            return f"{name} is {reprlib.repr(value)}, which is not a finite number"
    highest = {"seconds": math.inf}
    if "win_rate" in row:
        highest |= {"win_rate": 1, "win_rate_low": 1, "win_rate_high": 1}
    for name, high in highest.items():
        if name not in row or not 0 <= row[name] <= high:
            return f"{name} is missing, or out of range"
    return None
