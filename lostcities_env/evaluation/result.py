"""The result of an evaluation."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from .._core.state import Array
from ..game.rules import StatesRules, Variant


@dataclass(frozen=True)
class Result(StatesRules):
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
    # With `adjust_luck`: the same means, estimated with the luck of the draws taken out.
    adjusted_win_rate: float | None = None
    adjusted_win_rate_ci: tuple[float, float] | None = None
    adjusted_margin: float | None = None
    adjusted_margin_ci: tuple[float, float] | None = None
    variant: Variant = ()  # the other rules that are not the standard ones, as (key, value)

    def to_dict(self) -> dict[str, Any]:
        """What `lostcities eval --json` prints: every field that has a value, but `margins`.

        Outside the standard game, `rules` holds every rule, in place of `variant`.
        """
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        del values["margins"], values["variant"]
        values["rules"] = None if self.rules.is_standard else asdict(self.rules)
        return {name: value for name, value in values.items() if value is not None}

    def __str__(self) -> str:
        low, high = self.win_rate_ci
        return (
            f"{self.agent} against {self.opponent}\n"
            f"  win rate     {self.win_rate:.1%} (95% interval {low:.1%} to {high:.1%})\n"
            f"  games        {self.games:,}: {self.wins:,} won, {self.draws:,} drawn, "
            f"{self.losses:,} lost\n"
            f"  margin       {self.margin:+.1f} ({self.margin_ci[0]:+.1f} to "
            f"{self.margin_ci[1]:+.1f}); scores {self.score:.1f} and {self.opponent_score:.1f}\n"
            f"{self._adjusted_line()}"
            f"  expeditions  {self.expeditions:.1f} and {self.opponent_expeditions:.1f} a round\n"
            f"  wagers       {self.wagers:.1f} and {self.opponent_wagers:.1f} a round\n"
            f"  length       {self.length:.0f} turns a round; the piles closed in "
            f"{self.piles_closed:.1%}\n"
            f"  setting      {self.deals:,} deals from both seats, seed {self.seed}, "
            f"{self.rules._in_words()}, version {self.version}"
        )

    def _adjusted_line(self) -> str:
        if self.adjusted_win_rate_ci is None or self.adjusted_margin_ci is None:
            return ""
        (low, high), (least, most) = self.adjusted_win_rate_ci, self.adjusted_margin_ci
        return (
            f"  adjusted     win rate {self.adjusted_win_rate:.1%} ({low:.1%} to {high:.1%}), "
            f"margin {self.adjusted_margin:+.1f} ({least:+.1f} to {most:+.1f})\n"
        )
