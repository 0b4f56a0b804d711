"""The game in the browser: what the page is told, and what it may ask for."""

import threading
from typing import Any

from .._core.actions import DISCARD, DRAW_DECK, DRAW_PILE
from ..errors import IllegalActionError
from ..evaluation.review import review
from ..game import checks
from ..game.cards import turn_text
from ..game.view import View, last_mover
from ..game.words import describe
from .human_game import HumanGame
from .replay import replay_page
from .table import page, sheet_of, table_of


class BrowserGame:
    """All that it tells the page comes from the person's own view."""

    def __init__(self, human: HumanGame) -> None:
        self.human = human
        self.review_page: str | None = None
        self._reviewed: float | None = None  # the share done
        self._notice: str | None = None
        self._moving, self._reviewing = threading.RLock(), threading.Lock()
        self._reply()

    def page(self) -> str:
        human = self.human
        names = ["You", human.opponent.name][:: -1 if human.seat else 1]
        return page("play", human.game.rules, {"names": names, "seat": human.seat})

    def state(self) -> dict[str, Any]:
        with self._moving:
            human, view = self.human, self.human.view
            return {
                "step": self._step,
                "table": table_of(view),
                "moves": _moves(view),
                "lastMove": self._opponents_last_turn(view),
                "roundEnds": [
                    {"table": table_of(end), "sheet": sheet_of(end)}
                    | {"lastMove": self._opponents_last_turn(end)}
                    for end in human.round_ends
                ],
                "done": human.game.done,
                "saved": human.saved and str(human.saved),
                "notice": self._notice,
                "reviewed": self._reviewed,
            }

    def move(self, request: dict[str, Any]) -> dict[str, Any]:
        """`request` holds the action, and the `step` of the state in which it was chosen."""
        action = checks.action_index(request.get("action"))
        with self._moving:
            if checks.integer("step", request.get("step"), 0) != self._step:
                raise IllegalActionError("that move is stale: the game has gone on since")
            self.human.step(action)
            self._reply()
            return self.state()

    def hint(self, _request: dict[str, Any]) -> dict[str, Any]:
        with self._moving:
            if self.human.game.done:
                raise IllegalActionError("the game is over")
            return {"action": self.human.hint(), "text": self.human.hint_text()}

    def review(self, _request: dict[str, Any]) -> dict[str, Any]:
        if not self.human.game.done:
            raise IllegalActionError("the review shows both hands, so it waits for the game's end")
        record = self.human.record

        def on_progress(done: int) -> None:
            self._reviewed = done / len(record.actions)

        with self._reviewing:
            if self.review_page is None:
                judged = review(record, on_progress=on_progress)
                self.review_page = replay_page(record, "champion", review=judged)
        return self.state()

    @property
    def _step(self) -> int:
        return len(self.human.record.actions)

    def _reply(self) -> None:
        while self.human.awaits_opponent:
            self.human.play_opponent()
        try:
            self.human.save()
            self._notice = None
        except OSError as error:  # the game can go on, and the next move tries again
            self._notice = f"The game could not be saved: {error}"

    def _opponents_last_turn(self, view: View) -> str | None:
        was_theirs = last_mover(view) != view.player
        return turn_text(view.last_turn) if view.last_turn and was_theirs else None


def _moves(view: View) -> list[dict[str, Any]]:
    """For each legal action: the slot of the hand that it takes, if any, and where to tap."""
    moves = []
    for action in view.legal_actions:
        if action >= DRAW_DECK:
            slot, place = None, "deck" if action == DRAW_DECK else f"pile-{action - DRAW_PILE}"
        else:
            discards, slot = divmod(action, DISCARD)
            place = f"{'pile' if discards else 'side'}-{view.hand[slot].color}"
        moves.append(
            {"action": action, "slot": slot, "place": place, "text": describe(view, action)}
        )
    return moves
