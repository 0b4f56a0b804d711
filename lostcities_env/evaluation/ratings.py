"""A round robin, rated by the Bradley-Terry model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np

from .._core.state import Array
from ..agents.specs import AgentLike, batch_agent
from ..errors import InputError
from ..game.options import Rules
from .paired import Result, evaluate
from .statistics import mean_interval, pair_points

_ELO_PER_LOGIT = 400 / math.log(10)


@dataclass(frozen=True)
class Rating:
    agent: str
    elo: float  # the mean of all the ratings is 0
    elo_ci: tuple[float, float]


@dataclass(frozen=True)
class Ladder:
    ratings: tuple[Rating, ...]  # the strongest first
    pairings: tuple[Result, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "ratings": [asdict(rating) for rating in self.ratings],
            "pairings": [pairing.to_dict() for pairing in self.pairings],
        }

    def __str__(self) -> str:
        rates = {(p.agent, p.opponent): p.win_rate for p in self.pairings}
        rates |= {(b, a): 1 - rate for (a, b), rate in rates.items()}
        names = [rating.agent for rating in self.ratings]
        width = max(map(len, ["agent", *names]))
        columns = "".join(f"{f'vs {place + 1}':>8}" for place in range(len(names)))
        lines = [f"    {'agent':<{width}}    Elo    95% interval{columns}"]
        for place, rating in enumerate(self.ratings, start=1):
            low, high = rating.elo_ci
            cells = (f"{rates[rating.agent, b]:.1%}" if b != rating.agent else "-" for b in names)
            lines.append(
                f"{place:>2}  {rating.agent:<{width}}  {rating.elo:>+5.0f}  "
                f"{f'{low:+.0f} to {high:+.0f}':>14}{''.join(f'{cell:>8}' for cell in cells)}"
            )
        one = self.pairings[0]
        return "\n".join(lines) + (
            f"\n\nWin rates of each row's agent, over {one.games:,} games a pairing: "
            f"seed {one.seed}, {one.colors} colours, {one.rounds} round(s)."
        )


def ladder(
    agents: Sequence[AgentLike],
    deals: int = 1000,
    colors: int = Rules.colors,
    rounds: int = Rules.rounds,
    seed: int = 0,
    piles_close_after: int = Rules.piles_close_after,
    *,
    on_pairing: Callable[[Result], None] | None = None,
) -> Ladder:
    """Play every pair of agents on the same deals, and rate them."""
    if isinstance(agents, str) or len(agents) < 2:
        raise InputError("a ladder needs a list of at least two agents")
    players = [batch_agent(agent, seed=0) for agent in agents]  # copies, which may be renamed
    names = [player.name for player in players]
    for place, player in enumerate(players):
        if earlier := names[:place].count(player.name):
            player.name += f" ({earlier + 1})"

    pairings = []
    for a, b in combinations(players, 2):
        pairings.append(evaluate(a, b, deals, colors, rounds, seed, piles_close_after))
        if on_pairing:
            on_pairing(pairings[-1])
    fitted = rate(len(players), np.column_stack([pair_points(p.margins) for p in pairings]))
    ratings = [Rating(player.name, *fit) for player, fit in zip(players, fitted, strict=True)]
    return Ladder(tuple(sorted(ratings, key=lambda rating: -rating.elo)), tuple(pairings))


def rate(agents: int, points: Array) -> list[tuple[float, tuple[float, float]]]:
    """Elo and its interval, from the first agent's points in each [deal, pairing]."""
    # As for a win rate, each pairing gets one more won pair and one more lost: ratings stay finite.
    pairings = points.shape[1]
    rates = (points.sum(axis=0) + 1) / (len(points) + 2)
    first, second = np.array(list(combinations(range(agents), 2))).T
    design = np.eye(agents)[first] - np.eye(agents)[second]

    logits = np.zeros(agents)
    for _ in range(100):  # Newton's method; the pseudo-inverse keeps the mean at 0
        expected = 1 / (1 + np.exp(-design @ logits))
        curvature = design.T * (expected * (1 - expected)) @ design
        response = np.linalg.pinv(curvature, rcond=1e-12) @ design.T
        logits += np.clip(response @ (rates - expected), -1, 1)

    # Pairings share their deals, so each deal's pull on a rating is one sample.
    added = np.concatenate([np.diag(0 - rates), np.diag(1 - rates)])
    pulls = np.concatenate([points - rates, added]) @ response.T * _ELO_PER_LOGIT
    pulls *= (len(points) + 2 * pairings) / (len(points) + 2)
    elos = (logits - logits.mean()) * _ELO_PER_LOGIT
    return [
        (float(elo), mean_interval(elo + pull - pull.mean(), -math.inf, math.inf))
        for elo, pull in zip(elos, pulls.T, strict=True)
    ]
