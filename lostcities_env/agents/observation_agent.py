"""An agent made from a function of the observation and the action mask."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .. import checks
from .._core.actions import DISCARD, by_card, split_turn
from .._core.state import Array
from ..errors import IllegalActionError, InputError
from ..game.batch import Batch
from ..game.observing import observe
from ..game.view import View
from .base import BatchAgent, needs_new_game, require_move


class ObservationAgent(BatchAgent):
    """An agent from `fn(observation, action_mask)`, which returns an action.

    Args:
        fn: With `initial_state`, it is `fn(observation, action_mask, state)`, and returns the
            action and the next state.
        whole_turn: Whether `fn` takes the masks, and gives the actions, of whole turns.
        batched: Whether every argument and result of `fn` has a leading axis of games.
        name: What results call the agent.
        initial_state: The array that each seat of each game starts with, for an agent with memory.
        stateless: Says that `fn` keeps nothing between calls, so that it can be in several games
            at once. `batched` and `initial_state` say that too.
    """

    stateless = False
    initial_state: Array | None = None
    state: Array | None = None  # the memory of one seat, in the copy that `new_game()` returns
    _remedy = (
        "If its function keeps nothing between calls, write lc.ObservationAgent(fn, "
        "stateless=True). Otherwise give it an initial_state"
    )

    def __init__(
        self,
        fn: Callable[..., Any],
        whole_turn: bool = False,
        batched: bool = False,
        name: str | None = None,
        initial_state: Any = None,
        *,
        stateless: bool = False,
    ) -> None:
        if not callable(fn):
            raise InputError(f"ObservationAgent needs a function fn(observation, mask), not {fn!r}")
        super().__init__(name or getattr(fn, "__name__", type(fn).__name__))
        self.fn = fn
        self.whole_turn = checks.flag("whole_turn", whole_turn)
        self.batched = checks.flag("batched", batched)
        self.stateless = checks.flag("stateless", stateless)
        if initial_state is None:
            return
        if self.stateless:
            raise InputError("an agent with an initial_state is not stateless; give one of the two")
        self.initial_state = np.asarray(initial_state).copy()
        self.has_memory = True
        if self.initial_state.dtype.kind not in "biuf":
            raise InputError(f"initial_state must be an array of numbers, not {initial_state!r}")

    @property
    def state_holder(self) -> object | None:
        says_so = self.stateless or self.batched or self.has_memory
        return None if says_so else self.fn

    def new_game(self) -> Self:
        return self.changed(state=self.initial_state)

    def act(self, view: View) -> int:
        if self.has_memory and self.state is None:
            raise needs_new_game(self.name)
        observation, mask = observe(view, self.whole_turn).values()
        require_move(view)
        action, state = self._choose_one(observation, mask, self.state)
        if not self.whole_turn:
            self.state = state
            return action
        card_action, draw_action = split_turn(action, view.colors)
        if view.laid is None:
            return int(card_action)  # the state is updated at the draw, so only once in a turn

        # A function that samples may now pick another card; then ask again with this one fixed.
        laid = _actions_that_laid(view, view.laid)
        if card_action not in laid:
            fixed = np.zeros_like(mask)
            by_card(fixed[None])[0, laid] = 1
            action, state = self._choose_one(observation, mask * fixed, self.state)
            _, draw_action = split_turn(action, view.colors)
        self.state = state
        return int(draw_action)

    def actions(self, batch: Batch, rows: Array) -> Array:
        if self.whole_turn:
            return super().actions(batch, rows)
        return self._choose_all(batch, rows)

    def play(self, batch: Batch, rows: Array) -> None:
        steps = 1 if self.whole_turn else 2
        for _ in range(steps):
            batch.step(rows, self._choose_all(batch, rows), self.whole_turn)

    def _player(self, batch: Batch, row: int) -> Any:
        """The copy that holds the state of the mover's seat, or the agent itself if it has none."""
        if self.has_memory:
            return batch.remembered(self.initial_state, row, self.new_game)
        return self

    def _ask(self, batch: Batch, row: int, view: View) -> Any:
        return self._player(batch, row).act(view)

    def _choose_all(self, batch: Batch, rows: Array) -> Array:
        """The function's action in each of these games, checked against the rules."""
        if self.batched and len(rows):
            actions = self._choose_together(batch, rows)
        else:
            actions = self._choose_in_turn(batch, rows)
        wrong = batch.first_illegal(rows, actions, self.whole_turn)
        if wrong is not None:
            reason = batch.why_illegal(rows[wrong], int(actions[wrong]), self.whole_turn)
            raise self.failure(batch, rows[wrong], reason)
        return actions

    def _choose_together(self, batch: Batch, rows: Array) -> Array:
        observations, masks = batch.observe(rows, self.whole_turn).values()
        players = [self._player(batch, row) for row in rows] if self.has_memory else []
        try:
            states = np.stack([player.state for player in players]) if players else None
            answer, new_states = self._call(observations, masks, states)
            actions = checks.action_array(answer, len(rows))
        except (Exception, SystemExit) as error:
            raise self.failure(batch, rows[0], error) from error
        for game, player in enumerate(players):
            player.state = new_states[game]
        return actions

    def _choose_in_turn(self, batch: Batch, rows: Array) -> Array:
        observations, masks = batch.observe(rows, self.whole_turn).values()
        actions = np.empty(len(rows), np.int64)
        for game, row in enumerate(rows):
            self._take_seat(batch, row)
            player = self._player(batch, row)
            try:
                action, state = self._choose_one(observations[game], masks[game], player.state)
            except (Exception, SystemExit) as error:
                raise self.failure(batch, row, error) from error
            actions[game] = action
            player.state = state
        return actions

    def _choose_one(self, observation: Array, mask: Array, state: Any) -> tuple[int, Any]:
        """A legal action for one game, and the next state. The function is given copies."""
        if self.batched:
            states = None if state is None else np.array([state])
            answer, states = self._call(observation[None], mask[None].copy(), states)
            action = int(checks.action_array(answer, 1)[0])
            state = None if states is None else states[0]
        else:
            state = None if state is None else np.array(state)
            answer, state = self._call(observation, mask.copy(), state)
            action = checks.action_index(answer)
        if not (0 <= action < len(mask) and mask[action]):
            legal = np.flatnonzero(mask).tolist()
            raise IllegalActionError(f"action {action} is illegal. The legal actions are {legal}")
        return action, state

    def _call(self, observations: Array, masks: Array, states: Array | None) -> tuple[Any, Any]:
        if states is None:
            return self.fn(observations, masks), None
        answer = self.fn(observations, masks, states)
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise InputError("with initial_state, fn must return two values: (actions, states)")
        actions, new_states = answer
        new_states = np.asarray(new_states).copy()  # the function may write its own array again
        if new_states.shape != states.shape:
            raise InputError(
                f"fn must return states of the shape that it was given, {states.shape}, "
                f"not {new_states.shape}"
            )
        return actions, new_states


def _actions_that_laid(view: View, laid: tuple[int, int]) -> list[int]:
    """The card actions that lead to this draw phase. Identical wagers give several."""
    first = 0 if view.blocked_pile is None else DISCARD
    hand_before = sorted(tuple(card) for card in (*view.hand, laid))
    return [first + slot for slot, card in enumerate(hand_before) if card == tuple(laid)]
