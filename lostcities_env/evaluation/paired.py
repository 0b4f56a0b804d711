"""Play each deal from both seats."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .. import checks
from .._core.cards import widest_margin
from .._core.state import Array
from ..agents.base import BatchAgent
from ..agents.loading import AgentLike, batch_agent
from ..agents.one_game import kept_apart, played_together
from ..agents.policy import Policy
from ..errors import LostCitiesError
from ..game import seeds
from ..game.batch import Batch
from ..game.game import Game, Record
from ..game.rules import Rules
from ..game.vector import Finished
from ..progress import ShowProgress, show_nothing
from ..version import __version__
from . import luck, statistics
from .recorded import record_of
from .result import Result

MAX_DEALS = 10**8
_CHUNK = 512  # deals in play at once, which keeps memory flat


def play_game(a: AgentLike, b: AgentLike, rules: Rules, seed: int) -> Record:
    """One game on the deal of `Game(seed=seed)`, with `a` in seat 0."""
    game = Game.under(rules, seed)
    game.batch.deal_seeds = np.array([seed])
    first, second = _seated(a, b, seed)
    _play_out(game.batch, first, second, np.zeros(1, np.int8))
    return record_of(game, first, second)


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
        _play_out(batch, first, second, seats)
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


def _play_out(batch: Batch, first: BatchAgent, second: BatchAgent, seats: Array) -> None:
    """Play the games to their end, with `first` in each game's entry of `seats`."""
    others = 1 - seats
    for rows in played_together(batch, (first, second)):
        is_going = True
        while is_going:
            first_turns = _play(first, batch, seats, rows)
            second_turns = _play(second, batch, others, rows)
            is_going = first_turns + second_turns > 0
        batch.forget(rows)


def _play(player: BatchAgent, batch: Batch, seats: Array, rows: Array) -> int:
    try:
        return player.play_seats(batch, seats, rows)
    except LostCitiesError as error:
        error.player = player.name
        raise


def _own_first(by_seat: Array) -> Array:
    """Values by seat as (the first agent's, the second's). It has seat 1 in the odd games."""
    sides = by_seat.copy()
    sides[1::2] = by_seat[1::2, ::-1]
    return sides
