"""OpenSpiel's bots as our agents. They are told only what their seat's views have shown."""

import contextlib
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from ..agents.base import BatchAgent, UserAgent, require_move
from ..errors import IllegalActionError, InputError
from ..game.sampling import rng_of_view
from ..game.view import View, last_mover
from .game import LostCitiesGame, checked_game
from .history import Event, History, Kind, filled_in, seen_by
from .position import Position

MakeBot = Callable[[LostCitiesGame, int], Any]
_MOST_TRIES = 20_000  # to sample a round's ending, which usually takes about twenty


def as_agent(make_bot: MakeBot, game: LostCitiesGame, name: str | None = None) -> BatchAgent:
    """An OpenSpiel `Bot` as one of our agents, with memory.

    Before each step the bot is restarted at a state whose hidden cards are sampled anew.

    Args:
        make_bot: Called as `make_bot(game, player)`, for each seat of each game, and again in a
            copy of an environment.
        game: Its rules must be those under which the agent plays.
        name: What results call the agent; by default the name of `make_bot`.
    """
    if not callable(make_bot):
        raise InputError(f"as_agent needs a function make_bot(game, player), and not {make_bot!r}")
    own_name = getattr(make_bot, "__name__", "")
    name = name or (own_name if own_name.isidentifier() else "open_spiel")
    agent = UserAgent(_Bots(make_bot, checked_game(game)))
    return agent.changed(name=name, trained_on=(game.rules,))


class _Bots:
    def __init__(self, make_bot: MakeBot, game: LostCitiesGame) -> None:
        self.make_bot = make_bot
        self.game = game
        self._can_restart = True

    def new_game(self) -> "_Seat":
        return _Seat(self)

    def step(self, bot: Any, state: Any) -> int:
        """Restart the bot at this state, if it can be restarted, and ask for its action.

        A bot that keeps no state need not have `restart_at`, and calling it would log an error.
        """
        is_native = type(bot).__module__ == "pyspiel"
        restart_at = getattr(type(bot), "restart_at", pyspiel.Bot.restart_at)
        if self._can_restart and (is_native or restart_at != pyspiel.Bot.restart_at):
            self._can_restart = False
            with contextlib.suppress(pyspiel.SpielError):
                bot.restart_at(state)
                self._can_restart = True
        # The `step` of their native MCTSBot drops the GIL, and then crashes on a game in Python.
        return pyspiel.Bot.step(bot, state) if is_native else bot.step(state)


class _Seat:
    """One seat of one game. It pieces its history together from the views at its own moves."""

    def __init__(self, bots: _Bots) -> None:
        self._bots = bots
        self._game = bots.game
        self._bot: Any = None
        self._seen: History = ()
        self._last_view: View | None = None

    def __getstate__(self) -> dict[str, Any]:
        """OpenSpiel's bots cannot be copied, so a copy makes its own at its next move."""
        return vars(self) | {"_bot": None}

    def act(self, view: View) -> int:
        require_move(view)
        if view.rules != self._game.rules:
            raise InputError(f"its game has the rules {self._game.rules}, and not {view.rules}")
        rng = rng_of_view(view, seed=0)
        seen = (*self._earlier(view, rng), *self._news(view))
        state = self._state_at(view, seen, rng)
        self._bot = self._bot or self._bots.make_bot(self._game, view.player)
        moves = state.position.moves
        theirs = self._bots.step(self._bot, state)
        if theirs not in moves:
            raise IllegalActionError(
                f"the bot chose {theirs}; the legal actions are {sorted(moves)}"
            )
        self._seen = (*seen, Event.of_move(view, moves[theirs]))
        self._last_view = view
        return moves[theirs]

    def _begins_round(self, view: View) -> bool:
        return self._last_view is None or view.round > self._last_view.round

    def _earlier(self, view: View, rng: np.random.Generator) -> History:
        """The history so far. When a new round has begun, the old one's ending is added to it.

        No view shows a round's last turn, so one is sampled that gives the totals in `view`.
        """
        if not self._begins_round(view):
            return self._seen
        cards_left = (self._last_view or view.rules).deck_size
        if view.turn > 1 or view.phase == "draw" or (view.round and cards_left > 2):
            raise _missed_a_move()
        if view.round == 0:
            return ()
        first = self._game.new_initial_state().position
        for _ in range(_MOST_TRIES):
            position = first.after_all(filled_in(self._seen, view.rules, rng.random))
            ending = _sampled_ending(position, view, rng)
            if ending is not None:
                return seen_by(view.player, ending)
        raise _missed_a_move()

    def _news(self, view: View) -> list[Event]:
        """The events since this seat's last move, or since the deal."""
        me = view.player
        other = 1 - view.player
        events = []
        if self._begins_round(view):
            hands = {me: view.hand, other: [None] * len(view.hand)}
            events += [Event(seat, Kind.DEALT, card) for seat in (0, 1) for card in hands[seat]]
        elif self._last_view and self._seen[-1].kind is Kind.CHOSE_DECK:
            drawn = Counter(view.hand) - Counter(self._last_view.hand)
            events += [Event(me, Kind.DRAWN, card) for card in drawn]
        if view.phase == "card" and view.last_turn and last_mover(view) == other:
            card, discarded, taken = view.last_turn
            events.append(Event(other, Kind.DISCARDED if discarded else Kind.PLAYED, card))
            from_deck = [Event(other, Kind.CHOSE_DECK), Event(other, Kind.DRAWN)]
            events += [Event(other, Kind.TOOK, taken)] if taken else from_deck
        return events

    def _state_at(self, view: View, seen: History, rng: np.random.Generator) -> Any:
        with contextlib.suppress(IllegalActionError, IndexError):
            state = self._game.state_after(filled_in(seen, view.rules, rng.random))
            if state.is_player_node() and state.view() == view:
                return state
        raise _missed_a_move()


def _sampled_ending(position: Position, view: View, rng: np.random.Generator) -> History | None:
    """Random play up to the deal of the view's round, if it agrees with what the view shows."""
    while position.awaited or position.view.round < view.round:
        if not position.awaited and position.view.player == view.player:
            return None  # the seat would have been asked for that move
        actions = list(position.chances if position.awaited else position.moves)
        position = position.after(rng.choice(actions))
    reached = position.game.view(view.player)
    if (reached.banked, reached.starter) != (view.banked, view.starter):
        return None
    return position.history[: -2 * view.rules.hand_size]


def _missed_a_move() -> InputError:
    return InputError(
        "an OpenSpiel bot has to make each of its seat's moves from the deal on, so it cannot join "
        "a game that is under way"
    )
