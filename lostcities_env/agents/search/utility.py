"""What a lead is worth. One round is played for points, and a match for the win."""

from typing import NamedTuple

import numpy as np

from ..._core.state import Array
from ...game.batch import Batch
from ...game.view import View

_ROUND_SPREAD = 50  # with a round to go, tanh(lead / this) is close to the expected result
_POINT_SHARE = 0.05  # keeps a match that is already decided played for points


class Worth(NamedTuple):
    value: Array  # on a scale of points
    slope: Array  # its rate of change with the lead


class Utility(NamedTuple):
    """The viewer's, for the final margin or for the win."""

    view: View
    for_win: bool

    def of_leads(self, leads: Array, rounds_left: Array | int) -> Worth:
        if not self.for_win:
            return Worth(leads.astype(float), np.ones(len(leads)))
        scale = _ROUND_SPREAD * (self.view.rounds - self.view.round - 0.5) ** 0.5
        spread = _ROUND_SPREAD * rounds_left**0.5 + 0.1
        result = np.tanh(leads / spread)
        return Worth(
            value=scale * result + _POINT_SHARE * leads,
            slope=scale / spread * (1 - result**2) + _POINT_SHARE,
        )

    def of_games(self, batch: Batch, to_come: Array | int = 0) -> Worth:
        """The viewer is expected to gain `to_come` more points in each game."""
        games, me = batch.games, self.view.player
        leads = games["scores"][:, me] - games["scores"][:, 1 - me] + to_come
        return self.of_leads(leads, batch.rounds_left())
