"""What a lead is worth. One round is played for points, and a match for the win."""

from typing import NamedTuple

import numpy as np

from ..._core.state import Array
from ...game.batch import Batch
from ...game.view import View

_ROUND_SPREAD = 50  # with a round to go, tanh(lead / this) is close to the expected result
_POINT_SHARE = 0.05  # keeps a match that is already decided played for points


class Utility(NamedTuple):
    value: Array  # on a scale of points
    slope: Array  # its rate of change with the lead


def utility(view: View, leads: Array, rounds_left: Array | int) -> Utility:
    if view.rounds == 1:
        return Utility(leads.astype(float), np.ones(len(leads)))
    scale = _ROUND_SPREAD * (view.rounds - view.round - 0.5) ** 0.5
    spread = _ROUND_SPREAD * rounds_left**0.5 + 0.1
    result = np.tanh(leads / spread)
    return Utility(
        value=scale * result + _POINT_SHARE * leads,
        slope=scale / spread * (1 - result**2) + _POINT_SHARE,
    )


def utility_of_games(view: View, batch: Batch, to_come: Array | int = 0) -> Utility:
    """For the viewer, who is expected to gain `to_come` more points in each game."""
    games, full_deck = batch.games, batch.rules.deck_size
    leads = games["scores"][:, view.player] - games["scores"][:, 1 - view.player] + to_come
    return utility(view, leads, view.rounds - 1 - games["round"] + games["deck_size"] / full_deck)
