"""A person's game against an agent, in the terminal or in the browser."""

import contextlib
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .. import checks
from ..agents.base import BatchAgent
from ..agents.loading import AgentLike, batch_agent
from ..errors import IllegalActionError, IllegalAgentActionError
from ..files import unused
from ..game import seeds
from ..game.cards import Card
from ..game.game import Game, Record
from ..game.rules import Rules
from ..game.score_sheet import view_at_round_end
from ..game.view import View, totals
from ..game.words import describe
from ..text import shell
from .recorded import PERSON, TAKEN_OVER_BY, RecordedPlayer, record_as_new_file, record_of


class HumanGame:
    def __init__(
        self,
        rules: Rules,
        seed: int,
        seat: int,
        against: AgentLike,
        hints: AgentLike,
        out: Path,
        judge: BatchAgent | None = None,
    ) -> None:
        self.seat = checks.one_of("seat", seat, (0, 1))
        self.game = Game.under(rules, seed)
        self.opponent = batch_agent(against, seeds.derive(seed, "opponent"))
        self.adviser = batch_agent(hints, seeds.derive(seed, "hints"))
        self.judge = judge  # of its review
        self.round_ends: list[View] = []
        self.drawn: Card | None = None  # the person's newest card, until they lay one
        self.saved: Path | None = None
        self.resumed_from: Path | None = None
        self.resume_flags: Sequence[str] = ()  # the options that the record does not hold
        self._seed = seed
        self._out = out
        self._saved_bytes = b""
        self._before_move = self.game.batch.snapshot()
        self._hint: int | None = None
        self._joint_name: str | None = None

    @property
    def view(self) -> View:
        return self.game.view(self.seat)

    @property
    def margin(self) -> int:
        own, other = totals(self.view)
        return own - other

    @property
    def awaits_opponent(self) -> bool:
        return not self.game.done and self.game.player != self.seat

    @property
    def may_take_back(self) -> bool:
        """An adviser with memory has seen the card go down, and cannot unsee it."""
        is_drawing = self.view.phase == "draw" and bool(self.view.legal_actions)
        return is_drawing and not self.adviser.has_memory

    @property
    def record(self) -> Record:
        if name := self._joint_name:
            return self.game.record((name, PERSON) if self.seat else (PERSON, name))
        seated = (self.opponent, None) if self.seat else (None, self.opponent)
        return record_of(self.game, *seated)

    @property
    def resume_command(self) -> str | None:
        """The command that goes on with this game, if it is saved and unfinished."""
        if self.saved is None or self.game.done:
            return None
        return shell.command("play", "--resume", self.saved, *self.resume_flags)

    @property
    def new_game_command(self) -> str:
        """The command for the game that is due: a rematch, or one like this if it has not ended."""
        seat = 1 - self.seat if self.game.done else self.seat
        flags = [f"--rules={self.game.rules}", f"--seat={seat}", f"--out={unused(self._out)}"]
        if "--against" not in self.resume_flags:
            flags.insert(0, f"--against={self.opponent.name}")
        return shell.command("play", *flags, *self.resume_flags)

    def resume(self, record: Record, path: Path) -> None:
        """Make the record's moves again, so that an agent with memory sees them too."""
        self.game = record.replay(steps=0)
        for action in record.actions:
            if not self.awaits_opponent:
                self.step(action)
                continue
            if self.opponent.has_memory:
                with contextlib.suppress(IllegalAgentActionError):  # its answer is not used
                    self._opponents_action()
            self.game.step(action)
            self._note_round_end()
        self.resumed_from = path
        self._joint_name = self._joint_name_after(record)
        if path == self._out:
            self._note_saved(path)

    def rematch(self) -> "HumanGame":
        """A new deal against the same opponent, with the seats swapped."""
        human = HumanGame(
            rules=self.game.rules,
            seed=seeds.derive(self._seed, "rematch"),
            seat=1 - self.seat,
            against=self.opponent,
            hints=self.adviser,
            out=self._out,
            judge=self.judge,
        )
        human.resume_flags = self.resume_flags
        return human

    def hint(self) -> int:
        if self._hint is None:
            self._hint = int(self.adviser.actions(self.game.batch, self.game.batch.rows)[0])
        return self._hint

    def hint_text(self) -> str:
        move = describe(self.view, self.hint())
        if self.judge and self.judge.name == self.adviser.name:
            return f"The judge would {move}"
        return f"Your adviser, {self.adviser.name}, would {move}"

    def step(self, action: int) -> None:
        """Make the person's move. An illegal one raises, and changes nothing."""
        before = self.view
        if self.adviser.has_memory and action in before.legal_actions:
            self.hint()  # an adviser with memory has to see every move, asked or not
        snapshot = self.game.batch.snapshot()
        self.game.step(action)
        self._hint = None
        self._before_move = snapshot
        new_cards = Counter(self.view.hand) - Counter(before.hand)
        self.drawn = next(iter(new_cards), None)
        self._note_round_end()

    def take_back(self) -> None:
        """Return the card that the person has just laid. That shows nothing, unlike a draw."""
        if not self.may_take_back:
            raise IllegalActionError("only a card that you have just laid can be taken back")
        self.game.batch.rewind(self._before_move)
        self._hint = None

    def play_opponent(self) -> None:
        """Let the opponent take its turn, or finish the one at which a record stopped."""
        if self.game.view().phase == "draw":
            self.game.step(self._opponents_action())
        else:
            self.opponent.play(self.game.batch, self.game.batch.rows)
        self._note_round_end()

    def save(self) -> None:
        """Write the record. If another game has taken its file, it gets a new name."""
        record = self.record
        if not (record.actions or self.saved):
            return
        path = self.saved
        if path is None or (path.exists() and path.read_bytes() != self._saved_bytes):
            path = record_as_new_file(record, self._out)
        else:
            record.save(path)
        self._note_saved(path)

    def _note_saved(self, path: Path) -> None:
        self.saved = path
        self._saved_bytes = path.read_bytes()

    def _joint_name_after(self, record: Record) -> str | None:
        """If the opponent has changed, a name for both, since neither made all of the moves."""
        if not record.agents:
            return None
        earlier, digest = RecordedPlayer.of(record, 1 - self.seat)
        name = self.opponent.name
        is_same = (digest == self.opponent.digest) if digest else (earlier == name)
        if is_same:
            return None
        if earlier.endswith(TAKEN_OVER_BY + name):
            return earlier
        warnings.warn(
            f"{name} is not the agent, or not the weights, that began this game", stacklevel=2
        )
        return earlier + TAKEN_OVER_BY + name

    def _opponents_action(self) -> int:
        return int(self.opponent.actions(self.game.batch, self.game.batch.rows)[0])

    def _note_round_end(self) -> None:
        if self.game.done or self.view.round > len(self.round_ends):
            self.round_ends.append(view_at_round_end(self.game, self.seat))
            self.drawn = None
