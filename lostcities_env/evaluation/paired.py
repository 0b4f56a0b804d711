"""Play each deal from both seats."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from .._core.cards import WIDEST_COLOR_MARGIN
from .._core.state import Array
from ..agents.base import BatchAgent
from ..agents.specs import AgentLike, batch_agent
from ..game import checks, seeds
from ..game.batch import Batch
from ..game.game import Game, Record
from ..game.options import Rules
from ..version import __version__
from . import statistics

MAX_DEALS = 10**8
_CHUNK = 512  # deals in play at once, which keeps memory flat


@dataclass(frozen=True)
class Result:
    """How `agent` did against `opponent`. Intervals are 95%, and cover the luck of the deals."""

    agent: str
    opponent: str
    colors: int
    rounds: int
    piles_close_after: int
    seed: int
    version: str
    deals: int
    games: int
    wins: int
    draws: int
    losses: int
    win_rate: float  # a draw counts half
    win_rate_ci: tuple[float, float]
    margin: float  # points a game
    margin_ci: tuple[float, float]
    score: float  # points a game
    opponent_score: float
    expeditions: float  # a round
    opponent_expeditions: float
    wagers: float  # a round
    opponent_wagers: float
    length: float  # turns a round, both seats counted
    piles_closed: float  # the share of rounds
    margins: Array = field(repr=False, compare=False)  # [deals, 2]: with the agent in seat 0, 1

    def to_dict(self) -> dict[str, Any]:
        """What `lostcities eval --json` prints: every field but `margins`."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "margins"}

    def __str__(self) -> str:
        low, high = self.win_rate_ci
        rounds = "1 round" if self.rounds == 1 else f"{self.rounds} rounds"
        return (
            f"{self.agent} against {self.opponent}\n"
            f"  win rate     {self.win_rate:.1%} (95% interval {low:.1%} to {high:.1%})\n"
            f"  games        {self.games:,}: {self.wins:,} won, {self.draws:,} drawn, "
            f"{self.losses:,} lost\n"
            f"  margin       {self.margin:+.1f} ({self.margin_ci[0]:+.1f} to "
            f"{self.margin_ci[1]:+.1f}); scores {self.score:.1f} and {self.opponent_score:.1f}\n"
            f"  expeditions  {self.expeditions:.1f} and {self.opponent_expeditions:.1f} a round\n"
            f"  wagers       {self.wagers:.1f} and {self.opponent_wagers:.1f} a round\n"
            f"  length       {self.length:.0f} turns a round; the piles closed in "
            f"{self.piles_closed:.1%}\n"
            f"  setting      {self.deals:,} deals from both seats, seed {self.seed}, "
            f"{self.colors} colours, {rounds}, version {self.version}"
        )


