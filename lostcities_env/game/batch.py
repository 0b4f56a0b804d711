"""An array of games: what `Game`, `VectorGame`, environments, evaluation and search all drive."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from .. import checks
from .._core import against_bot, layout, stepping
from .._core.actions import action_count
from .._core.cards import NO_CARD, card_count
from .._core.state import NOBODY, Array
from . import codec, migrations, seeds, storing, words
from .copying import OwnsGames
from .rules import Rules
from .view import View

MAX_LOGGED_TURNS = 16_384
PICKLE_VERSION = 3
_MAX_LOG_BYTES = 2**31  # which leaves a million games 2,147 turns each
_MIN_GAMES_PER_THREAD = 256
_NO_FLOATS = np.empty((0, 0), np.float32)

Observation = dict[str, Array]


class Report(NamedTuple):
    rewards: Array
    done: Array
    scores: Array
    illegal: Array  # whether the game was forfeited

    @classmethod
    def empty(cls, count: int) -> Self:
        rewards = np.empty(count, np.float32)
        done = np.empty(count, np.bool_)
        return cls(rewards, done, np.empty((count, 2), np.int32), np.empty(count, np.bool_))


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """The thread pool of this process.

    Each process has its own, as threads do not survive a fork.
    """
    return ThreadPoolExecutor(threads)


@functools.cache
def _sizes(colors: int, whole_turn: bool) -> tuple[int, int]:
    """Those of an observation and of a mask."""
    return layout.observation_size(colors), action_count(colors, whole_turn)


class Batch(OwnsGames):
    """Many games in one array, with their logs of actions.

    It checks nothing, so callers must pass rows and actions as int64, and rows that are in range.
    """

    # For each agent with memory, the object that plays each seat: [games, 2].
    _memories: tuple[tuple[object, Array], ...] = ()
    _inherited: Array | None = None  # the totals that games had at their start positions

    def __init__(self, rules: Rules, games: Array, logged: bool = False, threads: int = 1) -> None:
        self.rules = rules
        self.games = games
        self.threads = threads
        affordable = _MAX_LOG_BYTES // max(len(games), 1)
        capacity = min(rules.longest_game, MAX_LOGGED_TURNS, affordable) if logged else 0
        self.logs = np.zeros((len(games), capacity), np.int8)  # whole-turn actions
        self.rows = np.arange(len(games))
        self.deal_seeds: Array | None = None  # where known, for error messages
        self._movers = np.full(len(games), NOBODY, np.int8)

    def __getstate__(self) -> dict[str, Any]:
        plain = {"version": PICKLE_VERSION, "rules": asdict(self.rules), "games": self.stored()}
        return vars(self) | plain

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        checks.version("the pickle's version", state.pop("version", 1), PICKLE_VERSION)
        super().__setstate__(state)
        self.rules = Rules.of(state["rules"])
        self.games = storing.restored(state["games"], self.rules)
        self._memories = migrations.without_swappers(self._memories)

    @classmethod
    def dealt(cls, rules: Rules, deal_seeds: Array, **options: Any) -> Self:
        """A batch of new games, in which game i is `Game(seed=deal_seeds[i])`."""
        batch = cls(rules, codec.blank_games(rules, len(deal_seeds)), **options)
        batch.games["deal_rng"][:, 0] = deal_seeds
        codec.seed_agents(batch.games, seeds.series(int(deal_seeds[0]), "agents", len(deal_seeds)))
        batch.deal(batch.rows)
        return batch

    # These are views of the games' fields, which change as the games go on.

    @property
    def players(self) -> Array:
        return self.games["player"]

    @property
    def scores(self) -> Array:
        return self.games["scores"]

    @property
    def done(self) -> Array:
        return self.games["done"]

    @property
    def round(self) -> Array:
        return self.games["round"]

    @property
    def turn(self) -> Array:
        """The turns played in the present round."""
        return self.games["turn"]

    @property
    def turns(self) -> Array:
        """The turns played, in all of a game's rounds."""
        return self.games["turns"]

    @property
    def last_actions(self) -> Array:
        """The newest whole turn of each game."""
        return self.games["last_action"]

    @property
    def deck_sizes(self) -> Array:
        return self.games["deck_size"]

    @property
    def deal_keys(self) -> Array:
        """A random 64-bit word that stays the same all through a game, and through a checkpoint."""
        return self.games["deal_rng"][:, 0]

    @property
    def is_drawing(self) -> Array:
        """Whether each game is in the draw phase of a turn."""
        return self.games["laid"] != NO_CARD

    def leads(self, seats: Array | int = 0) -> Array:
        """How many points `seats` are ahead in each game."""
        seat_0_leads = self.scores[:, 0].astype(np.int64) - self.scores[:, 1]
        return seat_0_leads * (1 - 2 * seats)

    def agent_seed(self) -> int:
        return int(self.games["agent_rng"][0, 0])

    def stored(self) -> dict[str, Any]:
        """The games for a checkpoint or a pickle, without their logs."""
        return storing.stored(self.games)

    def restore(self, stored: Any, rows: Array | slice = slice(None)) -> None:
        """Replace these games with those of a `stored()`."""
        games = storing.restored(stored, self.rules)
        codec.raw(self.games)[rows] = codec.raw(games)[rows]
        self.forget(self.rows[rows])

    def snapshot(self) -> Array:
        """The games as they are now, for `rewind`."""
        return codec.raw(self.games).copy()

    def trial_turns(self, rows: Array, play: Callable[["Batch", Array], None]) -> Array:
        """The whole turns that `play` would take.

        The games are put back, but for the bots' streams.
        """
        before = self.take(rows).games
        try:
            play(self, rows)
            before["agent_rng"] = self.games["agent_rng"][rows]
            return self.games["last_action"][rows].astype(np.int64)
        finally:
            codec.raw(self.games)[rows] = codec.raw(before)

    def rewind(self, snapshot: Array) -> None:
        """Go back to an earlier moment of the same games. Agents keep their memories of them."""
        codec.raw(self.games)[:] = snapshot

    def deal(self, rows: Array) -> None:
        stepping.deal(self.games, rows, True)
        self.forget(rows)

    def forget(self, rows: Array) -> None:
        """Drop what is kept beside these games: their start positions, and agents' memories."""
        if self._inherited is not None:
            self._inherited[rows] = 0
        for _, players in self._memories:
            players[rows] = None

    def remembered(self, owner: object, row: int, new_game: Callable[[], Any]) -> Any:
        """What `owner` keeps for the mover's seat of that game, made on the first call."""
        players = self._memories_of(owner)
        seat = self.games["player"][row]
        if players[row, seat] is None:
            players[row, seat] = new_game()
        return players[row, seat]

    def _memories_of(self, owner: object) -> Array:
        """What `owner` keeps for each seat, [games, 2]."""
        for known, players in self._memories:
            if known is owner:
                return players
        # Owners whose games have all ended are dropped, so that they do not pile up.
        in_use = [
            (known, players)
            for known, players in self._memories
            if any(player is not None for player in players.flat)
        ]
        players = np.full((len(self.games), 2), None, object)
        self._memories = (*in_use, (owner, players))
        return players

    def deal_decks(self, decks: Any) -> None:
        """Start every game again from the given decks."""
        self.stack_decks(list(chain.from_iterable(codec.encode_decks(decks, self.rules))))
        self.restart()

    def stack_decks(self, cards: list[int]) -> None:
        """Set every game's first cards, through all its rounds, in the order that they come."""
        rounds, places = np.divmod(np.arange(len(cards)), card_count(self.rules))
        self.games["decks"][:, rounds, places] = cards

    def restart(self) -> None:
        """Start every game again, with the decks that it has."""
        stepping.deal(self.games, self.rows, False)

    def set_games(self, rows: Array, source: "Batch") -> None:
        """Make each of `rows` a copy of a lone game. They keep their own random streams."""
        self.deal(rows)  # this advances the random streams, as any new game does
        streams = {name: self.games[name][rows] for name in ("deal_rng", "agent_rng")}
        copy = source.take(source.rows)
        copy.report(np.zeros(1, np.int8), np.zeros(3))  # points made so far earn no reward
        codec.raw(self.games)[rows] = codec.raw(copy.games)
        for name, stream in streams.items():
            self.games[name][rows] = stream
        self.games["is_sampled"][rows] |= not source.logs.size
        shared = min(self.logs.shape[1], source.logs.shape[1])
        self.logs[rows, :shared] = source.logs[:, :shared]
        if self._inherited is None:
            self._inherited = np.zeros((len(self.games), 3, 2), np.int16)
        self._inherited[rows] = source._totals(source.rows)

    def earned(self, rows: Array) -> Array:
        """Points, expeditions and wagers by seat since any start position, [games, 3, 2]."""
        totals = self._totals(rows)
        return totals if self._inherited is None else totals - self._inherited[rows]

    def _totals(self, rows: Array) -> Array:
        return np.stack([self.games[name][rows] for name in ("scores", "opened", "wagered")], 1)

    def take(self, rows: Array) -> "Batch":
        """Copies of some games, without their logs."""
        return Batch(self.rules, codec.from_raw(codec.raw(self.games)[rows]))

    def take_logged(self, rows: Array) -> "Batch":
        """Copies of some games, with their logs."""
        copies = self.take(rows)
        copies.logs = self.logs[rows]
        return copies

    def rounds_left(self) -> Array:
        """The rounds left in each game.

        The one under way counts by the share of its deck that is left.
        """
        games = self.games
        rules = self.rules
        return rules.rounds - 1 - games["round"] + games["deck_size"] / rules.deck_size

    def view(self, row: int, seat: int | None = None) -> View:
        return codec.read_view(self.games[row : row + 1], self.rules, seat)

    def observe(
        self, rows: Array, whole_turn: bool, seats: Array | None = None, dtype: Any = np.int8
    ) -> Observation:
        """New observations and masks, for each game's entry of `seats` or else for its mover."""
        observations, floats, masks = self._room_to_observe(len(rows), whole_turn, dtype)
        sides = self._movers if seats is None else seats

        def observe(part: slice) -> None:
            stepping.observe(
                self.games,
                rows[part],
                sides,
                observations[part],
                floats[part],
                masks[part],
                whole_turn,
            )

        self.in_parts(len(rows), observe)
        return {"observation": observations if dtype is np.int8 else floats, "action_mask": masks}

    def step_against(
        self,
        bot: tuple[int, Array],
        seats: Array,
        actions: Array,
        restarts: Array,
        whole_turn: bool,
        scheme: Array,
        dtype: Any,
    ) -> tuple[Report, Observation]:
        """Step `seats`, or deal the games that `restarts` marks. Then the bot plays the others."""
        report = Report.empty(len(actions))
        observations, floats, masks = self._room_to_observe(len(actions), whole_turn, dtype)
        number, styles = bot
        against_bot.step(
            self.games,
            self.logs,
            self.rows,
            seats,
            actions,
            restarts,
            whole_turn,
            number,
            styles,
            scheme,
            tuple(report),
            (observations, floats, masks),
        )
        observations = observations if dtype is np.int8 else floats
        return report, {"observation": observations, "action_mask": masks}

    def _room_to_observe(
        self, count: int, whole_turn: bool, dtype: Any
    ) -> tuple[Array, Array, Array]:
        """Arrays for the observations in int8, for the same as floats, and for the masks."""
        size, actions = _sizes(self.rules.colors, whole_turn)
        floats = _NO_FLOATS if dtype is np.int8 else np.empty((count, size), np.float32)
        return np.empty((count, size), np.int8), floats, np.empty((count, actions), np.int8)

    def masks(self, seats: Array, whole_turn: bool) -> Array:
        masks = np.empty((len(self.games), self.rules.action_count(whole_turn)), np.int8)
        stepping.mask(self.games, seats, masks, whole_turn)
        return masks

    def privileged(self, seats: Array | None = None) -> Array:
        """The other hand and the deck, for a critic of these seats or else of the movers."""
        sides = np.array(self.players if seats is None else seats, np.int8)
        features = np.empty((len(self.games), self.rules.colors * layout.PRIVILEGED_WIDTH), np.int8)
        self.in_parts(
            len(features),
            lambda part: stepping.privileged(self.games[part], sides[part], features[part]),
        )
        return features

    def first_illegal(self, rows: Array, actions: Array, whole_turn: bool) -> int | None:
        """The place in `actions` of the first that is illegal, if one is."""
        position = stepping.first_illegal(self.games, rows, actions, whole_turn)
        return None if position < 0 else position

    def why_illegal(self, row: int, action: int, whole_turn: bool) -> str:
        view = self.view(row)
        legal = codec.legal_actions(self.games[row : row + 1], self.rules, view.player, whole_turn)
        return words.why_illegal(view, action, legal, whole_turn)

    def step(self, rows: Array, actions: Array, whole_turn: bool) -> None:
        """Apply one action to each of these games. An illegal action forfeits its game."""
        self.in_parts(
            len(rows),
            lambda part: stepping.step(
                self.games, self.logs, rows[part], actions[part], whole_turn
            ),
        )

    def waiting_on(self, seats: Array, rows: Array) -> Array:
        """Those of `rows` in which it is the turn of that game's entry of `seats`."""
        found = np.empty(len(rows), np.int64)
        count = stepping.waiting_on(self.games, rows, seats, found)
        return found[:count]

    def report(self, seats: Array, scheme: Array) -> Report:
        """Where the games stand, with the rewards of `seats` since the last report."""
        report = Report.empty(len(self.games))
        stepping.collect(self.games, seats, scheme, *report)
        return report

    def in_parts(self, count: int, work: Callable[[slice], None]) -> None:
        """Split `count` games among the threads.

        Games share no state, so the results are the same.
        """
        parts = min(self.threads, count // _MIN_GAMES_PER_THREAD)
        if parts <= 1:
            work(slice(None))
            return
        bounds = [count * part // parts for part in range(parts + 1)]
        first, *others = [slice(start, stop) for start, stop in pairwise(bounds)]
        pending = [_pool(self.threads - 1, os.getpid()).submit(work, part) for part in others]
        work(first)
        for future in pending:
            future.result()
