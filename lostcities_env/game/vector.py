"""Many games at once, with both seats in the caller's hands."""

from typing import Any, NamedTuple

import numpy as np

from .. import checks
from .._core.state import Array
from ..errors import InputError, RecordError
from . import seeds
from .batch import Batch, Observation
from .game import Game, Record, start_position
from .options import Options
from .view import View
from .with_options import WithOptions


class Finished(NamedTuple):
    """Games that have ended. The columns of a [games, 2] array are the seats."""

    rows: Array  # [games]: where they were in the batch
    scores: Array  # [games, 2]
    expeditions: Array  # [games, 2]: opened, over all rounds
    wagers: Array  # [games, 2]
    turns: Array  # [games]
    closed_rounds: Array  # [games]: rounds in which the piles closed
    forfeiter: Array  # [games]: a seat, or -1

    @classmethod
    def of(cls, batch: Batch, rows: Array) -> "Finished":
        games = batch.take(rows).games
        names = ("scores", "opened", "wagered", "turns", "closed_rounds", "forfeiter")
        return cls(rows, *(games[name].astype(np.int64) for name in names))


def _record_if_any(game: Game) -> Record | None:
    try:
        return game.record()
    except RecordError:
        return None


class VectorBase(WithOptions):
    """What `VectorGame` and the vector environment have in common."""

    batch: Batch
    _finished_games: Batch | None = None  # copies, since their rows are dealt again

    def __init__(self, num_envs: int, threads: int, options: Options) -> None:
        self.num_envs = int(num_envs)
        self.threads = checks.integer("threads", threads, 1, 1024)
        if options.scores_as_array is False:
            raise InputError("a batch of games always gives its scores as an array")
        self.options = options

    def view(self, index: int, player: int | None = None) -> View:
        """What `player` may see in the game at `index`; by default its mover."""
        return self._game(index).view(player)

    def record(self, index: int) -> Record:
        """The record of the game now at `index`."""
        return self._game(index).record()

    def finished_records(self) -> list[Record | None]:
        """The records of the games that ended in the last step, in the order of their rows.

        A game that has no record, such as one that went on from `Game.from_view`, gives None.
        """
        games = self._finished_games
        if games is None:
            return []
        return [_record_if_any(Game.of(games, int(row))) for row in games.rows]

    def _game(self, index: int) -> Game:
        return Game.of(self.batch, checks.integer("index", index, 0, self.num_envs - 1))

    def _new_batch(self, seed: int, own_seeds: dict[int, int] | None = None) -> Batch:
        deal_seeds = seeds.series(seed, "vector", self.num_envs)
        for row, own in (own_seeds or {}).items():
            deal_seeds[row] = seeds.as_word(own)
        return Batch.dealt(self.options.rules, deal_seeds, logged=True, threads=self.threads)

    def _object_to_illegal(self, rows: Array, actions: Array) -> None:
        if not self.options.minds_illegal_actions:
            return
        whole_turn = self.options.whole_turn
        wrong = self.batch.first_illegal(rows, actions, whole_turn)
        if wrong is not None:
            reason = self.batch.why_illegal(rows[wrong], int(actions[wrong]), whole_turn)
            self.options.object_to(f"game {rows[wrong]}: {reason}")


class VectorGame(VectorBase):
    """A batch of games for self-play, in which the caller moves for both seats.

    Args:
        num_envs: Games in play.
        seed: Fixes all the deals.
        threads: How many step the games. No result depends on it.
        options: As for `env`, but its observations are int8 by default.
    """

    def __init__(
        self, num_envs: int, seed: int | None = None, *, threads: int = 1, **options: Any
    ) -> None:
        parsed = Options.parse(options, "seed", "threads", num_envs=num_envs)
        super().__init__(num_envs, threads, parsed)
        self.batch = self._new_batch(seeds.resolve(seed))
        self.finished = Finished.of(self.batch, self.batch.rows[:0])
        self.loaded_agents: dict[Any, Any] = {}  # what `batch_actions` must remember, by spec
        self._seat_0 = np.zeros(self.num_envs, np.int8)

    @property
    def player(self) -> Array:
        """The seat that is to move in each game."""
        return self.batch.players.astype(np.int64)

    @property
    def scores(self) -> Array:
        """The totals by seat, [num_envs, 2]."""
        return self.batch.scores.astype(np.int64)

    @property
    def turn(self) -> Array:
        """The turns played in each game's present round."""
        return self.batch.turn.astype(np.int64)

    @property
    def lead(self) -> Array:
        """How many points each game's mover is ahead."""
        return self.batch.leads(self.player)

    def observe(self) -> Observation:
        """The movers' observations and masks, in new arrays."""
        batch = self.batch
        options = self.options
        return batch.observe(batch.rows, options.whole_turn, None, options.observation_dtype)

    def state(self) -> Array:
        """The movers' observations, followed by the hidden cards. For a critic alone."""
        return np.concatenate([self.observe()["observation"], self.privileged()], axis=1)

    def privileged(self) -> Array:
        """The hidden cards with which `state()` ends. For a critic alone."""
        return self.batch.privileged()

    def set_game(self, index: int, game: Game) -> None:
        """Go on at `index` from a copy of `game`. When that ends, the row is dealt as ever."""
        rows = np.array([checks.integer("index", index, 0, self.num_envs - 1)])
        self.batch.set_games(rows, start_position(game, self.options))

    def step(self, actions: Any) -> tuple[Array, Array]:
        """Returns rewards [num_envs, 2] and done [num_envs].

        Games that end are dealt again, and `finished` holds their results until the next step.
        """
        actions = checks.action_array(actions, self.num_envs)
        self._object_to_illegal(self.batch.rows, actions)
        self.batch.step(self.batch.rows, actions, self.options.whole_turn)
        report = self.batch.report(self._seat_0, self.options.current_scheme())
        self.finished = Finished.of(self.batch, np.flatnonzero(report.done))
        self._finished_games = self.batch.take_logged(self.finished.rows)
        self.options.follow(self.batch, self.finished.rows)
        self.batch.deal(self.finished.rows)
        return np.stack([report.rewards, 0 - report.rewards], axis=1), report.done
