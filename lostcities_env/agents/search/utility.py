"""What a lead is worth. One round is played for points, and a match for the win."""

from typing import NamedTuple

import numpy as np

from ..._core.state import Array
from ...game.batch import Batch
from ...game.view import View

_ROUND_SPREAD = 50  # with a round to go, tanh(lead / this) is close to the expected result
_POINT_SHARE = 0.05  # keeps a match that is already decided played for points


class Worth(NamedTuple):
    value: Array
    slope: Array  # its rate of change with the lead


def expected_result(leads: Array, rounds_left: Array | int) -> Worth:
    """The result to expect from each lead, from -1 for a sure loss to 1 for a sure win."""
    spread = _ROUND_SPREAD * rounds_left**0.5 + 0.1
    result = np.tanh(leads / spread)
    return Worth(result, (1 - result**2) / spread)


class Utility(NamedTuple):
    """What leads are worth to the viewer, on a scale of points: for the margin, or for the win."""

    view: View
    for_win: bool

    def of_leads(self, leads: Array, rounds_left: Array | int) -> Worth:
        if not self.for_win:
            return Worth(leads.astype(float), np.ones(len(leads)))
        scale = _ROUND_SPREAD * (self.view.rounds - self.view.round - 0.5) ** 0.5
        result, slope = expected_result(leads, rounds_left)
        return Worth(scale * result + _POINT_SHARE * leads, scale * slope + _POINT_SHARE)

    def of_games(self, batch: Batch, seat_0_leads: Array | None = None) -> Worth:
        """The worth of each game to the viewer, from the given leads or else the present scores."""
        leads = batch.leads() if seat_0_leads is None else seat_0_leads
        return self.of_leads(leads * (1 - 2 * self.view.player), batch.rounds_left())
