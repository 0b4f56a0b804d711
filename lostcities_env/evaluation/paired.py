"""Play each deal from both seats."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from .._core.cards import widest_margin
from .._core.state import Array
from ..agents.base import BatchAgent, Fallbacks, fallbacks_of
from ..agents.loading import AgentLike, batch_agent
from ..agents.one_game import any_keeps_state, kept_apart, played_together
from ..agents.policy import Policy
from ..errors import blaming
from ..game import seeds
from ..game.batch import Batch
from ..game.game import Game, Record
from ..game.rules import Rules
from ..game.vector import Finished
from ..progress import ShowProgress, as_part, show_nothing
from ..version import __version__
from . import luck, statistics
from .overlapping import Table, any_asks_a_model, play_overlapping
from .recorded import record_of
from .result import Result

MAX_DEALS = 10**8
_CHUNK = 512  # deals in play at once, which keeps memory flat


class Seating(NamedTuple):
    """Who sits in seat 0 and in seat 1, on the deal of `Game(seed=seed)`."""

    first: BatchAgent
    second: BatchAgent
    seed: int


class Played(NamedTuple):
    record: Record
    fallbacks: tuple[Fallbacks, Fallbacks]  # by seat


def play_games(
    seatings: Sequence[Seating], rules: Rules, on_progress: ShowProgress = show_nothing
) -> list[Played]:
    """A game for each seating, which goes just as it would alone."""
    players = [player for first, second, _ in seatings for player in (first, second)]
    if any_asks_a_model(players) and not any_keeps_state(players):
        tables = [_table_for(seating, rules) for seating in seatings]
        play_overlapping(tables, on_progress)
        return list(map(_played_at, tables))

    played = []
    for done, seating in enumerate(seatings):
        table = _table_for(seating, rules)
        show_turns = as_part(on_progress, done, 1, len(seatings))
        _play_out(table.batch, *table.players, np.zeros(1, np.int8), show_turns)
        played.append(_played_at(table))
    return played


def play_game(a: AgentLike, b: AgentLike, rules: Rules, seed: int) -> Record:
    """One game on the deal of `Game(seed=seed)`, with `a` in seat 0."""
    (played,) = play_games([Seating(batch_agent(a), batch_agent(b), seed)], rules)
    return played.record


def _table_for(seating: Seating, rules: Rules) -> Table:
    batch = Game.under(rules, seating.seed).batch
    batch.deal_seeds = np.array([seating.seed])
    return Table(batch, 0, _seated(*seating))


def _played_at(table: Table) -> Played:
    first, second = table.players
    record = record_of(Game.of(table.batch, table.row), first, second)
    return Played(record, (fallbacks_of(first), fallbacks_of(second)))


def play_pairs(
    a: AgentLike,
    b: AgentLike,
    deals: int,
    rules: Rules,
    seed: int,
    purpose: str,
    on_record: Callable[[int, int, Record], Any] | None = None,
    on_progress: ShowProgress = show_nothing,
    judge: Policy | None = None,
) -> Result:
    """Play each deal from both seats, as `evaluate` does. With a judge, also adjust for luck.

    Each `purpose` has deals of its own, so a run's evaluations never see those of `evaluate`.
    """
    deals = checks.integer("deals", deals, 1, MAX_DEALS)
    seed = seeds.resolve(seed)
    first, second = _seated(a, b, seed)
    margins = np.empty((deals, 2), np.int32)
    totals = {name: np.zeros(2) for name in ("scores", "expeditions", "wagers")}
    turns = 0
    closed = 0
    lucks = []

    for start in range(0, deals, _CHUNK):
        stop = min(start + _CHUNK, deals)
        # Games 2i and 2i + 1 have the same cards.
        deal_seeds = seeds.series(seed, purpose, stop - start, start).repeat(2)
        batch = Batch.dealt(rules, deal_seeds, logged=bool(judge or on_record))
        batch.deal_seeds = deal_seeds
        seats = (batch.rows % 2).astype(np.int8)
        _play_out(batch, first, second, seats, as_part(on_progress, start, stop - start, deals))
        finished = Finished.of(batch, batch.rows)
        sides = {name: _own_first(getattr(finished, name)) for name in totals}
        for name, total in totals.items():
            total += sides[name].sum(axis=0)
        own_scores, other_scores = sides["scores"].T
        margins[start:stop] = (own_scores - other_scores).reshape(-1, 2)
        turns += int(finished.turns.sum())
        closed += int(finished.closed_rounds.sum())
        if judge:
            lucks.append(_luck_by_deal(batch, judge))
        if on_record:
            for row, seat in enumerate(seats.tolist()):
                seated = (second, first) if seat else (first, second)
                on_record(start + row // 2, seat, record_of(Game.of(batch, row), *seated))
        on_progress(stop, deals)

    games = 2 * deals
    points = statistics.pair_points(margins)
    rounds_played = games * rules.rounds
    widest = float(widest_margin(rules))
    score, opponent_score = (totals["scores"] / games).tolist()
    expeditions, opponent_expeditions = (totals["expeditions"] / rounds_played).tolist()
    wagers, opponent_wagers = (totals["wagers"] / rounds_played).tolist()
    own_fallbacks = fallbacks_of(first)
    other_fallbacks = fallbacks_of(second)
    result = Result(
        agent=first.name,
        opponent=second.name,
        rules=rules,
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
        margin_ci=statistics.margin_interval(margins.mean(axis=1), margins, widest),
        score=score,
        opponent_score=opponent_score,
        expeditions=expeditions,
        opponent_expeditions=opponent_expeditions,
        wagers=wagers,
        opponent_wagers=opponent_wagers,
        length=turns / rounds_played,
        piles_closed=closed / rounds_played,
        margins=margins,
        fallbacks=own_fallbacks.count,
        text_turns=own_fallbacks.turns,
        opponent_fallbacks=other_fallbacks.count,
        opponent_text_turns=other_fallbacks.turns,
    )
    if judge is None:
        return result
    return _adjusted(result, luck.Luck(*np.hstack(lucks)), judge, widest)


def _luck_by_deal(batch: Batch, judge: Policy) -> Array:
    """The first agent's luck in points and in wins, as the mean of a deal's games, [2, deals]."""
    for_seat_0 = np.array(luck.luck_of(batch, judge))
    as_seat_0 = for_seat_0[:, 0::2]
    as_seat_1 = -for_seat_0[:, 1::2]
    return (as_seat_0 + as_seat_1) / 2


def _adjusted(result: Result, luck_of_deals: luck.Luck, judge: Policy, widest: float) -> Result:
    """The result with its estimates from which the luck is taken out."""
    points = statistics.pair_points(result.margins) - luck_of_deals.wins
    leads = result.margins.mean(axis=1) - luck_of_deals.points
    return replace(
        result,
        adjusted_win_rate=float(points.mean().clip(0, 1)),
        adjusted_win_rate_ci=statistics.win_rate_interval(points),
        adjusted_margin=float(leads.mean()),
        adjusted_margin_ci=statistics.margin_interval(leads, result.margins, widest),
        judge=judge.name,
    )


def _seated(a: AgentLike, b: AgentLike, seed: int) -> tuple[BatchAgent, BatchAgent]:
    """The two agents, each with its own random streams and its own state."""
    first = batch_agent(a, seeds.derive(seed, "first agent"))
    second = batch_agent(b, seeds.derive(seed, "second agent"))
    return first, kept_apart(second, [first])


def _play_out(
    batch: Batch, first: BatchAgent, second: BatchAgent, seats: Array, on_turn: ShowProgress
) -> None:
    """Play the games to their end, with `first` in each game's entry of `seats`.

    Only a language model's turns are slow enough to be shown in the progress.
    """
    sets_of_rows = played_together(batch, (first, second))
    for done, rows in enumerate(sets_of_rows):
        if any_asks_a_model((first, second)):
            by_seat = (first, second), (second, first)
            tables = [Table(batch, row, by_seat[seats[row]]) for row in rows.tolist()]
            play_overlapping(tables, as_part(on_turn, done, 1, len(sets_of_rows)))
        else:
            _play_in_step(batch, first, second, seats, rows)
        batch.forget(rows)


def _play_in_step(
    batch: Batch, first: BatchAgent, second: BatchAgent, seats: Array, rows: Array
) -> None:
    """Let each player in turn move in all of its games at once."""
    others = 1 - seats
    is_going = True
    while is_going:
        with blaming(first.name):
            first_turns = first.play_seats(batch, seats, rows)
        with blaming(second.name):
            second_turns = second.play_seats(batch, others, rows)
        is_going = first_turns + second_turns > 0


def _own_first(by_seat: Array) -> Array:
    """Values by seat as (the first agent's, the second's). It has seat 1 in the odd games."""
    sides = by_seat.copy()
    sides[1::2] = by_seat[1::2, ::-1]
    return sides
