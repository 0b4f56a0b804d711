"""What the code that a policy names gives on a few fixed positions, to notice when it changes.

Stored files are checked against these positions, so they can never change.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._core.state import Array
from ...game.game import Game
from ...game.observing import observe
from ...game.rules import Rules
from ...game.view import View
from ..bots import Bot

_TURNS, _TURNS_APART = 48, 6
_ROUNDING = 2e-3  # of the largest output
_TIES = 2  # moves that rounding may change, where two are about as good


class Fingerprint(NamedTuple):
    of: str  # the digest of the file without it, so that it lapses when a tensor is replaced
    outputs: list[float]


def of_encoder(encode: Callable[[Array], Array], colors: int) -> list[float]:
    """For each colour of eight positions, a fixed projection of its features."""
    views = [view for game in _games(Rules(colors)) for view in game[::2]][:_TURNS:_TURNS_APART]
    features = encode(np.stack([observe(view)["observation"] for view in views]))
    projected = features @ np.cos(np.arange(features.shape[2]))
    return [float(f"{value:.5g}") for value in projected.flat]


def of_agent(agent: Any, rules: Rules) -> list[float]:
    """The cards that an agent would lay. It is shown the draws too, in case it has memory."""
    cards: list[float] = []
    for game in _games(rules):
        player = agent.new_game() if hasattr(agent, "new_game") else agent
        cards += [int(player.act(view)) for view in game][::2]
    return cards


def features_differ(stored: list[float], now: list[float]) -> bool:
    tolerance = _ROUNDING * max(map(abs, stored), default=0) + 1e-6
    return len(stored) != len(now) or not np.allclose(stored, now, rtol=0, atol=tolerance)


def moves_differ(stored: list[float], now: list[float]) -> bool:
    return len(stored) != len(now) or np.not_equal(stored, now).sum() > _TIES


@functools.lru_cache(maxsize=16)
def _games(rules: Rules) -> list[list[View]]:
    """Seat 0's views in games of `heuristic-v1` against itself, of about `_TURNS` turns in all."""
    bot, seeds = Bot("heuristic-v1"), itertools.count()
    games: list[list[View]] = []
    while sum(map(len, games)) < 2 * _TURNS:
        game, views = Game.under(rules, next(seeds)), list[View]()
        while not game.done and len(views) < 2 * _TURNS:
            view = game.view()
            if view.player == 0:
                views.append(view)
            game.step(bot.act(view))
        games.append(views)
    return games
