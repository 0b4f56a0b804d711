"""One game, move by move, and the record that replays it."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from .. import checks
from .._core import stepping
from .._core.actions import split_turn
from .._core.cards import NO_CARD, card_count
from .._core.state import NOBODY
from ..errors import IllegalActionError, InputError, RecordError
from ..files import read_limited, write_atomically
from ..notebooks import Shown
from . import codec, record_file, seeds
from .batch import Batch
from .cards import CARDS, Card
from .options import Options
from .rules import Rules, RulesLike, Variant, rules_of
from .sampling import sample_games
from .view import View, stage_text

Decks = Sequence[Sequence[tuple[int, int]]]

_PLAIN_SCHEME = Options().scheme


def _dealt(rules: Rules, seed: int | None, decks: Decks | None) -> Batch:
    stream = seeds.as_word(seeds.resolve(seed))
    batch = Batch.dealt(rules, np.array([stream], np.uint64), logged=True)
    if decks is not None:
        batch.deal_decks(decks)
    return batch


class Game(Shown):
    """A round or a match. A turn is two steps by one player: lay a card, then draw one.

    Args:
        colors: From 2 to 6; 5 unless the rules say otherwise.
        rounds: 1, or 3 for a match.
        seed: Fixes the deal.
        decks: Sets the cards instead. For each round, a list of `(color, value)`: seat 0's hand,
            seat 1's, and then the deck from the top.
        piles_close_after: Turns of a round until the piles close for drawing.
        rules: `Rules`, a mapping of their keys, or a name such as "small".
        keys: Any other key of `Rules`.
    """

    def __init__(
        self,
        colors: int | None = None,
        rounds: int | None = None,
        seed: int | None = None,
        decks: Decks | None = None,
        piles_close_after: int | None = None,
        *,
        rules: RulesLike = None,
        **keys: Any,
    ) -> None:
        keys |= {"colors": colors, "rounds": rounds, "piles_close_after": piles_close_after}
        self.batch = _dealt(Rules.of(rules, **keys), seed, decks)

    @classmethod
    def under(cls, rules: Rules, seed: int | None = None, decks: Decks | None = None) -> Self:
        return cls._around(_dealt(rules, seed, decks))

    @classmethod
    def _around(cls, batch: Batch) -> Self:
        game = cls.__new__(cls)
        game.batch = batch
        return game

    @classmethod
    def of(cls, batch: Batch, row: int) -> Self:
        """A copy of one game of a batch."""
        return cls._around(batch.take_logged(np.array([row])))

    @classmethod
    def from_view(cls, view: View, seed: int | None = None) -> Self:
        """A game that agrees with the view. All that is hidden from it is sampled."""
        return cls._around(sample_games(view, 1, np.random.default_rng(seeds.resolve(seed))))

    @classmethod
    def from_record(cls, record: "Record", steps: int | None = None) -> Self:
        """The game after a record's first `steps` actions; by default, all of them."""
        game = cls.under(record.rules, 0, record.decks)
        for number, action in enumerate(record.actions[:steps], start=1):
            try:
                game.step(action)
            except IllegalActionError as error:
                stage = stage_text(game.view()).lower()
                raise RecordError(f"move {number} ({stage}) goes wrong: {error}") from None
        if steps is None and record.forfeiter is not None:
            if game.done or game.player != record.forfeiter:
                raise RecordError(f"seat {record.forfeiter} forfeits, but it is not their move")
            game.forfeit()
        if steps is None and record.scores not in (None, game.scores):
            raise RecordError(
                f"after move {len(record.actions)}, the last, the scores are {game.scores}, "
                f"but the record says {record.scores}"
            )
        return game

    @property
    def rules(self) -> Rules:
        """All the rules, as one object."""
        return self.batch.rules

    @property
    def player(self) -> int:
        """The seat that is to move: 0 or 1."""
        return int(self.batch.games["player"][0])

    @property
    def done(self) -> bool:
        """Whether the game is over."""
        return bool(self.batch.games["done"][0])

    @property
    def scores(self) -> tuple[int, int]:
        """The totals by seat, with the round under way."""
        first, second = self.batch.games["scores"][0].tolist()
        return first, second

    def legal_actions(self) -> tuple[int, ...]:
        """The mover's legal actions, in ascending order."""
        return codec.legal_actions(self.batch.games, self.rules, self.player)

    def step(self, action: int) -> None:
        """Apply an action. An illegal one raises `IllegalActionError` and changes nothing."""
        action = checks.action_index(action)
        batch = self.batch
        is_legal = False
        if 0 <= action < 256:  # a larger number might not fit the core's integers
            is_legal = stepping.step_one(batch.games, batch.logs, action, False, _PLAIN_SCHEME)[0]
        if not is_legal:
            raise IllegalActionError(batch.why_illegal(0, action, whole_turn=False))

    def forfeit(self) -> None:
        """End the game now, as a loss for the mover."""
        self.batch.step(self.batch.rows, np.array([-1]), whole_turn=False)

    def view(self, player: int | None = None) -> View:
        """What `player` may see; by default the mover."""
        return self.batch.view(0, checks.one_of("player", player, (None, 0, 1)))

    def copy(self) -> Self:
        """A game that goes on independently."""
        return self.of(self.batch, 0)

    __copy__ = copy

    def record(
        self, agents: tuple[str, str] | None = None, digests: tuple[str, str] | None = None
    ) -> "Record":
        """All that is needed to replay the game so far. It shows the hidden cards."""
        s = self.batch.games[0]
        log = self.batch.logs[0]
        rules = self.rules
        if s["is_sampled"] or len(log) == 0:
            raise RecordError("a game that was sampled from a view has no record")
        if s["turns"] > len(log):
            raise RecordError(f"a game of over {len(log):,} turns has no record")
        card_actions, draw_actions = split_turn(log[: s["turns"]], rules.colors)
        actions = np.column_stack([card_actions, draw_actions]).ravel().tolist()
        if s["laid"] != NO_CARD:
            actions.append(int(s["card_action"]))
        decks = s["decks"][: rules.rounds, : card_count(rules)].tolist()
        return Record(
            **rules.as_fields(),
            decks=tuple(tuple(CARDS[code] for code in deck) for deck in decks),
            actions=tuple(actions),
            scores=self.scores,
            forfeiter=None if s["forfeiter"] == NOBODY else int(s["forfeiter"]),
            agents=agents,
            digests=digests,
        )

    def __str__(self) -> str:
        return str(self.view())

    def __repr__(self) -> str:
        state = "over" if self.done else f"seat {self.player} to move"
        return f"<Game, {self.rules}: {stage_text(self.view())}, {state}, scores {self.scores}>"


