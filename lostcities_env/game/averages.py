"""What competent play makes of some rules: the averages of `heuristic-v1` against itself."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core import bots
from .._core.heuristic import Style
from . import seeds
from .batch import Batch
from .rules import Rules

_GAMES = 1024
_FEWEST_EXPEDITIONS = 0.05


class Averages(NamedTuple):
    """Means for one seat and one round."""

    score: float
    expeditions: float
    wagers: float
    piles_closed: float  # the share of rounds

    @property
    def repays(self) -> bool:
        """Whether expeditions repay their cost often enough to be worth learning."""
        return self.expeditions >= _FEWEST_EXPEDITIONS


@functools.lru_cache(maxsize=64)
def heuristic_averages(rules: Rules) -> Averages:
    closing = min(rules.piles_close_after, Rules.piles_close_after)
    one_round = replace(rules, rounds=1, piles_close_after=closing)
    batch = Batch.dealt(one_round, seeds.series(0, "par", _GAMES))
    styles = bots.styles(Style())
    while not batch.done.all():
        bots.play_turns(
            batch.games, batch.logs, np.flatnonzero(~batch.done), bots.HEURISTIC, styles
        )
    return Averages(
        score=float(batch.games["scores"].mean()),
        expeditions=float(batch.games["opened"].mean()),
        wagers=float(batch.games["wagered"].mean()),
        piles_closed=float(batch.games["closed_rounds"].mean()),
    )
