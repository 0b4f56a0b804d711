"""An agent made from a function of the observation and the action mask."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.actions import DISCARD, by_card, split_turn
from .._core.state import Array
from ..errors import IllegalActionError, InputError
from ..game import checks, codec
from ..game.batch import Batch
from ..game.observing import observe
from ..game.view import View
from .base import BatchAgent, require_move


class ObservationAgent(BatchAgent):
    """Wraps `fn(observation, action_mask)`, which returns an action.

    With `batched`, both arguments have a leading axis of games, and it returns one action for each.
    """

    def __init__(
        self,
        fn: Callable[[Array, Array], Any],
        whole_turn: bool = False,
        batched: bool = False,
        name: str | None = None,
    ) -> None:
        if not callable(fn):
            raise InputError(f"ObservationAgent needs a function fn(observation, mask), not {fn!r}")
        super().__init__(name or getattr(fn, "__name__", type(fn).__name__))
        self.fn = fn
        self.whole_turn = checks.one_of("whole_turn", whole_turn, (False, True))
        self.batched = checks.one_of("batched", batched, (False, True))

    def act(self, view: View) -> int:
        observation, mask = observe(view, self.whole_turn).values()
        require_move(view)
        action = self._choose_one(observation, mask)
        if not self.whole_turn:
            return action
        card_action, draw_action = split_turn(action, view.colors)
        if view.laid is None:
            return int(card_action)

        # A function that samples may now pick another card; then ask again with this one fixed.
        first = 0 if view.blocked_pile is None else DISCARD
        hand = codec.start_of_turn(view).hand
        laid = [first + slot for slot, card in enumerate(hand) if card == tuple(view.laid)]
        if card_action not in laid:
            fixed = np.zeros_like(mask)
            by_card(fixed[None])[0, laid] = 1
            _, draw_action = split_turn(self._choose_one(observation, mask * fixed), view.colors)
        return int(draw_action)

    def _choose_one(self, observation: Array, mask: Array) -> int:
        if self.batched:
            action = int(checks.action_array(self.fn(observation[None], mask[None].copy()), 1)[0])
        else:
            action = checks.action_index(self.fn(observation, mask.copy()))
        if not (0 <= action < len(mask) and mask[action]):
            legal = np.flatnonzero(mask).tolist()
            raise IllegalActionError(f"action {action} is illegal. The legal actions are {legal}")
        return action

    def play(self, batch: Batch, rows: Array) -> None:
        for _step in range(1 if self.whole_turn else 2):
            actions = self._choose_all(batch, rows)
            if (i := batch.first_illegal(rows, actions, self.whole_turn)) is not None:
                reason = batch.why_illegal(rows[i], int(actions[i]), self.whole_turn)
                raise self.failure(batch, rows[i], reason)
            batch.step(rows, actions, self.whole_turn)

    def _choose_all(self, batch: Batch, rows: Array) -> Array:
        observations, masks = batch.observe(rows, self.whole_turn).values()
        actions, i = np.empty(len(rows), np.int64), 0
        try:
            if self.batched:
                return checks.action_array(self.fn(observations, masks), len(rows))
            for i in range(len(rows)):
                actions[i] = self._choose_one(observations[i], masks[i])
        except Exception as error:
            raise self.failure(batch, rows[i], error) from error
        return actions
