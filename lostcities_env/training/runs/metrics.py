"""What a run logs about its games, and the warnings that follow from it."""

from collections import deque
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ...evaluation.paired import Result
from ...game.vector import Finished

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


class TrapWatch:
    """Notices the two habits that PPO falls into on this game, and does not leave."""

    _TRAPS = (
        ("expeditions", 0.5, "never playing", "lengthen shaping.ramp"),
        ("wagers", 0.1, "never wagering", "raise shaping.wager_bonus or shaping.ramp"),
    )
    _WINDOW = 10

    def __init__(self) -> None:
        self._recent: deque[Row] = deque(maxlen=self._WINDOW)
        self._reported: set[str] = set()

    def warnings(self, row: Row) -> list[str]:
        """Each trap is reported once."""
        if all(metric in row for metric, *_ in self._TRAPS):
            self._recent.append(row)
        if len(self._recent) < self._WINDOW:
            return []
        found = []
        for metric, floor, habit, cure in self._TRAPS:
            mean = fmean(recent[metric] for recent in self._recent)
            if mean < floor and metric not in self._reported:
                self._reported.add(metric)
                found.append(
                    f"the policy has fallen into {habit}: {mean:.2f} {metric} a round at "
                    f"{row['turns']:,} turns. Start again, and {cure}"
                )
        return found
