"""The result of an evaluation."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from .._core.state import Array
from ..agents.base import Fallbacks
from ..game.rules import BASIC_KEYS, Rules, Variant
from ..notebooks import Shown
from . import statistics


@dataclass(frozen=True)
class Result(Shown):
    """How `agent` did against `opponent`. Intervals are 95%, and cover the luck of the deals."""

    agent: str
    opponent: str
    rules: Rules
    seed: int
    version: str
    deals: int
    games: int
    wins: int
    draws: int  # tied games
    losses: int
    win_rate: float  # a tie counts half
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
    # With `adjust_luck`: the same means, estimated with the luck of the draws taken out.
    adjusted_win_rate: float | None = None
    adjusted_win_rate_ci: tuple[float, float] | None = None
    adjusted_margin: float | None = None
    adjusted_margin_ci: tuple[float, float] | None = None
    judge: str | None = None  # whose critic measured the luck
    fallbacks: int = 0  # turns in which a `TextAgent` named no legal move, and played at random
    text_turns: int = 0  # all the turns for which it was asked
    opponent_fallbacks: int = 0
    opponent_text_turns: int = 0

    @property
    def colors(self) -> int:
        """As in `rules`."""
        return self.rules.colors

    @property
    def rounds(self) -> int:
        """As in `rules`."""
        return self.rules.rounds

    @property
    def piles_close_after(self) -> int:
        """As in `rules`."""
        return self.rules.piles_close_after

    @property
    def variant(self) -> Variant:
        """As in `rules`."""
        return self.rules.variant

    def fallbacks_by_agent(self) -> list[tuple[str, Fallbacks]]:
        """The fallbacks of each side that asked a model."""
        sides = [
            (self.agent, Fallbacks(self.fallbacks, self.text_turns)),
            (self.opponent, Fallbacks(self.opponent_fallbacks, self.opponent_text_turns)),
        ]
        return [(name, fallbacks) for name, fallbacks in sides if fallbacks.turns]

    def to_dict(self) -> dict[str, Any]:
        """What `lostcities eval --json` prints: all that has a value, but `margins`."""
        values = vars(self) | {key: getattr(self, key) for key in BASIC_KEYS}
        values["rules"] = asdict(self.rules)
        del values["margins"]
        return {name: value for name, value in values.items() if value is not None}

    def table(self) -> list[list[str]]:
        low, high = self.win_rate_ci
        digits = _digits_for(self.margin_ci)
        games = f"{self.games:,}: {self.wins:,} won, {self.draws:,} tied, {self.losses:,} lost"
        scores = f"scores {self.score:.{digits}f} and {self.opponent_score:.{digits}f}"
        closed = f"the piles closed in {self.piles_closed:.1%}"
        deals = f"{self.deals:,} deals from both seats, seed {self.seed}"
        return [
            ["win rate", f"{self.win_rate:.1%} (95% interval {low:.1%} to {high:.1%})"],
            ["games", games],
            ["margin", f"{_margin_text(self.margin, self.margin_ci)}; {scores}"],
            *self._adjusted_rows(),
            *(["fallbacks", f"{name}: {some}"] for name, some in self.fallbacks_by_agent()),
            ["expeditions", f"{self.expeditions:.1f} and {self.opponent_expeditions:.1f} a round"],
            ["wagers", f"{self.wagers:.1f} and {self.opponent_wagers:.1f} a round"],
            ["length", f"{self.length:.0f} turns a round; {closed}"],
            ["setting", f"{deals}, {self.rules.in_words()}, version {self.version}"],
        ]

    def __str__(self) -> str:
        lines = [f"  {name:<13}{text}" for name, text in self.table()]
        return "\n".join([f"{self.agent} against {self.opponent}", *lines])

    def __repr__(self) -> str:
        low, high = self.win_rate_ci
        fallbacks = "".join(f"; {name}: {some}" for name, some in self.fallbacks_by_agent())
        return (
            f"<Result: {self.agent} wins {self.win_rate:.1%} ({low:.1%} to {high:.1%}) "
            f"of {self.games:,} games against {self.opponent}, rules {self.rules}{fallbacks}>"
        )

    def _adjusted_rows(self) -> list[list[str]]:
        if self.adjusted_win_rate_ci is None or self.adjusted_margin_ci is None:
            return []
        assert self.adjusted_margin is not None
        low, high = self.adjusted_win_rate_ci
        rate = f"win rate {self.adjusted_win_rate:.1%} ({low:.1%} to {high:.1%})"
        margin = f"margin {_margin_text(self.adjusted_margin, self.adjusted_margin_ci)}"
        return [["adjusted", f"{rate}, {margin}, by {self.judge}"]]


def _margin_text(margin: float, interval: tuple[float, float]) -> str:
    digits = _digits_for(interval)
    least, most = interval
    return f"{margin:+.{digits}f} ({least:+.{digits}f} to {most:+.{digits}f})"


def _digits_for(interval: tuple[float, float]) -> int:
    """The fewest decimals at which an interval spans at least five steps of the last one."""
    least, most = interval
    return next((digits for digits in (1, 2, 3) if most - least >= 5 * 10**-digits), 4)


def deal_points(results: Sequence[Result]) -> Array:
    """The share of each deal that was won, as the mean of results that share their deals' seeds."""
    return np.mean([statistics.pair_points(result.margins) for result in results], axis=0)


def mean_win_rate(results: Sequence[Result]) -> tuple[float, tuple[float, float]]:
    """The mean of results that share their deals' seeds, and its interval over those seeds."""
    points = deal_points(results)
    return float(points.mean()), statistics.win_rate_interval(points)
