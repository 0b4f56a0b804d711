"""The game in the browser: what the page is told, and what it may ask for."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from .. import checks
from .._core.actions import DISCARD, DRAW_DECK, DRAW_PILE, action_count
from ..errors import IllegalActionError
from ..evaluation.human_game import HumanGame
from ..evaluation.judges import required_judge, why_no_judge
from ..evaluation.recorded import PERSON
from ..evaluation.review import review_by
from ..game.cards import turn_text
from ..game.view import View, last_mover
from ..game.words import describe, obstacle
from .advisers import Adviser
from .play_help import help_text, worked_score
from .replay import replay_page
from .table import page, sheet_of, table_of

Request = dict[str, Any]


class BrowserGame:
    """A series of games against one opponent. The page is told only what the person may see.

    Each request names the position that its page shows, by `game`, `step` and `laid`. So a tab
    that is behind cannot move, and one that is not goes on after a resume.
    """

    def __init__(self, human: HumanGame, port: int = 0, tally: Sequence[int] = ()) -> None:
        self._port = port
        self._resumed_tally = tally
        self.review_pages: dict[str, str] = {}  # by the id of the game
        self.finished: list[HumanGame] = []
        self._reviewed = 0.0  # the share of the newest review that is done
        self._notice: str | None = None
        self._moving = threading.RLock()
        self._reviewing = threading.Lock()
        self._judge = human.judge
        self._is_just_resumed = human.resumed_from is not None
        self._begin(human)

    def open(self) -> None:
        """Let the opponent move, if it is its turn."""
        self._reply()

    def page(self) -> str:
        with self._moving:
            human = self.human
            rules = self.human.game.rules
            names = [human.opponent.name, human.opponent.name]
            names[human.seat] = PERSON
            data = {
                "game": self.id,
                "seat": human.seat,
                "example": worked_score(rules),
                "help": help_text(rules),
                "whyNoReview": None if self._judge else why_no_judge(rules),
            }
            return page("play", rules, names, data)

    def state(self) -> dict[str, Any]:
        with self._moving:
            human = self.human
            view = self.human.view
            return {
                "game": self.id,
                "step": self._step,
                "laid": self._laid,
                "table": table_of(view),
                "moves": _moves(view),
                "drawn": human.drawn and view.hand.index(human.drawn),
                "lastMove": self._opponents_last_turn(view),
                "roundEnds": [self._round_end(end) for end in human.round_ends],
                "done": human.game.done,
                "margins": self._margins,
                "saved": human.saved and str(human.saved),
                "resume": self.command_to_go_on,
                "resumed": str(human.resumed_from) if self._is_just_resumed else None,
                "mayTakeBack": human.may_take_back,
                "notice": self._notice,
                "reviewed": self._reviewed,
            }

    def move(self, request: Request) -> dict[str, Any]:
        action = checks.action_index(request.get("action"))
        with self._moving:
            self._require_current(request)
            self.human.step(action)
            self._is_just_resumed = False
            self._reply()
            return self.state()

    def take_back(self, request: Request) -> dict[str, Any]:
        with self._moving:
            self._require_current(request)
            self.human.take_back()
            self._reply()
            return self.state()

    def hint(self, request: Request) -> dict[str, Any]:
        with self._moving:
            self._require_current(request)
            if self.human.game.done:
                raise IllegalActionError("the game is over")
            return {"action": self.human.hint(), "text": self.human.hint_text()}

    def rematch(self, request: Request) -> dict[str, Any]:
        with self._moving:
            self._require_ended(request, "another game")
            self.finished.append(self.human)
            self._begin(self.human.rematch())
            self._reply()
            return self.state()

    def review(self, request: Request) -> dict[str, Any]:
        with self._moving:
            self._require_ended(request, "the review, which shows both hands,")
            game_id = self.id
            record = self.human.record

        def on_progress(done: float, total: float, status: str = "") -> None:
            self._reviewed = done / total

        with self._reviewing:
            if game_id not in self.review_pages:
                judge = self._judge or required_judge(record.rules)  # which says why there is none
                judged = review_by(judge, record, (0, 1), on_progress)
                self.review_pages[game_id] = replay_page(
                    record,
                    advisers=[Adviser()] * 2,  # so the judge weighs both players' moves
                    judge=self._judge,
                    review=judged,
                    way_back="/",
                )
        return {"page": f"/review?game={game_id}"}

    @property
    def command_to_go_on(self) -> str | None:
        """It serves the same tab, and keeps the tally. Before any move, there is none."""
        margins = self._margins
        if not (self.human.resume_command or margins):
            return None
        words = [self.human.resume_command or self.human.new_game_command]
        words += ["--browser", f"--port={self._port}"]
        if margins:
            words.append(f"--tally={','.join(map(str, margins))}")
        return " ".join(words)

    @property
    def _margins(self) -> list[int]:
        """Those of all the games that have ended."""
        ended = [game for game in [*self.finished, self.human] if game.game.done]
        return [*self._resumed_tally, *(game.margin for game in ended)]

    @property
    def _step(self) -> int:
        return len(self.human.record.actions)

    @property
    def _laid(self) -> int | None:
        """The person's card action, while they could still take it back and choose another."""
        view = self.human.view
        is_drawing = view.phase == "draw" and view.legal_actions
        return self.human.record.actions[-1] if is_drawing else None

    def _begin(self, human: HumanGame) -> None:
        self.human = human
        # A resumed game keeps its id, which is made of nothing that is hidden from the person.
        first_view = human.record.replay(steps=0).view(human.seat)
        earlier_games = len(self._resumed_tally) + len(self.finished)
        judge = self._judge and self._judge.name
        known = repr((astuple(first_view), human.opponent.name, judge, earlier_games))
        self.id = hashlib.sha256(known.encode()).hexdigest()[:16]

    def _require_current(self, request: Request) -> None:
        if request.get("game") != self.id:
            raise IllegalActionError("that request is stale: it does not name the game in play")
        step = checks.integer("step", request.get("step"), 0)
        if (step, request.get("laid")) != (self._step, self._laid):
            raise IllegalActionError("that request is stale: the game has gone on in another tab")

    def _require_ended(self, request: Request, what: str) -> None:
        self._require_current(request)
        if not self.human.game.done:
            raise IllegalActionError(f"{what} waits for the game's end")

    def _reply(self) -> None:
        while self.human.awaits_opponent:
            self.human.play_opponent()
        try:
            self.human.save()
            self._notice = None
        except OSError as error:  # the game can go on, and the next move tries again
            self._notice = f"The game could not be saved: {error}"

    def _round_end(self, view: View) -> dict[str, Any]:
        return {
            "table": table_of(view),
            "sheet": sheet_of(view),
            "lastMove": self._opponents_last_turn(view),
        }

    def _opponents_last_turn(self, view: View) -> str | None:
        was_theirs = last_mover(view) != view.player
        return turn_text(view.last_turn) if view.last_turn and was_theirs else None


def _moves(view: View) -> list[dict[str, Any]]:
    """Each action of this phase: its slot of the hand, where to tap, and why it may be refused."""
    if not view.legal_actions:
        return []
    if view.phase == "draw":
        actions = list(range(DRAW_DECK, action_count(view.colors, False)))
    else:
        actions = [first + slot for first in (0, DISCARD) for slot in range(len(view.hand))]
    moves = []
    for action in actions:
        slot = None
        if action == DRAW_DECK:
            place = "deck"
        elif action >= DRAW_PILE:
            place = f"pile-{action - DRAW_PILE}"
        else:
            slot = action % DISCARD
            color = view.hand[slot].color
            place = f"pile-{color}" if action >= DISCARD else f"side-{color}"
        text = describe(view, action)
        is_legal = action in view.legal_actions
        refusal = None if is_legal else f"You cannot {text}: {obstacle(view, action)}."
        moves.append(
            {"action": action, "slot": slot, "place": place, "text": text, "refusal": refusal}
        )
    return moves
