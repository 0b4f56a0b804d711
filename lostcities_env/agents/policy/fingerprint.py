"""What the code that a policy names gives on a few fixed positions, to notice when it changes.

Stored files are checked against these positions, so they can never change.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._core.state import Array
from ...game.game import Game
from ...game.observing import observe
from ...game.rules import Rules
from ...game.view import View
from ..bots import Bot

_TURNS = 48
_TURNS_APART = 6
_DRAW_TURNS = 192  # most draws are from the deck, so it takes more to tell two agents apart
_ROUNDING = 2e-3  # of the largest output
_TIES = 2  # moves that rounding may change, where two are about as good


class Fingerprint(NamedTuple):
    of: str  # the digest of the file without it, so that it lapses when a tensor is replaced
    outputs: list[float]  # an encoder's features, or the cards that an agent lays
    draws: Sequence[int] = ()  # an agent's; files before 0.5.0 have none


def of_encoder(encode: Callable[[Array], Array], colors: int) -> list[float]:
    """For each colour of eight positions, a fixed projection of its features."""
    games = _games(Rules(colors), "heuristic-v1")
    card_phases = [view for game in games for view in game if view.phase == "card"]
    views = card_phases[:_TURNS:_TURNS_APART]
    features = encode(np.stack([observe(view)["observation"] for view in views]))
    projected = features @ np.cos(np.arange(features.shape[2]))
    return [float(f"{value:.5g}") for value in projected.flat]


def cards_of(agent: Any, rules: Rules) -> list[int]:
    """The cards that an agent would lay."""
    return _actions(agent, _games(rules, "heuristic-v1"), "card")


def draws_of(agent: Any, rules: Rules) -> list[int]:
    """The draws that an agent would make. `random` leaves cards on the piles that are worth one."""
    return _actions(agent, _games(rules, "random-v1", _DRAW_TURNS), "draw")


def _actions(agent: Any, games: list[list[View]], phase: str) -> list[int]:
    """An agent's actions in one phase. It is shown the other too, in case it has memory."""
    actions = []
    for game in games:
        player = agent.new_game() if hasattr(agent, "new_game") else agent
        for view in game:
            action = int(player.act(view))
            if view.phase == phase:
                actions.append(action)
    return actions


def features_differ(stored: list[float], now: list[float]) -> bool:
    tolerance = _ROUNDING * max(map(abs, stored), default=0) + 1e-6
    return len(stored) != len(now) or not np.allclose(stored, now, rtol=0, atol=tolerance)


def moves_differ(stored: Sequence[float], now: Sequence[float]) -> bool:
    return len(stored) != len(now) or np.not_equal(stored, now).sum() > _TIES


@functools.lru_cache(maxsize=16)
def _games(rules: Rules, opponent: str, turns: int = _TURNS) -> list[list[View]]:
    """The views of `heuristic-v1` in seat 0, in games of about so many of its turns in all."""
    bots = [Bot("heuristic-v1"), Bot(opponent, seed=0)]
    games: list[list[View]] = []
    while sum(map(len, games)) < 2 * turns:
        game = Game.under(rules, seed=len(games))
        views: list[View] = []
        while not game.done and len(views) < 2 * _TURNS:
            view = game.view()
            if view.player == 0:
                views.append(view)
            game.step(bots[view.player].act(view))
        games.append(views)
    return games
