"""What search asks of its base agent: the moves to try, likely deals, and where each move leads."""

import math
from functools import reduce

import numpy as np

from .._core import endgame
from .._core.cards import NO_CARD
from .._core.state import Array
from ..game.batch import Batch
from ..game.observing import observe
from ..game.sampling import sample_games
from ..game.view import View
from ..game.words import describe
from .architecture import place_of
from .base import BatchAgent
from .policy import CHUNK, Policy

_BOT_DEALS = 4  # times as many: a bot plays out quickly, and gives little to go by
_BOT_DOUBT = -2.0  # stands in for the log-probability of a move that a bot would not make
_LONGEST_PLAYOUT = 120  # turns; two bots can pass cards to and fro until the piles close
_JUDGED_TURNS = 16
_LATER_SHARE = 0.95  # TD's lambda: the weight of all later verdicts, against this turn's
_ROUND_SPREAD = 50  # with a round to go, tanh(lead / this) is close to the expected result
_POINT_SHARE = 0.05  # keeps a match that is already decided played for points


class Playouts:
    """Plays each deal to the end of the round."""

    ranks_all = False  # a bot ranks nothing below its choice

    def __init__(self, base: BatchAgent) -> None:
        self.base = base

    def rank(self, view: View, actions: Array) -> Array:
        """The base agent's log-probability of each action."""
        own = describe(view, self.base.act(view))  # which may be a wager's twin
        return np.where([describe(view, action) == own for action in actions], 0.0, _BOT_DOUBT)

    def sample(self, view: View, deals: int, rng: np.random.Generator) -> Batch:
        return sample_games(view, _BOT_DEALS * deals, rng)

    def outcomes(self, view: View, sampled: Batch, actions: Array) -> Array:
        """The worth to the mover of each action on each deal, [actions, deals]."""
        batch = _after(sampled, actions)
        if view.phase == "card":
            deals = len(sampled.rows)  # the draw depends on the view alone, so one deal will do
            draws = [self.base.act(batch.view(row)) for row in batch.rows[::deals]]
            batch.step(batch.rows, np.repeat(draws, deals), whole_turn=False)
        return self._play_on(view, sampled, batch).reshape(len(actions), -1)

    def _play_on(self, view: View, sampled: Batch, batch: Batch) -> Array:
        for _ in range(_LONGEST_PLAYOUT):
            if not len(rows := _in_round(view, batch)):
                break
            self.base.play(batch, rows)
        return _worth(view, batch)[0]


class JudgedPlayouts(Playouts):
    """Plays a few turns, takes out the luck of their draws, and averages the critic's verdicts."""

    base: Policy
    ranks_all = True

    def rank(self, view: View, actions: Array) -> Array:
        return np.log(self.base.probabilities(view)[actions] + 1e-30)

    def sample(self, view: View, deals: int, rng: np.random.Generator) -> Batch:
        return sample_games(view, deals, rng, self.base.belief(view))

    def _play_on(self, view: View, sampled: Batch, batch: Batch) -> Array:
        network, hidden = self.base.network, sampled.hidden()
        h = network.trunk(observe(view, whole_turn=True)["observation"][None])
        judged = network.judge(h.repeat(len(hidden), axis=1), hidden)
        _, slopes = _worth(view, sampled, network.margin_to_come(judged))
        verdicts = []
        for rows in np.array_split(batch.rows, math.ceil(len(batch.rows) / CHUNK)):
            part, deals = batch.take(rows), rows % len(hidden)
            luck = slopes[deals] * self._luck(judged[:, deals], hidden[deals], part, part.rows)
            verdicts.append(self._verdict(view, part, luck))
        return np.hstack(verdicts)

    def _verdict(self, view: View, batch: Batch, luck: Array) -> Array:
        network, verdicts = self.base.network, []
        for _ in range(_JUDGED_TURNS):
            if not len(rows := _in_round(view, batch)):
                verdicts.append(_worth(view, batch)[0] - luck)
                break
            observations, masks = batch.observe(rows, whole_turn=True).values()
            h, hidden = network.trunk(observations), batch.hidden()[rows]
            judged, to_come = network.judge(h, hidden), np.zeros_like(luck)
            signs = np.where(batch.games["player"][rows] == view.player, 1, -1)
            to_come[rows] = signs * network.margin_to_come(judged)
            worth, slopes = _worth(view, batch, to_come)
            verdicts.append(worth - luck)
            batch.step(rows, self.base.choose(h, observations, masks), whole_turn=True)
            luck[rows] += signs * slopes[rows] * self._luck(judged, hidden, batch, rows)
        return reduce(lambda later, now: now + _LATER_SHARE * (later - now), reversed(verdicts))

    def _luck(self, judged: Array, hidden: Array, batch: Batch, rows: Array) -> Array:
        """Of the turn that has just been played, from the critic's features before it."""
        games = batch.games
        places = place_of(games["last_laid"][rows], games["last_discarded"][rows])
        from_deck = games["last_taken"][rows] == NO_CARD
        return from_deck * self.base.network.draw_luck(judged, hidden, places)


def playouts_of(base: BatchAgent) -> Playouts:
    return JudgedPlayouts(base) if isinstance(base, Policy) else Playouts(base)


def solved_outcomes(view: View, sampled: Batch, actions: Array) -> Array:
    """As `Playouts.outcomes`, if both sides saw all cards and played perfectly."""
    leads = endgame.solved_leads(_after(sampled, actions).games, view.round)
    worth, _ = _stakes(view, leads * (1 - 2 * view.player), view.rounds - view.round - 1)
    return worth.reshape(len(actions), -1)


def _after(sampled: Batch, actions: Array) -> Batch:
    batch = sampled.take(np.tile(sampled.rows, len(actions)))
    batch.step(batch.rows, actions.repeat(len(sampled.rows)), whole_turn=False)
    return batch


def _in_round(view: View, batch: Batch) -> Array:
    return np.flatnonzero(~batch.games["done"] & (batch.games["round"] == view.round))


def _worth(view: View, batch: Batch, to_come: Array | int = 0) -> tuple[Array, Array]:
    games, full_deck = batch.games, batch.rules.deck_size
    leads = games["scores"][:, view.player] - games["scores"][:, 1 - view.player] + to_come
    return _stakes(view, leads, view.rounds - 1 - games["round"] + games["deck_size"] / full_deck)


def _stakes(view: View, leads: Array, rounds_left: Array | int) -> tuple[Array, Array]:
    """What an expected lead is worth, and the rate at which that changes with the lead.

    One round is played for points. A match is played for the win, on a scale of points.
    """
    if view.rounds == 1:
        return leads.astype(float), np.ones(len(leads))
    scale = _ROUND_SPREAD * (view.rounds - view.round - 0.5) ** 0.5
    spread = _ROUND_SPREAD * rounds_left**0.5 + 0.1
    result = np.tanh(leads / spread)
    return scale * result + _POINT_SHARE * leads, scale / spread * (1 - result**2) + _POINT_SHARE
