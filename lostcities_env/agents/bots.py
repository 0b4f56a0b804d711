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

    def play_logged(self, batch: Batch, rows: Array, seen: Observation) -> Array:
        self.play(batch, rows)
        if not self.is_uniform:
            return np.zeros(len(rows))
        allowed = by_card(seen["action_mask"])
        cards, _ = split_turn(batch.last_actions[rows], batch.rules.colors)
        legal_cards = allowed.any(axis=2).sum(axis=1)
        legal_draws = allowed[np.arange(len(rows)), cards].sum(axis=1)
        identical_cards = slots_like(seen["observation"], cards).sum(axis=1)
        return np.log(identical_cards / (legal_cards * legal_draws))