def start_position(game: Any, options: Options) -> Batch:
    """The batch of a game that an environment with these options can go on from."""
    if not isinstance(game, Game):
        raise InputError(
            f"a start position must be an lc.Game, not {type(game).__name__}. "
            "Make one with lc.Game.from_view(view) or record.replay(steps)"
        )
    if game.rules != options.rules:
        raise InputError(
            f"that game has the rules {game.rules}, and the environment has {options.rules}. "
            "Make the environment with rules=game.rules"
        )
    if game.done:
        raise InputError("that game is over; a start position must have a move to make")
    if options.whole_turn and game.batch.is_drawing[0]:
        raise InputError("with whole_turn=True, a start position must not be in its draw phase")
    return game.batch


@dataclass(frozen=True)
class Record:
    """A game's rules, decks and actions, which replay it exactly."""

    colors: int
    rounds: int
    piles_close_after: int
    decks: tuple[tuple[Card, ...], ...]
    actions: tuple[int, ...]  # two for each turn
    scores: tuple[int, int] | None = None  # after the last action, as a check
    forfeiter: int | None = None
    agents: tuple[str, str] | None = None
    digests: tuple[str, str] | None = None  # of each seat's policy; "" for another agent
    variant: Variant = ()  # the other rules that are not the standard ones, as (key, value)

    @property
    def rules(self) -> Rules:
        """All the rules, as one object."""
        return rules_of(self)

    def replay(self, steps: int | None = None) -> Game:
        """The game after the first `steps` actions; by default, all of them."""
        return Game.from_record(self, steps)

    def to_json(self) -> str:
        """The record as one line of JSON."""
        return record_file.encode(asdict(self), self.rules)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the record as a JSON file."""
        write_atomically(Path(path), f"{self.to_json()}\n".encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a record file, and replay it to be sure that it is whole."""
        try:
            return cls.from_json(read_limited(Path(path), record_file.MAX_BYTES))
        except InputError as error:
            raise RecordError(f"{path}: {error}") from None

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read a record, and replay it to be sure that it is whole."""
        try:
            record = cls(**record_file.decode(text))
        except InputError as error:
            raise RecordError(str(error)) from None
        record.replay()
        return record
