"""A person's game against an agent, in the terminal or in the browser."""

from pathlib import Path

from ..agents.specs import AgentLike, batch_agent
from ..evaluation.paired import record_of
from ..files import unused
from ..game import checks, seeds
from ..game.game import Game, Record
from ..game.rules import Rules
from ..game.score_sheet import view_at_round_end
from ..game.view import View
from ..game.words import describe


class HumanGame:
    def __init__(
        self, rules: Rules, seed: int, seat: int, against: AgentLike, hints: AgentLike, out: Path
    ) -> None:
        self.seat = checks.one_of("seat", seat, (0, 1))
        self.game = Game.under(rules, seed)
        self.opponent = batch_agent(against, seeds.derive(seed, "opponent"))
        self.adviser = batch_agent(hints, seeds.derive(seed, "hints"))
        self.round_ends: list[View] = []
        self.saved: Path | None = None
        self._out = out
        self._hint: int | None = None

    @property
    def view(self) -> View:
        return self.game.view(self.seat)

    @property
    def awaits_opponent(self) -> bool:
        return not self.game.done and self.game.player != self.seat

    @property
    def record(self) -> Record:
        seated = (self.opponent, None) if self.seat else (None, self.opponent)
        return record_of(self.game, *seated)

    def hint(self) -> int:
        if self._hint is None:
            self._hint = int(self.adviser.actions(self.game.batch, self.game.batch.rows)[0])
        return self._hint

    def hint_text(self) -> str:
        advice = f"{self.adviser.name} would {describe(self.view, self.hint())}"
        caution = self.adviser._caution(self.game.rules)
        return f"{advice}; but {caution}" if caution else advice

    def step(self, action: int) -> None:
        """The person's action. An illegal one raises, and changes nothing."""
        if self.adviser.has_memory and action in self.view.legal_actions:
            self.hint()  # it has to see every move, asked or not
        self.game.step(action)
        self._hint = None
        self._note_round_end()

    def play_opponent(self) -> None:
        """One whole turn."""
        self.opponent.play(self.game.batch, self.game.batch.rows)
        self._note_round_end()

    def save(self) -> None:
        """It never replaces another game, even one that has taken the name since the start."""
        if (record := self.record).actions:
            path = self.saved or unused(self._out)
            record.save(path)
            self.saved = path

    def _note_round_end(self) -> None:
        if self.game.done or self.view.round > len(self.round_ends):
            self.round_ends.append(view_at_round_end(self.game, self.seat))
