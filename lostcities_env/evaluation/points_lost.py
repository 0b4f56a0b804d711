"""Reviews of many games, summed into the points that an agent loses in a round."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from ..agents.base import Fallbacks
from ..game.rules import Rules
from .review import KINDS, STAGES, Move, Review
from .statistics import mean_interval

_WORST_SHOWN = 5
_LABELS = {
    "opening": "opening an expedition",
    "wager": "a wager",
    "play": "another play",
    "discard": "a discard",
    "draw": "a draw",
    "early": "first third of the deck",
    "middle": "second third",
    "late": "last third",
}


class Seat(NamedTuple):
    """One player's side of a reviewed game."""

    agent: str
    review: Review
    seat: int
    command: str  # the `lostcities replay` command for this game
    fallbacks: Fallbacks = Fallbacks()

    @property
    def points_lost(self) -> list[tuple[Move, float]]:
        return self.review.points_lost(self.seat)


class PointsLost(NamedTuple):
    points: float  # the mean for one round
    points_ci: tuple[float, float] | None  # None for a single deal

    def __str__(self) -> str:
        if self.points_ci is None:
            return f"{self.points:5.1f}"
        low, high = self.points_ci
        return f"{self.points:5.1f} ({low:.1f} to {high:.1f})"


@dataclass(frozen=True)
class Losses:
    """The points that one agent lost in the games of one set of rules, and where it lost them."""

    agent: str
    rules: Rules
    games: int
    rounds: float
    mistakes: int
    lost: PointsLost
    by_kind: dict[str, PointsLost]
    by_stage: dict[str, PointsLost]
    worst: list[tuple[Move, str]]  # each with the command that shows it
    fallbacks: int  # as in a `Result`
    text_turns: int

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "rules": asdict(self.rules),
            "lost": self.lost._asdict(),
            "by_kind": {kind: loss._asdict() for kind, loss in self.by_kind.items()},
            "by_stage": {stage: loss._asdict() for stage, loss in self.by_stage.items()},
            "worst": [
                move._asdict() | {"turn": move.turn, "command": command}
                for move, command in self.worst
            ],
        }

    def __str__(self) -> str:
        lines = [
            f"{self.agent}: {self.games:,} game(s), {self.mistakes:,} clear mistake(s)",
            f"  {self.rules.in_words()}",
            f"  {'points lost a round':<27}{self.lost}",
        ]
        if self.text_turns:
            lines.append(f"  fallbacks: {Fallbacks(self.fallbacks, self.text_turns)}")
        for title, losses in (("by kind of move", self.by_kind), ("by stage", self.by_stage)):
            lines.append(f"  {title}")
            lines += [f"    {_LABELS[key]:<25}{loss}" for key, loss in losses.items()]
        if self.worst:
            lines.append("  the worst moves")
        for move, command in self.worst:
            lines.append(f"    {move.cost:5.1f}  {move.played}; better: {move.better}")
            lines.append(f"           {command}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Summary:
    agents: list[Losses]
    judge: str

    def to_dict(self) -> dict[str, Any]:
        agents = [losses.to_dict() for losses in self.agents]
        return {"judge": self.judge, "agents": agents}

    def __str__(self) -> str:
        note = (
            f"Points lost are counted from the moves that {self.judge} would make, by its "
            "rollouts. Intervals are 95%, over deals."
        )
        return "\n\n".join([*map(str, self.agents), note])


def summarize(seats: Iterable[Seat]) -> Summary:
    """The losses of each agent under each set of rules."""
    by_agent = defaultdict(list)
    judges = set()
    for seat in seats:
        judges.add(seat.review.judge)
        if seat.points_lost:
            by_agent[seat.agent, seat.review.record.rules].append(seat)
    agents = [_losses(agent, rules, own) for (agent, rules), own in by_agent.items()]
    return Summary(agents, " or ".join(sorted(judges)))


def _losses(agent: str, rules: Rules, seats: Sequence[Seat]) -> Losses:
    # Games with the same cards are alike, so the deal is the statistical unit.
    decks = {seat.review.record.decks: None for seat in seats}
    places = {deck: place for place, deck in enumerate(decks)}
    deals = [places[seat.review.record.decks] for seat in seats]
    rounds = np.bincount(deals, [_rounds_played(seat.review) for seat in seats])

    def loss(counts: Callable[[Move], bool]) -> PointsLost:
        by_game = [sum(lost for move, lost in seat.points_lost if counts(move)) for seat in seats]
        costs = np.bincount(deals, by_game)
        mean = float(costs.sum() / rounds.sum())
        as_of_equal_length = mean + (costs - mean * rounds) / rounds.mean()
        interval = mean_interval(as_of_equal_length, -np.inf, np.inf)
        return PointsLost(mean, interval if len(rounds) > 1 else None)

    def having(field: str, value: str) -> PointsLost:
        return loss(lambda move: getattr(move, field) == value)

    mistakes = [
        (move, f"{seat.command} --review --turn {move.turn}")
        for seat in seats
        for move in seat.review.mistakes
        if move.seat == seat.seat
    ]
    return Losses(
        agent=agent,
        rules=rules,
        games=len(seats),
        rounds=float(rounds.sum()),
        mistakes=len(mistakes),
        lost=loss(lambda _move: True),
        by_kind={kind: having("kind", kind) for kind in KINDS},
        by_stage={stage: having("stage", stage) for stage in STAGES},
        worst=sorted(mistakes, key=lambda shown: -shown[0].cost)[:_WORST_SHOWN],
        fallbacks=sum(seat.fallbacks.count for seat in seats),
        text_turns=sum(seat.fallbacks.turns for seat in seats),
    )


def _rounds_played(review: Review) -> float:
    """The rounds in a record. An unfinished one counts by the share of its deck that was drawn."""
    record = review.record
    rounds_left = float(record.replay().batch.rounds_left()[0])
    return max(record.rounds - rounds_left, 1 / record.rules.deck_size)
