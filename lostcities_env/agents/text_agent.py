"""An agent made of any function from a prompt to a reply."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import checks
from .._core.state import Array
from ..errors import AgentError, IllegalActionError, InputError, cause_of
from ..game import prompts, replies
from ..game.batch import Batch
from ..game.game import Game
from ..game.view import View
from .base import BatchAgent, Fallbacks, require_move
from .call_log import CallLog
from .calls import Calls

MAX_CONCURRENCY = 1024
MAX_RETRIES = 100


class Answer(NamedTuple):
    steps: tuple[int, ...]  # the actions for what is left of the turn
    is_fallback: bool


class TextAgent(BatchAgent):
    """A language model as an agent. It is asked once for each whole turn.

    Args:
        complete: A function from a prompt to a reply. The last move that a reply names counts.
        concurrency: How many calls may be under way at once. Above 1, they run in threads.
        retries: How often a reply with no legal move is asked again, with the reason. After that,
            a random legal turn is played, and counted in the result's `fallbacks`.
        log: A file to which each prompt and reply is appended. What it holds is not asked again.
        name: The model's name. A log needs one, and refuses any other later.
        prompt: Your own function from a `View` to text, in place of `lc.prompt`.
    """

    asks_a_model = True
    _fixed = ("complete", "log")

    def __init__(
        self,
        complete: Callable[[str], str],
        *,
        concurrency: int = 1,
        retries: int = 2,
        log: str | os.PathLike[str] | None = None,
        name: str | None = None,
        prompt: Callable[[View], str] = prompts.prompt,
    ) -> None:
        for argument, function in {"complete": complete, "prompt": prompt}.items():
            if not callable(function):
                raise InputError(f"{argument} must be a function, not {type(function).__name__}")
        if log is not None and not name:
            raise InputError(
                "a log needs the model's name, so that its replies never pass for another's. "
                "Add name='my-model'"
            )
        super().__init__(str(name or getattr(complete, "__name__", type(complete).__name__)))
        self.complete = complete
        self.prompt = prompt
        self.concurrency = checks.integer("concurrency", concurrency, 1, MAX_CONCURRENCY)
        self.retries = checks.integer("retries", retries, 0, MAX_RETRIES)
        self.log = None if log is None else CallLog(Path(log), self.name)
        # The draws that were named with a card, by the view in which each will be asked for.
        self._draws: dict[tuple[int, View], list[int]] = {}

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self.fallbacks = Fallbacks()  # each evaluation plays a reseeded copy, and counts anew
        self._draws = {}

    def act(self, view: View) -> int:
        require_move(view)
        if (draw := self._planned_draw(0, view)) is not None:
            return draw
        try:
            answer = self._answer(view, 0, Calls(1))
        except Exception as error:
            raise AgentError(f"agent '{self.name}' raised {cause_of(error)}") from error
        return self._first_step(0, view, self._counted(answer))

    def actions(self, batch: Batch, rows: Array) -> Array:
        positions = {row: (int(batch.deal_keys[row]), batch.view(row)) for row in rows.tolist()}
        actions = {row: self._planned_draw(*position) for row, position in positions.items()}
        with Calls(self.concurrency) as calls:
            asked = {row: self.ask(batch, row, calls) for row in actions if actions[row] is None}
            for row, wait in asked.items():
                actions[row] = self._first_step(*positions[row], wait())
        return np.array(list(actions.values()), np.int64)

    def play(self, batch: Batch, rows: Array) -> None:
        with Calls(self.concurrency) as calls:
            waits = [self.ask(batch, row, calls) for row in rows.tolist()]
            answers = [wait() for wait in waits]
        for row, answer in zip(rows.tolist(), answers, strict=True):
            take_turn(batch, row, answer)

    def ask(self, batch: Batch, row: int, calls: Calls) -> Callable[[], Answer]:
        """Begin to ask for the mover's turn in that game. The returned function waits for it."""
        deal_key = int(batch.deal_keys[row])
        result = calls.begin(partial(self._answer, batch.view(row), deal_key, calls))

        def wait() -> Answer:
            try:
                return self._counted(result())
            except (Exception, SystemExit) as error:
                raise self.failure(batch, row, error) from error

        return wait

    def _answer(self, view: View, deal_key: int, calls: Calls) -> Answer:
        """Ask until a reply names a legal move, or else fall back. It may run in any thread."""
        turn = f"deal {deal_key:016x}, round {view.round + 1}, turn {view.turn + 1}"
        asked = _required_text(self.prompt(view), "its prompt")
        for _ in range(1 + self.retries):
            calls.raise_if_stopped()
            reply = self._reply(turn, asked)
            try:
                move = replies.move_in(view, reply)
            except IllegalActionError as refusal:
                asked = prompts.after_refusal(asked, str(refusal))
            else:
                return Answer(replies.steps_of(view, move), is_fallback=False)
        move = replies.random_move(view, deal_key)
        return Answer(replies.steps_of(view, move), is_fallback=True)

    def _reply(self, turn: str, asked: str) -> str:
        logged = self.log.reply_to(turn, asked) if self.log else None
        if logged is not None:
            return logged
        reply = _required_text(self.complete(asked), "its reply")
        if self.log:
            self.log.add(turn, asked, reply)
        return reply

    def _counted(self, answer: Answer) -> Answer:
        self.fallbacks += Fallbacks(int(answer.is_fallback), turns=1)
        return answer

    def _first_step(self, deal_key: int, view: View, answer: Answer) -> int:
        """The answer's first action. Its draw is kept for the view that this action leads to."""
        first, *draw = answer.steps
        if draw:
            game = Game.from_view(view, seed=0)
            game.step(first)
            self._draws.setdefault((deal_key, game.view()), []).extend(draw)
        return first

    def _planned_draw(self, deal_key: int, view: View) -> int | None:
        draws = self._draws.pop((deal_key, view), None)
        if not draws:
            return None
        draw, *later = draws  # two games may be at one view
        if later:
            self._draws[deal_key, view] = later
        return draw


def take_turn(batch: Batch, row: int, answer: Answer) -> None:
    for action in answer.steps:
        batch.step(np.array([row]), np.array([action]), whole_turn=False)


def _required_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be text, not {type(text).__name__}")
    return text