def evaluate(
    a: AgentLike,
    b: AgentLike = "heuristic",
    deals: int = 1000,
    colors: int = Rules.colors,
    rounds: int = Rules.rounds,
    seed: int = 0,
    piles_close_after: int = Rules.piles_close_after,
    *,
    on_record: Callable[[int, int, Record], None] | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Result:
    """Play `a` against `b` on each deal twice, with the seats swapped.

    `on_record(deal, seat_of_a, record)` gets every game, and `on_progress` the deals done so far.
    """
    rules = Rules(colors, rounds, piles_close_after)
    return play_pairs(a, b, deals, rules, seed, "evaluation", on_record, on_progress)


def play_game(a: AgentLike, b: AgentLike, rules: Rules, seed: int) -> Record:
    """One game on the deal of `Game(seed=seed)`, with `a` in seat 0."""
    game = Game.under(rules, seed)
    game.batch.deal_seeds = np.array([seed])
    first, second = _seated(a, b, seed)
    _play_out(game.batch, first, second, np.zeros(1, np.int8))
    return game.record((first.name, second.name))


def play_pairs(
    a: AgentLike,
    b: AgentLike,
    deals: int,
    rules: Rules,
    seed: int,
    purpose: str,
    on_record: Callable[[int, int, Record], None] | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Result:
    """Each `purpose` has deals of its own, which keeps training away from those of `evaluate`."""
    deals, seed = checks.integer("deals", deals, 1, MAX_DEALS), seeds.resolve(seed)
    first, second = _seated(a, b, seed)
    margins = np.empty((deals, 2), np.int32)
    totals = {name: np.zeros(2) for name in ("scores", "opened", "wagered")}
    turns = closed = 0

    for start, batch in _chunks(rules, deals, seed, purpose, logged=on_record is not None):
        seats = (batch.rows % 2).astype(np.int8)
        _play_out(batch, first, second, seats)
        sides = {name: _own_first(batch.games[name]) for name in totals}
        for name, total in totals.items():
            total += sides[name].sum(axis=0)
        stop = start + len(seats) // 2
        margins[start:stop] = (sides["scores"] @ [1, -1]).reshape(-1, 2)
        turns += int(batch.games["turns"].sum())
        closed += int(batch.games["closed_rounds"].sum())
        if on_record:
            _report_records(batch, start, first, second, on_record)
        if on_progress:
            on_progress(stop)

    games, points = 2 * deals, statistics.pair_points(margins)
    rounds_played = games * rules.rounds
    widest = float(WIDEST_COLOR_MARGIN * rules.colors * rules.rounds)
    score, opponent_score = (totals["scores"] / games).tolist()
    expeditions, opponent_expeditions = (totals["opened"] / rounds_played).tolist()
    wagers, opponent_wagers = (totals["wagered"] / rounds_played).tolist()
    return Result(
        agent=first.name,
        opponent=second.name,
        **asdict(rules),
        seed=seed,
        version=__version__,
        deals=deals,
        games=games,
        wins=int((margins > 0).sum()),
        draws=int((margins == 0).sum()),
        losses=int((margins < 0).sum()),
        win_rate=float(points.mean()),
        win_rate_ci=statistics.win_rate_interval(points),
        margin=float(margins.mean()),
        margin_ci=statistics.mean_interval(margins.mean(axis=1), -widest, widest),
        score=score,
        opponent_score=opponent_score,
        expeditions=expeditions,
        opponent_expeditions=opponent_expeditions,
        wagers=wagers,
        opponent_wagers=opponent_wagers,
        length=turns / rounds_played,
        piles_closed=closed / rounds_played,
        margins=margins,
    )


def _seated(a: AgentLike, b: AgentLike, seed: int) -> tuple[BatchAgent, BatchAgent]:
    first, second = (seeds.derive(seed, f"{order} agent") for order in ("first", "second"))
    return batch_agent(a, first), batch_agent(b, second)


def _play_out(batch: Batch, first: BatchAgent, second: BatchAgent, seats: Array) -> None:
    """`first` takes each game's entry of `seats`."""
    others, turns = 1 - seats, 1
    while turns:
        turns = first.play_seats(batch, seats, batch.rows)
        turns += second.play_seats(batch, others, batch.rows)


def _chunks(
    rules: Rules, deals: int, seed: int, purpose: str, logged: bool
) -> Iterator[tuple[int, Batch]]:
    """Batches in which games 2i and 2i + 1 have the same cards."""
    for start in range(0, deals, _CHUNK):
        deal_seeds = seeds.series(seed, purpose, min(_CHUNK, deals - start), start).repeat(2)
        batch = Batch.dealt(rules, deal_seeds, logged=logged)
        batch.deal_seeds = deal_seeds
        yield start, batch


def _own_first(by_seat: Array) -> Array:
    sides = by_seat.astype(np.int64)
    sides[1::2] = by_seat[1::2, ::-1]
    return sides


def _report_records(
    batch: Batch,
    start: int,
    first: BatchAgent,
    second: BatchAgent,
    on_record: Callable[[int, int, Record], None],
) -> None:
    for row in batch.rows.tolist():
        names = (second.name, first.name) if row % 2 else (first.name, second.name)
        on_record(start + row // 2, row % 2, Game.of(batch, row).record(names))
