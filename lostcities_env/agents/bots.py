"""The baseline bots. Their play is in the core, and frozen under their versioned names."""

import numpy as np

from .._core import bots
from .._core.actions import by_card, split_turn
from .._core.heuristic import Style
from .._core.state import Array
from ..game import codec
from ..game.batch import Batch, Observation
from ..game.observing import slots_like
from ..game.view import View
from .base import BatchAgent, require_move

BOTS = {"random-v1": bots.RANDOM, "greedy-v1": bots.GREEDY, "heuristic-v1": bots.HEURISTIC}
_FIRST = np.arange(1)


class Bot(BatchAgent):
    def __init__(self, name: str, seed: int | None = None, style: Style | None = None) -> None:
        super().__init__(name, seed)
        self._bot = BOTS[name]
        self._styles = bots.styles(style or Style())

    @property
    def is_uniform(self) -> bool:
        """Whether it picks among the legal actions at random."""
        return self._bot == bots.RANDOM

    @property
    def in_core(self) -> tuple[int, Array]:
        """The bot as compiled code takes it."""
        return self._bot, self._styles

    def act(self, view: View) -> int:
        game = codec.write_view(view)
        require_move(view)
        if self.is_uniform:
            codec.seed_agents(game, self.rng.bit_generator.random_raw())
        return int(self._choose(game, _FIRST)[0])

    def actions(self, batch: Batch, rows: Array) -> Array:
        return self._choose(batch.games, rows)

    def _choose(self, games: Array, rows: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        bots.choose(games, rows, self._bot, self._styles, actions)
        return actions

    def play(self, batch: Batch, rows: Array) -> None:
        def play(part: slice) -> None:
            bots.play_turns(batch.games, batch.logs, rows[part], self._bot, self._styles)

        batch.in_parts(len(rows), play)

    def turn_probabilities(self, batch: Batch) -> Array:
        if not self.is_uniform:
            return super().turn_probabilities(batch)
        masks = batch.masks(batch.players.copy(), whole_turn=True)
        return _uniform_probabilities(masks)

    def play_logged(self, batch: Batch, rows: Array, seen: Observation) -> Array:
        self.play(batch, rows)
        if not self.is_uniform:
            return np.zeros(len(rows))
        turns = batch.last_actions[rows]
        chances = _uniform_probabilities(seen["action_mask"])[np.arange(len(rows)), turns]
        card_actions, _ = split_turn(turns, batch.rules.colors)
        identical_cards = slots_like(seen["observation"], card_actions).sum(axis=1)
        return np.log(identical_cards * chances)


def _uniform_probabilities(masks: Array) -> Array:
    """The chance of each whole turn, if first a legal card and then a legal draw is picked."""
    allowed = by_card(masks)
    draws = allowed.sum(axis=2, keepdims=True)  # for each card
    cards = (draws > 0).sum(axis=1, keepdims=True)
    return (allowed / np.maximum(cards * draws, 1)).reshape(masks.shape)
